//! The runtime's errors.

use std::{io, path::PathBuf};

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No plan or kernel exists for the request.
    #[error(transparent)]
    Plan(#[from] ptx_templates::Error),
    /// A file could not be opened, read or written.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// A file's content is wrong.
    #[error("{}: {place}: {cause}", path.display())]
    #[non_exhaustive]
    Malformed {
        /// The file.
        path: PathBuf,
        /// The line or byte offset.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// The arguments of a call do not fit each other.
    #[error("{0}")]
    Invalid(String),
    /// The kernel's plan or format does not admit the matrix. The message says what to change.
    #[error("{0}")]
    NotAdmitted(String),
    /// There is no GPU that can be used: no driver, too old a driver, or no card.
    #[error("no usable GPU: {0}")]
    NoGpu(String),
    /// The host or the device has too little memory.
    #[error("{0}")]
    OutOfMemory(String),
    /// The driver or the device failed.
    #[error("{0}")]
    Device(String),
}

impl Error {
    /// Whether the machine failed, rather than the input being wrong.
    pub fn is_machine_failure(&self) -> bool {
        use io::ErrorKind::{
            InvalidData, InvalidInput, IsADirectory, NotADirectory, NotFound, PermissionDenied,
            UnexpectedEof,
        };
        match self {
            Self::NoGpu(_) | Self::OutOfMemory(_) | Self::Device(_) => true,
            Self::Io { source, .. } => !matches!(
                source.kind(),
                NotFound
                    | PermissionDenied
                    | IsADirectory
                    | NotADirectory
                    | InvalidData
                    | InvalidInput
                    | UnexpectedEof
            ),
            _ => false,
        }
    }
}

/// The result of a runtime call.
pub(crate) type Result<T> = std::result::Result<T, Error>;
