//! A plan in words, for a reader of the paper.

use std::fmt::{self, Display, Formatter};

use num_bigint::BigUint;
use num_traits::ToPrimitive;

use super::{Mp, Plan, Rns, System, growth};
use crate::Reduction;

/// Prints a number as a power of two.
struct Power<'a>(&'a BigUint);

impl Display for Power<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let dropped = self.0.bits().saturating_sub(53);
        let leading = (self.0 >> dropped).to_f64().unwrap_or(f64::NAN);
        write!(f, "2^{:.2}", leading.log2() + dropped as f64)
    }
}

/// ASCII only, since it also heads the PTX.
impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "l          {} ({} bits)", self.ell, self.ell.bits())?;
        writeln!(f, "row norm   r = {}", self.row_norm)?;
        let bound = match &self.system {
            System::Rns(rns) => explain_rns(f, rns)?,
            System::Mp(mp) => explain_mp(f, mp)?,
        };
        let products = self.products_per_reduction();
        let after = |count: usize| {
            self.reduced_bound() * BigUint::from(growth(self.row_norm)).pow(count as u32)
        };
        let capacity = Power(self.capacity());
        writeln!(f, "bound      {bound}: {} < {capacity}", Power(&after(1)))?;
        writeln!(
            f,
            "schedule   {products} product{} per reduction: they reach {}, one more would reach {}",
            if products == 1 { "" } else { "s" },
            Power(&after(products)),
            Power(&after(products + 1)),
        )?;
        let admitted = self.capacity() / self.reduced_bound();
        match admitted.to_u64() {
            Some(norm) => write!(f, "admits     any matrix of row norm up to {norm}"),
            None => write!(f, "admits     any matrix"),
        }
    }
}

/// Returns the inequality that one product needs.
fn explain_rns(f: &mut Formatter<'_>, rns: &Rns) -> Result<&'static str, fmt::Error> {
    let basis = &rns.basis;
    let (n, k, s) = (basis.moduli.len(), basis.bits, basis.leading_bits());
    let offsets: Vec<_> = basis.offsets().map(|c| c.to_string()).collect();
    writeln!(f, "basis      n = {n} moduli of k = {k} bits: 2^{k} - {{{}}}", offsets.join(", "))?;
    writeln!(f, "           their product is P = {}", Power(&basis.product))?;
    writeln!(
        f,
        "alpha      from the s = {s} leading bits of each gamma_i, with Delta = {}/2^{s}",
        basis.scaled_delta()
    )?;
    writeln!(f, "           values are signed, so it is rounded to nearest, and is exact for")?;
    writeln!(f, "           |x| < (1/2 - Delta) P: one bit less than the paper's (1 - Delta) P")?;
    let reduced = Power(&rns.reduced_bound);
    Ok(match rns.reduction {
        Reduction::Bernstein => {
            writeln!(f, "reduction  bernstein, the paper's Algorithm 1: z < n 2^k l = {reduced}")?;
            writeln!(f, "           the factor 2^k is what takes the extra modulus")?;
            "r n 2^k l < (1/2 - Delta) P"
        }
        Reduction::Tight => {
            writeln!(
                f,
                "reduction  tight: the paper's Algorithm 1, less an estimated multiple of l"
            )?;
            writeln!(f, "           z < (n + 2) l = {reduced}, so it needs no extra modulus")?;
            "r (n + 2) l < (1/2 - Delta) P"
        }
    })
}

fn explain_mp(f: &mut Formatter<'_>, mp: &Mp) -> Result<&'static str, fmt::Error> {
    writeln!(f, "elements   multi-precision: n = {} words of two signed 32-bit digits", mp.words)?;
    writeln!(f, "           they hold and reduce |x| < M = {}", Power(&mp.capacity))?;
    writeln!(f, "reduction  by a precomputed inverse: |z| < 3 l = {}", Power(&mp.reduced_bound))?;
    Ok("r 3 l < M")
}
