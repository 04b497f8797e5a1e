//! Cutting rows into pieces that a kernel can sum in one go.

use std::ops::Range;

use ptx_templates::kernels::{MAX_PIECE_NORM, NO_SLOT};

use super::Source;
use crate::{Error, Matrix, error::Result, matrix::Row, require_memory};

/// Host memory for each piece so far: for laying it out, and for as many again.
const PIECE_BYTES: u64 = 320;

/// A run of a row's entries, and the row of the output that takes their sum.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    row: u32,
    start: u32,
    pub length: u32,
    pub slot: u32,
}

impl Piece {
    /// Fills up a warp.
    pub const NONE: Self = Self { row: u32::MAX, start: 0, length: 0, slot: NO_SLOT };
}

pub(super) struct Pieces<'a> {
    source: Source<'a>,
    pub list: Vec<Piece>,
    /// For each row of several pieces: its slot, and the scratch rows of the pieces.
    cut_rows: Vec<(u32, Range<usize>)>,
}

/// How many leading entries of `row` stay within [`MAX_PIECE_NORM`]. One always does.
fn within_norm(row: Row) -> usize {
    let mut norm = 0;
    let fitting = row.entries().take_while(|entry| {
        norm += u64::from(entry.1.unsigned_abs());
        norm <= MAX_PIECE_NORM
    });
    fitting.count()
}

impl<'a> Pieces<'a> {
    /// One piece for each row, whose norm must allow that.
    pub fn whole(source: Source<'a>, slots: &[u32]) -> Self {
        let piece = |(row, &slot): (usize, &u32)| {
            let length = source.matrix.stored_row(row).len() as u32;
            Piece { row: row as u32, start: 0, length, slot }
        };
        Self {
            list: source.rows.clone().zip(slots).map(piece).collect(),
            source,
            cut_rows: Vec::new(),
        }
    }

    /// Every row gets at least one piece, in order.
    ///
    /// `longest` bounds the next piece, given the row's length and the entries in all earlier
    /// pieces, where an empty piece counts as one entry.
    pub fn cut(source: Source<'a>, longest: impl Fn(usize, usize) -> usize) -> Result<Self> {
        let (matrix, dimension) = (source.matrix, source.numbering.dimension());
        let heavy = matrix.statistics().row_norm > MAX_PIECE_NORM;
        let (mut list, mut cut_rows) = (Vec::with_capacity(source.rows.len()), Vec::new());
        let (mut position, mut scratch, mut checked) = (0, 0, source.rows.len());
        for row in source.rows.clone() {
            let entries = (row < matrix.rows()).then(|| matrix.stored_row(row));
            let (total, first) = (entries.map_or(0, Row::len), list.len());
            let slot = source.numbering.internal[row];
            let mut start = 0;
            while start < total || list.len() == first {
                let mut length = longest(total, position).min(total - start);
                if let Some(entries) = entries.filter(|_| heavy) {
                    length = within_norm(entries.slice(start..start + length));
                }
                list.push(Piece {
                    row: row as u32,
                    start: start as u32,
                    length: length as u32,
                    slot,
                });
                (start, position) = (start + length, position + length.max(1));
            }
            let count = list.len() - first;
            if list.len() >= 2 * checked {
                checked = list.len();
                require_memory(
                    checked as u64 * PIECE_BYTES,
                    "cutting the matrix's rows into pieces",
                )?;
            }
            if count > 1 {
                if scratch + count > Matrix::MAX_DIMENSION {
                    return Err(Error::NotAdmitted(format!(
                        "the matrix's rows would be cut into more than {} pieces, because they are \
                         so long or their coefficients so large: use the cpu back end",
                        Matrix::MAX_DIMENSION
                    )));
                }
                for (piece, slot) in list[first..].iter_mut().zip(dimension + scratch..) {
                    piece.slot = slot as u32;
                }
                cut_rows.push((slot, scratch..scratch + count));
                scratch += count;
            }
        }
        Ok(Self { source, list, cut_rows })
    }

    /// (internal column, coefficient) of each entry.
    pub fn entries(&self, piece: Piece) -> impl Iterator<Item = (u32, i32)> + Clone + use<'a> {
        let (start, internal) = (piece.start as usize, &self.source.numbering.internal);
        let row = (piece.length > 0).then(|| self.source.matrix.stored_row(piece.row as usize));
        let entries = row.map(|row| row.slice(start..start + piece.length as usize).entries());
        entries.into_iter().flatten().map(|(column, value)| (internal[column as usize], value))
    }

    /// Appends [`Piece::NONE`] up to a multiple of `count`.
    pub fn pad(&mut self, count: usize) {
        self.list.resize(self.list.len().next_multiple_of(count), Piece::NONE);
    }

    /// The matrix of ones that adds up scratch rows, and the slot of each of its rows.
    ///
    /// A row has no more pieces than its norm, so the sum is within the bound of one product even
    /// if each piece was reduced on its own.
    pub fn joins(&self) -> Result<(Matrix, Vec<u32>)> {
        let scratch = self.cut_rows.last().map_or(0, |row| row.1.end);
        let rows = self.cut_rows.iter().map(|row| row.1.clone().map(|column| (column, 1)));
        Ok((Matrix::from_rows(scratch, rows)?, self.cut_rows.iter().map(|row| row.0).collect()))
    }
}
