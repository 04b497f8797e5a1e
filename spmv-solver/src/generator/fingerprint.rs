//! Fingerprints of truncated products, in linear time and by plain field arithmetic.
//!
//! The fingerprint of the vectors c_0 … c_(k-1) of m elements is Σ_j y^(k-1-j) λ·c_j, in a random
//! extension K and for a random λ in K^m. Unless all c_j are zero, it is zero with probability
//! at most (3k + 1) / |K|: fewer than k/e of the |K|/3e or more choices of g, of degree e, divide
//! a given polynomial of degree below k.
//!
//! If U_j is the fingerprint of the first j coefficients of E, that of the first k coefficients
//! of E·P is Σ_i U_(k-i) P_i, and the product itself is never formed.

use rand::RngCore;
use rayon::prelude::*;

use super::extension::Extension;
use crate::field::{Field, Sum};
use crate::ntt::PolyMatrix;

/// The products of limbs to make between two polls: some milliseconds of work.
const POLL_PRODUCTS: usize = 1 << 21;

pub(super) struct Fingerprint<'a> {
    field: &'a Field,
    pub extension: Extension<'a>,
    m: usize,
    /// For each coordinate of K, that coordinate of the m elements of λ.
    lambda: Vec<u64>,
}

/// Writes the element at three indices.
type Reader<'a, T> = &'a (dyn Fn(usize, usize, usize, &mut [u64]) -> T + Sync);

/// The sums Σ_inner Σ_j U_j(column `inner` of E) · weight(j, inner, output), for 1 ≤ j ≤ `order`.
pub(super) struct Pairing<'a> {
    pub order: usize,
    pub inner: usize,
    pub outputs: usize,
    /// Given (j, row, inner), writes that element of E_j.
    pub series: Reader<'a, ()>,
    /// Given (j, inner, output), writes the weight, or answers `false` if there is none.
    pub weight: Reader<'a, bool>,
}

impl<'a> Fingerprint<'a> {
    /// For vectors of `m` elements, in an extension of the given degree.
    pub fn new(field: &'a Field, m: usize, degree: usize, mut rng: &mut dyn RngCore) -> Self {
        let extension = Extension::random(field, degree, rng);
        Self { field, extension, m, lambda: field.random(degree * m, &mut rng) }
    }

    /// The fingerprint of each column of `left · right` modulo t^order, or of `left` alone.
    pub fn of(
        &self,
        left: &PolyMatrix,
        right: Option<&PolyMatrix>,
        order: usize,
        go_on: &(dyn Fn() -> bool + Sync),
    ) -> Option<Vec<u64>> {
        let (width, one) = (left.columns, self.field.one());
        let series = &|j, row, inner, out: &mut [u64]| left.read(row * width + inner, j, out);
        let weight = &|j, inner, output, out: &mut [u64]| match right {
            Some(right) if order - j < right.length() => {
                right.read(inner * width + output, order - j, out);
                true
            }
            None if j == order && inner == output => {
                out.copy_from_slice(&one);
                true
            }
            _ => false,
        };
        self.pair(&Pairing { order, inner: width, outputs: width, series, weight }, go_on)
    }

    /// One element of K for each output, or `None` once `go_on` answers `false`.
    pub fn pair(
        &self,
        pairing: &Pairing<'_>,
        go_on: &(dyn Fn() -> bool + Sync),
    ) -> Option<Vec<u64>> {
        let shares = (0..pairing.inner).into_par_iter().map(|i| self.share(pairing, i, go_on));
        shares.collect::<Option<Vec<_>>>()?.into_iter().reduce(|mut total, share| {
            self.field.add(&mut total, &share);
            total
        })
    }

    fn share(
        &self,
        pairing: &Pairing<'_>,
        inner: usize,
        go_on: &dyn Fn() -> bool,
    ) -> Option<Vec<u64>> {
        let Self { field, m, .. } = *self;
        let (limbs, degree) = (field.limbs(), self.extension.degree);
        let period = POLL_PRODUCTS.div_ceil((m + pairing.outputs) * degree * limbs * limbs);
        let (mut u, mut next) = (field.zeros(degree), field.zeros(degree));
        let (mut column, mut weight, mut sum) = (field.zeros(m), field.zeros(1), Sum::new(field));
        let mut sums = vec![Sum::new(field); pairing.outputs * degree];
        for j in 0..pairing.order {
            (j % period != 0 || go_on()).then_some(())?;
            for (row, element) in column.chunks_exact_mut(limbs).enumerate() {
                (pairing.series)(j, row, inner, element);
            }
            // U_(j+1) = y·U_j + λ·E_j, coordinate by coordinate.
            for c in 0..degree {
                let at = c * limbs;
                if c > 0 {
                    sum.add(&u[at - limbs..at]);
                }
                sum.add_product(&u[u.len() - limbs..], &self.extension.overflow[at..at + limbs]);
                for row in 0..m {
                    let lambda = &self.lambda[at * m + row * limbs..][..limbs];
                    sum.add_product(lambda, &column[row * limbs..][..limbs]);
                }
                sum.take(&mut next[at..at + limbs]);
            }
            std::mem::swap(&mut u, &mut next);
            for output in 0..pairing.outputs {
                if (pairing.weight)(j + 1, inner, output, &mut weight) {
                    for (c, sum) in sums[output * degree..][..degree].iter_mut().enumerate() {
                        sum.add_product(&weight, &u[c * limbs..][..limbs]);
                    }
                }
            }
        }
        let mut share = field.zeros(sums.len());
        sums.iter_mut().zip(share.chunks_exact_mut(limbs)).for_each(|(sum, out)| sum.take(out));
        Some(share)
    }
}
