//! `spmv generate`

use spmv_runtime::Synthetic;

use crate::{
    common::{Console, Result},
    convert::Destination,
};

/// Write a synthetic square matrix with the profile of the number field sieve's
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spmv generate --rows 10000 --output synthetic.bin")]
pub struct Args {
    /// The number of rows and of columns
    #[arg(long, value_name = "N")]
    rows: usize,
    /// The mean number of entries in a row
    #[arg(long, value_name = "W", default_value_t = 100)]
    row_weight: usize,
    /// The same seed gives the same matrix on any machine
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u32,
    /// Put the rows and the columns in a random order
    #[arg(long)]
    shuffle: bool,
    #[command(flatten)]
    destination: Destination,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let (path, format) = args.destination.check()?;
    let synthetic = Synthetic::new(args.rows, args.row_weight, args.seed)?;
    let synthetic = if args.shuffle { synthetic.shuffled() } else { synthetic };
    let _phase = console.wait_for_output("generating the matrix", path);
    Ok(synthetic.save(path, format)?)
}
