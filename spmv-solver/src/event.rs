//! What a run tells its observer.

use std::{fmt, ops::ControlFlow, time::Duration};

/// A stretch of work. An easy problem goes through each once; a hard one comes back to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Phase {
    /// Drawing vectors, loading the matrix and preparing the running check.
    Preparation,
    /// The projections of AⁱY. A step is a product of n vectors.
    Sequence,
    /// The linear generator. Steps are shares of its estimated work.
    Generator,
    /// Horner's rule. A step is a product, with the starting vectors added in.
    Evaluation,
    /// Checking what was found against the matrix.
    Verification,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Preparation => "preparation",
            Self::Sequence => "sequence",
            Self::Generator => "generator",
            Self::Evaluation => "evaluation",
            Self::Verification => "verification",
        })
    }
}

/// Something that happened in a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A line for a person: a choice, an estimate, a resume, a failed check. Wording may change.
    Note(String),
    /// A phase has begun or advanced. After a failed check it goes back.
    #[non_exhaustive]
    Progress {
        /// The phase.
        phase: Phase,
        /// Steps done, those before a resume included.
        done: u64,
        /// Steps in all.
        total: u64,
    },
    /// A phase has ended.
    #[non_exhaustive]
    Finished {
        /// The phase.
        phase: Phase,
        /// The time that it took in this run, checks and checkpoints included.
        time: Duration,
        /// The products that it made in that time.
        products: u64,
    },
    /// A checkpoint has reached the disk.
    Saved,
}

/// Hears of a run several times a second, from any of its threads but one call at a time, and must
/// not use rayon. After it answers `Break`, the run saves its work and ends with
/// [`Error::Stopped`](crate::Error::Stopped).
pub type Observer<'a> = dyn FnMut(&Event) -> ControlFlow<()> + Send + 'a;
