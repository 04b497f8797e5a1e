//! Coordinates.

use ptx_templates::kernels::{Geometry, NO_SLOT};
use rayon::prelude::*;

use super::{Layout, Pieces, Source, blocks_for, runs};
use crate::error::Result;

/// Warps to aim at, and the bounds on the entries that each of their teams takes.
const WARPS: usize = 1 << 14;
const STEPS: (usize, usize) = (4, 256);

pub(super) fn lay_out<'a>(source: Source<'a>, geometry: &Geometry) -> Result<(Layout, Pieces<'a>)> {
    let (teams, entries) = (geometry.shape.teams() as usize, source.matrix.statistics().entries);
    let interval = (entries as usize / WARPS / teams).clamp(STEPS.0, STEPS.1) * teams;
    let pieces = Pieces::cut(source, |_, position| interval - position % interval)?;

    // An empty piece holds one zero, so that its row of the output is written.
    let lengths = || pieces.list.iter().map(|piece| piece.length.max(1) as usize);
    let blocks = blocks_for(lengths().sum::<usize>().div_ceil(interval), geometry);
    let total = (blocks * geometry.block_warps()) as usize * interval;
    let (mut slots, mut columns, mut values) =
        (vec![NO_SLOT; total + 1], vec![0; total], vec![0; total]);
    let outputs = [&mut slots, &mut columns, &mut values].map(|array| runs(array, lengths()));
    let [slot_runs, column_runs, value_runs] = outputs;
    let outputs = (&pieces.list, slot_runs, column_runs, value_runs);
    outputs.into_par_iter().for_each(|(&piece, slots, columns, values)| {
        slots.fill(piece.slot);
        for (at, (column, coefficient)) in pieces.entries(piece).enumerate() {
            (columns[at], values[at]) = (column, coefficient as u32);
        }
    });
    let arrays = vec![slots, columns, values];
    Ok((Layout { count: interval as u32, arrays, blocks, shared_bytes: 0 }, pieces))
}
