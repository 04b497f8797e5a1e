//! `spmv solve`

use std::{path::PathBuf, time::Duration};

use clap::ValueHint;
use spmv_runtime::LoadOptions;
use spmv_solver::{Blocks, Count, Error, Options, Solution, solve};

use crate::common::{
    Console, Failure, KernelFlags, OutputFlag, ProblemFlags, Result, Statement, Watch,
    cluster::{self, ClusterFlags},
    values,
};

/// Find kernel vectors of a matrix, or solve A x = b, by block Wiedemann
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spmv solve --matrix samples/p30.sparse.bin --sm samples/p30.sm --output x.txt\n  \
    spmv solve --ell 2^127-1 --matrix samples/p30.sparse.bin --left --count all --workdir run")]
pub struct Args {
    #[command(flatten)]
    problem: ProblemFlags,
    /// How many independent kernel vectors; all gives a basis
    #[arg(long, value_name = "C|all", default_value = "1", conflicts_with = "rhs")]
    count: Count,
    /// M projections of N vectors; 1,1 is plain Wiedemann [default: the fastest that fit]
    #[arg(long, value_name = "M,N")]
    block: Option<Blocks>,
    /// Keep checkpoints in this folder, and resume from them
    #[arg(long, value_name = "D", value_hint = ValueHint::DirPath)]
    workdir: Option<PathBuf>,
    /// Seconds between checkpoints [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds, requires = "workdir")]
    checkpoint_every: Option<Duration>,
    /// The source of every random choice [default: the folder's, else 0]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// A cap on the host's memory, such as 16G [default: what is free]
    #[arg(long, value_name = "BYTES", value_parser = values::bytes)]
    memory: Option<u64>,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    kernel: KernelFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    run_if(args, console, |_, _| Ok(()))
}

/// Writes the solution only if `accept` has nothing against it.
pub fn run_if(
    args: Args,
    console: &Console,
    accept: impl FnOnce(&Statement, &Solution) -> Result<()>,
) -> Result<()> {
    let (flags, load) = (args.cluster.clone(), args.kernel.options().map(|options| options.1));
    let task = format!("{:?}", (&args.problem, &args.output.output, &args.workdir));
    flags.run(load, &task, args.workdir.is_some(), |load| lead(args, load, console, accept))
}

/// The work of the only process, or of a cluster's first rank.
fn lead(
    args: Args,
    load: LoadOptions,
    console: &Console,
    accept: impl FnOnce(&Statement, &Solution) -> Result<()>,
) -> Result<()> {
    if let Some(folder) = &args.workdir {
        // The output may lie in it. If this fails, the solver says why.
        let _ = std::fs::create_dir_all(folder);
    }
    let output = args.output.check()?;
    let statement = match &load.cluster {
        Some(cluster) if cluster.split() > 1 => args.problem.stream(console)?,
        _ => args.problem.open(None, console)?,
    };
    let (plan, _) = args.kernel.options_for(&statement.ell, args.kernel.width(None))?;
    let kernel =
        args.kernel.generate(&statement.ell, statement.matrix.statistics().row_norm, plan)?;
    cluster::announce(&load, &statement.matrix, args.block, console);
    let mut options = Options::default();
    (options.count, options.blocks, options.seed) = (args.count, args.block, args.seed);
    (options.memory, options.workdir, options.load) = (args.memory, args.workdir, load);
    options.checkpoint_every = args.checkpoint_every.unwrap_or(options.checkpoint_every);

    let mut watch = Watch::new(console, options.workdir.is_some())?;
    let result = solve(&kernel, &statement.problem, &options, &mut |event| watch.observe(event));
    if matches!(result, Ok(_) | Err(Error::NoSolution(_))) {
        watch.summarise();
        cluster::report(&options.load, console)?;
    }
    let solution = result.map_err(|error| match (error, &options.workdir) {
        (Error::Stopped, Some(folder)) => Failure::Signal(
            watch.signal(),
            format!(
                "stopped: the same command resumes from the checkpoint in {}",
                folder.display()
            ),
        ),
        (error, _) => error.into(),
    })?;
    drop(watch);

    let found = solution.count();
    match args.count {
        Count::AtMost(asked) if asked <= found => {}
        Count::AtMost(asked) => console.note(format_args!(
            "the kernel has dimension {found}, so there are fewer vectors than the {asked} asked for"
        )),
        _ => console.note(format_args!("the kernel has dimension {found}")),
    }
    accept(&statement, &solution)?;
    Ok(output.write_with(|out| solution.write(out))?)
}
