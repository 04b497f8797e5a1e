//! Runs the solver and keeps what it said.

use std::ops::ControlFlow;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spmv_runtime::{Ell, Kernel, Matrix};
use spmv_solver::{Count, Error, Event, Options, Phase, Problem, Solution, solve};

pub const LARGE: &str = "2^127-1";
pub const PRIMES: [&str; 3] = ["3", "65537", LARGE];

pub struct Run {
    pub result: Result<Solution, Error>,
    /// One to a line.
    pub notes: String,
    /// Products made in the sequence.
    pub products: u64,
}

pub fn ell(text: &str) -> Ell {
    text.parse().unwrap()
}

/// Empty `blocks` leave them to the solver.
pub fn options(count: Count, blocks: &str) -> Options {
    let mut options = Options::default();
    (options.count, options.load.threads) = (count, Some(1));
    options.blocks = (!blocks.is_empty()).then(|| blocks.parse().unwrap());
    options
}

pub fn run(prime: &str, problem: &Problem, options: &Options) -> Run {
    run_until(prime, problem, options, |_| false)
}

/// Asks the solver to stop at the first event of which `stops` holds.
pub fn run_until(
    prime: &str,
    problem: &Problem,
    options: &Options,
    mut stops: impl FnMut(&Event) -> bool + Send,
) -> Run {
    let kernel = Kernel::new(&ell(prime), 64, &Default::default()).unwrap();
    let (mut notes, mut made) = (String::new(), 0);
    let result = solve(&kernel, problem, options, &mut |event| {
        match event {
            Event::Note(note) => notes += &format!("{note}\n"),
            Event::Finished { phase: Phase::Sequence, products, .. } => made += products,
            _ => {}
        }
        if stops(event) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    Run { result, notes, products: made }
}

impl Run {
    #[track_caller]
    pub fn solution(self) -> Solution {
        self.result.unwrap_or_else(|error| panic!("{error}, after:\n{}", self.notes))
    }

    /// The number of vectors, where "no solution" counts as 0.
    #[track_caller]
    pub fn count(self) -> usize {
        if matches!(self.result, Err(Error::NoSolution(_))) { 0 } else { self.solution().count() }
    }

    #[track_caller]
    pub fn error(self) -> String {
        self.result.expect_err("the run should have failed").to_string()
    }
}

/// `weight` small entries a row, at random places.
pub fn random_matrix(rows: usize, columns: usize, weight: usize, seed: u64) -> Matrix {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut entry =
        |row| (row, rng.random_range(0..columns), [-2, -1, 1, 1][rng.random_range(0..4)]);
    let triples: Vec<_> = (0..rows * weight).map(|at| entry(at / weight)).collect();
    Matrix::from_triples(rows, columns, triples).unwrap()
}
