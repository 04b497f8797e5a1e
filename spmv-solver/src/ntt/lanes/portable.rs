//! One lane, in plain integers.

use super::{DIGIT_BITS, DIGIT_MASK, Lanes, Twiddle, Words};

#[derive(Clone, Copy)]
pub(in crate::ntt) struct Portable;

impl Words for Portable {
    const LANES: usize = 1;
    type Vector = u64;

    #[inline(always)]
    fn splat(self, word: u64) -> u64 {
        word
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> u64 {
        words[0]
    }

    #[inline(always)]
    fn load_repeated(self, words: &[u64], _: usize) -> u64 {
        words[0]
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], x: u64) {
        words[0] = x;
    }

    #[inline(always)]
    fn prefetch(self, _: &[u64], _: usize) {}

    #[inline(always)]
    fn add(self, x: u64, y: u64) -> u64 {
        x.wrapping_add(y)
    }

    #[inline(always)]
    fn sub(self, x: u64, y: u64) -> u64 {
        x.wrapping_sub(y)
    }

    #[inline(always)]
    fn and(self, x: u64, y: u64) -> u64 {
        x & y
    }

    #[inline(always)]
    fn shift_right(self, x: u64, bits: usize) -> u64 {
        x >> bits
    }

    #[inline(always)]
    fn reduce_once(self, x: u64, bound: u64) -> u64 {
        std::hint::select_unpredictable(x < bound, x, x.wrapping_sub(bound))
    }

    #[inline(always)]
    fn zip(self, x: u64, y: u64) -> [u64; 2] {
        [x, y]
    }

    #[inline(always)]
    fn unzip(self, x: u64, y: u64) -> [u64; 2] {
        [x, y]
    }
}

impl Lanes for Portable {
    type Sum = u128;

    #[inline(always)]
    fn sum(self, word: u64) -> u128 {
        word.into()
    }

    #[inline(always)]
    fn mul_add(self, sum: u128, x: u64, y: u64) -> u128 {
        sum.wrapping_add(u128::from(x) * u128::from(y))
    }

    #[inline(always)]
    fn add_sums(self, x: u128, y: u128) -> u128 {
        x.wrapping_add(y)
    }

    #[inline(always)]
    fn split(self, sum: u128) -> [u64; 2] {
        [sum as u64 & DIGIT_MASK, (sum >> DIGIT_BITS) as u64]
    }

    fn twiddle(value: u64, p: u64) -> Twiddle {
        Twiddle { value, quotient: ((u128::from(value) << 64) / u128::from(p)) as u64 }
    }

    /// Shoup's product: q falls short of x·w/p by less than 2.
    #[inline(always)]
    fn mul_twiddle(self, x: u64, w: Twiddle, p: u64) -> u64 {
        let q = ((u128::from(x) * u128::from(w.quotient)) >> 64) as u64;
        x.wrapping_mul(w.value).wrapping_sub(q.wrapping_mul(p))
    }
}
