//! What `bench` and `tune` say of the kernels that they compared.

mod row;
mod table;
#[cfg(test)]
mod tests;

use serde::Serialize;
use spmv_runtime::{Backend, Matrix, tune::Target};

pub use row::{Row, require_sound, significant};
pub use table::Table;

use crate::common::{Console, KernelFlags, LONG_RUN, Result};

/// The back end that the flags mean, which `auto` announces.
pub fn target(flags: &KernelFlags, console: &Console) -> Result<Target> {
    let (_, mut load) = flags.options()?;
    load.expected_products = LONG_RUN;
    let target = Target::new(&load)?;
    if load.backend == Backend::Auto {
        let why = target.fallback.as_ref().map(|cause| format!(" ({cause})")).unwrap_or_default();
        console.note(format_args!("back end: {}{why}", target.backend()));
    }
    Ok(target)
}

/// What all rows of a report share.
#[derive(Serialize)]
pub struct Setting {
    pub backend: String,
    pub device: String,
    pub rows: u64,
    pub columns: u64,
    pub entries: u64,
    pub row_norm: u64,
    pub transpose: bool,
    pub vectors: usize,
    /// A sweep has one for each row instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ell_bits: Option<u64>,
}

impl Setting {
    /// With no device yet.
    pub fn new(target: &Target, matrix: &Matrix, transpose: bool, vectors: usize) -> Self {
        let counts = matrix.statistics();
        Self {
            backend: target.backend().to_string(),
            device: String::new(),
            rows: counts.rows,
            columns: counts.columns,
            entries: counts.entries,
            row_norm: counts.row_norm,
            transpose,
            vectors,
            ell_bits: None,
        }
    }

    /// The matrix and the vectors, in one line.
    pub fn problem(&self) -> String {
        let Self { rows, columns, entries, vectors, .. } = self;
        let transposed = if self.transpose { " (transposed)" } else { "" };
        let ell = self.ell_bits.map(|bits| format!(", l of {bits} bits")).unwrap_or_default();
        let plural = if *vectors == 1 { "" } else { "s" };
        format!("{rows} x {columns}{transposed}, {entries} entries{ell}, {vectors} vector{plural}")
    }

    pub fn heading(&self) -> String {
        format!("{} on {} ({})", self.problem(), self.device, self.backend)
    }
}
