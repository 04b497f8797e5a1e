//! `spmv kernels`

use spmv_runtime::{Backend, Output};

use crate::common::{Result, values};

/// List the names that --kernel takes and that can run here, the default first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spmv kernels --backend cpu")]
pub struct Args {
    /// List only those of this back end
    #[arg(long, value_name = "B", default_value = "auto", ignore_case = true)]
    #[arg(value_parser = values::backend())]
    backend: Backend,
}

pub fn run(args: Args) -> Result<()> {
    let names = args.backend.kernels()?;
    Ok(Output::new("-")?
        .write_with(|out| names.iter().try_for_each(|name| writeln!(out, "{name}")))?)
}
