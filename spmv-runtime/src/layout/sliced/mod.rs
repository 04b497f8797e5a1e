//! The sliced format: which pieces share a warp, and which warp takes which slices.

mod steps;

use std::{cmp::Reverse, collections::BinaryHeap};

use ptx_templates::kernels::{Geometry, NO_SLOT};
use rayon::prelude::*;

use super::{Layout, Machine, Pieces, Source, offset_words, pieces::Piece, runs, starts};
use crate::error::Result;
use steps::{Packer, Steps};

/// Bounds on the entries of one team in one slice. Between them a team's share is its part of the
/// whole matrix, so that a small matrix still keeps every warp busy.
const TEAM_ENTRIES: (usize, usize) = (16, 512);
/// What the end of a slice costs, in steps.
const SLICE_OVERHEAD: usize = 2;

/// Pieces that share a warp.
struct Slice<'a> {
    members: &'a [Member],
    steps: Steps,
}

/// A piece with the teams and the steps that it needs. Sorting puts like ones together.
#[derive(Clone, Copy)]
struct Member {
    spread: u32,
    steps: Steps,
    piece: Piece,
}

pub(super) fn lay_out<'a>(
    source: Source<'a>,
    geometry: &Geometry,
    machine: &Machine,
) -> Result<(Layout, Pieces<'a>)> {
    let (teams, row_bytes) = (geometry.shape.teams() as usize, geometry.shape.row_bytes());
    // Some of the multiprocessor's memory must stay L1 cache. Every block copies every hot column,
    // so a lighter one is cheaper to gather.
    let room = geometry.hot_bytes.min(machine.shared_bytes / 8 * 7) / row_bytes;
    let hot_columns = room.min(source.numbering.columns_of_weight(machine.multiprocessors));
    let shared_bytes = hot_columns * row_bytes;
    let resident = machine.multiprocessors * (machine.resident_blocks)(shared_bytes)?;
    let resident_teams = (resident * geometry.block_warps()) as usize * teams;

    let entries = source.matrix.statistics().entries as usize;
    let share = (entries / resident_teams).clamp(TEAM_ENTRIES.0, TEAM_ENTRIES.1);
    let widest = 1 << teams.ilog2();
    // One warp adds up a row's pieces, so they are no more numerous than they are long.
    let pieces = Pieces::cut(source, |length, _| (share * widest).max(length.isqrt()))?;

    let packer = Packer::new(&pieces, geometry.shape, hot_columns);
    let members = pieces.list.par_iter().map(|&piece| {
        let spread = (piece.length as usize).div_ceil(share).next_power_of_two().min(widest) as u32;
        Member { spread, steps: packer.steps(piece, spread), piece }
    });
    let mut members: Vec<Member> = members.collect();
    members.par_sort_by_key(|member| Reverse((member.spread, member.steps)));
    let slices = members
        .chunk_by(|a, b| a.spread == b.spread)
        .flat_map(|like| like.chunks(teams / like[0].spread as usize))
        .map(|members| Slice { members, steps: Steps::covering(members.iter().map(|m| m.steps)) });
    let slices: Vec<Slice> = slices.collect();

    let blocks = (resident as usize).min(slices.len());
    let lists = deal(slices, blocks, geometry.block_warps() as usize);
    let arrays = arrays(&lists, &packer, teams);
    Ok((Layout { count: hot_columns, arrays, blocks: blocks as u32, shared_bytes }, pieces))
}

/// The slices of each warp: the longest left always goes to the warp with the least work.
fn deal(mut slices: Vec<Slice>, blocks: usize, block_warps: usize) -> Vec<Vec<Slice>> {
    let mut lists: Vec<Vec<Slice>> = (0..blocks * block_warps).map(|_| Vec::new()).collect();
    let mut loads: BinaryHeap<_> = (0..lists.len()).map(|turn| Reverse((0, turn))).collect();
    slices.sort_by_key(|slice| Reverse(slice.steps.total()));
    for slice in slices {
        if let Some(mut lightest) = loads.peek_mut() {
            let (load, turn) = &mut lightest.0;
            *load += slice.steps.total() + SLICE_OVERHEAD;
            // Turns go round the blocks first, so that a few slices still reach every one.
            lists[*turn % blocks * block_warps + *turn / blocks].push(slice);
        }
    }
    lists
}

fn arrays(lists: &[Vec<Slice>], packer: &Packer, teams: usize) -> Vec<Vec<u32>> {
    let step_counts =
        || lists.iter().map(|list| list.iter().map(|slice| slice.steps.total()).sum());
    let (mut warps, mut records, mut slots) = (Vec::new(), Vec::new(), Vec::new());
    for (list, first_step) in lists.iter().zip(starts(step_counts())) {
        let first_slice = (records.len() / 4) as u32;
        warps.extend(offset_words(first_step));
        warps.extend([first_slice, first_slice + list.len() as u32]);
        for Slice { members, steps } in list {
            let spread = members[0].spread;
            records.extend([steps.cold, steps.hot, steps.wide, spread]);
            let first = slots.len();
            slots.resize(first + teams, NO_SLOT);
            for (slot, member) in slots[first..].iter_mut().step_by(spread as usize).zip(*members) {
                *slot = member.piece.slot;
            }
        }
    }

    let step_words = 4 * teams;
    let mut words = vec![0; (step_counts().sum::<usize>() + 1) * step_words];
    let outputs = runs(&mut words, step_counts().map(|steps: usize| steps * step_words));
    outputs.into_par_iter().zip(lists).for_each_init(Default::default, |scratch, (words, list)| {
        let outputs = runs(words, list.iter().map(|slice| slice.steps.total() * step_words));
        for (words, slice) in outputs.into_iter().zip(list) {
            for (index, member) in slice.members.iter().enumerate() {
                let spread = member.spread as usize;
                let teams = index * spread..(index + 1) * spread;
                packer.pack(member.piece, teams, slice.steps, words, scratch);
            }
        }
    });
    vec![warps, records, slots, words]
}
