//! How a block of some width lies in memory, and how a tile's sums become its elements.

use std::sync::Arc;

use super::{MAX_WORDS, Numbers, Ring};
use crate::cpu::{
    rows::{Rows, TILE_ROWS},
    simd::{Gatherer, Instructions, Lane, MUST_NOT_WRAP, QUOTIENT_DIGIT_BITS, Sums, prefetch_all},
};

/// A coordinate is the elements of all vectors side by side, then zeros up to `stride` words.
///
/// In integer lanes an element is the words of [`Numbers`]. In doubles it is residues of either
/// sign below 2^k in size, or the 32-bit halves of multi-precision words.
pub(in crate::cpu) struct Format {
    pub numbers: Arc<Numbers>,
    pub instructions: Instructions,
    pub gatherer: Gatherer,
    pub width: usize,
    pub stride: usize,
    lane: Lane,
    /// The lanes that an element takes.
    lanes: usize,
    fold: Fold,
}

/// The vector fold, with its constants for each word of a full tile.
enum Fold {
    Integers {
        carry_up: bool,
        rules: Vec<u64>,
        /// -l, for each digit of a quotient.
        multiples: [Vec<u64>; 2],
    },
    Doubles {
        moduli: Vec<f64>,
        inverses: Vec<f64>,
    },
    /// There is none: elements are folded one by one.
    Scalar,
}

impl Format {
    pub fn new(
        numbers: Arc<Numbers>,
        instructions: Instructions,
        lane: Lane,
        width: usize,
    ) -> Self {
        let halves = lane == Lane::Double && matches!(numbers.ring, Ring::Integers(_));
        let lanes = if halves { 2 * numbers.n } else { numbers.n };
        let words = lanes * width;
        // A short coordinate lies within one cache line, and a long one splits no 256-bit load.
        let stride = if words <= 8 { words.next_power_of_two() } else { words.next_multiple_of(4) };
        let places = (0..stride).map(|at| (at < words).then_some(at % lanes));
        let places = places.cycle().take(TILE_ROWS * stride);
        let spread =
            |element: Vec<u64>| places.clone().map(|j| j.map_or(0, |j| element[j])).collect();
        let integers = |carry_up, rules| Fold::Integers {
            carry_up,
            rules: spread(rules),
            multiples: [0, QUOTIENT_DIGIT_BITS].map(|shift| spread(numbers.signed_digits(shift))),
        };
        let fold = match (lane, &numbers.ring) {
            (Lane::Integer, Ring::Integers(_)) => {
                let rule = |j| u64::from(j > 0) | if j + 1 < lanes { MUST_NOT_WRAP } else { 0 };
                integers(true, (0..lanes).map(rule).collect())
            }
            (Lane::Integer, Ring::Residues(residues)) if residues.bits == 64 => {
                integers(false, residues.moduli.iter().map(|p| p.offset | MUST_NOT_WRAP).collect())
            }
            (Lane::Double, Ring::Residues(residues)) => {
                let moduli: Vec<_> =
                    places.clone().map(|j| residues.moduli[j.unwrap_or(0)].p as f64).collect();
                Fold::Doubles { inverses: moduli.iter().map(|p| p.recip()).collect(), moduli }
            }
            _ => Fold::Scalar,
        };
        let gatherer = instructions.gatherer(lane, words, stride);
        Self { numbers, instructions, gatherer, width, stride, lane, lanes, fold }
    }

    /// Room for the sums of a tile.
    pub fn sums(&self) -> Sums {
        Sums::new(TILE_ROWS * self.stride)
    }

    /// Writes the values of one coordinate, each in [0, l).
    pub fn encode(&self, values: &[u64], coordinate: &mut [u64]) {
        let values = values.chunks_exact(values.len() / self.width);
        for (value, element) in values.zip(coordinate.chunks_exact_mut(self.lanes)) {
            self.update(element, |words| self.numbers.codec.encode(value, words));
        }
    }

    pub fn decode(&self, coordinate: &[u64], values: &mut [u64]) {
        let (values, mut room) =
            (values.chunks_exact_mut(values.len() / self.width), [0; MAX_WORDS]);
        for (value, element) in values.zip(coordinate.chunks_exact(self.lanes)) {
            self.numbers.codec.decode(self.words(element, &mut room), value);
        }
    }

    /// Writes the products of a tile's rows by `source` to `out`.
    pub fn multiply(
        &self,
        (rows, tile): (&Rows, usize),
        source: &[u64],
        prefetch: bool,
        sums: &mut Sums,
        out: &mut [u64],
    ) {
        if prefetch {
            // The fold writes these in a burst, which would otherwise wait for each line.
            prefetch_all(out);
        }
        self.gatherer.gather(rows.streams(tile), source, prefetch, sums);
        self.fold(sums, out);
        for (row, entries) in &rows.tiles()[tile].heavy {
            self.multiply_heavy(entries, source, &mut out[row * self.stride..][..self.stride]);
        }
    }

