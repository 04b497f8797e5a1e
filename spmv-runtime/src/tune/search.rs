//! The search for the fastest candidate: a descent along one axis after another, from each kind of
//! kernel that comes close to the best.

use std::time::{Duration, Instant};

use ptx_templates::{Arithmetic, Plan, Tuning};

use super::{
    Candidate, Fault, Trial, Workbench,
    space::{Space, same_family},
    workbench::Stopwatch,
};
use crate::{Backend, Error, error::Result};

/// A gain counts from this ratio on. Less is within the noise.
const GAIN: f64 = 1.01;
/// A family gets a descent of its own if its best time is within this ratio of the best of all.
const CLOSE: f64 = 1.15;
/// The budget over the time for which a candidate is timed. A CPU's times scatter more.
const GPU_SLOTS: u32 = 600;
const CPU_SLOTS: u32 = 120;
/// The finalists are timed again for this many slots: the least of many noisy times is too low.
const FINAL_SLOTS: u32 = 4;
const MOST_FINALS: usize = 5;

/// What a search found.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// In the order in which they were tried. The first is the untuned default.
    pub trials: Vec<Trial>,
    /// The index of the winner.
    pub best: usize,
    /// The index of the fastest in RNS, if any ran.
    pub best_rns: Option<usize>,
    /// Whether every candidate that the search came to had its turn within the budget.
    pub complete: bool,
}

impl Outcome {
    /// The content of the tuning file.
    pub fn tuning(&self, device: &str) -> Tuning {
        let best = &self.trials[self.best];
        let (plan, ms) = best.plan.as_ref().zip(best.ms()).expect("only a timed trial can win");
        let Candidate { options, cpu_kernel } = &best.candidate;
        Tuning::new(device, plan, (options, cpu_kernel.as_deref()), ms)
    }
}

/// Searches until `budget` after `start`, and calls `progress` after each trial.
///
/// What `given` sets is kept, and so is its kernel if `kernel_is_given`. With the rest left to the
/// defaults it is timed first, however short the budget.
pub fn tune(
    workbench: &mut Workbench,
    (given, kernel_is_given): (&Candidate, bool),
    (start, budget): (Instant, Duration),
    progress: &mut dyn FnMut(&Trial),
) -> Result<Outcome> {
    workbench.deadline = start.checked_add(budget);
    let problem = workbench.problem().clone();
    search(workbench, &Space { problem, given: given.clone(), kernel_is_given }, budget, progress)
}

pub(super) fn search(
    stopwatch: &mut dyn Stopwatch,
    space: &Space,
    budget: Duration,
    progress: &mut dyn FnMut(&Trial),
) -> Result<Outcome> {
    let slots = if space.problem.backend == Backend::Cuda { GPU_SLOTS } else { CPU_SLOTS };
    // Beyond a second a longer timing is no more exact.
    let slot = (budget / slots).min(Duration::from_secs(1));
    let default = stopwatch.run(&space.problem.resolve(&space.given)?.0, slot)?;
    progress(&default);
    let mut search =
        Search { stopwatch, space, slot, progress, trials: vec![default], complete: true };
    search.explore();
    search.decide()
}

struct Search<'a> {
    stopwatch: &'a mut dyn Stopwatch,
    space: &'a Space,
    slot: Duration,
    progress: &'a mut dyn FnMut(&Trial),
    trials: Vec<Trial>,
    complete: bool,
}

fn is_rns(candidate: &Candidate) -> bool {
    candidate.options.arithmetic == Some(Arithmetic::Rns)
}

