//! The default: pieces of like length are cut into slices of one warp, a team to a piece.
//!
//! Blocks are persistent, and each warp has a list of slices. It goes through that list once in
//! each *phase*. During phase p, shared memory holds *tile* p, the `count` columns from p·`count`
//! on, and L2 is asked to keep *panel* p. Between phases a lane's sums wait in `parked`.
//!
//! - `phases` is one record: their number, the rows from one panel to the next, the bytes of a
//!   panel and the bytes of the input.
//! - A warp's record is its first step (two words), its first slice and the end of its slices.
//! - `slices` has, warp by warp and phase by phase, four 16-bit numbers for each slice, and one
//!   record to spare. They count its *cold*, *hot* and *wide* steps, and give the *spread*: how many
//!   teams add up their sums after the phase, a power of two.
//! - A *step* is 16 bytes for each team. A warp's steps are contiguous, and the array has one to
//!   spare. `entries` describes the three kinds.
//! - `slots` has a slot for each team of each slice.

pub mod entries;
mod stream;
mod tile;

use super::product::{NO_SLOT, Product, lookup, warp_in_grid};
use crate::{
    Arithmetic,
    arith::{Digits, Sums},
    ptx::{Compare, Function, Pred, Reg, S32, Space, U32, U64},
};
use stream::Stream;
use tile::Tile;

pub(super) const ARRAYS: [&str; 6] = ["phases", "warps", "slices", "slots", "steps", "parked"];
/// More threads on a multiprocessor leave none the registers for a step's gathers.
const RESIDENT_THREADS: u32 = 1024;
/// The most that a multiprocessor of every target holds.
const RESIDENT_BLOCKS: u32 = 16;

/// What the slices of one phase have in common.
struct Phase<'a> {
    product: &'a Product<'a>,
    steps: &'a Stream,
    tile: Option<&'a Tile>,
    /// How to read the input, and what is read or written only once.
    gathered: Space<U64>,
    passing: Space<U64>,
    resumes: Reg<Pred>,
    last: Reg<Pred>,
}

pub(super) fn emit(f: &mut Function, product: &Product) {
    let [phases, warps, slices, _, steps, _] = product.arrays();
    let (arch, shape) = (product.geometry.arch, product.team.shape);
    // Beside a short reduction, the assembler would save registers by putting each gather off until
    // just before its use. A long one takes the registers anyway, and would spill if urged.
    if product.plan.arithmetic() == Arithmetic::Mp || shape.lanes == 1 {
        f.settle_for_blocks(
            (RESIDENT_THREADS / product.geometry.block_threads).min(RESIDENT_BLOCKS),
        );
    }
    f.admit_next_kernel(arch);

    f.comment("Read the warp's record, and its first slice's record and step.");
    let warp = warp_in_grid(f, product.geometry);
    let address = f.item(warps, warp, 16);
    let own: Vec<Reg<U32>> = f.load_many(Space::READ_ONLY, (address, 0), 4);
    let plan: Vec<Reg<U32>> = f.load_many(Space::READ_ONLY, (phases, 0), 4);
    let first_record = f.mul(own[2], plan[0]);
    let records = f.item(slices, first_record, 8);
    let records = Stream::open(f, Space::READ_ONLY, records, (2, 8));
    let step_bytes = 16 * shape.teams();
    let first_step = f.join([own[0], own[1]]);
    let first_step = f.mul_add(first_step, u64::from(step_bytes), steps);
    let own_step = f.item(first_step, product.team.index, 16);
    let (streamed, passing) = Space::read_once(f, arch);
    let steps = Stream::open(f, streamed, own_step, (4, step_bytes));
    let tile = (product.geometry.hot_bytes > 0).then(|| Tile::new(f, product));

    f.for_range("phase", (0.into(), plan[0].into(), 1.into()), |f, number| {
        if let Some(tile) = &tile {
            tile.fill(f, product, number);
        }
        f.comment("Ask L2 to keep the phase's panel of the input.");
        let panel = f.mul(number, plan[1]);
        let panel = f.item(product.whole_input, panel, shape.row_bytes());
        let next = f.add(number, 1);
        let phase = Phase {
            product,
            steps: &steps,
            tile: tile.as_ref(),
            gathered: Space::kept(f, arch, panel, [plan[2], plan[3]]),
            passing,
            resumes: f.compare(number, Compare::Unequal, 0),
            last: f.compare(next, Compare::Equal, plan[0]),
        };
        f.for_range("slice", (own[2].into(), own[3].into(), 1.into()), |f, slice| {
            f.comment("Take the slice's record.");
            let record = records.next(f);
            let counts = [(0, 0), (0, 16), (1, 0), (1, 16)];
            let counts = counts.map(|(word, first)| f.bits(record[word], first, 16));
            phase.run_slice(f, slice, counts);
        });
    });
}

impl Phase<'_> {
    fn run_slice(&self, f: &mut Function, slice: Reg<U32>, counts: [Reg<U32>; 4]) {
        let (Self { product, steps, .. }, [cold, hot, wide, spread]) = (self, counts);
        let ([.., slots, _, parked], team) = (product.arrays::<6>(), &product.team);

        f.comment("Fetch the earlier phases' sum, and in the last phase the slot.");
        let parking = f.mul_add(slice, 32, team.lane);
        let place = f.item(parked, parking, team.shape.lane_bytes());
        let earlier: Vec<Reg<S32>> = (0..team.digits()).map(|_| f.variable("earlier", 0)).collect();
        f.guarded(self.resumes, |f| f.load_into(self.passing, (place, 0), &earlier));
        let piece = f.mul_add(slice, team.shape.teams(), team.index);
        let slot = f.variable("slot", NO_SLOT);
        f.when("slot", self.last, |f| {
            let found = lookup(f, "found", slots, piece);
            f.assign(slot, found);
        });
        let sums = Sums::zero(f, team);

        let gather = |f: &mut Function, column| product.gather(f, self.gathered, column);
        f.comment("Entries whose elements come from global memory.");
        steps.take(f, "cold", cold, |f, words| entries::add_cold(f, &sums, words, gather));
        sums.addmul(f, &Digits(earlier), 1);
        if let Some(tile) = self.tile {
            f.comment("Entries whose elements are in the tile.");
            steps.take(f, "hot", hot, |f, words| entries::add_hot(f, &sums, words, tile));
        }
        f.comment("Entries with a large coefficient or column.");
        steps.take(f, "wide", wide, |f, words| entries::add_wide(f, &sums, words, gather));
        sums.add_across_runs(f, team, spread);

        let reduce = f.both(product.reduce, self.last);
        let digits = product.finish(f, &sums, reduce);
        product.store_digits(f, self.passing, &digits, slot);
        f.comment("Or park it for the next phase.");
        let parks = f.negate(self.last);
        // The shuffle changes nothing, but keeps the assembler from holding the address all along.
        let lane = f.read_lane(team.lane, team.lane);
        let parking = f.mul_add(slice, 32, lane);
        let place = f.item(parked, parking, team.shape.lane_bytes());
        f.guarded(parks, |f| f.store(self.passing, (place, 0), &digits.0));
    }
}
