//! A stream of bytes with a name: a file or standard input, unpacked if need be.

use std::{
    fmt::Display,
    fs::File,
    io::{self, BufReader, Cursor, ErrorKind, Read},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;

use crate::{Error, error::Result, memory};

/// How much of a file is looked at to recognise its format.
pub(super) const HEAD_BYTES: usize = 1 << 16;

type Stream = Box<dyn Read + Send>;

/// The file being read: what errors name, and the memory that its content has taken so far.
#[derive(Clone)]
pub(super) struct Origin {
    pub path: PathBuf,
    available: u64,
    taken: Arc<AtomicU64>,
}

impl Origin {
    pub fn malformed(&self, place: impl Display, cause: impl Display) -> Error {
        Error::Malformed {
            path: self.path.clone(),
            place: place.to_string(),
            cause: cause.to_string(),
        }
    }

    pub fn at_line(&self, line: u64, cause: impl Display) -> Error {
        self.malformed(format_args!("line {line}"), cause)
    }

    pub fn at_offset(&self, offset: u64, cause: impl Display) -> Error {
        self.malformed(format_args!("offset {offset}"), cause)
    }

    /// A failed read at `place`. Errors that the system did not raise are the decompressor's.
    pub fn unreadable(&self, place: impl Display, source: io::Error) -> Error {
        match (source.raw_os_error(), source.kind()) {
            (None, ErrorKind::UnexpectedEof) => self.malformed(place, "the gzip data is truncated"),
            (None, ErrorKind::InvalidInput | ErrorKind::InvalidData) => {
                self.malformed(place, format_args!("the gzip data is damaged: {source}"))
            }
            _ => Error::Io { path: self.path.clone(), source },
        }
    }

    /// Refuses if `bytes` more would not fit.
    pub fn expect_room(&self, bytes: u64) -> Result<()> {
        let needed = self.taken.load(Ordering::Relaxed).saturating_add(bytes);
        memory::check(needed, self.available, "reading it")
            .map_err(|error| Error::OutOfMemory(format!("{}: {error}", self.path.display())))
    }

    /// The same, and counts them as taken.
    pub fn take_room(&self, bytes: u64) -> Result<()> {
        self.expect_room(bytes)?;
        self.taken.fetch_add(bytes, Ordering::Relaxed);
        Ok(())
    }
}

pub(super) struct Source {
    pub origin: Origin,
    /// The first [`HEAD_BYTES`], or all there is. `reader` yields them too.
    pub head: Vec<u8>,
    /// The length, if it is known beforehand.
    pub size: Option<u64>,
    pub reader: BufReader<Stream>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            return Self::new(
                "standard input".into(),
                Box::new(io::stdin()),
                None,
                memory::available(),
            );
        }
        let file = File::open(path).map_err(|source| Error::Io { path: path.into(), source })?;
        let size = file.metadata().ok().filter(|meta| meta.is_file()).map(|meta| meta.len());
        Self::new(path.into(), Box::new(file), size, memory::available())
    }

    /// Bytes as a file with little memory to spare. Those that cannot be unpacked count as none.
    #[cfg(any(test, fuzzing))]
    pub fn of_bytes(bytes: &[u8]) -> Self {
        let (stream, size) = (Box::new(Cursor::new(bytes.to_vec())), Some(bytes.len() as u64));
        Self::new("file".into(), stream, size, 4 << 20).unwrap_or_else(|_| Self::of_bytes(b""))
    }

    fn new(path: PathBuf, stream: Stream, mut size: Option<u64>, available: u64) -> Result<Self> {
        let origin = Origin { path, available, taken: Arc::default() };
        let (mut head, mut stream) = peek(stream, &origin)?;
        if is_gzip(&head, &origin.path) {
            (head, stream) = peek(Box::new(MultiGzDecoder::new(stream)), &origin)?;
            size = None;
        }
        for (magic, tool) in
            [(&b"\xfd7zXZ\0"[..], "xz"), (b"\x28\xb5\x2f\xfd", "zstd"), (b"BZh", "bzip2")]
        {
            if head.starts_with(magic) && head.get(3) != Some(&0) {
                let cause = format!("the file is packed with {tool}: pipe it in with `{tool} -dc`");
                return Err(origin.at_offset(0, cause));
            }
        }
        // Windows PowerShell redirects into UTF-16. As a binary matrix, these bytes would begin a
        // first row of over 600,000 entries.
        if matches!(head[..], [0xff, 0xfe, b'\t'..=b'~', 0, ..] | [0xfe, 0xff, 0, b'\t'..=b'~', ..])
        {
            (head, stream) = peek(Box::new(DecodeReaderBytes::new(stream)), &origin)?;
            size = None;
        }
        if head.len() < HEAD_BYTES {
            size = Some(head.len() as u64);
        }
        let reader = BufReader::with_capacity(head.len().max(1), stream);
        Ok(Self { origin, head, size, reader })
    }

    /// Four characters would make a first row of 150 million entries or more.
    pub fn is_text(&self) -> bool {
        self.head.iter().take(4).all(|&byte| byte >= b'\t')
    }
}

/// A binary matrix whose first row has 559,903 entries begins like gzip, but does not unpack.
fn is_gzip(head: &[u8], path: &Path) -> bool {
    let unpacks = || io::copy(&mut MultiGzDecoder::new(head).take(1024), &mut io::sink()).is_ok();
    head.starts_with(b"\x1f\x8b\x08") && (path.extension().is_none_or(|e| e != "bin") || unpacks())
}

/// The head of a stream, and the whole stream again.
fn peek(mut stream: Stream, origin: &Origin) -> Result<(Vec<u8>, Stream)> {
    let mut head = Vec::new();
    let result = stream.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head);
    result.map_err(|error| origin.unreadable(format_args!("offset {}", head.len()), error))?;
    if head.len() < HEAD_BYTES {
        // A terminal would wait for a second end of input.
        stream = Box::new(io::empty());
    }
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}
