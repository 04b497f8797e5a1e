//! vectors += Y·f for a dense Y, as a step of Horner's rule needs it.
//!
//! The host cuts each row of Y into `count` signed digits y_t with Σ |y_t| <= 2^30, and gives for
//! each the weight g_t in [0, l) as a row of elements, and ⌊2^31 g_t / l⌋. A row gains
//! Σ y_t g_t - q l for q = (Σ y_t ⌊2^31 g_t / l⌋) >> 31, which is below 2l in absolute value.
//! `digits` holds digit t of all `padded_rows` side by side, and those rows fill every warp of the grid.

use super::{ADD_DENSE, Geometry, Shape, product::warp_in_grid};
use crate::{
    Plan,
    arith::{self, Digits, Sums, Team},
    ptx::{Compare, Function, Linkage, Reg, S32, S64, Space, U32},
};

pub const DENSE_FRACTION_BITS: u32 = 31;

/// A team takes several consecutive rows, to use each weight that it loads more than once.
pub fn dense_rows_per_team(shape: Shape) -> u32 {
    if shape.words_per_lane <= 2 { 4 } else { 1 }
}

pub(super) fn emit(plan: &Plan, geometry: &Geometry) -> Function {
    let mut function = Function::new(ADD_DENSE, Linkage::Entry { threads: geometry.block_threads });
    let (f, shape) = (&mut function, geometry.shape);
    let [vectors, digits, weights, fractions] =
        ["vectors", "digits", "weights", "fractions"].map(|name| f.pointer(name));
    let [reduce, count, rows, padded_rows] =
        ["reduce", "count", "rows", "padded_rows"].map(|name| f.parameter::<U32>(name));
    let reduce = f.compare(reduce, Compare::Unequal, 0);
    let team = Team::new(f, shape);
    team.enter(f, vectors);
    team.enter(f, weights);
    f.accumulate(fractions, team.vector, 4);

    f.comment("Start from the rows' elements.");
    let warp = warp_in_grid(f, geometry);
    let team_in_grid = f.mul_add(warp, shape.teams(), team.index);
    let first_row = f.mul(team_in_grid, dense_rows_per_team(shape));
    f.accumulate(digits, first_row, 4);
    let own_rows: Vec<_> = (0..dense_rows_per_team(shape))
        .map(|ahead| {
            let row = f.add(first_row, ahead);
            let exists = f.compare(row, Compare::Less, rows);
            let (exists, address) = (f.both(exists, team.active), team.row(f, vectors, row));
            let old: Vec<Reg<S32>> = (0..team.digits()).map(|_| f.variable("old", 0)).collect();
            f.guarded(exists, |f| f.load_into(Space::GLOBAL, (address, 0), &old));
            let sums = Sums(old.iter().map(|&digit| f.convert(digit)).collect());
            (sums, f.variable::<S64>("scaled_q", 0), exists, address)
        })
        .collect();

    f.comment("Add y_t g_t, and sum the quotient beside it.");
    f.for_range("digit", (0.into(), count.into(), 1.into()), |f, _| {
        let y: Vec<Reg<S32>> = f.load_many(Space::READ_ONLY, (digits, 0), own_rows.len());
        let weight = Digits(f.load_many(Space::READ_ONLY, (weights, 0), team.digits()));
        let fraction: Reg<S32> = f.load(Space::READ_ONLY, fractions);
        for ((sums, scaled_q, ..), y) in own_rows.iter().zip(y) {
            sums.addmul(f, &weight, y);
            f.accumulate(*scaled_q, y, fraction);
        }
        f.accumulate(digits, padded_rows, 4);
        f.increase(weights, u64::from(shape.row_bytes()));
        f.increase(fractions, u64::from(4 * shape.vectors));
    });

    let minus_ell = arith::minus_ell(f, plan, &team, 0);
    for (sums, scaled_q, exists, address) in &own_rows {
        f.comment("Subtract q l.");
        let q = f.shift_right(*scaled_q, DENSE_FRACTION_BITS);
        let q: Reg<S32> = f.convert(q);
        sums.addmul(f, &minus_ell, q);
        let new = arith::finish(f, plan, &team, sums, reduce);
        f.guarded(*exists, |f| f.store(Space::GLOBAL, (*address, 0), &new.0));
    }
    function
}
