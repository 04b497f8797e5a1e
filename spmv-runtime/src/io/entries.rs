//! What the text formats of matrices share: entries in any order, gathered from many threads.

use std::{
    io::{self, Write},
    ops::{Neg, Range},
    sync::{Mutex, MutexGuard},
};

use num_bigint::BigInt;
use rayon::prelude::*;

use super::{
    decimal::{self, Integer, Parsed},
    lines::{self, Piece, Text, quote},
    pipeline,
    source::Origin,
};
use crate::{
    Matrix,
    error::Result,
    matrix::{BAND_ROWS, Band},
};

/// An entry on its way: 12 bytes in a list that has room to grow, and then 5 in its band.
pub(super) const BYTES_PER_ENTRY: u64 = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Small(i32),
    Large(BigInt),
}

impl Value {
    pub fn parse(word: &[u8]) -> Parsed<Self> {
        let number = Integer::parse(word)?;
        let sign = if number.negative { -1 } else { 1 };
        if let Some(Ok(small)) =
            number.magnitude().map(|size| i32::try_from(sign * i128::from(size)))
        {
            return Ok(Self::Small(small));
        }
        let size = BigInt::parse_bytes(&number.digits, 10).expect("these are decimal digits");
        Ok(Self::Large(sign * size))
    }
}

impl Neg for Value {
    type Output = Self;

    fn neg(self) -> Self {
        match self {
            Self::Small(small) => {
                small.checked_neg().map_or_else(|| Self::Large(-BigInt::from(small)), Self::Small)
            }
            Self::Large(large) => Self::Large(-large),
        }
    }
}

/// The numbers of rows and columns, from a header.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub rows: u64,
    pub columns: u64,
}

impl Shape {
    pub fn parse(rows: &[u8], columns: &[u8]) -> Parsed<Self> {
        let rows = decimal::count(rows, "the number of rows")?;
        let columns = decimal::count(columns, "the number of columns")?;
        if rows.max(columns) > Matrix::MAX_DIMENSION as u64 {
            return Err(format!(
                "a matrix of {rows} x {columns} is past the limit of {} rows and columns",
                Matrix::MAX_DIMENSION
            ));
        }
        Ok(Self { rows, columns })
    }

    /// From indices counted from 1 to indices counted from 0.
    #[inline]
    pub fn position(self, row: u64, column: u64) -> Parsed<(u32, u32)> {
        if (1..=self.rows).contains(&row) && (1..=self.columns).contains(&column) {
            return Ok((row as u32 - 1, column as u32 - 1));
        }
        Err(format!(
            "the index ({row}, {column}) is out of range: the matrix is {} x {}, counted from 1",
            self.rows, self.columns
        ))
    }
}

/// (row, column, value) as a file has them, counted from 1.
type Triple = (u64, u64, Value);

/// Gives `take` each line `row column value` of `piece`, with its number. If there are no values,
/// a line is `row column`, for a 1.
#[inline]
pub(super) fn triples(
    piece: &Piece,
    has_value: bool,
    take: impl FnMut(u64, Parsed<Triple>) -> Result<()>,
) -> Result<()> {
    piece.parse_lines(
        |text| plain_triple(text, has_value),
        |line| any_triple(line, has_value),
        take,
    )
}

#[inline(always)]
fn plain_triple(text: &[u8], has_value: bool) -> Option<(Triple, &[u8])> {
    let (row, [b' ' | b'\t', rest @ ..]) = decimal::short_unsigned(text)? else { return None };
    let (column, rest) = decimal::short_unsigned(rest)?;
    let (value, rest) = match rest {
        _ if !has_value => (1, rest),
        [b' ' | b'\t', rest @ ..] => decimal::short_signed(rest)?,
        _ => return None,
    };
    Some(((row, column, Value::Small(value)), rest))
}

fn any_triple(line: &[u8], has_value: bool) -> Parsed<Triple> {
    let mut words = lines::words(line);
    match [(); 4].map(|()| words.next()) {
        [Some(row), Some(column), value, None] if value.is_some() == has_value => Ok((
            decimal::count(row, "the row")?,
            decimal::count(column, "the column")?,
            value.map_or(Ok(Value::Small(1)), Value::parse)?,
        )),
        _ if has_value => Err(format!("an entry is `row column value`, not {}", quote(line))),
        _ => Err(format!("an entry of a pattern is `row column`, not {}", quote(line))),
    }
}

