//! The square matrix B = A·U whose powers a round takes.
//!
//! Whatever U is, B·w = A·(U·w), so a poor U costs samples and never makes a wrong one. A good one
//! has rank(A·U·A) near rank(A), which leaves B few nilpotent blocks of size above 1.

use spmv_runtime::{Matrix, Vectors};

use crate::{
    error::Result,
    random::Random,
    structure::Survey,
    system::{System, entries},
};

/// Signed permutations in a mixing factor. Odd, or the factor would be singular modulo 2.
pub(crate) const MIXING_WEIGHT: usize = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Preconditioner {
    /// U only pads A to a square.
    Padding,
    /// U moves the pivots of a [`Survey`] to the diagonal, and drops the other columns.
    Pivots,
    /// U is a product of this many random sparse factors.
    Mixing(usize),
}

impl Preconditioner {
    /// Enough for U to be dense at any size.
    pub const MAX_FACTORS: usize = 9;

    /// What to try when this one has failed.
    pub fn stronger(self) -> Self {
        match self {
            Self::Mixing(factors) => Self::Mixing((factors + 1).min(Self::MAX_FACTORS)),
            _ => Self::Mixing(1),
        }
    }

    /// How many products by [`Square::matrix`] make one by B.
    pub fn stride(self) -> usize {
        if let Self::Mixing(factors) = self { factors + 1 } else { 1 }
    }
}

/// B, in the form that an operator takes.
pub(crate) struct Square {
    /// Its power `stride` acts as B on the first [`System::side`] coordinates. With mixing factors
    /// it is a cycle of blocks, each of which hands its vector to the next: multiplied out, B would
    /// be far heavier.
    pub matrix: Matrix,
    pub stride: usize,
    /// The side of `matrix` once it is padded.
    pub dimension: usize,
    /// The factors of U, in the order in which they act.
    factors: Vec<Matrix>,
}

impl Square {
    pub fn new(
        system: &System,
        preconditioner: Preconditioner,
        mut random: Random,
    ) -> Result<Self> {
        let (a, side, stride) = (&system.matrix, system.side(), preconditioner.stride());
        let dimension = side * stride;
        let (matrix, factors) = match preconditioner {
            Preconditioner::Padding if a.rows().min(a.columns()) > 0 => (a.clone(), Vec::new()),
            Preconditioner::Padding => (Matrix::from_triples(side, side, [])?, Vec::new()),
            Preconditioner::Pivots => {
                let (pairs, mut places) = (Survey::new(system).pairs, vec![None; side]);
                pairs.iter().for_each(|&(row, column)| places[column] = Some(row));
                let moved = entries(a).filter_map(|(i, j, value)| Some((i, places[j]?, value)));
                let u = pairs.iter().map(|&(row, column)| (column, row, 1));
                let u = Matrix::from_triples(side, side, u)?;
                (Matrix::from_big_triples(side, side, moved)?, vec![u])
            }
            Preconditioner::Mixing(count) => {
                let factors = (0..count).map(|_| mixing_factor(side, &mut random));
                let factors = factors.collect::<Result<Vec<_>>>()?;
                let blocks = factors.iter().chain([a]).enumerate().flat_map(|(from, block)| {
                    let (top, left) = ((from + 1) % stride * side, from * side);
                    entries(block).map(move |(i, j, value)| (top + i, left + j, value))
                });
                (Matrix::from_big_triples(dimension, dimension, blocks)?, factors)
            }
        };
        Ok(Self { matrix, stride, dimension, factors })
    }

    /// U·w, over the columns of M: zero on the dense ones.
    pub fn lift(&self, system: &System, mut w: Vectors) -> Result<Vectors> {
        w.resize(system.side());
        for factor in &self.factors {
            w = factor.reference_product(&w)?;
        }
        w.resize(system.matrix.columns());
        w.resize(system.unknowns());
        Ok(w)
    }
}

fn mixing_factor(side: usize, random: &mut Random) -> Result<Matrix> {
    let mut triples = Vec::with_capacity(MIXING_WEIGHT * side);
    for _ in 0..MIXING_WEIGHT {
        let order = random.permutation(side).into_iter().enumerate();
        triples.extend(order.map(|(row, column)| (row, column, random.sign())));
    }
    Ok(Matrix::from_triples(side, side, triples)?)
}
