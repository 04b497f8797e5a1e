//! Plans arithmetic modulo a prime `l` and emits sparse product kernels for it as PTX.
//!
//! The crate is pure: it opens no file and no device. Most programs reach it through
//! `spmv-runtime`, which re-exports what they need.

#[allow(missing_docs)]
mod arith;
mod ell;
mod error;
mod format;
#[doc(hidden)]
pub mod kernels;
mod options;
#[doc(hidden)]
pub mod plan;
mod prime;
mod ptx;
#[allow(missing_docs)]
mod recipe;
mod statistics;
mod tuning;
mod versioned;

pub use ell::Ell;
pub use error::Error;
pub use format::{Format, Improvements};
pub use options::{Arch, Arithmetic, Options, Reduction};
pub use plan::Plan;
#[doc(hidden)]
pub use recipe::Recipe;
pub use statistics::Statistics;
pub use tuning::Tuning;
