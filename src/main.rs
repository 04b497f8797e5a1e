//! The `spmv` command.

fn main() {}
