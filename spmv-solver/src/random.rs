//! Every random choice, as a function of the seed, the round and its purpose alone.
//!
//! Checkpoints do not store what can be drawn again, so a change here is a change of their format.

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spmv_runtime::{Matrix, Vectors};

use crate::{error::Result, round::Round, system::System};

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Start = 0,
    Projection = 1,
    Preconditioner = 2,
    Combination = 3,
    SequenceCheck = 4,
    GeneratorCheck = 5,
    EvaluationCheck = 6,
}

pub(crate) struct Random(pub ChaCha8Rng);

impl Random {
    pub fn new(seed: u64, round: &Round, purpose: Purpose) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream((round.number as u64) << 8 | purpose as u64);
        Self(rng)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    pub fn sign(&mut self) -> i32 {
        [1, -1][self.below(2)]
    }

    pub fn permutation(&mut self, length: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..length).collect();
        (1..length).for_each(|at| order.swap(at, self.below(at + 1)));
        order
    }

    pub fn uniform(&mut self, system: &System, length: usize, width: usize) -> Vectors {
        Vectors::random(&system.ell, length, width, self.0.next_u64())
    }

    /// The n vectors Z, over the columns of M, from which a round starts with Y = M·Z.
    ///
    /// A sampling round has them uniform. The direct round picks out the dense columns, and goes
    /// on with entries so small that a value of Y is one digit to Horner's rule.
    pub fn start(&mut self, system: &System, round: &Round) -> Result<Vectors> {
        const SMALL: usize = 1 << 14;
        let (n, columns) = (round.blocks.n, system.matrix.columns());
        if round.sampling {
            return Ok(self.uniform(system, system.unknowns(), n));
        }
        let mut words = Vec::with_capacity(system.unknowns() * n * system.field.limbs());
        for (row, vector) in (0..system.unknowns()).flat_map(|row| (0..n).map(move |j| (row, j))) {
            words.extend(system.field.small(if row < columns && vector >= system.dense.width() {
                self.below(2 * SMALL) as i64 - SMALL as i64
            } else {
                (row == columns + vector).into()
            }));
        }
        system.vectors(n, words)
    }

    /// The m projections X, as rows. They cover more coordinates the likelier a miss is.
    pub fn projection(&mut self, system: &System, round: &Round) -> Result<Matrix> {
        const ENTRIES_PER_SPARSE_ROW: usize = 32;
        let (m, length) = (round.blocks.m, system.matrix.rows().max(1));
        let entries: Vec<_> = if round.misses > 0 {
            (0..m * length).map(|at| (at / length, at % length, self.below(3) as i32 - 1)).collect()
        } else if round.sampling || system.thin {
            (0..3 * length).map(|at| (self.below(m), at / 3, self.sign())).collect()
        } else {
            // What B sends to zero at once stays on its coordinate, so X must look there.
            let (idle, count) = (system.idle_coordinates(), m * ENTRIES_PER_SPARSE_ROW);
            let watched = idle.iter().rev().take(count).enumerate().map(|(at, &i)| (at % m, i, 1));
            let drawn = (0..count).map(|at| (at % m, self.below(length), self.sign()));
            drawn.filter(|entry| idle.binary_search(&entry.1).is_err()).chain(watched).collect()
        };
        Ok(Matrix::from_triples(m, length, entries)?)
    }
}
