//! Horner's rule with dense columns on the device.

use std::{ops::Range, sync::Arc};

use ptx_templates::{
    kernels::{DENSE_FRACTION_BITS, dense_rows_per_team},
    plan::Schedule,
};
use rayon::prelude::*;

use super::{
    device::{Buffer, Device, Launch},
    elements::Elements,
    engine::Resident,
    product::Product,
};
use crate::{
    Vectors,
    dense::{DigitCut, FRACTION_BITS},
    error::Result,
    layout::Numbering,
};

const _: () = assert!(FRACTION_BITS == DENSE_FRACTION_BITS);

/// The host prepares the weights of this many steps while the device runs those before.
const BATCH: usize = 256;
/// No block of the kernel covers more rows: 4 warps of 32 teams of 4.
const BLOCK_ROWS: usize = 512;

/// The kernel loads the digits of this many rows at once.
pub(super) const ROW_ALIGNMENT: usize = 4;

/// Adds some rows of a step's Y·F, from a multiple of [`ROW_ALIGNMENT`] on, to those at an address.
pub(super) type Add<'a> = &'a dyn Fn(u64, Range<usize>) -> Result<()>;

pub(super) struct DenseColumns {
    cut: DigitCut,
    columns: usize,
    rows: usize,
    padded_rows: usize,
    digits: Buffer,
}

impl DenseColumns {
    pub fn new(device: &Arc<dyn Device>, y: &Vectors, numbering: &Numbering) -> Result<Self> {
        let (cut, rows) = (DigitCut::new(y), y.len());
        let (count, padded_rows) =
            (cut.digits(), rows.next_multiple_of(ROW_ALIGNMENT) + BLOCK_ROWS);
        let mut by_row = vec![0; rows * count];
        by_row.par_chunks_mut(count).zip(&numbering.external).for_each(|(digits, &row)| {
            cut.split(y, row as usize, digits);
        });
        let mut by_digit = vec![0; count * padded_rows];
        by_digit.par_chunks_mut(padded_rows).enumerate().for_each(|(t, line)| {
            line.iter_mut().zip(by_row.chunks(count)).for_each(|(out, digits)| *out = digits[t]);
        });
        Ok(Self {
            digits: Buffer::with(device, &by_digit)?,
            cut,
            columns: y.width(),
            rows,
            padded_rows,
        })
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
                        self.digits.address + 4 * rows.start as u64,
                        weights.address + (index * weight_bytes) as u64,
                        fractions.address + (index * fraction_bytes) as u64,
                        reduce.1.into(),
                        count as u64,
                        rows.len() as u64,
                        self.padded_rows as u64,
                    ];
                    let grid = [rows.len().div_ceil(block_rows) as u32, shape.passes()];
                    let launch = Launch { grid, threads: geometry.block_threads, shared_bytes: 0 };
                    product.dense()?.launch(launch, &arguments)
                })?;
            }
        }
        product.device.synchronize()
    }
}
