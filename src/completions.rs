//! `spmv completions`

use clap::CommandFactory;
use clap_complete::Shell;
use spmv_runtime::Output;

use crate::{Cli, common::Result};

/// Print a script with which a shell completes this command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    spmv completions bash > ~/.local/share/bash-completion/completions/spmv")]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args) -> Result<()> {
    // The generator panics if a write fails, so it gets one that cannot.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "spmv", &mut script);
    Ok(Output::new("-")?.write_with(|out| out.write_all(&script))?)
}
