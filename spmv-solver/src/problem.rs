//! A problem as its user states it.

use spmv_runtime::{Ell, Matrix, Vectors};

use crate::{Error, error::Result};

/// A linear system modulo `l`, square or not.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(crate) matrix: Matrix,
    pub(crate) left: bool,
    pub(crate) extra: Extra,
}

/// The dense columns that go with the matrix.
#[derive(Clone, Debug)]
pub(crate) enum Extra {
    None,
    Maps(Vectors),
    RightHandSides(Vectors),
}

impl Problem {
    /// A·x = 0, for x ≠ 0.
    pub fn kernel(matrix: &Matrix) -> Self {
        Self { matrix: matrix.clone(), left: false, extra: Extra::None }
    }

    /// \[A | S\]·x = 0, for x ≠ 0 and dense columns S such as Schirokauer maps.
    pub fn with_maps(matrix: &Matrix, maps: Vectors) -> Self {
        let extra = if maps.width() == 0 { Extra::None } else { Extra::Maps(maps) };
        Self { extra, ..Self::kernel(matrix) }
    }

    /// A·x = b, for each vector b of `sides`.
    pub fn with_right_hand_sides(matrix: &Matrix, sides: Vectors) -> Self {
        Self { extra: Extra::RightHandSides(sides), ..Self::kernel(matrix) }
    }

    /// The same with x on the left: xᵀ·A = 0, xᵀ·\[A | S\] = 0 or xᵀ·A = bᵀ.
    pub fn left(self) -> Self {
        Self { left: true, ..self }
    }

    /// The number of coordinates of a solution.
    pub fn unknowns(&self) -> usize {
        match &self.extra {
            _ if self.left => self.matrix.rows(),
            Extra::Maps(maps) => self.matrix.columns() + maps.width(),
            _ => self.matrix.columns(),
        }
    }

    /// The matrix that multiplies a solution from the left.
    pub(crate) fn oriented(&self) -> Matrix {
        if self.left { self.matrix.transpose() } else { self.matrix.clone() }
    }

    /// Checks that the dense columns fit the matrix and the prime.
    pub(crate) fn validate(&self, ell: &Ell) -> Result<()> {
        let (rows, columns) = ((self.matrix.rows(), "rows"), (self.matrix.columns(), "columns"));
        let (what, vectors, (needed, unit)) = match &self.extra {
            Extra::None => return Ok(()),
            Extra::Maps(maps) => ("each map", maps, rows),
            Extra::RightHandSides(sides) => {
                ("the right-hand side", sides, if self.left { columns } else { rows })
            }
        };
        Err(Error::Invalid(if vectors.ell() != ell {
            format!("{what} is modulo {}, not modulo {ell}", vectors.ell())
        } else if vectors.len() != needed {
            format!("{what} has {} coordinates, but the matrix has {needed} {unit}", vectors.len())
        } else if vectors.width() == 0 {
            format!("{what} holds no vector")
        } else {
            return Ok(());
        }))
    }
}
