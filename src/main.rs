//! The `spmv` command.

mod apply;
mod bench;
mod chart;
mod common;
mod completions;
mod convert;
mod forecast;
mod generate;
mod info;
mod kernels;
mod plan;
mod ptx;
mod report;
mod selftest;
mod solve;
mod tune;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand, error::ErrorKind};

use common::{Console, Failure, GlobalFlags, Result};

/// Exact sparse linear algebra modulo a large prime, on GPUs and CPUs.
#[derive(Parser)]
#[command(name = "spmv", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: GlobalFlags,
}

const AFTER_HELP: &str = "\
Example:
  spmv solve --matrix samples/p30.sparse.bin --sm samples/p30.sm --output x.txt

Exit status: 0 done, 1 the answer is no, 2 bad input or usage, 3 the machine failed.";

#[derive(Subcommand)]
enum Command {
    Info(info::Args),
    Plan(plan::Args),
    Ptx(ptx::Args),
    Apply(apply::Args),
    Bench(bench::Args),
    Solve(solve::Args),
    Verify(verify::Args),
    Tune(tune::Args),
    Kernels(kernels::Args),
    Selftest(selftest::Args),
    Convert(convert::Args),
    Generate(generate::Args),
    Completions(completions::Args),
}

fn run(command: Command, console: &Console) -> Result<()> {
    match command {
        Command::Info(args) => info::run(args, console),
        Command::Plan(args) => plan::run(args, console),
        Command::Ptx(args) => ptx::run(args, console),
        Command::Apply(args) => apply::run(args, console),
        Command::Bench(args) => bench::run(args, console),
        Command::Solve(args) => solve::run(args, console),
        Command::Verify(args) => verify::run(args, console),
        Command::Tune(args) => tune::run(args, console),
        Command::Kernels(args) => kernels::run(args),
        Command::Selftest(args) => selftest::run(args, console),
        Command::Convert(args) => convert::run(args, console),
        Command::Generate(args) => generate::run(args, console),
        Command::Completions(args) => completions::run(args),
    }
}

/// A wrong value is reported like any other bad input, in one line.
fn parse() -> Result<Cli> {
    Cli::try_parse().map_err(|error| {
        if error.kind() != ErrorKind::ValueValidation {
            error.exit();
        }
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Failure::Input(cause.trim_end().into())
    })
}

fn main() -> ExitCode {
    common::exit_status(parse().and_then(|Cli { command, global }| run(command, &global.start()?)))
}
