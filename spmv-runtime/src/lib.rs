//! Exact sparse matrix-vector products modulo a large prime, on GPUs and CPUs.

mod codec;
mod cpu;
mod dense;
mod engine;
mod error;
mod kernel;
mod limbs;
mod load;
mod matrix;
mod operator;
mod reference;
mod vectors;

pub use engine::Description;
pub use error::Error;
pub use kernel::Kernel;
pub use load::{Backend, LoadOptions};
pub use matrix::Matrix;
pub use num_bigint::{BigInt, BigUint};
pub use operator::{Block, Dense, Operator};
pub use ptx_templates::{
    Arch, Arithmetic, Ell, Error as PlanError, Format, Improvements, Options, Plan, Reduction,
    Statistics,
};
pub use vectors::Vectors;
