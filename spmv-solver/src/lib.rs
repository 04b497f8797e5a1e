//! Wiedemann and block Wiedemann solvers modulo a prime, on any back end of `spmv-runtime`.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use spmv_runtime::{BigUint, Kernel, Matrix};
//! use spmv_solver::{Options, Problem, solve};
//!
//! let matrix = Matrix::from_rows(2, [[(0, 3), (1, 5)]])?;
//! let kernel = Kernel::new(&"13".parse()?, 8, &Default::default())?;
//! let problem = Problem::kernel(&matrix);
//! let solution = solve(&kernel, &problem, &Options::default(), &mut |_| ControlFlow::Continue(()))?;
//! assert_eq!(solution.to_vectors().to_values(), [1u8, 2].map(BigUint::from));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoint;
mod dense;
mod error;
mod event;
#[cfg(test)]
mod faults;
mod field;
mod findings;
#[doc(hidden)]
pub mod forecast;
mod generator;
mod journal;
mod ntt;
mod options;
mod phases;
mod preconditioner;
mod problem;
mod random;
mod resources;
mod round;
mod solution;
mod solve;
mod sparse;
mod spool;
mod structure;
mod system;
mod verify;

pub use error::Error;
pub use event::{Event, Observer, Phase};
pub use options::{Blocks, Count, Options};
pub use problem::Problem;
pub use solution::Solution;
pub use solve::solve;
pub use verify::verify;
