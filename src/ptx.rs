//! `spmv ptx`

use spmv_runtime::{Arch, Backend, Ell};

use crate::common::{Console, Failure, KernelFlags, NormFlags, OutputFlag, Result, values};

/// Print the PTX of the product, as `spmv_kernel!` generates it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spmv ptx --ell 2^255-19 --row-norm 492 --arch sm_90")]
pub struct Args {
    #[arg(long, value_name = "L", value_parser = values::ell, help = values::ELL_HELP)]
    ell: Ell,
    #[command(flatten)]
    norm: NormFlags,
    /// The number of interleaved vectors in one product [default: 1, or that of --tuning]
    #[arg(long, value_name = "V")]
    vectors: Option<usize>,
    /// The oldest card that is to run it, from sm_70 to sm_121
    #[arg(long, default_value_t)]
    arch: Arch,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    kernel: KernelFlags,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let (mut options, load) =
        args.kernel.options_for(&args.ell, args.kernel.width(args.vectors))?;
    if load.backend == Backend::Cpu {
        let cause = "the CPU's kernels have no PTX: `spmv plan --backend cpu` describes them";
        return Err(Failure::Input(cause.into()));
    }
    options.arch = args.arch;
    let row_norm = args.norm.row_norm(&args.kernel, console)?;
    let kernel = args.kernel.generate(&args.ell, row_norm, options)?;
    Ok(args.output.check()?.write_with(|out| out.write_all(kernel.ptx().as_bytes()))?)
}
