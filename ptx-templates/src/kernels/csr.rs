//! Compressed sparse rows: `csr-scalar`, and `csr-vector` in both schemes with its improvements.
//!
//! A piece's record is eight words: its first entry (two words), its length, its slot, then for
//! grouped entries the ends of its +1 and its -1 group, and where its values would begin (two
//! words). Without groups only the first four are stored.

use super::{
    product::{Product, warp_in_grid},
    sweep::{Entry, Sweep, read_or_zero},
};
use crate::{
    Improvements,
    arith::Sums,
    ptx::{Compare, Function, Reg, S32, Space, U32, Value},
};

pub(super) const ARRAYS: [&str; 3] = ["pieces", "columns", "values"];

/// A team for each piece. `count` is the number of warps, and the pieces fill them all.
pub(super) fn emit_scalar(f: &mut Function, product: &Product) {
    product.in_counted_warps(f, |f, warp| {
        let piece = f.mul_add(warp, product.team.shape.teams(), product.team.index);
        let (sums, slot) = sum_piece(f, product, piece, (0.into(), 1), Improvements::NONE);
        product.store(f, &sums, slot);
    });
}

/// A warp for each of `count` pieces.
pub(super) fn emit_vector(f: &mut Function, product: &Product, improvements: Improvements) {
    let multiply = |f: &mut Function, piece| {
        let share = (product.team.index.into(), product.team.shape.teams());
        let (sums, slot) = sum_piece(f, product, piece, share, improvements);
        product.store_total(f, &sums, slot);
    };
    if !improvements.rows {
        return product.in_counted_warps(f, multiply);
    }
    let warp = warp_in_grid(f, product.geometry);
    let blocks = f.special("nctaid.x");
    let warps = f.mul(blocks, product.geometry.block_warps());
    f.for_range("piece", (warp.into(), product.count.into(), warps.into()), multiply);
}

/// Sums the team's share of a piece, and returns the piece's slot too.
fn sum_piece(
    f: &mut Function,
    product: &Product,
    piece: Reg<U32>,
    (first, stride): (Value<U32>, u32),
    improvements: Improvements,
) -> (Sums, Reg<U32>) {
    let [pieces, columns, values] = product.arrays();
    let grouped = improvements.grouped || improvements.compressed;
    let record_words = if grouped { 8 } else { 4 };

    f.comment("Read the piece's record.");
    let address = f.item(pieces, piece, 4 * record_words);
    let record: Vec<Reg<U32>> = f.load_many(Space::READ_ONLY, (address, 0), record_words as usize);
    let (length, slot) = (f.name("length", record[2]), f.name("slot", record[3]));
    let start = f.join([record[0], record[1]]);
    let values_start = if grouped { f.join([record[6], record[7]]) } else { start };
    let columns = f.mul_add(start, 4, columns);
    let values = f.mul_add(values_start, 4, values);

    let sums = Sums::zero(f, &product.team);
    let space = if improvements.cache { Space::READ_ONLY } else { Space::GLOBAL };
    let read = |f: &mut Function, index, within| {
        let column = read_or_zero(f, "column", (columns, index), within);
        if !grouped {
            let coefficient = read_or_zero(f, "value", (values, index), within);
            return Entry { column, coefficient, extra: () };
        }
        let is_plus = f.compare(index, Compare::Less, record[4]);
        let has_value = f.compare(index, Compare::AtLeast, record[5]);
        let stored = f.both(has_value, within);
        let value = read_or_zero::<S32>(f, "value", (values, index), stored);
        let unit = f.select::<S32>(is_plus, 1, -1);
        Entry { column, coefficient: f.select(has_value, value, unit), extra: () }
    };
    let sweep = Sweep { first, stride, length, space };
    sweep.run(f, product, read, |f, entry, element| sums.addmul(f, element, entry.coefficient));
    (sums, slot)
}
