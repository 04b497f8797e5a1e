//! Sparse integer matrices on the host.

mod assembly;
mod band;
mod census;
mod stream;
mod transpose;

use std::{
    fmt,
    sync::{Arc, OnceLock},
};

use num_bigint::BigInt;
use ptx_templates::Statistics;
use rayon::{iter::Either, prelude::*};

pub(crate) use assembly::Assembly;
pub(crate) use band::{BAND_ROWS, Band, Row};
pub(crate) use stream::Lines;

use crate::{Error, error::Result, subrows::SubRows};

/// A sparse matrix of integers. Cloning is cheap: clones share their entries.
///
/// However it is built, repeated entries add up, zeros vanish and the order does not matter.
///
/// ```
/// let a = spmv_runtime::Matrix::from_triples(2, 3, [(0, 2, 5), (1, 0, -1), (0, 2, 1)])?;
/// assert_eq!(a.row(0).collect::<Vec<_>>(), [(2, 6)]);
/// # Ok::<(), spmv_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Matrix(Arc<Content>);

struct Content {
    rows: usize,
    columns: usize,
    bands: Vec<Band>,
    census: OnceLock<census::Census>,
    sub_rows: OnceLock<Option<SubRows>>,
    /// If present, it stands in for the bands. A back end never gets such a matrix.
    stream: Option<stream::Stream>,
}

impl Matrix {
    /// The most rows or columns that a matrix can have.
    pub const MAX_DIMENSION: usize = 1 << 30;

    /// Builds a matrix from rows of (column, coefficient), with columns counted from 0.
    pub fn from_rows<R>(columns: usize, rows: impl IntoIterator<Item = R>) -> Result<Self>
    where
        R: IntoIterator<Item = (usize, i32)>,
    {
        let (mut bands, mut entries) = (Vec::new(), Vec::new());
        check_dimensions(0, columns)?;
        for (index, row) in rows.into_iter().enumerate() {
            check_dimensions(index + 1, columns)?;
            entries.clear();
            for (column, coefficient) in row {
                check_position((index, column), (index + 1, columns))?;
                entries.push((column as u32, coefficient));
            }
            if index % BAND_ROWS == 0 {
                bands.push(Band::with_capacity(0));
            }
            bands[index / BAND_ROWS].push_row(&mut entries);
        }
        Ok(Self::from_bands(columns, bands))
    }

    /// Builds a matrix from (row, column, coefficient), counted from 0.
    pub fn from_triples(
        rows: usize,
        columns: usize,
        triples: impl IntoIterator<Item = (usize, usize, i32)>,
    ) -> Result<Self> {
        Self::assemble(rows, columns, triples, Band::push_row)
    }

    /// The same for entries of any size. Those beyond an `i32` make products much slower.
    pub fn from_big_triples(
        rows: usize,
        columns: usize,
        triples: impl IntoIterator<Item = (usize, usize, BigInt)>,
    ) -> Result<Self> {
        Self::assemble(rows, columns, triples, Band::push_big_row)
    }

    fn assemble<T: Send>(
        rows: usize,
        columns: usize,
        triples: impl IntoIterator<Item = (usize, usize, T)>,
        push_row: fn(&mut Band, &mut [(u32, T)]),
    ) -> Result<Self> {
        check_dimensions(rows, columns)?;
        let mut buckets: Vec<Vec<_>> = (0..rows.div_ceil(BAND_ROWS)).map(|_| Vec::new()).collect();
        for (row, column, value) in triples {
            check_position((row, column), (rows, columns))?;
            buckets[row / BAND_ROWS].push(((row % BAND_ROWS) as u32, column as u32, value));
        }
        let bands = buckets.into_par_iter().enumerate().map(|(index, mut bucket)| {
            bucket.sort_unstable_by_key(|triple| triple.0);
            let (mut band, mut entries) = (Band::with_capacity(bucket.len()), Vec::new());
            let mut triples = bucket.into_iter().peekable();
            for row in 0..BAND_ROWS.min(rows - index * BAND_ROWS) as u32 {
                entries.clear();
                while let Some((_, column, value)) = triples.next_if(|triple| triple.0 == row) {
                    entries.push((column, value));
                }
                push_row(&mut band, &mut entries);
            }
            band
        });
        Ok(Self::from_bands(columns, bands.collect()))
    }

