//! The lane abstraction: vectors of 64-bit words, and exact products of 52-bit digits.
//!
//! A value of a type that implements these traits proves that the processor has its instructions.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod doubles;
mod portable;

pub(super) use portable::Portable;
#[cfg(target_arch = "x86_64")]
pub(super) use {avx2::Avx2, avx512::Avx512};

/// The bits of a digit.
pub(super) const DIGIT_BITS: usize = 52;
pub(super) const DIGIT_MASK: u64 = (1 << DIGIT_BITS) - 1;

/// The lanes of the widest vector.
pub(crate) const MAX_LANES: usize = 8;

/// The most products that a [`Lanes::Sum`] may hold: their low halves stay below 2^63 in all.
pub(super) const MAX_TERMS: usize = 2048;

/// A constant factor w < p and its quotient w / p, in the form that one kind of lanes wants.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Twiddle<T = u64> {
    pub value: T,
    pub quotient: T,
}

/// Operations on words. Arithmetic wraps.
pub(super) trait Words: Copy + Send + Sync {
    const LANES: usize;
    type Vector: Copy;

    fn splat(self, word: u64) -> Self::Vector;
    /// The first `LANES` words.
    fn load(self, words: &[u64]) -> Self::Vector;
    /// The first `count` words over and over, for `count` a power of two from 2 to `LANES`.
    fn load_repeated(self, words: &[u64], count: usize) -> Self::Vector;
    fn store(self, words: &mut [u64], x: Self::Vector);
    /// Hints that `words[index]` will be read soon; `index` may be out of bounds.
    fn prefetch(self, words: &[u64], index: usize);
    fn add(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    fn sub(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    fn and(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    fn shift_right(self, x: Self::Vector, bits: usize) -> Self::Vector;
    /// `x - bound` where that is not negative, else `x`; for words below 2^63.
    fn reduce_once(self, x: Self::Vector, bound: Self::Vector) -> Self::Vector;
    /// x0 y0 x1 y1 …, as two vectors.
    fn zip(self, x: Self::Vector, y: Self::Vector) -> [Self::Vector; 2];
    /// The inverse of `zip`.
    fn unzip(self, x: Self::Vector, y: Self::Vector) -> [Self::Vector; 2];

    /// The low digit of each word, and the rest.
    #[inline(always)]
    fn split_word(self, x: Self::Vector) -> [Self::Vector; 2] {
        [self.and(x, self.splat(DIGIT_MASK)), self.shift_right(x, DIGIT_BITS)]
    }
}

/// Products. Their operands are *factors*: digits in the form that the multiplier reads.
pub(super) trait Lanes: Words {
    /// An exact sum of at most [`MAX_TERMS`] products, or of half as many and a word below 2^62.
    type Sum: Copy;

    fn sum(self, word: Self::Vector) -> Self::Sum;
    fn mul_add(self, sum: Self::Sum, x: Self::Vector, y: Self::Vector) -> Self::Sum;
    fn add_sums(self, x: Self::Sum, y: Self::Sum) -> Self::Sum;
    /// The low digit of the sum, and the rest.
    fn split(self, sum: Self::Sum) -> [Self::Vector; 2];

    fn twiddle(value: u64, p: u64) -> Twiddle;
    /// `x · w` modulo the prime `p < 2^50`, in [0, 2p), for any digit `x` (not a factor).
    fn mul_twiddle(self, x: Self::Vector, w: Twiddle<Self::Vector>, p: u64) -> Self::Vector;

    #[inline(always)]
    fn factor(self, digits: Self::Vector) -> Self::Vector {
        digits
    }

    #[inline(always)]
    fn factor_word(digit: u64) -> u64 {
        digit
    }

    #[inline(always)]
    fn splat_factor(self, digit: u64) -> Self::Vector {
        self.splat(Self::factor_word(digit))
    }

    #[inline(always)]
    fn splat_twiddle(self, w: Twiddle) -> Twiddle<Self::Vector> {
        Twiddle { value: self.splat(w.value), quotient: self.splat(w.quotient) }
    }

    #[inline(always)]
    fn empty_sum(self) -> Self::Sum {
        self.sum(self.splat(0))
    }

    /// The two digits of a product.
    #[inline(always)]
    fn mul(self, x: Self::Vector, y: Self::Vector) -> [Self::Vector; 2] {
        self.split(self.mul_add(self.empty_sum(), x, y))
    }
}
