//! The strategy: what each round of block Wiedemann tries, given how the last one went.
//!
//! It looks at neither the clock nor the machine, so the answer depends on neither.

use crate::{Blocks, preconditioner::Preconditioner, system::System};

/// Terms past what generic blocks need. They confirm the relations, and absorb the luck of a tiny l.
pub(crate) const MARGIN: usize = 16;
/// The length of a first look at a matrix whose minimal polynomial may be short.
const PROBE: usize = 48;
/// The most kernel vectors that a round samples.
pub(crate) const MAX_SAMPLES: usize = 64;
/// Each round with the strongest choices fails with a small constant probability.
pub(crate) const MAX_SETBACKS: usize = 40;

/// One sequence, its generator and one evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Round {
    /// From 0. Each round has random choices of its own.
    pub number: usize,
    /// Whether it draws uniform samples of the kernel. If not, it is the cheap, direct one.
    pub sampling: bool,
    pub blocks: Blocks,
    /// The number of terms.
    pub length: usize,
    /// How many combinations of the relations are evaluated.
    pub width: usize,
    pub preconditioner: Preconditioner,
    /// How many rounds have found relations that the projections alone obeyed, or too few.
    pub misses: usize,
    /// How many rounds have fallen short for any reason.
    pub setbacks: usize,
}

/// What came of a round.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// Whether the sequence was long enough to confirm all n relations.
    pub confirmed: bool,
    /// How many independent combinations of the relations gave kernel vectors.
    pub sound: usize,
    /// How many of those were uniform samples.
    pub samples: usize,
}

/// What the search still lacks.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    /// Independent vectors.
    pub vectors: usize,
    /// Samples with nothing new that would show that there are no more.
    pub samples: usize,
    /// Whether the last sample was new.
    pub growing: bool,
}

/// The terms that generic blocks need.
pub(crate) fn full_length(system: &System, blocks: Blocks) -> usize {
    system.rank_bound.div_ceil(blocks.m) + system.rank_bound.div_ceil(blocks.n) + MARGIN
}

impl Round {
    pub fn first(system: &System, blocks: Blocks, need: Need) -> Self {
        // With a large l, random combinations of the relations are as good as all of them.
        let width = if is_large(system) { system.wanted } else { blocks.n };
        let direct = Self {
            number: 0,
            sampling: false,
            blocks,
            length: if system.thin { PROBE } else { usize::MAX },
            width: width.max(1),
            preconditioner: Preconditioner::Padding,
            misses: 0,
            setbacks: 0,
        };
        match system.wanted <= blocks.n {
            true => direct.fitted(system),
            false => direct.first_sampling(system, blocks, need),
        }
    }

    /// Whether the sequence is cut short in the hope that it suffices.
    pub fn is_probe(&self, system: &System) -> bool {
        self.length < full_length(system, self.blocks)
    }

    /// The round after this one. `blocks` are those of the run, which no round goes below.
    pub fn next(mut self, system: &System, blocks: Blocks, outcome: Outcome, need: Need) -> Self {
        self.number += 1;
        if self.is_probe(system) && !outcome.confirmed {
            self.length *= 8;
            return self.fitted(system);
        }
        if !self.sampling {
            return self.first_sampling(system, blocks, need);
        }
        let hoped = self.width.min(self.blocks.n - system.dense.width());
        if !self.is_probe(system) {
            self.length = usize::MAX;
        }
        if 2 * outcome.samples < hoped {
            self.setbacks += 1;
            if 2 * outcome.sound <= self.width {
                self.misses += 1;
                self.length = self.length.saturating_mul(8);
            } else {
                self.preconditioner = self.preconditioner.stronger();
            }
        }
        self.sized(system, blocks, need, if need.growing { 4 * outcome.samples } else { 0 })
    }

    /// The round that follows if this one finds nothing, as it must when there is no solution.
    pub fn sequel(self, system: &System, blocks: Blocks, need: Need) -> Self {
        if self.sampling { self } else { self.first_sampling(system, blocks, need) }
    }

    fn first_sampling(mut self, system: &System, blocks: Blocks, need: Need) -> Self {
        self.sampling = true;
        if system.thin {
            (self.preconditioner, self.length) = (Preconditioner::Pivots, PROBE);
        } else {
            self.length = usize::MAX;
        }
        self.sized(system, blocks, need, if need.vectors > 1 { 3 } else { 0 })
    }

    /// Chooses the blocks for about `expected` new vectors, and the proof that there are no more.
    fn sized(mut self, system: &System, blocks: Blocks, need: Need, expected: usize) -> Self {
        // A small matrix is better served by more rounds: the generator is cubic in the blocks.
        let most = (system.rank_bound / 16).clamp(12, MAX_SAMPLES);
        let samples = (expected.min(need.vectors) + need.samples).min(most);
        // Each dense column and each nilpotent block of B may cost one sample.
        let spare = if is_large(system) { 1 } else { 4 } + 2 * self.setbacks;
        let n = blocks.n.max(system.dense.width() + samples + spare);
        self.blocks = Blocks { m: blocks.m.max(n + (n / 2).max(4)).min(Blocks::MAX), n };
        self.width = if is_large(system) && self.setbacks == 0 { samples } else { n };
        self.fitted(system)
    }

    /// Rounds the length up to the full one unless it is far below.
    fn fitted(mut self, system: &System) -> Self {
        // Blocks that are not generic need more, but never more than Wiedemann's own algorithm.
        let stretched = full_length(system, self.blocks) << self.misses.saturating_sub(1).min(11);
        if self.length > full_length(system, self.blocks) / 4 {
            self.length = stretched.min(2 * system.rank_bound + MARGIN);
        }
        self
    }
}

fn is_large(system: &System) -> bool {
    system.ell.bits() > 12
}
