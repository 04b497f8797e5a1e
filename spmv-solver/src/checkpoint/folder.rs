//! The work folder: a lock, and numbered checkpoints.
//!
//! The last two checkpoints are kept, and so is the very first, which is tiny and says whose folder
//! this is when the others are damaged. No other file in the folder is touched.

use std::{
    fs::{self, File, TryLockError},
    io::{self, BufWriter},
    path::{Path, PathBuf},
};

use super::{
    Checkpoint,
    format::{self, Flaw},
};
use crate::{Error, error::Result, resources::Bytes, spool::Spool, system::System};

const LOCK: &str = "spmv.lock";
const PARTIAL: &str = "spmv-checkpoint.partial";
const PREFIX: &str = "spmv-checkpoint-";

pub(crate) struct Folder {
    path: PathBuf,
    /// The system releases it however the process ends.
    _lock: File,
    /// The number of the last checkpoint that is known to be sound.
    sound: Option<u64>,
}

impl Folder {
    /// Makes the folder if need be, and locks it.
    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |cause| Error::Folder { path: path.into(), cause };
        let unusable = |source: io::Error| match source.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => failed(path)(source),
            _ => refuse(format!("this cannot be a work folder: {source}")),
        };
        fs::create_dir_all(path).map_err(unusable)?;
        let lock = File::options().append(true).create(true).open(path.join(LOCK));
        let lock = lock.map_err(unusable)?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.into(), _lock: lock, sound: None }),
            Err(TryLockError::WouldBlock) => {
                Err(refuse("the folder is in use by a live run".into()))
            }
            Err(TryLockError::Error(source)) => Err(unusable(source)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn refusal(&self, cause: impl ToString) -> Error {
        Error::Folder { path: self.path.clone(), cause: cause.to_string() }
    }

    /// The newest sound checkpoint. Damaged ones are passed over with a note, and those of another
    /// problem or a later release are an error.
    pub fn newest(
        &mut self,
        system: &System,
        fingerprint: u128,
        note: &mut dyn FnMut(String),
    ) -> Result<Option<Checkpoint<'static>>> {
        let mut unread = None;
        // A failed read may pass, so it is never a reason to start anew.
        for number in self.numbers()?.into_iter().rev() {
            let path = self.file(number);
            let bytes = match fs::read(&path) {
                _ if number == 0 && unread.is_some() => break,
                Ok(bytes) => bytes,
                Err(source) => {
                    note(format!(
                        "{} cannot be read ({source}): going back further",
                        path.display()
                    ));
                    unread.get_or_insert(failed(&path)(source));
                    continue;
                }
            };
            let cause = match format::decode(&bytes) {
                Ok(checkpoint) if checkpoint.identity.fingerprint != fingerprint => {
                    return Err(self.refusal(
                        "the folder belongs to another problem (the matrix, l, side, maps, \
                         right-hand side or count differ): name another folder",
                    ));
                }
                Ok(checkpoint) if checkpoint.fits(system) => {
                    self.sound = Some(number);
                    return Ok(Some(checkpoint));
                }
                Ok(_) => "it does not fit the problem",
                Err(Flaw::Damaged(cause)) => cause,
                Err(flaw) => return Err(self.refusal(flaw)),
            };
            note(format!("{} is damaged ({cause}): going back further", path.display()));
        }
        if unread.is_some() {
            note("to start anew, move the checkpoints that cannot be read away".into());
        }
        unread.map_or(Ok(None), Err)
    }

    /// Checks that checkpoints of `bytes` in all will fit, counting those that they will replace.
    pub fn expect_room(&self, bytes: u64) -> Result<()> {
        let files = self.numbers()?.into_iter().map(|number| self.file(number));
        let sizes = files.chain([self.path.join(PARTIAL)]).flat_map(fs::metadata);
        let own: u64 = sizes.map(|metadata| metadata.len()).sum();
        match free_disk(&self.path).map(|free| free.saturating_add(own)) {
            Some(room) if room < bytes => Err(Error::TooLarge(format!(
                "{}: checkpoints need {} of disk, but there is {}",
                self.path.display(),
                Bytes(bytes),
                Bytes(room)
            ))),
            _ => Ok(()),
        }
    }

    /// Writes a checkpoint whole or not at all, and only then drops older ones.
    pub fn save(&mut self, checkpoint: &Checkpoint<'_>, spooled: Option<&Spool>) -> Result<()> {
        let (numbers, partial) = (self.numbers()?, self.path.join(PARTIAL));
        let number = numbers.last().map_or(0, |last| last + 1);
        let write = || {
            let file = File::create(&partial)?;
            format::encode(checkpoint, spooled, BufWriter::new(&file))?;
            file.sync_all()?;
            fs::rename(&partial, self.file(number))
        };
        if let Err(source) = write() {
            // If this fails too, the next checkpoint overwrites the file.
            let _ = fs::remove_file(&partial);
            return Err(failed(&self.file(number))(source));
        }
        // Not every system can flush a folder; there the rename is as safe as it can be made.
        let _ = File::open(&self.path).and_then(|folder| folder.sync_all());
        for old in numbers.into_iter().filter(|&old| old != 0 && Some(old) != self.sound) {
            fs::remove_file(self.file(old)).map_err(failed(&self.file(old)))?;
        }
        self.sound = Some(number);
        Ok(())
    }

    fn file(&self, number: u64) -> PathBuf {
        self.path.join(format!("{PREFIX}{number:08}"))
    }

    /// The numbers of the checkpoints, rising.
    fn numbers(&self) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for entry in fs::read_dir(&self.path).map_err(failed(&self.path))? {
            let entry = entry.map_err(failed(&self.path))?;
            let name = entry.file_name();
            let number = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.parse().ok());
            numbers.extend(number.filter(|&n| n < u64::MAX && self.file(n) == entry.path()));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> Error + '_ {
    |source| Error::Checkpoint { path: path.into(), source }
}

#[cfg(unix)]
fn free_disk(path: &Path) -> Option<u64> {
    let disk = rustix::fs::statvfs(path).ok().filter(|disk| disk.f_blocks > 0)?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

#[cfg(not(unix))]
fn free_disk(_: &Path) -> Option<u64> {
    None
}
