//! Reduction modulo `l` without leaving RNS: the paper's Algorithm 1, and its tight form.

use super::fold::{fold_double, fold_triple};
use crate::{
    Reduction,
    arith::Team,
    plan::{BIAS, Rns},
    ptx::{Function, ProductSum, Reg, U64, Value},
};

/// Replaces the biased `words` of x by those of a small z = x (mod l).
pub(super) fn reduce(
    f: &mut Function,
    rns: &Rns,
    team: &Team,
    words: &[Reg<U64>],
    c: &[Value<U64>],
) {
    let n = rns.basis.moduli.len();
    let gammas = gammas(f, rns, team, words, c);
    let alpha = alpha(f, rns, team, &gammas);
    let quotient =
        (rns.reduction == Reduction::Tight).then(|| quotient(f, rns, team, &gammas, alpha));

    f.comment("z = alpha (-P mod l) + sum of gamma_i (P_i mod l), less q l if there is a q.");
    let z: Vec<ProductSum> =
        (0..words.len()).map(|j| f.product_sum(&format!("z{j}"), BIAS)).collect();
    let add = |f: &mut Function, digit: Reg<U64>, constant: &str, residues: &[u64]| {
        let own = team.constant(f, format!("{constant} mod p_j"), residues.to_vec());
        z.iter().zip(own).for_each(|(&z, residue)| f.add_product(z, digit, residue));
    };
    add(f, alpha, "(-P mod l)", &rns.multiplicands[n].residues);
    if let Some([low, high]) = quotient {
        add(f, low, "-l", &rns.minus_ell[0]);
        if rns.has_long_quotient() {
            add(f, high, "-2^64 l", &rns.minus_ell[1]);
        }
    }
    for (i, multiplicand) in rns.multiplicands[..n].iter().enumerate() {
        let gamma = team.broadcast(f, &gammas, i);
        add(f, gamma, &format!("(P_{} mod l)", i + 1), &multiplicand.residues);
    }
    for ((&word, &z), &c) in words.iter().zip(&z).zip(c) {
        let z = f.total(z);
        let folded = fold_triple(f, z, c);
        f.assign(word, folded);
    }
}

fn alpha(f: &mut Function, rns: &Rns, team: &Team, gammas: &[Reg<U64>]) -> Reg<U64> {
    f.comment("alpha = sum of gamma_i / p_i, from their leading bits and rounded to nearest.");
    let s = rns.basis.leading_bits();
    let own = f.variable("scaled_alpha", 0);
    for &gamma in gammas {
        let leading = f.shift_right(gamma, 64 - s);
        f.increase(own, leading);
    }
    let [scaled] = team.total(f, [own], |f, [sum], [more]| f.increase(sum, more));
    let rounded = f.add(scaled, 1 << (s - 1));
    let alpha = f.shift_right(rounded, s);
    f.name("alpha", alpha)
}

/// The two words of the tight reduction's q.
fn quotient(
    f: &mut Function,
    rns: &Rns,
    team: &Team,
    gammas: &[Reg<U64>],
    alpha: Reg<U64>,
) -> [Reg<U64>; 2] {
    f.comment("q = z / l, from the constants' fractions of l.");
    let n = rns.basis.moduli.len();
    let fractions = rns.multiplicands[..n].iter().map(|constant| constant.fraction).collect();
    let fractions = team.constant(f, "2^64 (P_j mod l) / l", fractions);
    let own = f.product_sum("q", 0);
    gammas.iter().zip(fractions).for_each(|(&gamma, fraction)| f.add_product(own, gamma, fraction));
    let own = f.total(own);
    let scaled = team.total(f, own, Function::increase_triple);
    let [low, high] =
        f.mul_add_double(alpha, rns.multiplicands[n].fraction.into(), [0.into(), 0.into()]);
    let top = f.variable("zero", 0);
    f.increase_triple(scaled, [low, high, top]);
    [f.name("q", scaled[1]), scaled[2]]
}

fn gammas(
    f: &mut Function,
    rns: &Rns,
    team: &Team,
    words: &[Reg<U64>],
    c: &[Value<U64>],
) -> Vec<Reg<U64>> {
    f.comment("gamma_j = x_j / P_j mod p_j.");
    let unbias = |(&inverse, &p): (&u64, &u64)| {
        (u128::from(p - BIAS) * u128::from(inverse) % u128::from(p)) as u64
    };
    let corrections = rns.inverse_cofactors.iter().zip(&rns.basis.moduli).map(unbias).collect();
    let inverses = team.constant(f, "1 / P_j mod p_j", rns.inverse_cofactors.clone());
    let corrections = team.constant(f, "-bias / P_j mod p_j", corrections);
    let gamma = |j: usize| {
        let product = f.mul_add_double(words[j], inverses[j], [corrections[j], 0.into()]);
        let gamma = fold_double(f, product, c[j]);
        f.name(format!("gamma{j}"), gamma)
    };
    (0..words.len()).map(gamma).collect()
}
