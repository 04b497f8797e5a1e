//! A matrix that stays in its file, for a first rank that has no room for it.
//!
//! Only its census is in memory. It serves what the solver asks of a matrix, and a cluster loads
//! it slab by slab. A back end of this process reads it whole.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ptx_templates::Statistics;
use rayon::prelude::*;

use super::{BAND_ROWS, Band, Content, Matrix, census::Census};
use crate::{Vectors, error::Result, io::BandFile};

/// A pass over the file holds this fraction of the matrix at a time.
const SLABS: usize = 64;

type Cached = Option<(usize, Band)>;

#[derive(Clone)]
pub(super) struct Stream {
    stored: Arc<Stored>,
    /// Whether the matrix is the transpose of the file's.
    by_columns: bool,
}

struct Stored {
    file: BandFile,
    columns: usize,
    /// Of the file's matrix, and of its transpose.
    censuses: [Census; 2],
    /// The band from which each thread last took a row.
    cache: Vec<Mutex<Cached>>,
}

/// The weight and the norm of each line, while a file is read for the first time.
#[derive(Default)]
pub(crate) struct Lines {
    rows: Vec<(u32, u64)>,
    columns: Vec<(u32, u64)>,
    unit_entries: u64,
}

impl Lines {
    pub fn add(&mut self, first_row: usize, band: &Band) {
        self.rows.resize(self.rows.len().max(first_row + band.rows()), (0, 0));
        for index in 0..band.rows() {
            let (row, total) = (band.row(index), &mut self.rows[first_row + index]);
            let used = row.columns().last().map_or(0, |&last| last as usize + 1);
            self.columns.resize(self.columns.len().max(used), (0, 0));
            for (column, coefficient) in row.entries() {
                let size = u64::from(coefficient.unsigned_abs());
                for line in [&mut *total, &mut self.columns[column as usize]] {
                    *line = (line.0 + 1, line.1 + size);
                }
                self.unit_entries += u64::from(size == 1);
            }
        }
    }

    fn census(&self, rows: &[(u32, u64)], columns: &[(u32, u64)]) -> Census {
        let most = |lines: &[(u32, u64)]| {
            lines.iter().fold((0, 0), |most: (u64, u64), line| {
                (most.0.max(line.0.into()), most.1.max(line.1))
            })
        };
        let mut it = Statistics::default();
        (it.rows, it.columns) = (rows.len() as u64, columns.len() as u64);
        it.entries = rows.iter().map(|row| u64::from(row.0)).sum();
        it.unit_entries = self.unit_entries;
        (it.longest_row, it.row_norm) = most(rows);
        (it.longest_column, it.column_norm) = most(columns);
        Census { statistics: it, column_weights: columns.iter().map(|line| line.0).collect() }
    }
}

impl Stream {
    fn into_matrix(self) -> Matrix {
        let Census { statistics, column_weights } = &self.stored.censuses[self.by_columns as usize];
        let census = Census { statistics: *statistics, column_weights: column_weights.clone() };
        Matrix(Arc::new(Content {
            rows: statistics.rows as usize,
            columns: statistics.columns as usize,
            bands: Vec::new(),
            census: OnceLock::from(census),
            sub_rows: OnceLock::new(),
            stream: Some(self),
        }))
    }

    pub fn transpose(&self) -> Matrix {
        Self { by_columns: !self.by_columns, ..self.clone() }.into_matrix()
    }

    /// A row of the transpose takes a whole pass. If the file fails, rows are empty, and every
    /// later product or load has the error.
    pub fn row(&self, row: usize) -> Vec<(u32, i32)> {
        if !self.by_columns {
            return self.stored.row(row);
        }
        let at = |line| {
            let entry = self.stored.row(line).into_iter().find(|entry| entry.0 as usize == row)?;
            Some((line as u32, entry.1))
        };
        (0..self.stored.censuses[0].statistics.rows as usize).filter_map(at).collect()
    }

