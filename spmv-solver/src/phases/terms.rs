//! Where the terms wait while the sequence grows: in memory, or on disk as long as that works.

use std::fmt::Display;

use super::{Halt, guard::Sealed};
use crate::{Error, checkpoint::Stage, journal::Journal, spool::Spool};

pub(super) struct Terms {
    place: Place,
    /// The words of the whole sequence.
    total: usize,
}

enum Place {
    Memory(Sealed),
    Disk(Spool),
}

impl Terms {
    /// The `first` of `total` words, to be kept in the journal's scratch folder if `on_disk`.
    pub fn new(
        mut first: Sealed,
        total: usize,
        on_disk: bool,
        journal: &mut Journal<'_>,
    ) -> Result<Self, Halt> {
        if on_disk && !journal.scratch_failed {
            let words = first.open()?;
            let spool = Spool::new(&journal.scratch_folder());
            match spool.and_then(|mut spool| spool.append(words).map(|()| spool)) {
                Ok(spool) => return Ok(Self { place: Place::Disk(spool), total }),
                Err(cause) => give_up_disk(journal, &cause),
            }
        }
        first.words.reserve_exact(total - first.words.len());
        Ok(Self { place: Place::Memory(first), total })
    }

    pub fn extend(&mut self, words: &[u64], journal: &mut Journal<'_>) -> Result<(), Halt> {
        match &mut self.place {
            Place::Memory(held) => held.extend(words),
            Place::Disk(spool) => {
                if let Err(cause) = spool.append(words) {
                    give_up_disk(journal, &cause);
                    self.place = Place::Memory(read(spool, self.total, journal)?);
                    self.extend(words, journal)?;
                }
            }
        }
        Ok(())
    }

    /// Writes a checkpoint of the terms and the `block` that gives the next.
    pub fn save(&mut self, block: &Sealed, journal: &mut Journal<'_>) -> Result<(), Halt> {
        let words = block.open()?.into();
        match &self.place {
            Place::Memory(held) => {
                Ok(journal.save(Stage::Sequence { terms: held.open()?.into(), block: words })?)
            }
            Place::Disk(spool) => {
                let stage = Stage::Sequence { terms: (&[]).into(), block: words };
                match journal.save_with(stage, Some(spool)) {
                    // The spool may be damaged, or may take the room that the checkpoint lacks.
                    Err(Error::Checkpoint { source, .. }) => {
                        give_up_disk(journal, &source);
                        self.place = Place::Memory(read(spool, self.total, journal)?);
                        self.save(block, journal)
                    }
                    other => Ok(other?),
                }
            }
        }
    }

    pub fn into_memory(self, journal: &mut Journal<'_>) -> Result<Sealed, Halt> {
        match self.place {
            Place::Memory(held) => Ok(held),
            Place::Disk(spool) => read(&spool, self.total, journal),
        }
    }

    #[cfg(test)]
    pub fn inject_fault(&mut self, journal: &mut Journal<'_>, step: usize) {
        use crate::faults::{Site, flip, strikes};
        match &mut self.place {
            Place::Memory(held) => flip(journal, Site::KeptTerms, step, &mut held.words),
            Place::Disk(spool) if strikes(journal, Site::KeptTerms, step) => spool.damage(),
            Place::Disk(_) => {}
        }
    }
}

/// The spool's words, with room for `total`. Much work may rest on them, so they get a second try.
fn read(spool: &Spool, total: usize, journal: &mut Journal<'_>) -> Result<Sealed, Halt> {
    spool.read(total).or_else(|_| spool.read(total)).map(Sealed::new).map_err(|cause| {
        give_up_disk(journal, &cause);
        Halt::Decayed
    })
}

fn give_up_disk(journal: &mut Journal<'_>, cause: &dyn Display) {
    if !std::mem::replace(&mut journal.scratch_failed, true) {
        let folder = journal.scratch_folder();
        let note = format!("{} cannot keep the terms ({cause}): using memory", folder.display());
        journal.reporter.note(note);
    }
}
