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
