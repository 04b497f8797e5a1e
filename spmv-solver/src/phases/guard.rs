//! What the phases share in guarding against faults.

use xxhash_rust::xxh3::Xxh3;

use crate::{Error, Phase, journal::Journal};

/// How often a check may fail with no progress in between.
const MAX_FAILURES: usize = 4;

/// Why a round did not reach its end.
pub(crate) enum Halt {
    /// Checked data has changed where the host kept it, so the round goes back to its checkpoint.
    Decayed,
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

/// Words that have passed a check, with a hash that shows if they change afterwards.
pub(crate) struct Sealed {
    pub(super) words: Vec<u64>,
    hash: Box<Xxh3>,
}

impl Sealed {
    pub fn new(words: Vec<u64>) -> Self {
        let mut hash = Box::new(Xxh3::new());
        hash.update(bytemuck::cast_slice(&words));
        Self { words, hash }
    }

    pub fn extend(&mut self, words: &[u64]) {
        self.hash.update(bytemuck::cast_slice(words));
        self.words.extend_from_slice(words);
    }

    /// The words, if they are still those that were sealed.
    pub fn open(&self) -> Result<&[u64], Halt> {
        let now = xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&self.words));
        if now == self.hash.digest() { Ok(&self.words) } else { Err(Halt::Decayed) }
    }
}

/// Counts the failed checks of a phase since it last got past one.
#[derive(Default)]
pub(super) struct Failures {
    pub count: usize,
    furthest: usize,
}

impl Failures {
    /// Notes a failure at step `at` and the return to step `back`, or gives up.
    pub fn record(
        &mut self,
        journal: &mut Journal<'_>,
        phase: Phase,
        at: usize,
        back: usize,
    ) -> Result<(), Error> {
        (self.count, self.furthest) = (self.count + 1, self.furthest.max(at));
        if self.count > MAX_FAILURES {
            return Err(Error::Faulty(format!("the {phase} keeps failing its check at step {at}")));
        }
        let note = format!("the {phase} failed its check at step {at}: going back to step {back}");
        journal.reporter.note(note);
        Ok(())
    }

    /// Notes a check that has passed at step `at`.
    pub fn passed(&mut self, at: usize) {
        if at >= self.furthest {
            self.count = 0;
        }
    }
}
