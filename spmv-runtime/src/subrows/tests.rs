//! A = B + L·R holds over the integers, saves entries, and is not forced on other matrices.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::{SubRows, search::relations};
use crate::{Matrix, Synthetic, selftest::merged_rows};

const ROW_COST: usize = 16;

fn p45() -> Matrix {
    Matrix::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/p45.sparse.bin")).unwrap()
}

/// Checks the identity, and returns the share of the entries that is left.
fn share_left(matrix: &Matrix) -> f64 {
    let SubRows { inner, outer } = SubRows::find(matrix, ROW_COST).unwrap();
    let expand = |(column, factor): (usize, i32)| match column.checked_sub(matrix.dimension()) {
        Some(sub_row) => inner.row(sub_row).map(|(at, value)| (at, factor * value)).collect(),
        None => vec![(column, factor)],
    };
    let rows = (0..outer.rows()).map(|row| outer.row(row).flat_map(expand));
    assert_eq!(&Matrix::from_rows(matrix.columns(), rows).unwrap(), matrix);
    let left = inner.statistics().entries + outer.statistics().entries;
    left as f64 / matrix.statistics().entries as f64
}

#[test]
fn a_real_matrix_loses_a_quarter_of_its_entries() {
    let share = share_left(&p45());
    assert!(share < 0.75, "{share}");
}

#[test]
fn the_rows_of_the_self_test_share_sub_rows() {
    for seed in 0..20 {
        let share = share_left(&merged_rows(&mut ChaCha8Rng::seed_from_u64(seed)).unwrap());
        assert!(share < 0.6, "{share}");
    }
}

#[test]
fn extreme_rows_and_spare_columns_are_kept() {
    let matrix = p45();
    let extreme = |row: usize| {
        let more = [(1100, i32::MIN), (1101, i32::MAX)].into_iter().filter(move |_| row % 7 == 3);
        matrix.row(row).chain(more)
    };
    let share = share_left(&Matrix::from_rows(1200, (0..matrix.rows()).map(extreme)).unwrap());
    assert!(share < 0.9, "{share}");
}

#[test]
fn dense_columns_lose_their_multiples() {
    let matrix = Synthetic::new(20_000, 40, 1).unwrap().matrix().unwrap();
    assert!(relations(&matrix, ROW_COST).is_none());
    assert!(share_left(&matrix) < 0.97);
    let multiples =
        |matrix: &Matrix| matrix.statistics().entries - matrix.statistics().unit_entries;
    let outer = SubRows::find(&matrix, ROW_COST).unwrap().outer;
    assert!(4 * multiples(&outer) < multiples(&matrix));
}

#[test]
fn patterns_take_the_extremes_of_a_byte_and_leave_the_rest() {
    let values = [127, -127, 128, -128, i32::MIN];
    for kinds in [2, values.len()] {
        let row = |row: usize| (0..300).map(move |column| (column, values[(row + column) % kinds]));
        assert!(share_left(&Matrix::from_rows(300, (0..400).map(row)).unwrap()) < 0.9);
    }
}

#[test]
fn matrices_without_the_structure_are_left_alone() {
    let rng = &mut ChaCha8Rng::seed_from_u64(1);
    let row = |_| rand::seq::index::sample(rng, 3000, 60).into_iter().map(|column| (column, 1));
    let random = Matrix::from_rows(3000, (0..3000).map(row)).unwrap();
    let diagonal = Matrix::from_triples(50, 50, (0..50).map(|at| (at, at, 1))).unwrap();
    for matrix in [random, diagonal, Matrix::from_triples(0, 0, []).unwrap()] {
        assert!(SubRows::find(&matrix, ROW_COST).is_none(), "{matrix:?}");
    }
}
