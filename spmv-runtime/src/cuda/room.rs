//! Whether a matrix fits a card, and else the split that would.

use ptx_templates::{Options, Plan, Statistics, kernels::Geometry};

use crate::{Error, error::Result};

/// A packed entry, with the padding of its slice and its share of the wide ones.
const ENTRY_BYTES: f64 = 4.4;
/// A row's slot and its share of the slices' records.
const ROW_BYTES: f64 = 8.0;
/// No larger split is suggested.
const MAX_SPLIT: usize = 4096;

/// What the solver keeps on each card of a group.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    matrix: f64,
    rows: f64,
    /// The bytes of one value in a block.
    pub element_bytes: u64,
}

impl Footprint {
    /// For a matrix of which only the shape and the number of entries matter.
    pub fn new(plan: &Plan, matrix: &Statistics) -> Result<Self> {
        let rows = matrix.rows.max(matrix.columns) as f64;
        let element_bytes = Geometry::new(plan, &Options::default())?.shape.element_bytes().into();
        let matrix = ENTRY_BYTES * matrix.entries as f64 + ROW_BYTES * rows;
        Ok(Self { matrix, rows, element_bytes })
    }

    /// A card's share of the matrix, and two whole blocks of `width` vectors. The evaluation, with
    /// two blocks of one vector that each have a spare, needs as much as a width of 2.
    pub fn bytes(&self, split: usize, width: usize) -> u64 {
        let vectors = 2.0 * self.rows * (width.max(2) as u64 * self.element_bytes) as f64;
        (self.matrix / split as f64 + vectors) as u64
    }

    /// Refuses if that is more than the `free` bytes of a card.
    pub fn expect_room(&self, split: usize, width: usize, free: u64) -> Result<()> {
        let needed = self.bytes(split, width);
        if needed <= free {
            return Ok(());
        }
        let advice = match (split..=MAX_SPLIT).find(|&split| self.bytes(split, width) <= free) {
            Some(split) => format!("`--split {split}` would fit, on as many cards or a multiple"),
            None => "no split would fit, since each card holds whole vectors".into(),
        };
        Err(Error::OutOfMemory(format!(
            "the matrix is too large for the card: with its vectors it needs {} MB there, and {} MB \
             are free; {advice}",
            needed.div_ceil(1_000_000),
            free / 1_000_000,
        )))
    }
}
