//! The primes of the transforms, and their roots of unity.

use std::sync::OnceLock;

use super::kernels::Kernels;
use super::lanes::{DIGIT_BITS, Twiddle};

/// Each prime is 1 modulo 2^28, the size of the longest transform.
const TWO_ADICITY: u32 = 28;

/// Enough for sums of 2^40 products of 1024-bit numbers.
const MAX_PRIMES: usize = 42;

/// The largest such primes below 2^50, so that four times a residue is still a digit.
pub(super) fn primes() -> &'static [u64] {
    static PRIMES: OnceLock<Vec<u64>> = OnceLock::new();
    PRIMES.get_or_init(|| {
        let candidates = (1..).map(|k| (1 << 50) - (k << TWO_ADICITY) + 1);
        candidates.filter(|&p| primal::is_prime(p)).take(MAX_PRIMES).collect()
    })
}

/// How many primes tell apart the sums of `terms` products of two numbers of `bits` bits.
pub(crate) fn primes_needed(bits: usize, terms: usize) -> usize {
    // The product of k primes exceeds 2^(50k - 0.05), so such sums fill under 97% of its range.
    ((2.0 * bits as f64 + (terms.max(1) as f64).log2() + 0.1) / 50.0).ceil() as usize
}

pub(super) fn mul_mod(x: u64, y: u64, p: u64) -> u64 {
    (u128::from(x) * u128::from(y) % u128::from(p)) as u64
}

pub(super) fn pow_mod(x: u64, exponent: u64, p: u64) -> u64 {
    (0..u64::BITS - exponent.leading_zeros()).rev().fold(1, |power, bit| {
        mul_mod(mul_mod(power, power, p), if exponent >> bit & 1 == 1 { x } else { 1 }, p)
    })
}

/// `1 / x` modulo 2^52, for odd `x`.
pub(super) fn inverse_digit(x: u64) -> u64 {
    // Each Newton step doubles the correct bits, and x·x = 1 (mod 8).
    let inverse = (0..5).fold(x, |y, _| y.wrapping_mul(2u64.wrapping_sub(x.wrapping_mul(y))));
    inverse % (1 << DIGIT_BITS)
}

/// The twiddles of the nodes of a transform.
///
/// Node k stands for a modulus t^2h - w_k², and splits into node 2k for t^h - w_k and node
/// 2k + 1 for t^h + w_k. Node 0 is t^size - 1 whatever the size, so one table serves them all.
#[derive(Default)]
pub(super) struct Roots {
    pub plain: Vec<u64>,
    pub values: Vec<u64>,
    pub quotients: Vec<u64>,
}

impl Roots {
    #[inline(always)]
    pub fn at(&self, node: usize) -> Twiddle {
        Twiddle { value: self.values[node], quotient: self.quotients[node] }
    }

    /// w_(2^j + k) = w_k · ζ for k < 2^j, where ζ is the power of `root` of order 2^(j + 2).
    fn extend(&mut self, nodes: usize, root: u64, p: u64, kernels: &dyn Kernels) {
        let (mut level, mut zeta) = (None, 1);
        for table in [&mut self.plain, &mut self.values, &mut self.quotients] {
            table.reserve_exact(nodes.saturating_sub(table.len()));
        }
        for node in self.plain.len()..nodes {
            let w = node.checked_ilog2().map_or(1, |j| {
                if level.replace(j) != Some(j) {
                    zeta = pow_mod(root, 1 << (TWO_ADICITY - j - 2), p);
                }
                mul_mod(self.plain[node - (1 << j)], zeta, p)
            });
            let Twiddle { value, quotient } = kernels.twiddle(w, p);
            self.plain.push(w);
            self.values.push(value);
            self.quotients.push(quotient);
        }
    }
}

/// A prime and its tables.
pub(super) struct Prime {
    pub p: u64,
    /// 1 / p modulo 2^52.
    pub inverse: u64,
    /// 2^(52·(i + 2)) mod p: the weight of digit i, times the 2^104 that a reduction divides by.
    pub weights: Vec<u64>,
    pub roots: Roots,
    pub inverse_roots: Roots,
    /// An element of order 2^28.
    root: u64,
}

impl Prime {
    pub fn new(p: u64, digits: usize) -> Self {
        let nonresidue = (2..p).find(|&x| pow_mod(x, p / 2, p) != 1).expect("p is an odd prime");
        Self {
            p,
            inverse: inverse_digit(p),
            weights: (0..digits).map(|i| pow_mod(2, (DIGIT_BITS * (i + 2)) as u64, p)).collect(),
            roots: Roots::default(),
            inverse_roots: Roots::default(),
            root: pow_mod(nonresidue, p >> TWO_ADICITY, p),
        }
    }

    /// Whether the tables serve transforms of `points` points.
    pub fn serves(&self, points: usize) -> bool {
        self.roots.plain.len() >= points / 2
    }

    /// Makes the tables serve transforms of `points` points.
    pub fn extend(&mut self, points: usize, kernels: &dyn Kernels) {
        let Self { p, root, .. } = *self;
        self.roots.extend(points / 2, root, p, kernels);
        self.inverse_roots.extend(points / 2, pow_mod(root, p - 2, p), p, kernels);
    }
}
