//! Matrices of polynomials modulo ℓ, and their products by number-theoretic transforms.
//!
//! Coefficients are kept in digits of 52 bits. A product is computed over the integers, modulo
//! as many 50-bit primes as it needs, and brought back modulo ℓ. It is exact, so every
//! instruction set and thread count gives the same bits.

mod crt;
mod kernels;
mod lanes;
mod matrix;
mod modulus;
mod prime;
mod product;
mod round;
mod shape;
#[cfg(test)]
mod tests;
mod truncated;

pub(crate) use kernels::InstructionSet;
pub(crate) use lanes::MAX_LANES;
pub(crate) use matrix::PolyMatrix;
pub(crate) use modulus::{Elimination, Modulus, digits_for};
pub(crate) use prime::primes_needed;
pub(crate) use product::Multiplier;
pub(crate) use shape::Shape;
