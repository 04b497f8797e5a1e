//! Comparing kernels on one matrix: the paper's tables, and the search for the fastest.

mod candidate;
mod comparison;
mod powers;
mod search;
mod space;
#[cfg(test)]
mod tests;
mod workbench;

pub use candidate::{Candidate, Fault, Timing, Trial};
pub use comparison::{Entry, arithmetics, prime_of_size, tables};
pub use search::{Outcome, tune};
pub use workbench::{Target, Workbench};
