//! The arithmetic that every kernel shares.
//!
//! An element is `2n` signed 32-bit digits, spread over the lanes of a [`Team`]. A row is summed
//! digit by digit into 64-bit [`Sums`], with no modular arithmetic and no carries. Only
//! [`finish`], once for each row, depends on the number system.

mod across;
mod mp;
mod rns;
mod shape;
mod sums;
mod team;

pub use shape::Shape;
pub use sums::MAX_PIECE_NORM;
pub(crate) use {
    sums::{Digits, Sums},
    team::Team,
};

use crate::{
    Plan,
    plan::System,
    ptx::{Function, Pred, Reg},
};

/// Turns sums back into an element, and reduces it modulo `l` if `reduce` holds.
///
/// The whole warp must get here, with the same `reduce`.
pub(crate) fn finish(
    f: &mut Function,
    plan: &Plan,
    team: &Team,
    sums: &Sums,
    reduce: Reg<Pred>,
) -> Digits {
    match plan.system() {
        System::Rns(system) => rns::finish(f, system, team, sums, reduce),
        System::Mp(system) => mp::finish(f, (plan, system), team, sums, reduce),
    }
}

/// The lane's digits of -l·2^(32·shift), where only multi-precision takes a shift.
pub(crate) fn minus_ell(f: &mut Function, plan: &Plan, team: &Team, shift: usize) -> Digits {
    let mut digits = vec![0; shift];
    digits.extend(plan.to_digits(&-num_bigint::BigInt::from(plan.ell().value().clone())));
    digits.push(0);
    let word = |pair: &[i32]| u64::from(pair[0] as u32) | u64::from(pair[1] as u32) << 32;
    let words = digits.chunks_exact(2).map(word).collect();
    let words = team.constant(f, format!("digits of -l, {shift} places up"), words);
    let halves = words.into_iter().flat_map(|word| {
        let word = f.variable("minus_ell", word);
        f.split(word)
    });
    Digits(halves.collect())
}
