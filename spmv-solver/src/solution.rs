//! The answer.

use std::ops::Range;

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

    /// Some coordinates of all the vectors, so that a large basis can be written piece by piece.
    /// Those past the end are left out.
    pub fn coordinates(&self, range: Range<usize>) -> Vectors {
        let range = range.start..range.end.min(self.unknowns);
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
