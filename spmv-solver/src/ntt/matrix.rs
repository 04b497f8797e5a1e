//! Matrices of polynomials modulo ℓ.

use rayon::prelude::*;

use super::lanes::{DIGIT_BITS, DIGIT_MASK, MAX_LANES};
use super::modulus::digit;

/// The coefficients that are stored together: digit 0 of each, then digit 1 of each, and so on.
pub(super) const BLOCK: usize = MAX_LANES;

/// A matrix of polynomials. Entries are numbered row by row.
#[derive(Clone)]
pub(crate) struct PolyMatrix {
    pub rows: usize,
    pub columns: usize,
    length: usize,
    digits: usize,
    /// The words of one entry.
    stride: usize,
    pub(super) words: Vec<u64>,
}

impl PolyMatrix {
    /// The zero matrix, with room for `length` coefficients of `digits` digits in each entry.
    pub fn zero(rows: usize, columns: usize, length: usize, digits: usize) -> Self {
        let stride = length.max(1).next_multiple_of(BLOCK) * digits;
        Self { rows, columns, length, digits, stride, words: vec![0; rows * columns * stride] }
    }

    /// Sets the coefficient of t^k in an entry to the limbs `coefficient(entry, k)`, on all cores.
    pub fn fill<'a>(&mut self, coefficient: &(dyn Fn(usize, usize) -> &'a [u64] + Sync)) {
        let Self { length, digits, .. } = *self;
        self.words.par_chunks_mut(self.stride).enumerate().for_each(|(entry, words)| {
            for k in 0..length {
                // Zeros are skipped so that their pages stay untouched.
                let limbs = coefficient(entry, k);
                if !limbs.is_empty() {
                    (0..digits).for_each(|i| words[place(k, digits) + i * BLOCK] = digit(limbs, i));
                }
            }
        });
    }

    /// Coefficients from this one on are zero.
    pub fn length(&self) -> usize {
        self.length
    }

    /// The digits of the coefficient of t^k in an entry, for k below the length.
    #[inline]
    pub fn digits(&self, entry: usize, k: usize) -> impl Iterator<Item = u64> {
        let words = &self.words[entry * self.stride + place(k, self.digits)..];
        (0..self.digits).map(|i| words[i * BLOCK])
    }

    /// The same digits, to be changed.
    #[inline]
    pub fn digits_mut(&mut self, entry: usize, k: usize) -> impl Iterator<Item = &mut u64> {
        let words = &mut self.words[entry * self.stride + place(k, self.digits)..];
        words.iter_mut().step_by(BLOCK).take(self.digits)
    }

    /// Writes the same coefficient as limbs.
    #[inline]
    pub fn read(&self, entry: usize, k: usize, limbs: &mut [u64]) {
        let words = &self.words[entry * self.stride + place(k, self.digits)..];
        let digit = |i| if i < self.digits { words[i * BLOCK] & DIGIT_MASK } else { 0 };
        for (index, limb) in limbs.iter_mut().enumerate() {
            let (i, shift) = (64 * index / DIGIT_BITS, 64 * index % DIGIT_BITS);
            let above = digit(i + 1) | digit(i + 2) << DIGIT_BITS;
            *limb = digit(i) >> shift | above << (DIGIT_BITS - shift);
        }
    }

    /// Lowers the length past the leading coefficients that are zero in every entry, down to 1.
    pub fn trim(&mut self) {
        let is_zero = |k| (0..self.rows * self.columns).all(|e| self.digits(e, k).all(|d| d == 0));
        self.length = (1..self.length).rfind(|&k| !is_zero(k)).map_or(1, |k| k + 1);
    }

    /// The blocks of an entry from coefficient `start` on, a multiple of [`BLOCK`].
    pub(super) fn blocks(&self, entry: usize, start: usize) -> &[u64] {
        let words = &self.words[entry * self.stride..][..self.stride];
        words.get(start * self.digits..).unwrap_or_default()
    }
}

/// Where in its entry the first digit of coefficient k lies.
#[inline]
fn place(k: usize, digits: usize) -> usize {
    k / BLOCK * BLOCK * digits + k % BLOCK
}
