//! Faults injected on purpose, to test the running checks.

use super::checkpoint::Part;
use crate::ntt::PolyMatrix;

/// A bit to flip, for tests of the running checks. Each counts results of its kind from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    /// In a basis from the base case. Every search has one.
    Base(usize),
    /// In a residual. Only a sequence too long for the base case has one.
    Residual(usize),
    /// In a product of two bases, likewise.
    Product(usize),
}

/// The bits still to flip in one search.
#[derive(Default)]
pub(super) struct Faults {
    pub planned: Vec<Fault>,
}

impl Faults {
    /// The bit is in the column of lowest degree: the others need not reach the generator.
    pub fn pass_part(&mut self, kind: fn(usize) -> Fault, mut part: Part) -> Part {
        if self.is_due(kind) {
            let column = super::base::by_degree(&part.degrees)[0];
            let degree = part.degrees[column].min(part.basis.length() - 1);
            flip(&mut part.basis, column, degree / 2);
        }
        part
    }

    pub fn pass_residual(&mut self, mut residual: PolyMatrix) -> PolyMatrix {
        if self.is_due(Fault::Residual) {
            let middle = residual.length() / 2;
            flip(&mut residual, 0, middle);
        }
        residual
    }

    /// Counts down every planned fault of this kind.
    fn is_due(&mut self, kind: fn(usize) -> Fault) -> bool {
        let before = self.planned.len();
        self.planned.retain(|&fault| fault != kind(0));
        for fault in &mut self.planned {
            let (Fault::Base(count) | Fault::Residual(count) | Fault::Product(count)) = *fault;
            if *fault == kind(count) {
                *fault = kind(count - 1);
            }
        }
        self.planned.len() < before
    }
}

fn flip(matrix: &mut PolyMatrix, entry: usize, k: usize) {
    matrix.digits_mut(entry, k).take(1).for_each(|digit| *digit ^= 1);
}
