//! The one form that every problem is brought to: the kernel of M = [A | S].
//!
//! A right-hand side b is a column of S, and a solution is then a kernel vector that ends in -1.

use num_bigint::BigInt;
use num_integer::Integer;
use rayon::prelude::*;
use spmv_runtime::{Ell, Matrix, Vectors};
use xxhash_rust::xxh3::Xxh3;

use crate::{
    Count, Error, Problem, dense, error::Result, field::Field, problem::Extra, sparse::Sparse,
};

/// Below this many entries a row, a matrix is likely to have a structure that fools cheap choices.
const THIN_WEIGHT: u64 = 8;
/// Leaves room in a block for the other starting vectors.
const MAX_DENSE_COLUMNS: usize = 512;

pub(crate) struct System {
    pub ell: Ell,
    pub field: Field,
    /// A, with no entry that vanishes modulo `l`.
    pub matrix: Matrix,
    /// S, which may have no column.
    pub dense: Vectors,
    /// Whether S holds right-hand sides.
    pub inhomogeneous: bool,
    /// How many independent vectors end the search. For right-hand sides, independent on S.
    pub wanted: usize,
    /// Whether A has few entries a row.
    pub thin: bool,
    /// No less than the rank of M.
    pub rank_bound: usize,
}

impl System {
    pub fn new(problem: &Problem, ell: &Ell, count: Count) -> Result<Self> {
        problem.validate(ell)?;
        // No round makes do with fewer vectors, and the passes below take long on a huge matrix.
        let bytes =
            10 * 8 * ell.limbs() as u64 * problem.matrix.rows().max(problem.unknowns()) as u64;
        spmv_runtime::require_memory(bytes, "solving this system")?;
        let mut matrix = problem.oriented();
        let mut dense = Vectors::zeros(ell, matrix.rows(), 0);
        match &problem.extra {
            Extra::None => {}
            Extra::Maps(maps) if problem.left => matrix = with_dense_rows(&matrix, maps)?,
            Extra::Maps(columns) | Extra::RightHandSides(columns) => dense = columns.clone(),
        }
        let matrix = reduced(matrix, ell)?;
        let inhomogeneous = matches!(problem.extra, Extra::RightHandSides(_));
        let wanted = match count {
            _ if dense.width() > MAX_DENSE_COLUMNS => Err(format!(
                "{} dense columns are past the limit of {MAX_DENSE_COLUMNS}",
                dense.width()
            )),
            Count::AtMost(0) => Err("the count must be positive".into()),
            Count::AtMost(1) if inhomogeneous => Ok(dense.width()),
            _ if inhomogeneous => {
                Err("a right-hand side has one answer, and takes no count".into())
            }
            Count::AtMost(count) => Ok(count.min(problem.unknowns())),
            Count::All => Ok(problem.unknowns()),
        };
        let (rows, columns) = (matrix.rows(), matrix.columns());
        let thin = matrix.statistics().entries < THIN_WEIGHT * rows.max(columns) as u64;
        let rank = if thin { occupied_lines(&matrix) } else { columns };
        Ok(Self {
            ell: ell.clone(),
            field: Field::new(ell.value()),
            rank_bound: rows.min(rank + dense.width()),
            wanted: wanted.map_err(Error::Invalid)?,
            matrix,
            dense,
            inhomogeneous,
            thin,
        })
    }

    /// The number of columns of M.
    pub fn unknowns(&self) -> usize {
        self.matrix.columns() + self.dense.width()
    }

    /// The side of the square that A is padded to.
    pub fn side(&self) -> usize {
        self.matrix.rows().max(self.matrix.columns()).max(1)
    }

    /// The coordinates that A writes and never reads: those of its empty columns and its padding.
    pub fn idle_coordinates(&self) -> Vec<usize> {
        let used = used_columns(&self.matrix);
        (0..self.matrix.rows()).filter(|&at| used.get(at) != Some(&true)).collect()
    }

    /// The least t with lᵗ ≥ 2^`bits`.
    pub fn trials(&self, bits: u64) -> usize {
        (1..).find(|&t| self.ell.value().pow(t).bits() > bits).map_or(1, |t| t as usize)
    }

    /// The random vectors in a running check: enough that a fault rarely escapes them, even for a
    /// tiny l. One that does only costs a round, since it cannot pass the verification.
    pub fn check_width(&self) -> usize {
        self.trials(10)
    }

    /// `words` as `width` vectors.
    pub fn vectors(&self, width: usize, words: Vec<u64>) -> Result<Vectors> {
        Ok(Vectors::from_words(&self.ell, width, words)?)
    }

