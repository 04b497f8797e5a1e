//! One reference for every prime.
//!
//! For w with small entries, A^k·w is computed over the integers, in three words. For any l and c,
//! the vector c·w mod l then has entries of full size, and its product is c·A^k·w mod l.

use num_bigint::BigUint;
use rayon::prelude::*;

use super::prime_of_size;
use crate::{Ell, Matrix, Reference, Vectors, error::Result, limbs};

/// The entries of w. A missing or misplaced term goes unseen with a chance of about 2^-32.
const INPUT_BITS: u32 = 32;
/// Integers below half of a prime of this size are known by their residues.
const CARRIER_BITS: u64 = 192;

/// w and its products, modulo the carrier.
pub(super) struct Powers(Reference);

impl Powers {
    /// `None` if even one product would not fit.
    pub fn new(matrix: &Matrix, width: usize) -> Result<Option<Self>> {
        if !fits(matrix, 1) {
            return Ok(None);
        }
        let mut input =
            Vectors::random(&prime_of_size(CARRIER_BITS)?, matrix.dimension(), width, 1);
        let limbs = input.ell().limbs();
        for value in input.words_mut().chunks_mut(limbs) {
            value[0] >>= 64 - INPUT_BITS;
            value[1..].fill(0);
        }
        Ok(Some(Self(Reference::of(matrix, input)?)))
    }

    /// The reference for `ell`, with as many products as have been computed.
    pub fn modulo(&self, ell: &Ell) -> Reference {
        let Reference { matrix, input, first, last, products } = &self.0;
        let [input, first, last] = [input, first, last].map(|vectors| scale(vectors, ell));
        Reference { matrix: matrix.clone(), input, first, last, products: *products }
    }

    /// Lengthens the chain of `reference`, which [`Self::modulo`] made, towards `products`, as far
    /// as the integers fit.
    pub fn extend(&mut self, reference: &mut Reference, products: usize) -> Result<()> {
        let Some(products) = (1..=products).rfind(|&count| fits(&self.0.matrix, count)) else {
            return Ok(());
        };
        if products > reference.products {
            self.0.extend_to(products)?;
            reference.last = scale(&self.0.last, reference.input.ell());
            reference.products = self.0.products;
        }
        Ok(())
    }
}

/// |A^k·w| < r^k·2^32 for the row norm r, and half of the carrier is at least 2^190.
fn fits(matrix: &Matrix, products: usize) -> bool {
    let counts = matrix.statistics();
    let bound = BigUint::from(counts.row_norm).pow(products as u32) << INPUT_BITS;
    counts.large_entries == 0 && bound.bits() <= CARRIER_BITS - 2
}

/// c·x mod l for the integers x that `carried` stands for, where c is random, nonzero and fixed by l.
fn scale(carried: &Vectors, ell: &Ell) -> Vectors {
    let (carrier, l) = (carried.ell().value(), ell.value());
    let c = Vectors::random(ell, 1, 1, 2).value(0, 0).max(1u8.into());
    let (minus_c, half) = (l - &c, carrier >> 1);
    let mut scaled = Vectors::zeros(ell, carried.len(), carried.width());
    let values = scaled.words_mut().par_chunks_mut(ell.limbs());
    values.zip(carried.words().par_chunks(carried.ell().limbs())).for_each(|(out, x)| {
        let x = limbs::to_biguint(x);
        let product = if x > half { &minus_c * (carrier - x) } else { &c * x };
        limbs::assign(out, &(product % l));
    });
    scaled
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BigInt;

    #[test]
    fn the_reference_is_the_one_computed_modulo_each_prime() {
        // Each row has one sign and the full norm, so the chain grows as fast as the bound.
        for coefficient in [1, 9, i32::MAX] {
            let rows = [[(0, -coefficient), (1, -coefficient)], [(0, -1), (1, 1 - coefficient)]];
            let matrix = Matrix::from_rows(2, rows).unwrap();
            let mut powers = Powers::new(&matrix, 3).unwrap().unwrap();
            for (bits, products) in [(1000, 3), (2, 2), (127, 200), (1024, 201)] {
                let ell = prime_of_size(bits).unwrap();
                let mut found = powers.modulo(&ell);
                powers.extend(&mut found, products).unwrap();
                assert!(found.products >= products.min(4));
                assert!(bits == 2 || found.input.value(0, 0).bits() > bits - 20);
                let mut expected = Reference::of(&matrix, found.input.clone()).unwrap();
                expected.extend_to(found.products).unwrap();
                assert!(found.first == expected.first && found.last == expected.last);
            }
        }
    }

    #[test]
    fn large_entries_have_no_bound() {
        let matrix = Matrix::from_big_triples(1, 1, [(0, 0, BigInt::from(1) << 200)]).unwrap();
        assert!(Powers::new(&matrix, 1).unwrap().is_none());
    }
}
