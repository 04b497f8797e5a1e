//! Shared sub-rows: A = B + L·R, with far fewer entries than A.
//!
//! The rows of a discrete logarithm matrix are sums of a few relations, and a relation goes into
//! several rows. The rows of R are such common parts, which a product then computes only once.
//!
//! The identity holds over the integers, and elements live in a ring (modulo P, or modulo 2^(64 n)).
//! So as long as R·v is not reduced modulo `l`, B·v + L·(R·v) is the very element that A·v is, even
//! if R·v wraps: vectors grow by A's row norm, and A's plan and schedule hold unchanged.

mod group;
mod search;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::Matrix;
use group::{Group, MAX_ROWS};
use search::Residual;

/// Columns of at most this weight seed the search.
const MAX_SEED_WEIGHT: u32 = 128;
/// Longer rows are left alone. With [`MAX_SEED_WEIGHT`], that keeps the search linear in the entries.
const MAX_ROW_LENGTH: usize = 1024;
/// How many seeds tell whether the search is worth starting.
const PROBES: usize = 64;
/// A search must save one entry in this many.
const LEAST_SAVING: u64 = 16;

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
    /// entries: a sub-row must save more than that. Gives nothing if there is little to save.
    pub fn find(matrix: &Matrix, row_cost: usize) -> Option<Self> {
        let weights = matrix.column_weights();
        let is_seed = |&column: &u32| (2..=MAX_SEED_WEIGHT).contains(&weights[column as usize]);
        let mut seeds: Vec<u32> = (0..matrix.columns() as u32).filter(is_seed).collect();
        seeds.par_sort_by_key(|&column| weights[column as usize]);
        if !is_promising(matrix, &seeds, row_cost) {
            return None;
        }
        let mut residual = Residual::new(matrix, &seeds);
        let saved: usize = seeds.iter().map(|&seed| residual.extract(seed, row_cost)).sum();
        if (saved as u64) * LEAST_SAVING < matrix.statistics().entries {
            return None;
        }
        residual.finish()
    }
}

/// Whether a row may take part. Its coefficients then stay far from overflow.
fn is_eligible(row: crate::matrix::Row) -> bool {
    row.len() <= MAX_ROW_LENGTH && row.norm() <= 1 << 20
}

/// Tries a sample of the seeds on the untouched matrix, at the price of one pass over its columns.
fn is_promising(matrix: &Matrix, seeds: &[u32], row_cost: usize) -> bool {
    let probes: Vec<u32> =
        seeds.iter().copied().step_by(seeds.len().div_ceil(PROBES).max(1)).collect();
    let mut is_probe = vec![false; matrix.columns()];
    probes.iter().for_each(|&probe| is_probe[probe as usize] = true);
    let hits = |row| {
        let columns = matrix.stored_row(row).columns().iter();
        columns.filter(|&&column| is_probe[column as usize]).map(move |&column| (column, row))
    };
    let mut hits: Vec<_> = (0..matrix.rows()).into_par_iter().flat_map_iter(hits).collect();
    hits.sort_unstable();

    let (mut group, mut saved, mut seen) = (Group::new(matrix.columns()), 0, 0);
    for hits in hits.chunk_by(|a, b| a.0 == b.0) {
        group.clear();
        let rows = hits.iter().map(|hit| matrix.stored_row(hit.1));
        for row in rows.filter(|&row| is_eligible(row)).take(MAX_ROWS) {
            if let Some((_, sign @ (1 | -1))) = row.entries().find(|entry| entry.0 == hits[0].0) {
                group.push(sign, row.entries());
                seen += row.len();
            }
        }
        saved += group.cover(row_cost).iter().map(|sub_row| sub_row.saving).sum::<usize>();
    }
    // A seed uncovers only one of the several relations in each of its rows.
    saved > 0 && saved as u64 * 4 * LEAST_SAVING >= seen as u64
}