/// (row, column, value), counted from 0.
#[derive(Default)]
pub(super) struct Batch {
    small: Vec<(u32, u32, i32)>,
    large: Vec<(u32, u32, BigInt)>,
}

/// A band on its way.
#[derive(Default)]
struct Slot {
    batch: Batch,
    closed_rows: usize,
    band: Option<Box<Band>>,
}

/// The entries read so far, in a slot for each band.
pub(super) struct Entries {
    origin: Origin,
    shape: Shape,
    bands: Vec<Mutex<Slot>>,
    /// The length of the file, if it is known, and the bytes and the entries parsed so far.
    size: Option<u64>,
    parsed: Mutex<(u64, u64)>,
}

impl Entries {
    pub fn new(text: &Text, shape: Shape) -> Result<Self> {
        let origin = text.origin();
        origin.take_room(Matrix::bytes_for(shape.rows, shape.columns, 0))?;
        let bands = (0..shape.rows).step_by(BAND_ROWS).map(|_| Mutex::default()).collect();
        Ok(Self { origin, shape, bands, size: text.size(), parsed: Mutex::default() })
    }

    /// Puts an entry, which lies within the shape, in one thread's `batch`.
    #[inline(always)]
    pub fn push(&self, batch: &mut Batch, (row, column): (u32, u32), value: Value) -> Result<()> {
        match value {
            Value::Small(0) => {}
            Value::Small(small) => batch.small.push((row, column, small)),
            Value::Large(large) => {
                // Counted at once, since `1e9999` is short.
                self.origin.take_room(256 + large.bits() / 4)?;
                batch.large.push((row, column, large));
            }
        }
        Ok(())
    }

    /// Takes the entries of `piece`.
    pub fn add(&self, mut batch: Batch, piece: &Piece) -> Result<()> {
        self.origin.take_room(BYTES_PER_ENTRY * batch.small.len() as u64)?;
        self.foresee(piece.bytes.len() as u64, batch.small.len() as u64)?;
        let band = |row: u32| row as usize / BAND_ROWS;
        let lock = |row| self.slot(band(row));
        if self.bands.len() < batch.small.len() && !batch.small.is_sorted_by_key(|e| band(e.0)) {
            batch.small = group(&batch.small, self.bands.len(), |&entry| (band(entry.0), entry)).0;
        }
        for run in batch.small.chunk_by(|a, b| band(a.0) == band(b.0)) {
            lock(run[0].0).batch.small.extend_from_slice(run);
        }
        batch.large.into_iter().for_each(|entry| lock(entry.0).batch.large.push(entry));
        Ok(())
    }

    fn slot(&self, band: usize) -> MutexGuard<'_, Slot> {
        self.bands[band].lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    /// Says that all entries of `rows` have been added. A band that this completes is built at once,
    /// while its entries are in the cache, and their memory serves the next.
    pub fn close(&self, rows: Range<usize>) {
        for index in rows.start / BAND_ROWS..rows.end.div_ceil(BAND_ROWS) {
            let first = index * BAND_ROWS;
            let end = (first + BAND_ROWS).min(self.shape.rows as usize);
            let mut slot = self.slot(index);
            slot.closed_rows += rows.end.min(end) - rows.start.max(first);
            if slot.closed_rows == end - first && slot.band.is_none() {
                slot.band = Some(std::mem::take(&mut slot.batch).into_band(end - first).into());
            }
        }
    }

    /// Refuses a file far too long for memory at its start, by the density of what has been parsed.
    fn foresee(&self, more_bytes: u64, more_entries: u64) -> Result<()> {
        /// Less says too little of the rest.
        const SAMPLE_BYTES: u64 = 1 << 18;
        let mut parsed = self.parsed.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        *parsed = (parsed.0 + more_bytes, parsed.1 + more_entries);
        let (bytes, entries) = *parsed;
        let Some(size) = self.size.filter(|_| bytes >= SAMPLE_BYTES) else { return Ok(()) };
        // The indices of later entries may be longer by this much.
        let digits = (self.shape.rows * self.shape.columns).max(1).ilog10();
        let density = entries as f64 / (bytes + entries * u64::from(digits)) as f64;
        let to_come = size.saturating_sub(bytes) as f64 * density;
        self.origin.expect_room((to_come * BYTES_PER_ENTRY as f64) as u64)
    }

