//! `spmv info`

use crate::common::{Console, MatrixFlag, OutputFlag, Result};

/// Print the size, the entry counts and the norms of a matrix
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spmv info --matrix samples/p30.sparse.bin")]
pub struct Args {
    #[command(flatten)]
    matrix: MatrixFlag,
    /// Print the statistics file that the macro's `stats` argument takes
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    output: OutputFlag,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    args.output.check()?;
    let counts = args.matrix.open(console)?.statistics();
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
