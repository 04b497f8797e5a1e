//! Four lanes of AVX2, with products in doubles.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::Words;
use super::doubles::Doubles;

#[derive(Clone, Copy)]
pub(in crate::ntt) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }
}

impl Words for Avx2 {
    const LANES: usize = 4;
    type Vector = __m256i;

    #[inline(always)]
    fn splat(self, word: u64) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm256_set1_epi64x(word as i64) }
    }

    #[inline(always)]
    fn load(self, words: &[u64]) -> __m256i {
        // SAFETY: `self` proves the instruction set, and the slice has been cut to size.
        unsafe { _mm256_loadu_si256(words[..4].as_ptr().cast()) }
    }

    #[inline(always)]
    fn load_repeated(self, words: &[u64], count: usize) -> __m256i {
        // SAFETY: `self` proves the instruction set, and the slice has been cut to size.
        unsafe {
            match count {
                2 => _mm256_broadcastsi128_si256(_mm_loadu_si128(words[..2].as_ptr().cast())),
                _ => self.load(words),
            }
        }
    }

    #[inline(always)]
    fn store(self, words: &mut [u64], x: __m256i) {
        // SAFETY: `self` proves the instruction set, and the slice has been cut to size.
        unsafe { _mm256_storeu_si256(words[..4].as_mut_ptr().cast(), x) }
    }

    #[inline(always)]
    fn prefetch(self, words: &[u64], index: usize) {
        // SAFETY: a prefetch accepts any address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(words.as_ptr().wrapping_add(index).cast()) }
    }

    #[inline(always)]
    fn add(self, x: __m256i, y: __m256i) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm256_add_epi64(x, y) }
    }

    #[inline(always)]
    fn sub(self, x: __m256i, y: __m256i) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm256_sub_epi64(x, y) }
    }

    #[inline(always)]
    fn and(self, x: __m256i, y: __m256i) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm256_and_si256(x, y) }
    }

    #[inline(always)]
    fn shift_right(self, x: __m256i, bits: usize) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { _mm256_srlv_epi64(x, self.splat(bits as u64)) }
    }

    #[inline(always)]
    fn reduce_once(self, x: __m256i, bound: __m256i) -> __m256i {
        let difference = doubles(self.sub(x, bound));
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm256_blendv_pd(difference, doubles(x), difference)) }
    }

    #[inline(always)]
    fn zip(self, x: __m256i, y: __m256i) -> [__m256i; 2] {
        // SAFETY: `self` proves the instruction set.
        unsafe {
            let (even, odd) = (_mm256_unpacklo_epi64(x, y), _mm256_unpackhi_epi64(x, y));
            [
                _mm256_permute2x128_si256::<0x20>(even, odd),
                _mm256_permute2x128_si256::<0x31>(even, odd),
            ]
        }
    }

    #[inline(always)]
    fn unzip(self, x: __m256i, y: __m256i) -> [__m256i; 2] {
        // SAFETY: `self` proves the instruction set.
        unsafe {
            let even = _mm256_permute2x128_si256::<0x20>(x, y);
            let odd = _mm256_permute2x128_si256::<0x31>(x, y);
            [_mm256_unpacklo_epi64(even, odd), _mm256_unpackhi_epi64(even, odd)]
        }
    }
}

impl Doubles for Avx2 {
    #[inline(always)]
    fn float_add(self, x: __m256i, y: __m256i) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm256_add_pd(doubles(x), doubles(y))) }
    }

    #[inline(always)]
    fn float_sub(self, x: __m256i, y: __m256i) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm256_sub_pd(doubles(x), doubles(y))) }
    }

    #[inline(always)]
    fn float_mul(self, x: __m256i, y: __m256i) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm256_mul_pd(doubles(x), doubles(y))) }
    }

    #[inline(always)]
    fn fused_add(self, x: __m256i, y: __m256i, z: __m256i) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm256_fmadd_pd(doubles(x), doubles(y), doubles(z))) }
    }

    #[inline(always)]
    fn fused_sub(self, x: __m256i, y: __m256i, z: __m256i) -> __m256i {
        // SAFETY: `self` proves the instruction set.
        unsafe { words(_mm256_fmsub_pd(doubles(x), doubles(y), doubles(z))) }
    }
}

#[inline(always)]
fn doubles(x: __m256i) -> __m256d {
    // SAFETY: both types take any 256 bits.
    unsafe { std::mem::transmute(x) }
}

#[inline(always)]
fn words(x: __m256d) -> __m256i {
    // SAFETY: both types take any 256 bits.
    unsafe { std::mem::transmute(x) }
}
