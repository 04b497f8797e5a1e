//! The inner loops, each written once over [`Lanes`] and compiled for every instruction set.
//!
//! Everything that they call on vectors is `#[inline(always)]` and no closure: code that is not
//! inlined into an entry point below would be compiled without its instruction set.

#![allow(unsafe_code)]

mod butterflies;
mod combiner;
mod montgomery;
mod residues;

use super::crt::Crt;
#[cfg(target_arch = "x86_64")]
use super::lanes::{Avx2, Avx512};
use super::lanes::{Lanes, Portable, Twiddle};
use super::modulus::{Elimination, Modulus};
use super::prime::Prime;

/// Declares [`Kernels`], and implements it for each kind of lanes under that kind's features.
macro_rules! kernels {
    ($($(#[$doc:meta])* fn $module:ident::$name:ident($($argument:ident: $type:ty),*);)*) => {
        /// The inner loops on one instruction set.
        pub(super) trait Kernels: Send + Sync {
            fn twiddle(&self, value: u64, p: u64) -> Twiddle;
            $($(#[$doc])* fn $name(&self, $($argument: $type),*);)*
        }

        impl Kernels for Portable {
            fn twiddle(&self, value: u64, p: u64) -> Twiddle {
                <Self as Lanes>::twiddle(value, p)
            }

            $(fn $name(&self, $($argument: $type),*) {
                $module::$name(*self, $($argument),*)
            })*
        }

        kernels!(@for Avx2, "avx2,fma", $($module $name($($argument: $type),*))*);
        kernels!(@for Avx512<false>, "avx512f", $($module $name($($argument: $type),*))*);
        kernels!(@for Avx512<true>, "avx512f,avx512ifma", $($module $name($($argument: $type),*))*);
    };
    (@for $lanes:ty, $features:literal, $($module:ident $name:ident($($argument:ident: $type:ty),*))*) => {
        #[cfg(target_arch = "x86_64")]
        impl Kernels for $lanes {
            fn twiddle(&self, value: u64, p: u64) -> Twiddle {
                <Self as Lanes>::twiddle(value, p)
            }

            $(fn $name(&self, $($argument: $type),*) {
                #[target_feature(enable = $features)]
                fn entry(lanes: $lanes, $($argument: $type),*) {
                    $module::$name(lanes, $($argument),*)
                }
                // SAFETY: `self` comes from `detect`, which found these features.
                unsafe { entry(*self, $($argument),*) }
            })*
        }
    };
}

kernels! {
    /// The values of a whole block at the roots of its node, in an order of this set's own.
    fn butterflies::forward(prime: &Prime, block: &mut [u64], node: usize);
    /// The inverse of `forward`, times the block's length.
    fn butterflies::inverse(prime: &Prime, block: &mut [u64], node: usize);
    /// (x, y) = (x + w·y, x - w·y), with the node's w.
    fn butterflies::split(prime: &Prime, x: &mut [u64], y: &mut [u64], node: usize);
    /// The inverse of `split`, times 2.
    fn butterflies::merge(prime: &Prime, x: &mut [u64], y: &mut [u64], node: usize);
    /// x = a·x + b·y, from any digits to [0, 2p).
    fn butterflies::mix(prime: &Prime, a: u64, x: &mut [u64], b: u64, y: &[u64]);
    /// The residues of whole blocks of coefficients, in [0, 2p).
    fn residues::residues(prime: &Prime, blocks: &[u64], out: &mut [u64]);
    /// left = left · right / 2^104 at each point, in [0, 2p); `right` is `width` × `width`.
    fn residues::pointwise(prime: &Prime, left: &mut [&mut [u64]], right: &[&[u64]], width: usize);
    /// Whole blocks of coefficients modulo ℓ, from their residues times `scales`.
    fn montgomery::reconstruct(crt: &Crt, scales: &[Twiddle], residues: &[&[u64]], out: &mut [u64]);
    /// See [`Elimination`]; with at most [`MAX_SOURCES`] sources.
    fn montgomery::eliminate(modulus: &Modulus, words: &mut [u64], step: &Elimination<'_>);
}

pub(super) use montgomery::MAX_SOURCES;

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub(crate) struct InstructionSet {
    /// Its name, as in the manual.
    #[cfg_attr(not(test), allow(dead_code, reason = "tests and timings choose a set by it"))]
    pub name: &'static str,
    /// Its time for a generator, relative to the fastest set's.
    pub cost: f64,
    pub(super) kernels: &'static dyn Kernels,
}

impl InstructionSet {
    /// All that can run here: the fastest first, the portable one last.
    pub fn available() -> Vec<Self> {
        fn set(name: &'static str, cost: f64, lanes: impl Kernels + 'static) -> InstructionSet {
            // Lanes have no size, so nothing is allocated.
            InstructionSet { name, cost, kernels: Box::leak(Box::new(lanes)) }
        }
        let sets = [
            #[cfg(target_arch = "x86_64")]
            Avx512::<true>::detect().map(|lanes| set("avx512-ifma", 1.0, lanes)),
            #[cfg(target_arch = "x86_64")]
            Avx512::<false>::detect().map(|lanes| set("avx512", 1.5, lanes)),
            #[cfg(target_arch = "x86_64")]
            Avx2::detect().map(|lanes| set("avx2", 2.0, lanes)),
            Some(set("portable", 4.5, Portable)),
        ];
        sets.into_iter().flatten().collect()
    }

    /// The fastest that can run here.
    pub fn fastest() -> Self {
        Self::available()[0]
    }
}
