//! How the command ends.

use std::{
    io::{self, ErrorKind, Write},
    process::ExitCode,
};

use spmv_runtime::{Error, PlanError};

/// Why the command did not do its work, by exit status.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Status 1: the answer is no.
    #[error("{0}")]
    No(String),
    /// Status 2: bad input or usage.
    #[error("{0}")]
    Input(String),
    /// Status 3: the machine failed.
    #[error("{0}")]
    Machine(String),
    /// Status 128 plus the number of the signal that ended the work.
    #[error("{1}")]
    Signal(u8, String),
    /// The reader of the output has seen enough. That is no fault, and ends the command quietly.
    #[error("the pipe is closed")]
    ClosedPipe,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ if error.is_machine_failure() => Self::Machine(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<spmv_solver::Error> for Failure {
    fn from(error: spmv_solver::Error) -> Self {
        use spmv_solver::Error::{NoSolution, Wrong};
        match error {
            NoSolution(_) | Wrong(_) => Self::No(error.to_string()),
            _ if error.is_machine_failure() => Self::Machine(error.to_string()),
            _ => Self::Input(error.to_string()),
        }
    }
}

impl From<PlanError> for Failure {
    fn from(error: PlanError) -> Self {
        Self::Input(error.to_string())
    }
}

/// Prints the failure, if there is one.
pub fn exit_status(result: Result<()>) -> ExitCode {
    let (status, line) = match result {
        Ok(()) | Err(Failure::ClosedPipe) => return ExitCode::SUCCESS,
        Err(Failure::No(answer)) => (1, answer),
        Err(Failure::Input(cause)) => (2, format!("error: {cause}")),
        Err(Failure::Machine(cause)) => (3, format!("error: {cause}")),
        Err(Failure::Signal(signal, line)) => (128 + signal, line),
    };
    // With standard error gone, the status still tells.
    let _ = writeln!(io::stderr(), "{line}");
    ExitCode::from(status)
}
