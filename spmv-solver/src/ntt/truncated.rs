//! Truncated transforms: only the first `points` values of a block, at a cost to match.
//!
//! A node with twiddle w splits the halves (x, y) of its coefficients into those of its
//! children, left = x + w·y and right = x - w·y. Each function solves these for its unknowns.

use super::kernels::Kernels;
use super::lanes::MAX_LANES;
use super::prime::Prime;

/// Counts of points are multiples of this, the smallest block.
pub(super) const GRAIN: usize = 2 * MAX_LANES;

/// Transforms modulo one prime. Blocks have a power-of-two length, and hold nothing but digits.
#[derive(Clone, Copy)]
pub(super) struct Transform<'a> {
    pub kernels: &'a dyn Kernels,
    pub prime: &'a Prime,
}

impl Transform<'_> {
    /// From the first `filled` coefficients (whole vectors; the others count as zero) to values.
    pub fn evaluate(self, block: &mut [u64], filled: usize, points: usize, node: usize) {
        let half = block.len() / 2;
        if points == block.len() && (filled > half || points == GRAIN) {
            block[filled..].fill(0);
            return self.kernels.forward(self.prime, block, node);
        }
        let (x, y) = block.split_at_mut(half);
        let (both, filled) = (filled.saturating_sub(half), filled.min(half));
        if both > 0 {
            self.kernels.split(self.prime, &mut x[..both], &mut y[..both], node);
        }
        if points > half {
            y[both..filled].copy_from_slice(&x[both..filled]);
            self.evaluate(y, filled, points - half, 2 * node + 1);
        }
        self.evaluate(x, filled, points.min(half), 2 * node);
    }

    /// Van der Hoeven's inverse: from values, followed by the coefficients past `points`, to the
    /// first `points` coefficients. All coefficients are scaled by the block's length.
    pub fn interpolate(self, block: &mut [u64], points: usize, node: usize) {
        if points == block.len() {
            return self.kernels.inverse(self.prime, block, node);
        }
        let (p, w, half) = (self.prime.p, self.prime.roots.plain[node], block.len() / 2);
        let (x, y) = block.split_at_mut(half);
        if points > half {
            let rest = points - half;
            self.kernels.inverse(self.prime, x, 2 * node);
            self.mix(p - w, &mut y[rest..], 1, &x[rest..]);
            self.mix(1, &mut x[rest..], 1, &y[rest..]);
            self.interpolate(y, rest, 2 * node + 1);
            self.kernels.merge(self.prime, &mut x[..rest], &mut y[..rest], node);
        } else {
            self.mix(self.halve(1), &mut x[points..], self.halve(w), &y[points..]);
            self.interpolate(x, points, 2 * node);
            self.mix(2, &mut x[..points], p - w, &y[..points]);
        }
    }

    /// The transpose of `interpolate`, for middle products. Extends the first `points`
    /// coefficients to the polynomial whose values past `points` are zero, and leaves its other
    /// values, followed by the extension.
    pub fn fit(self, block: &mut [u64], points: usize, node: usize) {
        if points == block.len() {
            return self.kernels.forward(self.prime, block, node);
        }
        let (p, w, half) = (self.prime.p, self.prime.roots.plain[node], block.len() / 2);
        let inverse = self.prime.inverse_roots.plain[node];
        let (x, y) = block.split_at_mut(half);
        if points > half {
            let rest = points - half;
            self.kernels.split(self.prime, &mut x[..rest], &mut y[..rest], node);
            self.fit(y, rest, 2 * node + 1);
            self.mix(p - inverse, &mut y[rest..], inverse, &x[rest..]);
            self.mix(1, &mut x[rest..], w, &y[rest..]);
            self.kernels.forward(self.prime, x, 2 * node);
        } else {
            // The right child is zero, so x = w·y.
            self.mix(0, &mut y[..points], inverse, &x[..points]);
            self.mix(2, &mut x[..points], 0, &y[..points]);
            self.fit(x, points, 2 * node);
            self.mix(0, &mut y[points..], self.halve(inverse), &x[points..]);
            self.mix(self.halve(1), &mut x[points..], 0, &y[points..]);
        }
    }

    /// From values, taken as zero past `points`, to all coefficients times the block's length.
    pub fn expand(self, block: &mut [u64], points: usize, node: usize) {
        if points == block.len() {
            return self.kernels.inverse(self.prime, block, node);
        }
        let half = block.len() / 2;
        let (x, y) = block.split_at_mut(half);
        self.expand(x, points.min(half), 2 * node);
        if points > half {
            self.expand(y, points - half, 2 * node + 1);
            self.kernels.merge(self.prime, x, y, node);
        } else {
            self.mix(0, y, self.prime.inverse_roots.plain[node], x);
        }
    }

    /// x = a·x + b·y.
    fn mix(self, a: u64, x: &mut [u64], b: u64, y: &[u64]) {
        if !x.is_empty() {
            self.kernels.mix(self.prime, a, x, b, y);
        }
    }

    fn halve(self, x: u64) -> u64 {
        (x + x % 2 * self.prime.p) / 2
    }
}
