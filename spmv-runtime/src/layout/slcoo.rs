//! Sliced coordinates.

use ptx_templates::kernels::Geometry;
use rayon::prelude::*;

use super::{Layout, Pieces, Source, blocks_for, csr::LONGEST_PIECE, offset_words, runs, starts};
use crate::error::Result;

pub(super) fn lay_out<'a>(
    source: Source<'a>,
    geometry: &Geometry,
    sigma: usize,
) -> Result<(Layout, Pieces<'a>)> {
    let mut pieces = Pieces::cut(source, |_, _| LONGEST_PIECE)?;
    pieces.pad(sigma);
    let slices = pieces.list.chunks(sigma);
    let lengths: Vec<usize> =
        slices.map(|slice| slice.iter().map(|piece| piece.length as usize).sum()).collect();
    let records = starts(lengths.iter().copied()).zip(&lengths).flat_map(|(start, &length)| {
        let [low, high] = offset_words(start);
        [low, high, length as u32, 0]
    });

    let mut arrays = [(); 3].map(|()| vec![0; lengths.iter().sum()]);
    let [rows, columns, values] =
        arrays.each_mut().map(|array| runs(array, lengths.iter().copied()));
    let outputs = (pieces.list.par_chunks(sigma), rows, columns, values);
    outputs.into_par_iter().for_each_init(Vec::new, |entries, (slice, rows, columns, values)| {
        entries.clear();
        for (row, &piece) in (0..).zip(slice) {
            entries
                .extend(pieces.entries(piece).map(|(column, value)| (column, row, value as u32)));
        }
        entries.sort_unstable();
        for (at, &entry) in entries.iter().enumerate() {
            (columns[at], rows[at], values[at]) = entry;
        }
    });

    let slots = pieces.list.iter().map(|piece| piece.slot).collect();
    let layout = Layout {
        count: lengths.len() as u32,
        arrays: [records.collect(), slots].into_iter().chain(arrays).collect(),
        blocks: blocks_for(lengths.len(), geometry),
        shared_bytes: geometry.block_warps() * geometry.shared_bytes_per_warp(),
    };
    Ok((layout, pieces))
}
