//! The beginning and the end that all product kernels share.

use super::{Geometry, PRODUCT};
use crate::{
    Plan,
    arith::{self, Digits, Sums, Team},
    ptx::{Compare, Function, Linkage, Pred, Reg, Space, U32, U64},
};

/// The slot of a team that has no result to store.
pub const NO_SLOT: u32 = u32::MAX;

pub(super) struct Product<'a> {
    pub plan: &'a Plan,
    pub geometry: &'a Geometry,
    pub team: Team,
    /// The block of vectors as it was passed, and moved to this lane's bytes.
    pub whole_input: Reg<U64>,
    input: Reg<U64>,
    output: Reg<U64>,
    pub reduce: Reg<Pred>,
    /// A size whose meaning is the format's.
    pub count: Reg<U32>,
    arrays: Vec<Reg<U64>>,
}

impl<'a> Product<'a> {
    pub fn begin(
        plan: &'a Plan,
        geometry: &'a Geometry,
        arrays: &[&'static str],
    ) -> (Function, Self) {
        let mut f = Function::new(PRODUCT, Linkage::Entry { threads: geometry.block_threads });
        let (whole_input, output) = (f.pointer("input"), f.pointer("output"));
        let reduce = f.parameter::<U32>("reduce");
        let reduce = f.compare(reduce, Compare::Unequal, 0);
        f.name("reducing", reduce);
        let count = f.parameter("count");
        let arrays = arrays.iter().map(|name| f.pointer(name)).collect();
        let team = Team::for_product(&mut f, geometry.shape, geometry.arch);
        let input = f.variable("own_input", whole_input);
        team.enter_to_gather(&mut f, input);
        (f, Self { plan, geometry, team, whole_input, input, output, reduce, count, arrays })
    }

    /// The pointers to the format's arrays, in the order in which it named them.
    pub fn arrays<const N: usize>(&self) -> [Reg<U64>; N] {
        std::array::from_fn(|index| self.arrays[index])
    }

    /// The lane's digits of the input's row `column`.
    pub fn gather(&self, f: &mut Function, space: Space<U64>, column: Reg<U32>) -> Digits {
        let address = self.team.row(f, self.input, column);
        Digits(f.load_many(space, (address, 0), self.team.digits()))
    }

    /// Finishes `sums` and stores them in the output's row `slot`. The whole warp must get here.
    pub fn store(&self, f: &mut Function, sums: &Sums, slot: Reg<U32>) {
        let digits = self.finish(f, sums, self.reduce);
        self.store_digits(f, Space::GLOBAL, &digits, slot);
    }

    /// The first half of [`Self::store`].
    pub fn finish(&self, f: &mut Function, sums: &Sums, reduce: Reg<Pred>) -> Digits {
        arith::finish(f, self.plan, &self.team, sums, reduce)
    }

    /// The second half.
    pub fn store_digits(&self, f: &mut Function, space: Space<U64>, x: &Digits, slot: Reg<U32>) {
        f.comment("Store the result.");
        let wanted = f.compare(slot, Compare::Unequal, NO_SLOT);
        let wanted = f.both(wanted, self.team.active);
        let address = self.team.row(f, self.output, slot);
        self.team.enter(f, address);
        f.guarded(wanted, |f| f.store(space, (address, 0), &x.0));
    }

    /// [`Self::store`] for one result that is spread over all teams.
    pub fn store_total(&self, f: &mut Function, sums: &Sums, slot: Reg<U32>) {
        sums.add_across_warp(f, &self.team);
        let first = f.compare(self.team.index, Compare::Equal, 0);
        let slot = f.select(first, slot, NO_SLOT);
        self.store(f, sums, slot);
    }

    /// Runs `body` in the first `count` warps of the grid, with the warp's number.
    pub fn in_counted_warps(&self, f: &mut Function, body: impl FnOnce(&mut Function, Reg<U32>)) {
        let warp = warp_in_grid(f, self.geometry);
        let counted = f.compare(warp, Compare::Less, self.count);
        f.when("warp", counted, |f| body(f, warp));
    }
}

pub(super) fn warp_in_grid(f: &mut Function, geometry: &Geometry) -> Reg<U32> {
    let (thread, block) = (f.special("tid.x"), f.special("ctaid.x"));
    let in_block = f.shift_right(thread, 5);
    // The shuffle changes nothing, but shows the assembler that the lanes agree and never diverge.
    let first_lane = f.variable("zero", 0);
    let in_block = f.read_lane(in_block, first_lane);
    let warp = f.mul_add(block, geometry.block_warps(), in_block);
    f.name("warp", warp)
}

/// Item `index` of a read-only array of 32-bit words.
pub(super) fn lookup(f: &mut Function, name: &str, array: Reg<U64>, index: Reg<U32>) -> Reg<U32> {
    let address = f.item(array, index, 4);
    let word = f.load(Space::READ_ONLY, address);
    f.name(name, word)
}
