//! How a group cuts the matrix.
//!
//! The group numbers the coordinates by falling column weight, as both back ends like them, and
//! cuts that order into pieces of equal work. A *chunk* is one piece of each member, side by side.
//! While the members compute their pieces of one chunk, they exchange those of the chunk before.

use std::{cmp::Reverse, ops::Range, sync::Arc};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Exchange;
use crate::{Matrix, error::Result, layout::HEAVY_COLUMNS};

/// The exchange of the last chunk is never hidden.
const MAX_CHUNKS: usize = 4;
/// Folding, reducing and storing a row cost as much as this many entries.
const ROW_COST: u64 = 8;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Cut {
    pub members: usize,
    /// Where each piece starts, and the dimension.
    bounds: Vec<usize>,
}

impl Cut {
    pub fn dimension(&self) -> usize {
        self.bounds[self.bounds.len() - 1]
    }

    pub fn chunks(&self) -> usize {
        (self.bounds.len() - 1) / self.members
    }

    pub fn chunk(&self, chunk: usize) -> Range<usize> {
        self.bounds[chunk * self.members]..self.bounds[(chunk + 1) * self.members]
    }

    pub fn piece(&self, chunk: usize, member: usize) -> Range<usize> {
        let at = chunk * self.members + member;
        self.bounds[at]..self.bounds[at + 1]
    }

    pub fn pieces(&self, member: usize) -> impl Iterator<Item = Range<usize>> + '_ {
        (0..self.chunks()).map(move |chunk| self.piece(chunk, member))
    }

    /// The chunk and the member of a coordinate.
    pub fn locate(&self, place: usize) -> (usize, usize) {
        let at = self.bounds.partition_point(|&bound| bound <= place) - 1;
        (at / self.members, at % self.members)
    }
}

/// A cut with its numbering, which only the first rank knows.
pub(super) struct Partition {
    pub cut: Cut,
    /// The user's index at each place, and the reverse.
    order: Vec<u32>,
    pub places: Vec<u32>,
    pub heavy_weights: Vec<u32>,
}

impl Partition {
    /// A lone member keeps the user's order: its back end renumbers as it likes.
    pub fn new(matrix: &Matrix, lengths: &[u32], members: usize, chunk_rows: usize) -> Self {
        let dimension = matrix.dimension();
        let at = |list: &[u32], index: u32| list.get(index as usize).copied().unwrap_or(0);
        let (weights, mut order) = (matrix.column_weights(), Vec::from_iter(0..dimension as u32));
        let mut chunks = 1;
        if members > 1 {
            order.par_sort_unstable_by_key(|&i| (Reverse((at(weights, i), at(lengths, i))), i));
            chunks = (dimension / members / chunk_rows).clamp(1, MAX_CHUNKS);
        }
        let mut places = vec![0; dimension];
        order.iter().zip(0..).for_each(|(&index, place)| places[index as usize] = place);

        let cost = |&index: &u32| u128::from(ROW_COST + u64::from(at(lengths, index)));
        let (total, pieces) = (order.iter().map(cost).sum::<u128>(), chunks * members);
        let (mut bounds, mut before) = (vec![0], 0);
        for (place, cost) in order.iter().map(cost).enumerate() {
            // A row goes to the piece that holds the middle of its work.
            let piece = (2 * before + cost) * pieces as u128 / (2 * total);
            bounds.resize(piece as usize + 1, place);
            before += cost;
        }
        bounds.resize(pieces + 1, dimension);
        let heavy_weights = order.iter().take(HEAVY_COLUMNS).map(|&i| at(weights, i)).collect();
        Self { cut: Cut { members, bounds }, order, places, heavy_weights }
    }

    /// The user's indices of a member's rows, in the member's order.
    pub fn rows(&self, member: usize) -> impl Iterator<Item = usize> + '_ {
        self.cut.pieces(member).flat_map(|piece| &self.order[piece]).map(|&index| index as usize)
    }
}

/// A member's place in its group, for a back end that computes its pieces.
///
/// Such a back end is an [`Engine`](crate::engine::Engine) whose [`Vectors`](crate::Vectors) hold
/// only the member's rows, piece after piece. All members make the same calls.
pub(crate) struct Share {
    pub cut: Cut,
    pub member: usize,
    pub exchange: Arc<dyn Exchange>,
    /// That of the whole matrix.
    pub row_norm: u64,
}

impl Share {
    /// The member's piece of a chunk.
    pub fn piece(&self, chunk: usize) -> Range<usize> {
        self.cut.piece(chunk, self.member)
    }

    /// How many of the member's rows come before that piece.
    pub fn rows_before(&self, chunk: usize) -> usize {
        self.cut.pieces(self.member).take(chunk).map(|piece| piece.len()).sum()
    }

    /// Fills in the others' pieces of a chunk, which is `words`, with `stride` to a coordinate.
    pub fn complete(&self, chunk: usize, mut words: &mut [u64], stride: usize) -> Result<()> {
        let next = |member| {
            let length = self.cut.piece(chunk, member).len() * stride;
            words.split_off_mut(..length).expect("the words are a whole chunk")
        };
        self.exchange.share(&mut (0..self.cut.members).map(next).collect::<Vec<_>>())
    }

    /// Every member's `words`, one after the other.
    pub fn gather(&self, words: &[u64]) -> Result<Vec<u64>> {
        let mut all = words.repeat(self.cut.members);
        self.exchange.share(&mut all.chunks_mut(words.len()).collect::<Vec<_>>())?;
        Ok(all)
    }
}
