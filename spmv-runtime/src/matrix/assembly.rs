//! A matrix whose row lengths are known, filled in any order with no room to spare.

use rayon::prelude::*;

use super::{BAND_ROWS, Band, Matrix};

pub(crate) struct Assembly {
    first: usize,
    columns: usize,
    bands: Vec<Band>,
    /// The entries so far in each row from `first` on.
    filled: Vec<u32>,
}

impl Assembly {
    /// `first` empty rows, then one for each of `lengths`.
    pub fn new(first: usize, lengths: impl Iterator<Item = u32>, columns: usize) -> Self {
        let lengths: Vec<u32> = std::iter::repeat_n(0, first).chain(lengths).collect();
        let bands = lengths.chunks(BAND_ROWS).map(Band::with_lengths).collect();
        Self { first, columns, bands, filled: vec![0; lengths.len() - first] }
    }

    /// The row has room left, and no entry in this column yet.
    pub fn push(&mut self, row: usize, column: u32, coefficient: i32) {
        let filled = &mut self.filled[row - self.first];
        self.bands[row / BAND_ROWS].set(row % BAND_ROWS, *filled as usize, column, coefficient);
        *filled += 1;
    }

    pub fn finish(mut self) -> Matrix {
        self.bands.par_iter_mut().for_each_init(Vec::new, |entries, band| {
            band.sort_wide();
            let rows = (0..band.rows()).map(|row| band.row(row));
            let mut sorted = Band::with_capacity(rows.clone().map(|row| row.len()).sum());
            for row in rows {
                entries.clear();
                entries.extend(row.entries());
                sorted.push_row(entries);
            }
            *band = sorted;
        });
        Matrix::from_bands(self.columns, self.bands)
    }
}
