//! The loops, compiled for each instruction set.

use super::{
    accumulator::{Doubles, Integers},
    fold,
    gather::{Job, gather},
};

/// The loop over a fixed number of words of each element.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub words: usize,
    pub registers: usize,
    pub gather: unsafe fn(&Job),
}

type FoldIntegers = unsafe fn(&[u64], [&[u64]; 2], &[u64], &mut [u64]) -> bool;
type AddMultiples = unsafe fn([&mut [u64]; 2], u64, [&[u64]; 4]);
type FoldDoubles = unsafe fn(&[u64], &[f64], &[f64], &mut [u64]);

/// Its functions may be called once `detect` has said yes.
pub(super) struct InstructionSet {
    pub detect: fn() -> bool,
    /// For the words that do not fill a register. A processor that has this set has that one.
    pub narrower: Option<&'static InstructionSet>,
    pub integers: &'static [Pass],
    pub doubles: &'static [Pass],
    pub fold_integers: FoldIntegers,
    pub add_multiples: AddMultiples,
    pub fold_doubles: FoldDoubles,
    pub dot: unsafe fn(&[i32], &[i32]) -> i64,
}

macro_rules! instruction_set {
    (
        $register:ty, features: [$($feature:tt),*], narrower: $narrower:expr,
        integers: [$($integers:literal),*], doubles: [$($doubles:literal),*] $(, half: $half:ty)?
    ) => {{
        $(#[target_feature(enable = $feature)])*
        unsafe fn pass<A: super::accumulator::Accumulator, const COUNT: usize>(job: &Job) {
            // SAFETY: the caller vouches for the instruction set and the job.
            unsafe { gather::<A, COUNT>(job) }
        }

        $(#[target_feature(enable = $feature)])*
        fn fold_integers(low: &[u64], from: [&[u64]; 2], rules: &[u64], out: &mut [u64]) -> bool {
            fold::integers(low, from, rules, out)
        }

        $(#[target_feature(enable = $feature)])*
        fn add_multiples(sums: [&mut [u64]; 2], keep: u64, terms: [&[u64]; 4]) {
            fold::add_multiples(sums, keep, terms)
        }

        $(#[target_feature(enable = $feature)])*
        fn fold_doubles(sums: &[u64], moduli: &[f64], inverses: &[f64], out: &mut [u64]) {
            fold::doubles(sums, moduli, inverses, out)
        }

        $(#[target_feature(enable = $feature)])*
        fn dot(x: &[i32], y: &[i32]) -> i64 {
            fold::dot(x, y)
        }

        const WORDS: usize = size_of::<$register>() / 8;
        InstructionSet {
            detect: || true $(&& is_x86_feature_detected!($feature))*,
            narrower: $narrower,
            integers: &[$(Pass { words: WORDS / 2, registers: 1, gather: pass::<$half, 1> },)? $(Pass {
                words: $integers * WORDS,
                registers: $integers,
                gather: pass::<Integers<$register>, $integers>,
            }),*],
            doubles: &[$(Pass {
                words: $doubles * WORDS,
                registers: $doubles,
                gather: pass::<Doubles<$register>, $doubles>,
            }),*],
            fold_integers,
            add_multiples,
            fold_doubles,
            dot,
        }
    }};
}

pub(super) static SCALAR: InstructionSet = instruction_set!(
    u64, features: [], narrower: None, integers: [1, 2, 3, 4], doubles: [1, 2, 4, 6]
);

#[cfg(target_arch = "x86_64")]
pub(super) static SSE2: InstructionSet = instruction_set!(
    std::arch::x86_64::__m128i, features: ["sse2"], narrower: Some(&SCALAR),
    integers: [1, 2, 3, 4], doubles: [1, 2, 3, 4]
);

#[cfg(target_arch = "x86_64")]
pub(super) static AVX2: InstructionSet = instruction_set!(
    std::arch::x86_64::__m256i, features: ["avx2"], narrower: Some(&SSE2),
    integers: [1, 2, 3, 4], doubles: [1, 2, 4, 6]
);

#[cfg(target_arch = "x86_64")]
pub(super) static AVX512: InstructionSet = instruction_set!(
    std::arch::x86_64::__m512i, features: ["avx2", "avx512f"], narrower: Some(&AVX2),
    integers: [1, 2, 3, 4], doubles: [], half: super::accumulator::Digits
);

#[cfg(not(target_arch = "x86_64"))]
pub(super) use {ABSENT as AVX2, ABSENT as AVX512, ABSENT as SSE2};

#[cfg(not(target_arch = "x86_64"))]
pub(super) static ABSENT: InstructionSet = InstructionSet { detect: || false, ..SCALAR };
