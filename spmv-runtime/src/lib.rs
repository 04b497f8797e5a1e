//! Exact sparse matrix-vector products modulo a large prime, on GPUs and CPUs.

#[doc(hidden)]
pub mod cluster;
mod codec;
mod cpu;
mod cuda;
mod dense;
mod engine;
mod error;
mod io;
mod kernel;
mod layout;
mod limbs;
mod load;
mod macros;
mod matrix;
mod measure;
mod memory;
mod operator;
mod reference;
#[doc(hidden)]
pub mod selftest;
mod subrows;
mod synthetic;
#[doc(hidden)]
pub mod tune;
mod vectors;

pub use cuda::Resources;
pub use engine::Description;
pub use error::Error;
#[cfg(fuzzing)]
pub use io::fuzzing;
#[doc(hidden)]
pub use io::open_ell;
pub use io::{MatrixFormat, Output};
pub use kernel::Kernel;
pub use load::{Backend, LoadOptions};
pub use matrix::Matrix;
pub use measure::{Measurement, Reference};
#[doc(hidden)]
pub use memory::{available as available_memory, require_memory};
pub use num_bigint::{BigInt, BigUint};
pub use operator::{Block, Dense, Operator};
pub use ptx_templates::{
    Arch, Arithmetic, Ell, Error as PlanError, Format, Improvements, Options, Plan, Reduction,
    Statistics, Tuning,
};
#[doc(hidden)]
pub use spmv_macros::generate_kernel as __generate_kernel;
pub use synthetic::Synthetic;
pub use vectors::Vectors;
