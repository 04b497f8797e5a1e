//! Which columns and rows the search starts from, and whether it is worth starting.

use rayon::prelude::*;

use super::{
    LEAST_SAVING,
    group::{Group, MAX_ROWS},
};
use crate::{Matrix, matrix::Row};

/// Columns of at most this weight seed the search.
const MAX_SEED_WEIGHT: u32 = 128;
/// Longer rows are left alone. With [`MAX_SEED_WEIGHT`], that keeps the search linear in the entries.
const MAX_ROW_LENGTH: usize = 1024;
/// How many seeds tell whether the search is worth starting.
const PROBES: usize = 64;

/// The light columns, lightest first.
pub(super) fn seeds(matrix: &Matrix) -> Vec<u32> {
    let weights = matrix.column_weights();
    let is_seed = |&column: &u32| (2..=MAX_SEED_WEIGHT).contains(&weights[column as usize]);
    let mut seeds: Vec<u32> = (0..matrix.columns() as u32).filter(is_seed).collect();
    seeds.par_sort_by_key(|&column| weights[column as usize]);
    seeds
}

/// Whether a row may take part. Its coefficients then stay far from overflow.
pub(super) fn is_eligible(row: Row) -> bool {
    row.len() <= MAX_ROW_LENGTH && row.norm() <= 1 << 20
}

/// Tries a sample of the seeds on the untouched matrix, at the price of one pass over its columns.
pub(super) fn is_promising(matrix: &Matrix, seeds: &[u32], row_cost: usize) -> bool {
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
