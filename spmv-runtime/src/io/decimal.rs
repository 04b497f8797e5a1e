//! Integers to and from decimal text.

use std::borrow::Cow;

use super::lines::quote;
use crate::limbs::{self, Divisor};

/// The most digits in a number.
pub(super) const MAX_DIGITS: usize = 10_000;
const MAX_LIMBS: usize = ptx_templates::Ell::MAX_BITS as usize / 64;
/// The most digits that always fit a limb.
const LIMB_DIGITS: usize = 19;
const LIMB_POWER: u64 = 10u64.pow(LIMB_DIGITS as u32);

/// The cause of a failure, to which the caller adds the place.
pub(super) type Parsed<T> = Result<T, String>;

/// A whole number as text.
pub(super) struct Integer<'a> {
    pub negative: bool,
    pub digits: Cow<'a, [u8]>,
    /// Whether an exponent supplied some of the digits.
    pub padded: bool,
}

fn split_sign(word: &[u8]) -> (bool, &[u8]) {
    match word {
        [b'-', rest @ ..] | [0xe2, 0x88, 0x92, rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    }
}

fn all_digits(text: &[u8]) -> bool {
    text.iter().fold(true, |all, byte| all & byte.is_ascii_digit())
}

/// The value of eight digits, the first in the lowest byte.
#[inline(always)]
fn join(digits: u64) -> u64 {
    // Joins neighbours three times: digits to pairs, to fours, to all eight.
    let x = digits & 0x0f0f_0f0f_0f0f_0f0f;
    let x = (x * 10 + (x >> 8)) & 0x00ff_00ff_00ff_00ff;
    let x = (x * 100 + (x >> 16)) & 0x0000_ffff_0000_ffff;
    (x * 10_000 + (x >> 32)) & 0xffff_ffff
}

/// The value of at most [`LIMB_DIGITS`] digits.
fn limb(digits: &[u8]) -> u64 {
    let (eights, rest) = digits.as_chunks::<8>();
    let high =
        eights.iter().fold(0, |high, &eight| high * 100_000_000 + join(u64::from_le_bytes(eight)));
    rest.iter().fold(high, |high, digit| high * 10 + u64::from(digit - b'0'))
}

impl<'a> Integer<'a> {
    /// Takes a sign, and real numbers with whole values such as `3.0` and `1e3`.
    pub fn parse(word: &'a [u8]) -> Parsed<Self> {
        let (negative, unsigned) = split_sign(word);
        if unsigned.len() > MAX_DIGITS {
            return Err(too_long(word));
        }
        if !unsigned.is_empty() && all_digits(unsigned) {
            return Ok(Self { negative, digits: unsigned.into(), padded: false });
        }
        let split = |text: &'a [u8], marks: &[u8]| {
            let at = text.iter().position(|byte| marks.contains(byte));
            at.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
        };
        let (mantissa, exponent) = split(unsigned, b"eEdD");
        let (whole, fraction) = split(mantissa, b".");
        let (fraction, (downwards, exponent)) =
            (fraction.unwrap_or_default(), split_sign(exponent.unwrap_or(b"0")));
        let mut digits = [whole, fraction].concat();
        if digits.is_empty() || exponent.is_empty() || !all_digits(&digits) || !all_digits(exponent)
        {
            return Err(format!("{} is not an integer", quote(word)));
        }
        let exponent =
            exponent.iter().fold(0, |high, d| (high * 10 + i64::from(d - b'0')).min(1 << 40));
        let shift = if downwards { -exponent } else { exponent } - fraction.len() as i64;
        let zeros = digits.iter().rev().take_while(|&&digit| digit == b'0').count();
        if zeros == digits.len() {
            return Ok(Self { negative, digits: b"0".into(), padded: false });
        }
        if -shift > zeros as i64 {
            return Err(format!("{} is not an integer: it has a fractional part", quote(word)));
        }
        if digits.len() as i64 + shift > MAX_DIGITS as i64 {
            return Err(too_long(word));
        }
        digits.resize((digits.len() as i64 + shift) as usize, b'0');
        Ok(Self { negative, digits: digits.into(), padded: shift > 0 })
    }

    /// The absolute value, if it has at most [`LIMB_DIGITS`] significant digits.
    pub fn magnitude(&self) -> Option<u64> {
        let zeros = self.digits.iter().take_while(|&&digit| digit == b'0').count();
        (self.digits.len() - zeros <= LIMB_DIGITS).then(|| limb(&self.digits[zeros..]))
    }

    /// Appends the limbs of the value modulo `l`.
    pub fn push_residue(&self, ell: &Divisor, out: &mut Vec<u64>) {
        let length = ell.limbs().len();
        let x = &mut [0; MAX_LIMBS + 1][..=length];
        for digits in self.digits.rchunks(LIMB_DIGITS).rev() {
            // x < l, so 10^19 x + digits < 10^19 l < 2^64 l, as the division needs.
            let mut carry = u128::from(limb(digits));
            for limb in x.iter_mut() {
                carry += u128::from(*limb) * u128::from(LIMB_POWER);
                (*limb, carry) = (carry as u64, carry >> 64);
            }
            if x[length] != 0 || !limbs::is_less(&x[..length], ell.limbs()) {
                ell.divide_step(x);
            }
        }
        if self.negative {
            ell.negate(&mut x[..length]);
        }
        out.extend_from_slice(&x[..length]);
    }
}

