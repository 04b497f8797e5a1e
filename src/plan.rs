//! `spmv plan`

use serde_json::json;
use spmv_runtime::{Backend, Ell};

use crate::{
    common::{Console, Failure, KernelFlags, NormFlags, OutputFlag, Result, values},
    forecast,
};

/// Stands for l in an estimate that names none.
const SOME_ELL: &str = "2^255-19";
const ASSUMED: &str = "without --ell, this assumes a prime of 255 bits";

/// Explain the moduli, the reduction and the bound that are chosen for a prime
///
/// This is the GPU's plan, whatever this machine has, unless `--backend cpu` is given. With
/// `--gpus`, it estimates the time, memory and traffic of a solve.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  spmv plan --ell 2^255-19 --row-norm 492\n  \
    spmv plan --ell 2^255-19 --rows 3600000 --weight 100 --gpus 8")]
pub struct Args {
    #[arg(long, value_name = "L", value_parser = values::ell, help = values::ELL_HELP)]
    #[arg(required_unless_present = "gpus")]
    ell: Option<Ell>,
    #[command(flatten)]
    norm: NormFlags,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    kernel: KernelFlags,
    #[command(flatten)]
    solve: forecast::Flags,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let ell = args.ell.map_or_else(|| SOME_ELL.parse().inspect(|_| console.note(ASSUMED)), Ok)?;
    let (options, load) = args.kernel.options_for(&ell, args.kernel.width(None))?;
    let solve = match args.solve.gpus {
        Some(_) if load.backend == Backend::Cpu => {
            return Err(Failure::Input("--gpus estimates a solve on GPUs, not on the CPU".into()));
        }
        Some(gpus) => {
            let matrix = args.norm.statistics(console)?.or(args.solve.imagined());
            let lacking = || Failure::Input("--gpus needs --matrix, or --rows and --weight".into());
            Some((gpus, matrix.ok_or_else(lacking)?))
        }
        None => None,
    };
    let row_norm = match solve {
        Some((_, matrix)) => matrix.row_norm,
        None => args.norm.row_norm(&args.kernel, console)?,
    };
    let kernel = args.kernel.generate(&ell, row_norm, options)?;
    let plan = match load.backend {
        Backend::Cpu => kernel.cpu_plan(load.cpu_kernel.as_deref())?,
        _ => kernel.plan(),
    };
    let estimate =
        solve.map(|(gpus, matrix)| args.solve.estimate(gpus, &plan, matrix)).transpose()?;
    if !args.json {
        return args.output.print(estimate.map_or_else(|| plan.to_string(), |it| it.text()));
    }
    let mut report = json!({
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
    estimate.inspect(|estimate| report["solve"] = estimate.json());
    args.output.print(format_args!("{report:#}"))
}
