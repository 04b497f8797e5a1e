//! ELLPACK-R: a team for each piece, and entry j of all pieces side by side.
//!
//! `count` is the number of warps, and the pieces fill them all. A piece's record is its length and
//! its slot.

use super::{
    product::Product,
    sweep::{Entry, Sweep, read_or_zero},
};
use crate::{
    arith::Sums,
    ptx::{Function, Reg, Space, U32, U64},
};

pub(super) const ARRAYS: [&str; 3] = ["pieces", "columns", "values"];

pub(super) fn emit(f: &mut Function, product: &Product) {
    let [pieces, columns, values] = product.arrays();
    let teams = product.team.shape.teams();
    product.in_counted_warps(f, |f, warp| {
        f.comment("Read the piece's record.");
        let piece = f.mul_add(warp, teams, product.team.index);
        let piece_count = f.mul(product.count, teams);
        let address = f.item(pieces, piece, 8);
        let record: Vec<Reg<U32>> = f.load_many(Space::READ_ONLY, (address, 0), 2);
        let (length, slot) = (f.name("length", record[0]), f.name("slot", record[1]));

        let sums = Sums::zero(f, &product.team);
        let read = |f: &mut Function, index: Reg<U32>, within| {
            let before: Reg<U64> = f.mul_add_wide(index, piece_count, 0);
            let [columns, values] = [columns, values].map(|array| f.mul_add(before, 4, array));
            let column = read_or_zero(f, "column", (columns, piece), within);
            let coefficient = read_or_zero(f, "value", (values, piece), within);
            Entry { column, coefficient, extra: () }
        };
        let sweep = Sweep { first: 0.into(), stride: 1, length, space: Space::GLOBAL };
        sweep.run(f, product, read, |f, entry, element| sums.addmul(f, element, entry.coefficient));
        product.store(f, &sums, slot);
    });
}
