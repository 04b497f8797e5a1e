//! The command, run as a user runs it.

mod bwc;
mod clusters;
mod comparisons;
mod driver;
mod files;
mod harness;
mod info;
mod manners;
mod products;
mod solve;
mod tune;
