//! Pseudo-Mersenne bases, and the precision with which their α can be estimated.

use num_bigint::BigUint;
use num_traits::ToPrimitive;

/// The `n` largest primes p_i = 2^k - c_i.
#[derive(Clone, Debug)]
pub struct Basis {
    /// The paper's k.
    pub bits: u32,
    pub moduli: Vec<u64>,
    /// The paper's P.
    pub product: BigUint,
}

impl Basis {
    /// The bases of 1, 2, 3, ... moduli.
    pub(super) fn growing(bits: u32) -> impl Iterator<Item = Self> {
        let primes =
            (3..=u64::MAX >> (64 - bits)).rev().step_by(2).filter(|&p| primal::is_prime(p));
        let empty = Self { bits, moduli: Vec::new(), product: 1u8.into() };
        primes.scan(empty, |basis, prime| {
            basis.moduli.push(prime);
            basis.product *= prime;
            Some(basis.clone())
        })
    }

    /// c_i = 2^k - p_i.
    pub fn offsets(&self) -> impl Iterator<Item = u64> + '_ {
        self.moduli.iter().map(|&p| ((1u128 << self.bits) - u128::from(p)) as u64)
    }

    /// The paper's s: how many leading bits of each γ_i estimate α. With 24, the sum of up to 255
    /// terms fits 32 bits.
    pub fn leading_bits(&self) -> u32 {
        24
    }

    /// Δ·2^s. Cutting γ_i / 2^k to s bits loses less than 2^-s, and for γ_i < 2^k dividing by 2^k
    /// in place of p_i loses less than c_i / p_i; Δ is at least the sum of both.
    pub fn scaled_delta(&self) -> u64 {
        let offsets: u64 = self.offsets().sum();
        let smallest = self.moduli.iter().copied().min().unwrap_or(1);
        self.moduli.len() as u64 + (offsets << self.leading_bits()).div_ceil(smallest)
    }

    /// The largest integer below (1/2 - Δ)P. Up to there, α rounded to nearest is exact.
    pub(super) fn capacity(&self) -> BigUint {
        let s = self.leading_bits();
        (&self.product * ((1 << (s - 1)) - self.scaled_delta()) - 1u8) >> s
    }

    /// The residues of `value`.
    pub fn residues(&self, value: &BigUint) -> Vec<u64> {
        self.moduli.iter().map(|&p| word(&(value % p))).collect()
    }

    /// The residues of `-value`.
    pub fn negated_residues(&self, value: &BigUint) -> Vec<u64> {
        self.residues(value).iter().zip(&self.moduli).map(|(&x, &p)| (p - x) % p).collect()
    }
}

pub(super) fn word(value: &BigUint) -> u64 {
    value.to_u64().expect("the value is below a modulus of at most 64 bits")
}
