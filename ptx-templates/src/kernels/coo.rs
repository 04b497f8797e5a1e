//! Coordinates: every warp takes the same number of entries, with a segmented reduction by row.
//!
//! `count` is the length of that interval, a multiple of the teams; the entries fill every warp of
//! the grid, and `slots` has one more. Rows are cut into pieces where intervals meet, so the
//! paper's second pass is the one that adds up pieces for every format. No piece is empty.

use super::{
    NO_SLOT,
    product::{Product, lookup, warp_in_grid},
    sweep::{Entry, Sweep, read_or_zero},
};
use crate::{
    arith::{Digits, Sums},
    ptx::{Compare, Function, Pred, Reg, Space, U32, U64},
};

pub(super) const ARRAYS: [&str; 3] = ["slots", "columns", "values"];

/// An entry's slot, and whether the entry ends its piece.
type Segment = (Reg<U32>, Reg<Pred>);

pub(super) fn emit(f: &mut Function, product: &Product) {
    let team = &product.team;
    let warp = warp_in_grid(f, product.geometry);
    let start: Reg<U64> = f.mul_add_wide(warp, product.count, 0);
    let [slots, columns, values] = product.arrays().map(|array| f.mul_add(start, 4, array));

    let read = |f: &mut Function, index, within| {
        // Past the interval both indices stop at its end, where no piece is seen to end.
        let [this, next] = [0, 1].map(|ahead| {
            let index = f.add(index, ahead);
            let index = f.min(index, product.count);
            lookup(f, "slot", slots, index)
        });
        Entry {
            column: read_or_zero(f, "column", (columns, index), within),
            coefficient: read_or_zero(f, "value", (values, index), within),
            extra: (this, f.compare(this, Compare::Unequal, next)),
        }
    };
    let open = Sums::zero(f, team);
    let (first, stride) = (team.index.into(), team.shape.teams());
    let sweep = Sweep { first, stride, length: product.count, space: Space::GLOBAL };
    sweep.run(f, product, read, |f, entry, element| step(f, product, &open, entry, element));
}

/// Adds one entry for each team. `open` holds the teams' shares of the piece that has not ended.
fn step(
    f: &mut Function,
    product: &Product,
    open: &Sums,
    entry: &Entry<Segment>,
    element: &Digits,
) {
    let (team, (slot, ends)) = (&product.team, entry.extra);
    let any_ends = f.in_any_lane(ends);
    f.when("collect", any_ends, |f| {
        open.add_across_warp(f, team);
        let not_first = f.compare(team.index, Compare::Unequal, 0);
        f.guarded(not_first, |f| open.0.iter().for_each(|&sum| f.assign(sum, 0)));
    });
    open.addmul(f, element, entry.coefficient);
    f.when("segments", any_ends, |f| {
        open.add_across_segments(f, team, slot);
        let slot = f.select(ends, slot, NO_SLOT);
        product.store(f, open, slot);
        f.comment("Only the last team can hold a piece that goes on.");
        let not_last = f.compare(team.index, Compare::Unequal, team.shape.teams() - 1);
        for closed in [not_last, ends] {
            f.guarded(closed, |f| open.0.iter().for_each(|&sum| f.assign(sum, 0)));
        }
    });
}
