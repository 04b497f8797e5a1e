//! Products of polynomial matrices: transforms modulo each prime, then the Chinese remainders.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::crt::Crt;
use super::lanes::MAX_LANES;
use super::matrix::{BLOCK, PolyMatrix};
use super::modulus::Modulus;
use super::prime::{Prime, primes, primes_needed};
use super::shape::Shape;
use super::truncated::{GRAIN, Transform};

/// The words worth a task of their own: some tens of microseconds of work.
pub(super) const TASK_WORDS: usize = 1 << 13;

/// The words to go through between two polls: a few milliseconds of work.
const POLL_WORDS: usize = 1 << 18;

/// Told the share of a product that is done, from any thread. Once it has answered `false`, which
/// abandons the product, it must keep doing so.
pub(crate) type Poll<'a> = dyn Fn(f64) -> bool + Sync + 'a;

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
        let slots = shape.slots(count, rayon::current_num_threads());
        self.prepare(count, shape, slots);
        let aligned = self.workspace.as_ptr().align_offset(8 * MAX_LANES).min(MAX_LANES);
        let (spectra, residues) =
            self.workspace[aligned..].split_at_mut(slots * shape.slot_words());
        let residues = &mut residues[..count * shape.residue_words()];

        // Each entry passes through a transform, a pointwise product and, if wanted, two more steps.
        let total = count * (2 * shape.entries() * shape.points + 2 * shape.residue_words());
        let meter = Meter { done: AtomicUsize::new(0), total, poll };
        let (kernels, job) = (self.modulus.set.kernels, Job { left, right, shape, meter: &meter });
        let queue = Mutex::new(self.primes.iter().zip(residues.chunks_mut(shape.residue_words())));
        spectra.par_chunks_mut(shape.slot_words()).try_for_each(|spectra| {
            while let Some((prime, out)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                job.modulo(Transform { kernels, prime }, spectra, out)?;
            }
            Some(())
        })?;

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

    fn prepare(&mut self, count: usize, shape: &Shape, slots: usize) {
        let (modulus, known) = (&self.modulus, self.primes.len());
        let new = primes()[..count].iter().skip(known);
        self.primes.extend(new.map(|&p| Prime::new(p, modulus.digits())));
        if !self.primes[count - 1].serves(shape.points) {
            let primes = self.primes[..count].par_iter_mut();
            primes.for_each(|prime| prime.extend(shape.points, modulus.set.kernels));
        }
        self.crts.entry(count).or_insert_with(|| Crt::new(modulus, count));
        let words = shape.workspace_words(count, slots);
        if self.workspace.len() < words {
            // Free the old one first, and leave the new pages to the threads that use them.
            self.workspace = Vec::new();
            self.workspace = vec![0; words];
        }
    }
}

/// Counts the words that a product has gone through.
struct Meter<'a> {
    done: AtomicUsize,
    total: usize,
    poll: &'a Poll<'a>,
}

impl Meter<'_> {
    fn advance(&self, words: usize) -> Option<()> {
        if self.total < POLL_WORDS {
            return Some(());
        }
        let before = self.done.fetch_add(words, Ordering::Relaxed);
        let due = before / POLL_WORDS != (before + words) / POLL_WORDS;
        (!due || (self.poll)((before + words) as f64 / self.total as f64)).then_some(())
    }
}

/// One product under way.
struct Job<'a> {
    left: &'a PolyMatrix,
    right: &'a PolyMatrix,
    shape: &'a Shape,
    meter: &'a Meter<'a>,
}

impl Job<'_> {
    /// Leaves the wanted coefficients modulo one prime in `out`, entry by entry.
    fn modulo(&self, transform: Transform<'_>, spectra: &mut [u64], out: &mut [u64]) -> Option<()> {
        let shape = self.shape;
        let (stride, size, group) =
            (shape.stride(), shape.size(), TASK_WORDS.div_ceil(shape.points));
        spectra.par_chunks_mut(group * stride).enumerate().try_for_each(|(index, blocks)| {
            for (i, block) in blocks.chunks_mut(stride).enumerate() {
                self.forward(transform, index * group + i, &mut block[..size]);
            }
            self.meter.advance(blocks.len() / stride * shape.points)
        })?;
        let (left, right) = spectra.split_at_mut(shape.rows * shape.width * stride);
        self.pointwise(transform, left, right)?;
        let padded = shape.padded_length();
        let groups = left.par_chunks_mut(group * stride).zip(out.par_chunks_mut(group * padded));
        groups.try_for_each(|(blocks, out)| {
            for (block, out) in blocks.chunks_mut(stride).zip(out.chunks_mut(padded)) {
                self.backward(transform, &mut block[..size], out);
            }
            self.meter.advance(out.len())
        })
    }

    /// Transforms an entry; those of `right` are numbered after those of `left`.
    fn forward(&self, transform: Transform<'_>, entry: usize, block: &mut [u64]) {
        let Shape { rows, width, points, window, .. } = *self.shape;
        let (matrix, entry, window) = match entry.checked_sub(rows * width) {
            None => (self.left, entry, window),
            Some(entry) => (self.right, entry, None),
        };
        let start = window.unwrap_or(0);
        let filled = matrix.length().saturating_sub(start).next_multiple_of(BLOCK).min(points);
        let blocks = matrix.blocks(entry, start);
        transform.kernels.residues(transform.prime, blocks, &mut block[..filled]);
        if window.is_some() {
            block[filled..points].fill(0);
            transform.fit(block, points, 0);
        } else {
            transform.evaluate(block, filled, points, 0);
        }
    }

    fn pointwise(&self, transform: Transform<'_>, left: &mut [u64], right: &[u64]) -> Option<()> {
        let shape = self.shape;
        // Long runs suit the prefetcher, but there must be tasks enough for all cores.
        let least = TASK_WORDS.div_ceil(shape.entries()).max(2 * GRAIN);
        let run = (shape.points / 64).min(1024).max(least).next_multiple_of(GRAIN);
        let mut tasks: Vec<Vec<&mut [u64]>> = Vec::new();
        tasks.resize_with(shape.points.div_ceil(run), || {
            Vec::with_capacity(shape.rows * shape.width)
        });
        for block in left.chunks_mut(shape.stride()) {
            for (task, values) in tasks.iter_mut().zip(block[..shape.points].chunks_mut(run)) {
                task.push(values);
            }
        }
        tasks.into_par_iter().enumerate().try_for_each(|(index, mut left)| {
            let points = left[0].len();
            let right = right.chunks(shape.stride()).map(|block| &block[index * run..][..points]);
            let right: Vec<_> = right.collect();
            transform.kernels.pointwise(transform.prime, &mut left, &right, shape.width);
            self.meter.advance(points * shape.entries())
        })
    }

    fn backward(&self, transform: Transform<'_>, block: &mut [u64], out: &mut [u64]) {
        let Shape { points, window, ref wanted, .. } = *self.shape;
        if window.is_some() {
            transform.expand(block, points, 0);
        } else {
            block[points..].fill(0);
            transform.interpolate(block, points, 0);
        }
        let (coefficients, padding) = out.split_at_mut(wanted.len());
        coefficients.copy_from_slice(&block[wanted.clone()]);
        padding.fill(0);
    }
}
