//! What a round will cost, and the blocks that suit a machine.

use std::fmt;

use spmv_runtime::{
    Kernel, available_memory,
    cluster::{self, Footprint},
};

use crate::{
    Blocks, Error, Options,
    checkpoint::Stage,
    error::Result,
    findings::Findings,
    generator,
    preconditioner::MIXING_WEIGHT,
    round::{Round, full_length},
    system::System,
};

/// The bytes of the program and its threads, and those that a GPU's driver adds.
const OVERHEAD: f64 = 16e6;
const DRIVER: f64 = 150e6;
pub(crate) const GPU_CHECK_INTERVAL: usize = 16_384;

pub(crate) struct Machine {
    gpu: bool,
    threads: usize,
    /// The groups that share out the vectors, and the ranks in each that share the matrix.
    groups: usize,
    split: usize,
    /// The other ranks on this machine, and how many of them hold entries of their own.
    neighbours: (usize, usize),
    /// What a card would hold, and the bytes that the fullest has free.
    card: Option<(Footprint, u64)>,
    /// The bytes that the run may take, the matrix included.
    memory: u64,
}

/// Peak bytes of host memory in each phase, and bytes of disk.
pub(crate) struct Estimate {
    sequence: u64,
    generator: u64,
    evaluation: u64,
    /// The disk that the checkpoints of the whole round take, and those of its evaluation.
    disk: [u64; 2],
}

impl Estimate {
    /// The bytes of disk from `stage` on.
    pub fn disk(&self, stage: &Stage<'_>) -> u64 {
        self.disk[usize::from(matches!(stage, Stage::Evaluation { .. }))]
    }
}

impl Machine {
    pub fn new(kernel: &Kernel, system: &System, options: &Options) -> Result<Self> {
        let load = &options.load;
        let footprint =
            Footprint::new(&kernel.plan(), &system.matrix.statistics(), system.dense.width());
        let card = cluster::free_card_bytes(load)?.map(|free| (footprint, free));
        let held = if system.matrix.is_streamed() { 0 } else { system.matrix.statistics().entries };
        let free = || available_memory().saturating_add(5 * held);
        let (groups, split) = load.cluster.as_ref().map_or((1, 1), |it| (it.groups(), it.split()));
        Ok(Self {
            gpu: card.is_some(),
            card,
            neighbours: load.cluster.as_ref().map_or((0, 0), |it| it.neighbours()),
            groups,
            split,
            threads: rayon::current_num_threads(),
            memory: options.memory.unwrap_or_else(free),
        })
    }

    /// The most products between two running checks. A check costs a GPU several hundred products,
    /// since it goes through the host, and a CPU a few.
    pub fn check_interval(&self) -> usize {
        if self.gpu { GPU_CHECK_INTERVAL } else { 256 }
    }

    /// The blocks with the least estimated time among those that fit, else the smallest.
    pub fn choose_blocks(&self, system: &System) -> Blocks {
        let least = system.dense.width().max(if system.wanted <= 16 { system.wanted } else { 1 });
        // A tiny l needs a few vectors for one of them to be lucky.
        let least = least.max(system.trials(8).min(4));
        let even = [1, 2, 4, 8, 16, least.div_ceil(self.groups)].map(|width| width * self.groups);
        let widths = [least].into_iter().chain(even.into_iter().filter(|&n| n > least));
        let all = widths.flat_map(|n| [1, 2, 3, 4].map(|ratio| Blocks::new(ratio * n, n)));
        let need = Findings::default().need(system);
        let first = |blocks: Blocks| Round::first(system, blocks, need);
        let fits = |&blocks: &Blocks| self.admit(system, &first(blocks), &Stage::Start).is_ok();
        // Square blocks see too little of a structured matrix, so they are the last resort.
        let cost = |&blocks: &Blocks| {
            let sequel = first(blocks).sequel(system, blocks, need);
            let cramped = self.admit(system, &sequel, &Stage::Start).is_err();
            ((cramped, blocks.m == blocks.n), self.seconds(system, blocks))
        };
        let best = all.flatten().filter(fits).min_by(|a, b| {
            let (a, b) = (cost(a), cost(b));
            a.0.cmp(&b.0).then(a.1.total_cmp(&b.1))
        });
        let smallest = system.dense.width().max(1);
        best.unwrap_or(Blocks { m: smallest, n: smallest })
    }

    fn seconds(&self, system: &System, blocks: Blocks) -> f64 {
        let (Blocks { m, n }, length) = (blocks, full_length(system, blocks));
        let generator = generator::estimate(m, n, length, system.field.bits());
        length as f64 * self.product_seconds(system, n.div_ceil(self.groups), 0)
            + (system.rank_bound / n) as f64 * self.product_seconds(system, 1, n)
            + generator.seconds(self.threads)
    }

