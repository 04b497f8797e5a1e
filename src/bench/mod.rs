//! `spmv bench`

mod all;
mod one;
mod sweep;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use clap::ValueHint;
use serde_json::json;
use spmv_runtime::Ell;

use crate::{
    chart,
    common::{Console, Failure, KernelFlags, MatrixFlag, OutputFlag, Result, values},
    report::{self, Row, Setting},
};

/// Time chained products, and check them against plain arithmetic
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    spmv bench --ell 2^255-19 --matrix samples/p45.sparse.bin --vectors 4\n  \
    spmv bench --ell 2^255-19 --matrix samples/p45.sparse.bin --all --chart kernels.svg\n  \
    spmv bench --ell-bits 100:1000:300 --matrix samples/p45.sparse.bin --chart sizes.svg")]
#[command(group = clap::ArgGroup::new("comparison").args(["all", "ell_bits"]))]
pub struct Args {
    #[arg(long, value_name = "L", value_parser = values::ell, help = values::ELL_HELP)]
    #[arg(required_unless_present = "ell_bits")]
    ell: Option<Ell>,
    #[command(flatten)]
    matrix: MatrixFlag,
    /// Compare the back end's kernels, in the paper's tables
    #[arg(long, conflicts_with_all = ["kernel", "arithmetic", "block_threads", "hot_bytes"])]
    all: bool,
    /// Compare RNS with multi-precision for these sizes of l, such as 127,217 or 100:1000:50
    #[arg(long, value_name = "BITS", value_parser = sweep::sizes)]
    #[arg(conflicts_with_all = ["ell", "n", "tuning"])]
    ell_bits: Option<sweep::Sizes>,
    /// The number of vectors in one product [default: 1, or that of --tuning]
    #[arg(long, value_name = "V", value_parser = values::count::<1024>)]
    vectors: Option<usize>,
    /// Multiply by the transpose
    #[arg(long)]
    transpose: bool,
    /// About how long to time a kernel for [default: 1, or 0.2 in a comparison]
    #[arg(long, value_name = "S", value_parser = values::seconds)]
    seconds: Option<Duration>,
    /// Print the result as JSON. The table of a comparison then becomes a note
    #[arg(long)]
    json: bool,
    /// Draw the comparison into this SVG file
    #[arg(long, visible_alias = "plot", value_name = "FILE", value_hint = ValueHint::FilePath)]
    #[arg(requires = "comparison")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    kernel: KernelFlags,
}

impl Args {
    fn width(&self) -> usize {
        self.kernel.width(self.vectors)
    }

    fn time_for_each(&self) -> Duration {
        self.seconds.unwrap_or(Duration::from_millis(200))
    }
}

/// Many kernels' times, and how to show them.
struct Comparison {
    setting: Setting,
    rows: Vec<Row>,
    table: String,
    chart: fn(&[Row], &Setting) -> String,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    args.output.check()?;
    let picture = args.chart.as_deref().map(chart::output).transpose()?;
    // A chart on standard output takes the table's place.
    let chart_displaces = args.chart.as_ref() == Some(&args.output.output);
    if chart_displaces && (args.json || args.output.output != Path::new("-")) {
        let cause = "the chart and the result cannot go to one place: give --chart another file";
        return Err(Failure::Input(cause.into()));
    }
    let Comparison { setting, rows, table, chart } = match (&args.ell_bits, &args.ell) {
        (Some(sizes), _) => sweep::compare(&args, sizes, console)?,
        (None, Some(ell)) if args.all => all::compare(&args, ell, console)?,
        (None, Some(ell)) => return one::run(&args, ell, console),
        (None, None) => unreachable!("the parser requires one of the two"),
    };

    let table = format!("{}\n\n{}", setting.heading(), table.trim_end());
    if args.json || chart_displaces {
        console.note(&table);
    }
    let drawn = picture.map_or(Ok(()), |picture| {
        picture.write_with(|out| out.write_all(chart(&rows, &setting).as_bytes()))
    });
    let printed = if args.json {
        let mut report = json!(setting);
        report["results"] = json!(rows);
        args.output.print(format_args!("{report:#}"))
    } else if chart_displaces {
        Ok(())
    } else {
        args.output.print(table)
    };
    report::require_sound(&rows, &setting)?;
    drawn?;
    printed
}
