//! The prime modulus.

use std::{fmt, str::FromStr, sync::Arc};

use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive};

use crate::{Error, prime};

/// A prime `l` of 2 to 1024 bits. Cloning is cheap.
///
/// ```
/// let ell: ptx_templates::Ell = "2^127-1".parse()?;
/// assert_eq!((ell.bits(), ell.limbs()), (127, 2));
/// # Ok::<(), ptx_templates::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ell(Arc<BigUint>);

/// No term of an expression for `l` needs more; the limit keeps `9^999999999` from being computed.
const MAX_TERM_BITS: u64 = 1 << 16;

impl Ell {
    /// The size of the largest supported prime.
    pub const MAX_BITS: u64 = 1024;

    /// Checks the size of `value`, and that it is prime (by the Baillie-PSW test).
    pub fn new(value: BigUint) -> Result<Self, Error> {
        if value.bits() > Self::MAX_BITS {
            return Err(too_large(&format!("has {} bits", value.bits())));
        }
        if prime::is_prime(&value) {
            return Ok(Self::proven(value));
        }
        Err(Error::Ell(match prime::small_factor(&value) {
            _ if value.bits() < 2 => format!("l = {value} is not prime: the smallest l is 2"),
            Some(factor) => format!(
                "l = {value} is composite (divisible by {factor}): use one of its prime factors"
            ),
            None => format!("l = {value} is composite: use one of its prime factors"),
        }))
    }

    pub(crate) fn proven(value: BigUint) -> Self {
        Self(Arc::new(value))
    }

    /// The prime itself.
    pub fn value(&self) -> &BigUint {
        &self.0
    }

    /// Its length in bits.
    pub fn bits(&self) -> u64 {
        self.0.bits()
    }

    /// Its length in 64-bit words.
    pub fn limbs(&self) -> usize {
        self.bits().div_ceil(64) as usize
    }
}

fn too_large(size: &str) -> Error {
    Error::Ell(format!("l {size}: it must be a prime of at most {} bits", Ell::MAX_BITS))
}

/// Takes decimal, hexadecimal after `0x`, and sums of products of powers such as `2^127-1`.
impl FromStr for Ell {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.len() as u64 > MAX_TERM_BITS {
            return Err(too_large(&format!("is written with {} characters", text.len())));
        }
        let text = text.trim().replace("**", "^");
        let (mut sum, mut rest) = (BigInt::ZERO, text.as_str());
        loop {
            let unsigned = rest.strip_prefix(['+', '-']).unwrap_or(rest);
            let (term, after) =
                unsigned.split_at(unsigned.find(['+', '-']).unwrap_or(unsigned.len()));
            let value = BigInt::from(product(term, &text)?);
            sum += if rest.starts_with('-') { -value } else { value };
            rest = after;
            if rest.is_empty() {
                break;
            }
        }
        Self::new(sum.try_into().map_err(|_| Error::Ell("l is negative: use a prime".into()))?)
    }
}

fn product(term: &str, whole: &str) -> Result<BigUint, Error> {
    let mut product = BigUint::one();
    for factor in term.split('*') {
        let (base, exponent) = factor.split_once('^').unwrap_or((factor, "1"));
        let (base, exponent) = (number(base, whole)?, number(exponent, whole)?);
        let exponent = exponent
            .to_u32()
            .filter(|&e| product.bits() + base.bits() * u64::from(e) <= 4 * MAX_TERM_BITS)
            .ok_or_else(|| too_large("has a huge power in it"))?;
        product *= base.pow(exponent);
    }
    Ok(product)
}

fn number(text: &str, whole: &str) -> Result<BigUint, Error> {
    let text = text.trim();
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    let (digits, radix) = hex.map_or((text, 10), |digits| (digits, 16));
    BigUint::parse_bytes(digits.as_bytes(), radix).ok_or_else(|| {
        let shown: String = whole.chars().take(60).collect();
        Error::Ell(format!(
            "{shown:?} is not a number: write l in decimal, in hex after 0x, or like 2^127-1"
        ))
    })
}

impl fmt::Display for Ell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_prime_agree() {
        for text in ["65537", "+65_537\n", "0x10001", "2^16+1", "4 * 2**14 + 3 - 2"] {
            assert_eq!(text.parse::<Ell>().unwrap().to_string(), "65537", "{text}");
        }
    }

    #[test]
    fn refusals_name_the_cause() {
        for (text, cause) in [
            ("", "not a number"),
            ("12 7", "not a number"),
            ("2^127-", "not a number"),
            ("2^2^2+1", "not a number"),
            ("1", "smallest l is 2"),
            ("-7", "negative"),
            ("91", "divisible by 7"),
            ("2^128+1", "composite"),
            ("2^1279-1", "1279 bits"),
            ("9^999999999", "at most 1024 bits"),
        ] {
            let message = text.parse::<Ell>().unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
