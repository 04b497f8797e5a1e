//! The check of a generator against its sequence. None of its arithmetic is the search's.

use rand::RngCore;

use super::extension::Extension;
use super::fingerprint::{Fingerprint, Pairing};
use super::{Generator, Relation, Sequence};
use crate::field::Sum;

/// Whether `generator` has n nonzero relations that all hold on `sequence`, by plain field
/// arithmetic and in linear time. A wrong one passes with probability below 2^-40, for any ℓ.
pub(crate) fn check(sequence: Sequence<'_>, generator: &Generator, rng: &mut dyn RngCore) -> bool {
    check_while(sequence, generator, rng, &|| true) == Some(true)
}

/// The same, or `None` once `go_on` answers `false`.
pub(super) fn check_while(
    sequence: Sequence<'_>,
    generator: &Generator,
    rng: &mut dyn RngCore,
    go_on: &(dyn Fn() -> bool + Sync),
) -> Option<bool> {
    let Sequence { field, m, n, .. } = sequence;
    let (length, limbs, relations) = (sequence.length(), field.limbs(), &generator.relations);
    let is_well_formed = |relation: &Relation| {
        relation.coefficients.len() == relation.degree.saturating_add(1).saturating_mul(n * limbs)
            && field.contains(&relation.coefficients)
            && !field.is_zero(relation.coefficient(relation.degree))
    };
    if relations.len() != n || !relations.iter().all(is_well_formed) {
        return Some(false);
    }
    // 2^40·(3L + 1) < 2^42·(L + 1).
    let degree = Extension::degree_for(field, 43 + (length + 1).ilog2() as usize);
    // Finding an extension takes some 50·degree³ products, more than all equations of a short sequence.
    let equations = |relation: &Relation| m * length.saturating_sub(relation.degree);
    let products = relations.iter().map(|f| equations(f) as f64 * (n * (f.degree + 1)) as f64);
    if products.sum::<f64>() <= 50.0 * (degree as f64).powi(3) {
        return Some(relations.iter().all(|relation| holds(sequence, relation)));
    }

    // With u the reverse of f, coefficients d to L - 1 of a·u must vanish. Their fingerprint is
    // that of the first L coefficients, less y^(L-d) times that of the first d.
    let fingerprint = Fingerprint::new(field, m, degree, rng);
    let series =
        &|j, row, inner, out: &mut [u64]| out.copy_from_slice(sequence.entry(j, row, inner));
    let weight = &|j: usize, inner: usize, output: usize, out: &mut [u64]| {
        let relation = &relations[output / 2];
        let order = if output.is_multiple_of(2) { length } else { relation.degree.min(length) };
        let k = (j + relation.degree).checked_sub(order).filter(|_| j <= order);
        k.map(|k| out.copy_from_slice(&relation.coefficients[(k * n + inner) * limbs..][..limbs]))
            .is_some()
    };
    let pairing = Pairing { order: length, inner: n, outputs: 2 * n, series, weight };
    let (prints, extension) = (fingerprint.pair(&pairing, go_on)?, &fingerprint.extension);
    Some(relations.iter().zip(prints.chunks(2 * degree * limbs)).all(|(relation, prints)| {
        let (whole, head) = prints.split_at(degree * limbs);
        whole == extension.mul(head, &extension.power_of_y(length.saturating_sub(relation.degree)))
    }))
}

/// Whether the relation holds, by its definition.
pub(super) fn holds(sequence: Sequence<'_>, relation: &Relation) -> bool {
    let Sequence { field, m, n, .. } = sequence;
    let (mut sum, mut value) = (Sum::new(field), field.zeros(1));
    (0..sequence.length().saturating_sub(relation.degree) * m).all(|equation| {
        let (i, row) = (equation / m, equation % m);
        for (k, f) in relation.coefficients.chunks(n * field.limbs()).enumerate() {
            for (column, f) in f.chunks(field.limbs()).enumerate() {
                sum.add_product(sequence.entry(i + k, row, column), f);
            }
        }
        sum.take(&mut value);
        field.is_zero(&value)
    })
}
