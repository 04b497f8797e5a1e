//! What the planner knows of a matrix, and the file that carries it to the macro.

use serde::{Deserialize, Serialize};

use crate::{Error, versioned};

/// Facts about a matrix. Norms count the entries that fit an `i32`; the others take a side path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The number of rows.
    pub rows: u64,
    /// The number of columns.
    pub columns: u64,
    /// The number of nonzero entries.
    pub entries: u64,
    /// How many of them are 1 or -1.
    pub unit_entries: u64,
    /// How many of them do not fit an `i32`.
    pub large_entries: u64,
    /// The largest sum of absolute values along a row.
    pub row_norm: u64,
    /// The largest sum of absolute values down a column.
    pub column_norm: u64,
    /// The most entries in one row.
    pub longest_row: u64,
    /// The most entries in one column.
    pub longest_column: u64,
}

impl Statistics {
    /// The row norm that is planned for when nothing is known of the matrix.
    pub const DEFAULT_ROW_NORM: u64 = 1024;
    const VERSION: u64 = 1;

    /// The statistics file, as `spmv info --json` writes it.
    pub fn to_json(&self) -> String {
        versioned::write(Self::VERSION, self)
    }

    /// Reads a statistics file of this or an earlier release.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        versioned::read(text, Self::VERSION, "a statistics file from `spmv info --json`")
    }
}
