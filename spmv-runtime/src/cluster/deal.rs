//! Entries on their way from the first rank to the members that own their rows.
//!
//! They travel in runs that share a row, or a column if the matrix is a streamed transpose. A run
//! is a word (line, count), then a word (the other index, coefficient) for each entry. Indices are
//! places in the group's numbering.

use std::ops::Range;

use rayon::prelude::*;

use super::cut::{Cut, Partition};
use crate::{
    Matrix,
    error::Result,
    matrix::{Assembly, BAND_ROWS},
};

fn pair(high: u32, low: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn halves(word: u64) -> (u32, u32) {
    ((word >> 32) as u32, word as u32)
}

/// (line, its entries) for each run.
fn runs(mut words: &[u64]) -> impl Iterator<Item = (u32, impl Iterator<Item = (u32, i32)>)> {
    std::iter::from_fn(move || {
        let (line, count) = halves(*words.split_off_first()?);
        let entries = words.split_off(..count as usize)?.iter().map(|&word| halves(word));
        Some((line, entries.map(|(index, coefficient)| (index, coefficient as i32))))
    })
}

/// Passes over `matrix` once, and has `send` take a member's runs, a few at a time.
pub(super) fn deal(
    matrix: &Matrix,
    partition: &Partition,
    mut send: impl FnMut(usize, &[u64]) -> Result<()>,
) -> Result<()> {
    let (batch, by_columns) = (BAND_ROWS * rayon::current_num_threads(), matrix.is_by_columns());
    for slab in matrix.slabs() {
        let (offset, slab) = slab?;
        for start in (0..slab.rows()).step_by(batch) {
            let end = slab.rows().min(start + batch);
            let bands = (start..end).into_par_iter().step_by(BAND_ROWS).map(|first| {
                route(&slab, first..end.min(first + BAND_ROWS), offset, by_columns, partition)
            });
            for band in bands.collect::<Vec<_>>() {
                band.iter().enumerate().try_for_each(|(member, words)| send(member, words))?;
            }
        }
    }
    Ok(())
}

/// Each member's runs from some lines of a slab that starts at line `offset`.
fn route(
    slab: &Matrix,
    lines: Range<usize>,
    offset: usize,
    by_columns: bool,
    Partition { cut, places, .. }: &Partition,
) -> Vec<Vec<u64>> {
    let (mut all, mut heads) = (vec![Vec::new(); cut.members], vec![None; cut.members]);
    for line in lines {
        let place = places[offset + line];
        let owner = cut.locate(place as usize).1;
        heads.fill(None);
        for (index, coefficient) in slab.stored_row(line).entries() {
            let other = places[index as usize];
            let member = if by_columns { cut.locate(other as usize).1 } else { owner };
            let words: &mut Vec<u64> = &mut all[member];
            let head = *heads[member].get_or_insert_with(|| {
                words.push(pair(place, 0));
                words.len() - 1
            });
            words[head] += 1;
            words.push(pair(other, coefficient as u32));
        }
    }
    all
}

/// A member's pieces while their entries arrive.
pub(super) struct Hand {
    pub cut: Cut,
    pub member: usize,
    pieces: Vec<Assembly>,
}

impl Hand {
    /// `lengths` are those of the member's rows.
    pub fn new(cut: Cut, member: usize, lengths: &[u64]) -> Self {
        let mut lengths = lengths.iter().map(|&length| length as u32);
        let piece = |rows: Range<usize>| {
            Assembly::new(rows.start, lengths.by_ref().take(rows.len()), cut.dimension())
        };
        Self { pieces: cut.pieces(member).map(piece).collect(), cut, member }
    }

    pub fn take(&mut self, words: &[u64], by_columns: bool) {
        for (line, entries) in runs(words) {
            for (other, coefficient) in entries {
                let (row, column) = if by_columns { (other, line) } else { (line, other) };
                let chunk = self.cut.locate(row as usize).0;
                self.pieces[chunk].push(row as usize, column, coefficient);
            }
        }
    }

    /// A matrix for each chunk. It ends with the member's piece, and is empty before that.
    pub fn finish(self) -> Vec<Matrix> {
        self.pieces.into_iter().map(Assembly::finish).collect()
    }
}

/// A run for every row of a projection, empty or not.
pub(super) fn pack(x: &Matrix, places: &[u32]) -> Vec<u64> {
    let run = |row| {
        let entries = x.row(row).map(|(column, value)| pair(places[column], value as u32));
        [pair(row as u32, entries.len() as u32)].into_iter().chain(entries)
    };
    (0..x.rows()).flat_map(run).collect()
}

/// The inverse of [`pack`].
pub(super) fn unpack(words: &[u64], columns: usize) -> Result<Matrix> {
    let rows = runs(words).map(|run| run.1.map(|(column, value)| (column as usize, value)));
    Matrix::from_rows(columns, rows)
}
