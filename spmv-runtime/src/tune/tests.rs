//! The search on a model of a card, whose best candidate is known, and the workbench on the CPU.

use std::{collections::BTreeSet, time::Duration};

use super::{candidate::Problem, search::search, space::Space, workbench::Stopwatch, *};
use crate::{
    Arithmetic, Backend, Ell, Error, Format, Kernel, LoadOptions, Matrix, Options, Plan, Reduction,
    Tuning, error::Result, selftest::ELLS,
};

const LOADING: Duration = Duration::from_millis(500);
const ROW_NORM: u64 = 492;

type Cost<'a> = &'a dyn Fn(&Options, &Plan) -> std::result::Result<f64, Fault>;

/// A card on which a candidate costs what a formula says, and whose clock only trials advance.
struct Model<'a> {
    problem: Problem,
    cost: Cost<'a>,
    time_left: Duration,
}

impl Stopwatch for Model<'_> {
    fn problem(&self) -> &Problem {
        &self.problem
    }

    fn time_left(&self) -> Duration {
        self.time_left
    }

    fn overhead(&self, _: &Plan) -> Duration {
        LOADING
    }

    fn run(&mut self, candidate: &Candidate, time: Duration) -> Result<Trial> {
        self.time_left = self.time_left.checked_sub(LOADING + time).expect("the budget holds");
        let options = &candidate.options;
        let plan = Plan::new(&self.problem.ell, ROW_NORM, options)?;
        let timing = |ms_per_product| Timing { ms_per_product, load_seconds: 0.5, resources: None };
        let result = (self.cost)(options, &plan).map(timing);
        Ok(Trial { candidate: candidate.clone(), plan: Some(plan), result })
    }
}

fn l619() -> Ell {
    ELLS[4].parse().unwrap()
}

fn search_with(given: Options, seconds: u64, cost: Cost) -> Result<Outcome> {
    let problem = Problem { backend: Backend::Cuda, ell: l619(), row_norm: ROW_NORM };
    let budget = Duration::from_secs(seconds);
    let mut model = Model { problem: problem.clone(), cost, time_left: budget };
    let kernel_is_given = given.kernel != Format::Sliced;
    let given = Candidate { options: given, cpu_kernel: None };
    search(&mut model, &Space { problem, given, kernel_is_given }, budget, &mut |_| {})
}

fn search_freely(cost: Cost) -> Outcome {
    search_with(Options::default(), 60, cost).unwrap()
}

/// 1 for what a model likes, and else `factor`.
fn unless(liked: bool, factor: f64) -> f64 {
    if liked { 1.0 } else { factor }
}

/// Likes `sliced` in multi-precision with a spare word, 768 threads and 96 KiB.
fn separable(options: &Options, plan: &Plan) -> std::result::Result<f64, Fault> {
    Ok(unless(options.kernel == Format::Sliced, 2.0)
        * unless(plan.arithmetic() == Arithmetic::Mp, 1.05)
        * unless(plan.n() == 5, 1.04)
        * unless(options.block_threads == Some(768), 1.1)
        * unless(options.hot_bytes == Some(96 << 10), 1.2))
}

#[test]
fn the_search_finds_the_best_along_every_axis() {
    let outcome = search_freely(&separable);
    assert!(outcome.complete);
    assert_eq!(outcome.trials[outcome.best].ms(), Some(1.0));
    assert_eq!(outcome.trials[outcome.best_rns.unwrap()].ms(), Some(1.05));
    assert_eq!(outcome.trials[0].ms(), Some(1.05 * 1.04 * 1.1 * 1.2));

    let distinct: BTreeSet<_> =
        outcome.trials.iter().map(|trial| format!("{:?}", trial.candidate)).collect();
    assert_eq!(distinct.len(), outcome.trials.len());
    let kernels: BTreeSet<_> = outcome.trials.iter().map(|t| t.candidate.kernel()).collect();
    assert_eq!(kernels.len(), 7, "one of each kind: {kernels:?}");

    let mut options = Options::default();
    let tuning = Tuning::from_json(&outcome.tuning("model").to_json()).unwrap();
    tuning.apply(&l619(), &mut options).unwrap();
    assert_eq!(options, outcome.trials[outcome.best].candidate.options);
}

#[test]
fn another_format_wins_through_a_relative_and_its_own_launch_shape() {
    let outcome = search_freely(&|options, _| {
        Ok(match options.kernel {
            Format::Slcoo(sigma) => {
                unless(sigma == 4, 1.2) * unless(options.block_threads == Some(128), 1.2)
            }
            Format::Sliced => 1.3,
            _ => 2.0,
        })
    });
    let best = outcome.trials[outcome.best].candidate.options;
    assert_eq!((best.kernel, best.block_threads), (Format::Slcoo(4), Some(128)));
}

#[test]
fn the_default_stays_unless_the_gain_is_clear() {
    let outcome = search_freely(&|options, _| Ok(unless(options.hot_bytes == Some(0), 1.005)));
    assert_eq!((outcome.best, outcome.best_rns), (0, Some(0)));
}

