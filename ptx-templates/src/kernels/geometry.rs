//! What a kernel, its layout and its launch must agree on.

use super::Shape;
use crate::{Arch, Error, Format, Improvements, Options, Plan};

/// The widest block of vectors.
pub const MAX_VECTORS: usize = 4096;

/// More than this starves the L1 cache, which has a line for each gather in flight. Rows that fill
/// their lines need fewer.
const DEFAULT_HOT_BYTES: u32 = 160 << 10;
const LONG_ROW_HOT_BYTES: u32 = 192 << 10;
/// Leaves each thread 72 registers. With the 64 of a full block, a long reduction spills.
const SLICED_BLOCK_THREADS: u32 = 896;
const LINE_BYTES: u32 = 128;
/// Every card gives a block this much shared memory.
const PORTABLE_SHARED_BYTES: u32 = 48 << 10;

/// [`Options`] with every default filled in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub format: Format,
    pub arch: Arch,
    pub shape: Shape,
    pub block_threads: u32,
    /// The most shared memory for hot columns. If 0, the kernel has no code for them.
    pub hot_bytes: u32,
}

impl Geometry {
    pub fn new(plan: &Plan, options: &Options) -> Result<Self, Error> {
        let (format, n, vectors) = (options.kernel, plan.n(), options.vectors);
        if !(1..=MAX_VECTORS).contains(&vectors) {
            let message = format!("vectors = {vectors} is out of range: use 1 to {MAX_VECTORS}");
            return Err(Error::option("vectors", message));
        }
        // The variant can be written with any number in it; only names have been checked.
        format.to_string().parse::<Format>()?;
        let shape = match format {
            Format::Sliced => Shape::new(n, 2, vectors, 32).dividing_a_line(),
            Format::CsrVectorSequential => Shape::new(n, n, vectors, 1),
            _ => Shape::new(n, 1, vectors, 32),
        };
        let hot_bytes = match (format, options.hot_bytes) {
            (Format::Sliced, _) if shape.passes() > 1 => 0,
            (Format::Sliced, Some(bytes)) => bytes,
            (Format::Sliced, None) if shape.row_bytes() >= LINE_BYTES => LONG_ROW_HOT_BYTES,
            (Format::Sliced, None) => DEFAULT_HOT_BYTES,
            (_, None | Some(0)) => 0,
            (_, Some(_)) => {
                let message = format!("{format} has no hot columns: use the kernel sliced");
                return Err(Error::option("hot_bytes", message));
            }
        };
        let mut geometry = Self { format, arch: options.arch, shape, block_threads: 0, hot_bytes };
        let most = (PORTABLE_SHARED_BYTES / geometry.shared_bytes_per_warp().max(1)).min(32) * 32;
        let usual = match format {
            // Long rows want the most gathers in flight, and a short reduction has the registers.
            Format::Sliced if shape.lanes <= 2 && shape.row_bytes() >= LINE_BYTES => 1024,
            Format::Sliced => SLICED_BLOCK_THREADS,
            _ => 256,
        };
        geometry.block_threads = options.block_threads.unwrap_or(usual.min(most));
        if !geometry.block_threads.is_multiple_of(32)
            || !(32..=most).contains(&geometry.block_threads)
        {
            let message = format!(
                "{format} cannot run {} threads in a block: use a multiple of 32 up to {most}",
                geometry.block_threads
            );
            return Err(Error::option("block_threads", message));
        }
        Ok(geometry)
    }

    /// The plain `csr-vector` on the same elements. It adds up the pieces of long rows, for which
    /// its input may be its output, and collects projections.
    pub fn helper(self) -> Self {
        let format = Format::CsrVector(Improvements::NONE);
        Self { format, block_threads: 128, hot_bytes: 0, ..self }
    }

    pub fn block_warps(self) -> u32 {
        self.block_threads / 32
    }

    /// What `slcoo` needs for its sums.
    pub fn shared_bytes_per_warp(self) -> u32 {
        match self.format {
            Format::Slcoo(sigma) => sigma * 32 * 2 * self.shape.lane_bytes(),
            _ => 0,
        }
    }
}
