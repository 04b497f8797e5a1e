//! Arithmetic on one element at a time, as the words that [`Codec`] reads and writes.
//!
//! Either number system is a ring, of the integers modulo P or modulo 2^(64 n). So only the end of
//! a sum must be within the plan's capacity, and whatever comes on the way may wrap.

mod format;
mod rns;

pub(super) use format::Format;
use ptx_templates::{Plan, plan::System};
use rns::Residues;

use super::simd::{Lane, MAX_INTEGER_NORM};
use crate::codec::Codec;

/// The planner takes at most 2048 bits, in moduli of at least 24.
pub(super) const MAX_WORDS: usize = 2048 / 24;

pub(super) struct Numbers {
    pub codec: Codec,
    /// The words in an element.
    pub n: usize,
    ring: Ring,
    /// -l, as an element.
    minus_ell: Vec<u64>,
}

enum Ring {
    Residues(Residues),
    /// In two's complement.
    Integers(Estimator),
}

/// The planner's `shift` and `inverse`.
#[derive(Clone, Copy)]
struct Estimator {
    shift: usize,
    inverse: i64,
}

impl Estimator {
    /// A q for which x - q l is reduced.
    #[inline]
    fn quotient(self, x: &[u64]) -> i64 {
        let low = x[self.shift / 64];
        let high = x.get(self.shift / 64 + 1).map_or(low as i64 >> 63, |&high| high as i64);
        let window = ((i128::from(high) << 64 | i128::from(low)) >> (self.shift % 64)) as i64;
        ((i128::from(window) * i128::from(self.inverse)) >> 64) as i64
    }
}

impl Numbers {
    pub fn new(plan: &Plan) -> Self {
        let n = plan.n();
        let (ring, minus_ell) = match plan.system() {
            System::Rns(rns) => (Ring::Residues(Residues::new(rns)), rns.minus_ell[0].clone()),
            System::Mp(mp) => {
                let estimator = Estimator { shift: mp.shift as usize, inverse: mp.inverse as i64 };
                let modulus = num_bigint::BigUint::from(1u8) << (64 * n);
                (Ring::Integers(estimator), (modulus - plan.ell().value()).to_u64_digits())
            }
        };
        Self { codec: Codec::new(plan), n, ring, minus_ell }
    }

    /// The largest row norm that the vector loop sums exactly in such lanes.
    pub fn lane_norm(&self, lane: Lane) -> u64 {
        // Doubles hold less than 2^bits each, and folding needs room for one more modulus.
        let in_doubles = |bits: u32| (1u64 << (f64::MANTISSA_DIGITS - bits)) - 1;
        match (lane, &self.ring) {
            (Lane::Integer, _) => MAX_INTEGER_NORM,
            (Lane::Double, Ring::Residues(residues)) => in_doubles(residues.bits),
            (Lane::Double, Ring::Integers(_)) => in_doubles(32),
        }
    }

    /// Sets `element` to the one whose word j stands for `sum(j, word j)`, of less than 2^126.
    #[inline]
    fn settle(&self, element: &mut [u64], sum: impl Fn(usize, u64) -> i128) {
        match &self.ring {
            Ring::Residues(residues) => {
                for (j, (word, modulus)) in element.iter_mut().zip(&residues.moduli).enumerate() {
                    *word = modulus.fold(sum(j, *word));
                }
            }
            Ring::Integers(_) => {
                let mut carry = 0;
                for (j, word) in element.iter_mut().enumerate() {
                    carry += sum(j, *word);
                    (*word, carry) = (carry as u64, carry >> 64);
                }
            }
        }
    }

    /// Adds the sums `more(j)`, and subtracts q l for |q| <= 2^60.
    #[inline]
    fn add_less_multiple(&self, element: &mut [u64], more: impl Fn(usize) -> i128, q: i64) {
        let minus_ell = &self.minus_ell[..element.len()];
        self.settle(element, |j, word| {
            i128::from(word) + more(j) + i128::from(q) * i128::from(minus_ell[j])
        });
    }

    /// -2^`shift` l as an element, in words of two signed digits. Moduli must have 64 bits.
    fn signed_digits(&self, shift: u32) -> Vec<u64> {
        let mut element = self.minus_ell.clone();
        self.settle(&mut element, |_, word| i128::from(word) << shift);
        // With 2^31 added to each digit, the digits are those of an unsigned word.
        const BIAS: u64 = 1 << 63 | 1 << 31;
        self.settle(&mut element, |_, word| i128::from(word) + i128::from(BIAS));
        element.into_iter().map(|word| word ^ BIAS).collect()
    }

    /// Brings elements within the plan's capacity down to its reduced bound.
    #[inline]
    fn reduce<'a>(&self, elements: impl Iterator<Item = &'a mut [u64]>) {
        match &self.ring {
            Ring::Residues(residues) => residues.reduce(elements),
            Ring::Integers(estimator) => {
                elements.for_each(|x| self.add_less_multiple(x, |_| 0, estimator.quotient(x)));
            }
        }
    }
}
