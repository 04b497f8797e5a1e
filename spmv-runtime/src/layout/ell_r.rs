//! ELLPACK-R.

use ptx_templates::kernels::Geometry;
use rayon::prelude::*;

use super::{Layout, Pieces, Source, blocks_for};
use crate::{Error, error::Result};

/// Padding may make the arrays this many times the entries, or this many cells in any case.
const MOST_PADDING: usize = 16;
const HARMLESS_CELLS: usize = 1 << 24;
/// Pieces that one task fills in.
const STRIP: usize = 1024;

pub(super) fn lay_out<'a>(source: Source<'a>, geometry: &Geometry) -> Result<(Layout, Pieces<'a>)> {
    let (teams, entries) = (geometry.shape.teams() as usize, source.matrix.statistics().entries);
    let mut pieces = Pieces::cut(source, |length, _| length)?;
    pieces.pad(teams);
    let count = pieces.list.len();
    let longest = pieces.list.iter().map(|piece| piece.length as usize).max().unwrap_or(0);
    let cells = count * longest;
    if cells > HARMLESS_CELLS.max(MOST_PADDING * entries as usize) {
        return Err(Error::NotAdmitted(format!(
            "ell-r pads all {count} rows to the longest, of {longest} entries, which would take {} MB \
             for a matrix of {entries} entries: use another kernel, such as sliced",
            cells / 125_000,
        )));
    }

    let fill = |word: fn((u32, i32)) -> u32| {
        let mut array = vec![0; cells];
        let mut strips: Vec<Vec<&mut [u32]>> =
            (0..count.div_ceil(STRIP)).map(|_| Vec::new()).collect();
        for line in array.chunks_mut(count.max(1)) {
            strips
                .iter_mut()
                .zip(line.chunks_mut(STRIP))
                .for_each(|(strip, part)| strip.push(part));
        }
        strips.into_par_iter().zip(pieces.list.par_chunks(STRIP)).for_each(|(mut strip, list)| {
            for (at, &piece) in list.iter().enumerate() {
                strip
                    .iter_mut()
                    .zip(pieces.entries(piece))
                    .for_each(|(line, x)| line[at] = word(x));
            }
        });
        array
    };
    let records = pieces.list.iter().flat_map(|piece| [piece.length, piece.slot]).collect();
    let arrays = vec![records, fill(|entry| entry.0), fill(|entry| entry.1 as u32)];
    let (warps, blocks) = (count / teams, blocks_for(count / teams, geometry));
    Ok((Layout { count: warps as u32, arrays, blocks, shared_bytes: 0 }, pieces))
}
