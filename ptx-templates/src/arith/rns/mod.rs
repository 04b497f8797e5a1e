//! The end of a row in RNS.
//!
//! Between the steps a residue x is a *biased* word: any unsigned word congruent to x + `BIAS`.

mod fold;
mod reduce;

use super::{Digits, Sums, Team};
use crate::{
    plan::{BIAS, Rns},
    ptx::{Function, Pred, Reg},
};

pub(super) fn finish(
    f: &mut Function,
    rns: &Rns,
    team: &Team,
    sums: &Sums,
    reduce: Reg<Pred>,
) -> Digits {
    f.comment("Fold each pair of sums to one word modulo p_j = 2^64 - c_j.");
    let offsets = team.constant(f, "c_j", rns.basis.offsets().collect());
    let pairs = sums.0.chunks(2).zip(&offsets).enumerate();
    let words: Vec<_> = pairs
        .map(|(j, (pair, &c))| {
            let word = fold::fold_sums(f, [pair[0], pair[1]], c);
            f.name(format!("x{j}"), word)
        })
        .collect();
    f.when("reduce", reduce, |f| reduce::reduce(f, rns, team, &words, &offsets));

    f.comment("Back to signed digits.");
    let digits = words.iter().flat_map(|&word| {
        let flipped = f.xor(word, BIAS);
        f.split(flipped)
    });
    Digits(digits.collect())
}
