//! Writing a file so that it is either whole or untouched.

use std::{
    fs::{self, OpenOptions},
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
};

use flate2::{Compression, write::GzEncoder};

use super::draft::Draft;
use crate::{Error, error::Result};

/// A place for a result.
///
/// A file gets its name only when it is complete, so an existing one stays
/// whole whatever goes wrong. Pipes, devices and `-`, which is standard output, are written directly.
/// A name that ends in `.gz` gets gzip.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("answer.txt");
/// let output = spmv_runtime::Output::new(&path)?; // fails now, not after the long computation
/// output.write_with(|out| writeln!(out, "42"))?;
/// assert_eq!(std::fs::read_to_string(path)?, "42\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    target: Target,
}

#[derive(Clone, Debug)]
enum Target {
    Stdout,
    Stream,
    /// With links followed, so that they survive.
    File(PathBuf),
}

impl Output {
    /// Checks that `path` can be written, and leaves nothing behind.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") || path == Path::new("/dev/stdout") {
            return Ok(Self { path: "standard output".into(), target: Target::Stdout });
        }
        let target = locate(path).map_err(|source| Error::Io { path: path.into(), source })?;
        Ok(Self { path: path.into(), target })
    }

    /// Writes what `write` writes, through a buffer.
    pub fn write_with(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let buffered = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, out);
            write(&mut out)?;
            out.flush()
        };
        let send = |out: &mut dyn Write| {
            if self.path.extension().is_none_or(|extension| extension != "gz") {
                return buffered(out);
            }
            let mut packer = GzEncoder::new(out, Compression::fast());
            buffered(&mut packer)?;
            packer.finish()?.flush()
        };
        let result = match &self.target {
            Target::Stdout => send(&mut io::stdout().lock()),
            Target::Stream => {
                OpenOptions::new().append(true).open(&self.path).and_then(|mut out| send(&mut out))
            }
            Target::File(path) => Draft::new(folder_of(path)).and_then(|mut draft| {
                send(&mut draft.file)?;
                draft.replace(path)
            }),
        };
        result.map_err(|source| Error::Io { path: self.path.clone(), source })
    }

    /// The name for messages.
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The path, if it names a file beside which others can be put.
    pub(super) fn file(&self) -> Option<&Path> {
        matches!(self.target, Target::File(_)).then_some(&self.path)
    }
}

fn locate(path: &Path) -> io::Result<Target> {
    match fs::metadata(path) {
        Ok(meta) if meta.is_dir() => return Err(ErrorKind::IsADirectory.into()),
        Ok(meta) if !meta.is_file() => return Ok(Target::Stream),
        // A file that its owner has protected is not replaced either.
        Ok(_) => drop(OpenOptions::new().append(true).open(path)?),
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    if path.file_name().is_none() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::Error::new(ErrorKind::InvalidInput, "this is not the name of a file"));
    }
    // The links end, or `metadata` would have failed.
    let mut path = path.to_owned();
    loop {
        let folder = fs::canonicalize(folder_of(&path))?;
        // An open descriptor, such as /dev/fd/3: its owner keeps writing to the same file.
        if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
            return fs::metadata(path).map(|_| Target::Stream);
        }
        match fs::read_link(&path) {
            Ok(target) => path = folder.join(target),
            Err(_) => return Draft::new(&folder).map(|_| Target::File(path)),
        }
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
