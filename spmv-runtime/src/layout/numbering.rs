//! The order of coordinates on the device. Input and output share it, so that products chain.

use std::cmp::Reverse;

use ptx_templates::Format;
use rayon::prelude::*;

use crate::Matrix;

/// More columns than a multiprocessor could ever keep close.
pub(crate) const HEAVY_COLUMNS: usize = 1 << 14;

pub(crate) struct Numbering {
    /// The device's number of each of the user's coordinates, and the reverse.
    pub internal: Vec<u32>,
    pub external: Vec<u32>,
    /// The weights of the first columns, if they are numbered by falling weight.
    heavy_weights: Vec<u32>,
}

impl Numbering {
    pub fn identity(dimension: usize) -> Self {
        let order: Vec<u32> = (0..dimension as u32).collect();
        Self { internal: order.clone(), external: order, heavy_weights: Vec::new() }
    }

    /// Keeps an order that is by falling column weight already.
    pub fn sorted(dimension: usize, heavy_weights: Vec<u32>) -> Self {
        Self { heavy_weights, ..Self::identity(dimension) }
    }

    /// By falling column weight for `sliced`. The paper's formats keep the user's order, and so does
    /// a matrix without heavy columns, such as a transpose: its dense rows then read whole lines.
    pub fn new(matrix: &Matrix, format: Format) -> Self {
        let mut numbering = Self::identity(matrix.dimension());
        if format != Format::Sliced {
            return numbering;
        }
        let weight = |&column: &u32| matrix.column_weights().get(column as usize).map_or(0, |&w| w);
        let mut external = numbering.external.clone();
        external.par_sort_by_key(|column| Reverse(weight(column)));
        let heavy_weights: Vec<u32> = external.iter().take(HEAVY_COLUMNS).map(weight).collect();
        let heavy_entries: u64 = heavy_weights.iter().map(|&weight| u64::from(weight)).sum();
        if heavy_entries < matrix.statistics().entries / 8 {
            return numbering;
        }
        for (internal, &column) in external.iter().enumerate() {
            numbering.internal[column as usize] = internal as u32;
        }
        Self { internal: numbering.internal, external, heavy_weights }
    }

    pub fn dimension(&self) -> usize {
        self.internal.len()
    }

    /// How many of the first columns are known to have at least `weight` entries each.
    pub fn columns_of_weight(&self, weight: u32) -> u32 {
        self.heavy_weights.partition_point(|&heavy| heavy >= weight) as u32
    }
}
