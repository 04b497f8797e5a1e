//! vectors += Y·f for a dense Y, as a step of Horner's rule needs it.
//!
//! The host cuts each row of Y into `count` signed digits y_t with Σ |y_t| <= 2^30, and gives for
//! each the weight g_t in [0, l) as a row of elements, and ⌊2^31 g_t / l⌋. A row gains
//! Σ y_t g_t - q l for q = (Σ y_t ⌊2^31 g_t / l⌋) >> 31, which is below 2l in absolute value.
//! `digits` holds band after band of rows, enough for every warp of the grid. In a band, digit t of
//! all its rows fills line t.
//!
//! From `sm_90` on it may be launched early, and then sums Y·f while the product ends.

use super::{ADD_DENSE, Geometry, Shape, product::warp_in_grid};
use crate::{
    Plan,
    arith::{self, Digits, Sums, Team},
    ptx::{Compare, Function, Linkage, Reg, S32, S64, Space, U32},
};

pub const DENSE_FRACTION_BITS: u32 = 31;
pub const DENSE_BAND_ROWS: u32 = 32;
const LINE_BYTES: u32 = 4 * DENSE_BAND_ROWS;

/// A team takes several consecutive rows, to use each weight that it loads more than once.
pub fn dense_rows_per_team(shape: Shape) -> u32 {
    if shape.words_per_lane <= 2 { 4 } else { 1 }
}

pub(super) fn emit(plan: &Plan, geometry: &Geometry) -> Function {
    let mut function = Function::new(ADD_DENSE, Linkage::Entry { threads: geometry.block_threads });
    let (f, shape) = (&mut function, geometry.shape.without_padding_lanes());
    let [vectors, digits, weights, fractions] =
        ["vectors", "digits", "weights", "fractions"].map(|name| f.pointer(name));
    let [reduce, count, rows] = ["reduce", "count", "rows"].map(|name| f.parameter::<U32>(name));
    let reduce = f.compare(reduce, Compare::Unequal, 0);
    let team = Team::new(f, shape);
    team.enter(f, vectors);
    team.enter(f, weights);
    f.accumulate(fractions, team.vector, 4);

    let warp = warp_in_grid(f, geometry);
    let team_in_grid = f.mul_add(warp, shape.teams(), team.index);
    let at_once = dense_rows_per_team(shape);
    let first_row = f.mul(team_in_grid, at_once);
    let (band, in_band) = f.divide(first_row, DENSE_BAND_ROWS);
    let band_bytes = f.mul(count, LINE_BYTES);
    f.accumulate(digits, band, band_bytes);
    f.accumulate(digits, in_band, 4);
    let own_sums: Vec<_> = (0..at_once).map(|_| Sums::zero(f, &team)).collect();

    f.comment("Add y_t g_t. Beside that, the lanes share out the rows' quotients.");
    let (streamed, lanes) = (Space::read_once(f, geometry.arch).0, shape.lanes as usize);
    let scaled_q: Vec<Reg<S64>> =
        own_sums.chunks(lanes).map(|_| f.variable("scaled_q", 0)).collect();
    let add_digits = |f: &mut Function, at_once: u32| {
        let loaded = (0..at_once).map(|ahead| {
            let y: Vec<Reg<S32>> =
                f.load_many(streamed, (digits, ahead * LINE_BYTES), own_sums.len());
            let weight = (weights, ahead * shape.row_bytes());
            let weight = Digits(f.load_many(Space::READ_ONLY, weight, team.digits()));
            let fraction = f.load_many(Space::READ_ONLY, (fractions, ahead * 4 * shape.vectors), 1);
            (y, weight, fraction[0])
        });
        let loaded: Vec<(_, _, Reg<S32>)> = loaded.collect();
        for (y, weight, fraction) in loaded {
            own_sums.iter().zip(&y).for_each(|(sums, &y)| sums.addmul(f, &weight, y));
            for (&scaled_q, y) in scaled_q.iter().zip(y.chunks(lanes)) {
                let y = team.pick(f, y);
                let share = f.mul_wide(y, fraction);
                f.increase(scaled_q, share);
            }
        }
        f.increase(digits, u64::from(at_once * LINE_BYTES));
        f.increase(weights, u64::from(at_once * shape.row_bytes()));
        f.increase(fractions, u64::from(at_once * 4 * shape.vectors));
    };
    // As many digits at once as there are rows, to hide the loads' latency, and then the rest.
    if at_once > 1 {
        // To save registers, the assembler would put each load off until just before its use.
        f.settle_for_blocks(4);
    }
    let (rounds, rest) = f.divide(count, at_once);
    for (times, at_once) in [(rounds, at_once), (rest, 1)] {
        f.for_range("digits", (0.into(), times.into(), 1.into()), |f, _| {
            f.keep_rolled();
            add_digits(f, at_once);
        });
    }

    f.comment("Only now are the product's results needed. Add the rows' elements.");
    f.await_previous_kernel(geometry.arch);
    let own_rows: Vec<_> = (0..at_once)
        .map(|ahead| {
            let row = f.add(first_row, ahead);
            let exists = f.compare(row, Compare::Less, rows);
            let (exists, address) = (f.both(exists, team.active), team.row(f, vectors, row));
            let old: Vec<Reg<S32>> = (0..team.digits()).map(|_| f.variable("old", 0)).collect();
            f.guarded(exists, |f| f.load_into(Space::GLOBAL, (address, 0), &old));
            (Digits(old), exists, address)
        })
        .collect();
    own_sums.iter().zip(&own_rows).for_each(|(sums, (old, ..))| sums.addmul(f, old, 1));

    let minus_ell = arith::minus_ell(f, plan, &team, 0);
    for (row, (sums, &(_, exists, address))) in own_sums.iter().zip(&own_rows).enumerate() {
        f.comment("Subtract q l.");
        let q = f.shift_right(scaled_q[row / lanes], DENSE_FRACTION_BITS);
        let q: Reg<S32> = f.convert(q);
        let q = team.broadcast(f, &[q], row % lanes);
        sums.addmul(f, &minus_ell, q);
        let new = arith::finish(f, plan, &team, sums, reduce);
        f.guarded(exists, |f| f.store(Space::GLOBAL, (address, 0), &new.0));
    }
    function
}
