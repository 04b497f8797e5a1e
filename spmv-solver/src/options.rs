//! What to look for, and with what means.

use std::{fmt, path::PathBuf, str::FromStr, time::Duration};

use spmv_runtime::LoadOptions;

use crate::{Error, error::Result};

/// How [`solve`](crate::solve) goes about a problem.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How many independent kernel vectors are wanted.
    pub count: Count,
    /// Left open: those of the work folder, else the fastest that fit the memory.
    pub blocks: Option<Blocks>,
    /// The source of every random choice. Left open: that of the work folder, else 0.
    pub seed: Option<u64>,
    /// A cap on the host's memory, in bytes. Left open, what is free at the start.
    pub memory: Option<u64>,
    /// The folder for checkpoints, made if need be. A run resumes from what it holds.
    pub workdir: Option<PathBuf>,
    /// The time between checkpoints within a phase. The default is five minutes.
    pub checkpoint_every: Duration,
    /// Where products are computed. The rest of the work runs on the current rayon pool.
    pub load: LoadOptions,
    #[cfg(test)]
    pub(crate) faults: Vec<crate::faults::Fault>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            count: Count::AtMost(1),
            blocks: None,
            seed: None,
            memory: None,
            workdir: None,
            checkpoint_every: Duration::from_secs(300),
            load: LoadOptions::default(),
            #[cfg(test)]
            faults: Vec::new(),
        }
    }
}

/// A number of independent kernel vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Count {
    /// So many, or a basis if the kernel is smaller.
    AtMost(usize),
    /// A basis.
    All,
}

/// Takes a positive number or `all`.
impl FromStr for Count {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(count @ 1..) => Ok(Self::AtMost(count)),
            _ if text == "all" => Ok(Self::All),
            _ => Err(Error::Invalid(format!("`{text}` is neither a positive number nor `all`"))),
        }
    }
}

/// The blocking factors: m projections of n vectors. Wiedemann's own algorithm has 1 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocks {
    pub(crate) m: usize,
    pub(crate) n: usize,
}

impl Blocks {
    pub(crate) const MAX: usize = 1024;

    /// Checks that 1 ≤ n ≤ m ≤ 1024.
    pub fn new(m: usize, n: usize) -> Result<Self> {
        if 1 <= n && n <= m && m <= Self::MAX {
            return Ok(Self { m, n });
        }
        Err(Error::Invalid(format!("blocks {m},{n} do not have 1 <= n <= m <= {}", Self::MAX)))
    }

    /// The number of projections.
    pub fn m(self) -> usize {
        self.m
    }

    /// The number of vectors.
    pub fn n(self) -> usize {
        self.n
    }
}

/// Takes `M,N`.
impl FromStr for Blocks {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(',').map(|(m, n)| (m.trim().parse(), n.trim().parse())) {
            Some((Ok(m), Ok(n))) => Self::new(m, n),
            _ => Err(Error::Invalid(format!("`{text}` is not two numbers M,N, such as 8,4"))),
        }
    }
}

impl fmt::Display for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.m, self.n)
    }
}
