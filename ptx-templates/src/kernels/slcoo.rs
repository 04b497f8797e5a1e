//! Sliced coordinates: a warp for each slice of σ pieces, whose entries are sorted by column.
//!
//! `count` is the number of slices. A slice's record is its first entry (two words), its length and
//! a spare word. Every lane keeps its own σ sums in shared memory, so none waits for another.

use super::{
    product::{Product, lookup},
    sweep::{Entry, Sweep, read_or_zero},
};
use crate::{
    arith::Sums,
    ptx::{Function, Reg, Space, U32},
};

pub(super) const ARRAYS: [&str; 5] = ["slices", "slots", "rows", "columns", "values"];

pub(super) fn emit(f: &mut Function, product: &Product, sigma: u32) {
    let [slices, slots, rows, columns, values] = product.arrays();
    let (team, threads) = (&product.team, product.geometry.block_threads);
    let sums_bytes = 2 * team.shape.lane_bytes();
    let (thread, shared) = (f.special("tid.x"), f.shared_memory());
    let own_sums = f.mul_add(thread, sums_bytes, shared);
    let place = |f: &mut Function, row| (f.mul_add(row, threads * sums_bytes, own_sums), 0);
    let each_row = (0.into(), sigma.into(), 1.into());

    product.in_counted_warps(f, |f, slice| {
        f.comment("Clear the sums, and read the slice's record.");
        let zero = Sums::zero(f, team);
        f.for_range("clear", each_row, |f, row| {
            let place = place(f, row);
            f.store(Space::SHARED, place, &zero.0);
        });
        let address = f.item(slices, slice, 16);
        let record: Vec<Reg<U32>> = f.load_many(Space::READ_ONLY, (address, 0), 4);
        let start = f.join([record[0], record[1]]);
        let [rows, columns, values] =
            [rows, columns, values].map(|array| f.mul_add(start, 4, array));

        let read = |f: &mut Function, index, within| Entry {
            column: read_or_zero(f, "column", (columns, index), within),
            coefficient: read_or_zero(f, "value", (values, index), within),
            extra: read_or_zero::<U32>(f, "row", (rows, index), within),
        };
        let (first, stride) = (team.index.into(), team.shape.teams());
        let sweep =
            Sweep { first, stride, length: f.name("length", record[2]), space: Space::GLOBAL };
        sweep.run(f, product, read, |f, entry, element| {
            let place = place(f, entry.extra);
            let sums = Sums(f.load_many(Space::SHARED, place, team.digits()));
            sums.addmul(f, element, entry.coefficient);
            f.store(Space::SHARED, place, &sums.0);
        });

        f.for_range("row", each_row, |f, row| {
            let piece = f.mul_add(slice, sigma, row);
            let slot = lookup(f, "slot", slots, piece);
            let place = place(f, row);
            let sums = Sums(f.load_many(Space::SHARED, place, team.digits()));
            product.store_total(f, &sums, slot);
        });
    });
}
