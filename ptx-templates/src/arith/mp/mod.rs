//! The end of a row in multi-precision.

mod carry;
mod reduce;

use super::{Digits, Sums, Team};
use crate::{
    Plan,
    plan::Mp,
    ptx::{Function, Pred, Reg},
};

pub(super) fn finish(
    f: &mut Function,
    system: (&Plan, &Mp),
    team: &Team,
    sums: &Sums,
    reduce: Reg<Pred>,
) -> Digits {
    let digits = carry::carry(f, team, sums);
    f.when("reduce", reduce, |f| reduce::reduce(f, system, team, &digits));
    digits
}
