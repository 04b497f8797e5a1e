//! The sliced format: which pieces share a warp, and which warp takes which slices.

mod packer;
mod phases;
mod steps;

use std::{cmp::Reverse, collections::BinaryHeap};

use ptx_templates::kernels::{Geometry, NO_SLOT, Shape};
use rayon::prelude::*;

use super::{Layout, Machine, Pieces, Source, offset_words, pieces::Piece, runs, starts};
use crate::error::Result;
use packer::Packer;
use phases::{MAX_PHASES, Phases};
use steps::{Census, Steps};

/// Bounds on the entries of one team in one slice. Between them a team's share is its part of the
/// whole matrix, so that a small matrix still keeps every warp busy.
const TEAM_ENTRIES: (usize, usize) = (16, 512);
/// A team goes through so many entries in the time of a second launch, which cutting a row needs.
const LAUNCH_ENTRIES: usize = 64;

/// A piece, and the number of teams that share it.
struct Member {
    piece: Piece,
    spread: u32,
    census: Census,
}

/// Pieces that share a warp.
struct Slice<'a> {
    members: &'a [&'a Member],
    steps: [Steps; MAX_PHASES],
}

impl Slice<'_> {
    fn cost(&self, phases: &Phases) -> usize {
        self.steps[..phases.count].iter().map(|steps| steps.cost()).sum()
    }
}

pub(super) fn lay_out<'a>(
    source: Source<'a>,
    geometry: &Geometry,
    machine: &Machine,
) -> Result<(Layout, Pieces<'a>)> {
    let (shape, phases) = (geometry.shape, Phases::choose(&source, geometry, machine));
    let (teams, shared_bytes) = (shape.teams() as usize, phases.tile * shape.row_bytes());
    let resident = machine.multiprocessors * (machine.resident_blocks)(shared_bytes)?;
    let resident_teams = (resident * geometry.block_warps()) as usize * teams;

    let entries = source.matrix.statistics().entries as usize;
    let share = (entries / resident_teams).clamp(TEAM_ENTRIES.0, TEAM_ENTRIES.1);
    let widest = 1 << teams.ilog2();
    // One warp adds up a row's pieces, so they are no more numerous than they are long. Either way
    // a piece has fewer than 2^16 entries, and so has fewer steps of any kind.
    let longest = |length: usize, _| ((share + LAUNCH_ENTRIES) * widest).max(length.isqrt());
    let pieces = Pieces::cut(source, longest)?;

    let members = pieces.list.par_iter().map(|&piece| {
        let spread = (piece.length as usize).div_ceil(share).next_power_of_two().min(widest) as u32;
        Member { piece, spread, census: Census::take(pieces.entries(piece), &phases, spread) }
    });
    let members: Vec<Member> = members.collect();
    let mut members: Vec<&Member> = members.iter().collect();
    members.par_sort_by_cached_key(|member| Reverse((member.spread, member.census.key())));
    let groups = members
        .chunk_by(|a, b| a.spread == b.spread)
        .flat_map(|like| like.chunks(teams / like[0].spread as usize));
    let slices = groups.collect::<Vec<_>>().into_par_iter().map(|members| Slice {
        members,
        steps: Steps::for_slice(members.iter().map(|member| &member.census), phases.count),
    });
    let slices: Vec<Slice> = slices.collect();

    let blocks = (resident as usize).min(slices.len());
    let parked = if phases.count > 1 { slices.len() * 32 * shape.lane_bytes() as usize } else { 0 };
    assert!(parked >> 32 < shape.lane_bytes() as usize, "`Phases` leaves no more slices than that");
    let lists = deal(slices, &phases, blocks, geometry.block_warps() as usize);
    let [warps, records, slots] = records(&lists, &phases, teams);
    let words = words(&lists, &pieces, phases, shape);
    let arrays = vec![phases.record.into(), warps, records, slots, words, vec![0; parked / 4]];
    Ok((Layout { count: phases.tile, arrays, blocks: blocks as u32, shared_bytes }, pieces))
}

/// The slices of each warp: the longest left always goes to the warp with the least work.
fn deal<'a>(
    mut slices: Vec<Slice<'a>>,
    phases: &Phases,
    blocks: usize,
    block_warps: usize,
) -> Vec<Vec<Slice<'a>>> {
    let mut lists: Vec<Vec<Slice>> = (0..blocks * block_warps).map(|_| Vec::new()).collect();
    let mut loads: BinaryHeap<_> = (0..lists.len()).map(|turn| Reverse((0, turn))).collect();
    slices.sort_by_cached_key(|slice| Reverse(slice.cost(phases)));
    for slice in slices {
        if let Some(mut lightest) = loads.peek_mut() {
            let (load, turn) = &mut lightest.0;
            *load += slice.cost(phases);
            // Turns go round the blocks first, so that a few slices still reach every one.
            lists[*turn % blocks * block_warps + *turn / blocks].push(slice);
        }
    }
    lists
}

fn step_count(list: &[Slice]) -> usize {
    list.iter().flat_map(|slice| slice.steps).map(Steps::total).sum()
}

/// The arrays `warps`, `slices` and `slots`.
fn records(lists: &[Vec<Slice>], phases: &Phases, teams: usize) -> [Vec<u32>; 3] {
    let (mut warps, mut records, mut slots) = (Vec::new(), Vec::new(), Vec::new());
    for (list, first_step) in lists.iter().zip(starts(lists.iter().map(|list| step_count(list)))) {
        let first_slice = (slots.len() / teams) as u32;
        warps.extend(offset_words(first_step));
        warps.extend([first_slice, first_slice + list.len() as u32]);
        for phase in 0..phases.count {
            for Slice { members, steps } in list {
                let Steps { cold, hot, wide } = steps[phase];
                let spread = if phase + 1 == phases.count { members[0].spread } else { 1 };
                records.extend([cold | hot << 16, wide | spread << 16]);
            }
        }
        for Slice { members, .. } in list {
            let (first, spread) = (slots.len(), members[0].spread as usize);
            slots.resize(first + teams, NO_SLOT);
            for (slot, member) in slots[first..].iter_mut().step_by(spread).zip(*members) {
                *slot = member.piece.slot;
            }
        }
    }
    records.extend([0, 0]);
    [warps, records, slots]
}

/// The array `steps`.
fn words(lists: &[Vec<Slice>], pieces: &Pieces, phases: Phases, shape: Shape) -> Vec<u32> {
    let step_words = 4 * shape.teams() as usize;
    let lengths = || lists.iter().map(|list| step_count(list) * step_words);
    let mut words = vec![0; lengths().sum::<usize>() + step_words];
    let by_warp = runs(&mut words, lengths()).into_par_iter().zip(lists);
    by_warp.for_each_init(
        || Packer::new(phases, shape),
        |packer, (words, list)| {
            let in_phase = |phase: usize| list.iter().map(move |slice| slice.steps[phase].total());
            let lengths = (0..phases.count).flat_map(in_phase).map(|steps| steps * step_words);
            let mut by_phase = runs(words, lengths);
            for (at, Slice { members, steps }) in list.iter().enumerate() {
                let own = by_phase[at..].iter_mut().step_by(list.len());
                let mut own: Vec<_> = own.map(std::mem::take).collect();
                for (index, member) in members.iter().enumerate() {
                    let spread = member.spread as usize;
                    let teams = index * spread..(index + 1) * spread;
                    let entries = pieces.entries(member.piece);
                    packer.pack(entries, teams, &steps[..phases.count], &mut own);
                }
            }
        },
    );
    words
}
