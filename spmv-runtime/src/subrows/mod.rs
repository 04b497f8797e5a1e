//! Shared sub-rows: A = B + L·R, with far fewer entries than A.
//!
//! The rows of a discrete logarithm matrix are sums of a few relations, and a relation goes into
//! several rows. The rows of R are such common parts, which a product then computes only once.
//! The patterns that rows show in the [`dense`] columns are sub-rows too.
//!
//! The identity holds over the integers, and elements live in a ring (modulo P, or modulo 2^(64 n)).
//! So as long as R·v is not reduced modulo `l`, B·v + L·(R·v) is the very element that A·v is, even
//! if R·v wraps: vectors grow by A's row norm, and A's plan and schedule hold unchanged.

mod dense;
mod group;
mod search;
mod seeds;
#[cfg(test)]
mod tests;

use crate::{Matrix, require_memory};
use dense::Patterns;

/// A step must save one entry in this many.
const LEAST_SAVING: u64 = 16;
/// The search holds a loose copy of the matrix, its seeds' rows and then a compact copy.
const BYTES_PER_ENTRY: u64 = 20;

/// (column, coefficient).
type Entries = Vec<(u32, i32)>;

/// A = B + L·R. To multiply, append `inner`·v to v, and multiply that by `outer`.
#[derive(Clone)]
pub(crate) struct SubRows {
    /// R, over A's columns.
    pub inner: Matrix,
    /// [B | L], with A's rows. L starts at the column `A.dimension()`.
    pub outer: Matrix,
}

impl SubRows {
    /// Searches the `i32` entries of `matrix`. `row_cost` is what a row costs a back end, counted in
    /// entries: a sub-row must save more than that. Gives nothing if there is little to save, or
    /// too little memory to search in.
    pub fn find(matrix: &Matrix, row_cost: usize) -> Option<Self> {
        require_memory(BYTES_PER_ENTRY * matrix.statistics().entries, "sub-rows").ok()?;
        let found = search::relations(matrix, row_cost);
        Self::with_dense_apart(matrix, found.as_ref(), row_cost).or(found)
    }

    /// Adds the patterns of the dense columns to what was `found`.
    fn with_dense_apart(matrix: &Matrix, found: Option<&Self>, row_cost: usize) -> Option<Self> {
        let outer = found.map_or(matrix, |found| &found.outer);
        let patterns = Patterns::find(outer, matrix.columns(), row_cost)?;
        let first = matrix.dimension().max(outer.columns());
        if first + patterns.sub_rows.len() >= Matrix::MAX_DIMENSION {
            return None;
        }
        let before = found.into_iter().flat_map(|Self { inner, .. }| {
            (0..inner.rows()).map(|row| inner.stored_row(row).entries().collect())
        });
        let inner = before.chain(patterns.sub_rows.iter().cloned()).collect();
        let inner = search::assemble(matrix.columns(), inner);
        Some(Self { inner, outer: patterns.replace(outer, first) })
    }
}
