//! One product modulo a batch of primes, on all cores: forward, pointwise, backward.

use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::kernels::Kernels;
use super::matrix::{BLOCK, PolyMatrix};
use super::prime::Prime;
use super::shape::Shape;
use super::truncated::{GRAIN, Transform};

/// The words worth a task of their own: some ten microseconds of work.
pub(super) const TASK_WORDS: usize = 1 << 12;

/// The words to go through between two polls: about a millisecond of work.
const POLL_WORDS: usize = 1 << 18;

/// Told the share of a product that is done, from any thread. Once it has answered `false`, which
/// abandons the product, it must keep doing so.
pub(crate) type Poll<'a> = dyn Fn(f64) -> bool + Sync + 'a;

/// Counts the words that a product has gone through.
pub(super) struct Meter<'a> {
    done: AtomicUsize,
    total: usize,
    poll: &'a Poll<'a>,
}

impl<'a> Meter<'a> {
    pub fn new(total: usize, poll: &'a Poll<'a>) -> Self {
        Self { done: AtomicUsize::new(0), total, poll }
    }

    /// `None` if the product is abandoned.
    pub fn advance(&self, words: usize) -> Option<()> {
        let before = self.done.fetch_add(words, Ordering::Relaxed);
        let due = before / POLL_WORDS != (before + words) / POLL_WORDS;
        (!due || (self.poll)((before + words) as f64 / self.total as f64)).then_some(())
    }
}

/// The spectra are a block for each entry and prime: entry by entry, so that an entry is read
/// from memory once for all primes, and those of `right` after those of `left`.
pub(super) struct Round<'a> {
    pub left: &'a PolyMatrix,
    pub right: &'a PolyMatrix,
    pub shape: &'a Shape,
    pub kernels: &'a dyn Kernels,
    pub primes: &'a [Prime],
    pub meter: &'a Meter<'a>,
}

impl Round<'_> {
    /// Leaves the wanted coefficients in `out`: prime by prime, then entry by entry.
    pub fn run(&self, spectra: &mut [u64], out: &mut [u64]) -> Option<()> {
        let (shape, count) = (self.shape, self.primes.len());
        let (stride, size, padded) = (shape.stride(), shape.size(), shape.padded_length());
        let group = TASK_WORDS.div_ceil(shape.points);
        spectra.par_chunks_mut(group * stride).enumerate().try_for_each(|(task, blocks)| {
            for (index, block) in (task * group..).zip(blocks.chunks_mut(stride)) {
                self.forward(index % count, index / count, &mut block[..size]);
            }
            self.meter.advance(blocks.len() / stride * shape.points)
        })?;

        let (left, right) = spectra.split_at_mut(shape.rows * shape.width * count * stride);
        self.pointwise(left, right)?;

        let mut outs: Vec<_> =
            out.chunks_mut(shape.residue_words()).map(|out| out.chunks_mut(padded)).collect();
        let blocks = left.chunks_mut(stride).zip((0..count).cycle());
        let mut jobs: Vec<_> =
            blocks.filter_map(|(block, i)| Some((i, block, outs[i].next()?))).collect();
        jobs.par_chunks_mut(group).try_for_each(|jobs| {
            jobs.iter_mut().for_each(|(i, block, out)| self.backward(*i, &mut block[..size], out));
            self.meter.advance(jobs.len() * padded)
        })
    }

    fn transform(&self, prime: usize) -> Transform<'_> {
        Transform { kernels: self.kernels, prime: &self.primes[prime] }
    }

    fn forward(&self, prime: usize, entry: usize, block: &mut [u64]) {
        let Shape { rows, width, points, window, .. } = *self.shape;
        let (matrix, entry, window) = match entry.checked_sub(rows * width) {
            None => (self.left, entry, window),
            Some(entry) => (self.right, entry, None),
        };
        let start = window.unwrap_or(0);
        let filled = matrix.length().saturating_sub(start).next_multiple_of(BLOCK).min(points);
        self.kernels.residues(
            &self.primes[prime],
            matrix.blocks(entry, start),
            &mut block[..filled],
        );
        if window.is_some() {
            block[filled..points].fill(0);
            self.transform(prime).fit(block, points, 0);
        } else {
            self.transform(prime).evaluate(block, filled, points, 0);
        }
    }

    /// A task takes one run of points of every entry, modulo one prime.
    fn pointwise(&self, left: &mut [u64], right: &[u64]) -> Option<()> {
        let (shape, count) = (self.shape, self.primes.len());
        // Long runs suit the prefetcher, but there must be tasks enough for all cores.
        let least = TASK_WORDS.div_ceil(shape.entries()).max(2 * GRAIN);
        let run = (shape.points * count / 64).min(1024).max(least).next_multiple_of(GRAIN);
        let runs = shape.points.div_ceil(run);
        let mut tasks: Vec<Vec<&mut [u64]>> = Vec::new();
        tasks.resize_with(count * runs, || Vec::with_capacity(shape.rows * shape.width));
        for (block, prime) in left.chunks_mut(shape.stride()).zip((0..count).cycle()) {
            let pieces = block[..shape.points].chunks_mut(run);
            tasks[prime * runs..].iter_mut().zip(pieces).for_each(|(task, piece)| task.push(piece));
        }
        let group = (TASK_WORDS / (shape.entries() * run.min(shape.points))).max(1);
        tasks.par_iter_mut().enumerate().with_min_len(group).try_for_each(|(task, left)| {
            let (prime, start, points) = (task / runs, task % runs * run, left[0].len());
            let blocks = right.chunks(shape.stride()).skip(prime).step_by(count);
            let right: Vec<_> = blocks.map(|block| &block[start..start + points]).collect();
            self.kernels.pointwise(&self.primes[prime], left, &right, shape.width);
            self.meter.advance(points * shape.entries())
        })
    }

    fn backward(&self, prime: usize, block: &mut [u64], out: &mut [u64]) {
        let Shape { points, window, ref wanted, .. } = *self.shape;
        if window.is_some() {
            self.transform(prime).expand(block, points, 0);
        } else {
            block[points..].fill(0);
            self.transform(prime).interpolate(block, points, 0);
        }
        let (coefficients, padding) = out.split_at_mut(wanted.len());
        coefficients.copy_from_slice(&block[wanted.clone()]);
        padding.fill(0);
    }
}