    /// All bands but the last are full, and the dimensions and columns have been checked.
    pub(crate) fn from_bands(columns: usize, bands: Vec<Band>) -> Self {
        let rows = bands.iter().map(Band::rows).sum();
        Self(Arc::new(Content {
            rows,
            columns,
            bands,
            census: OnceLock::new(),
            sub_rows: OnceLock::new(),
            stream: None,
        }))
    }

    /// The memory that a matrix takes with its census.
    pub(crate) fn bytes_for(rows: u64, columns: u64, entries: u64) -> u64 {
        (9 * rows + 12 * columns).saturating_add(entries.saturating_mul(5))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.0.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.0.columns
    }

    /// The entries of a row that fit an `i32`, as (column, coefficient) by rising column.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, i32)> + '_ {
        let entries = match &self.0.stream {
            None => Either::Left(self.stored_row(row).entries()),
            Some(stream) => Either::Right(stream.row(row).into_iter()),
        };
        entries.map(|(column, coefficient)| (column as usize, coefficient))
    }

    /// The entries that [`Self::row`] leaves out, as (row, column, value) in order.
    pub fn large_entries(&self) -> impl Iterator<Item = (usize, usize, &BigInt)> {
        self.0.bands.iter().enumerate().flat_map(|(index, band)| {
            let first = index * BAND_ROWS;
            band.large
                .iter()
                .map(move |(row, column, value)| (first + row, *column as usize, value))
        })
    }

    /// Sizes, counts and norms. They are computed once.
    pub fn statistics(&self) -> Statistics {
        self.census().statistics
    }

    /// The side of the square to which iteration pads the matrix.
    pub(crate) fn dimension(&self) -> usize {
        self.rows().max(self.columns())
    }

    pub(crate) fn stored_row(&self, row: usize) -> Row<'_> {
        self.0.bands[row / BAND_ROWS].row(row % BAND_ROWS)
    }

    /// The number of `i32` entries in each column.
    pub(crate) fn column_weights(&self) -> &[u32] {
        &self.census().column_weights
    }

    /// Filled only by whoever loads the matrix many times, since they take about as much memory.
    pub(crate) fn kept_sub_rows(&self) -> &OnceLock<Option<SubRows>> {
        &self.0.sub_rows
    }

    fn census(&self) -> &census::Census {
        // Not inside `get_or_init`: a rayon thread that waits there could steal a task that asks again.
        self.0.census.get().unwrap_or_else(|| {
            let census = census::Census::take(self);
            self.0.census.get_or_init(|| census)
        })
    }
}

fn check_dimensions(rows: usize, columns: usize) -> Result<()> {
    if rows.max(columns) <= Matrix::MAX_DIMENSION {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "a matrix of {rows} x {columns} is past the limit of {} rows and columns",
        Matrix::MAX_DIMENSION
    )))
}

fn check_position((row, column): (usize, usize), (rows, columns): (usize, usize)) -> Result<()> {
    let (count, unit) = if row >= rows { (rows, "rows") } else { (columns, "columns") };
    if row < rows && column < columns {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "the entry at ({row}, {column}) is outside a matrix of {count} {unit}, counted from 0"
    )))
}

impl PartialEq for Matrix {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.0, &other.0);
        ours.columns == theirs.columns && ours.stream == theirs.stream && ours.bands == theirs.bands
    }
}

impl Eq for Matrix {}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Matrix({} x {})", self.rows(), self.columns())
    }
}
