//! Elements as a GPU stores them: each word is two signed 32-bit digits.
//!
//! Adding 2^31 to both digits gives the halves of an unsigned word, the *biased* word. So the
//! digits of a word are those of its biased form with their top bits flipped.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;

use super::{Plan, System, basis::word};

/// 2^31 in both halves of a word: the bias, and the bits to flip.
pub const BIAS: u64 = 0x8000_0000_8000_0000;

impl Plan {
    /// The `2n` digits that stand for `value` on a GPU, for use with [`Plan::arithmetic_ptx`].
    ///
    /// `value` may be negative, and should be smaller than `l` in absolute value.
    pub fn to_digits(&self, value: &BigInt) -> Vec<i32> {
        let unsigned = |value: BigInt, modulus: BigInt| value.mod_floor(&modulus).into_parts().1;
        let biased: Vec<u64> = match &self.system {
            System::Rns(rns) => {
                let residue = |&p: &u64| word(&unsigned(value + BIAS, p.into()));
                rns.basis.moduli.iter().map(residue).collect()
            }
            System::Mp(mp) => {
                let bias = (0..mp.words).fold(BigInt::ZERO, |high, _| (high << 64) + BIAS);
                let mut words =
                    unsigned(value + bias, BigInt::from(1) << (64 * mp.words)).to_u64_digits();
                words.resize(mp.words, 0);
                words
            }
        };
        biased
            .iter()
            .flat_map(|word| [(word ^ BIAS) as i32, ((word ^ BIAS) >> 32) as i32])
            .collect()
    }

    /// The value in [0, l) that `2n` digits stand for, by the Chinese remainder theorem.
    pub fn from_digits(&self, digits: &[i32]) -> BigUint {
        self.integer(digits).mod_floor(&self.ell.value().clone().into()).into_parts().1
    }

    /// The signed integer itself.
    #[doc(hidden)]
    pub fn integer(&self, digits: &[i32]) -> BigInt {
        let value = |digits: &[i32]| digits.iter().rev().fold(BigInt::ZERO, |x, &d| (x << 32) + d);
        let System::Rns(rns) = &self.system else { return value(digits) };
        let product = BigInt::from(rns.basis.product.clone());
        let factors = rns.basis.moduli.iter().zip(&rns.inverse_cofactors);
        let terms = digits.chunks(2).zip(factors);
        let sum: BigInt =
            terms.map(|(x, (&p, &inverse))| value(x) * inverse * (&product / p)).sum();
        let half = &product >> 1u8;
        (sum + &half).mod_floor(&product) - half
    }
}
