//! `spmv selftest`

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use spmv_runtime::{
    Backend, Error, Output,
    selftest::{self, Trial},
};

use crate::common::{Console, Failure, Result, values};

/// Check every kernel on this machine's hardware against big-integer arithmetic
///
/// Each kernel runs with both reductions and in multi-precision, for primes of 2 to 1024 bits, on
/// rows and values at the edges of its bounds.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spmv selftest --backend cpu")]
pub struct Args {
    /// Check only this back end
    #[arg(long, value_name = "B", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = values::backend())]
    backend: Backend,
    /// Check only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// Which GPU, as CUDA counts them
    #[arg(long, value_name = "D", default_value_t = 0)]
    device: usize,
    /// Give every kernel every prime, where all but the default get a third of them, and take a
    /// matrix whose vectors outgrow a GPU's L2
    #[arg(long)]
    full: bool,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let (trials, mut lines) = choose(&args)?;
    let (phase, done) =
        (console.phase("checking", 0, trials.len() as u64, "trials"), AtomicU64::new(0));
    let outcomes = trials.par_iter().with_max_len(1).map(|trial| {
        let outcome = trial.run();
        phase.set(done.fetch_add(1, Ordering::Relaxed) + 1);
        (trial, outcome)
    });
    let outcomes: Vec<_> = outcomes.collect();
    drop(phase);

    let mut failed = 0;
    for group in outcomes.chunk_by(|a, b| a.0.name == b.0.name) {
        let (first, before) = (group[0].0, failed);
        for (trial, outcome) in group {
            if let Err(error) = outcome {
                lines.push(format!("FAILED   {trial}: {error}"));
                failed += 1;
            }
        }
        if failed == before {
            let (name, backend) = (&first.name, first.load.backend);
            lines.push(format!("ok       {name} ({backend}), {} trials", group.len()));
        }
    }
    lines.push(format!("{} passed, {failed} failed", trials.len() - failed));
    Output::new("-")?
        .write_with(|out| lines.iter().try_for_each(|line| writeln!(out, "{line}")))?;
    match failed {
        0 => Ok(()),
        _ => Err(Failure::Machine("the self-test failed: do not trust these kernels here".into())),
    }
}

/// The trials to run, and a line for each thing that cannot run here.
fn choose(args: &Args) -> Result<(Vec<Trial>, Vec<String>)> {
    let sparsity = if args.full || args.kernel.is_some() { 1 } else { 3 };
    let (mut trials, mut skipped) = (Vec::new(), Vec::new());
    if args.backend != Backend::Cpu {
        match Backend::Cuda.kernels() {
            Err(error @ Error::NoGpu(_)) if args.backend == Backend::Auto => {
                skipped.push(format!("skipped  cuda: {error}"));
            }
            found => trials = found.and_then(|_| selftest::trials(Backend::Cuda, sparsity))?,
        }
    }
    if args.backend != Backend::Cuda {
        trials.extend(selftest::trials(Backend::Cpu, sparsity)?);
        let lacking =
            |name| format!("skipped  {name} (cpu): this processor lacks its instructions");
        skipped.extend(selftest::missing_cpu_kernels().into_iter().map(lacking));
    }
    for trial in &mut trials {
        trial.load.device = args.device;
        trial.large_rows =
            trial.large_rows.map(|rows| if args.full { selftest::ROWS_BEYOND_L2 } else { rows });
    }
    let Some(name) = &args.kernel else { return Ok((trials, skipped)) };
    trials.retain(|trial| trial.name == *name);
    if trials.is_empty() {
        let known = args.backend.kernels()?.join(", ");
        return Err(Failure::Input(format!("no kernel `{name}` runs here: use one of {known}")));
    }
    Ok((trials, Vec::new()))
}
