//! Products of tall, narrow matrices of field elements, stored row by row.

use rayon::prelude::*;

use crate::field::{Field, Sum};

/// Rows that are worth a task.
const ROWS_PER_TASK: usize = 1024;

/// y += a·b, where y and the small matrix b have `width` columns.
pub(crate) fn add_product(field: &Field, y: &mut [u64], a: &[u64], b: &[u64], width: usize) {
    let limbs = field.limbs();
    if b.is_empty() {
        return;
    }
    let rows = y.par_chunks_mut(width * limbs).zip(a.par_chunks(b.len() / width));
    rows.with_min_len(ROWS_PER_TASK).for_each_init(
        || Sum::new(field),
        |sum, (y, a)| {
            for (column, y) in y.chunks_mut(limbs).enumerate() {
                sum.add(y);
                for (a, b) in a.chunks(limbs).zip(b.chunks(width * limbs)) {
                    sum.add_product(a, &b[column * limbs..][..limbs]);
                }
                sum.take(y);
            }
        },
    );
}

/// a·b, where a has `rows` rows and the small matrix b has `width` columns.
pub(crate) fn product(field: &Field, a: &[u64], rows: usize, b: &[u64], width: usize) -> Vec<u64> {
    let mut y = field.zeros(rows * width);
    add_product(field, &mut y, a, b, width);
    y
}

/// aᵀ·b, for matrices of equal height, each given with its width.
pub(crate) fn dot(field: &Field, a: (&[u64], usize), b: (&[u64], usize)) -> Vec<u64> {
    let limbs = field.limbs();
    let (a_row, b_row, zero) = (a.1 * limbs, b.1 * limbs, || field.zeros(a.1 * b.1));
    let tasks = a.0.par_chunks(a_row * ROWS_PER_TASK).zip_eq(b.0.par_chunks(b_row * ROWS_PER_TASK));
    let parts = tasks.map(|(a_rows, b_rows)| {
        let (mut part, mut sum) = (zero(), Sum::new(field));
        for (at, out) in part.chunks_mut(limbs).enumerate() {
            let (i, j) = (at / b.1 * limbs, at % b.1 * limbs);
            for (a, b) in a_rows.chunks_exact(a_row).zip(b_rows.chunks_exact(b_row)) {
                sum.add_product(&a[i..][..limbs], &b[j..][..limbs]);
            }
            sum.take(out);
        }
        part
    });
    parts.reduce(zero, |mut total, part| {
        field.add(&mut total, &part);
        total
    })
}
