//! Eight lanes of AVX-512, with products by IFMA or in doubles.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::doubles::Doubles;
use super::{DIGIT_BITS, DIGIT_MASK, Lanes, Twiddle, Words};

#[derive(Clone, Copy)]
pub(in crate::ntt) struct Avx512<const IFMA: bool>(());

impl<const IFMA: bool> Avx512<IFMA> {
    pub fn detect() -> Option<Self> {
        let multiplier = !IFMA || is_x86_feature_detected!("avx512ifma");
        (is_x86_feature_detected!("avx512f") && multiplier).then_some(Self(()))
    }
}

impl<const IFMA: bool> Words for Avx512<IFMA> {
    const LANES: usize = 8;
    type Vector = __m512i;

    #[inline(always)]
    fn splat(self, word: u64) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm512_set1_epi64(word as i64) }
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> __m512i {
        // SAFETY: `self` proves the instruction set, and the slice has been cut to size.
        unsafe { _mm512_loadu_si512(words[..8].as_ptr().cast()) }
    }

    #[inline(always)]
    fn load_repeated(self, words: &[u64], count: usize) -> __m512i {
        // SAFETY: `self` proves the instruction set, and the slice has been cut to size.
        unsafe {
            match count {
                2 => _mm512_broadcast_i32x4(_mm_loadu_si128(words[..2].as_ptr().cast())),
                4 => _mm512_broadcast_i64x4(_mm256_loadu_si256(words[..4].as_ptr().cast())),
                _ => self.load(words),
            }
        }
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], x: __m512i) {
        // SAFETY: `self` proves the instruction set, and the slice has been cut to size.
        unsafe { _mm512_storeu_si512(words[..8].as_mut_ptr().cast(), x) }
    }

    #[inline(always)]
    fn prefetch(self, words: &[u64], index: usize) {
        // SAFETY: a prefetch accepts any address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(words.as_ptr().wrapping_add(index).cast()) }
    }

    #[inline(always)]
    fn add(self, x: __m512i, y: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm512_add_epi64(x, y) }
    }

    #[inline(always)]
    fn sub(self, x: __m512i, y: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm512_sub_epi64(x, y) }
    }

    #[inline(always)]
    fn and(self, x: __m512i, y: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm512_and_si512(x, y) }
    }

    #[inline(always)]
    fn shift_right(self, x: __m512i, bits: usize) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm512_srlv_epi64(x, self.splat(bits as u64)) }
    }

    #[inline(always)]
    fn reduce_once(self, x: __m512i, bound: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm512_min_epu64(x, self.sub(x, bound)) }
    }

    #[inline(always)]
    fn zip(self, x: __m512i, y: __m512i) -> [__m512i; 2] {
        let low = self.load(&[0, 8, 1, 9, 2, 10, 3, 11]);
        let high = self.load(&[4, 12, 5, 13, 6, 14, 7, 15]);
        // SAFETY: `self` proves the instruction set.
        unsafe { [_mm512_permutex2var_epi64(x, low, y), _mm512_permutex2var_epi64(x, high, y)] }
    }

    #[inline(always)]
    fn unzip(self, x: __m512i, y: __m512i) -> [__m512i; 2] {
        let low = self.load(&[0, 2, 4, 6, 8, 10, 12, 14]);
        let high = self.load(&[1, 3, 5, 7, 9, 11, 13, 15]);
        // SAFETY: `self` proves the instruction set.
        unsafe { [_mm512_permutex2var_epi64(x, low, y), _mm512_permutex2var_epi64(x, high, y)] }
    }
}

impl Doubles for Avx512<false> {
    #[inline(always)]
    fn float_add(self, x: __m512i, y: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm512_add_pd(doubles(x), doubles(y))) }
    }

    #[inline(always)]
    fn float_sub(self, x: __m512i, y: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm512_sub_pd(doubles(x), doubles(y))) }
    }

    #[inline(always)]
    fn float_mul(self, x: __m512i, y: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm512_mul_pd(doubles(x), doubles(y))) }
    }

    #[inline(always)]
    fn fused_add(self, x: __m512i, y: __m512i, z: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm512_fmadd_pd(doubles(x), doubles(y), doubles(z))) }
    }

    #[inline(always)]
    fn fused_sub(self, x: __m512i, y: __m512i, z: __m512i) -> __m512i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm512_fmsub_pd(doubles(x), doubles(y), doubles(z))) }
    }
}

impl Lanes for Avx512<true> {
    /// The sums of the products' low digits and of their high digits.
    type Sum = [__m512i; 2];

    #[inline(always)]
    fn sum(self, word: __m512i) -> Self::Sum {
        [word, self.splat(0)]
    }

    #[inline(always)]
    fn mul_add(self, [low, high]: Self::Sum, x: __m512i, y: __m512i) -> Self::Sum {
        // SAFETY: `self` proves the instruction set.
        unsafe { [_mm512_madd52lo_epu64(low, x, y), _mm512_madd52hi_epu64(high, x, y)] }
    }

    #[inline(always)]
    fn add_sums(self, x: Self::Sum, y: Self::Sum) -> Self::Sum {
        [self.add(x[0], y[0]), self.add(x[1], y[1])]
    }

    #[inline(always)]
    fn split(self, [low, high]: Self::Sum) -> [__m512i; 2] {
        let [digit, carry] = self.split_word(low);
        [digit, self.add(high, carry)]
    }

    fn twiddle(value: u64, p: u64) -> Twiddle {
        Twiddle { value, quotient: ((u128::from(value) << DIGIT_BITS) / u128::from(p)) as u64 }
    }

    /// Shoup's product: q falls short of x·w/p by less than 2, so x·w - q·p is its own low digit.
    #[inline(always)]
    fn mul_twiddle(self, x: __m512i, w: Twiddle<__m512i>, p: u64) -> __m512i {
        let [_, q] = self.mul(x, w.quotient);
        let [low, _] = self.mul_add(self.mul(x, w.value), q, self.splat(p.wrapping_neg()));
        self.and(low, self.splat(DIGIT_MASK))
    }

    #[inline(always)]
    fn mul(self, x: __m512i, y: __m512i) -> [__m512i; 2] {
        self.mul_add(self.empty_sum(), x, y)
    }
}

#[inline(always)]
fn doubles(x: __m512i) -> __m512d {
    // SAFETY: both types take any 512 bits.
    unsafe { std::mem::transmute(x) }
}

#[inline(always)]
fn words(x: __m512d) -> __m512i {
    // SAFETY: both types take any 512 bits.
    unsafe { std::mem::transmute(x) }
}
