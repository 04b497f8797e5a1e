//! Projections too heavy for a plan, cut into parts that it admits.

use std::ops::Range;

use rayon::prelude::*;

use crate::{
    Matrix, Vectors,
    error::Result,
    limbs::{self, Divisor, MAX_WIDE_LIMBS},
};

/// Row i of the projection is the sum of `factors[k]` times row k of `matrix`, for k in `ranges[i]`.
pub(super) struct Parts {
    pub matrix: Matrix,
    factors: Vec<i32>,
    ranges: Vec<Range<usize>>,
}

impl Parts {
    pub fn new(x: &Matrix, limit: u64) -> Result<Self> {
        let (mut rows, mut factors, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
        for row in 0..x.rows() {
            let (first, mut part, mut norm) = (rows.len(), Vec::new(), 0);
            for (column, coefficient) in x.row(row) {
                let size = u64::from(coefficient.unsigned_abs());
                if size > limit {
                    rows.push(vec![(column, 1)]);
                    factors.push(coefficient);
                    continue;
                }
                if norm + size > limit {
                    rows.push(std::mem::take(&mut part));
                    factors.push(1);
                    norm = 0;
                }
                part.push((column, coefficient));
                norm += size;
            }
            rows.push(part);
            factors.push(1);
            ranges.push(first..rows.len());
        }
        Ok(Self { matrix: Matrix::from_rows(x.columns(), rows)?, factors, ranges })
    }

    /// Turns `steps` projections by the parts into projections by the whole.
    pub fn join(&self, parts: &Vectors, steps: usize) -> Vectors {
        let (width, length, rows) = (parts.width(), parts.ell().limbs(), self.ranges.len());
        let divisor = Divisor::new(parts.ell());
        let mut whole = Vectors::zeros(parts.ell(), steps * rows, width);
        whole.words_mut().par_chunks_mut(length).enumerate().for_each(|(at, value)| {
            let (step, row, vector) = (at / width / rows, at / width % rows, at % width);
            let sum = &mut [0; MAX_WIDE_LIMBS][..length + 2];
            for part in self.ranges[row].clone() {
                value.copy_from_slice(parts.limbs(step * self.factors.len() + part, vector));
                if self.factors[part] < 0 {
                    divisor.negate(value);
                }
                limbs::add_product(sum, value, self.factors[part].unsigned_abs().into());
            }
            divisor.remainder(sum, value);
        });
        whole
    }
}
