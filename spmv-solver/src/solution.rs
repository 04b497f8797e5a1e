//! The answer.

use std::{
    io::{self, Write},
    ops::Range,
};

use rayon::prelude::*;
use spmv_runtime::{Ell, Vectors};

use crate::sparse::Sparse;

/// Verified solutions: independent kernel vectors, each scaled so that its first nonzero is 1, or
/// one vector for each right-hand side. Only nonzero coordinates take memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    pub(crate) ell: Ell,
    pub(crate) unknowns: usize,
    pub(crate) vectors: Vec<Sparse>,
}

impl Solution {
    /// The number of vectors: at least 1, and fewer than were asked for only if they are a basis.
    pub fn count(&self) -> usize {
        self.vectors.len()
    }

    /// The number of coordinates of each.
    pub fn unknowns(&self) -> usize {
        self.unknowns
    }

    /// All the vectors.
    pub fn to_vectors(&self) -> Vectors {
        self.coordinates(0..self.unknowns)
    }

    /// Writes them as a vector file, piece by piece: a line for each coordinate and, on it, a
    /// decimal for each vector.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        const VALUES_PER_PIECE: usize = 1 << 18;
        let lines = VALUES_PER_PIECE.div_ceil(self.count());
        for first in (0..self.unknowns).step_by(lines) {
            let piece = self.coordinates(first..self.unknowns.min(first + lines));
            let line = |row| {
                let mut text = Vec::new();
                for vector in 0..piece.width() {
                    if piece.limbs(row, vector).iter().all(|&limb| limb == 0) {
                        text.push(b'0');
                    } else {
                        text.extend(piece.value(row, vector).to_string().bytes());
                    }
                    text.push(if vector + 1 < piece.width() { b' ' } else { b'\n' });
                }
                text
            };
            let text: Vec<_> = (0..piece.len()).into_par_iter().map(line).collect();
            text.iter().try_for_each(|line| out.write_all(line))?;
        }
        Ok(())
    }

    fn coordinates(&self, range: Range<usize>) -> Vectors {
        let (width, limbs) = (self.count(), self.ell.limbs());
        let mut words = vec![0; range.len() * width * limbs];
        for (column, vector) in self.vectors.iter().enumerate() {
            let before = |bound| vector.places.partition_point(|&place| (place as usize) < bound);
            for at in before(range.start)..before(range.end) {
                let row = vector.places[at] as usize - range.start;
                words[(row * width + column) * limbs..][..limbs]
                    .copy_from_slice(&vector.values[at * limbs..][..limbs]);
            }
        }
        Vectors::from_words(&self.ell, width, words).expect("there is a vector, of values below l")
    }
}
