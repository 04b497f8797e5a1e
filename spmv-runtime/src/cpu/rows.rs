//! A matrix as the vector loop reads it. It serves blocks of every width.
#![allow(unsafe_code)]

use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;

use super::{
    memory::Buffer,
    simd::{COLUMN_SCALE, LOOKAHEAD, MULTIPLES_PER_TURN, Shape, Streams, UNITS_PER_TURN},
    team::Team,
};
use crate::{Error, Matrix, error::Result};

/// A tile ends at this many rows, so that its sums stay in the first-level cache,
pub(super) const TILE_ROWS: usize = 64;
/// or when it has this many entries, so that tiles take about equally long: few enough for every
/// thread to get many tiles, and enough to pay for claiming one.
const TILE_ENTRIES: RangeInclusive<usize> = 2048..=8192;
const MANY_TILES: usize = 1024;
/// What a row costs beside its entries, in entries: padding, the ends of loops, and the fold.
pub(super) const ROW_COST: usize = 16;
/// The fewest entries that a thread lays out.
const ENTRIES_PER_THREAD: usize = 1 << 15;

/// Rows in tiles. A row lists the columns of its multiples, of its 1s and of its -1s, and each
/// group is padded to whole turns of the loop with the column of a zero element.
pub(super) struct Rows {
    shapes: Vec<Shape>,
    columns: Buffer<u32>,
    coefficients: Buffer<i32>,
    tiles: Vec<Tile>,
    reach: usize,
}

pub(super) struct Tile {
    pub rows: Range<usize>,
    columns: Range<usize>,
    coefficients: Range<usize>,
    /// Rows too heavy for a lane, by their place in the tile. In the streams they are empty.
    pub heavy: Vec<(usize, Vec<(u32, i32)>)>,
}

/// The shape of each row of `matrix`, and none for one whose norm is above `limit`.
pub(super) fn shapes(matrix: &Matrix, limit: u64) -> Vec<Option<Shape>> {
    let shape = |row| {
        let (row, mut plus, mut minus, mut norm) = (matrix.stored_row(row), 0, 0, 0);
        let mut sum = 0;
        for (_, coefficient) in row.entries() {
            sum += i64::from(coefficient);
            plus += usize::from(coefficient == 1);
            minus += usize::from(coefficient == -1);
            norm += u64::from(coefficient.unsigned_abs());
        }
        (norm <= limit).then(|| Shape {
            multiples: (row.len() - plus - minus).div_ceil(MULTIPLES_PER_TURN) as u32,
            plus: plus.div_ceil(UNITS_PER_TURN) as u32,
            minus: minus.div_ceil(UNITS_PER_TURN) as u32,
            total: (sum - plus as i64 + minus as i64) as i32,
        })
    };
    (0..matrix.rows()).into_par_iter().with_min_len(1024).map(shape).collect()
}

impl Rows {
    /// Lays out the rows `order` of `matrix`, where those that it lacks are empty. `shapes` are the
    /// matrix's. Column j becomes `places[j]`, and the element at `zero` is zero.
    pub fn new(
        matrix: &Matrix,
        shapes: &[Option<Shape>],
        order: &[u32],
        places: &[u32],
        zero: u32,
        team: &mut Team,
    ) -> Result<Self> {
        let reach = places[..matrix.columns()].iter().fold(zero, |most, &place| most.max(place));
        if reach.checked_mul(COLUMN_SCALE).is_none() {
            return Err(Error::Invalid(
                "the CPU back end takes fewer than 2^30 rows and columns".into(),
            ));
        }
        let shape = |&row: &u32| shapes.get(row as usize).copied().flatten().unwrap_or_default();
        let ordered: Vec<Shape> = order.iter().map(shape).collect();
        let length = |at: usize| match shapes.get(order[at] as usize) {
            Some(None) => matrix.stored_row(order[at] as usize).len(),
            _ => ordered[at].columns(),
        };
        let mut tiles = cut(&ordered, length);
        let ends = tiles.last().map_or((0, 0), |last| (last.columns.end, last.coefficients.end));
        let mut columns = Buffer::zeros(ends.0 + LOOKAHEAD)?;
        let mut coefficients = Buffer::zeros(ends.1)?;

        let (mut columns_left, mut coefficients_left) = (&mut columns[..], &mut coefficients[..]);
        let parts = tiles.iter_mut().map(|tile| {
            let columns = columns_left.split_off_mut(..tile.columns.len());
            let coefficients = coefficients_left.split_off_mut(..tile.coefficients.len());
            (tile, columns.zip(coefficients).expect("the buffers end with the last tile"))
        });
        team.for_each(ends.0 / ENTRIES_PER_THREAD, parts, |(tile, (columns, coefficients))| {
            let (mut columns, mut coefficients) = (&mut **columns, &mut **coefficients);
            columns.fill(zero * COLUMN_SCALE);
            for (at, &row) in order[tile.rows.clone()].iter().enumerate() {
                let Some(&shape) = shapes.get(row as usize) else { continue };
                let entries = matrix.stored_row(row as usize).entries();
                let entries = entries.map(|(column, value)| (places[column as usize], value));
                let Some(shape) = shape else {
                    tile.heavy.push((at, entries.collect()));
                    continue;
                };
                write_row(entries, shape, columns, coefficients);
                columns = &mut columns[shape.columns()..];
                coefficients = &mut coefficients[shape.coefficients()..];
            }
        })?;
        Ok(Self { shapes: ordered, columns, coefficients, tiles, reach: reach as usize + 1 })
    }

