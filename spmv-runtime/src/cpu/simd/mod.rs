//! The kernels: one loop over a small lane abstraction, and a safe way to call it.
#![allow(unsafe_code)]

mod accumulator;
mod fold;
mod gather;
mod register;
mod sets;

use std::ops::Range;

pub(super) use fold::{MAX_INTEGER_NORM, MUST_NOT_WRAP, QUOTIENT_DIGIT_BITS};
pub(super) use gather::{
    COLUMN_SCALE, LOOKAHEAD, MULTIPLES_PER_TURN, Shape, UNITS_PER_TURN, prefetch_all,
};
use sets::{AVX2, AVX512, InstructionSet, Pass, SCALAR, SSE2};

use crate::{Error, error::Result};

/// What a word of an element holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lane {
    Integer,
    Double,
}

pub(super) struct Kernel {
    pub name: &'static str,
    pub lane: Lane,
    set: &'static InstructionSet,
}

/// The first that runs is the default.
pub(super) static KERNELS: [Kernel; 7] = [
    Kernel { name: "avx512", lane: Lane::Integer, set: &AVX512 },
    Kernel { name: "avx2", lane: Lane::Integer, set: &AVX2 },
    Kernel { name: "avx2-f64", lane: Lane::Double, set: &AVX2 },
    Kernel { name: "sse2", lane: Lane::Integer, set: &SSE2 },
    Kernel { name: "sse2-f64", lane: Lane::Double, set: &SSE2 },
    Kernel { name: "scalar", lane: Lane::Integer, set: &SCALAR },
    Kernel { name: "scalar-f64", lane: Lane::Double, set: &SCALAR },
];

