//! The projections X, in the form that an operator takes quickly.

use rayon::prelude::*;
use spmv_runtime::Matrix;

use crate::{error::Result, field::Field};

/// A row of up to this many entries is never cut.
const SHORT: usize = 64;

/// An operator gives each row of X to one thread or warp, and there are few rows. So long ones are
/// cut into parts, whose values the host adds up.
pub(super) struct Projection {
    /// X, one projection a row.
    pub whole: Matrix,
    /// The parts of its first row, then those of the second, and so on.
    pub parts: Matrix,
    parts_per_row: usize,
}

impl Projection {
    /// For blocks of `width` vectors.
    pub fn new(whole: Matrix, width: usize) -> Result<Self> {
        // The device's time grows with a part's length, and the host's with the number of parts.
        let length = (whole.statistics().entries as usize * width / 2).isqrt().max(SHORT);
        let longest = (0..whole.rows()).map(|row| whole.row(row).len()).max().unwrap_or(0);
        let parts_per_row = longest.div_ceil(length).max(1);
        let parts = (0..whole.rows()).flat_map(|row| {
            let mut entries = whole.row(row);
            (0..parts_per_row).map(move |_| entries.by_ref().take(length).collect::<Vec<_>>())
        });
        Ok(Self { parts: Matrix::from_rows(whole.columns(), parts)?, whole, parts_per_row })
    }

    /// Turns the values of the parts, on blocks of `width` vectors, into those of the whole rows.
    pub fn join(&self, field: &Field, values: Vec<u64>, width: usize) -> Vec<u64> {
        if self.parts_per_row == 1 {
            return values;
        }
        let row = width * field.limbs();
        let mut sums = vec![0; values.len() / self.parts_per_row];
        let rows = sums.par_chunks_mut(row).zip(values.par_chunks(row * self.parts_per_row));
        rows.for_each(|(sum, parts)| parts.chunks(row).for_each(|part| field.add(sum, part)));
        sums
    }
}

#[cfg(test)]
mod tests {
    use spmv_runtime::{Ell, Vectors};

    use super::*;

    #[test]
    fn the_parts_of_uneven_rows_add_up() {
        let rows =
            [1000, 0, 65, 999].map(|length| (0..length).map(|at| (at, at as i32 % 2 * 2 - 1)));
        let x = Projection::new(Matrix::from_rows(1000, rows).unwrap(), 3).unwrap();
        assert_eq!(x.parts.rows(), 4 * 16);
        let ell: Ell = "2^127-1".parse().unwrap();
        let v = Vectors::random(&ell, 1000, 3, 1);
        let values = |matrix: &Matrix| matrix.reference_product(&v).unwrap().into_words();
        assert_eq!(x.join(&Field::new(ell.value()), values(&x.parts), 3), values(&x.whole));
    }
}
