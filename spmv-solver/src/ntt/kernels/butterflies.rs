//! Transforms of a power-of-two size, with Harvey's lazy butterflies: values stay in [0, 4p)
//! on the way forward and in [0, 2p) on the way back.

use crate::ntt::lanes::{Lanes, Twiddle};
use crate::ntt::prime::{Prime, Roots};

/// Blocks of this many vector pairs fit the first-level cache, and are finished one at a time.
const CACHED_PAIRS: usize = 256;

/// The butterflies of one direction.
#[derive(Clone, Copy)]
struct Butterflies<'a, L, const FORWARD: bool> {
    lanes: L,
    p: u64,
    roots: &'a Roots,
}

impl<'a, L: Lanes, const FORWARD: bool> Butterflies<'a, L, FORWARD> {
    #[inline(always)]
    fn new(lanes: L, prime: &'a Prime) -> Self {
        Self { lanes, p: prime.p, roots: if FORWARD { &prime.roots } else { &prime.inverse_roots } }
    }

    #[inline(always)]
    fn butterfly(self, x: L::Vector, y: L::Vector, w: Twiddle<L::Vector>) -> [L::Vector; 2] {
        let Self { lanes, p, .. } = self;
        let twice = lanes.splat(2 * p);
        if FORWARD {
            let (x, y) = (lanes.reduce_once(x, twice), lanes.mul_twiddle(y, w, p));
            [lanes.add(x, y), lanes.sub(lanes.add(x, twice), y)]
        } else {
            let difference = lanes.sub(lanes.add(x, twice), y);
            [lanes.reduce_once(lanes.add(x, y), twice), lanes.mul_twiddle(difference, w, p)]
        }
    }

    #[inline(always)]
    fn twiddle(self, node: usize) -> Twiddle<L::Vector> {
        self.lanes.splat_twiddle(self.roots.at(node))
    }

    /// The twiddles of the `count` descendants of `node` on one level, repeated over the lanes.
    #[inline(always)]
    fn twiddles(self, node: usize, count: usize) -> Twiddle<L::Vector> {
        Twiddle {
            value: self.lanes.load_repeated(&self.roots.values[node * count..], count),
            quotient: self.lanes.load_repeated(&self.roots.quotients[node * count..], count),
        }
    }

    #[inline(always)]
    fn one_level(self, x: &mut [u64], y: &mut [u64], node: usize) {
        let (lanes, w) = (self.lanes, self.twiddle(node));
        for (x, y) in x.chunks_exact_mut(L::LANES).zip(y.chunks_exact_mut(L::LANES)) {
            let [u, v] = self.butterfly(lanes.load(x), lanes.load(y), w);
            lanes.store(x, u);
            lanes.store(y, v);
        }
    }

    #[inline(always)]
    fn two_levels(self, block: &mut [u64], node: usize) {
        let lanes = self.lanes;
        let (w, left, right) =
            (self.twiddle(node), self.twiddle(2 * node), self.twiddle(2 * node + 1));
        let quarter = block.len() / 4;
        let (first, rest) = block.split_at_mut(quarter);
        let (second, rest) = rest.split_at_mut(quarter);
        let (third, fourth) = rest.split_at_mut(quarter);
        let low = first.chunks_exact_mut(L::LANES).zip(second.chunks_exact_mut(L::LANES));
        let high = third.chunks_exact_mut(L::LANES).zip(fourth.chunks_exact_mut(L::LANES));
        for ((first, second), (third, fourth)) in low.zip(high) {
            let (mut a, mut b) = (lanes.load(first), lanes.load(second));
            let (mut c, mut d) = (lanes.load(third), lanes.load(fourth));
            if FORWARD {
                ([a, c], [b, d]) = (self.butterfly(a, c, w), self.butterfly(b, d, w));
            }
            ([a, b], [c, d]) = (self.butterfly(a, b, left), self.butterfly(c, d, right));
            if !FORWARD {
                ([a, c], [b, d]) = (self.butterfly(a, c, w), self.butterfly(b, d, w));
            }
            lanes.store(first, a);
            lanes.store(second, b);
            lanes.store(third, c);
            lanes.store(fourth, d);
        }
    }

