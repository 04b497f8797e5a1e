//! Matrices and vectors that reach what random ones never do.

use num_bigint::{BigInt, BigUint};
use num_integer::{Integer, Roots};
use ptx_templates::{Ell, Plan};
use rand::{Rng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use crate::{Matrix, Vectors, error::Result};

/// Heavy and light columns, empty rows and columns, a long row, rows that only copy, negate or add
/// edge values, and coefficients on both sides of what a packed entry holds. The norm is below 1024.
pub(super) fn mixed_rows(rng: &mut ChaCha8Rng) -> Result<Matrix> {
    const COLUMNS: usize = 75;
    let rows = (0..COLUMNS + 2).map(|row| match row % 8 {
        _ if row == 9 => {
            (0..COLUMNS - 1).map(|column| (column, 1 - column as i32 % 3 * 2)).collect()
        }
        0 => vec![],
        1 | 2 => vec![(row % COLUMNS, if row % 8 == 1 { 1 } else { -1 })],
        3 => vec![(row - 1, 1), (row - 2, -1)],
        4 => {
            [31, 32, -32, -33, 127, -128, 128].map(|c| (rng.random_range(0..COLUMNS - 1), c)).into()
        }
        _ => (0..rng.random_range(1..24))
            .map(|_| {
                let reach = rng.random_range(1..COLUMNS);
                (rng.random_range(0..reach), [1, -1, 1, -1, 2, -3][rng.random_range(0..6)])
            })
            .collect(),
    });
    Matrix::from_rows(COLUMNS, rows)
}

/// Rows of many lengths that crowd into the first columns. With [`SMALL_TILE_BYTES`] of shared memory,
/// `sliced` takes them in several phases if an element is short. The norm is below 1024.
pub(crate) fn crowded_rows(rng: &mut ChaCha8Rng) -> Result<Matrix> {
    const SIDE: usize = 600;
    const COEFFICIENTS: [i32; 8] = [3, 4, -4, -5, 12, -12, 13, 32];
    let rows = (0..SIDE).map(|row| {
        let entry = |_| {
            let reach = if rng.random_ratio(7, 8) { 128 } else { SIDE };
            let rare = rng.random_range(0..8 * COEFFICIENTS.len());
            (
                rng.random_range(0..reach),
                COEFFICIENTS.get(rare).map_or(1 - rare as i32 % 2 * 2, |&c| c),
            )
        };
        (0..row % 120).map(entry).collect::<Vec<_>>()
    });
    Matrix::from_rows(SIDE, rows)
}

pub(crate) const SMALL_TILE_BYTES: u32 = 1024;

/// Matrices whose rows have one sign and the largest norm at which k, and then k + 1, products fit
/// between two reductions, each with a number of products that spans two reductions.
pub(crate) fn rows_at_the_bound(plan: &Plan) -> Result<Vec<(Matrix, usize)>> {
    const SIDE: u64 = 4;
    let room = plan.capacity() / plan.reduced_bound();
    let most = BigUint::from(SIDE * i32::MAX as u64);
    let norms = (1..).map(|k| (k, Roots::nth_root(&room, k))).skip_while(|(_, norm)| *norm > most);
    let matrix = |(k, norm): (u32, BigUint)| {
        let norm = norm.iter_u64_digits().next().unwrap_or(0);
        let row = |row: u64| {
            let (first, sign) = if row < SIDE { (0, 1) } else { (SIDE, -1) };
            (0..SIDE).map(move |at| ((first + at) as usize, sign * ((norm + at) / SIDE) as i32))
        };
        Ok((Matrix::from_rows(2 * SIDE as usize, (0..2 * SIDE).map(row))?, 2 * k as usize + 2))
    };
    norms.take(2).map(matrix).collect()
}

/// Rows whose norm is far above 2^32, of one sign and of both.
pub(super) fn heavy_rows(rng: &mut ChaCha8Rng) -> Result<Matrix> {
    const SIDE: usize = 12;
    let mut coefficient = |row| match row {
        0 => i32::MIN,
        1 => i32::MAX,
        2 => -(1 << 30),
        3 => 1,
        _ => [i32::MIN, i32::MAX, 0, 0, -1, rng.random()][rng.random_range(0..6)],
    };
    let cells = (0..SIDE * SIDE).map(|at| (at / SIDE, at % SIDE, coefficient(at / SIDE)));
    Matrix::from_triples(SIDE, SIDE, cells)
}

/// Rows that are sums of two relations and a little noise, so that they share sub-rows.
pub(crate) fn merged_rows(rng: &mut ChaCha8Rng) -> Result<Matrix> {
    const RELATIONS: usize = 6;
    const LENGTH: usize = 12;
    const COLUMNS: usize = RELATIONS * LENGTH;
    let values: Vec<i32> =
        (0..COLUMNS).map(|_| [1, -1, 1, -1, 2][rng.random_range(0..5)]).collect();
    let rows = (0..COLUMNS + 1).map(|row| {
        let mut entries = vec![(rng.random_range(0..COLUMNS), rng.random_range(-3..=3))];
        for relation in [row % RELATIONS, row / RELATIONS % RELATIONS] {
            let (columns, sign) = (relation * LENGTH..(relation + 1) * LENGTH, rng.random());
            entries.extend(columns.map(|at| (at, if sign { values[at] } else { -values[at] })));
        }
        entries
    });
    Matrix::from_rows(COLUMNS, rows)
}

/// A unit row, an empty one, a sparse one and a dense one.
pub(super) fn projection(columns: usize, rng: &mut ChaCha8Rng) -> Result<Matrix> {
    let dense = (0..columns).map(|column| (column, rng.random_range(-9..=9))).collect();
    Matrix::from_rows(columns, [vec![(columns - 1, 1)], vec![], vec![(0, -2), (9, 700)], dense])
}

fn vectors(ell: &Ell, width: usize, values: impl Iterator<Item = BigInt>) -> Result<Vectors> {
    let modulus = BigInt::from(ell.value().clone());
    let values: Vec<BigUint> =
        values.map(|value| value.mod_floor(&modulus).into_parts().1).collect();
    Vectors::from_values(ell, width, &values)
}

/// l - 1 and its neighbours.
pub(crate) fn largest_values(ell: &Ell, len: usize, width: usize) -> Result<Vectors> {
    vectors(ell, width, (0..len * width).map(|at| BigInt::from(-1 - (at % width) as i64)))
}

/// Random values, values next to 0 and l, values whose digits are all extreme, and values whose
/// residues are next to 0, p, 2^63 - 2^31 and 2^64.
pub(super) fn edge_values(
    plan: &Plan,
    len: usize,
    width: usize,
    rng: &mut ChaCha8Rng,
) -> Result<Vectors> {
    let (ell, one) = (plan.ell(), BigInt::from(1));
    let turn: BigInt = (&one << 63) - (&one << 31);
    let repeated = |digit: u32| BigUint::new(vec![digit; (ell.bits() as usize - 1) / 32]).into();
    let mut edges = vec![BigInt::ZERO, &one << 31, &one << 63, &one << 64, turn.clone()];
    edges.extend([1 << 31, i32::MAX as u32, u32::MAX].map(repeated));
    edges.push(BigInt::from(ell.value().clone()) / 2);
    for &p in plan.moduli() {
        edges.extend([p.into(), &turn + p]);
    }
    let random = Vectors::random(ell, len, width, rng.random()).to_values();
    let values = random.into_iter().map(|random| match edges.choose(rng) {
        Some(edge) if rng.random_ratio(3, 4) => edge + rng.random_range(-1..=1),
        _ => random.into(),
    });
    vectors(ell, width, values)
}

/// A random column, one of the values farthest from zero, and one of small values of both signs.
pub(super) fn dense_columns(ell: &Ell, len: usize, rng: &mut ChaCha8Rng) -> Result<Vectors> {
    let half: BigInt = BigInt::from(ell.value().clone()) / 2;
    let random = Vectors::random(ell, len, 1, rng.random()).to_values();
    let rows = random.into_iter().map(|random| {
        [random.into(), &half + rng.random_range(0..=1), rng.random_range(-300..=300).into()]
    });
    vectors(ell, 3, rows.flatten())
}