    pub fn into_matrix(self) -> Matrix {
        let rows = self.shape.rows as usize;
        let bands = self.bands.into_par_iter().enumerate().map(|(index, slot)| {
            match slot.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner()) {
                Slot { band: Some(band), .. } => *band,
                Slot { batch, .. } => batch.into_band(BAND_ROWS.min(rows - index * BAND_ROWS)),
            }
        });
        Matrix::from_bands(self.shape.columns as usize, bands.collect())
    }
}

impl Batch {
    /// With room for the entries of `piece`, each of which takes four bytes or so at the least.
    pub fn for_piece(piece: &Piece) -> Self {
        Self { small: Vec::with_capacity(piece.bytes.len() / 4), large: Vec::new() }
    }

    fn into_band(mut self, rows: usize) -> Band {
        if self.small.is_empty() && self.large.is_empty() {
            return Band::empty(rows);
        }
        let local = |row: u32| row as usize % BAND_ROWS;
        let (mut sorted, ends) = group(&self.small, rows, |e| (local(e.0), (e.1, e.2)));
        drop(self.small);
        self.large.sort_unstable_by_key(|entry| entry.0);
        let mut large = self.large.into_iter().peekable();
        let (mut band, mut start) = (Band::with_capacity(sorted.len()), 0);
        for (row, &end) in ends.iter().enumerate() {
            let small = &mut sorted[std::mem::replace(&mut start, end)..end];
            let next = || large.next_if(|entry| local(entry.0) == row).map(|e| (e.1, e.2));
            let mut all: Vec<_> = std::iter::from_fn(next).collect();
            if all.is_empty() {
                band.push_row(small);
            } else {
                all.extend(small.iter().map(|&(column, value)| (column, value.into())));
                band.push_big_row(&mut all);
            }
        }
        band
    }
}

/// A counting sort. `split` gives an item's key, below `keys`, and what is kept of it. Also returns
/// where the items of each key end.
fn group<T, U: Clone + Default>(
    items: &[T],
    keys: usize,
    split: impl Fn(&T) -> (usize, U),
) -> (Vec<U>, Vec<usize>) {
    let mut ends = vec![0; keys + 1];
    for run in items.chunk_by(|a, b| split(a).0 == split(b).0) {
        ends[split(&run[0]).0 + 1] += run.len();
    }
    (0..keys).for_each(|key| ends[key + 1] += ends[key]);
    let mut sorted = vec![U::default(); items.len()];
    for (key, kept) in items.iter().map(split) {
        sorted[ends[key]] = kept;
        ends[key] += 1;
    }
    ends.truncate(keys);
    (sorted, ends)
}

/// Writes what `print` makes of each row's number and its entries by rising column.
pub(super) fn write_rows(
    matrix: &Matrix,
    out: &mut dyn Write,
    print: impl Fn(usize, &[(usize, Value)], &mut Vec<u8>) + Sync,
) -> io::Result<()> {
    let large: Vec<_> = matrix.large_entries().collect();
    let run = (matrix.rows() << 15) / (matrix.statistics().entries as usize + matrix.rows() + 1);
    pipeline::write(out, matrix.rows(), run, |rows, text| {
        let mut entries = Vec::new();
        for row in rows {
            entries.clear();
            entries.extend(matrix.row(row).map(|(column, value)| (column, Value::Small(value))));
            let large = &large[large.partition_point(|entry| entry.0 < row)..];
            let large = large.iter().take_while(|entry| entry.0 == row);
            entries.extend(large.map(|entry| (entry.1, Value::Large(entry.2.clone()))));
            entries.sort_by_key(|entry| entry.0);
            print(row, &entries, text);
        }
    })
}

/// Writes a line `row column value` for each entry, counted from 1.
pub(super) fn write_triples(matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    write_rows(matrix, out, |row, entries, text| {
        for (column, value) in entries {
            for index in [row, *column] {
                decimal::push_unsigned(text, index as u64 + 1);
                text.push(b' ');
            }
            push_value(text, value);
            text.push(b'\n');
        }
    })
}

pub(super) fn push_value(text: &mut Vec<u8>, value: &Value) {
    match value {
        Value::Small(small) => {
            text.extend((*small < 0).then_some(b'-'));
            decimal::push_unsigned(text, small.unsigned_abs().into());
        }
        Value::Large(large) => text.extend(large.to_string().bytes()),
    }
}
