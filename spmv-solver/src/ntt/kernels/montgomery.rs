//! The two uses of linear combinations modulo ℓ: Chinese remainders and column operations.

use std::ops::Range;

use super::combiner::{Combiner, push_constants};
use crate::ntt::crt::{Crt, FRACTION_BITS};
use crate::ntt::lanes::{Lanes, MAX_TERMS, Twiddle};
use crate::ntt::matrix::BLOCK;
use crate::ntt::modulus::{Elimination, MAX_DIGITS, Modulus};

/// A column adds up a product per digit for each source, the target and ℓ, and a carry.
pub(in crate::ntt) const MAX_SOURCES: usize = MAX_TERMS / 2 / MAX_DIGITS - 2;

/// The vectors that are combined together.
const BATCH: usize = 4;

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
    let mut combiner = Combiner::<L, BATCH>::new(lanes, &crt.modulus, count + 1, crt.steps);
    let mut gamma = vec![[lanes.splat(0); BATCH]; count + 1];
    let vectors = out.len() / digits / L::LANES;
    for batch in 0..vectors.div_ceil(BATCH) {
        // A short batch does its last vector several times.
        let places: [_; BATCH] =
            std::array::from_fn(|k| (batch * BATCH + k).min(vectors - 1) * L::LANES);
        let mut fractions = [lanes.empty_sum(); BATCH];
        for (i, (&scale, residues)) in scales.iter().zip(residues).enumerate() {
            let (scale, reciprocal) =
                (lanes.splat_twiddle(scale), lanes.splat_factor(crt.reciprocals[i]));
            for ((gamma, fraction), at) in gamma[i].iter_mut().zip(&mut fractions).zip(places) {
                lanes.prefetch(residues, at + 2 * BATCH * BLOCK);
                let residue = lanes.load(&residues[at..]);
                *gamma = lanes.factor(lanes.mul_twiddle(residue, scale, crt.primes[i]));
                *fraction = lanes.mul_add(*fraction, *gamma, reciprocal);
            }
        }
        for (alpha, fraction) in gamma[count].iter_mut().zip(fractions) {
            // Σ γ_i/p_i is α plus less than 0.97, and truncation lost far less than 1/64.
            let sum = lanes.add(lanes.split(fraction)[1], lanes.splat(1 << (FRACTION_BITS - 6)));
            *alpha = lanes.factor(lanes.shift_right(sum, FRACTION_BITS));
        }
        for (digit, values) in combiner.combine(&gamma, 1, &constants).iter().enumerate() {
            for (&value, at) in values.iter().zip(places) {
                lanes.store(&mut out[(at / BLOCK * digits + digit) * BLOCK + at % BLOCK..], value);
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
    let mut constants = Vec::with_capacity(step.factors.len());
    for factors in step.factors.chunks_exact(terms * digits) {
        push_constants::<L>(&mut constants, factors, terms, digits);
    }
    let vectors = step.count.div_ceil(L::LANES);
    let batched = vectors - vectors % BATCH;
    eliminate_in::<L, BATCH>(lanes, modulus, words, step, &constants, 0..batched);
    eliminate_in::<L, 1>(lanes, modulus, words, step, &constants, batched..vectors);
}

#[inline(always)]
fn eliminate_in<L: Lanes, const N: usize>(
    lanes: L,
    modulus: &Modulus,
    words: &mut [u64],
    step: &Elimination<'_>,
    constants: &[u64],
    vectors: Range<usize>,
) {
    if vectors.is_empty() {
        return;
    }
    let (digits, terms) = (modulus.digits(), step.sources.len() + 1);
    let mut combiner = Combiner::<L, N>::new(lanes, modulus, terms, modulus.steps);
    let mut x = vec![[lanes.splat(0); N]; terms * digits];
    for vector in vectors.step_by(N) {
        let place = |digit: usize, run: usize| digit * step.plane + run + vector * L::LANES;
        for digit in 0..digits {
            for (x, &source) in x[digit * terms + 1..].iter_mut().zip(step.sources) {
                load_factors(lanes, x, &words[place(digit, source)..]);
            }
        }
        for (index, &target) in step.targets.iter().enumerate() {
            for digit in 0..digits {
                load_factors(lanes, &mut x[digit * terms], &words[place(digit, target)..]);
            }
            let result = combiner.combine(&x, digits, &constants[index * x.len()..]);
            for (digit, values) in result.iter().enumerate() {
                let words = &mut words[place(digit, target)..][..N * L::LANES];
                for (k, &value) in values.iter().enumerate() {
                    lanes.store(&mut words[k * L::LANES..], value);
                }
            }
        }
    }
}

#[inline(always)]
fn load_factors<L: Lanes, const N: usize>(lanes: L, x: &mut [L::Vector; N], words: &[u64]) {
    let words = &words[..N * L::LANES];
    for (k, x) in x.iter_mut().enumerate() {
        *x = lanes.factor(lanes.load(&words[k * L::LANES..]));
    }
}
