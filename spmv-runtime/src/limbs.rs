//! Integers as little-endian slices of 64-bit limbs, for the host's loops.

use num_bigint::BigUint;

/// Room for a product of two values modulo the largest `l`, summed up to 2^64 times.
pub(crate) const MAX_WIDE_LIMBS: usize = 2 * ptx_templates::Ell::MAX_BITS as usize / 64 + 1;

pub(crate) fn to_biguint(limbs: &[u64]) -> BigUint {
    BigUint::new(limbs.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]).collect())
}

/// `value` must fit.
pub(crate) fn assign(limbs: &mut [u64], value: &BigUint) {
    limbs.fill(0);
    limbs.iter_mut().zip(value.iter_u64_digits()).for_each(|(limb, digit)| *limb = digit);
}

/// Compares numbers of equally many limbs.
pub(crate) fn is_less(x: &[u64], y: &[u64]) -> bool {
    x.iter().rev().lt(y.iter().rev())
}

/// sum += x * factor. The result must fit `sum`.
#[inline]
pub(crate) fn add_product(sum: &mut [u64], x: &[u64], factor: u64) {
    let (low, high) = sum.split_at_mut(x.len());
    let mut carry = 0u128;
    for (limb, &x) in low.iter_mut().zip(x) {
        carry += u128::from(x) * u128::from(factor) + u128::from(*limb);
        (*limb, carry) = (carry as u64, carry >> 64);
    }
    for limb in high {
        carry += u128::from(*limb);
        (*limb, carry) = (carry as u64, carry >> 64);
    }
}

/// sum += x * y. The result must fit `sum`.
#[inline]
pub(crate) fn add_long_product(sum: &mut [u64], x: &[u64], y: &[u64]) {
    y.iter().enumerate().for_each(|(at, &factor)| add_product(&mut sum[at..], x, factor));
}

/// x -= y * factor, wrapping; `x` is one limb longer. Says whether it wrapped.
fn subtract_product(x: &mut [u64], y: &[u64], factor: u64) -> bool {
    let mut owed = 0u128;
    for (limb, &y) in x.iter_mut().zip(y.iter().chain([&0])) {
        owed += u128::from(y) * u128::from(factor);
        let (difference, borrow) = limb.overflowing_sub(owed as u64);
        (*limb, owed) = (difference, (owed >> 64) + u128::from(borrow));
    }
    owed != 0
}

/// Long division by `l`.
#[derive(Clone, Debug)]
pub(crate) struct Divisor {
    limbs: Vec<u64>,
    /// The 64 leading bits of `l`, and how far they are shifted up.
    leading: u64,
    shift: u32,
}

impl Divisor {
    pub fn new(ell: &ptx_templates::Ell) -> Self {
        let limbs = ell.value().to_u64_digits();
        let shift = limbs[limbs.len() - 1].leading_zeros();
        Self { leading: shifted_limb(&limbs, limbs.len() - 1, shift), shift, limbs }
    }

    pub fn limbs(&self) -> &[u64] {
        &self.limbs
    }

    /// Divides `x` < 2^64 l, of one limb more than `l`: leaves the remainder, returns the quotient.
    pub fn divide_step(&self, x: &mut [u64]) -> u64 {
        let top = self.limbs.len();
        let leading = u128::from(shifted_limb(x, top, self.shift)) << 64
            | u128::from(shifted_limb(x, top - 1, self.shift));
        // Too large by at most 2, since the leading bit of the divisor is set (Knuth, 4.3.1 B).
        let mut quotient = u64::try_from(leading / u128::from(self.leading)).unwrap_or(u64::MAX);
        let mut negative = subtract_product(x, &self.limbs, quotient);
        while negative {
            add_product(x, &self.limbs, 1);
            negative = x[top] != 0;
            quotient -= 1;
        }
        quotient
    }

    /// out = wide mod l, for `wide` of at least as many limbs as `l` and at most [`MAX_WIDE_LIMBS`].
    pub fn remainder(&self, wide: &[u64], out: &mut [u64]) {
        let length = self.limbs.len();
        let mut x = [0; MAX_WIDE_LIMBS + 1];
        x[..wide.len()].copy_from_slice(wide);
        for at in (0..=wide.len() - length).rev() {
            self.divide_step(&mut x[at..=at + length]);
        }
        out.copy_from_slice(&x[..length]);
    }

    /// x = -x mod l, for x in [0, l).
    pub fn negate(&self, x: &mut [u64]) {
        if x.iter().any(|&limb| limb != 0) {
            let mut borrow = false;
            for (limb, &ell) in x.iter_mut().zip(&self.limbs) {
                let difference = i128::from(ell) - i128::from(*limb) - i128::from(borrow);
                (*limb, borrow) = (difference as u64, difference < 0);
            }
        }
    }
}

/// Limb `at` of x << shift.
fn shifted_limb(x: &[u64], at: usize, shift: u32) -> u64 {
    let below = at.checked_sub(1).map_or(0, |at| x[at]);
    ((u128::from(x[at]) << 64 | u128::from(below)) << shift >> 64) as u64
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn remainders_match_big_integers() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for ell in ["2", "3", "2^64-59", "2^64+13", "2^127-1", "2^128+51", "2^1024-105"] {
            let ell: ptx_templates::Ell = ell.parse().unwrap();
            let divisor = Divisor::new(&ell);
            for _ in 0..2000 {
                let wide: Vec<u64> = (0..rng.random_range(ell.limbs()..=MAX_WIDE_LIMBS))
                    .map(|_| [0, 1, 1 << 63, u64::MAX, rng.random()][rng.random_range(0..5)])
                    .collect();
                let mut out = vec![0; ell.limbs()];
                divisor.remainder(&wide, &mut out);
                let expected = to_biguint(&wide) % ell.value();
                assert_eq!(to_biguint(&out), expected);
                divisor.negate(&mut out);
                assert_eq!(to_biguint(&out), (ell.value() - expected) % ell.value());
            }
        }
    }
}
