//! Timing products, and checking that they were right.

use std::time::{Duration, Instant};

use ptx_templates::{Ell, Plan};

use crate::{Backend, Error, Matrix, Operator, Vectors, error::Result};

const BATCHES: usize = 7;
/// Enough products for the fixed cost of a call to a GPU to vanish.
const LEAST_GPU_BATCH: usize = 16;
/// Products by an empty matrix take no time, however many they are.
const LONGEST_WARM_UP: usize = 1 << 26;

/// What [`Operator::measure`] found. A product covers all vectors and its share of the reductions.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// The median over the batches.
    pub ms_per_product: f64,
    /// The number of batches timed.
    pub batches: usize,
    /// The length of the chain of products in each.
    pub products_per_batch: usize,
    /// Whether a single product, and a chain that spans a reduction, gave the [`Reference`]'s values.
    pub verified: bool,
}

/// Random vectors with their products by [`Matrix::reference_product`].
///
/// One serves any number of operators of its matrix and prime: no product is computed twice.
#[derive(Clone, Debug)]
pub struct Reference {
    pub(crate) matrix: Matrix,
    pub(crate) input: Vectors,
    /// Checked too, because a long chain may end in zero.
    pub(crate) first: Vectors,
    /// A^`products`·`input`.
    pub(crate) last: Vectors,
    pub(crate) products: usize,
}

impl Reference {
    /// Draws `width` vectors, the same ones each time.
    pub fn new(matrix: &Matrix, ell: &Ell, width: usize) -> Result<Self> {
        Self::of(matrix, Vectors::random(ell, matrix.dimension(), width, 1))
    }

    pub(crate) fn of(matrix: &Matrix, input: Vectors) -> Result<Self> {
        let first = padded_product(matrix, input.clone())?;
        Ok(Self { matrix: matrix.clone(), input, last: first.clone(), first, products: 1 })
    }

    /// The length of a chain that spans a reduction of `plan`.
    pub(crate) fn length_for(plan: &Plan) -> usize {
        plan.products_per_reduction() + 1
    }

    pub(crate) fn extend_to(&mut self, products: usize) -> Result<()> {
        while self.products < products {
            self.last = padded_product(&self.matrix, self.last.clone())?;
            self.products += 1;
        }
        Ok(())
    }
}

fn padded_product(matrix: &Matrix, mut u: Vectors) -> Result<Vectors> {
    u.resize(matrix.columns());
    let mut v = matrix.reference_product(&u)?;
    v.resize(matrix.dimension());
    Ok(v)
}

impl Operator {
    /// Checks products against `reference`, then times chains of them for about `budget`, or for
    /// longer if the shortest fair batches take longer.
    pub fn measure(&mut self, reference: &mut Reference, budget: Duration) -> Result<Measurement> {
        self.measure_until(reference, budget, None)
    }

    /// The same, but no batch except the first begins after `deadline`.
    pub(crate) fn measure_until(
        &mut self,
        reference: &mut Reference,
        budget: Duration,
        deadline: Option<Instant>,
    ) -> Result<Measurement> {
        if reference.matrix.statistics() != self.matrix().statistics() {
            return Err(Error::Invalid("the reference belongs to another matrix".into()));
        }
        let description = self.describe();
        let period = description.plan.products_per_reduction();
        reference.extend_to(Reference::length_for(&description.plan))?;

        let mut block = self.upload(&reference.input)?;
        self.multiply(&mut block, 1)?;
        let mut verified = self.download(&block)? == reference.first;
        drop(block);
        let mut block = self.upload(&reference.input)?;
        self.multiply(&mut block, reference.products)?;
        verified &= self.download(&block)? == reference.last;

        let mut time = |products: usize| -> Result<f64> {
            let start = Instant::now();
            self.multiply(&mut block, products)?;
            Ok(start.elapsed().as_secs_f64())
        };
        // Whole periods, so that the reduction that ends a call is one that was due anyway.
        let least = if description.backend == Backend::Cuda { LEAST_GPU_BATCH } else { 1 };
        let mut products = least.next_multiple_of(period);
        let share = budget.as_secs_f64() / (BATCHES + 1) as f64;
        // The warm-up, which also finds the length of a batch.
        let mut seconds = time(products)?;
        while seconds < share / 4.0 && products < LONGEST_WARM_UP {
            products *= 2;
            seconds = time(products)?;
        }
        products *= (share / seconds).round().clamp(1.0, 4.0) as usize;

        let in_time =
            |&batch: &usize| batch == 0 || deadline.is_none_or(|end| Instant::now() < end);
        let times = (0..BATCHES).take_while(in_time).map(|_| time(products));
        let mut times = times.collect::<Result<Vec<_>>>()?;
        times.sort_by(f64::total_cmp);
        let batches = times.len();
        let ms_per_product = 1e3 * times[batches / 2] / products as f64;
        Ok(Measurement { ms_per_product, batches, products_per_batch: products, verified })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Kernel, LoadOptions, Options};

    #[test]
    fn a_wrong_product_or_chain_is_not_verified() {
        let ell: Ell = "2^127-1".parse().unwrap();
        let matrix = Matrix::from_triples(2, 3, [(0, 1, 5), (1, 0, -3), (1, 2, 1)]).unwrap();
        let on_cpu = LoadOptions { backend: Backend::Cpu, ..LoadOptions::default() };
        let kernel = Kernel::new(&ell, 5, &Options::default()).unwrap();
        let mut a = kernel.load_with(&matrix, &on_cpu).unwrap();
        let mut right = Reference::new(&matrix, &ell, 2).unwrap();
        assert!(a.measure(&mut right, Duration::ZERO).unwrap().verified);
        assert!(right.products > a.describe().plan.products_per_reduction());

        let (mut first, mut last) = (right.clone(), right);
        first.first.words_mut()[3] ^= 1;
        last.last.words_mut()[3] ^= 1;
        for mut wrong in [first, last] {
            assert!(!a.measure(&mut wrong, Duration::ZERO).unwrap().verified);
        }
    }
}
