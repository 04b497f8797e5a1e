//! Loops over a whole tile's sums, in a form that the compiler vectorises for each instruction set.

/// The largest row norm that sums of integers take: [`wraps`] needs less than 2^31 - 1.
pub(in crate::cpu) const MAX_INTEGER_NORM: u64 = (1 << 31) - 2;

/// In a rule for [`integers`], says that its word may not wrap.
pub(in crate::cpu) const MUST_NOT_WRAP: u64 = 1 << 63;

/// ⌊S / 2^64⌋ for a sum S. `high` is S / 2^32 less the low digits' share, which is smaller than the
/// row norm, so rounding to nearest removes the error.
#[inline(always)]
pub(in crate::cpu) fn wraps(low: u64, high: u64) -> i32 {
    (high.wrapping_sub(low >> 32).wrapping_add(1 << 31) >> 32) as i32
}

/// Adds to each word of `low` the wraps of the sum in `carriers`, times the low half of its rule.
/// Says whether that worked, as it does unless a word is within 2^43 of wrapping.
#[inline(always)]
pub(super) fn integers(low: &[u64], carriers: [&[u64]; 2], rules: &[u64], out: &mut [u64]) -> bool {
    let len = out.len();
    let (low, rules) = (&low[..len], &rules[..len]);
    let (carrier_low, carrier_high) = (&carriers[0][..len], &carriers[1][..len]);
    let mut wrapped = 0;
    for at in 0..len {
        let wraps = wraps(carrier_low[at], carrier_high[at]);
        let carry = (i64::from(wraps) * i64::from(rules[at] as i32)) as u64;
        out[at] = low[at].wrapping_add(carry);
        // A word wraps when its top bit changes, and was not the carry's sign.
        wrapped |= (low[at] ^ out[at]) & (low[at] ^ carry) & rules[at];
    }
    wrapped & MUST_NOT_WRAP == 0
}

/// x - p round(x / p), which is below p in size. It is exact for |x| + p <= 2^53.
#[inline(always)]
pub(super) fn doubles(sums: &[u64], moduli: &[f64], inverses: &[f64], out: &mut [u64]) {
    /// Adding this leaves no bit for a fraction.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    let len = out.len();
    let (sums, moduli, inverses) = (&sums[..len], &moduli[..len], &inverses[..len]);
    for at in 0..len {
        let x = f64::from_bits(sums[at]);
        out[at] = (x - moduli[at] * (x * inverses[at] + ROUNDER - ROUNDER)).to_bits();
    }
}

/// Σ x_t y_t, which must fit.
#[inline(always)]
pub(super) fn dot(x: &[i32], y: &[i32]) -> i64 {
    x.iter().zip(y).map(|(&x, &y)| i64::from(x) * i64::from(y)).sum()
}
