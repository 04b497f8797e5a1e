//! The command, run as a user runs it.

mod harness;
mod info;
