//! Linear combinations modulo ℓ, one in each lane, by Montgomery's product scanning.

use crate::ntt::crt::{Crt, FRACTION_BITS};
use crate::ntt::lanes::{DIGIT_MASK, Lanes, MAX_TERMS, Twiddle};
use crate::ntt::matrix::BLOCK;
use crate::ntt::modulus::{Elimination, MAX_DIGITS, Modulus};

/// A column adds up a product per digit for each source, the target and ℓ, and a carry.
pub(in crate::ntt) const MAX_SOURCES: usize = MAX_TERMS / 2 / MAX_DIGITS - 2;

/// Computes Σ_j x_j·c_j / 2^(52·steps) modulo ℓ, for sums below ℓ·2^(52·steps).
struct Combiner<'a, L: Lanes> {
    lanes: L,
    modulus: &'a Modulus,
    terms: usize,
    steps: usize,
    /// The digits of ℓ, as factors.
    ell: [u64; MAX_DIGITS],
    /// The digits of the multiple of ℓ that clears the low digits.
    quotient: [L::Vector; MAX_DIGITS],
    result: [L::Vector; MAX_DIGITS],
}

impl<'a, L: Lanes> Combiner<'a, L> {
    #[inline(always)]
    fn new(lanes: L, modulus: &'a Modulus, terms: usize, steps: usize) -> Self {
        let (mut ell, zeros) = ([0; MAX_DIGITS], [lanes.splat(0); MAX_DIGITS]);
        for (factor, &digit) in ell.iter_mut().zip(&modulus.ell) {
            *factor = L::factor_word(digit);
        }
        Self { lanes, modulus, terms, steps, ell, quotient: zeros, result: zeros }
    }

    /// `x` holds digit 0 of every term, then digit 1, … up to `x_digits`; `c` holds the top digit
    /// of every term first. So each column of the sum is a dot product of two contiguous runs.
    #[inline(always)]
    fn combine(&mut self, x: &[L::Vector], x_digits: usize, c: &[u64]) -> &[L::Vector] {
        let Self { lanes, modulus, terms, steps, .. } = *self;
        let digits = modulus.digits();
        let mut carry = lanes.splat(0);
        for column in 0..steps + digits {
            let (first, end) = ((column + 1).saturating_sub(digits), x_digits.min(column + 1));
            let mut sum = lanes.empty_sum();
            if first < end {
                let c = &c[(digits - 1 + first - column) * terms..];
                sum = dot(lanes, &x[first * terms..end * terms], c);
            }
            for i in first..column.min(steps) {
                sum = lanes.mul_add(sum, self.quotient[i], lanes.splat(self.ell[column - i]));
            }
            sum = lanes.add_sums(sum, lanes.sum(carry));
            if column < steps {
                let low = lanes.factor(lanes.split(sum)[0]);
                let q = lanes.factor(lanes.mul(low, lanes.splat_factor(modulus.minus_inverse))[0]);
                self.quotient[column] = q;
                carry = lanes.split(lanes.mul_add(sum, q, lanes.splat(self.ell[0])))[1];
            } else {
                [self.result[column - steps], carry] = lanes.split(sum);
            }
        }
        if modulus.is_two() {
            self.result[0] = lanes.and(self.result[0], lanes.splat(1));
        } else {
            self.subtract_ell();
        }
        &self.result[..digits]
    }

    /// From [0, 2ℓ) to [0, ℓ): adding the complement of ℓ carries out where the result is too big.
    #[inline(always)]
    fn subtract_ell(&mut self) {
        let (lanes, digits) = (self.lanes, self.modulus.digits());
        let (mut carry, reduced) = (lanes.splat(1), &mut self.quotient[..digits]);
        for ((reduced, &digit), &ell) in reduced.iter_mut().zip(&self.result).zip(&self.modulus.ell)
        {
            let sum = lanes.add(lanes.add(digit, lanes.splat(DIGIT_MASK ^ ell)), carry);
            [*reduced, carry] = lanes.split_word(sum);
        }
        let too_big = lanes.sub(lanes.splat(0), carry);
        for (digit, &reduced) in self.result.iter_mut().zip(&*reduced) {
            *digit = lanes.add(*digit, lanes.and(lanes.sub(reduced, *digit), too_big));
        }
    }
}

