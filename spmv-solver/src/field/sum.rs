//! Sums of products with delayed reduction.

use super::{Field, MAX_LIMBS, add_limbs, sub_with_borrow};

/// An exact sum of up to 2^64 elements and products of elements, reduced only when it is read.
#[derive(Clone)]
pub(crate) struct Sum<'a> {
    field: &'a Field,
    /// Column k sums halves of limb products of weight 2^(64k), so that no carry travels.
    columns: [u128; 2 * MAX_LIMBS],
}

impl<'a> Sum<'a> {
    /// The empty sum.
    pub fn new(field: &'a Field) -> Self {
        Self { field, columns: [0; 2 * MAX_LIMBS] }
    }

    /// Adds the element `x`.
    #[inline]
    pub fn add(&mut self, x: &[u64]) {
        for (column, &limb) in self.columns.iter_mut().zip(x) {
            *column += u128::from(limb);
        }
    }

    /// Adds the product of the elements `x` and `y`.
    #[inline]
    pub fn add_product(&mut self, x: &[u64], y: &[u64]) {
        debug_assert!(x.len() == self.field.limbs() && y.len() == x.len());
        // The commonest sizes get unrolled copies.
        match x.len() {
            1 => add_product(&mut self.columns, &x[..1], &y[..1]),
            4 => add_product(&mut self.columns, &x[..4], &y[..4]),
            _ => add_product(&mut self.columns, x, y),
        }
    }

    /// Writes the sum modulo ℓ to the element `out`, and starts again from zero.
    pub fn take(&mut self, out: &mut [u64]) {
        let Field { modulus, divisor, .. } = self.field;
        let limbs = modulus.len();
        if limbs == 1 && self.columns[1] == 0 {
            out[0] = (std::mem::take(&mut self.columns[0]) % u128::from(modulus[0])) as u64;
            return;
        }
        let shift = modulus[limbs - 1].leading_zeros();
        let mut dividend = [0; 2 * MAX_LIMBS + 2];
        let (mut carry, mut below) = (0, 0);
        for (k, word) in dividend[..2 * limbs + 2].iter_mut().enumerate() {
            carry += self.columns[..2 * limbs].get_mut(k).map_or(0, std::mem::take);
            *word = (join(carry as u64, below) << shift >> 64) as u64;
            (carry, below) = (carry >> 64, carry as u64);
        }
        // The top limb is below 2^shift ≤ 2^63, hence below the divisor's.
        for k in (0..limbs + 2).rev() {
            reduce_window(&mut dividend[k..=k + limbs], divisor);
        }
        for (k, out) in out[..limbs].iter_mut().enumerate() {
            *out = (join(dividend[k + 1], dividend[k]) >> shift) as u64;
        }
    }
}

fn join(high: u64, low: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

#[inline(always)]
fn add_product(columns: &mut [u128], x: &[u64], y: &[u64]) {
    for (i, &x) in x.iter().enumerate() {
        let mut high = 0;
        for (column, &y) in columns[i..].iter_mut().zip(y) {
            let product = u128::from(x) * u128::from(y) + high;
            *column += u128::from(product as u64);
            high = product >> 64;
        }
        columns[i + y.len()] += high;
    }
}

/// One step of long division: `window %= divisor`, for a window below `2^64 · divisor`.
fn reduce_window(window: &mut [u64], divisor: &[u64]) {
    let top = divisor.len();
    let leading = join(window[top], window[top - 1]);
    if leading < u128::from(divisor[top - 1]) {
        return;
    }
    // Never too small, and at most 2 too large since the divisor's top bit is set.
    let quotient = (leading / u128::from(divisor[top - 1])).min(u64::MAX.into());
    let (mut carry, mut borrow) = (0, false);
    for (word, &limb) in window.iter_mut().zip(divisor) {
        let product = u128::from(quotient as u64) * u128::from(limb) + carry;
        (*word, borrow) = sub_with_borrow(*word, product as u64, borrow);
        carry = product >> 64;
    }
    window[top] = sub_with_borrow(window[top], carry as u64, borrow).0;
    while window[top] != 0 {
        window[top] = window[top].wrapping_add(add_limbs(&mut window[..top], divisor).into());
    }
}
