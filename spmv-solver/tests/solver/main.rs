//! The solver, through its public interface.

mod elimination;
mod folders;
mod harness;
mod property;
mod samples;
mod small;
mod structured;
