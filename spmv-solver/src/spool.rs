//! Words that wait on disk, in a file without a name: the system frees it however the process ends.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use xxhash_rust::xxh3::Xxh3;

/// The words read at a time.
const PIECE: usize = 1 << 16;

pub(crate) struct Spool {
    file: File,
    length: usize,
    hash: Box<Xxh3>,
}

impl Spool {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile_in(folder)?, length: 0, hash: Box::new(Xxh3::new()) })
    }

    pub fn len(&self) -> usize {
        self.length
    }

    /// Adds all of `words` or, with an error, none.
    pub fn append(&mut self, words: &[u64]) -> io::Result<()> {
        let bytes = bytemuck::cast_slice(words);
        self.file.seek(SeekFrom::Start(8 * self.length as u64))?;
        self.file.write_all(bytes)?;
        // A network file system reports a full disk only now, while the caller still has the words.
        self.file.sync_data()?;
        self.hash.update(bytes);
        self.length += words.len();
        Ok(())
    }

    /// Gives `take` the words piece by piece, and then fails if they are not those appended.
    pub fn replay(&self, mut take: impl FnMut(&[u64]) -> io::Result<()>) -> io::Result<()> {
        let (mut file, mut hash) = (&self.file, Xxh3::new());
        let mut buffer = vec![0; PIECE.min(self.length)];
        file.rewind()?;
        for start in (0..self.length).step_by(PIECE) {
            let piece = &mut buffer[..PIECE.min(self.length - start)];
            file.read_exact(bytemuck::cast_slice_mut(piece))?;
            hash.update(bytemuck::cast_slice(piece));
            take(piece)?;
        }
        if hash.digest() != self.hash.digest() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "data has changed on disk"));
        }
        Ok(())
    }

    /// All the words, with room for `capacity`.
    pub fn read(&self, capacity: usize) -> io::Result<Vec<u64>> {
        let mut words = Vec::with_capacity(capacity);
        self.replay(|piece| {
            words.extend_from_slice(piece);
            Ok(())
        })?;
        Ok(words)
    }

    /// Flips a bit of the last word.
    #[cfg(test)]
    pub fn damage(&mut self) {
        let last = self.read(0).unwrap().pop().unwrap();
        self.file.seek(SeekFrom::Current(-8)).unwrap();
        self.file.write_all(&(last ^ 1).to_le_bytes()).unwrap();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_come_back_as_appended_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let (mut spool, mut all) = (Spool::new(folder.path()).unwrap(), Vec::new());
        for count in [0, 1, PIECE - 1, 0, PIECE + 3] {
            let words: Vec<u64> = (all.len()..).take(count).map(|i| !(i as u64)).collect();
            spool.append(&words).unwrap();
            all.extend(words);
            assert!(spool.read(0).unwrap() == all, "after {count} more words");
        }
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        spool.damage();
        assert_eq!(spool.read(0).unwrap_err().kind(), io::ErrorKind::InvalidData);
        spool.file.set_len(8).unwrap();
        assert_eq!(spool.read(0).unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
    }
}