    /// The last levels, on `N` consecutive nodes of two vectors each. A zip brings the next
    /// level's partners face to face. The nodes advance together, to hide each other's latency.
    #[inline(always)]
    fn last_levels<const N: usize>(self, block: &mut [u64], node: usize) {
        let (lanes, levels) = (self.lanes, L::LANES.ilog2());
        let block = &mut block[..2 * N * L::LANES];
        let mut pairs = [[lanes.splat(0); 2]; N];
        for (i, pair) in pairs.iter_mut().enumerate() {
            let words = &block[2 * i * L::LANES..];
            *pair = [lanes.load(words), lanes.load(&words[L::LANES..])];
            if FORWARD {
                *pair = self.butterfly(pair[0], pair[1], self.twiddle(node + i));
            }
        }
        for level in 0..levels {
            for (i, pair) in pairs.iter_mut().enumerate() {
                *pair = if FORWARD {
                    let [x, y] = lanes.zip(pair[0], pair[1]);
                    self.butterfly(x, y, self.twiddles(node + i, 2 << level))
                } else {
                    let w = self.twiddles(node + i, L::LANES >> level);
                    let [x, y] = self.butterfly(pair[0], pair[1], w);
                    lanes.unzip(x, y)
                };
            }
        }
        for (i, pair) in pairs.iter_mut().enumerate() {
            if !FORWARD {
                *pair = self.butterfly(pair[0], pair[1], self.twiddle(node + i));
            }
            let words = &mut block[2 * i * L::LANES..];
            lanes.store(words, pair[0]);
            lanes.store(&mut words[L::LANES..], pair[1]);
        }
    }

    #[inline(always)]
    fn all_last_levels(self, block: &mut [u64], node: usize) {
        if block.len() == 2 * L::LANES {
            return self.last_levels::<1>(block, node);
        }
        for (i, pairs) in block.chunks_exact_mut(4 * L::LANES).enumerate() {
            self.last_levels::<2>(pairs, node + 2 * i);
        }
    }

    /// All levels, depth first: before (or after) each cached part come the levels of the larger
    /// nodes that begin (or end) with it.
    #[inline(always)]
    fn transform(self, block: &mut [u64], node: usize) {
        let (length, pair) = (block.len(), 2 * L::LANES);
        let levels = (length / pair).ilog2();
        if FORWARD && levels % 2 == 1 {
            let (x, y) = block.split_at_mut(length / 2);
            self.one_level(x, y, node);
        }
        let part = length.min(CACHED_PAIRS * pair);
        let mut start = 0;
        while start < length {
            let (end, position) = (start + part, node * length + start);
            if !FORWARD {
                self.all_last_levels(&mut block[start..end], position / pair);
            }
            for step in 0..levels / 2 {
                let size = pair << (2 * if FORWARD { levels / 2 - step } else { step + 1 });
                if (if FORWARD { start } else { end }) & (size - 1) == 0 {
                    let mut at = start & !(size - 1);
                    while at < end {
                        let node = (node * length + at) >> size.trailing_zeros();
                        self.two_levels(&mut block[at..at + size], node);
                        at += size;
                    }
                }
            }
            if FORWARD {
                self.all_last_levels(&mut block[start..end], position / pair);
            }
            start = end;
        }
        if !FORWARD && levels % 2 == 1 {
            let (x, y) = block.split_at_mut(length / 2);
            self.one_level(x, y, node);
        }
    }
}

#[inline(always)]
pub(super) fn forward<L: Lanes>(lanes: L, prime: &Prime, block: &mut [u64], node: usize) {
    Butterflies::<L, true>::new(lanes, prime).transform(block, node);
}

#[inline(always)]
pub(super) fn inverse<L: Lanes>(lanes: L, prime: &Prime, block: &mut [u64], node: usize) {
    Butterflies::<L, false>::new(lanes, prime).transform(block, node);
}

#[inline(always)]
pub(super) fn split<L: Lanes>(lanes: L, prime: &Prime, x: &mut [u64], y: &mut [u64], node: usize) {
    Butterflies::<L, true>::new(lanes, prime).one_level(x, y, node);
}

#[inline(always)]
pub(super) fn merge<L: Lanes>(lanes: L, prime: &Prime, x: &mut [u64], y: &mut [u64], node: usize) {
    Butterflies::<L, false>::new(lanes, prime).one_level(x, y, node);
}

#[inline(always)]
pub(super) fn mix<L: Lanes>(lanes: L, prime: &Prime, a: u64, x: &mut [u64], b: u64, y: &[u64]) {
    let p = prime.p;
    let twice = lanes.splat(2 * p);
    let a = lanes.splat_twiddle(L::twiddle(a, p));
    let b = lanes.splat_twiddle(L::twiddle(b, p));
    for (x, y) in x.chunks_exact_mut(L::LANES).zip(y.chunks_exact(L::LANES)) {
        let u = lanes.mul_twiddle(lanes.load(x), a, p);
        let v = lanes.mul_twiddle(lanes.load(y), b, p);
        lanes.store(x, lanes.reduce_once(lanes.add(u, v), twice));
    }
}
