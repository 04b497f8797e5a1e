//! The dense columns, apart.
//!
//! Nearly every coefficient other than ±1 lies in a few dense columns. Over a handful of those, all
//! rows together show few patterns, up to sign. Each common pattern becomes a sub-row, and a single
//! entry of ±1 takes its place.

use std::{cmp::Reverse, collections::HashMap, ops::Range};

use rayon::prelude::*;

use super::{Entries, LEAST_SAVING};
use crate::{
    Matrix,
    matrix::{BAND_ROWS, Band},
};

/// A column is dense if one row in this many has an entry there.
const DENSE_ONE_IN: usize = 16;
const MAX_DENSE_COLUMNS: usize = 256;
/// The most rows from which the patterns are learnt.
const SAMPLE_ROWS: usize = 8192;
/// A group takes no more columns once it has this many patterns, so that all stay in the cache.
const GROUP_PATTERNS: usize = 64;

/// Σ c_t 256^t for a row's coefficients c_t in a group of columns. Negating a row negates it.
type Pattern = i64;
const GROUP_COLUMNS: usize = size_of::<Pattern>();

/// The common patterns of a matrix, as sub-rows.
pub(super) struct Patterns {
    /// For each column, its place among the dense ones, if it has one.
    ranks: Vec<Option<u8>>,
    /// Runs of dense columns, each with the sub-rows of its positive patterns.
    groups: Vec<(Range<usize>, HashMap<Pattern, u32>)>,
    pub sub_rows: Vec<Entries>,
}

impl Patterns {
    /// Learns them in the first `columns` columns. Gives nothing if there is little to save.
    pub fn find(matrix: &Matrix, columns: usize, row_cost: usize) -> Option<Self> {
        let weight = |column: u32| matrix.column_weights()[column as usize] as usize;
        let is_dense = |&column: &u32| weight(column) * DENSE_ONE_IN > matrix.rows();
        let mut dense: Vec<u32> = (0..columns as u32).filter(is_dense).collect();
        dense.sort_by_key(|&column| Reverse(weight(column)));
        dense.truncate(MAX_DENSE_COLUMNS);
        let mut ranks = vec![None; matrix.columns()];
        dense.iter().zip(0..=u8::MAX).for_each(|(&at, rank)| ranks[at as usize] = Some(rank));
        let mut found = Self { ranks, groups: Vec::new(), sub_rows: Vec::new() };

        let step = matrix.rows().div_ceil(SAMPLE_ROWS).max(1);
        let rows = (0..matrix.rows()).step_by(step);
        let sample: Vec<_> = rows.map(|row| found.split(matrix, row, &mut Vec::new())).collect();
        let (mut first, mut saved) = (0, 0);
        while first < dense.len() {
            let (group, patterns) = next_group(&sample, first..dense.len());
            let mut sub_rows = HashMap::new();
            for (pattern, count) in patterns {
                let entries = entries(pattern, &dense[group.clone()]);
                // A multiple costs about two entries of ±1.
                let cost: usize = entries.iter().map(|entry| entry.1.abs().min(2) as usize).sum();
                if let Some(saving @ 1..) = (count * step * (cost - 1)).checked_sub(cost + row_cost)
                {
                    sub_rows.insert(pattern, found.sub_rows.len() as u32);
                    found.sub_rows.push(entries);
                    saved += saving as u64;
                }
            }
            first = group.end;
            found.groups.push((group, sub_rows));
        }
        (saved * LEAST_SAVING > matrix.statistics().entries).then_some(found)
    }

    /// The matrix with a column for each sub-row after its own, which must reach to `first`.
    pub fn replace(&self, matrix: &Matrix, first: usize) -> Matrix {
        let mut dense = [0; MAX_DENSE_COLUMNS];
        for (rank, column) in self.ranks.iter().zip(0..) {
            rank.iter().for_each(|&rank| dense[usize::from(rank)] = column);
        }
        let band = |band: usize| {
            let rows = band * BAND_ROWS..matrix.rows().min((band + 1) * BAND_ROWS);
            let room = rows.clone().map(|row| matrix.stored_row(row).len()).sum();
            let (mut band, mut out, mut rest) = (Band::with_capacity(room), vec![], vec![]);
            for row in rows {
                let values = self.split(matrix, row, &mut rest);
                for (group, sub_rows) in &self.groups {
                    let pattern = pattern(&values[group.clone()]);
                    match (pattern != 0).then(|| sub_rows.get(&pattern.abs())).flatten() {
                        Some(index) => rest.push((first as u32 + index, pattern.signum() as i32)),
                        None => out.extend(entries(pattern, &dense[group.clone()])),
                    }
                }
                out.append(&mut rest);
                band.push_row(&mut out);
                out.clear();
            }
            band
        };
        let bands = (0..matrix.rows().div_ceil(BAND_ROWS)).into_par_iter().map(band).collect();
        Matrix::from_bands(first + self.sub_rows.len(), bands)
    }

    /// A row's small coefficients in the dense columns. Its other entries go to `rest`.
    fn split(&self, matrix: &Matrix, row: usize, rest: &mut Entries) -> [i8; MAX_DENSE_COLUMNS] {
        let mut values = [0; MAX_DENSE_COLUMNS];
        for (column, value) in matrix.stored_row(row).entries() {
            match (self.ranks[column as usize], value) {
                (Some(rank), -127..=127) => values[usize::from(rank)] = value as i8,
                _ => rest.push((column, value)),
            }
        }
        values
    }
}

/// The first few of `columns`, and how often the sample shows each of their positive patterns.
fn next_group(
    sample: &[[i8; MAX_DENSE_COLUMNS]],
    columns: Range<usize>,
) -> (Range<usize>, Vec<(Pattern, usize)>) {
    let (mut group, mut counts) = (columns.start..columns.start, Vec::new());
    while group.end < columns.end && group.len() < GROUP_COLUMNS && counts.len() < GROUP_PATTERNS {
        group.end += 1;
        let patterns = sample.iter().map(|values| pattern(&values[group.clone()]).abs());
        let mut patterns: Vec<_> = patterns.filter(|&pattern| pattern != 0).collect();
        patterns.sort_unstable();
        counts = patterns.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).collect();
    }
    (group, counts)
}

fn pattern(values: &[i8]) -> Pattern {
    values.iter().rev().fold(0, |high, &value| 256 * high + Pattern::from(value))
}

/// The inverse of [`pattern`].
fn entries(mut pattern: Pattern, columns: &[u32]) -> Entries {
    let entries = columns.iter().map(|&column| {
        let value = pattern as i8;
        pattern = (pattern - Pattern::from(value)) / 256;
        (column, i32::from(value))
    });
    entries.filter(|entry| entry.1 != 0).collect()
}
