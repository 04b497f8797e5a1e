//! What a recipe means on the CPU.

use ptx_templates::{Arithmetic, Plan, Recipe};

use super::simd::Lane;
use crate::error::Result;

/// The planner's smallest modulus.
const MIN_MODULUS_BITS: u32 = 24;

/// Obeys what the recipe fixes, and plans the rest for `row_norm`, which the recipe's plan admits.
pub(super) fn plan(recipe: &Recipe, row_norm: u64, lane: Lane) -> Result<Plan> {
    let (ell, mut options) = (&recipe.ell, recipe.options);
    if options.n.is_some() {
        options.reduction = recipe.plan()?.reduction();
    }
    if lane == Lane::Integer {
        if options.reduction.is_none() && options.arithmetic.is_none() {
            // Its reduction is linear in n. It takes any row norm up to about 2^56.
            let mut fastest = options;
            fastest.arithmetic = Some(Arithmetic::Mp);
            if let Ok(plan) = Plan::new(ell, row_norm, &fastest) {
                return Ok(plan);
            }
        }
        return Ok(Plan::new(ell, row_norm, &options)?);
    }
    if options.arithmetic == Some(Arithmetic::Mp) {
        return Ok(Plan::new(ell, row_norm, &options)?);
    }
    // The largest moduli with which a whole row sums exactly in a double.
    let norm_bits = row_norm.max(2).ilog2() + 1;
    let bits = f64::MANTISSA_DIGITS.saturating_sub(norm_bits).max(MIN_MODULUS_BITS);
    let words = options.n.take();
    let least = Plan::with_modulus_bits(ell, row_norm, &options, bits)?;
    // `n` counts 64-bit moduli: take as many of the smaller ones as fit in as many bits.
    options.n = words.map(|words| 64 * words / bits as usize).filter(|&n| n > least.n());
    match options.n {
        Some(_) => Ok(Plan::with_modulus_bits(ell, row_norm, &options, bits)?),
        None => Ok(least),
    }
}
