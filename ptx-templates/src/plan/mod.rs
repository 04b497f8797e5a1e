//! The planner: every fact about `l` that a kernel relies on is derived here, in exact arithmetic.

mod basis;
mod digits;
mod explain;
mod mp;
mod rns;
mod schedule;

use num_bigint::BigUint;
use num_traits::ToPrimitive;

#[doc(hidden)]
pub use {
    basis::Basis,
    digits::BIAS,
    mp::Mp,
    rns::{Multiplicand, Rns},
    schedule::Schedule,
};

use crate::{Arithmetic, Ell, Error, Options, Reduction};

/// A number system for `l` with the proof that products by a matrix do not overflow it.
///
/// It prints as an explanation in the paper's terms.
///
/// ```
/// use ptx_templates::{Options, Plan, Reduction};
///
/// let ell = "109378681671075297195692480234213908123642560192251038455204252439".parse()?;
/// let plan = Plan::new(&ell, 492, &Options::default())?;
/// assert_eq!((plan.n(), plan.reduction()), (4, Some(Reduction::Tight)));
/// assert_eq!(plan.products_per_reduction(), 4);
/// # Ok::<(), ptx_templates::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plan {
    ell: Ell,
    row_norm: u64,
    system: System,
}

/// The number system of a plan, with its tables.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum System {
    Rns(Rns),
    Mp(Mp),
}

impl System {
    /// A bound on |z| for z the result of a reduction, and for any value in [0, l).
    fn reduced_bound(&self) -> &BigUint {
        match self {
            Self::Rns(rns) => &rns.reduced_bound,
            Self::Mp(mp) => &mp.reduced_bound,
        }
    }

    /// The largest |x| that the system holds and can reduce.
    fn capacity(&self) -> &BigUint {
        match self {
            Self::Rns(rns) => &rns.capacity,
            Self::Mp(mp) => &mp.capacity,
        }
    }
}

/// Norms below 2 are planned as 2, which leaves room to add a second reduced value.
fn growth(row_norm: u64) -> u64 {
    row_norm.max(2)
}

impl Plan {
    /// Plans for a GPU, whose moduli have 64 bits. Of `options` it reads `n`, `reduction` and
    /// `arithmetic`.
    pub fn new(ell: &Ell, row_norm: u64, options: &Options) -> Result<Self, Error> {
        Self::with_modulus_bits(ell, row_norm, options, 64)
    }

    /// Plans with moduli just below 2^`bits`, for `bits` from 24 to 64.
    #[doc(hidden)]
    pub fn with_modulus_bits(
        ell: &Ell,
        row_norm: u64,
        options: &Options,
        bits: u32,
    ) -> Result<Self, Error> {
        let most = (2048 / bits) as usize;
        if let Some(n) = options.n.filter(|&n| n > most) {
            return Err(Error::option("n", format!("n = {n} is too large: the most is {most}")));
        }
        let system = match (options.arithmetic, options.reduction) {
            (Some(Arithmetic::Mp), Some(reduction)) => {
                let message = format!(
                    "the {reduction} reduction belongs to RNS: leave out either it or the mp \
                     arithmetic"
                );
                return Err(Error::option("reduction", message));
            }
            (Some(Arithmetic::Mp), None) => System::Mp(Mp::choose(ell, row_norm, options.n)?),
            _ => System::Rns(Rns::choose(ell, row_norm, options, bits)?),
        };
        Ok(Self { ell: ell.clone(), row_norm, system })
    }

    /// The prime.
    pub fn ell(&self) -> &Ell {
        &self.ell
    }

    /// The row norm that was planned for.
    pub fn row_norm(&self) -> u64 {
        self.row_norm
    }

    /// The number of moduli or, in multi-precision, of 64-bit words.
    pub fn n(&self) -> usize {
        match &self.system {
            System::Rns(rns) => rns.basis.moduli.len(),
            System::Mp(mp) => mp.words,
        }
    }

    /// The number system.
    pub fn arithmetic(&self) -> Arithmetic {
        match self.system {
            System::Rns(_) => Arithmetic::Rns,
            System::Mp(_) => Arithmetic::Mp,
        }
    }

    /// The RNS basis, largest modulus first. Multi-precision has none.
    pub fn moduli(&self) -> &[u64] {
        match &self.system {
            System::Rns(rns) => &rns.basis.moduli,
            System::Mp(_) => &[],
        }
    }

    /// The reduction that RNS uses. Multi-precision has its own.
    pub fn reduction(&self) -> Option<Reduction> {
        match &self.system {
            System::Rns(rns) => Some(rns.reduction),
            System::Mp(_) => None,
        }
    }

    /// The largest row norm for which one product is sound. It is at least the norm planned for.
    pub fn admitted_row_norm(&self) -> u64 {
        (self.capacity() / self.reduced_bound()).to_u64().unwrap_or(u64::MAX)
    }

    /// How many products fit between two reductions, at the row norm planned for.
    pub fn products_per_reduction(&self) -> usize {
        let mut schedule = Schedule::new(self, self.row_norm);
        1 + std::iter::repeat_with(|| schedule.product(false)).take_while(|reduce| !reduce).count()
    }

    #[doc(hidden)]
    pub fn system(&self) -> &System {
        &self.system
    }

    #[doc(hidden)]
    pub fn reduced_bound(&self) -> &BigUint {
        self.system.reduced_bound()
    }

    #[doc(hidden)]
    pub fn capacity(&self) -> &BigUint {
        self.system.capacity()
    }
}