#[test]
fn a_lucky_time_does_not_survive_the_final() {
    let luck = std::cell::Cell::new(true);
    let outcome = search_freely(&|options, _| {
        let lucky = options.kernel == Format::EllR && luck.replace(false);
        Ok(if lucky { 0.5 } else { unless(options.kernel == Format::Sliced, 2.0) })
    });
    assert!(!luck.get());
    assert_eq!(outcome.best, 0);
}

#[test]
fn a_wrong_candidate_never_wins() {
    let outcome = search_freely(&|options, plan| match plan.arithmetic() {
        Arithmetic::Mp => Err(Fault::Wrong),
        _ => separable(options, plan),
    });
    assert_eq!(outcome.trials[outcome.best].ms(), Some(1.05));
    assert!(outcome.trials.iter().any(|trial| matches!(trial.result, Err(Fault::Wrong))));
    let all_wrong = search_with(Options::default(), 60, &|_, _| Err(Fault::Wrong));
    assert!(matches!(all_wrong, Err(Error::Device(_))));
}

#[test]
fn any_budget_holds_and_more_of_it_is_never_worse() {
    let mut previous = f64::INFINITY;
    for seconds in [1, 2, 4, 8, 16] {
        let outcome = search_with(Options::default(), seconds, &separable).unwrap();
        let ms = outcome.trials[outcome.best].ms().unwrap();
        assert!(!outcome.complete && ms <= previous, "{seconds} s");
        previous = ms;
    }
    assert_eq!(previous, 1.0);
}

#[test]
fn what_is_given_stays() {
    let mut given = Options::default();
    (given.reduction, given.n, given.hot_bytes) = (Some(Reduction::Bernstein), Some(6), Some(1000));
    let outcome = search_with(given, 60, &separable).unwrap();
    assert_eq!(outcome.trials[outcome.best].candidate.options.block_threads, Some(768));
    for Trial { candidate: Candidate { options, .. }, .. } in outcome.trials {
        assert_eq!((options.reduction, options.n), (given.reduction, given.n));
        assert_eq!(options.hot_bytes, given.hot_bytes);
    }

    let mut given = Options::default();
    (given.kernel, given.block_threads) = (Format::Slcoo(2), Some(64));
    for Trial { candidate, .. } in search_with(given, 60, &separable).unwrap().trials {
        assert_eq!(candidate.kernel(), "slcoo-2");
        assert_eq!(candidate.options.block_threads, Some(64));
    }
}

#[test]
fn the_gpu_tables_have_every_kernel_in_the_papers_basis() {
    let entries = tables(Backend::Cuda, &Options::default());
    for format in Format::all() {
        assert!(entries.iter().any(|entry| entry.candidate.options.kernel == format), "{format}");
    }
    assert_eq!(entries.iter().filter(|entry| entry.paper_ms.is_some()).count(), 2 + 4 + 4 + 2 + 6);
    for Entry { candidate, paper_ms, .. } in entries {
        let plan = Kernel::new(&l619(), ROW_NORM, &candidate.options).unwrap().plan();
        if paper_ms.is_some() {
            let expected = if plan.arithmetic() == Arithmetic::Mp { 4 } else { 5 };
            assert_eq!((plan.n(), plan.products_per_reduction()), (expected, 4), "{candidate:?}");
        }
    }
}

#[test]
fn the_primes_of_a_sweep_are_the_largest_of_their_size() {
    for (bits, prime) in [(2, "3"), (64, "2^64-59"), (127, "2^127-1"), (255, "2^255-19")] {
        assert_eq!(prime_of_size(bits).unwrap(), prime.parse().unwrap());
    }
    assert!(prime_of_size(1).is_err() && prime_of_size(1025).is_err());
}

#[test]
fn a_workbench_times_a_candidate_once_under_any_spelling() {
    let matrix = Matrix::from_triples(3, 2, [(0, 0, 5), (1, 1, -7), (2, 0, 1)]).unwrap();
    let target = Target::new(&LoadOptions { backend: Backend::Cpu, ..Default::default() }).unwrap();
    let mut workbench = Workbench::new(&target, &matrix, &l619(), 1).unwrap();
    let [rns, _] = arithmetics(&Candidate::default());
    let mut first = workbench.trial(&rns, Duration::ZERO, []);
    assert!(first.ms().is_some());

    first.result = Err(Fault::Wrong);
    let tight = rns.with(|options| options.reduction = Some(Reduction::Tight));
    assert!(workbench.trial(&tight, Duration::ZERO, [&first]).ms().is_none());
    let roomier = tight.with(|options| options.n = Some(5));
    assert!(workbench.trial(&roomier, Duration::ZERO, [&first]).ms().is_some());
    let too_small = workbench.trial(&rns.with(|options| options.n = Some(1)), Duration::ZERO, []);
    assert!(matches!(too_small.result, Err(Fault::Unfit(_))));
}