    /// Reduces a tile's coordinates modulo `l`. `sums` is room to work in.
    pub fn reduce(&self, sums: &mut Sums, coordinates: &mut [u64]) {
        if let (Lane::Integer, &Ring::Integers(estimator)) = (self.lane, &self.numbers.ring) {
            let quotient = |_, _, x: &[u64]| estimator.quotient(x);
            return self.add_less_multiples(sums, None, quotient, coordinates);
        }
        let elements = coordinates
            .chunks_exact_mut(self.stride)
            .flat_map(|coordinate| coordinate.chunks_exact_mut(self.lanes).take(self.width));
        match self.lane {
            Lane::Integer => self.numbers.reduce(elements),
            Lane::Double => elements.for_each(|element| {
                self.update(element, |words| self.numbers.reduce(std::iter::once(words)));
            }),
        }
    }

    /// Takes `quotient(row, vector, element)` times `l` off each of a tile's elements, and adds
    /// `sums` if it is told their format, which has integer lanes. The quotient is at most 2^60 in
    /// size; with sums, it and their norm are at most 2^30.
    #[inline]
    pub fn add_less_multiples(
        &self,
        sums: &mut Sums,
        of_sums: Option<&Self>,
        quotient: impl Fn(usize, usize, &[u64]) -> i64,
        out: &mut [u64],
    ) {
        let Fold::Integers { multiples: [once, shifted], .. } = &self.fold else {
            return self.update_all(out, |row, vector, words| {
                let first = of_sums.map(|format| row * format.stride + vector * format.lanes);
                let more = |j| first.map_or(0, |first| sums.integer(first + j));
                self.numbers.add_less_multiple(words, more, quotient(row, vector, words));
            });
        };
        for row in 0..out.len() / self.stride {
            for vector in 0..self.width {
                let first = row * self.stride + vector * self.lanes;
                let words = first..first + self.lanes;
                sums.set_quotient(words.clone(), quotient(row, vector, &out[words]));
            }
        }
        self.instructions.add_multiples(sums, of_sums.is_some(), out, [once, shifted]);
        self.fold(sums, out);
    }

    fn fold(&self, sums: &Sums, out: &mut [u64]) {
        match &self.fold {
            Fold::Integers { carry_up, rules, .. }
                if self.instructions.fold_integers(sums, *carry_up, rules, out) => {}
            Fold::Doubles { moduli, inverses } => {
                self.instructions.fold_doubles(sums, moduli, inverses, out);
            }
            _ => self.fold_one_by_one(sums, out),
        }
    }

    /// Lets `change(row, vector, words)` work on each element of `coordinates`.
    #[inline]
    fn update_all(&self, coordinates: &mut [u64], change: impl Fn(usize, usize, &mut [u64])) {
        for (row, coordinate) in coordinates.chunks_exact_mut(self.stride).enumerate() {
            for vector in 0..self.width {
                let element = &mut coordinate[vector * self.lanes..][..self.lanes];
                self.update(element, |words| change(row, vector, words));
            }
        }
    }

    fn fold_one_by_one(&self, sums: &Sums, out: &mut [u64]) {
        self.update_all(out, |row, vector, words| {
            let first = row * self.stride + vector * self.lanes;
            let half = |at| i128::from(sums.double(first + at) as i64);
            self.numbers.settle(words, |j, _| match self.lane {
                Lane::Integer => sums.integer(first + j),
                Lane::Double => half(2 * j) + (half(2 * j + 1) << 32),
            });
        });
    }

    /// A row of any norm: each term is at most 2^95, and there are fewer than 2^31.
    fn multiply_heavy(&self, entries: &[(u32, i32)], source: &[u64], coordinate: &mut [u64]) {
        self.update_all(coordinate, |_, vector, words| {
            let (mut sums, mut room) = ([0i128; MAX_WORDS], [0; MAX_WORDS]);
            for &(column, coefficient) in entries {
                let element = &source[column as usize * self.stride + vector * self.lanes..];
                for (sum, &x) in sums.iter_mut().zip(self.words(&element[..self.lanes], &mut room))
                {
                    *sum += i128::from(x) * i128::from(coefficient);
                }
            }
            self.numbers.settle(words, |j, _| sums[j]);
        });
    }

    /// An element as the words of [`Numbers`].
    #[inline]
    fn words<'a>(&self, element: &'a [u64], room: &'a mut [u64; MAX_WORDS]) -> &'a [u64] {
        if self.lane == Lane::Integer {
            return element;
        }
        let integer = |at: usize| f64::from_bits(element[at]) as i64;
        let words = &mut room[..self.numbers.n];
        for (j, word) in words.iter_mut().enumerate() {
            *word = match &self.numbers.ring {
                Ring::Residues(residues) => {
                    let x = integer(j);
                    (x + (x >> 63 & residues.moduli[j].p as i64)) as u64
                }
                Ring::Integers(_) => integer(2 * j) as u64 | (integer(2 * j + 1) as u64) << 32,
            };
        }
        words
    }

    #[inline]
    fn update(&self, element: &mut [u64], change: impl FnOnce(&mut [u64])) {
        if self.lane == Lane::Integer {
            return change(element);
        }
        let (mut room, n) = ([0; MAX_WORDS], self.numbers.n);
        self.words(element, &mut room);
        change(&mut room[..n]);
        for (at, lane) in element.iter_mut().enumerate() {
            let x = if self.lanes == n {
                room[at]
            } else {
                room[at / 2] >> (at % 2 * 32) & 0xffff_ffff
            };
            *lane = (x as i64 as f64).to_bits();
        }
    }
}