    pub fn tiles(&self) -> &[Tile] {
        &self.tiles
    }

    pub fn len(&self) -> usize {
        self.shapes.len()
    }

    /// About how many entries' time a product takes.
    pub fn cost(&self) -> usize {
        let heavy = self.tiles.iter().flat_map(|tile| &tile.heavy).map(|row| 8 * row.1.len());
        self.columns.len() + ROW_COST * self.len() + heavy.sum::<usize>()
    }

    pub fn streams(&self, tile: usize) -> Streams<'_> {
        let tile = &self.tiles[tile];
        let columns = &self.columns[tile.columns.start..];
        let coefficients = &self.coefficients[tile.coefficients.start..];
        // SAFETY: `cut` gave the tile the room that its shapes say, and the buffer has the lookahead
        // to spare. Every column is `zero` or one of `places`, which `reach` exceeds.
        unsafe { Streams::new(&self.shapes[tile.rows.clone()], columns, coefficients, self.reach) }
    }
}

fn cut(shapes: &[Shape], length: impl Fn(usize) -> usize) -> Vec<Tile> {
    let (mut tiles, mut row, mut column, mut coefficient) = (Vec::new(), 0, 0, 0);
    let total: usize = (0..shapes.len()).map(&length).sum();
    let most = (total / MANY_TILES).clamp(*TILE_ENTRIES.start(), *TILE_ENTRIES.end());
    while row < shapes.len() {
        let (first, mut entries) = ((row, column, coefficient), 0);
        while row < shapes.len() && row - first.0 < TILE_ROWS && entries < most {
            entries += length(row);
            column += shapes[row].columns();
            coefficient += shapes[row].coefficients();
            row += 1;
        }
        tiles.push(Tile {
            rows: first.0..row,
            columns: first.1..column,
            coefficients: first.2..coefficient,
            heavy: Vec::new(),
        });
    }
    tiles
}

fn write_row(
    entries: impl Iterator<Item = (u32, i32)>,
    shape: Shape,
    columns: &mut [u32],
    coefficients: &mut [i32],
) {
    let plus = shape.coefficients();
    let mut next = [0, plus, plus + shape.plus as usize * UNITS_PER_TURN];
    for (column, coefficient) in entries {
        let group = usize::from(coefficient == 1) + 2 * usize::from(coefficient == -1);
        columns[next[group]] = column * COLUMN_SCALE;
        if group == 0 {
            coefficients[next[0]] = coefficient;
        }
        next[group] += 1;
    }
}

/// Dense rows of coefficients, over the columns 0, 1, 2, ...
pub(super) struct DenseRows {
    length: usize,
    coefficients: Buffer<i32>,
    shapes: Vec<Shape>,
    /// The same for every tile.
    columns: Vec<u32>,
}

impl DenseRows {
    /// `write` fills in one row of at least `length` coefficients.
    pub fn new(
        rows: usize,
        length: usize,
        write: impl Fn(usize, &mut [i32]) + Sync,
    ) -> Result<Self> {
        let length = length.next_multiple_of(MULTIPLES_PER_TURN);
        let multiples = (length / MULTIPLES_PER_TURN) as u32;
        let mut coefficients = Buffer::zeros(rows * length)?;
        let parts = coefficients.par_chunks_mut(length).with_min_len(256).enumerate();
        let shape = |(row, coefficients): (usize, &mut [i32])| {
            write(row, coefficients);
            Shape { multiples, plus: 0, minus: 0, total: coefficients.iter().sum() }
        };
        let shapes = parts.map(shape).collect();
        let columns = (0..length as u32).map(|column| column * COLUMN_SCALE);
        let columns = columns.cycle().take(TILE_ROWS * length + LOOKAHEAD).collect();
        Ok(Self { length, coefficients, shapes, columns })
    }

    /// The number of columns, padding included.
    pub fn length(&self) -> usize {
        self.length
    }

    pub fn coefficients(&self, rows: Range<usize>) -> &[i32] {
        &self.coefficients[rows.start * self.length..rows.end * self.length]
    }

    /// At most [`TILE_ROWS`] rows.
    pub fn streams(&self, rows: Range<usize>) -> Streams<'_> {
        assert!(rows.len() <= TILE_ROWS);
        let shapes = &self.shapes[rows.clone()];
        // SAFETY: each row has `length` coefficients and as many columns, all below `length`.
        unsafe { Streams::new(shapes, &self.columns, self.coefficients(rows), self.length) }
    }
}