fn too_long(word: &[u8]) -> String {
    format!("{} is past the limit of {MAX_DIGITS} digits", quote(word))
}

/// A count or an index, called `what` in the message.
pub(super) fn count(word: &[u8], what: &str) -> Parsed<u64> {
    let number = Integer::parse(word).map_err(|cause| format!("{what}: {cause}"))?;
    match number.magnitude() {
        Some(value) if value == 0 || !number.negative => Ok(value),
        _ if number.negative => Err(format!("{what}: {} is negative", quote(word))),
        _ => Err(format!("{what}: {} is past every limit", quote(word))),
    }
}

/// The one to nine digits with which `text` begins, and the rest: the fast way for what most files
/// hold. It gives up near the end of `text`.
#[inline(always)]
pub(super) fn short_unsigned(text: &[u8]) -> Option<(u64, &[u8])> {
    let &[eight @ .., ninth] = text.first_chunk::<9>()?;
    let x = u64::from_le_bytes(eight) ^ 0x3030_3030_3030_3030;
    // A byte above 9 gets its top bit. A carry only reaches bytes after the first such one.
    let others = (x | x.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080;
    match others.trailing_zeros() as usize / 8 {
        0 => None,
        8 if ninth.is_ascii_digit() => Some((10 * join(x) + u64::from(ninth - b'0'), &text[9..])),
        length => Some((join(x << (64 - 8 * length)), &text[length..])),
    }
}

/// The same after an optional `-`, and with a fraction of zeros passed over.
#[inline(always)]
pub(super) fn short_signed(text: &[u8]) -> Option<(i32, &[u8])> {
    let negative = text.first() == Some(&b'-');
    let (size, mut rest) = short_unsigned(&text[usize::from(negative)..])?;
    if let [b'.', fraction @ ..] = rest {
        rest = &fraction[fraction.iter().take(32).take_while(|&&digit| digit == b'0').count()..];
        rest = rest.strip_prefix(b"e+00").unwrap_or(rest);
    }
    Some((size as i32 * (1 - 2 * i32::from(negative)), rest))
}

pub(super) fn push_unsigned(out: &mut Vec<u8>, value: u64) {
    push_padded(out, value, 1);
}

/// Appends `value`, with leading zeros up to `least` digits.
fn push_padded(out: &mut Vec<u8>, mut value: u64, least: usize) {
    let (mut digits, mut start) = ([b'0'; 20], 20);
    while value != 0 {
        let pair = (value % 100) as u8;
        (value, start) = (value / 100, start - 2);
        (digits[start], digits[start + 1]) = (b'0' + pair / 10, b'0' + pair % 10);
    }
    start += usize::from(digits.get(start) == Some(&b'0'));
    out.extend_from_slice(&digits[start.min(20 - least)..]);
}

/// Appends a number of at most [`MAX_LIMBS`] limbs.
pub(super) fn push_limbs(out: &mut Vec<u8>, value: &[u64]) {
    let (mut x, mut length) = ([0; MAX_LIMBS], value.len());
    x[..length].copy_from_slice(value);
    // A division takes off more than 63 bits, so 16 of them leave less than a limb.
    let (mut groups, mut count) = ([0; MAX_LIMBS], 0);
    loop {
        while length > 1 && x[length - 1] == 0 {
            length -= 1;
        }
        if length == 1 {
            break;
        }
        let mut remainder = 0;
        for limb in x[..length].iter_mut().rev() {
            let wide = u128::from(remainder) << 64 | u128::from(*limb);
            *limb = (wide / u128::from(LIMB_POWER)) as u64;
            remainder = (wide as u64).wrapping_sub(limb.wrapping_mul(LIMB_POWER));
        }
        (groups[count], count) = (remainder, count + 1);
    }
    push_unsigned(out, x[0]);
    groups[..count].iter().rev().for_each(|&group| push_padded(out, group, LIMB_DIGITS));
}

#[cfg(test)]
mod tests {
    use num_bigint::{BigInt, BigUint};
    use num_integer::Integer as _;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn conversions_match_big_integers() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for ell in ["2", "2^64-59", "2^64+13", "2^127-1", "2^1024-105"] {
            let ell: ptx_templates::Ell = ell.parse().unwrap();
            let (divisor, modulus) = (Divisor::new(&ell), BigInt::from(ell.value().clone()));
            for _ in 0..2000 {
                let power = BigUint::from([2u8, 10, 77][rng.random_range(0..3)]);
                let value: BigInt =
                    BigInt::from(power.pow(rng.random_range(0..400))) - rng.random_range(0..3);
                let value: BigInt = if rng.random() { -value } else { value };
                let (mut limbs, mut text) = (Vec::new(), Vec::new());
                Integer::parse(value.to_string().as_bytes())
                    .unwrap()
                    .push_residue(&divisor, &mut limbs);
                push_limbs(&mut text, &limbs);
                assert_eq!(text, value.mod_floor(&modulus).to_string().as_bytes(), "{value}");
            }
        }
    }

    #[test]
    fn the_fast_way_stops_at_every_byte_that_is_no_digit() {
        for (length, end) in (0..=10).flat_map(|length| (0..=255).map(move |end| (length, end))) {
            let text = [&b"9081726354"[..length], &[end], b"\xff9999999999"].concat();
            let (digits, rest) =
                text.split_at(text.iter().take(9).take_while(|b| b.is_ascii_digit()).count());
            let value = str::from_utf8(digits).unwrap().parse().ok();
            assert_eq!(short_unsigned(&text), value.map(|value| (value, rest)));
        }
    }

    #[test]
    fn only_whole_reals_are_integers() {
        for (text, value) in [
            ("3.0", 3),
            ("1e3", 1000),
            ("+2.50D+1", 25),
            ("1200e-2", 12),
            ("7.", 7),
            (".0e99999999999999", 0),
        ] {
            assert_eq!(Integer::parse(text.as_bytes()).unwrap().magnitude(), Some(value), "{text}");
        }
        for text in [
            "", "-", ".", "1e", "e3", "10.5", "1e-1", "1.0.0", "1/2", "nan", "0x10", "--1",
            "1e10000",
        ] {
            assert!(Integer::parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
