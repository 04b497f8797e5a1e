//! Dense elimination on big integers, as a judge of the solver's answers.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Zero};
use spmv_runtime::{Ell, Matrix, Vectors};
use spmv_solver::{Count, Error};

use crate::harness::Run;

/// A matrix modulo `l`, by rows.
#[derive(Clone)]
pub struct Dense {
    ell: BigUint,
    columns: usize,
    rows: Vec<Vec<BigUint>>,
}

impl Dense {
    pub fn of_matrix(matrix: &Matrix, ell: &Ell) -> Self {
        let (columns, modulus) = (matrix.columns(), BigInt::from(ell.value().clone()));
        let mut rows = vec![vec![BigInt::ZERO; columns]; matrix.rows()];
        for (i, row) in rows.iter_mut().enumerate() {
            matrix.row(i).for_each(|(j, value)| row[j] += value);
        }
        matrix.large_entries().for_each(|(i, j, value)| rows[i][j] += value);
        let residue = |value: &BigInt| value.mod_floor(&modulus).into_parts().1;
        let rows = rows.iter().map(|row| row.iter().map(residue).collect()).collect();
        Self { ell: ell.value().clone(), columns, rows }
    }

    pub fn of_vectors(vectors: &Vectors) -> Self {
        let rows = vectors.to_values().chunks(vectors.width()).map(<[_]>::to_vec).collect();
        Self { ell: vectors.ell().value().clone(), columns: vectors.width(), rows }
    }

    pub fn beside(mut self, other: &Self) -> Self {
        self.rows.iter_mut().zip(&other.rows).for_each(|(row, more)| row.extend(more.clone()));
        Self { columns: self.columns + other.columns, ..self }
    }

    pub fn transpose(&self) -> Self {
        let column = |j: usize| self.rows.iter().map(|row| row[j].clone()).collect();
        let rows = (0..self.columns).map(column).collect();
        Self { ell: self.ell.clone(), columns: self.rows.len(), rows }
    }

    fn times(&self, other: &Self) -> Vec<Vec<BigUint>> {
        assert_eq!(self.columns, other.rows.len());
        let dot = |row: &[BigUint], j: usize| {
            row.iter().zip(&other.rows).map(|(a, b)| a * &b[j]).sum::<BigUint>() % &self.ell
        };
        self.rows.iter().map(|row| (0..other.columns).map(|j| dot(row, j)).collect()).collect()
    }

    fn rank(&self) -> usize {
        let (mut rows, ell) = (self.rows.clone(), &self.ell);
        for j in 0..self.columns {
            let Some(at) = rows.iter().position(|row| !row[j].is_zero()) else { continue };
            let pivot = rows.swap_remove(at);
            for row in rows.iter_mut().filter(|row| !row[j].is_zero()) {
                let factor = ell - &row[j];
                for (x, y) in row.iter_mut().zip(&pivot).skip(j) {
                    *x = (&*x * &pivot[j] + y * &factor) % ell;
                }
            }
        }
        self.rows.len() - rows.len()
    }

    /// Asserts that `run` found as much of the kernel as `count` asks for.
    #[track_caller]
    pub fn expect_kernel(&self, count: Count, run: Run, case: &str) {
        let dimension = self.columns - self.rank();
        let expected =
            if let Count::AtMost(most) = count { most.min(dimension) } else { dimension };
        let x = match run.result {
            Err(Error::NoSolution(_)) if expected == 0 => return,
            Err(error) => panic!("{case}: {error}, after:\n{}", run.notes),
            Ok(solution) => Self::of_vectors(&solution.to_vectors()),
        };
        assert_eq!((x.columns, x.rank()), (expected, expected), "{case}:\n{}", run.notes);
        assert!(self.times(&x).iter().flatten().all(Zero::is_zero), "{case}");
        for vector in x.transpose().rows {
            assert!(vector.iter().find(|value| !value.is_zero()).unwrap().is_one(), "{case}");
        }
    }

    /// Asserts that `run` solved A·x = b if that can be done, and else said that it cannot.
    #[track_caller]
    pub fn expect_solutions(&self, sides: &Self, run: Run, case: &str) {
        match run.result {
            Ok(x) => {
                assert_eq!(self.times(&Self::of_vectors(&x.to_vectors())), sides.rows, "{case}")
            }
            Err(Error::NoSolution(_)) if self.clone().beside(sides).rank() > self.rank() => {}
            Err(error) => panic!("{case}: {error}, after:\n{}", run.notes),
        }
    }
}
