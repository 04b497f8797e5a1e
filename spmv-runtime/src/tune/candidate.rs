//! One way to multiply, and how it fared.

use ptx_templates::{Format, Options, Plan, Recipe, kernels::Geometry};

use crate::{Backend, Ell, Error, Resources, cpu, error::Result};

/// A kernel with its arithmetic and launch shape.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Candidate {
    /// All but the CPU kernel.
    pub options: Options,
    /// On the CPU, this takes the place of `options.kernel`.
    pub cpu_kernel: Option<String>,
}

impl Candidate {
    /// The name that `--kernel` takes.
    pub fn kernel(&self) -> String {
        self.cpu_kernel.clone().unwrap_or_else(|| self.options.kernel.to_string())
    }

    pub(super) fn with(&self, change: impl FnOnce(&mut Options)) -> Self {
        let mut changed = self.clone();
        change(&mut changed.options);
        changed
    }
}

/// What decides whether a candidate exists, and what its defaults are.
#[derive(Clone)]
pub(super) struct Problem {
    pub backend: Backend,
    pub ell: Ell,
    pub row_norm: u64,
}

impl Problem {
    /// The plan of `candidate`, and the one spelling that all candidates for the same code share.
    ///
    /// That has every default filled in but `n`, which stays open where it is the least, so that a
    /// tuning also serves a matrix of a larger norm.
    pub fn resolve(&self, candidate: &Candidate) -> Result<(Candidate, Plan)> {
        let plan = self.plan(candidate)?;
        let mut resolved = candidate.with(|options| {
            (options.arithmetic, options.reduction) = (Some(plan.arithmetic()), plan.reduction());
        });
        if self.plan(&resolved.with(|options| options.n = None))?.n() == plan.n() {
            resolved.options.n = None;
        }
        let options = &mut resolved.options;
        if self.backend == Backend::Cpu {
            (options.kernel, options.block_threads, options.hot_bytes) =
                (Format::Sliced, None, None);
            resolved.cpu_kernel = resolved.cpu_kernel.or_else(|| cpu::kernels().into_iter().next());
        } else {
            let Geometry { block_threads, hot_bytes, .. } = Geometry::new(&plan, options)?;
            (options.block_threads, options.hot_bytes) = (Some(block_threads), Some(hot_bytes));
        }
        Ok((resolved, plan))
    }

    fn plan(&self, Candidate { options, cpu_kernel }: &Candidate) -> Result<Plan> {
        let recipe = Recipe { ell: self.ell.clone(), row_norm: self.row_norm, options: *options };
        match self.backend {
            Backend::Cpu => cpu::plan(&recipe, cpu_kernel.as_deref()),
            _ => Ok(recipe.plan()?),
        }
    }
}

/// A candidate that was tried.
#[derive(Clone, Debug)]
pub struct Trial {
    /// With its defaults filled in, if it has a plan.
    pub candidate: Candidate,
    /// The plan that it ran with, or would have.
    pub plan: Option<Plan>,
    /// Only products that were right have a time.
    pub result: std::result::Result<Timing, Fault>,
}

impl Trial {
    /// Milliseconds per product, if it ran and was right.
    pub fn ms(&self) -> Option<f64> {
        self.result.as_ref().ok().map(|timing| timing.ms_per_product)
    }
}

/// The cost of products that were checked.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// For all vectors, with a share of the reductions.
    pub ms_per_product: f64,
    /// The time to compile the kernel and lay the matrix out.
    pub load_seconds: f64,
    /// Only a GPU has any.
    pub resources: Option<Resources>,
}

/// Why a candidate has no time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// It does not suit this matrix or does not fit the memory, which is no defect.
    #[error("{0}")]
    Unfit(String),
    /// The device failed.
    #[error("{0}")]
    Device(String),
    /// Its products differ from the reference.
    #[error("its products were wrong")]
    Wrong,
}

impl From<&Error> for Fault {
    fn from(error: &Error) -> Self {
        match error {
            Error::Device(_) | Error::NoGpu(_) => Self::Device(error.to_string()),
            _ => Self::Unfit(error.to_string()),
        }
    }
}
