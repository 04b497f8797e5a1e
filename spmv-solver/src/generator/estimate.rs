//! The cost of a search: for choosing blocks, and for its own progress.

use super::base;
use crate::ntt::{InstructionSet, Shape, digits_for, primes_needed};

/// What a search will cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    /// Peak memory beside the caller's sequence, one checkpoint's words included.
    pub bytes: u64,
    /// Rough time on one core of this processor.
    pub core_seconds: f64,
}

/// The cost for `length` terms of m × n, modulo a prime of `bits` bits.
///
/// It assumes that degrees grow evenly, as they do until a generator is found. A sequence that
/// goes on far past that point can take (m + n) / m times as much.
pub(crate) fn estimate(m: usize, n: usize, length: usize, bits: usize) -> Estimate {
    let model = Model::new(m, n, bits);
    let core_seconds = model.work(length) * InstructionSet::fastest().cost * 1e-9;
    Estimate { bytes: (8.0 * model.peak_words(length)) as u64, core_seconds }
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

    /// Nanoseconds for a node of this many orders, with AVX-512 IFMA. The time per order grows
    /// with the node, so a node always costs more than its two halves.
    pub fn work(&self, orders: usize) -> f64 {
        let (m, n, digits) = (self.m as f64, self.n as f64, digits_for(self.bits) as f64);
        let (width, primes) = (m + n, primes_needed(self.bits, 1 << 14) as f64);
        let leaf = 0.7 * self.base_order as f64;
        let levels = (orders as f64 / leaf).max(1.0).log2();
        let products = m * leaf * n * (m + 2.0) + 2.0 * m * width * m.max(8.0);
        let base = 0.12 * products * (digits * digits + 8.0) + 1000.0 * m;
        let checks = 10.0 * (m + 2.0) * width * (digits * digits + 25.0);
        // A level takes about this many points of entries per order, for each prime.
        let points = 2.0 * m * width * primes;
        let level = points * (0.25 * width + 0.9 * digits + 0.4 * (levels + 10.0));
        orders as f64 * (base + checks + levels * level)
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
