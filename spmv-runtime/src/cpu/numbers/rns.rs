//! Residues, one to a word.

use ptx_templates::{Reduction, plan::Rns};

use super::MAX_WORDS;

/// p = 2^bits - offset.
#[derive(Clone, Copy)]
pub(super) struct Modulus {
    pub p: u64,
    pub offset: u64,
    bits: u32,
}

impl Modulus {
    /// A residue of `x` in [0, 2^k), by 2^k = c (mod p).
    #[inline]
    pub fn fold(self, mut x: i128) -> u64 {
        if self.bits == 64 {
            while x >> 64 != 0 {
                x = i128::from((x >> 64) as i64) * i128::from(self.offset as i64)
                    + i128::from(x as u64);
            }
            return x as u64;
        }
        while x >> self.bits != 0 {
            x = (x >> self.bits) * i128::from(self.offset) + (x & ((1 << self.bits) - 1));
        }
        x as u64
    }

    #[inline]
    fn fold_wide(self, Wide { low, high }: Wide) -> u64 {
        // Only 64-bit moduli get past 2^127, and then the sum is below 2^134 and c below 2^12.
        match self.bits {
            64 => {
                let above = u128::from(high * self.offset) << 64;
                let middle = u128::from((low >> 64) as u64) * u128::from(self.offset);
                self.fold((above + middle + u128::from(low as u64)) as i128)
            }
            _ => self.fold(low as i128),
        }
    }
}

/// A sum of products of two words.
#[derive(Clone, Copy)]
struct Wide {
    low: u128,
    high: u64,
}

impl Wide {
    #[inline]
    fn dot(x: &[u64], y: &[u64]) -> Self {
        x.iter().zip(y).fold(Self { low: 0, high: 0 }, |sum, (&x, &y)| {
            let (low, carry) = sum.low.overflowing_add(u128::from(x) * u128::from(y));
            Self { low, high: sum.high + u64::from(carry) }
        })
    }
}

/// The tables of [`Rns`], in the order in which a reduction reads them.
pub(super) struct Residues {
    pub moduli: Vec<Modulus>,
    pub bits: u32,
    leading_bits: u32,
    inverse_cofactors: Vec<u64>,
    /// Under the γ_i and α. Empty for the paper's reduction, which has no q.
    fractions: Vec<u64>,
    /// For each modulus, the residues under the γ_i, α and the two words of q.
    table: Vec<Vec<u64>>,
}

impl Residues {
    pub fn new(rns: &Rns) -> Self {
        let (basis, tight) = (&rns.basis, rns.reduction == Reduction::Tight);
        let modulus = |(&p, offset)| Modulus { p, offset, bits: basis.bits };
        let under_q = rns.minus_ell.iter().filter(|_| tight);
        let terms = rns.multiplicands.iter().map(|term| &term.residues).chain(under_q);
        let column = |j: usize| terms.clone().map(|residues| residues[j]).collect();
        Self {
            moduli: basis.moduli.iter().zip(basis.offsets()).map(modulus).collect(),
            bits: basis.bits,
            leading_bits: basis.leading_bits(),
            inverse_cofactors: rns.inverse_cofactors.clone(),
            fractions: rns
                .multiplicands
                .iter()
                .filter(|_| tight)
                .map(|term| term.fraction)
                .collect(),
            table: (0..basis.moduli.len()).map(column).collect(),
        }
    }

    /// z = Σ γ_i |P_i|_l + α |-P|_l, less q l if the reduction is tight.
    pub fn reduce<'a>(&self, elements: impl Iterator<Item = &'a mut [u64]>) {
        let (n, k, s) = (self.moduli.len(), self.bits, self.leading_bits);
        let digits = &mut [0; MAX_WORDS + 3][..n + 3];
        for element in elements {
            let mut scaled_alpha = 1 << (s - 1);
            let factors = self.moduli.iter().zip(&self.inverse_cofactors);
            for ((gamma, &x), (modulus, &inverse)) in digits.iter_mut().zip(&*element).zip(factors)
            {
                *gamma = modulus.fold_wide(Wide::dot(&[x], &[inverse]));
                *gamma -= if *gamma >= modulus.p { modulus.p } else { 0 };
                scaled_alpha += *gamma >> (k - s);
            }
            digits[n] = scaled_alpha >> s;
            let scaled_q = Wide::dot(digits, &self.fractions);
            let q = scaled_q.low >> k | u128::from(scaled_q.high) << 64;
            (digits[n + 1], digits[n + 2]) = (q as u64 & u64::MAX >> (64 - k), (q >> k) as u64);
            for ((z, modulus), column) in element.iter_mut().zip(&self.moduli).zip(&self.table) {
                *z = modulus.fold_wide(Wide::dot(digits, column));
            }
        }
    }
}
