//! When to reduce modulo `l`. The host decides, so that the PTX does not depend on the matrix.

use num_bigint::BigUint;

use super::{Plan, growth};

/// Tracks a bound on the vectors through one run of products and dense additions, from reduced
/// vectors to reduced vectors.
///
/// A step reduces its result unless that leaves room for a further step of either kind. A reduced
/// result has that room because the plan admits the norm.
#[derive(Clone, Debug)]
pub struct Schedule {
    growth: u64,
    addend: BigUint,
    reduced: BigUint,
    capacity: BigUint,
    bound: BigUint,
}

impl Schedule {
    /// `row_norm` covers the matrix and any projection, and the plan must admit it.
    pub fn new(plan: &Plan, row_norm: u64) -> Self {
        assert!(row_norm <= plan.admitted_row_norm(), "the plan was checked against the matrix");
        Self {
            growth: growth(row_norm),
            // At most the reduced bound, so an addition grows a vector no more than a product.
            addend: plan.ell().value() * 2u8,
            reduced: plan.reduced_bound().clone(),
            capacity: plan.capacity().clone(),
            bound: plan.reduced_bound().clone(),
        }
    }

    /// Accounts for a product, and says whether it must reduce. The `last` step of a run always does.
    pub fn product(&mut self, last: bool) -> bool {
        self.bound *= self.growth;
        self.settle(last)
    }

    /// The same for adding a vector with entries of at most 2l in absolute value.
    pub fn addition(&mut self, last: bool) -> bool {
        self.bound += &self.addend;
        self.settle(last)
    }

    fn settle(&mut self, last: bool) -> bool {
        let reduce = last || &self.bound * self.growth > self.capacity;
        if reduce {
            self.bound.clone_from(&self.reduced);
        }
        reduce
    }
}
