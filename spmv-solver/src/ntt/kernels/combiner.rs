//! Linear combinations modulo ℓ, one in each lane, by Montgomery's product scanning.

// Loops over a batch index several arrays at once.
#![allow(clippy::needless_range_loop)]

use crate::ntt::lanes::{DIGIT_MASK, Lanes};
use crate::ntt::modulus::{MAX_DIGITS, Modulus};

/// Computes Σ_j x_j·c_j / 2^(52·steps) modulo ℓ, for sums below ℓ·2^(52·steps).
///
/// Each column of the sum waits for the carry of the one before, so `N` vectors advance together.
pub(super) struct Combiner<'a, L: Lanes, const N: usize> {
    lanes: L,
    modulus: &'a Modulus,
    terms: usize,
    steps: usize,
    /// The digits of ℓ, as factors.
    ell: [u64; MAX_DIGITS],
    /// The digits of the multiple of ℓ that clears the low digits.
    quotient: [[L::Vector; N]; MAX_DIGITS],
    result: [[L::Vector; N]; MAX_DIGITS],
}

impl<'a, L: Lanes, const N: usize> Combiner<'a, L, N> {
    #[inline(always)]
    pub fn new(lanes: L, modulus: &'a Modulus, terms: usize, steps: usize) -> Self {
        let (mut ell, zeros) = ([0; MAX_DIGITS], [[lanes.splat(0); N]; MAX_DIGITS]);
        for (factor, &digit) in ell.iter_mut().zip(&modulus.ell) {
            *factor = L::factor_word(digit);
        }
        Self { lanes, modulus, terms, steps, ell, quotient: zeros, result: zeros }
    }

    /// `x` holds digit 0 of every term, then digit 1, … up to `x_digits`; `c` holds the top digit
    /// of every term first. So each column of the sum is a dot product of two contiguous runs.
    #[inline(always)]
    pub fn combine(
        &mut self,
        x: &[[L::Vector; N]],
        x_digits: usize,
        c: &[u64],
    ) -> &[[L::Vector; N]] {
        let Self { lanes, modulus, terms, steps, .. } = *self;
        let digits = modulus.digits();
        let mut carries = [lanes.splat(0); N];
        for column in 0..steps + digits {
            let (first, end) = ((column + 1).saturating_sub(digits), x_digits.min(column + 1));
            let mut sums = [lanes.empty_sum(); N];
            if first < end {
                let c = &c[(digits - 1 + first - column) * terms..];
                for (x, &c) in x[first * terms..end * terms].iter().zip(c) {
                    mul_add(lanes, &mut sums, x, c);
                }
            }
            for i in first..column.min(steps) {
                mul_add(lanes, &mut sums, &self.quotient[i], self.ell[column - i]);
            }
            for k in 0..N {
                let sum = lanes.add_sums(sums[k], lanes.sum(carries[k]));
                if column < steps {
                    let low = lanes.factor(lanes.split(sum)[0]);
                    let [q, _] = lanes.mul(low, lanes.splat_factor(modulus.minus_inverse));
                    let q = lanes.factor(q);
                    self.quotient[column][k] = q;
                    [_, carries[k]] = lanes.split(lanes.mul_add(sum, q, lanes.splat(self.ell[0])));
                } else {
                    [self.result[column - steps][k], carries[k]] = lanes.split(sum);
                }
            }
        }
        if modulus.is_two() {
            for parity in &mut self.result[0] {
                *parity = lanes.and(*parity, lanes.splat(1));
            }
        } else {
            self.subtract_ell();
        }
        &self.result[..digits]
    }

    /// From [0, 2ℓ) to [0, ℓ): adding the complement of ℓ carries out where the result is too big.
    #[inline(always)]
    fn subtract_ell(&mut self) {
        let (lanes, ell) = (self.lanes, &self.modulus.ell);
        let (mut carries, reduced) = ([lanes.splat(1); N], &mut self.quotient[..ell.len()]);
        for ((reduced, digit), &ell) in reduced.iter_mut().zip(&self.result).zip(ell) {
            for k in 0..N {
                let sum = lanes.add(lanes.add(digit[k], lanes.splat(DIGIT_MASK ^ ell)), carries[k]);
                [reduced[k], carries[k]] = lanes.split_word(sum);
            }
        }
        for (digit, reduced) in self.result.iter_mut().zip(&*reduced) {
            for k in 0..N {
                let too_big = lanes.sub(lanes.splat(0), carries[k]);
                digit[k] = lanes.add(digit[k], lanes.and(lanes.sub(reduced[k], digit[k]), too_big));
            }
        }
    }
}

#[inline(always)]
fn mul_add<L: Lanes, const N: usize>(lanes: L, sums: &mut [L::Sum; N], x: &[L::Vector; N], c: u64) {
    for k in 0..N {
        sums[k] = lanes.mul_add(sums[k], x[k], lanes.splat(c));
    }
}

/// Appends `elements`, as factors, in the order that [`Combiner::combine`] wants.
#[inline(always)]
pub(super) fn push_constants<L: Lanes>(
    out: &mut Vec<u64>,
    elements: &[u64],
    terms: usize,
    digits: usize,
) {
    for digit in (0..digits).rev() {
        out.extend((0..terms).map(|term| L::factor_word(elements[term * digits + digit])));
    }
}
