//! Conversion between values in [0, l) and a plan's number system.

use ptx_templates::{
    Plan,
    plan::{Rns, System},
};

use crate::limbs::{self, Divisor, MAX_WIDE_LIMBS};

/// Converts one element at a time. An element is `plan.n()` words: residues below 2^k, not
/// necessarily below their moduli, or a multi-precision integer in two's complement.
#[derive(Clone, Debug)]
pub(crate) struct Codec {
    divisor: Divisor,
    rns: Option<RnsTables>,
}

#[derive(Clone, Debug)]
struct RnsTables {
    bits: u32,
    leading_bits: u32,
    moduli: Vec<Modulus>,
    inverse_cofactors: Vec<u64>,
    /// The limbs of |P_i|_l for each i, then of |-P|_l.
    multiplicands: Vec<u64>,
}

/// p = 2^bits - offset.
#[derive(Clone, Copy, Debug)]
struct Modulus {
    p: u64,
    offset: u64,
    bits: u32,
}

impl Modulus {
    fn reduce(self, mut x: u128) -> u64 {
        while x >> self.bits != 0 {
            x = (x >> self.bits) * u128::from(self.offset) + (x & ((1 << self.bits) - 1));
        }
        let x = x as u64;
        if x >= self.p { x - self.p } else { x }
    }
}

impl RnsTables {
    fn new(rns: &Rns, length: usize) -> Self {
        let basis = &rns.basis;
        let modulus = |(&p, offset)| Modulus { p, offset, bits: basis.bits };
        let mut multiplicands = vec![0; rns.multiplicands.len() * length];
        for (out, multiplicand) in multiplicands.chunks_mut(length).zip(&rns.multiplicands) {
            limbs::assign(out, &multiplicand.value);
        }
        Self {
            bits: basis.bits,
            leading_bits: basis.leading_bits(),
            moduli: basis.moduli.iter().zip(basis.offsets()).map(modulus).collect(),
            inverse_cofactors: rns.inverse_cofactors.clone(),
            multiplicands,
        }
    }

    /// Σ γ_i |P_i|_l + α |-P|_l, in two limbs more than `l`.
    fn combine(&self, residues: &[u64], sum: &mut [u64]) {
        let mut multiplicands = self.multiplicands.chunks(sum.len() - 2);
        let mut scaled_alpha = 1 << (self.leading_bits - 1);
        let factors = self.moduli.iter().zip(&self.inverse_cofactors);
        for ((&x, (modulus, &inverse)), row) in residues.iter().zip(factors).zip(&mut multiplicands)
        {
            let gamma = modulus.reduce(u128::from(x) * u128::from(inverse));
            scaled_alpha += gamma >> (self.bits - self.leading_bits);
            limbs::add_product(sum, row, gamma);
        }
        multiplicands
            .for_each(|row| limbs::add_product(sum, row, scaled_alpha >> self.leading_bits));
    }
}

impl Codec {
    pub fn new(plan: &Plan) -> Self {
        let rns = match plan.system() {
            System::Rns(rns) => Some(RnsTables::new(rns, plan.ell().limbs())),
            System::Mp(_) => None,
        };
        Self { divisor: Divisor::new(plan.ell()), rns }
    }

    /// Residues come out below their moduli.
    pub fn encode(&self, value: &[u64], element: &mut [u64]) {
        match &self.rns {
            Some(rns) => {
                for (residue, modulus) in element.iter_mut().zip(&rns.moduli) {
                    let step = |high: u64, &limb: &u64| {
                        modulus.reduce(u128::from(high) << 64 | u128::from(limb))
                    };
                    *residue = value.iter().rev().fold(0, step);
                }
            }
            None => {
                element.fill(0);
                element[..value.len()].copy_from_slice(value);
            }
        }
    }

    /// Takes any element within the plan's capacity, reduced or not.
    pub fn decode(&self, element: &[u64], value: &mut [u64]) {
        let mut wide = [0; MAX_WIDE_LIMBS];
        if let Some(rns) = &self.rns {
            let sum = &mut wide[..value.len() + 2];
            rns.combine(element, sum);
            return self.divisor.remainder(sum, value);
        }
        let magnitude = &mut wide[..element.len()];
        let negative = element[element.len() - 1] >> 63 == 1;
        for (out, &word) in magnitude.iter_mut().zip(element) {
            *out = if negative { !word } else { word };
        }
        limbs::add_product(magnitude, &[1], negative.into());
        self.divisor.remainder(magnitude, value);
        if negative {
            self.divisor.negate(value);
        }
    }
}
