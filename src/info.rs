//! `spmv info`

use std::path::PathBuf;

use clap::ValueHint;

use crate::{
    chart,
    common::{Console, Failure, MatrixFlag, OutputFlag, Result},
};

/// Print the size, the entry counts and the norms of a matrix
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spmv info --matrix samples/p30.sparse.bin")]
pub struct Args {
    #[command(flatten)]
    matrix: MatrixFlag,
    /// Print the statistics file that the macro's `stats` argument takes
    #[arg(long)]
    json: bool,
    /// Draw the density of the entries as SVG: into FILE, or else in place of the statistics
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    plot: Option<Option<PathBuf>>,
    #[command(flatten)]
    output: OutputFlag,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    args.output.check()?;
    let result = args.output.output.as_path();
    let plot = args.plot.as_ref().map(|file| file.as_deref().unwrap_or(result));
    let only_plot = plot == Some(result);
    if only_plot && args.json {
        let cause = "the picture and the JSON cannot go to one place: give --plot another file";
        return Err(Failure::Input(cause.into()));
    }
    let picture = plot.map(chart::output).transpose()?;
    let matrix = args.matrix.open(console)?;
    if let Some(picture) = picture {
        picture.write_with(|out| out.write_all(chart::density(&matrix).as_bytes()))?;
    }
    if only_plot {
        return Ok(());
    }
    let counts = matrix.statistics();
    if args.json {
        return args.output.print(counts.to_json());
    }
    let per_row = counts.entries as f64 / counts.rows.max(1) as f64;
    let units = 100.0 * counts.unit_entries as f64 / counts.entries.max(1) as f64;
    let lines = [
        ("rows", counts.rows.to_string()),
        ("columns", counts.columns.to_string()),
        ("entries", format!("{} ({per_row:.1} per row)", counts.entries)),
        ("  1 or -1", format!("{} ({units:.1}%)", counts.unit_entries)),
        ("  beyond an i32", counts.large_entries.to_string()),
        ("row norm", counts.row_norm.to_string()),
        ("column norm", counts.column_norm.to_string()),
        ("longest row", counts.longest_row.to_string()),
        ("longest column", counts.longest_column.to_string()),
    ];
    args.output.print(lines.map(|(name, value)| format!("{name:17}{value}")).join("\n"))
}
