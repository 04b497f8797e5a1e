//! The side path for entries beyond an `i32`.
//!
//! Blocks stay on the host. Each product sends them through the back end for the `i32` entries,
//! and adds the others here, full size by full size.

use num_bigint::BigInt;
use num_integer::Integer;
use ptx_templates::Ell;
use rayon::prelude::*;

use crate::{
    Description, Matrix, Resources, Vectors,
    engine::{Engine, State, downcast, downcast_mut},
    error::Result,
    limbs::{self, Divisor, MAX_WIDE_LIMBS},
};

struct WithLargeEntries {
    inner: Box<dyn Engine>,
    /// (row, column), in order.
    positions: Vec<(usize, usize)>,
    /// The entries at those positions, modulo `l`.
    values: Vectors,
}

/// Returns `inner` itself if the matrix has no such entries.
pub(super) fn wrap(inner: Box<dyn Engine>, matrix: &Matrix, ell: &Ell) -> Box<dyn Engine> {
    let positions: Vec<_> = matrix.large_entries().map(|(row, column, _)| (row, column)).collect();
    if positions.is_empty() {
        return inner;
    }
    let modulus = BigInt::from(ell.value().clone());
    let mut values = Vectors::zeros(ell, positions.len(), 1);
    for (out, entry) in values.words_mut().chunks_mut(ell.limbs()).zip(matrix.large_entries()) {
        limbs::assign(out, entry.2.mod_floor(&modulus).magnitude());
    }
    Box::new(WithLargeEntries { inner, positions, values })
}

impl WithLargeEntries {
    /// v = A v, plus Y F if given: F is the rows of `f` from the given one on.
    fn step(&mut self, v: &mut Vectors, dense: Option<(&Vectors, &Vectors, usize)>) -> Result<()> {
        let mut block = self.inner.upload(v)?;
        self.inner.multiply(&mut block, 1)?;
        let mut out = self.inner.download(&block)?;
        let (divisor, length, width) = (Divisor::new(v.ell()), v.ell().limbs(), v.width());
        let (positions, values) = (&self.positions, &self.values);
        let outputs = out.words_mut().par_chunks_mut(length).with_min_len(64).enumerate();
        outputs.for_each(|(at, value)| {
            let (row, vector) = (at / width, at % width);
            let sum = &mut [0; MAX_WIDE_LIMBS][..=2 * length];
            sum[..length].copy_from_slice(value);
            let before = |row| positions.partition_point(|position| position.0 < row);
            let own = before(row)..before(row + 1);
            for (entry, &(_, column)) in own.clone().zip(&positions[own]) {
                let factor = v.limbs(column, vector);
                limbs::add_long_product(sum, values.limbs(entry, 0), factor);
            }
            if let Some((y, f, first)) = dense {
                for column in 0..y.width() {
                    limbs::add_long_product(
                        sum,
                        y.limbs(row, column),
                        f.limbs(first + column, vector),
                    );
                }
            }
            divisor.remainder(sum, value);
        });
        *v = out;
        Ok(())
    }
}

impl Engine for WithLargeEntries {
    fn describe(&self) -> Description {
        self.inner.describe()
    }

    fn resources(&self) -> Result<Option<Resources>> {
        self.inner.resources()
    }

    fn upload(&mut self, vectors: &Vectors) -> Result<State> {
        Ok(Box::new(vectors.clone()))
    }

    fn download(&mut self, block: &State) -> Result<Vectors> {
        Ok(downcast::<Vectors>(block).clone())
    }

    fn multiply(&mut self, block: &mut State, products: usize) -> Result<()> {
        (0..products).try_for_each(|_| self.step(downcast_mut(block), None))
    }

    fn projection_norm(&self) -> u64 {
        u64::MAX
    }

    fn sequence(&mut self, block: &mut State, products: usize, x: &Matrix) -> Result<Vectors> {
        let (v, mut words) = (downcast_mut::<Vectors>(block), Vec::new());
        for _ in 0..products {
            let mut seen = v.clone();
            seen.resize(x.columns());
            words.extend(x.reference_product(&seen)?.into_words());
            self.step(v, None)?;
        }
        Vectors::from_words(v.ell(), v.width(), words)
    }

    fn upload_dense(&mut self, y: &Vectors) -> Result<State> {
        self.upload(y)
    }

    fn horner(&mut self, block: &mut State, y: &State, f: &Vectors) -> Result<()> {
        let y = downcast::<Vectors>(y);
        let mut firsts = (0..f.len()).step_by(y.width());
        firsts.try_for_each(|first| self.step(downcast_mut(block), Some((y, f, first))))
    }
}
