//! The greedy search: it takes sub-rows out of a copy of the matrix, one seed column after another.

use rayon::prelude::*;

use super::{
    Entries, LEAST_SAVING, SubRows,
    group::{Group, MAX_ROWS},
    seeds::{is_eligible, is_promising, seeds},
};
use crate::{
    Matrix,
    matrix::{BAND_ROWS, Band},
};

/// The parts that rows have in common because they are sums of the same relations.
pub(super) fn relations(matrix: &Matrix, row_cost: usize) -> Option<SubRows> {
    let seeds = seeds(matrix);
    if !is_promising(matrix, &seeds, row_cost) {
        return None;
    }
    let mut residual = Residual::new(matrix, &seeds);
    let saved: u64 = seeds.iter().map(|&seed| residual.extract(seed, row_cost) as u64).sum();
    (saved * LEAST_SAVING >= matrix.statistics().entries).then(|| residual.finish())?
}

/// A = B + L·R at every moment, starting from B = A.
struct Residual {
    columns: usize,
    dimension: usize,
    /// [B | L] and R, by rising column.
    outer: Vec<Entries>,
    inner: Vec<Entries>,
    /// For each seed column, the eligible rows of A that have an entry there.
    holders: Vec<Vec<u32>>,
    group: Group,
}

impl Residual {
    fn new(matrix: &Matrix, seeds: &[u32]) -> Self {
        let mut holders = vec![Vec::new(); matrix.columns()];
        for &seed in seeds {
            holders[seed as usize].reserve_exact(matrix.column_weights()[seed as usize] as usize);
        }
        for row in (0..matrix.rows()).filter(|&row| is_eligible(matrix.stored_row(row))) {
            for &column in matrix.stored_row(row).columns() {
                let holders = &mut holders[column as usize];
                if holders.capacity() > 0 {
                    holders.push(row as u32);
                }
            }
        }
        let copy = |row| matrix.stored_row(row).entries().collect();
        Self {
            columns: matrix.columns(),
            dimension: matrix.dimension(),
            outer: (0..matrix.rows()).into_par_iter().map(copy).collect(),
            inner: Vec::new(),
            holders,
            group: Group::new(matrix.columns()),
        }
    }

    /// Takes out what the rows through `seed` have in common, and returns the saving.
    fn extract(&mut self, seed: u32, row_cost: usize) -> usize {
        let signed = |row: u32| {
            let entries = &self.outer[row as usize];
            let sign = entries[entries.binary_search_by_key(&seed, |entry| entry.0).ok()?].1;
            (sign.abs() == 1).then_some((row as usize, sign))
        };
        let holders = std::mem::take(&mut self.holders[seed as usize]);
        let rows: Vec<_> = holders.into_iter().filter_map(signed).take(MAX_ROWS).collect();
        if rows.len() < 2 {
            return 0;
        }
        self.group.clear();
        for &(row, sign) in &rows {
            let entries = self.outer[row].iter().copied();
            self.group.push(sign, entries.take_while(|entry| (entry.0 as usize) < self.columns));
        }
        let mut saved = 0;
        for sub_row in self.group.cover(row_cost) {
            let column = (self.dimension + self.inner.len()) as u32;
            let members =
                rows.iter().enumerate().filter(|(bit, _)| sub_row.members >> bit & 1 == 1);
            for (_, &(row, sign)) in members {
                self.outer[row] = subtract(&self.outer[row], sign, &sub_row.entries);
                self.outer[row].push((column, sign));
            }
            saved += sub_row.saving;
            self.inner.push(sub_row.entries);
        }
        saved
    }

    /// Gives nothing if the columns would be too many.
    fn finish(self) -> Option<SubRows> {
        let columns = self.dimension + self.inner.len();
        (columns < Matrix::MAX_DIMENSION).then(|| SubRows {
            inner: assemble(self.columns, self.inner),
            outer: assemble(columns, self.outer),
        })
    }
}

/// row - sign · part.
fn subtract(row: &[(u32, i32)], sign: i32, part: &[(u32, i32)]) -> Entries {
    let (mut out, mut row) = (Vec::with_capacity(row.len()), row.iter().copied().peekable());
    for &(column, value) in part {
        out.extend(std::iter::from_fn(|| row.next_if(|entry| entry.0 < column)));
        let rest = row.next_if(|entry| entry.0 == column).map_or(0, |entry| entry.1) - sign * value;
        if rest != 0 {
            out.push((column, rest));
        }
    }
    out.extend(row);
    out
}

pub(super) fn assemble(columns: usize, mut rows: Vec<Entries>) -> Matrix {
    let band = |rows: &mut [Entries]| {
        let mut band = Band::with_capacity(rows.iter().map(Vec::len).sum());
        rows.iter_mut().for_each(|row| band.push_row(&mut std::mem::take(row)));
        band
    };
    Matrix::from_bands(columns, rows.par_chunks_mut(BAND_ROWS).map(band).collect())
}
