//! Reduction modulo `l` without leaving RNS: the paper's Algorithm 1, and its tight form.

use super::fold::{fold_double, fold_triple};
use crate::{
    Reduction,
    arith::Team,
    plan::{BIAS, Multiplicand, Rns},
    ptx::{Function, Reg, U32, U64, Value},
};

/// A sum of at most 35 products of words, and one word.
type Triple = [Reg<U64>; 3];

/// The sums that the digits γ_i and α go into.
struct Combination<'a> {
    team: &'a Team,
    /// One for each of the lane's residues.
    z: Vec<Triple>,
    /// 2^64 q, for the tight reduction.
    quotient: Option<Triple>,
}

fn triple(f: &mut Function, name: &str, first: u64) -> Triple {
    [("low", first), ("high", 0), ("top", 0)]
        .map(|(word, value)| f.variable(&format!("{name}_{word}"), value))
}

impl Combination<'_> {
    /// z += digit · (the constant with these residues).
    fn add(&self, f: &mut Function, digit: Reg<U64>, description: String, residues: &[u64]) {
        let own = self.team.constant(f, description, residues.to_vec());
        self.z.iter().zip(own).for_each(|(&z, residue)| f.accumulate_triple(z, digit, residue));
    }

    fn add_multiplicand(&self, f: &mut Function, digit: Reg<U64>, name: &str, r: &Multiplicand) {
        self.add(f, digit, format!("({name} mod l) mod p_j"), &r.residues);
        if let Some(quotient) = self.quotient {
            f.accumulate_triple(quotient, digit, r.fraction.into());
        }
    }
}

/// Replaces the biased `words` of x by those of a small z = x (mod l).
pub(super) fn reduce(
    f: &mut Function,
    rns: &Rns,
    team: &Team,
    words: &[Reg<U64>],
    c: &[Value<U64>],
) {
    let (n, s) = (rns.basis.moduli.len(), rns.basis.leading_bits());
    let gammas = gammas(f, rns, team, words, c);

    f.comment("z = sum of gamma_i (P_i mod l) + alpha (-P mod l), alpha rounded to nearest.");
    let combination = Combination {
        team,
        z: (0..words.len()).map(|j| triple(f, &format!("z{j}"), BIAS)).collect(),
        quotient: (rns.reduction == Reduction::Tight).then(|| triple(f, "q", 0)),
    };
    let scaled_alpha = f.variable::<U32>("scaled_alpha", 1 << (s - 1));
    for (i, multiplicand) in rns.multiplicands[..n].iter().enumerate() {
        let gamma = team.broadcast(f, &gammas, i);
        let [_, high] = f.split::<U32>(gamma);
        let leading = f.shift_right(high, 32 - s);
        f.increase(scaled_alpha, leading);
        combination.add_multiplicand(f, gamma, &format!("P_{}", i + 1), multiplicand);
    }
    let alpha = f.shift_right(scaled_alpha, s);
    let alpha = f.convert(alpha);
    f.name("alpha", alpha);
    combination.add_multiplicand(f, alpha, "-P", &rns.multiplicands[n]);

    if let Some([_, low, high]) = combination.quotient {
        f.comment("z -= q l.");
        combination.add(f, low, "-l mod p_j".into(), &rns.minus_ell[0]);
        if rns.has_long_quotient() {
            combination.add(f, high, "-2^64 l mod p_j".into(), &rns.minus_ell[1]);
        }
    }
    for ((&word, &z), &c) in words.iter().zip(&combination.z).zip(c) {
        let folded = fold_triple(f, z, c);
        f.assign(word, folded);
    }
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
