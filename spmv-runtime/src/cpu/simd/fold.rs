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

/// The bits in the low digit of a quotient.
pub(in crate::cpu) const QUOTIENT_DIGIT_BITS: u32 = 30;

/// Adds x + q_0 m_0 + q_1 m_1 to the sums, or with `keep` = 0 puts it in their place. A word of
/// `quotients` holds the signed q_0 and q_1, and a word of each m two signed digits. For [`wraps`]
/// that counts as a norm of 1 + (|q_0| + |q_1|) / 2.
#[inline(always)]
pub(super) fn add_multiples([low, high]: [&mut [u64]; 2], keep: u64, terms: [&[u64]; 4]) {
    let [x, quotients, m0, m1] = terms;
    let len = x.len();
    let (low, high) = (&mut low[..len], &mut high[..len]);
    let (quotients, m0, m1) = (&quotients[..len], &m0[..len], &m1[..len]);
    let product = |a: u64, b: u64| i64::from(a as i32) * i64::from(b as i32);
    for at in 0..len {
        let (q0, q1) = (quotients[at], quotients[at] >> 32);
        let digit = |shift: u32| product(q0, m0[at] >> shift) + product(q1, m1[at] >> shift);
        let (below, above) = (digit(0) as u64, digit(32) as u64);
        low[at] =
            (low[at] & keep).wrapping_add(x[at]).wrapping_add(below).wrapping_add(above << 32);
        high[at] = (high[at] & keep).wrapping_add(x[at] >> 32).wrapping_add(above);
    }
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
