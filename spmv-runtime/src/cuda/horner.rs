//! Horner's rule with dense columns on the device.

use std::{ops::Range, sync::Arc};

use ptx_templates::{
    kernels::{DENSE_BAND_ROWS, dense_rows_per_team},
    plan::Schedule,
};
use rayon::prelude::*;

use super::{
    device::{Buffer, Device, Launch},
    elements::Elements,
    engine::Resident,
    product::Product,
};
use crate::{Vectors, dense::DigitCut, error::Result, layout::Numbering};

/// The host prepares the weights of this many steps while the device runs those before.
const BATCH: usize = 256;
/// No block of the kernel covers more rows: 4 warps of 32 teams of 4.
const BLOCK_ROWS: usize = 512;

/// The digits of this many rows lie together.
pub(super) const BAND_ROWS: usize = DENSE_BAND_ROWS as usize;

/// Adds some rows of a step's Y·F, from a multiple of [`BAND_ROWS`] on, to those at an address.
pub(super) type Add<'a> = &'a dyn Fn(u64, Range<usize>) -> Result<()>;

pub(super) struct DenseColumns {
    cut: DigitCut,
    columns: usize,
    rows: usize,
    digits: Buffer,
}

impl DenseColumns {
    pub fn new(device: &Arc<dyn Device>, y: &Vectors, numbering: &Numbering) -> Result<Self> {
        let (cut, rows) = (DigitCut::new(y), y.len());
        let (count, padded_rows) = (cut.digits(), rows.next_multiple_of(BAND_ROWS) + BLOCK_ROWS);
        let mut digits = vec![0; count * padded_rows];
        let bands = digits.par_chunks_mut(count * BAND_ROWS);
        bands.zip(numbering.external.par_chunks(BAND_ROWS)).for_each(|(band, rows)| {
            let mut own = vec![0; count];
            for (place, &row) in rows.iter().enumerate() {
                cut.split(y, row as usize, &mut own);
                band.chunks_mut(BAND_ROWS).zip(&own).for_each(|(line, &digit)| line[place] = digit);
            }
        });
        Ok(Self { digits: Buffer::with(device, &digits)?, cut, columns: y.width(), rows })
    }

    pub fn horner(
        &self,
        block: &mut Resident,
        f: &Vectors,
        elements: &Elements,
        schedule: Schedule,
    ) -> Result<()> {
        self.run(&block.product.clone(), f, elements, schedule, |reduce, add| {
            block.multiply(reduce)?;
            add(block.current.address, 0..self.rows)
        })
    }

    /// For each step, has `multiply` make a product, reduced or not, and add to it.
    pub fn run(
        &self,
        product: &Product,
        f: &Vectors,
        elements: &Elements,
        mut schedule: Schedule,
        mut multiply: impl FnMut(bool, Add) -> Result<()>,
    ) -> Result<()> {
        let geometry = product.geometry.helper();
        let shape = geometry.shape.without_padding_lanes();
        let block_rows =
            (geometry.block_warps() * shape.teams() * dense_rows_per_team(shape)) as usize;
        assert!(block_rows <= BLOCK_ROWS);

        let (steps, count) = (f.len() / self.columns, self.cut.digits());
        let weight_bytes = count * shape.row_bytes() as usize;
        let fraction_bytes = count * 4 * shape.vectors as usize;
        let weights = Buffer::new(&product.device, BATCH.min(steps) * weight_bytes)?;
        let fractions = Buffer::new(&product.device, BATCH.min(steps) * fraction_bytes)?;
        for first in (0..steps).step_by(BATCH) {
            let batch = first..steps.min(first + BATCH);
            let prepared = self.cut.weights(f, batch.clone());
            weights.write(&elements.encode(&prepared.values, shape, |row| row))?;
            fractions.write(&prepared.fractions)?;
            for (index, step) in batch.enumerate() {
                let reduce = (schedule.product(false), schedule.addition(step + 1 == steps));
                multiply(reduce.0, &|address, rows| {
                    if rows.is_empty() {
                        return Ok(());
                    }
                    let arguments = [
                        address,
                        self.digits.address + (4 * count * rows.start) as u64,
                        weights.address + (index * weight_bytes) as u64,
                        fractions.address + (index * fraction_bytes) as u64,
                        reduce.1.into(),
                        count as u64,
                        rows.len() as u64,
                    ];
                    let grid = [rows.len().div_ceil(block_rows) as u32, shape.passes()];
                    let (threads, early) =
                        (geometry.block_threads, geometry.arch.overlaps_kernels());
                    product
                        .dense()?
                        .launch(Launch { grid, threads, shared_bytes: 0, early }, &arguments)
                })?;
            }
        }
        product.device.synchronize()
    }
}
