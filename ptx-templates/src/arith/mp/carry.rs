//! Carry propagation, within a lane and from lane to lane.

use crate::{
    arith::{Digits, Sums, Team},
    ptx::{Compare, Function, Reg, S32, S64},
};

/// x = digit + 2^32·rest, with a signed digit.
pub(super) fn split_digit(f: &mut Function, x: Reg<S64>) -> [Reg<S32>; 2] {
    let rounded = f.add(x, 1 << 31);
    let rest = f.shift_right(rounded, 32);
    [f.convert(x), f.convert(rest)]
}

/// Adds `carry` at the lane's lowest place, and leaves in it what goes out at the top.
fn ripple(f: &mut Function, sums: &[Reg<S64>], digits: &Digits, carry: Reg<S32>) {
    for (&sum, &out) in sums.iter().zip(&digits.0) {
        let total = f.mul_add_wide(carry, 1, sum);
        let [digit, rest] = split_digit(f, total);
        f.assign(out, digit);
        f.assign(carry, rest);
    }
}

/// The digits of Σ sum_i 2^(32 i), for sums below 2^63 - 2^33 in absolute value. What leaves the
/// element's top is dropped: it is zero for a value within the plan's capacity.
pub(super) fn carry(f: &mut Function, team: &Team, sums: &Sums) -> Digits {
    f.comment("Propagate the carries.");
    let digits = Digits((0..sums.0.len()).map(|i| f.variable(&format!("digit{i}"), 0)).collect());
    let carry = f.variable("carry", 0);
    ripple(f, &sums.0, &digits, carry);
    if team.shape.lanes == 1 {
        return digits;
    }
    // A carry moves up a lane in each round, and nearly always dies in the first.
    let lowest = f.compare(team.part, Compare::Equal, 0);
    let pass_up = |f: &mut Function| {
        let from_below = f.read_lower(carry, 1);
        let incoming = f.select(lowest, 0, from_below);
        f.assign(carry, incoming);
        let pending = f.compare(carry, Compare::Unequal, 0);
        f.in_any_lane(pending)
    };
    f.repeat_while("carries", pass_up, |f| {
        let widened: Vec<_> = digits.0.iter().map(|&digit| f.convert(digit)).collect();
        ripple(f, &widened, &digits, carry);
    });
    digits
}
