//! The reference: the generator one order at a time, by plain field arithmetic.

use crate::generator::relations::leading;
use crate::generator::{Generator, Relation, Sequence};

/// A column (u, v) of the basis, with its residual a·u + v; v itself is not needed.
#[derive(Clone)]
struct Column {
    degree: usize,
    u: Vec<u64>,
    residual: Vec<u64>,
}

pub(super) fn generator(sequence: Sequence<'_>) -> Generator {
    let Sequence { field, m, n, .. } = sequence;
    let (limbs, length) = (field.limbs(), sequence.length());
    let mut columns: Vec<_> = (0..m + n).map(|j| first_column(sequence, j)).collect();
    for step in 0..length {
        // Each column is reduced by the pivots before it, in the order of their degrees.
        let mut pivots: Vec<(usize, usize, Vec<u64>, Column)> = Vec::new();
        for j in by_degree(&columns) {
            let mut column = columns[j].clone();
            for (_, at, scale, pivot) in &pivots {
                let factor = field.dot(&column.residual[at * limbs..][..limbs], scale);
                column.u.resize(column.u.len().max(pivot.u.len()), 0);
                field.axpy(&mut column.u[..pivot.u.len()], &factor, &pivot.u);
                field.axpy(&mut column.residual, &factor, &pivot.residual);
            }
            match leading(field, &column.residual[..m * limbs]) {
                Some((at, mut scale)) => {
                    field.negate(&mut scale);
                    pivots.push((j, at, scale, column));
                }
                None => {
                    column.residual.drain(..m * limbs);
                    columns[j] = column;
                }
            }
        }
        for (j, ..) in pivots {
            columns[j].degree += 1;
            columns[j].u.splice(..0, field.zeros(n));
            columns[j].residual.truncate((length - step - 1) * m * limbs);
        }
    }
    let (mut relations, mut others) = (Vec::new(), Vec::new());
    let mut echelon: Vec<(usize, Vec<u64>)> = Vec::new();
    for j in by_degree(&columns) {
        let Column { degree, mut u, .. } = columns[j].clone();
        u.resize((degree + 1) * n * limbs, 0);
        let mut head = u[..n * limbs].to_vec();
        for (at, row) in &echelon {
            let mut factor = head[at * limbs..][..limbs].to_vec();
            field.negate(&mut factor);
            field.axpy(&mut head, &factor, row);
        }
        let (Some((at, inverse)), Some((_, scale))) = (leading(field, &head), leading(field, &u))
        else {
            others.push(degree);
            continue;
        };
        field.mul(&mut head, &inverse);
        echelon.push((at, head));
        field.mul(&mut u, &scale);
        let coefficients = u.rchunks(n * limbs).flatten().copied().collect();
        relations.push(Relation { degree, coefficients });
    }
    let degrees = relations.iter().map(|relation| relation.degree).chain(others).collect();
    Generator { relations, degrees }
}

fn first_column(sequence: Sequence<'_>, j: usize) -> Column {
    let Sequence { field, m, n, .. } = sequence;
    let unit = |length, at| (0..length).flat_map(move |i| field.small((i == at).into())).collect();
    let rows = sequence.length() * m;
    if j < n {
        let residual = (0..rows).flat_map(|i| sequence.entry(i / m, i % m, j)).copied().collect();
        Column { degree: 0, u: unit(n, j), residual }
    } else {
        Column { degree: 1, u: field.zeros(n), residual: unit(rows, j - n) }
    }
}

fn by_degree(columns: &[Column]) -> Vec<usize> {
    let mut order: Vec<_> = (0..columns.len()).collect();
    order.sort_by_key(|&j| columns[j].degree);
    order
}