    /// A rough time for a product of `width` vectors, with `added` more entries a row.
    fn product_seconds(&self, system: &System, width: usize, added: usize) -> f64 {
        let entries =
            system.matrix.statistics().entries as f64 + ((8 + added) * system.side()) as f64;
        let entries = entries / self.split as f64;
        let bytes = (width * (8 * system.field.limbs()).next_multiple_of(16)) as f64;
        if self.gpu {
            // Gathers cost a request each, and nothing is gained past a line of 128 bytes.
            8e-6 + entries * (1.4e-12 + 0.062e-12 * bytes).max(0.0775e-12 * bytes)
        } else {
            2e-6 + entries * (0.4e-9 + 0.03e-9 * bytes).max(0.034e-9 * bytes) / self.threads as f64
        }
    }

    /// The round's needs, or an error if those from `stage` on pass the memory.
    pub fn admit(&self, system: &System, round: &Round, stage: &Stage<'_>) -> Result<Estimate> {
        if let Some((footprint, free)) = &self.card {
            let is_ahead = matches!(stage, Stage::Start | Stage::Sequence { .. });
            let width = if is_ahead { round.blocks.n } else { round.width };
            footprint.expect_room(self.split, width.div_ceil(self.groups), *free)?;
        }
        let estimate = self.estimate(system, round);
        let peak = match stage {
            Stage::Evaluation { .. } => estimate.evaluation,
            Stage::Generator { .. } => estimate.generator.max(estimate.evaluation),
            _ => estimate.sequence.max(estimate.generator).max(estimate.evaluation),
        };
        if peak <= self.memory {
            return Ok(estimate);
        }
        Err(Error::TooLarge(format!(
            "blocks {} need {} of memory ({estimate}), but the limit is {}",
            round.blocks,
            Bytes(peak),
            Bytes(self.memory)
        )))
    }

    fn estimate(&self, system: &System, round: &Round) -> Estimate {
        let (Blocks { m, n }, stride) = (round.blocks, round.preconditioner.stride());
        let length = round.length.max(full_length(system, round.blocks));
        let element = 8.0 * system.field.limbs() as f64;
        let entries = system.matrix.statistics().entries as f64
            + (MIXING_WEIGHT * (stride - 1) * system.side()) as f64;
        let vector = (stride * system.side()) as f64 * element;
        let (block, terms) = (n as f64 * vector, (length * m * n) as f64 * element);
        // The matrix takes 5 bytes an entry, and so does its layout while or where the host has it.
        let share = entries / self.split as f64;
        let held = if system.matrix.is_streamed() && stride == 1 { share } else { entries };
        let (matrix, layout) = (5.0 * held + 16.0 * system.side() as f64, 6.0 * share);
        let overhead = OVERHEAD + if self.gpu { DRIVER } else { 0.0 };
        let (ranks, copies) = (self.neighbours.0 as f64, self.neighbours.1 as f64);
        let (matrix, layout) = (matrix + copies * 5.0 * share, (1.0 + ranks) * layout);
        let overhead = overhead + copies * overhead + ranks * 2.0 * block / self.groups as f64;
        // The kernel vectors that the shape makes certain, each with a place for every value.
        let certain = system.wanted.min(system.unknowns().saturating_sub(system.rank_bound));
        let values = if system.thin { 0 } else { certain * (system.rank_bound + 1) };
        let found = values as f64 * (element + 8.0);
        let base =
            overhead + 2.0 * found + matrix + 2.0 * (block + system.dense.width() as f64 * vector);
        let loaded = base + if self.gpu { 0.0 } else { layout };
        let search = generator::estimate(m, n, length, system.field.bits()).bytes as f64;
        let relations = (length * n * (n + round.width)) as f64 * element;
        let checkpoint = terms + block.max(((m + n) * (m + n) * length) as f64 * element);
        let spooled = if self.split > 1 { terms } else { 0.0 };
        Estimate {
            // The terms count even where they are spooled, since a full disk sends them back.
            sequence: (base + matrix + layout + 4.0 * vector).max(loaded + 6.0 * block + terms)
                as u64,
            generator: (loaded + terms + search) as u64,
            evaluation: (loaded + relations + 2.0 * block + 10.0 * round.width as f64 * vector)
                as u64,
            // Two checkpoints are kept while a third is written.
            disk: [
                (3.0 * checkpoint).max(3.0 * (terms + block) + spooled),
                3.0 * (relations + block),
            ]
            .map(|bytes| (bytes + 3.0 * found) as u64),
        }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [sequence, generator, evaluation] =
            [self.sequence, self.generator, self.evaluation].map(Bytes);
        write!(f, "sequence {sequence}, generator {generator}, evaluation {evaluation}")
    }
}

/// A size, as people write it.
pub(crate) struct Bytes(pub u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1e15, "PB"), (1e12, "TB"), (1e9, "GB"), (1e6, "MB")];
        let (scale, unit) =
            units.into_iter().find(|unit| self.0 as f64 >= unit.0).unwrap_or((1e3, "kB"));
        write!(f, "{:.1} {unit}", self.0 as f64 / scale)
    }
}
