//! Matrices that fool sparse projections, small starting vectors and a plain Krylov space.

use std::time::Instant;

use spmv_runtime::{Matrix, Vectors};
use spmv_solver::{Count, Problem};

use crate::harness::{LARGE, PRIMES, ell, options, random_matrix, run};

/// A square matrix of an even side, and the dimension of its kernel modulo 3 and modulo a large l.
type Family = fn(usize) -> (Matrix, usize);

fn square(side: usize, triples: impl IntoIterator<Item = (usize, usize, i32)>) -> Matrix {
    Matrix::from_triples(side, side, triples).unwrap()
}

fn jordan_blocks(side: usize, sizes: &[usize]) -> (Matrix, usize) {
    let chains = sizes.iter().cycle().flat_map(|&size| (1..=size).map(move |at| at < size));
    let ones = (1..side).zip(chains).filter(|link| link.1).map(|(j, _)| (j - 1, j, 1));
    let a = square(side, ones);
    let rank = a.statistics().entries as usize;
    (a, side - rank)
}

fn short_jordan_blocks(side: usize) -> (Matrix, usize) {
    jordan_blocks(side, &[1, 2, 3, 5, 17, 2, 40])
}

fn long_jordan_blocks(side: usize) -> (Matrix, usize) {
    jordan_blocks(side, &[side / 2, 3, side / 4, 1, side])
}

fn repeated_diagonal(side: usize) -> (Matrix, usize) {
    let value = |i: usize| if i % (side / 4) == 7 { 0 } else { [1, 2, 2, 5, -1][i % 5] };
    (square(side, (0..side).map(|i| (i, i, value(i)))), 4)
}

fn nonsingular_diagonal(side: usize) -> (Matrix, usize) {
    (square(side, (0..side).map(|i| (i, i, [1, 2, 2, 5, -1][i % 5]))), 0)
}

fn a_few_one_entry_rows(side: usize) -> (Matrix, usize) {
    (square(side, [(3, 3, 1), (side / 2, 9, 2), (9, side - 1, -1), (side - 2, 9, 1)]), side - 3)
}

/// A unit triangular matrix of `side` rows and `weight` entries a row, with its columns shuffled.
fn nonsingular_entries(side: usize, weight: usize) -> Vec<(usize, usize, i32)> {
    let random = random_matrix(side, side, weight, 4);
    let below = |i| random.row(i).map(move |(j, value)| (i, j % i, value));
    let entries = (1..side).flat_map(below).chain((0..side).map(|i| (i, i, 1)));
    entries.map(|(i, j, value)| (i, (j * 7919 + 5) % side, value)).collect()
}

fn nonsingular(side: usize) -> (Matrix, usize) {
    (square(side, nonsingular_entries(side, 10)), 0)
}

/// Each row and each column comes twice.
fn half_the_dimension(side: usize) -> (Matrix, usize) {
    let half = side / 2;
    let copies = |(i, j, value)| {
        [(0, 0), (0, half), (half, 0), (half, half)].map(|(r, c)| (i + r, j + c, value))
    };
    (square(side, nonsingular_entries(half, 5).into_iter().flat_map(copies)), half)
}

/// Every other row is a multiple of 3 and of 65537.
fn vanishing_rows(side: usize) -> Matrix {
    let row = |i: usize| [(i, i, 1), (i, (i + 2) % side, 2), (i, (i + 1) % side, -1)];
    let entries = (0..side).flat_map(row).filter(|&(i, j, _)| i <= j);
    square(side, entries.map(|(i, j, value)| (i, j, value * [1, 3 * 65537][i % 2])))
}

/// The solver verifies what it returns, so it is the number of vectors that is in question.
fn expect(a: &Matrix, dimension: usize, prime: &str, count: Count, blocks: &str) {
    let (start, case) = (Instant::now(), format!("{a:?}, l = {prime}, {count:?}, blocks {blocks}"));
    let run = run(prime, &Problem::kernel(a), &options(count, blocks));
    println!("{case}: {} products in {:.1?}\n{}", run.products, start.elapsed(), run.notes);
    assert!(run.products > 0, "{case}");
    let expected = if let Count::AtMost(most) = count { most.min(dimension) } else { dimension };
    assert_eq!(run.count(), expected, "{case}");
}

fn at_120_rows(family: Family) {
    let (a, dimension) = family(120);
    for prime in PRIMES {
        expect(&a, dimension, prime, Count::AtMost(1), "1,1");
        expect(&a, dimension, prime, Count::AtMost(3), "5,3");
        expect(&a, dimension, prime, Count::All, "");
    }
}

/// `last` is the largest count to ask for.
fn at_20000_rows(family: Family, last: Count) {
    let (a, dimension) = family(20_000);
    for prime in PRIMES {
        expect(&a, dimension, prime, Count::AtMost(1), "");
    }
    if dimension > 0 {
        expect(&a, dimension, "65537", last, "");
    }
}

macro_rules! families {
    ($($family:ident: $last:expr,)*) => {$(
        mod $family {
            use super::*;

            #[test]
            fn small() {
                at_120_rows($family);
            }

            #[test]
            #[ignore = "takes up to minutes"]
            fn large() {
                at_20000_rows($family, $last);
            }
        }
    )*};
}

families! {
    short_jordan_blocks: Count::All,
    long_jordan_blocks: Count::All,
    repeated_diagonal: Count::All,
    nonsingular_diagonal: Count::All,
    a_few_one_entry_rows: Count::All,
    nonsingular: Count::All,
    half_the_dimension: Count::AtMost(3),
}

fn vanishing(side: usize) {
    let a = vanishing_rows(side);
    for (prime, dimension) in [("3", side / 2), ("65537", side / 2), (LARGE, 0)] {
        expect(&a, dimension, prime, Count::AtMost(1), "");
        expect(&a, dimension, prime, Count::All, "");
    }
}

#[test]
fn rows_that_vanish_modulo_l() {
    vanishing(120);
}

#[test]
#[ignore = "takes up to minutes"]
fn large_rows_that_vanish_modulo_l() {
    vanishing(20_000);
}

fn right_hand_sides(side: usize) {
    for family in [short_jordan_blocks as Family, repeated_diagonal, a_few_one_entry_rows] {
        for prime in PRIMES {
            let (a, x) = (family(side).0, Vectors::random(&ell(prime), side, 1, 1));
            let count = |b| {
                let problem = Problem::with_right_hand_sides(&a, b);
                run(prime, &problem, &options(Count::AtMost(1), "")).count()
            };
            assert_eq!(count(a.reference_product(&x).unwrap()), 1, "{a:?}, l = {prime}");
            // Each family has an empty row.
            let ones = Vectors::from_values(&ell(prime), 1, &vec![1u8.into(); side]).unwrap();
            assert_eq!(count(ones), 0, "{a:?}, l = {prime}");
        }
    }
}

#[test]
fn right_hand_sides_in_and_out_of_the_image() {
    right_hand_sides(120);
}

#[test]
#[ignore = "takes up to minutes"]
fn large_right_hand_sides_in_and_out_of_the_image() {
    right_hand_sides(20_000);
}
