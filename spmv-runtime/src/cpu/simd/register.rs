//! The few instructions that the loop needs, for each width of register.

/// Lanes of 64 bits, which hold integers or doubles.
///
/// # Safety
/// Every method needs a processor that has the register, and pointers valid for `WORDS` words.
pub(super) trait Register: Copy {
    const WORDS: usize;

    unsafe fn load(from: *const u64) -> Self;
    unsafe fn store(self, to: *mut u64);
    unsafe fn splat(word: u64) -> Self;
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn sub(self, other: Self) -> Self;
    /// x >> 32.
    unsafe fn shift_down(self) -> Self;
    /// x << 32.
    unsafe fn shift_up(self) -> Self;
    /// `factor` times (d - 2^31), for the low and for the high 32-bit digit d. Instruction sets
    /// multiply signed by signed, and d - 2^31 is a signed digit.
    unsafe fn centred_products(self, factor: i32) -> (Self, Self);
    unsafe fn add_f64(self, other: Self) -> Self;
    unsafe fn sub_f64(self, other: Self) -> Self;
    unsafe fn mul_f64(self, other: Self) -> Self;
}

/// Implements methods that are one expression each.
macro_rules! methods {
    ($(fn $name:ident($($arguments:tt)*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        unsafe fn $name($($arguments)*) $(-> $result)? {
            // SAFETY: the caller vouches for the instruction set and the pointers.
            unsafe { $body }
        }
    )*};
}
pub(super) use methods;

impl Register for u64 {
    const WORDS: usize = 1;

    methods! {
        // Where there are vector kernels, this one is for comparison: a volatile load keeps the
        // compiler from making it one of them. Elsewhere the compiler is welcome to.
        fn load(from: *const u64) -> Self =
            if cfg!(target_arch = "x86_64") { from.read_volatile() } else { *from };
        fn store(self, to: *mut u64) = *to = self;
        fn splat(word: u64) -> Self = word;
        fn add(self, other: Self) -> Self = self.wrapping_add(other);
        fn sub(self, other: Self) -> Self = self.wrapping_sub(other);
        fn shift_down(self) -> Self = self >> 32;
        fn shift_up(self) -> Self = self << 32;
        fn centred_products(self, factor: i32) -> (Self, Self) = {
            let product = |digit: u32| ((i64::from(digit) - (1 << 31)) * i64::from(factor)) as u64;
            (product(self as u32), product((self >> 32) as u32))
        };
        fn add_f64(self, other: Self) -> Self =
            (f64::from_bits(self) + f64::from_bits(other)).to_bits();
        fn sub_f64(self, other: Self) -> Self =
            (f64::from_bits(self) - f64::from_bits(other)).to_bits();
        fn mul_f64(self, other: Self) -> Self =
            (f64::from_bits(self) * f64::from_bits(other)).to_bits();
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::Register;

    impl Register for __m128i {
        const WORDS: usize = 2;

        methods! {
            fn load(from: *const u64) -> Self = _mm_loadu_si128(from.cast());
            fn store(self, to: *mut u64) = _mm_storeu_si128(to.cast(), self);
            fn splat(word: u64) -> Self = _mm_set1_epi64x(word as i64);
            fn add(self, other: Self) -> Self = _mm_add_epi64(self, other);
            fn sub(self, other: Self) -> Self = _mm_sub_epi64(self, other);
            fn shift_down(self) -> Self = _mm_srli_epi64::<32>(self);
            fn shift_up(self) -> Self = _mm_slli_epi64::<32>(self);
            fn centred_products(self, factor: i32) -> (Self, Self) = {
                // SSE2 multiplies unsigned only. For c < 0, c (d - 2^31) = |c| (!d - 2^31 + 1).
                let digits = _mm_xor_si128(self, _mm_set1_epi32(factor >> 31));
                let size = u64::from(factor.unsigned_abs());
                let (bias, size) = (size * ((1 << 31) - u64::from(factor < 0)), Self::splat(size));
                let product = |digits| _mm_mul_epu32(digits, size).sub(Self::splat(bias));
                (product(digits), product(digits.shift_down()))
            };
            fn add_f64(self, other: Self) -> Self =
                _mm_castpd_si128(_mm_add_pd(_mm_castsi128_pd(self), _mm_castsi128_pd(other)));
            fn sub_f64(self, other: Self) -> Self =
                _mm_castpd_si128(_mm_sub_pd(_mm_castsi128_pd(self), _mm_castsi128_pd(other)));
            fn mul_f64(self, other: Self) -> Self =
                _mm_castpd_si128(_mm_mul_pd(_mm_castsi128_pd(self), _mm_castsi128_pd(other)));
        }
    }

    impl Register for __m256i {
        const WORDS: usize = 4;

        methods! {
            fn load(from: *const u64) -> Self = _mm256_loadu_si256(from.cast());
            fn store(self, to: *mut u64) = _mm256_storeu_si256(to.cast(), self);
            fn splat(word: u64) -> Self = _mm256_set1_epi64x(word as i64);
            fn add(self, other: Self) -> Self = _mm256_add_epi64(self, other);
            fn sub(self, other: Self) -> Self = _mm256_sub_epi64(self, other);
            fn shift_down(self) -> Self = _mm256_srli_epi64::<32>(self);
            fn shift_up(self) -> Self = _mm256_slli_epi64::<32>(self);
            fn centred_products(self, factor: i32) -> (Self, Self) = {
                let digits = _mm256_xor_si256(self, _mm256_set1_epi32(i32::MIN));
                let factor = _mm256_set1_epi32(factor);
                (_mm256_mul_epi32(digits, factor), _mm256_mul_epi32(digits.shift_down(), factor))
            };
            fn add_f64(self, other: Self) -> Self = _mm256_castpd_si256(
                _mm256_add_pd(_mm256_castsi256_pd(self), _mm256_castsi256_pd(other)));
            fn sub_f64(self, other: Self) -> Self = _mm256_castpd_si256(
                _mm256_sub_pd(_mm256_castsi256_pd(self), _mm256_castsi256_pd(other)));
            fn mul_f64(self, other: Self) -> Self = _mm256_castpd_si256(
                _mm256_mul_pd(_mm256_castsi256_pd(self), _mm256_castsi256_pd(other)));
        }
    }

    impl Register for __m512i {
        const WORDS: usize = 8;

        methods! {
            fn load(from: *const u64) -> Self = _mm512_loadu_si512(from.cast());
            fn store(self, to: *mut u64) = _mm512_storeu_si512(to.cast(), self);
            fn splat(word: u64) -> Self = _mm512_set1_epi64(word as i64);
            fn add(self, other: Self) -> Self = _mm512_add_epi64(self, other);
            fn sub(self, other: Self) -> Self = _mm512_sub_epi64(self, other);
            fn shift_down(self) -> Self = _mm512_srli_epi64::<32>(self);
            fn shift_up(self) -> Self = _mm512_slli_epi64::<32>(self);
            fn centred_products(self, factor: i32) -> (Self, Self) = {
                let digits = _mm512_xor_si512(self, _mm512_set1_epi32(i32::MIN));
                let factor = _mm512_set1_epi32(factor);
                (_mm512_mul_epi32(digits, factor), _mm512_mul_epi32(digits.shift_down(), factor))
            };
            fn add_f64(self, other: Self) -> Self = _mm512_castpd_si512(
                _mm512_add_pd(_mm512_castsi512_pd(self), _mm512_castsi512_pd(other)));
            fn sub_f64(self, other: Self) -> Self = _mm512_castpd_si512(
                _mm512_sub_pd(_mm512_castsi512_pd(self), _mm512_castsi512_pd(other)));
            fn mul_f64(self, other: Self) -> Self = _mm512_castpd_si512(
                _mm512_mul_pd(_mm512_castsi512_pd(self), _mm512_castsi512_pd(other)));
        }
    }
}
