//! What the subcommands share. Another executable takes it in with `#[path]`.

pub mod cluster;
mod console;
mod failure;
mod flags;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc;
mod problem;
mod setup;
mod threads;
pub mod values;
mod watch;

pub use console::Console;
pub use failure::{Failure, Result, exit_status};
pub use flags::{GlobalFlags, KernelFlags, MatrixFlag, NormFlags, OutputFlag};
pub use problem::{ProblemFlags, Statement};
pub use setup::LONG_RUN;
pub use watch::Watch;
