//! A binary matrix file that is read again and again, one band at a time.

use std::{
    fs::File,
    hash::{DefaultHasher, Hasher},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{cado_binary, matrix_file, source::Source};
use crate::{
    Error, Matrix,
    error::Result,
    matrix::{Band, Lines},
};

pub(crate) struct BandFile {
    path: PathBuf,
    file: Mutex<File>,
    extents: Vec<Extent>,
    /// The first failure. It stays, since a caller may have had no way to pass it on.
    failure: OnceLock<String>,
}

struct Extent {
    offset: u64,
    bytes: usize,
    hash: u64,
}

fn hash(band: &Band) -> u64 {
    let (mut hasher, mut words) = (DefaultHasher::new(), Vec::new());
    for row in (0..band.rows()).map(|row| band.row(row)) {
        words.clear();
        words.push([row.len() as u32, 0]);
        words.extend(row.entries().map(|(column, coefficient)| [column, coefficient as u32]));
        hasher.write(bytemuck::cast_slice(&words));
    }
    hasher.finish()
}

impl Matrix {
    /// Like [`Self::open`], but leaves the entries in the file if that is a plain binary matrix.
    ///
    /// It is meant for a cluster that splits the matrix. Such a matrix equals only its own clones.
    #[doc(hidden)]
    pub fn stream(path: impl AsRef<Path>) -> Result<Self> {
        let (path, source) = (path.as_ref(), Source::open(path.as_ref())?);
        let Some(file) = reopen(path, &source) else { return matrix_file::read(source) };
        let (lines, has_large) = (Mutex::new(Lines::default()), AtomicBool::new(false));
        let (columns, extents) = cado_binary::scan(source, false, |band, first_row, bytes| {
            has_large.fetch_or(band.has_large_entries(), Ordering::Relaxed);
            lines.lock().unwrap_or_else(PoisonError::into_inner).add(first_row, &band);
            Extent {
                offset: bytes.start,
                bytes: (bytes.end - bytes.start) as usize,
                hash: hash(&band),
            }
        })?;
        if has_large.into_inner() {
            return Self::open(path);
        }
        let (file, failure) = (Mutex::new(file), OnceLock::new());
        let lines = lines.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Self::from_file(BandFile { path: path.into(), file, extents, failure }, lines, columns))
    }
}

/// The file, if `source` is its very bytes and no text.
fn reopen(path: &Path, source: &Source) -> Option<File> {
    if source.is_text() || path == Path::new("-") || !path.is_file() {
        return None;
    }
    let (mut file, mut head) = (File::open(path).ok()?, vec![0; source.head.len()]);
    (file.read_exact(&mut head).is_ok() && head == source.head).then_some(file)
}

impl BandFile {
    pub fn bands(&self) -> usize {
        self.extents.len()
    }

    /// The band as it was when the file was first read, or an error.
    pub fn band(&self, index: usize) -> Result<Band> {
        let cause = match (self.failure.get(), self.read(&self.extents[index])) {
            (None, Ok(band)) => return Ok(band),
            (Some(cause), _) => cause,
            (None, Err(error)) => self.failure.get_or_init(|| {
                format!("cannot read offset {} again: {error}", self.extents[index].offset)
            }),
        };
        Err(Error::Io { path: self.path.clone(), source: io::Error::other(cause.clone()) })
    }

    fn read(&self, extent: &Extent) -> io::Result<Band> {
        let mut bytes = vec![0; extent.bytes];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(extent.offset))?;
        file.read_exact(&mut bytes)?;
        drop(file);
        let mut words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let (mut band, mut entries) = (Band::with_capacity(bytes.len() / 8), Vec::new());
        while let Some(length) = words.next() {
            entries.clear();
            let pairs = std::iter::from_fn(|| Some((words.next()?, words.next()? as i32)));
            entries.extend(pairs.take(length as usize));
            band.push_row(&mut entries);
        }
        if hash(&band) != extent.hash || band.has_large_entries() {
            return Err(io::Error::other("the file has changed during the run"));
        }
        Ok(band)
    }
}
