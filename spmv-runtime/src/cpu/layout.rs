//! The engine's numbering of the coordinates, and the matrix in that numbering.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{
    rows::{self, Rows},
    simd::Shape,
    team::Team,
};
use crate::{Matrix, error::Result, subrows::SubRows};

/// A buffer holds the vector's coordinates, one that is always zero, and the shared sub-rows'.
pub(super) struct Layout {
    /// The user's index at each of the vector's places.
    pub order: Vec<u32>,
    /// The place of each of the user's indices.
    pub places: Vec<u32>,
    /// Each stage reads only what comes before it in the buffer.
    pub shared: Vec<Rows>,
    pub rows: Rows,
    /// About how many entries' time a product takes.
    pub cost: usize,
    lane_norm: u64,
}

impl Layout {
    pub fn new(
        matrix: &Matrix,
        sub_rows: Option<SubRows>,
        lane_norm: u64,
        team: &mut Team,
    ) -> Result<Self> {
        let (dimension, zero) = (matrix.dimension(), matrix.dimension() as u32);
        let outer = sub_rows.as_ref().map_or(matrix, |sub_rows| &sub_rows.outer);
        let shapes = rows::shapes(outer, lane_norm);
        let order = arrange(dimension, matrix.column_weights(), &shapes);
        let mut places = vec![0; dimension.max(outer.columns())];
        order.iter().zip(0..).for_each(|(&index, place)| places[index as usize] = place);

        let mut shared = Vec::new();
        if let Some(SubRows { inner, .. }) = &sub_rows {
            let shapes = rows::shapes(inner, lane_norm);
            let order = arrange(inner.rows(), &[], &shapes);
            for (&index, place) in order.iter().zip(zero + 1..) {
                places[dimension + index as usize] = place;
            }
            shared.push(Rows::new(inner, &shapes, &order, &places, zero, team)?);
        }
        let rows = Rows::new(outer, &shapes, &order, &places, zero, team)?;
        places.truncate(dimension);
        let cost = shared.iter().chain([&rows]).map(Rows::cost).sum();
        Ok(Self { order, places, shared, rows, cost, lane_norm })
    }

    /// The coordinates in a buffer.
    pub fn len(&self) -> usize {
        self.rows.len() + 1 + self.shared.iter().map(Rows::len).sum::<usize>()
    }

    /// Rows over the same columns, in their own order.
    pub fn projection(&self, x: &Matrix, team: &mut Team) -> Result<Rows> {
        let order: Vec<u32> = (0..x.rows() as u32).collect();
        Rows::new(
            x,
            &rows::shapes(x, self.lane_norm),
            &order,
            &self.places,
            self.rows.len() as u32,
            team,
        )
    }
}

/// Heavy columns come first, so that they share cache lines. Among columns of like weight, rows of
/// the same shape follow each other, so that the processor predicts where their loops end.
/// Long rows come before short ones, so that no thread is left with one at the end of a phase.
fn arrange(len: usize, weights: &[u32], shapes: &[Option<Shape>]) -> Vec<u32> {
    let key = |index: usize| {
        let class = weights.get(index).and_then(|weight| weight.checked_ilog2());
        (Reverse(class), Reverse(shapes.get(index).copied().flatten()), index as u32)
    };
    let mut keys: Vec<_> = (0..len).map(key).collect();
    keys.par_sort_unstable();
    keys.into_iter().map(|key| key.2).collect()
}
