//! The solver's errors.

use std::{io, path::PathBuf};

/// Why there is no verified answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The problem has no solution. This is wrong with probability below 2^-40.
    #[error("no solution: {0}")]
    NoSolution(String),
    /// What was given to [`verify`](crate::verify) is not a solution.
    #[error("wrong solution: {0}")]
    Wrong(String),
    /// The observer asked to stop. With a work folder, a checkpoint has been written.
    #[error("stopped before the end")]
    Stopped,
    /// The problem's parts or the options do not fit each other.
    #[error("{0}")]
    Invalid(String),
    /// The work folder is in use, or holds another problem. It has been left as it was.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Folder {
        /// The folder.
        path: PathBuf,
        /// Why it cannot be used.
        cause: String,
    },
    /// A checkpoint could not be read or written. Earlier ones are intact.
    #[error("{}: {source}; earlier checkpoints are intact", path.display())]
    #[non_exhaustive]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// The run would need more memory or disk than there is.
    #[error("{0}")]
    TooLarge(String),
    /// A check failed every time that the work was redone.
    #[error("{0}: the machine seems to be faulty")]
    Faulty(String),
    /// An operator failed.
    #[error(transparent)]
    Runtime(#[from] spmv_runtime::Error),
}

impl Error {
    /// Whether the machine failed, rather than the input being wrong or the answer being no.
    pub fn is_machine_failure(&self) -> bool {
        match self {
            Self::Checkpoint { .. } | Self::TooLarge(_) | Self::Faulty(_) => true,
            Self::Runtime(error) => error.is_machine_failure(),
            _ => false,
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