    /// M·x.
    pub fn apply(&self, x: &Vectors) -> Result<Vectors> {
        let (width, field) = (x.width(), &self.field);
        let (head, tail) = x.words().split_at(self.matrix.columns() * width * field.limbs());
        let mut y =
            self.matrix.reference_product(&self.vectors(width, head.to_vec())?)?.into_words();
        dense::add_product(field, &mut y, self.dense.words(), tail, width);
        self.vectors(width, y)
    }

    /// The columns of A.
    pub fn columns(&self) -> Vec<Sparse> {
        let mut columns = vec![Vec::new(); self.matrix.columns()];
        for (row, column, value) in entries(&self.matrix) {
            let residue = value.mod_floor(&self.ell.value().clone().into());
            columns[column].push((row as u32, self.field.encode(residue.magnitude())));
        }
        columns.into_iter().map(Sparse::from_entries).collect()
    }

    /// A hash of all that defines the search, the same on every machine.
    pub fn fingerprint(&self) -> u128 {
        const ROWS_PER_PART: usize = 4096;
        let (rows, mut hash) = (self.matrix.rows(), Xxh3::new());
        let shape = (rows, self.matrix.columns(), self.dense.width());
        hash.update(
            format!("{} {shape:?} {} {};", self.ell, self.inhomogeneous, self.wanted).as_bytes(),
        );
        let parts = (0..rows).into_par_iter().step_by(ROWS_PER_PART).map(|first| {
            let mut words = Vec::new();
            for row in first..rows.min(first + ROWS_PER_PART) {
                let entries = self.matrix.row(row);
                words.push(entries.len() as u64);
                words
                    .extend(entries.map(|(at, value)| (at as u64) << 32 | u64::from(value as u32)));
            }
            xxhash_rust::xxh3::xxh3_128(bytemuck::cast_slice(&words))
        });
        parts.collect::<Vec<_>>().iter().for_each(|part| hash.update(&part.to_le_bytes()));
        for (row, column, value) in self.matrix.large_entries() {
            hash.update(format!("{row} {column} {value};").as_bytes());
        }
        hash.update(bytemuck::cast_slice(self.dense.words()));
        hash.digest128()
    }
}

/// Every entry, large or not, as (row, column, value).
pub(crate) fn entries(matrix: &Matrix) -> impl Iterator<Item = (usize, usize, BigInt)> {
    let row = move |row| matrix.row(row).map(move |(column, value)| (row, column, value.into()));
    let large = matrix.large_entries().map(|(row, column, value)| (row, column, value.clone()));
    (0..matrix.rows()).flat_map(row).chain(large)
}

/// The matrix with the transpose of `columns` below it.
fn with_dense_rows(matrix: &Matrix, columns: &Vectors) -> Result<Matrix> {
    let (rows, width) = (matrix.rows(), columns.width());
    let values = columns.to_values().into_iter().enumerate();
    let below = values.map(|(at, value)| (rows + at % width, at / width, value.into()));
    Ok(Matrix::from_big_triples(rows + width, matrix.columns(), entries(matrix).chain(below))?)
}

/// The matrix with its entries in (-l/2, l/2], unless they are all below `l` already.
fn reduced(matrix: Matrix, ell: &Ell) -> Result<Matrix> {
    let (statistics, ell) = (matrix.statistics(), BigInt::from(ell.value().clone()));
    if statistics.large_entries == 0 && BigInt::from(statistics.row_norm) < ell {
        return Ok(matrix);
    }
    let half: BigInt = (&ell - 1) / 2;
    let centred = entries(&matrix)
        .map(|(row, column, value)| (row, column, (value + &half).mod_floor(&ell) - &half));
    Ok(Matrix::from_big_triples(matrix.rows(), matrix.columns(), centred)?)
}

/// Whether each column has an entry.
fn used_columns(matrix: &Matrix) -> Vec<bool> {
    let mut used = vec![false; matrix.columns()];
    (0..matrix.rows()).flat_map(|row| matrix.row(row)).for_each(|(column, _)| used[column] = true);
    matrix.large_entries().for_each(|(_, column, _)| used[column] = true);
    used
}

/// The number of nonempty rows or that of nonempty columns, whichever is less.
fn occupied_lines(matrix: &Matrix) -> usize {
    let mut rows: Vec<_> = (0..matrix.rows()).map(|row| matrix.row(row).len() > 0).collect();
    matrix.large_entries().for_each(|(row, ..)| rows[row] = true);
    let count = |lines: Vec<bool>| lines.into_iter().filter(|&occupied| occupied).count();
    count(rows).min(count(used_columns(matrix)))
}
