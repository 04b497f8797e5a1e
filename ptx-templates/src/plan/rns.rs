//! The choice of an RNS basis and reduction, and the reduction's tables.

use num_bigint::BigUint;

use super::{Basis, basis::word, growth};
use crate::{Ell, Error, Options, Reduction};

/// An RNS basis with the tables that reduce modulo `l` in it.
///
/// With γ_i = x_i / P_i mod p_i and α the integer nearest to Σ γ_i / p_i, x = Σ γ_i P_i - α P.
/// `bernstein` returns z = Σ γ_i |P_i|_l + α |-P|_l, and `tight` returns z - q l.
#[derive(Clone, Debug)]
pub struct Rns {
    pub basis: Basis,
    pub reduction: Reduction,
    /// 1 / P_i mod p_i.
    pub inverse_cofactors: Vec<u64>,
    /// |P_i|_l for each γ_i, then |-P|_l for α.
    pub multiplicands: Vec<Multiplicand>,
    /// The residues of -l and of -2^k l, for the two words of q.
    pub minus_ell: [Vec<u64>; 2],
    pub(super) reduced_bound: BigUint,
    pub(super) capacity: BigUint,
}

/// A constant R in [0, l).
#[derive(Clone, Debug)]
pub struct Multiplicand {
    pub value: BigUint,
    pub residues: Vec<u64>,
    /// ⌊2^k R / l⌋. The tight reduction's q is (Σ digit · fraction) >> k.
    pub fraction: u64,
}

/// `bernstein`: γ_i < 2^k, α <= n and each R < l, so z < n 2^k l.
/// `tight`: each of the n fractions under a γ_i errs by less than 1, and so do the one under α and
/// the final shift, so 0 <= z - q l < (n + 2) l.
fn reduced_bound(ell: &Ell, basis: &Basis, reduction: Reduction) -> BigUint {
    let n = basis.moduli.len();
    match reduction {
        Reduction::Bernstein => (ell.value() * n) << basis.bits,
        Reduction::Tight => ell.value() * (n + 2),
    }
}

impl Rns {
    pub(super) fn choose(
        ell: &Ell,
        row_norm: u64,
        options: &Options,
        bits: u32,
    ) -> Result<Self, Error> {
        let is_sound = |basis: &Basis, reduction| {
            reduced_bound(ell, basis, reduction) * growth(row_norm) <= basis.capacity()
        };
        let leanest = options.reduction.unwrap_or(Reduction::Tight);
        let mut sound = Basis::growing(bits).skip_while(|basis| !is_sound(basis, leanest));
        let basis = sound
            .find(|basis| basis.moduli.len() >= options.n.unwrap_or(0))
            .expect("the product of the primes below 2^24 exceeds any bound");
        match options.n {
            Some(n) if n < basis.moduli.len() => Err(Error::TooFewModuli {
                n,
                smallest: basis.moduli.len(),
                ell_bits: ell.bits(),
                row_norm,
                with: match leanest {
                    Reduction::Bernstein => " with the bernstein reduction",
                    Reduction::Tight => "",
                },
            }),
            Some(_) if options.reduction.is_none() && is_sound(&basis, Reduction::Bernstein) => {
                Ok(Self::new(ell, basis, Reduction::Bernstein))
            }
            _ => Ok(Self::new(ell, basis, leanest)),
        }
    }

    /// Whether q may need a second word: it is at most the sum of the γ_i's fractions, plus n for α.
    pub(crate) fn has_long_quotient(&self) -> bool {
        let n = self.basis.moduli.len();
        let most: u128 = self.multiplicands[..n].iter().map(|r| u128::from(r.fraction) + 1).sum();
        most >> self.basis.bits != 0
    }

    fn new(ell: &Ell, basis: Basis, reduction: Reduction) -> Self {
        let l = ell.value();
        let cofactors: Vec<BigUint> = basis.moduli.iter().map(|&p| &basis.product / p).collect();
        let inverse = |(cofactor, &p): (&BigUint, &u64)| {
            word(&(cofactor % p).modinv(&p.into()).expect("the moduli are distinct primes"))
        };
        let minus_product = l - &basis.product % l;
        let multiplicand = |value: &BigUint| {
            let value = value % l;
            let fraction = word(&((&value << basis.bits) / l));
            Multiplicand { residues: basis.residues(&value), fraction, value }
        };
        Self {
            reduction,
            inverse_cofactors: cofactors.iter().zip(&basis.moduli).map(inverse).collect(),
            multiplicands: cofactors.iter().chain([&minus_product]).map(multiplicand).collect(),
            minus_ell: [basis.negated_residues(l), basis.negated_residues(&(l << basis.bits))],
            reduced_bound: reduced_bound(ell, &basis, reduction),
            capacity: basis.capacity(),
            basis,
        }
    }
}
