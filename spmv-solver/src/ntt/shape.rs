//! The sizes of one product, from which its buffers and the memory estimate both follow.

use std::ops::Range;

use super::lanes::MAX_LANES;
use super::matrix::BLOCK;
use super::truncated::GRAIN;

/// Several primes are transformed at once while their spectra take fewer words than this (64 MB).
const SPECTRA_WORDS: usize = 1 << 23;

/// A `rows` × `width` matrix times a `width` × `width` one.
pub(crate) struct Shape {
    pub(super) rows: usize,
    pub(super) width: usize,
    /// The points at which the entries are evaluated.
    pub points: usize,
    /// The most products of coefficients in one coefficient of the result.
    pub terms: usize,
    /// For a middle product, the first coefficient of the left operand that takes part.
    pub(super) window: Option<usize>,
    /// The coefficients that are kept, counted from the window's start.
    pub(super) wanted: Range<usize>,
}

impl Shape {
    /// The whole product of operands with these numbers of coefficients.
    pub fn product(rows: usize, width: usize, left: usize, right: usize) -> Self {
        let length = left + right - 1;
        let (points, terms) = (length.next_multiple_of(GRAIN), width * left.min(right));
        Self { rows, width, points, terms, window: None, wanted: 0..length }
    }

    /// The coefficients `wanted` of a product by an operand of `right` coefficients.
    pub fn middle(rows: usize, width: usize, right: usize, wanted: Range<usize>) -> Self {
        // Past the degree of the right operand, a cyclic product does not wrap around.
        let start = (wanted.start - (right - 1)) / BLOCK * BLOCK;
        let wanted = wanted.start - start..wanted.end - start;
        let points = wanted.end.next_multiple_of(GRAIN);
        Self { rows, width, points, terms: width * right, window: Some(start), wanted }
    }

    /// How many of the primes to work on at once. Many save passes over the operands, and small
    /// matrices need them to have a transform for each core; large ones cannot afford them.
    pub(super) fn batch(&self, primes: usize) -> usize {
        let most = (SPECTRA_WORDS / self.spectra_words()).max(32usize.div_ceil(self.entries()));
        primes.div_ceil(primes.div_ceil(most))
    }

    /// The spectra of one batch, the residues modulo each prime, and room to align them.
    pub fn workspace_words(&self, primes: usize) -> usize {
        self.batch(primes) * self.spectra_words() + primes * self.residue_words() + MAX_LANES
    }

    pub(super) fn size(&self) -> usize {
        self.points.next_power_of_two()
    }

    /// One cache line more than the size, so that the entries at a point fall in different sets.
    pub(super) fn stride(&self) -> usize {
        self.size() + MAX_LANES
    }

    /// The entries of both operands.
    pub(super) fn entries(&self) -> usize {
        (self.rows + self.width) * self.width
    }

    pub(super) fn spectra_words(&self) -> usize {
        self.entries() * self.stride()
    }

    pub(super) fn padded_length(&self) -> usize {
        self.wanted.len().next_multiple_of(BLOCK)
    }

    pub(super) fn residue_words(&self) -> usize {
        self.rows * self.width * self.padded_length()
    }
}
