//! Exact sums of small multiples of words, in the lanes of a register.

use super::register::{Register, methods};

/// A running sum Σ c x for each lane. Multiples come first, then [`Self::settle`], then units.
///
/// # Safety
/// As for [`Register`].
pub(super) trait Accumulator: Copy {
    const WORDS: usize;

    unsafe fn zero() -> Self;
    unsafe fn multiple(x: *const u64, factor: i32) -> Self;
    /// Closes a sum of multiples whose factors add up to `total`.
    unsafe fn settle(self, total: i64) -> Self;
    unsafe fn unit(x: *const u64) -> Self;
    unsafe fn plus(self, other: Self) -> Self;
    unsafe fn minus(self, other: Self) -> Self;
    unsafe fn store(self, low: *mut u64, high: *mut u64);
}

/// For unsigned words x: `low` is Σ c x mod 2^64, and `high` is Σ c ⌊x / 2^32⌋, which tells how often
/// `low` wrapped. An entry of ±1 thus takes a shift and two additions, and no carry.
///
/// Until it is settled, `low` sums the low digits alone, and both lack 2^31 Σ c.
#[derive(Clone, Copy)]
pub(super) struct Integers<R> {
    low: R,
    high: R,
}

impl<R: Register> Accumulator for Integers<R> {
    const WORDS: usize = R::WORDS;

    methods! {
        fn zero() -> Self = Self { low: R::splat(0), high: R::splat(0) };
        fn multiple(x: *const u64, factor: i32) -> Self = {
            let (low, high) = R::load(x).centred_products(factor);
            Self { low, high }
        };
        fn settle(self, total: i64) -> Self = {
            let bias = R::splat((total << 31) as u64);
            let high = self.high.add(bias);
            Self { low: self.low.add(bias).add(high.shift_up()), high }
        };
        fn unit(x: *const u64) -> Self = {
            let low = R::load(x);
            Self { low, high: low.shift_down() }
        };
        fn plus(self, other: Self) -> Self =
            Self { low: self.low.add(other.low), high: self.high.add(other.high) };
        fn minus(self, other: Self) -> Self =
            Self { low: self.low.sub(other.low), high: self.high.sub(other.high) };
        fn store(self, low: *mut u64, high: *mut u64) = {
            self.low.store(low);
            self.high.store(high);
        };
    }
}

/// For integers in doubles, whose sums stay below 2^53. It has no high part.
#[derive(Clone, Copy)]
pub(super) struct Doubles<R>(R);

impl<R: Register> Accumulator for Doubles<R> {
    const WORDS: usize = R::WORDS;

    methods! {
        fn zero() -> Self = Self(R::splat(0));
        fn multiple(x: *const u64, factor: i32) -> Self =
            Self(R::load(x).mul_f64(R::splat(f64::from(factor).to_bits())));
        fn settle(self, _total: i64) -> Self = self;
        fn unit(x: *const u64) -> Self = Self(R::load(x));
        fn plus(self, other: Self) -> Self = Self(self.0.add_f64(other.0));
        fn minus(self, other: Self) -> Self = Self(self.0.sub_f64(other.0));
        fn store(self, low: *mut u64, _high: *mut u64) = self.0.store(low);
    }
}

#[cfg(target_arch = "x86_64")]
pub(super) use digits::Digits;

#[cfg(target_arch = "x86_64")]
mod digits {
    use std::arch::x86_64::*;

    use super::{Accumulator, Register, methods};

    /// Four words as eight digits, each summed in a lane of its own: an entry of ±1 takes a
    /// widening load and one addition. It stores what [`super::Integers`] stores.
    #[derive(Clone, Copy)]
    pub(in super::super) struct Digits(__m512i);

    impl Accumulator for Digits {
        const WORDS: usize = 4;

        methods! {
            fn zero() -> Self = Self(Register::splat(0));
            fn multiple(x: *const u64, factor: i32) -> Self = {
                let centred = _mm512_xor_si512(Self::unit(x).0, Register::splat(1 << 31));
                Self(_mm512_mul_epi32(centred, _mm512_set1_epi32(factor)))
            };
            fn settle(self, total: i64) -> Self =
                Self(self.0.add(Register::splat((total << 31) as u64)));
            fn unit(x: *const u64) -> Self = Self(_mm512_cvtepu32_epi64(Register::load(x)));
            fn plus(self, other: Self) -> Self = Self(self.0.add(other.0));
            fn minus(self, other: Self) -> Self = Self(self.0.sub(other.0));
            fn store(self, low: *mut u64, high: *mut u64) = {
                let order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
                let sorted = _mm512_permutexvar_epi64(order, self.0);
                let above = _mm512_extracti64x4_epi64::<1>(sorted);
                _mm512_castsi512_si256(sorted).add(above.shift_up()).store(low);
                above.store(high);
            };
        }
    }
}
