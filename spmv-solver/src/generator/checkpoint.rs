//! The finished parts of a search, and their form as words.
//!
//! | Words | Content |
//! |---|---|
//! | 6 | version, m, n, L, limbs of ℓ, number of parts |
//! | limbs | ℓ |
//! | for each part: 2 | the order at which it ends, the number of coefficients of its basis |
//! | m + n | the nominal degrees at that order |
//! | the rest | its elements: entry by entry, row by row, lowest coefficient first |

use std::collections::VecDeque;

use super::{Error, Sequence};
use crate::ntt::{PolyMatrix, digits_for};

const VERSION: u64 = 1;

/// A search holds one part for each level of its recursion, and two on the last.
const MAX_PARTS: u64 = 128;

/// The basis that leads from the end of the part before it to the order `end`.
pub(super) struct Part {
    pub end: usize,
    pub degrees: Vec<usize>,
    pub basis: PolyMatrix,
}

/// Consecutive parts from order 0 on.
pub(super) struct Parts<'a> {
    pub sequence: Sequence<'a>,
    /// Those that the recursion has passed.
    pub stack: Vec<Part>,
    /// Those ahead of it: loaded, or kept after a failed check. Each is checked when it is reached.
    pub ahead: VecDeque<Part>,
    pub failed_checks: usize,
}

impl<'a> Parts<'a> {
    pub fn new(sequence: Sequence<'a>) -> Self {
        Self { sequence, stack: Vec::new(), ahead: VecDeque::new(), failed_checks: 0 }
    }

    pub fn to_words(&self) -> Vec<u64> {
        let Sequence { field, m, n, .. } = self.sequence;
        let (parts, entries) = (|| self.stack.iter().chain(&self.ahead), (m + n) * (m + n));
        let size = |part: &Part| entries * part.basis.length() * field.limbs();
        let mut words = vec![VERSION];
        words.extend(dimensions(self.sequence));
        words.push(parts().count() as u64);
        words.extend(field.ell().iter_u64_digits());
        words.reserve_exact(parts().map(|part| 2 + m + n + size(part)).sum());
        for part in parts() {
            let length = part.basis.length();
            words.extend([part.end, length].iter().chain(&part.degrees).map(|&word| word as u64));
            let start = words.len();
            words.resize(start + size(part), 0);
            for (entry, elements) in words[start..].chunks_mut(length * field.limbs()).enumerate() {
                for (k, element) in elements.chunks_exact_mut(field.limbs()).enumerate() {
                    part.basis.read(entry, k, element);
                }
            }
        }
        words
    }

    pub fn from_words(sequence: Sequence<'a>, mut words: &[u64]) -> Result<Self, Error> {
        let Sequence { field, m, n, .. } = sequence;
        let mut take =
            |count: usize| words.split_off(..count).ok_or(Error::Checkpoint("it ends too early"));
        require(take(1)? == [VERSION], "its version is unknown")?;
        require(take(4)? == dimensions(sequence), "it is for other blocks, length or modulus")?;
        let count = take(1)?[0];
        require(take(field.limbs())? == field.ell().to_u64_digits(), "it is for another modulus")?;
        require(count <= MAX_PARTS, "it has too many parts")?;
        let (mut parts, width, mut start) = (Self::new(sequence), m + n, 0);
        for _ in 0..count {
            let (end, length) = (take(1)?[0], take(1)?[0]);
            // The search ends with the product of two parts, so no part covers all orders.
            let total = sequence.length() as u64;
            require(start < end && end <= total && end - start < total, "a part is out of order")?;
            require((1..=end - start + 1).contains(&length), "a basis has an impossible degree")?;
            let degrees = take(width)?;
            let possible = degrees.iter().all(|&degree| degree <= end + 1)
                && degrees.iter().sum::<u64>() == m as u64 * (end + 1);
            require(possible, "a part has impossible nominal degrees")?;
            let (length, limbs) = (length as usize, field.limbs());
            let elements = take((width * width * limbs).saturating_mul(length))?;
            require(field.contains(elements), "a coefficient is not below the modulus")?;
            let mut basis = PolyMatrix::zero(width, width, length, digits_for(field.bits()));
            basis.fill(&|entry, k| &elements[(entry * length + k) * limbs..][..limbs]);
            let degrees = degrees.iter().map(|&degree| degree as usize).collect();
            parts.ahead.push_back(Part { end: end as usize, degrees, basis });
            start = end;
        }
        require(words.is_empty(), "it goes on past its last part")?;
        Ok(parts)
    }
}

fn dimensions(sequence: Sequence<'_>) -> [u64; 4] {
    [sequence.m, sequence.n, sequence.length(), sequence.field.limbs()].map(|word| word as u64)
}

fn require(condition: bool, otherwise: &'static str) -> Result<(), Error> {
    condition.then_some(()).ok_or(Error::Checkpoint(otherwise))
}
