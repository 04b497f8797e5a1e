//! The constants of the Chinese remainder theorem.
//!
//! With P the product of the primes, P_i = P / p_i and γ_i = x / P_i mod p_i, a number
//! 0 ≤ x < P is Σ γ_i·P_i - α·P, where α = ⌊Σ γ_i / p_i⌋. That sum is taken modulo ℓ directly.

use num_bigint::BigUint;

use super::lanes::{DIGIT_BITS, Twiddle};
use super::modulus::{Modulus, to_digits};
use super::prime::{mul_mod, pow_mod, primes};

/// Σ γ_i / p_i is computed with this many bits after the point.
pub(super) const FRACTION_BITS: usize = 49;

pub(super) struct Crt {
    pub modulus: Modulus,
    pub primes: &'static [u64],
    /// 2^(52 + FRACTION_BITS) / p_i, a digit.
    pub reciprocals: Vec<u64>,
    /// The digits of each P_i and then of -P, times 2^(52·steps), modulo ℓ.
    pub cofactors: Vec<u64>,
    /// The sum is below 2^57·ℓ, so two of Montgomery's steps bring it below 2ℓ.
    pub steps: usize,
    /// 2^104 / P_i mod p_i, since pointwise products divide by 2^104.
    inverses: Vec<u64>,
}

impl Crt {
    pub fn new(modulus: &Modulus, count: usize) -> Self {
        let (primes, ell) = (&primes()[..count], modulus.field.ell());
        let steps = if modulus.is_two() { 0 } else { 2 };
        let product: BigUint = primes.iter().copied().map(BigUint::from).product();
        let cofactors = primes.iter().map(|&p| &product / p).chain([&product * (ell - 1u32)]);
        let digits = |x: BigUint| to_digits(&((x << (DIGIT_BITS * steps)) % ell), modulus.digits());
        let inverse = |&p: &u64| {
            let cofactor = primes.iter().filter(|&&q| q != p).fold(1, |x, &q| mul_mod(x, q, p));
            mul_mod(pow_mod(cofactor, p - 2, p), pow_mod(2, 2 * DIGIT_BITS as u64, p), p)
        };
        let reciprocal = |&p: &u64| ((1 << (DIGIT_BITS + FRACTION_BITS)) / u128::from(p)) as u64;
        Self {
            modulus: modulus.clone(),
            primes,
            reciprocals: primes.iter().map(reciprocal).collect(),
            cofactors: cofactors.flat_map(digits).collect(),
            steps,
            inverses: primes.iter().map(inverse).collect(),
        }
    }

    /// What turns the output of inverse transforms of this size into the γ_i.
    pub fn scales(&self, size: usize) -> Vec<Twiddle> {
        let scale = |(&p, &inverse): (&u64, &u64)| {
            self.modulus.set.kernels.twiddle(mul_mod(inverse, p - (p - 1) / size as u64, p), p)
        };
        self.primes.iter().zip(&self.inverses).map(scale).collect()
    }
}
