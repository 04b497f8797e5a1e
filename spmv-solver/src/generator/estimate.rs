//! The cost of a search: for choosing blocks, and for its own progress.

use super::base;
use crate::ntt::{InstructionSet, Shape, digits_for, primes_needed};

/// The seconds in a unit of [`Model::work`].
const UNIT_SECONDS: f64 = 2.5e-9;
/// The speed of the products grows as the cores to this power.
const SCALING: f64 = 0.85;

/// What a search will cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    /// Peak memory beside the caller's sequence, one checkpoint's words included.
    pub bytes: u64,
    /// Rough time of the base cases, which run on one core, and of the rest if it did too. Both
    /// are for a 2.1 GHz Xeon with AVX-512 IFMA.
    serial_seconds: f64,
    parallel_seconds: f64,
}

impl Estimate {
    /// The time on so many of those cores.
    pub fn reference_seconds(&self, cores: usize) -> f64 {
        self.serial_seconds + self.parallel_seconds / (cores as f64).powf(SCALING)
    }

    /// The same with this processor's instruction set.
    pub fn seconds(&self, cores: usize) -> f64 {
        self.reference_seconds(cores) * InstructionSet::fastest().cost
    }
}

/// The cost for `length` terms of m × n, modulo a prime of `bits` bits.
///
/// It assumes that degrees grow evenly, as they do until a generator is found. A sequence that
/// goes on far past that point can take (m + n) / m times as much.
pub(crate) fn estimate(m: usize, n: usize, length: usize, bits: usize) -> Estimate {
    let model = Model::new(m, n, bits);
    let serial = length as f64 * model.base_work();
    Estimate {
        bytes: (8.0 * model.peak_words(length)) as u64,
        serial_seconds: serial * UNIT_SECONDS,
        parallel_seconds: (model.work(length) - serial) * UNIT_SECONDS,
    }
}

/// The shape of the recursion, and what each piece of it costs.
pub(super) struct Model {
    m: usize,
    n: usize,
    bits: usize,
    /// The base case takes nodes of up to this many orders.
    pub base_order: usize,
}

impl Model {
    pub fn new(m: usize, n: usize, bits: usize) -> Self {
        // The base case runs on one core, so it stops a little short of where products overtake it.
        let base_order = if m + n <= 4 { 64 } else { 32 };
        Self { m, n, bits, base_order }
    }

    /// Whether a node has a running check. One costs a good part of a product, so only the top
    /// levels do: a fault then costs at most an eighth of the search.
    pub fn is_checked(&self, depth: usize, orders: usize) -> bool {
        depth <= 3 && orders > self.base_order
    }

    /// The orders of a typical base case.
    fn leaf(&self) -> f64 {
        0.7 * self.base_order as f64
    }

    /// The base case's work for one order.
    fn base_work(&self) -> f64 {
        let (m, n, digits) = (self.m as f64, self.n as f64, digits_for(self.bits) as f64);
        let products = m * self.leaf() * n * (m + 2.0) + 2.0 * m * (m + n) * m.max(8.0);
        0.12 * products * (digits * digits + 8.0) + 1000.0 * m
    }

    /// The work for a node of this many orders. The work per order grows with the node, so a node
    /// always costs more than its two halves.
    pub fn work(&self, orders: usize) -> f64 {
        let (m, n, digits) = (self.m as f64, self.n as f64, digits_for(self.bits) as f64);
        let (width, primes) = (m + n, primes_needed(self.bits, 1 << 14) as f64);
        let levels = (orders as f64 / self.leaf()).max(1.0).log2();
        let checks = 10.0 * (m + 2.0) * width * (digits * digits + 25.0);
        // A level takes about this many points of entries per order, for each prime.
        let points = 2.0 * m * width * primes;
        let level = points * (0.25 * width + 0.9 * digits + 0.4 * (levels + 10.0));
        orders as f64 * (self.base_work() + checks + levels * level)
    }

    /// The peak comes at the last product below the root, or at the root's residual.
    fn peak_words(&self, length: usize) -> f64 {
        let Self { m, n, bits, .. } = *self;
        let (width, digits, limbs) = (m + n, digits_for(bits) as f64, bits.div_ceil(64) as f64);
        let coefficients = |orders: usize| (orders * m / width + 2).min(orders + 1);
        let (half, quarter) = (coefficients(length / 2), coefficients(length / 4));
        let shapes = [
            Shape::middle(m, width, half, length / 2..length),
            Shape::product(width, width, quarter, quarter),
            Shape::product(n, width, half, half),
        ];
        let words = shapes.iter().map(|shape| {
            let primes = primes_needed(bits, shape.terms);
            shape.workspace_words(primes) + 3 * primes * shape.points
        });
        let workspace = words.max().unwrap_or(0) as f64;
        // In units of a basis for half of the orders, which is as large as a residual for them.
        let unit = (width * width) as f64 * (half + 8) as f64;
        let base = base::elements(m, width, self.base_order.min(length)) as f64;
        workspace + (4.0 * unit + base) * digits + 2.0 * unit * limbs
    }
}
