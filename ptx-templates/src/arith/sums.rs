//! The inner loop's arithmetic: one multiply-add for each digit.

use super::Team;
use crate::ptx::{Function, Reg, S32, S64, Value};

/// The most that the coefficients under one `Sums` may add up to, in absolute value. Digits are at
/// most 2^31, so a sum stays within 2^62. The layout cuts heavier rows into pieces.
pub const MAX_PIECE_NORM: u64 = 1 << 31;

/// A lane's share of an element.
pub(crate) struct Digits(pub Vec<Reg<S32>>);

/// A lane's share of a linear combination of elements.
pub(crate) struct Sums(pub Vec<Reg<S64>>);

impl Sums {
    pub fn zero(f: &mut Function, team: &Team) -> Self {
        Self((0..team.digits()).map(|digit| f.variable(&format!("sum{digit}"), 0)).collect())
    }

    /// sums += coefficient · element.
    ///
    /// The assembler fuses each product and sum to one instruction. Given a run of `mad.wide` in
    /// their place, it takes them apart into twice as many.
    pub fn addmul(&self, f: &mut Function, element: &Digits, coefficient: impl Into<Value<S32>>) {
        let coefficient = coefficient.into();
        for (&sum, &digit) in self.0.iter().zip(&element.0) {
            let product = f.mul_wide(digit, coefficient);
            f.increase(sum, product);
        }
    }

    pub fn add(&self, f: &mut Function, other: &Self) {
        self.0.iter().zip(&other.0).for_each(|(&sum, &more)| f.increase(sum, more));
    }

    pub fn map(
        &self,
        f: &mut Function,
        each: impl Fn(&mut Function, Reg<S64>) -> Reg<S64>,
    ) -> Self {
        Self(self.0.iter().map(|&sum| each(f, sum)).collect())
    }
}
