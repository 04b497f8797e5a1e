//! Random matrices with the profile of the number field sieve's.
//!
//! Only integer arithmetic is used, and each row has a generator of its own, so the same arguments
//! give the same matrix on any machine and with any number of threads.

use std::path::Path;

use rayon::prelude::*;

use crate::{
    Error, Matrix, MatrixFormat,
    error::Result,
    io,
    matrix::{BAND_ROWS, Band},
    require_memory,
};

const MAX_ROW_NORM: u32 = 492;
const MAX_COEFFICIENT: i32 = 30;
/// The share of entries whose column is drawn uniformly.
const UNIFORM_PERCENT: u64 = 7;
/// Row lengths are negative binomial of this shape: at a mean of 100 they deviate by about 40.
const SHAPE: u64 = 6;

/// A square stand-in for the matrix of a discrete logarithm computation.
///
/// Column j is drawn with weight 1/(j + 4) over a thin uniform floor, coefficients other than ±1
/// crowd into the first columns, and the row norm is at most 492. The last row repeats the first,
/// so there is a kernel. Unlike real rows, these share no sub-rows.
///
/// ```
/// let a = spmv_runtime::Synthetic::new(1000, 20, 1)?.matrix()?;
/// assert!(a.row(999).eq(a.row(0)));
/// let b = spmv_runtime::Synthetic::new(1000, 20, 1)?.shuffled().matrix()?;
/// assert!(a.statistics() == b.statistics() && !b.row(999).eq(b.row(0)));
/// # Ok::<(), spmv_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Synthetic {
    /// The running sums of the columns' weights.
    cumulative: Vec<u64>,
    row_weight: u64,
    seed: u32,
    /// Which row comes at each place, and the place of each column.
    orders: Option<[Vec<u32>; 2]>,
}

/// Steele, Lea and Flood's SplitMix64.
struct SplitMix(u64);

impl SplitMix {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((u128::from(z ^ z >> 31) * u128::from(bound)) >> 64) as u64
    }
}

impl Synthetic {
    /// At least 16 `rows`, of `row_weight` entries on average before the norm cuts them short.
    pub fn new(rows: usize, row_weight: usize, seed: u32) -> Result<Self> {
        if !(16..=Matrix::MAX_DIMENSION).contains(&rows) || !(6..=10_000).contains(&row_weight) {
            return Err(Error::Invalid(format!(
                "a synthetic matrix has 16 to {} rows of weight 6 to 10000, not {rows} of weight \
                 {row_weight}",
                Matrix::MAX_DIMENSION
            )));
        }
        // Eight bytes a row here, eight for any shuffling and eight for the weights files.
        require_memory(24 * rows as u64, &format!("generating {rows} rows"))?;
        let mut sum = 0;
        let cumulative = (0..rows as u64).map(|column| {
            sum += (1 << 48) / (column + 4);
            sum
        });
        Ok(Self {
            cumulative: cumulative.collect(),
            row_weight: row_weight as u64,
            seed,
            orders: None,
        })
    }

    /// The same matrix with its rows, and its columns, in a random order.
    pub fn shuffled(self) -> Self {
        let mut rng = SplitMix(!u64::from(self.seed));
        let orders = [(); 2].map(|()| {
            let mut order: Vec<u32> = (0..self.cumulative.len() as u32).collect();
            (1..order.len()).for_each(|at| order.swap(at, rng.below(at as u64 + 1) as usize));
            order
        });
        Self { orders: Some(orders), ..self }
    }

    /// The matrix in memory.
    pub fn matrix(&self) -> Result<Matrix> {
        let size = self.cumulative.len();
        let entries = size as u64 * self.row_weight.min(MAX_ROW_NORM.into());
        require_memory(Matrix::bytes_for(size as u64, size as u64, entries), "the matrix")?;
        let bands = (0..size).into_par_iter().step_by(BAND_ROWS).map(|first| {
            let (mut band, mut row) = (Band::with_capacity(0), Vec::new());
            for index in first..size.min(first + BAND_ROWS) {
                self.row(index, &mut row);
                band.push_row(&mut row);
            }
            band
        });
        Ok(Matrix::from_bands(size, bands.collect()))
    }

    /// Like [`Matrix::save`]. The binary form is written as it is drawn, with rows unsorted as
    /// CADO-NFS leaves them, and may be larger than memory.
    pub fn save(&self, path: impl AsRef<Path>, format: MatrixFormat) -> Result<()> {
        if format != MatrixFormat::CadoBinary {
            return self.matrix()?.save(path, format);
        }
        let size = self.cumulative.len();
        let row = |index, row: &mut _| self.row(index, row);
        io::save_binary(&io::Output::new(path)?, (size, size), self.row_weight, row)
    }

    fn row(&self, index: usize, row: &mut Vec<(u32, i32)>) {
        let Some([rows, columns]) = &self.orders else { return self.draw(index, row) };
        self.draw(rows[index] as usize, row);
        row.iter_mut().for_each(|entry| entry.0 = columns[entry.0 as usize]);
    }

    fn draw(&self, index: usize, row: &mut Vec<(u32, i32)>) {
        let size = self.cumulative.len() as u64;
        let index = index as u64 % (size - 1);
        let mut rng = SplitMix(SplitMix(u64::from(self.seed) << 32 | index).below(u64::MAX));
        let length = self.row_length(&mut rng).min(size / 2);
        // The rows' first entries walk through the columns, so that hardly any is empty.
        let (mut column, mut norm) = ((index * 2_654_435_761 % size) as u32, 0);
        row.clear();
        while (row.len() as u64) < length {
            if row.iter().all(|entry| entry.0 != column) {
                let coefficient = coefficient(&mut rng, column);
                norm += coefficient.unsigned_abs();
                if norm > MAX_ROW_NORM {
                    break;
                }
                row.push((column, coefficient));
            }
            column = self.column(&mut rng);
        }
    }

    fn row_length(&self, rng: &mut SplitMix) -> u64 {
        let (mut length, mut stops) = (0, 0);
        while stops < SHAPE {
            stops += u64::from(rng.below(self.row_weight) < SHAPE);
            length += 1;
        }
        length
    }

    fn column(&self, rng: &mut SplitMix) -> u32 {
        if rng.below(100) < UNIFORM_PERCENT {
            return rng.below(self.cumulative.len() as u64) as u32;
        }
        let ticket = rng.below(self.cumulative[self.cumulative.len() - 1]);
        self.cumulative.partition_point(|&sum| sum <= ticket) as u32
    }
}

fn coefficient(rng: &mut SplitMix, column: u32) -> i32 {
    let mut size = 1;
    if rng.below(u64::from(column) + 17) < 11 {
        size = 2;
        while size < MAX_COEFFICIENT && rng.below(100) < 52 {
            size += 1;
        }
    }
    if rng.below(2) == 1 { size } else { -size }
}
