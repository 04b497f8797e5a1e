//! Compact storage for a run of consecutive rows.

use std::{borrow::Cow, ops::Range};

use num_bigint::BigInt;

/// Rows in every band but the last. Bands are built side by side and never copied together.
pub(crate) const BAND_ROWS: usize = 1024;

/// Stands in `small` for a coefficient that is kept in `wide`.
const ESCAPE: i8 = i8::MIN;

/// Rows in five bytes an entry. Each is sorted by column, with no column twice and no zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Band {
    starts: Cow<'static, [usize]>,
    columns: Vec<u32>,
    small: Vec<i8>,
    /// (position, coefficient), by position.
    wide: Vec<(usize, i32)>,
    /// (row in the band, column, value) of the entries that do not fit an `i32`, in order.
    pub(super) large: Vec<(usize, u32, BigInt)>,
}

impl Band {
    pub fn with_capacity(entries: usize) -> Self {
        let (columns, small) = (Vec::with_capacity(entries), Vec::with_capacity(entries));
        let mut starts = Vec::with_capacity(BAND_ROWS + 1);
        starts.push(0);
        Self::new(starts.into(), columns, small)
    }

    /// Rows without entries take no memory, however many of them a file claims.
    pub fn empty(rows: usize) -> Self {
        static ZEROS: [usize; BAND_ROWS + 1] = [0; BAND_ROWS + 1];
        Self::new(ZEROS[..=rows].into(), Vec::new(), Vec::new())
    }

    fn new(starts: Cow<'static, [usize]>, columns: Vec<u32>, small: Vec<i8>) -> Self {
        Self { starts, columns, small, wide: Vec::new(), large: Vec::new() }
    }

    /// Rows of the given lengths, to be filled by [`Self::set`] and closed by [`Self::sort_wide`].
    pub(super) fn with_lengths(lengths: &[u32]) -> Self {
        let mut starts = vec![0];
        for &length in lengths {
            starts.push(starts[starts.len() - 1] + length as usize);
        }
        let entries = starts[lengths.len()];
        Self::new(starts.into(), vec![0; entries], vec![0; entries])
    }

    pub(super) fn set(&mut self, row: usize, index: usize, column: u32, coefficient: i32) {
        let position = self.starts[row] + index;
        self.columns[position] = column;
        self.small[position] = self.narrow(position, coefficient);
    }

    pub(super) fn sort_wide(&mut self) {
        self.wide.sort_unstable();
    }

    fn narrow(&mut self, position: usize, coefficient: i32) -> i8 {
        i8::try_from(coefficient).ok().filter(|&small| small != ESCAPE).unwrap_or_else(|| {
            self.wide.push((position, coefficient));
            ESCAPE
        })
    }

    /// Appends a row of (column, coefficient) in any order. Repeated columns add up.
    pub fn push_row(&mut self, entries: &mut [(u32, i32)]) {
        entries.sort_unstable_by_key(|entry| entry.0);
        // The usual row has nothing to add up, drop or escape, and these loops vectorise.
        let distinct = entries.windows(2).fold(true, |all, pair| all & (pair[0].0 != pair[1].0));
        let is_small = |value: i32| value.unsigned_abs().wrapping_sub(1) < i8::MAX as u32;
        if entries.iter().fold(distinct, |all, entry| all & is_small(entry.1)) {
            self.columns.extend(entries.iter().map(|entry| entry.0));
            self.small.extend(entries.iter().map(|entry| entry.1 as i8));
            return self.starts.to_mut().push(self.columns.len());
        }
        for run in entries.chunk_by(|a, b| a.0 == b.0) {
            let sum: i128 = run.iter().map(|entry| i128::from(entry.1)).sum();
            match i32::try_from(sum) {
                Ok(coefficient) => self.push_entry(run[0].0, coefficient),
                Err(_) => self.large.push((self.rows(), run[0].0, sum.into())),
            }
        }
        self.starts.to_mut().push(self.columns.len());
    }

    /// The same for values of any size.
    pub fn push_big_row(&mut self, entries: &mut [(u32, BigInt)]) {
        entries.sort_unstable_by_key(|entry| entry.0);
        for run in entries.chunk_by(|a, b| a.0 == b.0) {
            let sum: BigInt = run.iter().map(|entry| &entry.1).sum();
            match i32::try_from(&sum) {
                Ok(coefficient) => self.push_entry(run[0].0, coefficient),
                Err(_) => self.large.push((self.rows(), run[0].0, sum)),
            }
        }
        self.starts.to_mut().push(self.columns.len());
    }

    fn push_entry(&mut self, column: u32, coefficient: i32) {
        if coefficient != 0 {
            let small = self.narrow(self.columns.len(), coefficient);
            self.columns.push(column);
            self.small.push(small);
        }
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of `i32` entries.
    pub(super) fn entries(&self) -> usize {
        self.columns.len()
    }

    pub fn has_large_entries(&self) -> bool {
        !self.large.is_empty()
    }

    pub fn row(&self, row: usize) -> Row<'_> {
        Row { band: self, start: self.starts[row], end: self.starts[row + 1] }
    }
}

/// The `i32` entries of a row, or a run of them.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    band: &'a Band,
    start: usize,
    end: usize,
}

impl<'a> Row<'a> {
    pub fn len(self) -> usize {
        self.end - self.start
    }

    /// In rising order.
    pub fn columns(self) -> &'a [u32] {
        &self.band.columns[self.start..self.end]
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len());
        Self { band: self.band, start: self.start + range.start, end: self.start + range.end }
    }

    /// (column, coefficient), by rising column.
    pub fn entries(self) -> impl ExactSizeIterator<Item = (u32, i32)> + Clone + 'a {
        let wide = &self.band.wide;
        let mut next_wide = wide.partition_point(|entry| entry.0 < self.start);
        let small = &self.band.small[self.start..self.end];
        self.columns().iter().zip(small).map(move |(&column, &small)| {
            if small != ESCAPE {
                return (column, i32::from(small));
            }
            next_wide += 1;
            (column, wide[next_wide - 1].1)
        })
    }

    /// The sum of the absolute values. It fits: fewer than 2^32 entries of at most 2^31.
    pub fn norm(self) -> u64 {
        self.entries().map(|entry| u64::from(entry.1.unsigned_abs())).sum()
    }
}
