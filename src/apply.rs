//! `spmv apply`

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use clap::ValueHint;
use spmv_runtime::{Ell, Operator, Vectors};

use crate::common::{Console, Failure, KernelFlags, MatrixFlag, OutputFlag, Result, values};

/// Batches of products grow until they take this long, so that progress costs nothing.
const BATCH_TIME: Duration = Duration::from_millis(100);

/// Multiply vectors by a power of a matrix: A^K u mod l
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    seq 327 | spmv apply --ell 2^127-1 --matrix samples/p30.sparse.bin --input - --iterations 100")]
pub struct Args {
    #[arg(long, value_name = "L", value_parser = values::ell, help = values::ELL_HELP)]
    ell: Ell,
    #[command(flatten)]
    matrix: MatrixFlag,
    /// The vectors: a line for each column of the matrix, with a decimal for each vector
    #[arg(long, value_name = "U", value_hint = ValueHint::FilePath)]
    input: PathBuf,
    /// The number of products
    #[arg(long, value_name = "K", default_value_t = 1)]
    iterations: usize,
    /// Multiply by the transpose
    #[arg(long)]
    transpose: bool,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    kernel: KernelFlags,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let Args { ell, iterations, .. } = &args;
    if args.input == Path::new("-") && args.matrix.matrix == args.input {
        return Err(Failure::Input("--matrix and --input cannot both be standard input".into()));
    }
    args.kernel.options_for(ell, 1)?;
    args.output.check()?;
    let matrix = args.matrix.open_as(args.transpose, console)?;
    let (rows, columns) = (matrix.rows(), matrix.columns());
    if columns > rows && *iterations > 1 {
        return Err(Failure::Input(format!(
            "{}: the {} is {rows} x {columns}: with more columns than rows only one product is \
             possible, not {iterations}",
            args.matrix.matrix.display(),
            if args.transpose { "transpose" } else { "matrix" },
        )));
    }
    let mut vectors = Vectors::open(&args.input, ell, columns)?;
    if *iterations > 0 {
        let mut a = args.kernel.load(ell, &matrix, vectors.width(), *iterations as u64, console)?;
        vectors = iterate(&mut a, vectors, *iterations, console)?;
        vectors.resize(rows);
    }
    Ok(vectors.save(&args.output.output)?)
}

fn iterate(a: &mut Operator, u: Vectors, products: usize, console: &Console) -> Result<Vectors> {
    let mut block = a.upload(&u)?;
    drop(u);
    let phase = console.phase("multiplying", 0, products as u64, "products");
    // A call ends with a reduction, so each takes whole periods.
    let (mut done, mut batch) = (0, a.describe().plan.products_per_reduction());
    while done < products {
        let (start, count) = (Instant::now(), batch.min(products - done));
        a.multiply(&mut block, count)?;
        done += count;
        phase.set(done as u64);
        if start.elapsed() < BATCH_TIME {
            batch = batch.saturating_mul(2);
        }
    }
    Ok(a.download(&block)?)
}
