//! `spmv plan`

use serde_json::json;
use spmv_runtime::{Backend, Ell};

use crate::common::{Console, KernelFlags, NormFlags, OutputFlag, Result, values};

/// Explain the moduli, the reduction and the bound that are chosen for a prime
///
/// This is the GPU's plan, whatever this machine has, unless `--backend cpu` is given.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spmv plan --ell 2^255-19 --row-norm 492")]
pub struct Args {
    #[arg(long, value_name = "L", value_parser = values::ell, help = values::ELL_HELP)]
    ell: Ell,
    #[command(flatten)]
    norm: NormFlags,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    kernel: KernelFlags,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let (options, load) = args.kernel.options_for(&args.ell, args.kernel.width(None))?;
    let row_norm = args.norm.row_norm(&args.kernel, console)?;
    let kernel = args.kernel.generate(&args.ell, row_norm, options)?;
    let plan = match load.backend {
        Backend::Cpu => kernel.cpu_plan(load.cpu_kernel.as_deref())?,
        _ => kernel.plan(),
    };
    if !args.json {
        return args.output.print(plan);
    }
    let report = json!({
        "ell": plan.ell().to_string(),
        "ell_bits": plan.ell().bits(),
        "row_norm": plan.row_norm(),
        "admitted_row_norm": plan.admitted_row_norm(),
        "arithmetic": plan.arithmetic(),
        "n": plan.n(),
        "moduli": plan.moduli().iter().map(u64::to_string).collect::<Vec<_>>(),
        "reduction": plan.reduction(),
        "products_per_reduction": plan.products_per_reduction(),
    });
    args.output.print(format_args!("{report:#}"))
}
