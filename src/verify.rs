//! `spmv verify`

use std::path::PathBuf;

use clap::ValueHint;
use spmv_runtime::{Output, Vectors};
use spmv_solver::{Error, verify};

use crate::common::{Console, Failure, ProblemFlags, Result, Statement};

/// Check a solution by plain big-integer arithmetic, with no kernel
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    spmv verify --matrix samples/p30.sparse.bin --sm samples/p30.sm --solution samples/p30.solution.txt")]
pub struct Args {
    #[command(flatten)]
    problem: ProblemFlags,
    /// The vectors: a line for each unknown, with a decimal for each vector
    #[arg(long, value_name = "X", value_hint = ValueHint::FilePath)]
    solution: PathBuf,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let Statement { ell, problem, .. } = args.problem.open(Some(&args.solution), console)?;
    let solution = Vectors::open(&args.solution, &ell, problem.unknowns())?;
    let phase = console.wait("verifying");
    verify(&problem, &solution).map_err(|error| match error {
        Error::Invalid(cause) => Failure::Input(format!("{}: {cause}", args.solution.display())),
        error => error.into(),
    })?;
    drop(phase);
    let (count, unknowns) = (solution.width(), solution.len());
    let plural = if count == 1 { "" } else { "s" };
    Ok(Output::new("-")?.write_with(|out| {
        writeln!(out, "verified: {count} vector{plural} of {unknowns} coordinates")
    })?)
}
