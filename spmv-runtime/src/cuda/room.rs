//! Whether a matrix fits a card, and else the split that would.

use ptx_templates::{Options, Plan, Statistics, kernels::Geometry};

use crate::{Error, error::Result};

/// A packed entry of a matrix with heavy columns, and of its transpose, which has none.
const ENTRY_BYTES: f64 = 3.3;
const TRANSPOSED_ENTRY_BYTES: f64 = 4.3;
/// A row's slot, its share of the slices' records, and its partial sums.
const ROW_BYTES: f64 = 40.0;
/// The bits of a dense column's digit, which takes 4 bytes.
const DIGIT_BITS: u64 = 25;
/// No larger split is suggested.
const MAX_SPLIT: usize = 4096;

/// What the solver keeps on each card of a group.
#[derive(Clone, Debug)]
pub struct Footprint {
    plan: Plan,
    entries: f64,
    rows: f64,
    /// The digits of the maps in one row.
    pub digits: u64,
}

impl Footprint {
    /// For a matrix of which only the shape and the number of entries matter, and its dense `maps`.
    pub fn new(plan: &Plan, matrix: &Statistics, maps: usize) -> Self {
        let (rows, entries) = (matrix.rows.max(matrix.columns) as f64, matrix.entries as f64);
        let digits = maps as u64 * plan.ell().bits().div_ceil(DIGIT_BITS);
        Self { plan: plan.clone(), entries, rows, digits }
    }

    /// The bytes of one coordinate of `width` vectors.
    pub fn coordinate_bytes(&self, width: usize) -> f64 {
        let mut options = Options::default();
        options.vectors = width;
        let padded = Geometry::new(&self.plan, &options).map(|it| it.shape.row_bytes().into());
        padded.unwrap_or((8 * self.plan.n() * width) as f64)
    }

    /// The most in any phase, for a sequence of `width` vectors. Every block has a spare. The
    /// running check needs the transpose with one vector, and the evaluation two such blocks.
    pub fn bytes(&self, split: usize, width: usize) -> u64 {
        let share = |entry, row| (entry * self.entries + row * self.rows) / split as f64;
        let block = |width| 2.0 * self.rows * self.coordinate_bytes(width);
        let sequence = share(ENTRY_BYTES, ROW_BYTES) + block(width);
        let check = share(TRANSPOSED_ENTRY_BYTES, ROW_BYTES) + block(1);
        let evaluation = share(ENTRY_BYTES, ROW_BYTES + 4.0 * self.digits as f64) + 2.0 * block(1);
        sequence.max(check).max(evaluation) as u64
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
