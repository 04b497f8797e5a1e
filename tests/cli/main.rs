//! The command, run as a user runs it.

mod files;
mod harness;
mod info;
mod manners;
mod products;
