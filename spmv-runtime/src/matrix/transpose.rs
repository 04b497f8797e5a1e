//! Transposition on all cores.

use std::ops::Range;

use rayon::prelude::*;

use super::{BAND_ROWS, Band, Matrix};

impl Matrix {
    /// The transpose, as a matrix of its own.
    pub fn transpose(&self) -> Self {
        if let Some(stream) = &self.0.stream {
            return stream.transpose();
        }
        let ranges = self.column_ranges(rayon::current_num_threads());
        let mut bands: Vec<Band> =
            ranges.into_par_iter().flat_map_iter(|range| self.transpose_columns(range)).collect();
        for (row, column, value) in self.large_entries() {
            bands[column / BAND_ROWS].large.push((column % BAND_ROWS, row as u32, value.clone()));
        }
        bands.iter_mut().for_each(|band| band.large.sort_unstable());
        Self::from_bands(self.rows(), bands)
    }

    /// About `count` ranges of whole bands' columns, of like weight.
    fn column_ranges(&self, count: usize) -> Vec<Range<usize>> {
        let share = self.statistics().entries.div_ceil(count as u64).max(1);
        let (mut ranges, mut start, mut weight) = (Vec::new(), 0, 0);
        for (index, band) in self.column_weights().chunks(BAND_ROWS).enumerate() {
            weight += band.iter().map(|&weight| u64::from(weight)).sum::<u64>();
            let end = index * BAND_ROWS + band.len();
            if weight >= share || end == self.columns() {
                ranges.push(start..end);
                (start, weight) = (end, 0);
            }
        }
        ranges
    }

    fn transpose_columns(&self, range: Range<usize>) -> Vec<Band> {
        let weights = &self.column_weights()[range.clone()];
        let mut bands: Vec<Band> = weights.chunks(BAND_ROWS).map(Band::with_lengths).collect();
        let mut filled = vec![0u32; range.len()];
        for index in 0..self.rows() {
            let row = self.stored_row(index);
            let before = |bound| row.columns().partition_point(|&column| (column as usize) < bound);
            for (column, coefficient) in row.slice(before(range.start)..before(range.end)).entries()
            {
                let at = column as usize - range.start;
                let band = &mut bands[at / BAND_ROWS];
                band.set(at % BAND_ROWS, filled[at] as usize, index as u32, coefficient);
                filled[at] += 1;
            }
        }
        bands.iter_mut().for_each(Band::sort_wide);
        bands
    }
}