impl Kernel {
    /// With no name, the default.
    pub fn named(name: Option<&str>) -> Result<&'static Self> {
        let wanted = |kernel: &&Self| name.map_or(kernel.runs_here(), |name| name == kernel.name);
        KERNELS.iter().find(wanted).ok_or_else(|| {
            let (name, known) = (name.unwrap_or_default(), super::kernels().join(", "));
            Error::Invalid(format!("there is no CPU kernel `{name}`: use {known}"))
        })
    }

    pub fn runs_here(&self) -> bool {
        (self.set.detect)()
    }

    pub fn instructions(&self) -> Result<Instructions> {
        if self.runs_here() {
            return Ok(Instructions(self.set));
        }
        let (name, known) = (self.name, super::kernels().join(", "));
        Err(Error::Invalid(format!(
            "this processor lacks the instructions of the kernel `{name}`: use {known}"
        )))
    }
}

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub(super) struct Instructions(&'static InstructionSet);

impl Instructions {
    /// The loop for coordinates of `words` words, `stride` words apart.
    pub fn gatherer(self, lane: Lane, words: usize, stride: usize) -> Gatherer {
        let sets = std::iter::successors(Some(self.0), |set| set.narrower);
        let choices: Vec<Pass> = sets
            .flat_map(|set| if lane == Lane::Integer { set.integers } else { set.doubles })
            .copied()
            .collect();
        let (mut passes, mut first) = (Vec::new(), 0);
        while first < words {
            // The cheapest pass that covers the rest, else the longest.
            let left = |pass: &Pass| (words - first).saturating_sub(pass.words);
            let fitting = choices.iter().filter(|pass| first + pass.words <= stride);
            let pass = fitting
                .min_by_key(|pass| (left(pass), pass.registers, pass.words))
                .expect("a scalar pass of one word fits");
            passes.push((first, *pass));
            first += pass.words;
        }
        Gatherer { passes, stride }
    }

    /// Folds sums of integers by a rule for each word. A word takes in the wraps of its own sum or,
    /// with `carry_up`, those of the word before. Says whether that worked.
    pub fn fold_integers(
        self,
        sums: &Sums,
        carry_up: bool,
        rules: &[u64],
        out: &mut [u64],
    ) -> bool {
        let (low, high, shift) = (sums.low, sums.high, usize::from(carry_up));
        let carriers = [&sums.words[low - shift..], &sums.words[high - shift..]];
        // SAFETY: the instruction set was detected when `self` was made.
        unsafe { (self.0.fold_integers)(&sums.words[low..], carriers, rules, out) }
    }

    /// Sets the sums to x + q m, or with `keep` adds that, for the q of [`Sums::set_quotient`].
    /// `multiples` are m and m 2^[`QUOTIENT_DIGIT_BITS`], in two signed digits to a word.
    pub fn add_multiples(self, sums: &mut Sums, keep: bool, x: &[u64], multiples: [&[u64]; 2]) {
        let (low, high) = sums.words.split_at_mut(sums.high);
        let terms = [x, &sums.quotients, multiples[0], multiples[1]];
        let keep = if keep { u64::MAX } else { 0 };
        // SAFETY: the instruction set was detected when `self` was made.
        unsafe { (self.0.add_multiples)([&mut low[sums.low..], high], keep, terms) }
    }

    /// Folds sums of doubles by a modulus for each word.
    pub fn fold_doubles(self, sums: &Sums, moduli: &[f64], inverses: &[f64], out: &mut [u64]) {
        // SAFETY: the instruction set was detected when `self` was made.
        unsafe { (self.0.fold_doubles)(&sums.words[sums.low..], moduli, inverses, out) }
    }

    pub fn dot(self, x: &[i32], y: &[i32]) -> i64 {
        // SAFETY: the instruction set was detected when `self` was made.
        unsafe { (self.0.dot)(x, y) }
    }
}

/// The sums of a tile's rows, word by word, before they are folded.
pub(super) struct Sums {
    words: Vec<u64>,
    /// Where the low and the high parts start: on a cache line, and after at least one zero.
    low: usize,
    high: usize,
    len: usize,
    /// For each word, the two digits of its element's q.
    quotients: Vec<u64>,
}

impl Sums {
    pub fn new(len: usize) -> Self {
        let span = len.next_multiple_of(8) + 8;
        let words = vec![0; 2 * span + 8];
        let low = 8 - words.as_ptr().addr() / 8 % 8;
        Self { words, low, high: low + span, len, quotients: vec![0; span] }
    }

    /// Sets q, of at most 2^60 in size, for an element. Up to three more words get it too, so
    /// elements must come in rising order.
    #[inline]
    pub fn set_quotient(&mut self, words: Range<usize>, q: i64) {
        let low = q & ((1 << QUOTIENT_DIGIT_BITS) - 1);
        let digits = (q >> QUOTIENT_DIGIT_BITS << 32 | low) as u64;
        let mut at = words.start;
        while at < words.end {
            self.quotients[at..at + 4].fill(digits);
            at += 4;
        }
    }

    #[inline]
    pub fn integer(&self, at: usize) -> i128 {
        let (low, high) = (self.words[self.low + at], self.words[self.high + at]);
        i128::from(fold::wraps(low, high)) << 64 | i128::from(low)
    }

    #[inline]
    pub fn double(&self, at: usize) -> f64 {
        f64::from_bits(self.words[self.low + at])
    }
}

/// Consecutive rows, as the loop reads them.
#[derive(Clone, Copy)]
pub(super) struct Streams<'a> {
    shapes: &'a [Shape],
    columns: &'a [u32],
    coefficients: &'a [i32],
    reach: usize,
}

impl<'a> Streams<'a> {
    /// # Safety
    /// The slices hold at least what the shapes say, each of those columns is [`COLUMN_SCALE`] times
    /// one below `reach`, and [`LOOKAHEAD`] more follow them.
    pub unsafe fn new(
        shapes: &'a [Shape],
        columns: &'a [u32],
        coefficients: &'a [i32],
        reach: usize,
    ) -> Self {
        Self { shapes, columns, coefficients, reach }
    }
}

/// The passes that together cover a coordinate, each with its first word.
pub(super) struct Gatherer {
    passes: Vec<(usize, Pass)>,
    stride: usize,
}

impl Gatherer {
    /// Multiplies the rows by the coordinates in `source`.
    pub fn gather(&self, rows: Streams, source: &[u64], prefetch: bool, sums: &mut Sums) {
        let stride = self.stride;
        assert!(rows.reach * stride <= source.len() && rows.shapes.len() * stride <= sums.len);
        let out = sums.words.as_mut_ptr();
        for &(first, pass) in &self.passes {
            let job = gather::Job {
                shapes: rows.shapes,
                columns: rows.columns.as_ptr(),
                coefficients: rows.coefficients.as_ptr(),
                source: source.as_ptr().wrapping_add(first),
                low: out.wrapping_add(sums.low + first),
                high: out.wrapping_add(sums.high + first),
                stride,
                prefetch,
            };
            // SAFETY: the pass is of a detected set and ends within the stride, `Streams` vouches
            // for the streams, and the assertion for the rest.
            unsafe { (pass.gather)(&job) };
        }
    }
}
