//! Blocks of vectors on the host.

use num_bigint::BigUint;
use ptx_templates::Ell;
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use crate::{
    Error,
    error::Result,
    limbs::{self, Divisor, MAX_WIDE_LIMBS},
};

/// `width` vectors of `len` values in [0, l): a dense matrix, stored row by row.
///
/// A value is [`Ell::limbs`] little-endian 64-bit words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vectors {
    ell: Ell,
    len: usize,
    width: usize,
    words: Vec<u64>,
}

impl Vectors {
    /// All zero.
    pub fn zeros(ell: &Ell, len: usize, width: usize) -> Self {
        Self { ell: ell.clone(), len, width, words: vec![0; len * width * ell.limbs()] }
    }

    /// Uniform values, the same for the same seed on any machine.
    pub fn random(ell: &Ell, len: usize, width: usize, seed: u64) -> Self {
        const VALUES_PER_STREAM: usize = 4096;
        let mut vectors = Self::zeros(ell, len, width);
        let (modulus, limbs) = (ell.value().to_u64_digits(), ell.limbs());
        let chunks = vectors.words.par_chunks_mut(VALUES_PER_STREAM * limbs);
        chunks.enumerate().for_each(|(stream, chunk)| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            rng.set_stream(stream as u64);
            for value in chunk.chunks_mut(limbs) {
                loop {
                    value.fill_with(|| rng.next_u64());
                    value[limbs - 1] >>= modulus[limbs - 1].leading_zeros();
                    if limbs::is_less(value, &modulus) {
                        break;
                    }
                }
            }
        });
        vectors
    }

    /// Takes values row by row, `width` to a row, and reduces them modulo `l`.
    pub fn from_values(ell: &Ell, width: usize, values: &[BigUint]) -> Result<Self> {
        let mut words = vec![0; values.len() * ell.limbs()];
        words.par_chunks_mut(ell.limbs()).zip(values).for_each(|(limbs, value)| {
            limbs::assign(limbs, &(value % ell.value()));
        });
        Self::from_words(ell, width, words)
    }

    /// Takes the form that [`Self::words`] gives. Every value must be below `l`.
    pub fn from_words(ell: &Ell, width: usize, words: Vec<u64>) -> Result<Self> {
        let row = width * ell.limbs();
        if width == 0 || !words.len().is_multiple_of(row) {
            let values = words.len() / ell.limbs();
            return Err(Error::Invalid(format!("{values} values do not make rows of {width}")));
        }
        let modulus = ell.value().to_u64_digits();
        let values = words.par_chunks(ell.limbs());
        if let Some(at) = values.position_first(|value| !limbs::is_less(value, &modulus)) {
            let (row, vector) = (at / width, at % width);
            return Err(Error::Invalid(format!("value {row} of vector {vector} is not below l")));
        }
        Ok(Self { ell: ell.clone(), len: words.len() / row, width, words })
    }

    /// The prime.
    pub fn ell(&self) -> &Ell {
        &self.ell
    }

    /// The number of coordinates.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no coordinates.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of vectors.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The limbs of one value.
    ///
    /// # Panics
    /// If `row` or `vector` is out of range.
    pub fn limbs(&self, row: usize, vector: usize) -> &[u64] {
        assert!(vector < self.width, "vector {vector} of {}", self.width);
        let limbs = self.ell.limbs();
        &self.words[(row * self.width + vector) * limbs..][..limbs]
    }

    /// One value.
    ///
    /// # Panics
    /// If `row` or `vector` is out of range.
    pub fn value(&self, row: usize, vector: usize) -> BigUint {
        limbs::to_biguint(self.limbs(row, vector))
    }

    /// All values, row by row.
    pub fn to_values(&self) -> Vec<BigUint> {
        self.words.par_chunks(self.ell.limbs()).map(limbs::to_biguint).collect()
    }

    /// The limbs of all values, row by row.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The same, without a copy.
    pub fn into_words(self) -> Vec<u64> {
        self.words
    }

    /// Drops coordinates from the end, or appends zeros.
    pub fn resize(&mut self, len: usize) {
        self.len = len;
        self.words.resize(len * self.row_words(), 0);
    }

    /// All dot products: value (i, j) is vector i of `self` times vector j of `other`.
    pub fn dot(&self, other: &Self) -> Result<Self> {
        other.expect_shape("the second block of a dot product", &self.ell, &[self.len])?;
        let (divisor, length) = (Divisor::new(&self.ell), self.ell.limbs());
        let mut out = Self::zeros(&self.ell, self.width, other.width);
        out.words.par_chunks_mut(length).enumerate().for_each(|(at, value)| {
            let (i, j) = (at / other.width, at % other.width);
            let zero = || [0; MAX_WIDE_LIMBS];
            let parts =
                (0..self.len).into_par_iter().with_min_len(4096).fold(zero, |mut sum, row| {
                    let (x, y) = (self.limbs(row, i), other.limbs(row, j));
                    limbs::add_long_product(&mut sum[..=2 * length], x, y);
                    sum
                });
            let sum = parts.reduce(zero, |mut sum, part| {
                limbs::add_product(&mut sum, &part, 1);
                sum
            });
            divisor.remainder(&sum[..=2 * length], value);
        });
        Ok(out)
    }

    /// The number of words in a row.
    pub(crate) fn row_words(&self) -> usize {
        self.width * self.ell.limbs()
    }

    /// The caller keeps every value below `l`.
    pub(crate) fn words_mut(&mut self) -> &mut [u64] {
        &mut self.words
    }

    /// Checks an argument, called `what` in the message: its prime, and that it has one of `lengths`.
    pub(crate) fn expect_shape(&self, what: &str, ell: &Ell, lengths: &[usize]) -> Result<()> {
        Err(Error::Invalid(if self.ell != *ell {
            format!("{what} is modulo {}, not modulo {ell}", self.ell)
        } else if self.width == 0 {
            format!("{what} holds no vector")
        } else if !lengths.contains(&self.len) {
            format!("{what} has {} coordinates where {} are needed", self.len, lengths[0])
        } else {
            return Ok(());
        }))
    }
}