/// Two running sums hide the multiplier's latency.
#[inline(always)]
fn dot<L: Lanes>(lanes: L, x: &[L::Vector], c: &[u64]) -> L::Sum {
    let ((x_pairs, x_rest), (c_pairs, c_rest)) =
        (x.as_chunks::<2>(), c[..x.len()].as_chunks::<2>());
    let (mut even, mut odd) = (lanes.empty_sum(), lanes.empty_sum());
    if let ([x], [c]) = (x_rest, c_rest) {
        even = lanes.mul_add(even, *x, lanes.splat(*c));
    }
    for (x, c) in x_pairs.iter().zip(c_pairs) {
        even = lanes.mul_add(even, x[0], lanes.splat(c[0]));
        odd = lanes.mul_add(odd, x[1], lanes.splat(c[1]));
    }
    lanes.add_sums(even, odd)
}

/// Appends `elements`, as factors, in the order that [`Combiner::combine`] wants.
#[inline(always)]
fn push_constants<L: Lanes>(out: &mut Vec<u64>, elements: &[u64], terms: usize, digits: usize) {
    for digit in (0..digits).rev() {
        out.extend((0..terms).map(|term| L::factor_word(elements[term * digits + digit])));
    }
}

#[inline(always)]
pub(super) fn reconstruct<L: Lanes>(
    lanes: L,
    crt: &Crt,
    scales: &[Twiddle],
    residues: &[&[u64]],
    out: &mut [u64],
) {
    let (digits, count) = (crt.modulus.digits(), scales.len());
    let mut constants = Vec::with_capacity(crt.cofactors.len());
    push_constants::<L>(&mut constants, &crt.cofactors, count + 1, digits);
    let mut combiner = Combiner::new(lanes, &crt.modulus, count + 1, crt.steps);
    let mut gamma = vec![lanes.splat(0); count + 1];
    for (index, block) in out.chunks_exact_mut(BLOCK * digits).enumerate() {
        for vector in 0..BLOCK / L::LANES {
            let (lane, mut fraction) = (vector * L::LANES, lanes.empty_sum());
            for (i, (&scale, residues)) in scales.iter().zip(residues).enumerate() {
                let residue = lanes.load(&residues[index * BLOCK + lane..]);
                let scaled = lanes.mul_twiddle(residue, lanes.splat_twiddle(scale), crt.primes[i]);
                gamma[i] = lanes.factor(scaled);
                fraction =
                    lanes.mul_add(fraction, gamma[i], lanes.splat_factor(crt.reciprocals[i]));
            }
            // Σ γ_i/p_i is α plus less than 0.97, and truncation lost far less than 1/64.
            let margin = lanes.splat(1 << (FRACTION_BITS - 6));
            let alpha =
                lanes.shift_right(lanes.add(lanes.split(fraction)[1], margin), FRACTION_BITS);
            gamma[count] = lanes.factor(alpha);
            let value = combiner.combine(&gamma, 1, &constants);
            for (row, &digit) in block.chunks_exact_mut(BLOCK).zip(value) {
                lanes.store(&mut row[lane..], digit);
            }
        }
    }
}

#[inline(always)]
pub(super) fn eliminate<L: Lanes>(
    lanes: L,
    modulus: &Modulus,
    words: &mut [u64],
    step: &Elimination<'_>,
) {
    let (digits, terms) = (modulus.digits(), step.sources.len() + 1);
    let size = terms * digits;
    let mut constants = Vec::with_capacity(step.factors.len());
    for factors in step.factors.chunks_exact(size) {
        push_constants::<L>(&mut constants, factors, terms, digits);
    }
    let mut combiner = Combiner::new(lanes, modulus, terms, modulus.steps);
    let mut x = vec![lanes.splat(0); size];
    for vector in 0..step.count.div_ceil(L::LANES) {
        let at = vector * L::LANES;
        for digit in 0..digits {
            for (x, source) in x[digit * terms + 1..].iter_mut().zip(step.sources) {
                *x = lanes.factor(lanes.load(&words[digit * step.plane + source + at..]));
            }
        }
        for (index, target) in step.targets.iter().enumerate() {
            for digit in 0..digits {
                x[digit * terms] =
                    lanes.factor(lanes.load(&words[digit * step.plane + target + at..]));
            }
            let value = combiner.combine(&x, digits, &constants[index * size..]);
            for (digit, &value) in value.iter().enumerate() {
                lanes.store(&mut words[digit * step.plane + target + at..], value);
            }
        }
    }
}
