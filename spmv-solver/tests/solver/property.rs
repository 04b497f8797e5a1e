//! Random problems of every kind, against dense elimination.

use std::ops::Range;

use num_bigint::BigInt;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spmv_runtime::{Matrix, Vectors};
use spmv_solver::{Count, Problem};

use crate::{
    elimination::Dense,
    harness::{LARGE, ell, options, run},
};

fn pick<T: Copy>(rng: &mut ChaCha8Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

/// Sparse or dense, with any of the patterns that make a matrix far from generic.
fn matrix(rng: &mut ChaCha8Rng, largest: usize) -> Matrix {
    let rows = rng.random_range(0..=largest);
    let other = rng.random_range(0..=largest);
    let columns = pick(rng, &[rows, rows, rows + 1, rows.saturating_sub(2), other]);
    let (density, pattern) = (pick(rng, &[0.03, 0.1, 0.4, 1.0]), rng.random_range(0..7));
    let (period, scale) = (rng.random_range(1..=largest), pick(rng, &[0, 0, 0, 0, 30, 70]));
    let table: Vec<Vec<i32>> = (0..rows)
        .map(|_| {
            (0..columns)
                .map(|_| pick(rng, &[-3, -1, 1, 2]) * i32::from(rng.random_bool(density)))
                .collect()
        })
        .collect();
    let cells = (0..rows).flat_map(|i| (0..columns).map(move |j| (i, j)));
    let triples = cells.map(|(i, j)| {
        let value = match pattern {
            0 => table[i][j] * i32::from(i < j),
            1 => table[i % period][j],
            2 => table[i][j % period],
            3 => table[i % period][j % period] * i32::from(i / period == j / period),
            4 => table[i][j] * i32::from(i < period && j >= period),
            _ => table[i][j],
        };
        (i, j, BigInt::from(value) << (scale * (j % 2)))
    });
    Matrix::from_big_triples(rows, columns, triples).unwrap()
}

fn agree(seeds: Range<u64>, largest: usize) {
    for seed in seeds {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let prime = pick(rng, &["2", "3", "3", "13", "65537", "2^61-1", LARGE]);
        let (a, ell, left) = (matrix(rng, largest), ell(prime), rng.random_bool(0.3));
        let count = pick(rng, &[Count::AtMost(1), Count::AtMost(1), Count::AtMost(3), Count::All]);
        let mut options = options(count, pick(rng, &["", "", "1,1", "2,1", "3,3", "5,3", "8,4"]));
        options.seed = Some(seed);
        let case = format!("seed {seed}, {a:?}, l = {prime}, {count:?}, left: {left}");
        let side = |problem: Problem| if left { problem.left() } else { problem };
        let turned = |dense: Dense| if left { dense.transpose() } else { dense };
        let (dense, width) = (Dense::of_matrix(&a, &ell), rng.random_range(1..=3));
        // Columns that are in the image of `matrix`, or need not be.
        let mut columns = |matrix: &Matrix| match rng.random_bool(0.6) {
            true => matrix.reference_product(&Vectors::random(&ell, matrix.columns(), width, seed)),
            false => Ok(Vectors::random(&ell, matrix.rows(), width, seed)),
        };
        match seed % 4 {
            0 => {
                let maps = columns(&a).unwrap();
                let whole = turned(dense.beside(&Dense::of_vectors(&maps)));
                let run = run(prime, &side(Problem::with_maps(&a, maps)), &options);
                whole.expect_kernel(count, run, &case);
            }
            1 => {
                let b = columns(&if left { a.transpose() } else { a.clone() }).unwrap();
                options.count = Count::AtMost(1);
                let run =
                    run(prime, &side(Problem::with_right_hand_sides(&a, b.clone())), &options);
                turned(dense).expect_solutions(&Dense::of_vectors(&b), run, &case);
            }
            _ => {
                let run = run(prime, &side(Problem::kernel(&a)), &options);
                turned(dense).expect_kernel(count, run, &case);
            }
        }
    }
}

#[test]
fn random_problems_agree_with_dense_elimination() {
    agree(0..120, 24);
}

#[test]
#[ignore = "takes minutes"]
fn many_more_and_larger_ones_do_too() {
    agree(1000..2500, 24);
    agree(5000..5150, 150);
}
