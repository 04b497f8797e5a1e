//! The names of the GPU kernels.

use std::{fmt, str::FromStr};

use crate::{Error, options::serde_by_name};

/// A storage format with its GPU kernel. It prints and parses as the name that `--kernel` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// `sliced`, the default: rows of like length share a warp.
    Sliced,
    /// `coo`: a segmented reduction over entries, then a second pass.
    Coo,
    /// `csr-scalar`: one team of lanes for each row.
    CsrScalar,
    /// `csr-vector`: one warp for each row, with any of the paper's improvements.
    CsrVector(Improvements),
    /// `csr-vector-sequential`: one warp for each row and one thread for each entry.
    CsrVectorSequential,
    /// `ell-r`: rows padded to one length and stored column by column.
    EllR,
    /// `slcoo-σ`: one warp for each slice of σ rows, its entries sorted by column.
    Slcoo(u32),
}

/// The paper's five improvements of `csr-vector`. Names join them: `csr-vector+cache+grouped`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Improvements {
    /// `cache`: read the vector through the read-only cache.
    pub cache: bool,
    /// `grouped`: order each row's entries as +1, -1, > 0, < 0.
    pub grouped: bool,
    /// `compressed`: store no value for ±1. The entries are then grouped in any case.
    pub compressed: bool,
    /// `rows`: give each warp several rows.
    pub rows: bool,
    /// `balanced`: permute the rows so that warps have equal work.
    pub balanced: bool,
}

impl Improvements {
    /// None of them: the plain `csr-vector`.
    pub const NONE: Self = Self::from_switches([false; 5]);
    /// All five: `csr-vector-optimised`.
    pub const ALL: Self = Self::from_switches([true; 5]);
    const NAMES: [&str; 5] = ["cache", "grouped", "compressed", "rows", "balanced"];

    const fn from_switches([cache, grouped, compressed, rows, balanced]: [bool; 5]) -> Self {
        Self { cache, grouped, compressed, rows, balanced }
    }

    fn switches(self) -> [bool; 5] {
        [self.cache, self.grouped, self.compressed, self.rows, self.balanced]
    }

    fn parse(list: &str) -> Option<Self> {
        let mut switches = [false; 5];
        for name in list.split('+') {
            switches[Self::NAMES.iter().position(|&known| known == name)?] = true;
        }
        Some(Self::from_switches(switches))
    }
}

impl Format {
    /// The most rows in a slice of `slcoo`: one warp's sums then take 32 KiB of shared memory.
    pub const MAX_SLICE_ROWS: u32 = 64;

    /// The kernels of the paper's tables in its order, with its improvements added one by one,
    /// after the default.
    pub fn all() -> impl Iterator<Item = Self> {
        let first = |count| Improvements::from_switches(std::array::from_fn(|i| i < count));
        [Self::Sliced, Self::Coo, Self::CsrScalar, Self::CsrVectorSequential, Self::EllR]
            .into_iter()
            .chain([2, 4, 8].map(Self::Slcoo))
            .chain((0..=5).map(move |count| Self::CsrVector(first(count))))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let sigma = || text.strip_prefix("slcoo-")?.parse().ok();
        let improved = || Improvements::parse(text.strip_prefix("csr-vector+")?);
        Self::all()
            .find(|format| format.to_string() == text)
            .or_else(|| sigma().filter(|s| (1..=Self::MAX_SLICE_ROWS).contains(s)).map(Self::Slcoo))
            .or_else(|| improved().map(Self::CsrVector))
            .ok_or_else(|| {
                let message = format!(
                    "there is no GPU kernel `{text}`: use sliced, coo, csr-scalar, csr-vector, \
                     csr-vector-optimised, csr-vector-sequential, ell-r, slcoo-1 to slcoo-{}, or \
                     csr-vector followed by any of +{}",
                    Self::MAX_SLICE_ROWS,
                    Improvements::NAMES.join(", +"),
                );
                Error::option("kernel", message)
            })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Sliced => f.pad("sliced"),
            Self::Coo => f.pad("coo"),
            Self::CsrScalar => f.pad("csr-scalar"),
            Self::CsrVectorSequential => f.pad("csr-vector-sequential"),
            Self::EllR => f.pad("ell-r"),
            Self::Slcoo(sigma) => f.pad(&format!("slcoo-{sigma}")),
            Self::CsrVector(Improvements::ALL) => f.pad("csr-vector-optimised"),
            Self::CsrVector(improvements) => {
                let named = Improvements::NAMES.into_iter().zip(improvements.switches());
                let on = named.filter_map(|(name, on)| on.then_some(name));
                f.pad(&["csr-vector"].into_iter().chain(on).collect::<Vec<_>>().join("+"))
            }
        }
    }
}

serde_by_name!(Format);
