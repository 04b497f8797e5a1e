//! Compressed sparse rows.

use std::cmp::Reverse;

use ptx_templates::{Improvements, kernels::Geometry};
use rayon::prelude::*;

use super::{Layout, Pieces, Source, blocks_for, offset_words, runs, starts};
use crate::error::Result;

/// Rows stay whole, as in the paper, unless they are absurdly long for one warp.
pub(super) const LONGEST_PIECE: usize = 1 << 20;
/// For the improvement `rows`.
const PIECES_PER_WARP: usize = 8;

pub(super) fn lay_out_scalar<'a>(
    source: Source<'a>,
    geometry: &Geometry,
) -> Result<(Layout, Pieces<'a>)> {
    let mut pieces = Pieces::cut(source, |_, _| LONGEST_PIECE)?;
    let teams = geometry.shape.teams() as usize;
    pieces.pad(teams);
    let (arrays, warps) = (arrays(&pieces, Improvements::NONE), pieces.list.len() / teams);
    let blocks = blocks_for(warps, geometry);
    Ok((Layout { count: warps as u32, arrays, blocks, shared_bytes: 0 }, pieces))
}

pub(super) fn lay_out_vector<'a>(
    source: Source<'a>,
    geometry: &Geometry,
    improvements: Improvements,
) -> Result<(Layout, Pieces<'a>)> {
    let mut pieces = Pieces::cut(source, |_, _| LONGEST_PIECE)?;
    if improvements.balanced {
        // A warp's pieces lie a whole grid apart, so each gets its share of long and short ones.
        pieces.list.par_sort_by_key(|piece| Reverse(piece.length));
    }
    Ok((with_a_warp_each(&pieces, geometry, improvements), pieces))
}

pub(super) fn with_a_warp_each(
    pieces: &Pieces,
    geometry: &Geometry,
    improvements: Improvements,
) -> Layout {
    let count = pieces.list.len();
    let warps = if improvements.rows { count.div_ceil(PIECES_PER_WARP) } else { count };
    let (arrays, blocks) = (arrays(pieces, improvements), blocks_for(warps, geometry));
    Layout { count: count as u32, arrays, blocks, shared_bytes: 0 }
}

/// 0 to 3 for +1, -1, > 0 and < 0.
fn group(coefficient: i32) -> u8 {
    2 * u8::from(coefficient.unsigned_abs() != 1) + u8::from(coefficient < 0)
}

fn arrays(pieces: &Pieces, improvements: Improvements) -> Vec<Vec<u32>> {
    let grouped = improvements.grouped || improvements.compressed;
    let group_ends = pieces.list.par_iter().map(|&piece| {
        let before = |bound| pieces.entries(piece).filter(|entry| group(entry.1) < bound).count();
        if grouped { [before(1), before(2)] } else { [0, 0] }
    });
    let group_ends: Vec<[usize; 2]> = group_ends.collect();
    let unstored = |index: usize| if improvements.compressed { group_ends[index][1] } else { 0 };
    let lengths = || pieces.list.iter().map(|piece| piece.length as usize);
    let value_counts = || lengths().enumerate().map(|(index, length)| length - unstored(index));

    let mut records = Vec::new();
    for (index, (start, first_value)) in starts(lengths()).zip(starts(value_counts())).enumerate() {
        records.extend(offset_words(start));
        records.extend([pieces.list[index].length, pieces.list[index].slot]);
        if grouped {
            records.extend(group_ends[index].map(|end| end as u32));
            records.extend(offset_words(first_value.wrapping_sub(unstored(index))));
        }
    }

    let (mut columns, mut values) = (vec![0; lengths().sum()], vec![0; value_counts().sum()]);
    let outputs = (&pieces.list, runs(&mut columns, lengths()), runs(&mut values, value_counts()));
    outputs.into_par_iter().for_each_init(Vec::new, |entries, (&piece, columns, values)| {
        entries.clear();
        entries.extend(pieces.entries(piece));
        if grouped {
            entries.sort_by_key(|entry| group(entry.1));
        }
        columns.iter_mut().zip(&*entries).for_each(|(out, entry)| *out = entry.0);
        let from_the_end = values.iter_mut().rev().zip(entries.iter().rev());
        from_the_end.for_each(|(out, entry)| *out = entry.1 as u32);
    });
    vec![records, columns, values]
}
