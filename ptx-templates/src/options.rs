//! The choices that shape a kernel.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{Error, Format};

/// How a kernel is to be built. What is `None` is left to the planner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The number of moduli or, in multi-precision, of 64-bit words.
    pub n: Option<usize>,
    /// The reduction modulo `l` that RNS uses.
    pub reduction: Option<Reduction>,
    /// The number system. Left open, a GPU takes RNS.
    pub arithmetic: Option<Arithmetic>,
    /// The storage format and its kernel.
    pub kernel: Format,
    /// The number of interleaved vectors that one product covers.
    pub vectors: usize,
    /// The oldest card that is to run the PTX.
    pub arch: Arch,
    /// Threads in a block: a multiple of 32, up to 1024.
    pub block_threads: Option<u32>,
    /// Bytes of shared memory in which `sliced` keeps a tile of heavy columns' elements.
    pub hot_bytes: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            n: None,
            reduction: None,
            arithmetic: None,
            kernel: Format::Sliced,
            vectors: 1,
            arch: Arch::default(),
            block_threads: None,
            hot_bytes: None,
        }
    }
}

/// The way in which RNS reduces modulo `l`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// The paper's Algorithm 1. Its result is a word longer than `l`, hence an extra modulus.
    Bernstein,
    /// Algorithm 1 less an estimated multiple of `l`, which makes the extra modulus needless.
    Tight,
}

/// The number system of the vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Arithmetic {
    /// Residues modulo pseudo-Mersenne primes.
    Rns,
    /// Multi-precision integers.
    Mp,
}

/// Stores a type in JSON as the name that it has on the command line.
macro_rules! serde_by_name {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                <String as serde::Deserialize>::deserialize(from)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_by_name;

macro_rules! named {
    ($type:ident, $option:literal, $($variant:ident = $name:literal),+) => {
        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                match text {
                    $($name => Ok(Self::$variant),)+
                    _ => Err(Error::option(
                        $option,
                        format!("there is no {} `{text}`: use {}", $option, [$($name),+].join(" or ")),
                    )),
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $name),+ })
            }
        }

        serde_by_name!($type);
    };
}
named!(Reduction, "reduction", Bernstein = "bernstein", Tight = "tight");
named!(Arithmetic, "arithmetic", Rns = "rns", Mp = "mp");

/// A PTX target, from `sm_70` to `sm_121`. The driver compiles it for any later card.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch(u32);

/// Each target with the lowest PTX version that knows it, so that old drivers take the text.
const TARGETS: [(u32, &str); 12] = [
    (70, "6.0"),
    (72, "6.1"),
    (75, "6.3"),
    (80, "7.4"), // 7.0 would do but for the cache policies.
    (86, "7.4"),
    (87, "7.4"),
    (89, "7.8"),
    (90, "7.8"),
    (100, "8.6"),
    (103, "8.8"),
    (120, "8.7"),
    (121, "8.8"),
];

impl Arch {
    /// The newest target. Loading lowers it to that of the card at hand.
    #[doc(hidden)]
    pub const NEWEST: Self = Self(TARGETS[TARGETS.len() - 1].0);

    /// Every target, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> {
        TARGETS.iter().map(|&(number, _)| Self(number))
    }

    /// The newest target that a card of this compute capability runs.
    pub fn for_card(major: u32, minor: u32) -> Option<Self> {
        Self::all().rfind(|arch| arch.0 <= 10 * major + minor)
    }

    pub(crate) fn ptx_version(self) -> &'static str {
        TARGETS.iter().find(|target| target.0 == self.0).map_or("8.8", |target| target.1)
    }

    /// Whether it has cache policies and asynchronous copies.
    pub(crate) fn is_ampere_or_later(self) -> bool {
        self.0 >= 80
    }

    pub(crate) fn is_hopper_or_large_blackwell(self) -> bool {
        (90..120).contains(&self.0)
    }

    /// Whether a kernel can start while the one before it ends.
    #[doc(hidden)]
    pub fn overlaps_kernels(self) -> bool {
        self.0 >= 90
    }
}

impl Default for Arch {
    fn default() -> Self {
        Self(80)
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::all().find(|arch| arch.to_string() == text).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(|arch| arch.to_string()).collect();
            Error::option("arch", format!("there is no arch `{text}`: use {}", known.join(", ")))
        })
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}

serde_by_name!(Arch);
