//! One pass over a matrix that counts all that planning and layout need.

use ptx_templates::Statistics;
use rayon::prelude::*;

use super::{Band, Matrix};

pub(super) struct Census {
    pub statistics: Statistics,
    pub column_weights: Vec<u32>,
}

/// The counts over some of the rows.
struct Tally {
    statistics: Statistics,
    weights: Vec<u32>,
    /// Each column's norm less its weight, so that entries of ±1 touch one array only.
    excesses: Vec<u64>,
    /// The highest column with an entry, plus one. The memory of the later ones is never touched.
    used: usize,
}

impl Tally {
    fn of(bands: &[Band], columns: usize) -> Self {
        let (mut weights, mut excesses) = (vec![0; columns], vec![0; columns]);
        let (mut statistics, mut used) = (Statistics::default(), 0);
        let bands = bands.iter().filter(|band| band.entries() > 0);
        for row in bands.flat_map(|band| (0..band.rows()).map(|row| band.row(row))) {
            let (mut norm, mut units) = (row.len() as u64, row.len() as u64);
            for (column, coefficient) in row.entries() {
                weights[column as usize] += 1;
                let excess = u64::from(coefficient.unsigned_abs() - 1);
                if excess != 0 {
                    excesses[column as usize] += excess;
                    (norm, units) = (norm + excess, units - 1);
                }
            }
            used = row.columns().last().map_or(used, |&last| used.max(last as usize + 1));
            statistics.entries += row.len() as u64;
            statistics.unit_entries += units;
            statistics.row_norm = statistics.row_norm.max(norm);
            statistics.longest_row = statistics.longest_row.max(row.len() as u64);
        }
        Self { statistics, weights, excesses, used }
    }

    fn merge(mut self, other: Self) -> Self {
        let (ours, theirs) = (&mut self.statistics, other.statistics);
        ours.entries += theirs.entries;
        ours.unit_entries += theirs.unit_entries;
        ours.row_norm = ours.row_norm.max(theirs.row_norm);
        ours.longest_row = ours.longest_row.max(theirs.longest_row);
        self.used = self.used.max(other.used);
        self.weights.iter_mut().zip(other.weights).for_each(|(sum, more)| *sum += more);
        self.excesses.iter_mut().zip(other.excesses).for_each(|(sum, more)| *sum += more);
        self
    }
}

impl Census {
    pub fn take(matrix: &Matrix) -> Self {
        let (bands, columns) = (&matrix.0.bands, matrix.columns());
        // A tally takes 12 bytes a column; together they stay under a byte an entry.
        let entries: usize = bands.iter().map(Band::entries).sum();
        let tallies = (entries / (12 * columns.max(1))).clamp(1, rayon::current_num_threads());
        let Tally { mut statistics, weights, excesses, used } = bands
            .par_chunks(bands.len().div_ceil(tallies).max(1))
            .map(|bands| Tally::of(bands, columns))
            .reduce_with(Tally::merge)
            .unwrap_or_else(|| Tally::of(&[], columns));

        let norms = weights[..used]
            .iter()
            .zip(excesses)
            .map(|(&weight, excess)| u64::from(weight) + excess);
        statistics.column_norm = norms.max().unwrap_or(0);
        statistics.longest_column = weights[..used].iter().copied().max().unwrap_or(0).into();
        statistics.rows = matrix.rows() as u64;
        statistics.columns = columns as u64;
        statistics.large_entries = matrix.large_entries().count() as u64;
        statistics.entries += statistics.large_entries;
        Self { statistics, column_weights: weights }
    }
}