impl Search<'_> {
    /// The likeliest gains come first, since the budget may end at any point.
    fn explore(&mut self) {
        let (space, mut descended) = (self.space, Vec::new());
        let arithmetics = space.arithmetics();
        for &arithmetic in &arithmetics {
            self.try_all(space.kernels(arithmetic).into_iter().take(1));
        }
        self.try_all(space.kernels(arithmetics[0]).into_iter().take(2));
        for &arithmetic in &arithmetics {
            self.try_all(space.plans(&space.given, arithmetic));
        }
        self.descend_from_contenders(&mut descended);

        let leading = self.fastest(|_| true).and_then(|at| self.candidate(at).options.arithmetic);
        for arithmetic in leading.into_iter().chain([arithmetics[0]]) {
            self.try_all(space.kernels(arithmetic));
        }
        self.descend_from_contenders(&mut descended);
    }

    /// The fastest in RNS is a contender in any case, since the default is judged against it.
    fn descend_from_contenders(&mut self, descended: &mut Vec<Candidate>) {
        loop {
            let is_new = |candidate: &Candidate| {
                !descended.iter().any(|earlier| same_family(earlier, candidate))
            };
            let limit = self.fastest(|_| true).map_or(0.0, |best| CLOSE * self.ms(best));
            let close = self.fastest(is_new).filter(|&at| self.ms(at) <= limit);
            let rns = self.fastest(is_rns).filter(|&at| is_new(self.candidate(at)));
            let Some(start) = close.or(rns) else { return };
            descended.push(self.candidate(start).clone());
            let end = self.descend(start);
            // A launch shape that suits one arithmetic is likely to suit the other.
            let found = self.candidate(end).clone();
            for arithmetic in self.space.arithmetics() {
                self.try_all(self.space.plans(&found, arithmetic).into_iter().take(1));
            }
        }
    }

    /// Moves along each axis in turn until none gains, and returns where that ends.
    fn descend(&mut self, mut at: usize) -> usize {
        let plans = |space: &Space, around: &Candidate| {
            space.plans(around, around.options.arithmetic.unwrap_or(Arithmetic::Rns))
        };
        loop {
            let before = at;
            for axis in [Space::hot_columns, Space::blocks, Space::relatives, plans] {
                let around = self.candidate(at).clone();
                self.try_all(axis(self.space, &around));
                let best = self.fastest(|candidate| same_family(candidate, &around));
                at = best.filter(|&best| GAIN * self.ms(best) < self.ms(at)).unwrap_or(at);
            }
            if at == before {
                return at;
            }
        }
    }

    fn try_all(&mut self, candidates: impl IntoIterator<Item = Candidate>) {
        for candidate in candidates {
            let Ok((candidate, plan)) = self.space.problem.resolve(&candidate) else { continue };
            if self.trials.iter().any(|trial| trial.candidate == candidate) {
                continue;
            }
            let finals: Duration = self.finalists().iter().map(|&at| self.final_cost(at)).sum();
            if self.stopwatch.overhead(&plan) + self.slot + finals > self.stopwatch.time_left() {
                self.complete = false;
                continue;
            }
            let trial = self.run(candidate, plan, self.slot);
            self.trials.push(trial);
        }
    }

    fn run(&mut self, candidate: Candidate, plan: Plan, time: Duration) -> Trial {
        let trial = self.stopwatch.run(&candidate, time);
        let trial = trial.unwrap_or_else(|error| Trial::failed(candidate, plan, &error));
        (self.progress)(&trial);
        trial
    }

    /// The default, the fastest in RNS and the fastest of all, each once.
    fn finalists(&self) -> Vec<usize> {
        let mut finalists = vec![0];
        for at in [self.fastest(is_rns), self.fastest(|_| true)].into_iter().flatten() {
            if !finalists.contains(&at) {
                finalists.push(at);
            }
        }
        finalists.retain(|&at| self.trials[at].ms().is_some());
        finalists
    }

    fn final_cost(&self, at: usize) -> Duration {
        let overhead = self.trials[at].plan.as_ref().map(|plan| self.stopwatch.overhead(plan));
        overhead.unwrap_or_default() + FINAL_SLOTS * self.slot
    }

    fn decide(mut self) -> Result<Outcome> {
        // One that falls behind leaves its place to the next.
        let mut confirmed = Vec::new();
        while self.trials.len() > 1 && confirmed.len() < MOST_FINALS {
            let is_due = |at: &usize| {
                !confirmed.contains(at) && self.final_cost(*at) <= self.stopwatch.time_left()
            };
            let Some(at) = self.finalists().into_iter().find(is_due) else { break };
            let Trial { candidate, plan: Some(plan), .. } = self.trials[at].clone() else { break };
            self.trials[at] = self.run(candidate, plan, FINAL_SLOTS * self.slot);
            confirmed.push(at);
        }
        let finalists = self.finalists();
        // The default comes first, and stays unless another one clearly gains.
        let winner = |among: &mut dyn Iterator<Item = usize>| {
            let handicapped = |&at: &usize| self.ms(at) * if at == 0 { 1.0 } else { GAIN };
            among.min_by(|a, b| handicapped(a).total_cmp(&handicapped(b)))
        };
        let Some(best) = winner(&mut finalists.iter().copied()) else {
            let cause = self.trials[0].result.as_ref().err().unwrap_or(&Fault::Wrong);
            return Err(Error::Device(format!(
                "no candidate worked, not even the default: {cause}: run `spmv selftest`"
            )));
        };
        let best_rns = winner(&mut finalists.into_iter().filter(|&at| is_rns(self.candidate(at))));
        Ok(Outcome { trials: self.trials, best, best_rns, complete: self.complete })
    }

    fn fastest(&self, admits: impl Fn(&Candidate) -> bool) -> Option<usize> {
        let timed = |&at: &usize| self.trials[at].ms().is_some() && admits(self.candidate(at));
        (0..self.trials.len()).filter(timed).min_by(|&a, &b| self.ms(a).total_cmp(&self.ms(b)))
    }

    fn candidate(&self, at: usize) -> &Candidate {
        &self.trials[at].candidate
    }

    fn ms(&self, at: usize) -> f64 {
        self.trials[at].ms().unwrap_or(f64::INFINITY)
    }
}
