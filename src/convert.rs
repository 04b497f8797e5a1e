//! `spmv convert`

use std::path::Path;

use spmv_runtime::MatrixFormat;

use crate::common::{Console, Failure, MatrixFlag, OutputFlag, Result, values};

/// Write a matrix in another format
#[derive(clap::Args)]
#[command(after_help = "Example:\n  spmv convert --matrix samples/p30.sparse.bin --output p30.mtx")]
pub struct Args {
    #[command(flatten)]
    matrix: MatrixFlag,
    /// Write the transpose
    #[arg(long)]
    transpose: bool,
    #[command(flatten)]
    destination: Destination,
}

/// Where a matrix goes, and in which format.
#[derive(clap::Args)]
pub struct Destination {
    #[command(flatten)]
    output: OutputFlag,
    /// The format [default: by the extension .bin, .txt, .mtx or .sms; matrix-market for -]
    #[arg(long, value_name = "F", ignore_case = true)]
    #[arg(value_parser = values::one_of::<MatrixFormat>(&["cado-binary", "cado-text", "matrix-market", "sms"]))]
    format: Option<MatrixFormat>,
}

impl Destination {
    pub fn check(&self) -> Result<(&Path, MatrixFormat)> {
        let path = self.output.output.as_path();
        let is_stream = path == Path::new("-") || path.starts_with("/dev");
        let usual = is_stream.then_some(MatrixFormat::MatrixMarket);
        let Some(format) = self.format.or(MatrixFormat::from_extension(path)).or(usual) else {
            return Err(Failure::Input(format!(
                "{}: the name tells no format: end it with .bin, .txt, .mtx or .sms, or give --format",
                path.display()
            )));
        };
        self.output.check()?;
        Ok((path, format))
    }
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let (path, format) = args.destination.check()?;
    let matrix = args.matrix.open_as(args.transpose, console)?;
    let _phase = console.wait_for_output("writing the matrix", path);
    Ok(matrix.save(path, format)?)
}
