//! From the basis to the generator.

use rayon::prelude::*;

use super::base::by_degree;
use super::checkpoint::Part;
use super::{Generator, Relation, Sequence};
use crate::field::Field;

/// Takes, by rising degree, the columns whose u(0) is independent of those taken before. Some
/// combination of the columns has u = I, so a true basis yields n of them.
pub(super) fn choose(sequence: Sequence<'_>, whole: &Part) -> Generator {
    let Sequence { field, n, .. } = sequence;
    let (limbs, Part { basis, degrees, .. }) = (field.limbs(), whole);
    let read = |column: usize, k: usize, vector: &mut [u64]| {
        for (row, element) in vector.chunks_exact_mut(limbs).enumerate() {
            basis.read(row * basis.columns + column, k, element);
        }
    };
    let (mut relations, mut others) = (Vec::new(), Vec::new());
    let mut echelon: Vec<(usize, Vec<u64>)> = Vec::new();
    for column in by_degree(degrees) {
        let (degree, mut head) = (degrees[column], field.zeros(n));
        read(column, 0, &mut head);
        let scale = leading(field, &head);
        for (at, row) in &echelon {
            let mut factor = head[at * limbs..][..limbs].to_vec();
            field.negate(&mut factor);
            field.axpy(&mut head, &factor, row);
        }
        let (Some((at, inverse)), Some((_, scale))) = (leading(field, &head), scale) else {
            others.push(degree);
            continue;
        };
        field.mul(&mut head, &inverse);
        echelon.push((at, head));
        let mut coefficients = field.zeros((degree + 1) * n);
        let reversed = coefficients.par_rchunks_mut(n * limbs).take(basis.length());
        reversed.enumerate().with_min_len(256).for_each(|(k, vector)| {
            read(column, k, vector);
            field.mul(vector, &scale);
        });
        relations.push(Relation { degree, coefficients });
    }
    let degrees = relations.iter().map(|relation| relation.degree).chain(others).collect();
    Generator { relations, degrees }
}

/// The place and the inverse of the first nonzero element.
pub(super) fn leading(field: &Field, vector: &[u64]) -> Option<(usize, Vec<u64>)> {
    vector.chunks(field.limbs()).enumerate().find_map(|(at, x)| Some((at, field.inverse(x)?)))
}
