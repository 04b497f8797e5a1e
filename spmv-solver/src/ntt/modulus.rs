//! ℓ in digits of 52 bits, and column operations on elements in that form.

use num_bigint::BigUint;

use super::kernels::{InstructionSet, MAX_SOURCES};
use super::lanes::{DIGIT_BITS, DIGIT_MASK};
use super::prime::inverse_digit;
use crate::field::Field;

/// The digits of the largest modulus.
pub(super) const MAX_DIGITS: usize = digits_for(1024);

/// The digits of an element: enough for anything below 2ℓ.
pub(crate) const fn digits_for(bits: usize) -> usize {
    (bits + 1).div_ceil(DIGIT_BITS)
}

/// Arithmetic modulo ℓ on one instruction set.
#[derive(Clone)]
pub(crate) struct Modulus {
    pub(super) set: InstructionSet,
    pub(super) field: Field,
    pub(super) ell: Vec<u64>,
    /// -1/ℓ modulo 2^52, for odd ℓ.
    pub(super) minus_inverse: u64,
    /// An elimination divides by R = 2^(52·steps). For ℓ = 2 there are no steps.
    pub(super) steps: usize,
    /// R modulo ℓ.
    radix: Vec<u64>,
}

/// For each target: target = (f_0·target + Σ_j f_j·source_j) / R, for a constant R ≠ 0.
///
/// Targets and sources are runs of elements in one array of words, named by their first index.
/// A target is overwritten up to the next multiple of [`MAX_LANES`](super::MAX_LANES) elements at most.
pub(crate) struct Elimination<'a> {
    /// The distance from one digit of an element to the next.
    pub plane: usize,
    /// The elements in a run.
    pub count: usize,
    /// At most 2048.
    pub sources: &'a [usize],
    pub targets: &'a [usize],
    /// For each target, the digits of f_0, f_1, …. Factors and sources need only be below 2ℓ.
    pub factors: &'a [u64],
}

impl Modulus {
    pub fn new(field: &Field, set: InstructionSet) -> Self {
        let ell = to_digits(field.ell(), digits_for(field.bits()));
        // 2049 products of numbers below 2ℓ stay below ℓ·R if R ≥ 2^14·ℓ.
        let steps = if ell == [2] { 0 } else { (field.bits() + 14).div_ceil(DIGIT_BITS) };
        let radix = (BigUint::from(1u32) << (DIGIT_BITS * steps)) % field.ell();
        let minus_inverse = inverse_digit(ell[0]).wrapping_neg() & DIGIT_MASK;
        let radix = to_digits(&radix, ell.len());
        Self { set, field: field.clone(), ell, minus_inverse, steps, radix }
    }

    /// The digits of one element.
    #[inline(always)]
    pub fn digits(&self) -> usize {
        self.ell.len()
    }

    #[inline(always)]
    pub(super) fn is_two(&self) -> bool {
        self.steps == 0
    }

    /// `x = minuend + ℓ - x`, digit by digit: their difference modulo ℓ, in (0, 2ℓ).
    /// An empty minuend is zero.
    pub fn subtract_from(&self, minuend: &[u64], x: &mut [u64]) {
        let mut carry = 0;
        for (i, (x, &ell)) in x.iter_mut().zip(&self.ell).enumerate() {
            let sum = ell.wrapping_add(*minuend.get(i).unwrap_or(&0)).wrapping_sub(*x);
            let sum = (sum as i64).wrapping_add(carry);
            (*x, carry) = (sum as u64 & DIGIT_MASK, sum >> DIGIT_BITS);
        }
    }

    /// Carries out `step` on `words`.
    pub fn eliminate(&self, words: &mut [u64], step: &Elimination<'_>) {
        if step.sources.len() <= MAX_SOURCES {
            return self.set.kernels.eliminate(self, words, step);
        }
        // After the first group of sources, a factor R leaves the target as it is.
        let digits = self.digits();
        for (group, sources) in step.sources.chunks(MAX_SOURCES).enumerate() {
            let mut factors = Vec::new();
            for all in step.factors.chunks((step.sources.len() + 1) * digits) {
                factors.extend(if group == 0 { &all[..digits] } else { &self.radix });
                factors
                    .extend(&all[(1 + group * MAX_SOURCES) * digits..][..sources.len() * digits]);
            }
            let step = Elimination { sources, factors: &factors, ..*step };
            self.set.kernels.eliminate(self, words, &step);
        }
    }
}

/// The first `count` digits of `value`.
pub(super) fn to_digits(value: &BigUint, count: usize) -> Vec<u64> {
    let limbs = value.to_u64_digits();
    (0..count).map(|index| digit(&limbs, index)).collect()
}

/// Digit `index` of a number given by its limbs.
#[inline]
pub(super) fn digit(limbs: &[u64], index: usize) -> u64 {
    let limb = |i| u128::from(limbs.get(i).copied().unwrap_or(0));
    let (i, shift) = (index * DIGIT_BITS / 64, index * DIGIT_BITS % 64);
    ((limb(i + 1) << 64 | limb(i)) >> shift) as u64 & DIGIT_MASK
}
