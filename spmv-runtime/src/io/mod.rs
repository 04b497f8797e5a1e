//! Files: one format to a module, over the shared ways of reading and writing.

mod cado_binary;
mod decimal;
mod lines;
mod maps;
mod output;
mod pipeline;
mod source;
mod vector_file;
mod vector_list;

use std::path::Path;

pub use output::Output;
use source::Source;

use crate::{Matrix, error::Result};

impl Matrix {
    /// Reads a matrix file on all cores. The path `-` is standard input.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        cado_binary::read(Source::open(path.as_ref())?)
    }
}
