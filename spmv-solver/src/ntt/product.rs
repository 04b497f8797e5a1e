//! Products of polynomial matrices: transforms modulo each prime, then the Chinese remainders.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

use super::crt::Crt;
use super::lanes::MAX_LANES;
use super::matrix::{BLOCK, PolyMatrix};
use super::modulus::Modulus;
use super::prime::{Prime, primes, primes_needed};
use super::round::{Meter, Poll, Round, TASK_WORDS};
use super::shape::Shape;

/// Multiplies matrices by square ones. It keeps its tables and buffers from one product to the next.
pub(crate) struct Multiplier {
    modulus: Modulus,
    primes: Vec<Prime>,
    crts: HashMap<usize, Crt>,
    workspace: Vec<u64>,
}

impl Multiplier {
    pub fn new(modulus: &Modulus) -> Self {
        let modulus = modulus.clone();
        Self { modulus, primes: Vec::new(), crts: HashMap::new(), workspace: Vec::new() }
    }

    /// The first `rows` rows of `left · right`, or `None` if abandoned.
    pub fn product(
        &mut self,
        left: &PolyMatrix,
        rows: usize,
        right: &PolyMatrix,
        poll: &Poll<'_>,
    ) -> Option<PolyMatrix> {
        let shape = Shape::product(rows, right.rows, left.length(), right.length());
        let mut product = self.multiply(left, right, &shape, poll)?;
        product.trim();
        Some(product)
    }

    /// The coefficients `wanted` of `left · right`, which start at the degree of `right` or later;
    /// or `None` if abandoned.
    pub fn middle_product(
        &mut self,
        left: &PolyMatrix,
        right: &PolyMatrix,
        wanted: Range<usize>,
        poll: &Poll<'_>,
    ) -> Option<PolyMatrix> {
        let shape = Shape::middle(left.rows, right.rows, right.length(), wanted);
        self.multiply(left, right, &shape, poll)
    }

    fn multiply(
        &mut self,
        left: &PolyMatrix,
        right: &PolyMatrix,
        shape: &Shape,
        poll: &Poll<'_>,
    ) -> Option<PolyMatrix> {
        let count = primes_needed(self.modulus.field.bits(), shape.terms);
        self.prepare(count, shape);
        let (batch, kernels) = (shape.batch(count), self.modulus.set.kernels);
        let aligned = self.workspace.as_ptr().align_offset(8 * MAX_LANES).min(MAX_LANES);
        let (spectra, residues) =
            self.workspace[aligned..].split_at_mut(batch * shape.spectra_words());
        let residues = &mut residues[..count * shape.residue_words()];

        // Each point is transformed and multiplied; each residue is transformed back and combined.
        let meter =
            Meter::new(2 * count * (shape.entries() * shape.points + shape.residue_words()), poll);
        let outs = residues.chunks_mut(batch * shape.residue_words());
        for (primes, out) in self.primes[..count].chunks(batch).zip(outs) {
            let round = Round { left, right, shape, kernels, primes, meter: &meter };
            round.run(&mut spectra[..primes.len() * shape.spectra_words()], out)?;
        }

        let (crt, digits) = (&self.crts[&count], self.modulus.digits());
        let scales = crt.scales(shape.size());
        let mut product = PolyMatrix::zero(shape.rows, shape.width, shape.wanted.len(), digits);
        let task = (TASK_WORDS / count).next_multiple_of(BLOCK);
        product.words.par_chunks_mut(task * digits).enumerate().try_for_each(|(index, out)| {
            let each = residues.chunks(shape.residue_words()).map(|all| &all[index * task..]);
            kernels.reconstruct(crt, &scales, &each.collect::<Vec<_>>(), out);
            meter.advance(out.len() / digits * count)
        })?;
        poll(1.0).then_some(product)
    }

    fn prepare(&mut self, count: usize, shape: &Shape) {
        let (modulus, known) = (&self.modulus, self.primes.len());
        let new = primes()[..count].iter().skip(known);
        self.primes.extend(new.map(|&p| Prime::new(p, modulus.digits())));
        if !self.primes[count - 1].serves(shape.points) {
            let primes = self.primes[..count].par_iter_mut();
            primes.for_each(|prime| prime.extend(shape.points, modulus.set.kernels));
        }
        self.crts.entry(count).or_insert_with(|| Crt::new(modulus, count));
        let words = shape.workspace_words(count);
        if self.workspace.len() < words {
            // Free the old one first, and leave the new pages to the threads that use them.
            self.workspace = Vec::new();
            self.workspace = vec![0; words];
        }
    }
}
