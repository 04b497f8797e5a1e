//! What the pattern of a matrix gives away: its connected components, and easy pivots.

use crate::{
    sparse::{Echelon, Sparse},
    system::System,
};

/// For each column of M, the least column of its connected component.
///
/// No row meets two components, so each part of a kernel vector is a kernel vector.
pub(crate) fn components(system: &System) -> Vec<usize> {
    fn root(parents: &mut [usize], mut column: usize) -> usize {
        while parents[column] != column {
            parents[column] = parents[parents[column]];
            column = parents[column];
        }
        column
    }
    let System { matrix, dense, field, .. } = system;
    let mut parents: Vec<usize> = (0..system.unknowns()).collect();
    let mut firsts = vec![None; matrix.rows()];
    let mut join = |row: usize, column: usize| {
        let first = root(&mut parents, *firsts[row].get_or_insert(column));
        let other = root(&mut parents, column);
        parents[first.max(other)] = first.min(other);
    };
    for row in 0..matrix.rows() {
        matrix.row(row).for_each(|(column, _)| join(row, column));
        let maps = (0..dense.width()).filter(|&map| !field.is_zero(dense.limbs(row, map)));
        maps.for_each(|map| join(row, matrix.columns() + map));
    }
    matrix.large_entries().for_each(|(row, column, _)| join(row, column));
    (0..parents.len()).map(|column| root(&mut parents, column)).collect()
}

/// What elimination learns of A while it is allowed hardly any fill.
#[derive(Default)]
pub(crate) struct Survey {
    /// (row, column), no row or column twice: the pivots, which span a nonsingular minor, and then
    /// the columns that were given up, each with a row that was left over.
    pub pairs: Vec<(usize, usize)>,
    /// Independent kernel vectors, from the columns that were reduced to zero.
    pub dependencies: Vec<Sparse>,
}

impl Survey {
    const MULTIPLICATIONS_PER_COLUMN: usize = 2048;
    const ENTRIES_PER_COLUMN: usize = 128;

    pub fn new(system: &System) -> Self {
        let (field, rows, columns) = (&system.field, system.matrix.rows(), system.columns());
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_key(|&column| columns[column].places.len());
        let (mut survey, mut given_up) = (Self::default(), Vec::new());
        let (mut echelon, mut taken) =
            (Echelon::new(field, rows + columns.len()), vec![false; rows]);
        for column in order {
            // The coordinates past the rows record which columns a vector is made of.
            let mut tagged = columns[column].clone();
            tagged.push((rows + column) as u32, &field.one());
            let rest = echelon.reduce_within(&tagged, Self::MULTIPLICATIONS_PER_COLUMN);
            let most = tagged.places.len() + Self::ENTRIES_PER_COLUMN;
            match rest.filter(|rest| rest.places.len() <= most).map(|rest| (rest.lead(), rest)) {
                Some((Some(row), rest)) if row < rows => {
                    survey.pairs.push((row, column));
                    taken[row] = true;
                    echelon.push(rest);
                }
                Some((_, rest)) => survey.dependencies.push(rest.moved(|at| Some(at - rows))),
                None => given_up.push(column),
            }
        }
        let spare = (0..rows).filter(|&row| !taken[row] && system.matrix.row(row).len() > 0);
        survey.pairs.extend(spare.zip(given_up));
        survey
    }
}
