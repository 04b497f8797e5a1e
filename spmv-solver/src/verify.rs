//! Checking an answer against the problem as it was stated, with no kernel and no operator.

use std::collections::BTreeMap;

use num_bigint::{BigInt, BigUint};
use num_traits::Zero;
use rayon::prelude::*;
use spmv_runtime::{Matrix, Vectors};

use crate::{
    Error, Problem, Solution,
    error::Result,
    field::Field,
    problem::Extra,
    sparse::{Span, Sparse},
};

/// Vectors that share a pass over the matrix.
const VECTORS_PER_PASS: usize = 16;

/// Checks `solution` modulo its prime, by plain arithmetic on big integers.
///
/// Kernel vectors must be nonzero and independent; their scale does not matter.
///
/// # Errors
/// [`Error::Wrong`] names the first vector and equation that fail. [`Error::Invalid`] means that
/// the shapes do not fit.
pub fn verify(problem: &Problem, solution: &Vectors) -> Result<()> {
    problem.validate(solution.ell())?;
    let (unknowns, count) = (problem.unknowns(), solution.width());
    let needed = match &problem.extra {
        Extra::RightHandSides(sides) => sides.width(),
        _ => count.max(1),
    };
    if (solution.len(), count) != (unknowns, needed) {
        return Err(Error::Invalid(format!(
            "the solution has {} coordinates and {count} vectors, where the problem takes \
             {unknowns} and {needed}",
            solution.len()
        )));
    }
    let mut vectors = vec![Sparse::default(); count];
    for (at, value) in solution.words().chunks(solution.ell().limbs()).enumerate() {
        vectors[at % count].push((at / count) as u32, value);
    }
    check(problem, &Solution { ell: solution.ell().clone(), unknowns, vectors })
}

/// [`verify`] for a solution of the right shape.
pub(crate) fn check(problem: &Problem, solution: &Solution) -> Result<()> {
    let Solution { ell, unknowns, vectors } = solution;
    let field = Field::new(ell.value());
    let wrong = |index: usize, cause: &str| Error::Wrong(format!("vector {} {cause}", index + 1));
    if let Some((index, equation)) = first_failure(problem, solution, &field)? {
        return Err(wrong(index, &format!("fails equation {} (counting from 1)", equation + 1)));
    }
    if !matches!(problem.extra, Extra::RightHandSides(_)) {
        let mut span = Span::new(&field, *unknowns, vectors);
        if let Some(index) = vectors.iter().position(|vector| !span.insert(vector)) {
            let zero = vectors[index].places.is_empty();
            return Err(wrong(index, if zero { "is zero" } else { "depends on those before it" }));
        }
    }
    Ok(())
}

/// A vector and an equation that it fails.
fn first_failure(
    problem: &Problem,
    solution: &Solution,
    field: &Field,
) -> Result<Option<(usize, usize)>> {
    let matrix = problem.oriented();
    let is_light = |vector: &Sparse| vector.places.len() * 16 < solution.unknowns;
    let by_columns = matches!(problem.extra, Extra::None)
        && solution.count() > VECTORS_PER_PASS
        && matrix.large_entries().next().is_none();
    let transpose = by_columns.then(|| matrix.transpose());
    for (pass, vectors) in solution.vectors.chunks(VECTORS_PER_PASS).enumerate() {
        let first = pass * VECTORS_PER_PASS;
        let failure = match &transpose {
            Some(transpose) if vectors.iter().all(is_light) => (vectors.iter().enumerate())
                .find_map(|(index, x)| Some((index, light_failure(transpose, x, field)?))),
            _ => {
                let ell = solution.ell.clone();
                let part = Solution { ell, unknowns: solution.unknowns, vectors: vectors.to_vec() };
                dense_failure(problem, &matrix, &part.to_vectors(), first)?
            }
        };
        if let Some((index, equation)) = failure {
            return Ok(Some((first + index, equation)));
        }
    }
    Ok(None)
}

/// The first nonzero coordinate of A·x, from the few columns of A that x touches.
fn light_failure(transpose: &Matrix, x: &Sparse, field: &Field) -> Option<usize> {
    let mut sums: BTreeMap<usize, BigInt> = BTreeMap::new();
    for (column, value) in x.entries() {
        let value = BigInt::from(field.decode(value));
        for (row, coefficient) in transpose.row(column as usize) {
            *sums.entry(row).or_default() += &value * coefficient;
        }
    }
    sums.into_iter().find(|(_, sum)| !(sum.magnitude() % field.ell()).is_zero()).map(|sum| sum.0)
}

/// The same for dense vectors, which are those of the solution from `first` on.
fn dense_failure(
    problem: &Problem,
    matrix: &Matrix,
    x: &Vectors,
    first: usize,
) -> Result<Option<(usize, usize)>> {
    let (rows, columns, ell) = (matrix.rows(), matrix.columns(), x.ell().value());
    let mut head = x.clone();
    head.resize(columns);
    let product = matrix.reference_product(&head)?;
    let vanishes = |sum: BigUint| (sum % ell).is_zero();
    let holds = |index: usize, row: usize| match &problem.extra {
        Extra::RightHandSides(sides) => {
            product.limbs(row, index) == sides.limbs(row, first + index)
        }
        Extra::Maps(maps) if !problem.left => {
            let terms = (0..maps.width()).map(|j| maps.value(row, j) * x.value(columns + j, index));
            vanishes(product.value(row, index) + terms.sum::<BigUint>())
        }
        Extra::Maps(maps) if row >= rows => {
            vanishes((0..columns).map(|i| maps.value(i, row - rows) * x.value(i, index)).sum())
        }
        _ => product.limbs(row, index).iter().all(|&limb| limb == 0),
    };
    let equations = match &problem.extra {
        Extra::Maps(maps) if problem.left => rows + maps.width(),
        _ => rows,
    };
    Ok((0..x.width()).find_map(|index| {
        Some((index, (0..equations).into_par_iter().find_first(|&row| !holds(index, row))?))
    }))
}
