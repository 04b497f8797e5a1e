//! The size of multi-precision elements, and the inverse of `l` that reduces them.

use num_bigint::BigUint;
use num_traits::One;

use super::{basis::word, growth};
use crate::{Ell, Error};

/// Integers of `2 * words` signed 32-bit digits.
///
/// The reduction reads a window w of x / 2^shift and returns x - q l for q = ⌊w·inverse / 2^64⌋.
/// The window errs by less than 2, which is at most l; the inverse errs by less than 1, which
/// times |w| / 2^64 is below 1/2; the floor loses less than 1. So |x - q l| < 3 l.
#[derive(Clone, Debug)]
pub struct Mp {
    pub words: usize,
    /// Two less than the length of `l`, so that 2 <= l / 2^shift < 4.
    pub shift: u64,
    /// ⌊(2^(shift + 64) - 1) / l⌋, which is below 2^63.
    pub inverse: u64,
    pub(super) reduced_bound: BigUint,
    pub(super) capacity: BigUint,
}

/// The window is a signed word, and q must split into a digit and one of 30 bits.
const WINDOW_BITS: u64 = 60;

impl Mp {
    pub(super) fn choose(ell: &Ell, row_norm: u64, n: Option<usize>) -> Result<Self, Error> {
        let shift = ell.bits() - 2;
        let reduced_bound = ell.value() * 3u8;
        let needed = &reduced_bound * growth(row_norm);
        let window = BigUint::one() << (shift + WINDOW_BITS);
        if needed > window {
            let message = format!(
                "multi-precision takes row norms up to {}, not {row_norm}: use rns",
                window / reduced_bound
            );
            return Err(Error::option("arithmetic", message));
        }
        // Signed digits reach beyond ±(2^(64 words - 1) - 2^(64 words - 32)).
        let capacity = |words: usize| {
            (BigUint::from(i32::MAX as u32) << (64 * words - 32)).min(window.clone())
        };
        let smallest = 1 + (1..).take_while(|&words| capacity(words) < needed).count();
        let words = n.unwrap_or(smallest);
        if words < smallest {
            let (ell_bits, with) = (ell.bits(), " in multi-precision");
            return Err(Error::TooFewModuli { n: words, smallest, ell_bits, row_norm, with });
        }
        Ok(Self {
            words,
            shift,
            inverse: word(&(((BigUint::one() << (shift + 64)) - 1u8) / ell.value())),
            capacity: capacity(words),
            reduced_bound,
        })
    }
}
