//! The term Y·F of Horner's rule, by the digits and weights of [`crate::dense`].

use std::ops::Range;

use ptx_templates::kernels::DENSE_FRACTION_BITS;
use rayon::prelude::*;

use super::{numbers::Format, rows::DenseRows, simd::Sums};
use crate::{
    Vectors,
    dense::{DigitCut, MAX_DIGIT_NORM},
    error::Result,
};

// What `Format::add_less_multiples` takes.
const _: () = assert!(MAX_DIGIT_NORM <= 1 << 30);

/// Y in digits, in the engine's order of rows.
pub(super) struct Digits {
    cut: DigitCut,
    pub columns: usize,
    pub rows: DenseRows,
}

impl Digits {
    pub fn new(y: &Vectors, order: &[u32]) -> Result<Self> {
        let cut = DigitCut::new(y);
        let write = |row: usize, digits: &mut [i32]| cut.split(y, order[row] as usize, digits);
        Ok(Self { rows: DenseRows::new(y.len(), cut.digits(), write)?, columns: y.width(), cut })
    }
}

/// Y·F for each of a run of steps.
pub(super) struct Addends<'a> {
    digits: &'a DenseRows,
    /// Digits are too large for doubles, so this has integer lanes whatever the kernel.
    pub format: &'a Format,
    /// A coordinate for each step and digit.
    weights: Vec<u64>,
    /// For each step, vector and digit.
    fractions: Vec<i32>,
}

impl<'a> Addends<'a> {
    pub fn new(y: &'a Digits, format: &'a Format, f: &Vectors, steps: Range<usize>) -> Self {
        let (length, digits, width) = (y.rows.length(), y.cut.digits(), format.width);
        let mut weights = vec![0; steps.len() * length * format.stride];
        let mut fractions = vec![0; steps.len() * width * length];
        let plain = y.cut.weights(f, steps);
        let outputs = weights.par_chunks_mut(length * format.stride);
        let outputs = outputs.zip(fractions.par_chunks_mut(width * length)).with_min_len(64);
        outputs.enumerate().for_each(|(step, (weights, fractions))| {
            for (t, weight) in weights.chunks_mut(format.stride).take(digits).enumerate() {
                let row = step * digits + t;
                format
                    .encode(&plain.values.words()[row * f.row_words()..][..f.row_words()], weight);
                for vector in 0..width {
                    fractions[vector * length + t] = plain.fractions[row * width + vector];
                }
            }
        });
        Self { digits: &y.rows, format, weights, fractions }
    }

    /// Adds Σ y_t g_t - q l to `out`, which holds the `rows` of a tile in the format `block`.
    pub fn add(
        &self,
        step: usize,
        rows: Range<usize>,
        sums: &mut Sums,
        block: &Format,
        out: &mut [u64],
    ) {
        let Format { instructions, gatherer, width, stride, .. } = self.format;
        let length = self.digits.length();
        let weights = &self.weights[step * length * stride..];
        gatherer.gather(self.digits.streams(rows.clone()), weights, false, sums);
        let digits = self.digits.coefficients(rows);
        let quotient = |row: usize, vector: usize, _: &[u64]| {
            let fractions = &self.fractions[(step * width + vector) * length..][..length];
            instructions.dot(&digits[row * length..][..length], fractions) >> DENSE_FRACTION_BITS
        };
        block.add_less_multiples(sums, Some(self.format), quotient, out);
    }
}
