//! The base case, M-Basis: one order at a time, in vector lanes and without a single inversion.
//!
//! At each order the columns are taken by rising degree. One whose residual coefficient is
//! independent of those before it is a pivot, and is multiplied by t. Any other is replaced by
//! the combination of itself and the earlier pivots that cancels its coefficient. Such a
//! combination is unique up to a scalar, and the scale of a column is of no account.

use crate::ntt::{Elimination, MAX_LANES, Modulus, PolyMatrix};

/// The columns, by rising degree and then by index.
pub(super) fn by_degree(degrees: &[usize]) -> Vec<usize> {
    let mut columns: Vec<_> = (0..degrees.len()).collect();
    columns.sort_by_key(|&column| degrees[column]);
    columns
}

/// The room for each column of the residual, the basis and the matrix under elimination.
fn room(m: usize, width: usize, order: usize) -> [usize; 3] {
    [order * m, (2 * order + 1) * width, m]
        .map(|count| (count + MAX_LANES).next_multiple_of(MAX_LANES))
}

/// The elements that the base case holds at this order.
pub(super) fn elements(m: usize, width: usize, order: usize) -> usize {
    (width + 1) * room(m, width, order).iter().sum::<usize>()
}

/// A column is a run of elements, coefficient after coefficient, so that multiplying it by t
/// only moves its start.
pub(super) struct Base {
    modulus: Modulus,
    words: Vec<u64>,
    /// The distance from one digit of an element to the next.
    plane: usize,
}

/// What one order does to the columns.
struct Step {
    pivots: Vec<usize>,
    others: Vec<usize>,
    /// For each of the others, its own factor and that of each pivot.
    factors: Vec<u64>,
}

impl Base {
    pub fn new(modulus: &Modulus) -> Self {
        Self { modulus: modulus.clone(), words: Vec::new(), plane: 0 }
    }

    /// A minimal basis for the first `order` coefficients of `residual`; raises `degrees` to
    /// match. Gives up as soon as `poll`, which is told the share done, answers `false`.
    pub fn basis(
        &mut self,
        residual: &PolyMatrix,
        order: usize,
        degrees: &mut [usize],
        poll: &dyn Fn(f64) -> bool,
    ) -> Option<PolyMatrix> {
        let (m, width) = (residual.rows, residual.columns);
        let [residual_room, basis_room, scratch_room] = room(m, width, order);
        let starts = |first, room| (0..width).map(|j| first + j * room).collect::<Vec<usize>>();
        // A column of the residual starts at the current order; one of the basis after zeros.
        let mut residuals = starts(0, residual_room);
        let mut bases = starts(width * residual_room + order * width, basis_room);
        let scratch = width * (residual_room + basis_room);
        self.plane = elements(m, width, order);
        self.words.clear();
        self.words.resize(self.plane * self.modulus.digits(), 0);
        for j in 0..width {
            self.words[bases[j] + j] = 1;
            for k in 0..order {
                for row in 0..m {
                    self.set(residuals[j] + k * m + row, residual.digits(row * width + j, k));
                }
            }
        }

        let mut lengths = vec![1; width];
        for done in 0..order {
            poll(done as f64 / order as f64).then_some(())?;
            let step = self.plan(m, &residuals, degrees, |j| scratch + j * scratch_room);
            let longest = step.pivots.iter().map(|&j| lengths[j]).max().unwrap_or(0);
            step.others.iter().for_each(|&j| lengths[j] = lengths[j].max(longest));
            let length = step.others.iter().map(|&j| lengths[j]).max().unwrap_or(0);
            self.apply(&step, |j| residuals[j] + m, (order - done - 1) * m);
            self.apply(&step, |j| bases[j], length * width);
            step.others.iter().for_each(|&j| residuals[j] += m);
            for &j in &step.pivots {
                bases[j] -= width;
                lengths[j] += 1;
                degrees[j] += 1;
            }
        }

        let length = lengths.iter().copied().max().unwrap_or(1);
        let mut basis = PolyMatrix::zero(width, width, length, self.modulus.digits());
        for j in 0..width {
            for k in 0..lengths[j] {
                for row in 0..width {
                    let digits = self.get(bases[j] + k * width + row);
                    basis
                        .digits_mut(row * width + j, k)
                        .zip(digits)
                        .for_each(|(to, from)| *to = from);
                }
            }
        }
        basis.trim();
        Some(basis)
    }

