//! A model of a solve on GPUs that are not at hand. `docs/clusters.md` states it in words.
//!
//! Its constants are those of an H200 beside Xeon cores with AVX-512 IFMA.

use std::fmt;

use spmv_runtime::{Plan, Statistics, cluster::Footprint};

use crate::{
    Blocks, Error,
    error::Result,
    generator,
    phases::{LONGEST_STRETCH, STRETCH_PER_BYTE},
    resources::{Bytes, GPU_CHECK_INTERVAL},
    round::MARGIN,
};

const LAUNCH_SECONDS: f64 = 8e-6;
/// An entry's time, and what each byte that it gathers adds.
const ENTRY_SECONDS: f64 = 1.45e-12;
const BYTE_SECONDS: f64 = 0.066e-12;
/// Past a line of 128 bytes, only the bytes count.
const LONG_BYTE_SECONDS: f64 = 0.083e-12;
/// The share 1 - `CACHED_ROWS` / N of the gathers also waits for the card's memory.
const CACHED_ROWS: f64 = 1e6;
const MISS_SECONDS: f64 = 0.9e-12;
const MISS_BYTE_SECONDS: f64 = 0.019e-12;
/// A digit of a dense column, for each byte of an element.
const DIGIT_SECONDS: f64 = 0.03e-12;
/// A piece's latency, and the pieces in a product, of which the last is not hidden.
const EXCHANGE_SECONDS: f64 = 30e-6;
const CHUNKS: f64 = 4.0;
/// The first rank's time for an entry, in all passes over the matrix, and for a byte that it checks.
const READING_SECONDS: f64 = 60e-9;
const CHECK_SECONDS: f64 = 3e-9;

/// What a solve is to run on.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    /// The number of cards.
    pub gpus: usize,
    /// The memory of each.
    pub card_bytes: u64,
    /// Bytes per second into one card from the others of its group.
    pub bandwidth: u64,
    /// The first rank's cores.
    pub cores: usize,
    /// The first rank's memory.
    pub host_bytes: u64,
}

/// A system of which only the size is known.
#[derive(Clone, Copy)]
pub struct Size<'a> {
    /// The GPU's plan.
    pub plan: &'a Plan,
    /// The rows, columns and entries of the matrix.
    pub matrix: &'a Statistics,
    /// Its dense columns of full-size values.
    pub maps: usize,
}

/// What one way to solve a system is expected to take.
#[derive(Clone, Copy, Debug)]
pub struct Forecast {
    /// The blocks.
    pub blocks: Blocks,
    /// The cards that share one matrix.
    pub split: usize,
    /// The groups that share out the sequences. Cards beyond them would be idle.
    pub groups: usize,
    /// Reading, loading and verifying.
    pub preparation_seconds: f64,
    /// The sequence, with its checks.
    pub sequence_seconds: f64,
    /// The generator.
    pub generator_seconds: f64,
    /// The evaluation.
    pub evaluation_seconds: f64,
    /// The memory of each card.
    pub card_bytes: u64,
    /// The first rank's peak memory.
    pub host_bytes: u64,
    /// The checkpoints at their largest.
    pub disk_bytes: u64,
    /// What a card receives in one product of the sequence.
    pub product_traffic_bytes: u64,
    /// All that travels between ranks.
    pub traffic_bytes: f64,
}

struct Model<'a> {
    size: Size<'a>,
    hardware: Hardware,
    footprint: Footprint,
    rows: f64,
}

/// The fastest way that fits `hardware`, with the `blocks` and the `split` that are given.
///
/// # Errors
/// [`Error::TooLarge`] if nothing fits.
pub fn recommend(
    size: Size<'_>,
    hardware: Hardware,
    blocks: Option<Blocks>,
    split: Option<usize>,
) -> Result<Forecast> {
    let Hardware { gpus, card_bytes, host_bytes, .. } = hardware;
    if let Some(split) = split.filter(|&split| !gpus.is_multiple_of(split)) {
        return Err(Error::Invalid(format!("{gpus} GPUs do not make groups of {split}")));
    }
    let rows = size.matrix.rows.max(size.matrix.columns) as f64;
    let model = Model {
        size,
        hardware,
        footprint: Footprint::new(size.plan, size.matrix, size.maps),
        rows,
    };
    let widest = split.unwrap_or(gpus);
    let splits = (split.unwrap_or(1)..=widest).filter(|&split| gpus.is_multiple_of(split));
    let ways = splits.flat_map(|split| {
        let choices = blocks.map_or_else(|| choices(size.maps, gpus / split), |it| vec![it]);
        choices.into_iter().map(move |blocks| (blocks, split))
    });
    let mut all: Vec<_> = ways.map(|(blocks, split)| model.forecast(blocks, split)).collect();
    all.retain(|way| way.card_bytes <= card_bytes);
    let Some(least) = all.iter().map(|way| way.host_bytes).min() else {
        let width = blocks.map_or(size.maps, Blocks::n).div_ceil(gpus / widest);
        model.footprint.expect_room(widest, width, card_bytes)?;
        return Err(Error::Invalid(format!("no blocks suit {} groups", gpus / widest)));
    };
    all.retain(|way| way.host_bytes <= host_bytes);
    all.into_iter().min_by(|a, b| a.seconds().total_cmp(&b.seconds())).ok_or_else(|| {
        let (least, limit) = (Bytes(least), Bytes(host_bytes));
        Error::TooLarge(format!("the first rank needs {least} of memory, but the limit is {limit}"))
    })
}

