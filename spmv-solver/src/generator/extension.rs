//! A random extension K = F_ℓ\[y\] / g of the field, so that random checks are sound for tiny ℓ.

use rand::RngCore;

use crate::field::Field;

/// Its elements are vectors of `degree` coordinates, lowest power of y first.
pub(super) struct Extension<'a> {
    field: &'a Field,
    pub degree: usize,
    /// y^degree, which is -g without its leading term. Its first coordinate is not zero.
    pub overflow: Vec<u64>,
}

impl<'a> Extension<'a> {
    /// The least degree that gives at least 2^bits elements.
    pub fn degree_for(field: &Field, bits: usize) -> usize {
        (1..=bits).find(|&degree| field.ell().pow(degree as u32).bits() > bits as u64).unwrap_or(1)
    }

    /// g is uniform among the monic irreducible polynomials of this degree, other than y.
    pub fn random(field: &'a Field, degree: usize, mut rng: &mut dyn RngCore) -> Self {
        loop {
            let candidate = Self { field, degree, overflow: field.random(degree, &mut rng) };
            if !field.is_zero(&candidate.overflow[..field.limbs()]) && candidate.is_field() {
                return candidate;
            }
        }
    }

    /// `x *= y`.
    pub fn shift(&self, x: &mut [u64]) {
        let limbs = self.field.limbs();
        x.rotate_right(limbs);
        let top = x[..limbs].to_vec();
        x[..limbs].fill(0);
        self.field.axpy(x, &top, &self.overflow);
    }

    pub fn mul(&self, a: &[u64], b: &[u64]) -> Vec<u64> {
        let mut product = self.field.zeros(self.degree);
        for coordinate in b.rchunks(self.field.limbs()) {
            self.shift(&mut product);
            if !self.field.is_zero(coordinate) {
                self.field.axpy(&mut product, coordinate, a);
            }
        }
        product
    }

    /// y^exponent.
    pub fn power_of_y(&self, exponent: usize) -> Vec<u64> {
        let mut power = self.field.one();
        power.resize(self.overflow.len(), 0);
        for bit in (0..usize::BITS - exponent.leading_zeros()).rev() {
            power = self.mul(&power, &power);
            if exponent >> bit & 1 == 1 {
                self.shift(&mut power);
            }
        }
        power
    }

    /// Ben-Or's test: g has a factor whose degree divides i if it shares one with y^(ℓ^i) - y.
    fn is_field(&self) -> bool {
        let (field, y) = (self.field, self.power_of_y(1));
        let mut g = self.overflow.clone();
        g.extend(field.small(-1));
        let mut power = y.clone();
        (0..self.degree / 2).all(|_| {
            let base = power.clone();
            for bit in (0..field.ell().bits() - 1).rev() {
                power = self.mul(&power, &power);
                if field.ell().bit(bit) {
                    power = self.mul(&power, &base);
                }
            }
            let mut difference = power.clone();
            field.sub(&mut difference, &y);
            are_coprime(field, g.clone(), difference)
        })
    }
}

/// Euclid's algorithm, one leading term at a time and without division.
fn are_coprime(field: &Field, mut a: Vec<u64>, mut b: Vec<u64>) -> bool {
    let limbs = field.limbs();
    loop {
        for polynomial in [&mut a, &mut b] {
            let last = polynomial.chunks(limbs).rposition(|x| !field.is_zero(x));
            polynomial.truncate(last.map_or(0, |k| (k + 1) * limbs));
        }
        if a.len() < b.len() {
            std::mem::swap(&mut a, &mut b);
        }
        if b.is_empty() {
            return a.len() == limbs;
        }
        let (gap, mut leading) = (a.len() - b.len(), a[a.len() - limbs..].to_vec());
        field.negate(&mut leading);
        field.mul(&mut a, &b[b.len() - limbs..]);
        field.axpy(&mut a[gap..], &leading, &b);
    }
}
