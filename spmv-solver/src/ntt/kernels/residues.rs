//! Sums of products modulo one prime: residues of coefficients, and products of matrices.

use crate::ntt::lanes::{Lanes, MAX_LANES};
use crate::ntt::matrix::BLOCK;
use crate::ntt::modulus::MAX_DIGITS;
use crate::ntt::prime::Prime;

/// How far ahead coefficients are fetched: the processor's own prefetcher stops at each page.
const PREFETCH_WORDS: usize = 512;

/// Montgomery's step: (low + 2^52·high) / 2^52 modulo p, in (high, high + p].
#[inline(always)]
fn divide<L: Lanes>(lanes: L, prime: &Prime, [low, high]: [L::Vector; 2]) -> L::Vector {
    let [q, _] = lanes.mul(lanes.factor(low), lanes.splat_factor(prime.inverse));
    let [_, excess] = lanes.mul(lanes.factor(q), lanes.splat_factor(prime.p));
    lanes.sub(lanes.add(high, lanes.splat(prime.p)), excess)
}

/// `sum / 2^104` modulo p. The first step leaves a word, so the second leaves less than p + 2^12.
#[inline(always)]
fn reduce<L: Lanes>(lanes: L, prime: &Prime, sum: L::Sum) -> L::Vector {
    divide(lanes, prime, lanes.split_word(divide(lanes, prime, lanes.split(sum))))
}

#[inline(always)]
pub(super) fn residues<L: Lanes>(lanes: L, prime: &Prime, blocks: &[u64], out: &mut [u64]) {
    let digits = prime.weights.len();
    let mut weights = [0; MAX_DIGITS];
    for (factor, &weight) in weights.iter_mut().zip(&prime.weights) {
        *factor = L::factor_word(weight);
    }
    for (index, out) in out.chunks_exact_mut(BLOCK).enumerate() {
        let block = &blocks[index * digits * BLOCK..][..digits * BLOCK];
        for row in 0..digits {
            lanes.prefetch(block, row * BLOCK + PREFETCH_WORDS);
        }
        for (vector, out) in out.chunks_exact_mut(L::LANES).enumerate() {
            let mut sum = lanes.empty_sum();
            for (row, &weight) in block.chunks_exact(BLOCK).zip(&weights) {
                let digit = lanes.factor(lanes.load(&row[vector * L::LANES..]));
                sum = lanes.mul_add(sum, digit, lanes.splat(weight));
            }
            lanes.store(out, reduce(lanes, prime, sum));
        }
    }
}

#[inline(always)]
pub(super) fn pointwise<L: Lanes>(
    lanes: L,
    prime: &Prime,
    left: &mut [&mut [u64]],
    right: &[&[u64]],
    width: usize,
) {
    // Rows of `left` and columns of `right` are packed in pairs, an odd one with zeros.
    let height = left.len() / width;
    let mut rows = vec![[lanes.splat(0); 2]; height.div_ceil(2) * width];
    let mut columns = vec![[lanes.splat(0); 2]; width.div_ceil(2) * width];
    for vector in 0..right[0].len() / L::LANES {
        let (at, ahead) = (vector * L::LANES, vector * L::LANES + 2 * MAX_LANES);
        for i in 0..height {
            for (pair, entry) in rows[i / 2 * width..][..width].iter_mut().zip(&left[i * width..]) {
                lanes.prefetch(entry, ahead);
                pair[i % 2] = lanes.factor(lanes.load(&entry[at..]));
            }
        }
        for k in 0..width {
            for (j, entry) in right[k * width..][..width].iter().enumerate() {
                lanes.prefetch(entry, ahead);
                columns[j / 2 * width + k][j % 2] = lanes.factor(lanes.load(&entry[at..]));
            }
        }
        for i in 0..height.div_ceil(2) {
            for j in 0..width.div_ceil(2) {
                let [mut a, mut b, mut c, mut d] = [lanes.empty_sum(); 4];
                for (x, y) in rows[i * width..][..width].iter().zip(&columns[j * width..][..width])
                {
                    (a, b) = (lanes.mul_add(a, x[0], y[0]), lanes.mul_add(b, x[0], y[1]));
                    (c, d) = (lanes.mul_add(c, x[1], y[0]), lanes.mul_add(d, x[1], y[1]));
                }
                let corner = 2 * (i * width + j);
                let (below, beside) = (2 * i + 1 < height, 2 * j + 1 < width);
                lanes.store(&mut left[corner][at..], reduce(lanes, prime, a));
                if beside {
                    lanes.store(&mut left[corner + 1][at..], reduce(lanes, prime, b));
                }
                if below {
                    lanes.store(&mut left[corner + width][at..], reduce(lanes, prime, c));
                }
                if below && beside {
                    lanes.store(&mut left[corner + width + 1][at..], reduce(lanes, prime, d));
                }
            }
        }
    }
}