    /// Gauss-Jordan elimination on the current coefficient, with a lane for each row. Instead of
    /// 1, every pivot column holds the same `diagonal` in its row. A new pivot π in row p of
    /// column q turns each later column c into π·c - c_p·(q - diagonal·e_p), and the diagonal
    /// into π·diagonal; the diagonal is kept as one more column, so that it is scaled alike.
    fn plan(
        &mut self,
        m: usize,
        residuals: &[usize],
        degrees: &[usize],
        scratch: impl Fn(usize) -> usize,
    ) -> Step {
        let (digits, columns) = (self.modulus.digits(), by_degree(degrees));
        let places: Vec<_> = (0..=columns.len()).map(scratch).collect();
        let diagonal = places[columns.len()];
        for (digit, plane) in self.words.chunks_exact_mut(self.plane).enumerate() {
            for (&j, &place) in columns.iter().zip(&places) {
                plane.copy_within(residuals[j]..residuals[j] + m, place);
            }
            plane[diagonal] = (digit == 0).into();
        }

        let (mut pivots, mut others, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        let (mut free_rows, mut relations): (Vec<_>, _) = ((0..m).collect(), Vec::new());
        let mut factors = Vec::with_capacity(2 * digits * places.len());
        for (index, (&j, &place)) in columns.iter().zip(&places).enumerate() {
            let is_nonzero = |row: &usize| self.get(place + row).any(|digit| digit != 0);
            let Some(found) = free_rows.iter().position(is_nonzero) else {
                let mut relation = Vec::with_capacity((m + 1) * digits);
                relation.extend(self.get(diagonal));
                rows.iter().for_each(|row| self.push_negated(&mut relation, place + row));
                relations.push(relation);
                others.push(j);
                continue;
            };
            let row = free_rows.remove(found);
            rows.push(row);
            pivots.push(j);
            factors.clear();
            for target in &places[index + 1..columns.len()] {
                factors.extend(self.get(place + row));
                self.push_negated(&mut factors, target + row);
            }
            factors.extend(self.get(place + row));
            factors.resize(factors.len() + digits, 0);
            let mut entry: Vec<_> = self.get(diagonal).collect();
            self.modulus.subtract_from(&factors[..digits], &mut entry);
            self.set(place + row, entry);
            self.eliminate(&[place], &places[index + 1..], &factors, m);
        }
        factors.clear();
        for mut relation in relations {
            relation.resize((pivots.len() + 1) * digits, 0);
            factors.extend(relation);
        }
        Step { pivots, others, factors }
    }

    fn apply(&mut self, step: &Step, start: impl Fn(usize) -> usize, count: usize) {
        let starts = |columns: &[usize]| columns.iter().map(|&j| start(j)).collect::<Vec<_>>();
        self.eliminate(&starts(&step.pivots), &starts(&step.others), &step.factors, count);
    }

    fn eliminate(&mut self, sources: &[usize], targets: &[usize], factors: &[u64], count: usize) {
        let step = Elimination { plane: self.plane, count, sources, targets, factors };
        self.modulus.eliminate(&mut self.words, &step);
    }

    fn get(&self, element: usize) -> impl Iterator<Item = u64> {
        (0..self.modulus.digits()).map(move |digit| self.words[digit * self.plane + element])
    }

    fn set(&mut self, element: usize, digits: impl IntoIterator<Item = u64>) {
        for (digit, value) in digits.into_iter().enumerate() {
            self.words[digit * self.plane + element] = value;
        }
    }

    fn push_negated(&self, factors: &mut Vec<u64>, element: usize) {
        let start = factors.len();
        factors.extend(self.get(element));
        self.modulus.subtract_from(&[], &mut factors[start..]);
    }
}
