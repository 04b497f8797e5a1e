//! Products Y·f of full-size values, recast as the small-by-element products that kernels do well.
//!
//! Each value of Y is cut into signed digits, y = Σ y_t 2^(bt). Then y·f = Σ y_t g_t (mod l) for the
//! weights g_t = 2^(bt) f mod l. That sum is about 2^30 times l, which a plan has no room for, so
//! kernels subtract q·l for q = (Σ y_t ⌊2^31 g_t / l⌋) >> 31, and what remains is below 2l.

use ptx_templates::kernels::DENSE_FRACTION_BITS;
use rayon::prelude::*;

use crate::{
    Vectors,
    limbs::{self, Divisor, MAX_WIDE_LIMBS},
};

/// A bound on Σ |y_t| over a row, hence on |q|. The fractions then err by at most 1/2 in all.
pub(crate) const MAX_DIGIT_NORM: u64 = 1 << 30;

/// How the columns of Y are cut. A column of small values, of either sign, takes few digits.
#[derive(Clone, Debug)]
pub(crate) struct DigitCut {
    divisor: Divisor,
    bits: u32,
    counts: Vec<usize>,
}

/// The g_t of a run of steps: row `step * digits + t` has one for each vector.
pub(crate) struct Weights {
    pub values: Vectors,
    /// ⌊2^31 g / l⌋ for each value, in the same order.
    pub fractions: Vec<i32>,
}

/// Writes the smaller of `value` and l - `value`, and says whether it was the latter.
fn centre(divisor: &Divisor, value: &[u64], magnitude: &mut [u64]) -> bool {
    magnitude.copy_from_slice(value);
    divisor.negate(magnitude);
    let negative = limbs::is_less(magnitude, value);
    if !negative {
        magnitude.copy_from_slice(value);
    }
    negative
}

impl DigitCut {
    pub fn new(y: &Vectors) -> Self {
        let (divisor, length) = (Divisor::new(y.ell()), y.ell().limbs());
        let size = |column| {
            let sizes = (0..y.len()).into_par_iter().map(|row| {
                let mut magnitude = [0; MAX_WIDE_LIMBS];
                centre(&divisor, y.limbs(row, column), &mut magnitude[..length]);
                let top = magnitude[..length].iter().rposition(|&limb| limb != 0);
                top.map_or(0, |top| 64 * top + 64 - magnitude[top].leading_zeros() as usize)
            });
            sizes.max().unwrap_or(0)
        };
        let sizes: Vec<usize> = (0..y.width()).map(size).collect();
        // One more bit for the sign; digits lie in [-2^(b-1), 2^(b-1)].
        let counts = |bits: u32| sizes.iter().map(move |size| (size + 1).div_ceil(bits as usize));
        let fits =
            |&bits: &u32| (counts(bits).sum::<usize>() as u64) << (bits - 1) <= MAX_DIGIT_NORM;
        let bits = (2..=31).rev().find(fits).unwrap_or(2);
        Self { counts: counts(bits).collect(), bits, divisor }
    }

    /// The number of digits in a row of Y.
    pub fn digits(&self) -> usize {
        self.counts.iter().sum()
    }

    /// Writes the digits of one row of the Y that this cut was made for.
    pub fn split(&self, y: &Vectors, row: usize, digits: &mut [i32]) {
        let mut digits = digits.iter_mut();
        for (column, &count) in self.counts.iter().enumerate() {
            let (value, mut magnitude) = (y.limbs(row, column), [0; MAX_WIDE_LIMBS]);
            let negative = centre(&self.divisor, value, &mut magnitude[..value.len()]);
            let mut carry = 0;
            for (t, out) in digits.by_ref().take(count).enumerate() {
                let at = t * self.bits as usize;
                let pair =
                    u128::from(magnitude[at / 64 + 1]) << 64 | u128::from(magnitude[at / 64]);
                let unsigned = (pair >> (at % 64)) as i64 & ((1 << self.bits) - 1);
                let sum = unsigned + carry;
                carry = i64::from(sum > 1 << (self.bits - 1));
                let digit = (sum - (carry << self.bits)) as i32;
                *out = if negative { -digit } else { digit };
            }
        }
    }

    /// The weights for rows `steps` of a list of steps, each of which has one row of `f` for each
    /// column of Y.
    pub fn weights(&self, f: &Vectors, steps: std::ops::Range<usize>) -> Weights {
        let (width, length, digits) = (f.width(), f.ell().limbs(), self.digits());
        let mut values = Vectors::zeros(f.ell(), steps.len() * digits, width);
        let mut fractions = vec![0; values.len() * width];
        let outputs = values.words_mut().par_chunks_mut(digits * width * length);
        let outputs = outputs.zip(fractions.par_chunks_mut(digits * width)).with_min_len(8);
        outputs.zip(steps).for_each(|((values, fractions), step)| {
            let shifted = |g: &[u64], bits: u32| {
                let mut x = [0; MAX_WIDE_LIMBS];
                limbs::add_product(&mut x[..=length], g, 1 << bits);
                (self.divisor.divide_step(&mut x[..=length]), x)
            };
            for vector in 0..width {
                let mut at = vector;
                for (column, &count) in self.counts.iter().enumerate() {
                    let mut g = [0; MAX_WIDE_LIMBS];
                    g[..length].copy_from_slice(f.limbs(step * self.counts.len() + column, vector));
                    for _ in 0..count {
                        values[at * length..][..length].copy_from_slice(&g[..length]);
                        fractions[at] = shifted(&g[..length], DENSE_FRACTION_BITS).0 as i32;
                        g = shifted(&g[..length], self.bits).1;
                        at += width;
                    }
                }
            }
        });
        Weights { values, fractions }
    }
}
