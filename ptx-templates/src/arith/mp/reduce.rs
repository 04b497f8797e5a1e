//! Reduction modulo `l` by a precomputed inverse. [`Mp`] has the bound.

use super::carry::{carry, split_digit};
use crate::{
    Plan,
    arith::{Digits, Sums, Team, minus_ell},
    plan::Mp,
    ptx::{Function, Reg, S64},
};

/// Replaces x by x - q l.
pub(super) fn reduce(f: &mut Function, (plan, mp): (&Plan, &Mp), team: &Team, x: &Digits) {
    f.comment(format!("q = (x / 2^{0}) (2^{0} / l); x -= q l.", mp.shift));
    let window = window(f, mp, team, x);
    let quotient = f.mul_high(window, mp.inverse as i64);
    f.name("q", quotient);
    let sums = Sums(x.0.iter().map(|&digit| f.convert(digit)).collect());
    for (shift, factor) in split_digit(f, quotient).into_iter().enumerate() {
        let multiple = minus_ell(f, plan, team, shift);
        sums.addmul(f, &multiple, factor);
    }
    let reduced = carry(f, team, &sums);
    x.0.iter().zip(reduced.0).for_each(|(&old, new)| f.assign(old, new));
}

/// x / 2^shift. It fits a word, so digits above the next three only add multiples of 2^64.
fn window(f: &mut Function, mp: &Mp, team: &Team, x: &Digits) -> Reg<S64> {
    let (first, below) = (mp.shift as usize / 32, mp.shift as u32 % 32);
    let digit = |f: &mut Function, index: usize| -> Reg<S64> {
        let digit = team.broadcast(f, &x.0, index);
        f.convert(digit)
    };
    let lowest = digit(f, first);
    let window = f.shift_right(lowest, below);
    for (index, place) in [(first + 1, 32 - below), (first + 2, 64 - below)] {
        if index < 2 * mp.words && place < 64 {
            let next = digit(f, index);
            let placed = f.shift_left(next, place);
            f.increase(window, placed);
        }
    }
    f.name("window", window)
}