/// Blocks that hold the maps, and give every group equally many sequences or leave some out.
fn choices(maps: usize, groups: usize) -> Vec<Blocks> {
    let even = [maps.div_ceil(groups), 1, 2, 4, 8, 16].map(|width| width * groups);
    let all = even.into_iter().chain(1..groups).filter(|&n| n >= maps.max(1));
    all.flat_map(|n| [2, 3, 4].map(|ratio| Blocks::new(ratio * n, n))).flatten().collect()
}

impl Model<'_> {
    /// What a card receives in a product of `width` vectors.
    fn received(&self, width: usize, split: usize) -> f64 {
        let block = self.rows * self.footprint.coordinate_bytes(width);
        block * (1.0 - 1.0 / split as f64)
    }

    /// A product of `width` vectors, to each row of which so many `digits` are added.
    fn product_seconds(&self, width: usize, digits: f64, split: usize) -> f64 {
        let bytes = self.footprint.coordinate_bytes(width);
        let entry = (ENTRY_SECONDS + BYTE_SECONDS * bytes).max(LONG_BYTE_SECONDS * bytes)
            + (MISS_SECONDS + MISS_BYTE_SECONDS * bytes) * (1.0 - CACHED_ROWS / self.rows).max(0.0);
        let work =
            self.size.matrix.entries as f64 * entry + self.rows * digits * bytes * DIGIT_SECONDS;
        let computing = LAUNCH_SECONDS + work / split as f64;
        if split == 1 {
            return computing;
        }
        let exchanging = CHUNKS * EXCHANGE_SECONDS
            + self.received(width, split) / self.hardware.bandwidth as f64;
        computing.max(exchanging) + computing.min(exchanging) / CHUNKS
    }

    fn forecast(&self, blocks: Blocks, split: usize) -> Forecast {
        let Self { size: Size { plan, matrix, maps }, hardware, rows, .. } = *self;
        let (m, n, bits) = (blocks.m.max(maps), blocks.n.max(maps), plan.ell().bits() as usize);
        let (groups, entries) = (n.min(hardware.gpus / split), matrix.entries as f64);
        let (width, busy) = (n.div_ceil(groups), (groups * split) as f64);
        let steps = (rows / n as f64).ceil();
        let length = (rows / m as f64).ceil() + steps + MARGIN as f64;
        let value = 8.0 * plan.ell().limbs() as f64;
        let (block, terms) = (rows * n as f64 * value, length * (m * n) as f64 * value);

        // Checks come as often as with a work folder.
        let stretch = LONGEST_STRETCH.as_secs_f64().max(STRETCH_PER_BYTE * block);
        let fitting = stretch / width as f64 / self.product_seconds(1, 0.0, split);
        let interval = (length / 16.0).min(fitting).clamp(64.0, GPU_CHECK_INTERVAL as f64);
        let checks = (length / interval).ceil();
        let digits = (((n - maps) as u64 + self.footprint.digits) as f64 / groups as f64).ceil();
        let search = generator::estimate(m, n, length as usize, bits);

        // With a split the file is streamed, and the first rank keeps only its own share.
        let held = 5.0 * entries / split as f64;
        let loading = 2.0 * held + 4.0 * entries / split as f64 + block;
        let peak = loading.max(held + terms + (4.0 * block).max(search.bytes as f64));
        let checkpoint = terms + block.max(((m + n) * (m + n)) as f64 * length * value);
        let exchanged = length * self.received(width, split) + steps * self.received(1, split);
        let remote = 1.0 - 1.0 / busy;
        Forecast {
            blocks: Blocks { m, n },
            split,
            groups,
            preparation_seconds: entries * READING_SECONDS
                + interval * self.product_seconds(1, 0.0, split),
            sequence_seconds: length * self.product_seconds(width, 0.0, split)
                + checks * block * CHECK_SECONDS,
            generator_seconds: search.reference_seconds(hardware.cores),
            evaluation_seconds: steps * self.product_seconds(1, digits, split),
            card_bytes: self.footprint.bytes(split, width),
            host_bytes: (peak + 2.0 * rows * maps as f64 * value) as u64,
            disk_bytes: (3.0 * checkpoint) as u64,
            product_traffic_bytes: self.received(width, split) as u64,
            traffic_bytes: busy * exchanged
                + remote * (2.0 * 8.0 * entries * groups as f64 + checks * block + terms),
        }
    }
}

impl Forecast {
    /// From the file to the verified vector.
    pub fn seconds(&self) -> f64 {
        self.preparation_seconds
            + self.sequence_seconds
            + self.generator_seconds
            + self.evaluation_seconds
    }
}

fn time(seconds: f64) -> String {
    let units = [(86_400.0, "days"), (3600.0, "h"), (60.0, "min")];
    let (scale, unit) = units.into_iter().find(|it| seconds >= 2.0 * it.0).unwrap_or((1.0, "s"));
    format!("{:.1} {unit}", seconds / scale)
}

impl fmt::Display for Forecast {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "time           {}", time(self.seconds()))?;
        writeln!(f, "  preparation  {}", time(self.preparation_seconds))?;
        writeln!(f, "  sequence     {}", time(self.sequence_seconds))?;
        writeln!(f, "  generator    {}", time(self.generator_seconds))?;
        writeln!(f, "  evaluation   {}", time(self.evaluation_seconds))?;
        let [card, host, disk, product, all] = [
            self.card_bytes,
            self.host_bytes,
            self.disk_bytes,
            self.product_traffic_bytes,
            self.traffic_bytes as u64,
        ]
        .map(Bytes);
        writeln!(f, "memory         {card} on each card, {host} on the first rank")?;
        writeln!(f, "checkpoints    {disk}")?;
        write!(f, "traffic        {product} into each card in a product, {all} in all")
    }
}
