//! Loading, checking and timing one candidate after another.

use std::time::{Duration, Instant};

use ptx_templates::Plan;

use super::{Candidate, Fault, Timing, Trial, candidate::Problem, powers::Powers};
use crate::{
    Backend, Ell, Error, Kernel, LoadOptions, Matrix, Reference, cpu, cuda, error::Result,
    require_memory,
};

/// The back end that a whole comparison runs on.
#[derive(Clone, Debug)]
pub struct Target {
    load: LoadOptions,
    /// Why [`Backend::Auto`] passed over the GPU, if it did.
    pub fallback: Option<String>,
}

impl Target {
    /// Settles [`Backend::Auto`] as loading a kernel would.
    pub fn new(load: &LoadOptions) -> Result<Self> {
        let (backend, fallback) = match (load.backend, &load.cpu_kernel) {
            (Backend::Cpu, _) | (Backend::Auto, Some(_)) => (Backend::Cpu, None),
            (asked, _) => match cuda::open(load.device) {
                Ok(_) => (Backend::Cuda, None),
                Err(error @ Error::NoGpu(_)) if asked == Backend::Auto && load.device == 0 => {
                    (Backend::Cpu, Some(error.to_string()))
                }
                Err(error) => return Err(error),
            },
        };
        Ok(Self { load: LoadOptions { backend, ..load.clone() }, fallback })
    }

    /// Never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        self.load.backend
    }
}

/// What the search needs of a machine. Its tests put a model in the place of [`Workbench`].
pub(super) trait Stopwatch {
    fn problem(&self) -> &Problem;

    /// What is left of the budget.
    fn time_left(&self) -> Duration;

    /// About how long a trial with this plan takes, beside the time asked for.
    fn overhead(&self, plan: &Plan) -> Duration;

    /// Checks a resolved candidate, and times it for about `time`.
    fn run(&mut self, candidate: &Candidate, time: Duration) -> Result<Trial>;
}

/// A matrix and a prime, with the one reference against which all their candidates are checked.
pub struct Workbench {
    problem: Problem,
    load: LoadOptions,
    matrix: Matrix,
    powers: Option<Powers>,
    reference: Reference,
    device: String,
    pub(super) deadline: Option<Instant>,
    /// The times of one product of the reference, and of the latest trial's loading and checking.
    reference_product: Duration,
    overhead: Duration,
}

impl Workbench {
    /// For candidates that multiply `width` vectors.
    pub fn new(target: &Target, matrix: &Matrix, ell: &Ell, width: usize) -> Result<Self> {
        require_room(matrix, ell, width)?;
        if target.backend() == Backend::Cpu {
            cpu::keep_sub_rows(matrix);
        }
        let start = Instant::now();
        let powers = Powers::new(matrix, width)?;
        let reference = reference(powers.as_ref(), matrix, ell, width)?;
        let (backend, row_norm) = (target.backend(), matrix.statistics().row_norm);
        Ok(Self {
            problem: Problem { backend, ell: ell.clone(), row_norm },
            load: target.load.clone(),
            matrix: matrix.clone(),
            powers,
            reference,
            device: String::new(),
            deadline: None,
            reference_product: start.elapsed(),
            overhead: Duration::ZERO,
        })
    }

    /// Goes on with another prime, for which most matrices need no new product.
    pub fn change_prime(&mut self, ell: &Ell) -> Result<()> {
        let width = self.reference.input.width();
        require_room(&self.matrix, ell, width)?;
        self.reference = reference(self.powers.as_ref(), &self.matrix, ell, width)?;
        self.problem.ell = ell.clone();
        Ok(())
    }

    /// The card or processor, once a candidate has been loaded.
    pub fn device(&self) -> &str {
        &self.device
    }

    /// Checks `candidate` and times it for about `time`, unless it is the same as one of `known`.
    pub fn trial<'a>(
        &mut self,
        candidate: &Candidate,
        time: Duration,
        known: impl IntoIterator<Item = &'a Trial>,
    ) -> Trial {
        let (candidate, plan) = match self.problem.resolve(candidate) {
            Ok(resolved) => resolved,
            Err(error) => {
                let result = Err(Fault::from(&error));
                return Trial { candidate: candidate.clone(), plan: None, result };
            }
        };
        if let Some(same) = known.into_iter().find(|trial| trial.candidate == candidate) {
            return same.clone();
        }
        let trial = self.run(&candidate, time);
        trial.unwrap_or_else(|error| Trial::failed(candidate, plan, &error))
    }
}

fn reference(
    powers: Option<&Powers>,
    matrix: &Matrix,
    ell: &Ell,
    width: usize,
) -> Result<Reference> {
    powers.map_or_else(|| Reference::new(matrix, ell, width), |powers| Ok(powers.modulo(ell)))
}

/// Nine copies of the vectors, with a spare word, three of the powers, and a layout.
fn require_room(matrix: &Matrix, ell: &Ell, width: usize) -> Result<()> {
    let (words, dimension) = (9 * (ell.limbs() as u64 + 2), matrix.dimension() as u64);
    let bytes = (8 * words * width as u64).saturating_mul(dimension);
    let what = format!("checking vectors of {dimension} coordinates");
    require_memory(bytes.saturating_add(4 * matrix.statistics().entries), &what)
}

impl Trial {
    pub(super) fn failed(candidate: Candidate, plan: Plan, error: &Error) -> Self {
        Self { candidate, plan: Some(plan), result: Err(error.into()) }
    }
}

impl Stopwatch for Workbench {
    fn problem(&self) -> &Problem {
        &self.problem
    }

    fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()))
    }

    fn overhead(&self, plan: &Plan) -> Duration {
        let lacking = Reference::length_for(plan).saturating_sub(self.reference.products);
        self.overhead + self.reference_product * lacking as u32
    }

    fn run(&mut self, candidate: &Candidate, time: Duration) -> Result<Trial> {
        let start = Instant::now();
        let load = LoadOptions { cpu_kernel: candidate.cpu_kernel.clone(), ..self.load.clone() };
        let kernel = Kernel::new(&self.problem.ell, self.problem.row_norm, &candidate.options)?;
        let mut operator = kernel.load_with(&self.matrix, &load)?;
        let loading = start.elapsed();

        let taken = operator.describe();
        self.device = taken.device;
        let products = Reference::length_for(&taken.plan);
        if let Some(powers) = &mut self.powers {
            powers.extend(&mut self.reference, products)?;
        }
        self.reference.extend_to(products)?;
        let start = Instant::now();
        let measured = operator.measure_until(&mut self.reference, time, self.deadline)?;
        self.overhead = loading + start.elapsed().saturating_sub(time);
        let timing = Timing {
            ms_per_product: measured.ms_per_product,
            load_seconds: loading.as_secs_f64(),
            resources: operator.resources()?,
        };
        let result = if measured.verified { Ok(timing) } else { Err(Fault::Wrong) };
        Ok(Trial { candidate: candidate.clone(), plan: Some(taken.plan), result })
    }
}
