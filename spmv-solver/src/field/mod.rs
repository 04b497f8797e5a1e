//! Arithmetic modulo ℓ on 64-bit limbs.
//!
//! An *element* is a slice of [`Field::limbs`] little-endian limbs that holds a value in `[0, ℓ)`,
//! not in Montgomery form. A *vector* is any number of elements, one after the other.

mod sum;
#[cfg(test)]
mod tests;

use num_bigint::BigUint;
use rand::RngCore;

pub(crate) use sum::Sum;

/// The limbs of the largest modulus.
pub(crate) const MAX_LIMBS: usize = 16;

/// The integers modulo a prime ℓ of 2 to 1024 bits.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    ell: BigUint,
    modulus: Vec<u64>,
    /// ℓ shifted left until its top bit is that of a limb, as long division wants it.
    divisor: Vec<u64>,
}

impl Field {
    /// The field of `ell` elements. The caller vouches that `ell` is prime.
    ///
    /// # Panics
    /// If `ell` does not have 2 to 1024 bits.
    pub fn new(ell: &BigUint) -> Self {
        assert!((2..=64 * MAX_LIMBS as u64).contains(&ell.bits()), "ℓ has 2 to 1024 bits");
        let modulus = ell.to_u64_digits();
        let divisor = (ell << modulus[modulus.len() - 1].leading_zeros()).to_u64_digits();
        Self { ell: ell.clone(), modulus, divisor }
    }

    /// The modulus.
    pub fn ell(&self) -> &BigUint {
        &self.ell
    }

    /// The bits of the modulus.
    pub fn bits(&self) -> usize {
        self.ell.bits() as usize
    }

    /// The limbs of one element.
    pub fn limbs(&self) -> usize {
        self.modulus.len()
    }

    /// A vector of `count` zeros.
    pub fn zeros(&self, count: usize) -> Vec<u64> {
        vec![0; count * self.limbs()]
    }

    /// The element 1.
    pub fn one(&self) -> Vec<u64> {
        self.small(1)
    }

    /// The element `value` mod ℓ.
    pub fn small(&self, value: i64) -> Vec<u64> {
        let mut x = self.zeros(1);
        x[0] = value.unsigned_abs();
        if let [ell] = self.modulus[..] {
            x[0] %= ell;
        }
        if value < 0 {
            self.negate(&mut x);
        }
        x
    }

    /// The element `value` mod ℓ.
    pub fn encode(&self, value: &BigUint) -> Vec<u64> {
        let mut x = (value % &self.ell).to_u64_digits();
        x.resize(self.limbs(), 0);
        x
    }

    /// The value of the element `x`.
    pub fn decode(&self, x: &[u64]) -> BigUint {
        BigUint::new(x.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]).collect())
    }

    /// Whether `words` is a vector: whole elements, each below ℓ.
    pub fn contains(&self, words: &[u64]) -> bool {
        words.len().is_multiple_of(self.limbs())
            && words.chunks_exact(self.limbs()).all(|x| is_below(x, &self.modulus))
    }

    /// Whether the element or vector `x` is zero.
    pub fn is_zero(&self, x: &[u64]) -> bool {
        x.iter().all(|&limb| limb == 0)
    }

    /// `x += y`, for elements or vectors.
    pub fn add(&self, x: &mut [u64], y: &[u64]) {
        for (x, y) in self.pairs(x, y) {
            if add_limbs(x, y) || !is_below(x, &self.modulus) {
                sub_limbs(x, &self.modulus);
            }
        }
    }

    /// `x -= y`, for elements or vectors.
    pub fn sub(&self, x: &mut [u64], y: &[u64]) {
        for (x, y) in self.pairs(x, y) {
            if sub_limbs(x, y) {
                add_limbs(x, &self.modulus);
            }
        }
    }

    /// `x = -x`, for an element or a vector.
    pub fn negate(&self, x: &mut [u64]) {
        for x in x.chunks_exact_mut(self.limbs()).filter(|x| !self.is_zero(x)) {
            // !(x - ℓ - 1) = ℓ - x, and the borrow below supplies the -1.
            let mut borrow = true;
            for (x, &ell) in x.iter_mut().zip(&self.modulus) {
                (*x, borrow) = sub_with_borrow(*x, ell, borrow);
                *x = !*x;
            }
        }
    }

    /// `x *= factor`, for an element or a vector `x` and an element `factor`.
    pub fn mul(&self, x: &mut [u64], factor: &[u64]) {
        let mut sum = Sum::new(self);
        for x in x.chunks_exact_mut(self.limbs()) {
            sum.add_product(x, factor);
            sum.take(x);
        }
    }

    /// `y += factor · x`, for vectors `y` and `x` and an element `factor`.
    pub fn axpy(&self, y: &mut [u64], factor: &[u64], x: &[u64]) {
        let mut sum = Sum::new(self);
        for (y, x) in self.pairs(y, x) {
            sum.add(y);
            sum.add_product(x, factor);
            sum.take(y);
        }
    }

    /// The dot product of two vectors, with a single reduction. [`Sum`] serves other strides.
    #[cfg(test)]
    pub fn dot(&self, x: &[u64], y: &[u64]) -> Vec<u64> {
        assert_eq!(x.len(), y.len());
        let mut sum = Sum::new(self);
        for (x, y) in x.chunks_exact(self.limbs()).zip(y.chunks_exact(self.limbs())) {
            sum.add_product(x, y);
        }
        let mut result = self.zeros(1);
        sum.take(&mut result);
        result
    }

    /// `1 / x`, or `None` for zero. It costs hundreds of products, so it is not for hot loops.
    pub fn inverse(&self, x: &[u64]) -> Option<Vec<u64>> {
        self.decode(x).modinv(&self.ell).map(|inverse| self.encode(&inverse))
    }

    /// A vector of `count` uniform elements.
    pub fn random(&self, count: usize, rng: &mut impl RngCore) -> Vec<u64> {
        let top = self.limbs() - 1;
        let mut vector = self.zeros(count);
        for x in vector.chunks_exact_mut(self.limbs()) {
            loop {
                x.fill_with(|| rng.next_u64());
                x[top] >>= self.modulus[top].leading_zeros();
                if is_below(x, &self.modulus) {
                    break;
                }
            }
        }
        vector
    }

    fn pairs<'a>(
        &self,
        x: &'a mut [u64],
        y: &'a [u64],
    ) -> impl Iterator<Item = (&'a mut [u64], &'a [u64])> {
        assert_eq!(x.len(), y.len());
        x.chunks_exact_mut(self.limbs()).zip(y.chunks_exact(self.limbs()))
    }
}

fn is_below(x: &[u64], y: &[u64]) -> bool {
    x.iter().rev().lt(y.iter().rev())
}

/// `x += y`; returns the carry.
fn add_limbs(x: &mut [u64], y: &[u64]) -> bool {
    let mut carry = false;
    for (x, &y) in x.iter_mut().zip(y) {
        let sum = u128::from(*x) + u128::from(y) + u128::from(carry);
        (*x, carry) = (sum as u64, sum >> 64 != 0);
    }
    carry
}

/// `x -= y`; returns the borrow.
fn sub_limbs(x: &mut [u64], y: &[u64]) -> bool {
    let mut borrow = false;
    for (x, &y) in x.iter_mut().zip(y) {
        (*x, borrow) = sub_with_borrow(*x, y, borrow);
    }
    borrow
}

fn sub_with_borrow(x: u64, y: u64, borrow: bool) -> (u64, bool) {
    let difference = u128::from(x).wrapping_sub(u128::from(y) + u128::from(borrow));
    (difference as u64, difference >> 64 != 0)
}
