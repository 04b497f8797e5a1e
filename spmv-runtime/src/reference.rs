//! The plain product, against which kernels and answers are checked.
//!
//! It shares no arithmetic with the kernels: no plan, no residues, no layout, and every division is
//! `num-bigint`'s.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use rayon::prelude::*;

use crate::{Matrix, Vectors, error::Result, limbs};

impl Matrix {
    /// A·u mod l by schoolbook arithmetic on all cores: slow, and independent of every kernel.
    ///
    /// `u` has one coordinate for each column, and the result one for each row.
    pub fn reference_product(&self, u: &Vectors) -> Result<Vectors> {
        u.expect_shape("the input", u.ell(), &[self.columns()])?;
        if let Some(product) = self.streamed_product(u) {
            return product;
        }
        let (ell, length) = (BigInt::from(u.ell().value().clone()), u.ell().limbs());
        let large: Vec<_> = self.large_entries().collect();
        let mut v = Vectors::zeros(u.ell(), self.rows(), u.width());
        let rows = v.words_mut().par_chunks_mut(u.row_words()).with_min_len(16).enumerate();
        rows.for_each_init(Vec::new, |sums: &mut Vec<i128>, (row, out)| {
            // Touching the row's values first lets their cache misses overlap.
            let ends = self.row(row).map(|(column, _)| {
                u.words()[column * out.len()] ^ u.words()[(column + 1) * out.len() - 1]
            });
            std::hint::black_box(ends.fold(0, |all, word| all ^ word));
            // Each term is below 2^95, and there are at most 2^30.
            sums.clear();
            sums.resize(out.len(), 0);
            for (column, coefficient) in self.row(row) {
                for (sum, &limb) in sums.iter_mut().zip(&u.words()[column * out.len()..]) {
                    *sum += i128::from(limb) * i128::from(coefficient);
                }
            }
            let large = &large[large.partition_point(|entry| entry.0 < row)..];
            for (vector, (sums, out)) in sums.chunks(length).zip(out.chunks_mut(length)).enumerate()
            {
                let mut total =
                    sums.iter().rev().fold(BigInt::ZERO, |high, &sum| (high << 64) + sum);
                for &(_, column, value) in large.iter().take_while(|entry| entry.0 == row) {
                    total += value * BigInt::from(u.value(column, vector));
                }
                let residue: BigUint = total.mod_floor(&ell).into_parts().1;
                limbs::assign(out, &residue);
            }
        });
        Ok(v)
    }
}
