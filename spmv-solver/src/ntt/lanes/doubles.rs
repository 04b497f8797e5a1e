//! Exact products of digits by fused multiply-add, for processors without a 52-bit multiplier.

use super::{DIGIT_BITS, Lanes, Twiddle, Words};

/// Operations on the same vectors, read as doubles.
pub(in crate::ntt) trait Doubles: Words {
    fn float_add(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    fn float_sub(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    fn float_mul(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;
    /// `x·y + z`, rounded once.
    fn fused_add(self, x: Self::Vector, y: Self::Vector, z: Self::Vector) -> Self::Vector;
    /// `x·y - z`, rounded once.
    fn fused_sub(self, x: Self::Vector, y: Self::Vector, z: Self::Vector) -> Self::Vector;

    #[inline(always)]
    fn float(self, value: f64) -> Self::Vector {
        self.splat(value.to_bits())
    }
}

/// For 0 ≤ x ≤ 2^52, the bits of `UNIT + x` are those of `UNIT`, plus x rounded.
const UNIT: f64 = (1u64 << DIGIT_BITS) as f64;
/// The same for multiples of 2^52.
const HIGH: f64 = UNIT * UNIT;
/// The same for |x| ≤ 2^51.
const SIGNED: f64 = 1.5 * UNIT;

/// The bits of `terms` high halves added to `HIGH`, and of as many low halves added to `SIGNED`.
#[derive(Clone, Copy)]
pub(in crate::ntt) struct BiasedSum<V> {
    low: V,
    high: V,
    terms: u64,
}

impl<D: Doubles> Lanes for D {
    type Sum = BiasedSum<D::Vector>;

    #[inline(always)]
    fn sum(self, word: D::Vector) -> Self::Sum {
        BiasedSum { low: word, high: self.splat(0), terms: 0 }
    }

    /// `high` rounds x·y to a multiple of 2^52, so what is left is at most 2^51 either way.
    #[inline(always)]
    fn mul_add(self, sum: Self::Sum, x: D::Vector, y: D::Vector) -> Self::Sum {
        let high = self.fused_add(x, y, self.float(HIGH));
        let rest = self.float_add(self.float_sub(self.float(HIGH), high), self.float(SIGNED));
        self.add_sums(sum, BiasedSum { low: self.fused_add(x, y, rest), high, terms: 1 })
    }

    #[inline(always)]
    fn add_sums(self, x: Self::Sum, y: Self::Sum) -> Self::Sum {
        let terms = x.terms.wrapping_add(y.terms);
        BiasedSum { low: self.add(x.low, y.low), high: self.add(x.high, y.high), terms }
    }

    /// The low part is signed: lend it 2^63, and take 2^11 from the high part.
    #[inline(always)]
    fn split(self, sum: Self::Sum) -> [D::Vector; 2] {
        let low_bias = SIGNED.to_bits().wrapping_mul(sum.terms).wrapping_sub(1 << 63);
        let high_bias = HIGH.to_bits().wrapping_mul(sum.terms).wrapping_add(1 << 11);
        let [digit, carry] = self.split_word(self.sub(sum.low, self.splat(low_bias)));
        [digit, self.add(self.sub(sum.high, self.splat(high_bias)), carry)]
    }

    fn twiddle(value: u64, p: u64) -> Twiddle {
        Twiddle { value: (value as f64).to_bits(), quotient: (value as f64 / p as f64).to_bits() }
    }

    /// The quotient is within 2^-54 of w/p, so q is within 3/4 of x·w/p, and |x·w - q·p| < p.
    /// Both differences below are integers under 2^52, hence exact.
    #[inline(always)]
    fn mul_twiddle(self, x: D::Vector, w: Twiddle<D::Vector>, p: u64) -> D::Vector {
        let (x, unit, p) = (self.factor(x), self.float(UNIT), p as i64 as f64);
        let q = self.float_sub(self.fused_add(x, w.quotient, unit), unit);
        let rounded = self.float_mul(x, w.value);
        let error = self.fused_sub(x, w.value, rounded);
        let remainder = self.float_add(self.fused_add(q, self.float(-p), rounded), error);
        self.sub(self.float_add(remainder, self.float(UNIT + p)), unit)
    }

    #[inline(always)]
    fn factor(self, digits: D::Vector) -> D::Vector {
        self.float_sub(self.add(digits, self.float(UNIT)), self.float(UNIT))
    }

    #[inline(always)]
    fn factor_word(digit: u64) -> u64 {
        (digit as i64 as f64).to_bits()
    }
}