    pub fn reference_product(&self, u: &Vectors) -> Result<Vectors> {
        if self.by_columns {
            return self.hold()?.reference_product(u);
        }
        let rows = self.stored.censuses[0].statistics.rows as usize;
        let mut words = Vec::with_capacity(rows * u.row_words());
        for slab in self.stored.slabs() {
            words.extend_from_slice(slab?.1.reference_product(u)?.words());
        }
        Vectors::from_words(u.ell(), u.width(), words)
    }

    fn hold(&self) -> Result<Matrix> {
        let matrix = self.stored.read(0, self.stored.file.bands())?;
        Ok(if self.by_columns { matrix.transpose() } else { matrix })
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.stored, &other.stored) && self.by_columns == other.by_columns
    }
}

impl Stored {
    fn read(&self, first: usize, count: usize) -> Result<Matrix> {
        let bands = (first..self.file.bands().min(first + count)).into_par_iter();
        let bands = bands.map(|index| self.file.band(index)).collect::<Result<_>>()?;
        Ok(Matrix::from_bands(self.columns, bands))
    }

    fn slabs(&self) -> impl Iterator<Item = Result<(usize, Matrix)>> {
        let count = self.file.bands().div_ceil(SLABS).max(1);
        let firsts = (0..self.file.bands()).step_by(count);
        firsts.map(move |first| Ok((first * BAND_ROWS, self.read(first, count)?)))
    }

    fn row(&self, row: usize) -> Vec<(u32, i32)> {
        let thread = rayon::current_thread_index().unwrap_or(0) % self.cache.len();
        let mut cached = self.cache[thread].lock().unwrap_or_else(PoisonError::into_inner);
        let index = row / BAND_ROWS;
        if cached.as_ref().is_none_or(|cached| cached.0 != index) {
            *cached = self.file.band(index).ok().map(|band| (index, band));
        }
        cached.iter().flat_map(|cached| cached.1.row(row % BAND_ROWS).entries()).collect()
    }
}

impl Matrix {
    pub(crate) fn from_file(file: BandFile, mut lines: Lines, columns: usize) -> Self {
        lines.columns.resize(columns, (0, 0));
        let censuses =
            [lines.census(&lines.rows, &lines.columns), lines.census(&lines.columns, &lines.rows)];
        let cache = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        let stored = Arc::new(Stored { file, columns, censuses, cache });
        Stream { stored, by_columns: false }.into_matrix()
    }

    /// Whether the entries stay in a file: see [`Self::stream`].
    #[doc(hidden)]
    pub fn is_streamed(&self) -> bool {
        self.0.stream.is_some()
    }

    /// Whether the rows of [`Self::slabs`] are this matrix's columns.
    pub(crate) fn is_by_columns(&self) -> bool {
        self.0.stream.as_ref().is_some_and(|stream| stream.by_columns)
    }

    /// The matrix in runs of lines, each with the number of its first. One in memory is one run.
    pub(crate) fn slabs(&self) -> impl Iterator<Item = Result<(usize, Self)>> {
        let whole = (!self.is_streamed()).then(|| Ok((0, self.clone())));
        self.0.stream.iter().flat_map(|stream| stream.stored.slabs()).chain(whole)
    }

    /// The same matrix, in memory.
    pub(crate) fn held(&self) -> Result<Self> {
        self.0.stream.as_ref().map_or_else(|| Ok(self.clone()), Stream::hold)
    }

    pub(crate) fn streamed_product(&self, u: &Vectors) -> Option<Result<Vectors>> {
        self.0.stream.as_ref().map(|stream| stream.reference_product(u))
    }

    /// The number of `i32` entries in each row.
    pub(crate) fn row_weights(&self) -> Vec<u32> {
        match &self.0.stream {
            Some(it) => it.stored.censuses[!it.by_columns as usize].column_weights.clone(),
            None => (0..self.rows()).map(|row| self.stored_row(row).len() as u32).collect(),
        }
    }
}
