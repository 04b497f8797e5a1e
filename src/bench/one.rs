//! `spmv bench` for one kernel.

use std::time::{Duration, Instant};

use serde_json::json;
use spmv_runtime::{Ell, Reference, Vectors, require_memory};

use super::Args;
use crate::common::{Console, Failure, LONG_RUN, Result};

pub fn run(args: &Args, ell: &Ell, console: &Console) -> Result<()> {
    let (width, seconds) = (args.width(), args.seconds.unwrap_or(Duration::from_secs(1)));
    args.kernel.options_for(ell, width)?;
    let start = Instant::now();
    let matrix = args.matrix.open_as(args.transpose, console)?;
    let dimension = matrix.rows().max(matrix.columns());
    // The check keeps three copies of the vectors, and works on four more.
    let bytes = 7 * 8 * (ell.limbs() * width) as u64 * dimension as u64;
    require_memory(bytes, &format!("checking vectors of {dimension} coordinates"))?;
    let mut a = args.kernel.load(ell, &matrix, width, LONG_RUN, console)?;
    let mut block = a.upload(&Vectors::random(ell, dimension, width, 0))?;
    a.multiply(&mut block, 1)?;
    let load_seconds = start.elapsed().as_secs_f64();
    drop(block);

    let phase = console.wait("checking and timing");
    let timing = a.measure(&mut Reference::new(&matrix, ell, width)?, seconds)?;
    drop(phase);

    let (taken, counts, ms) = (a.describe(), matrix.statistics(), timing.ms_per_product);
    let plan = &taken.plan;
    let report = if args.json {
        let report = json!({
            "backend": taken.backend.to_string(),
            "device": taken.device,
            "kernel": taken.kernel,
            "arithmetic": plan.arithmetic(),
            "n": plan.n(),
            "reduction": plan.reduction(),
            "products_per_reduction": plan.products_per_reduction(),
            "rows": counts.rows,
            "columns": counts.columns,
            "entries": counts.entries,
            "transpose": args.transpose,
            "vectors": width,
            "load_seconds": load_seconds,
            "matrix_bytes": a.resources()?.map(|resources| resources.matrix_bytes),
            "ms_per_product": ms,
            "verified": timing.verified,
        });
        format!("{report:#}")
    } else {
        let reduction = plan.reduction().map(|name| format!("{name} ")).unwrap_or_default();
        let (arithmetic, n, period) = (plan.arithmetic(), plan.n(), plan.products_per_reduction());
        let (batches, products) = (timing.batches, timing.products_per_batch);
        [
            format!("matrix    {} x {}, {} entries", counts.rows, counts.columns, counts.entries),
            format!("kernel    {} ({}) on {}", taken.kernel, taken.backend, taken.device),
            format!("plan      {arithmetic}, n = {n}, products per {reduction}reduction: {period}"),
            format!("vectors   {width}"),
            format!("load      {load_seconds:.3} s, from the file to the end of the first product"),
            format!("product   {ms:.4} ms, or {:.4} ms per vector", ms / width as f64),
            format!("          the median of {batches} batches of {products} products"),
            format!("verified  {}", if timing.verified { "yes" } else { "NO" }),
        ]
        .join("\n")
    };
    let printed = args.output.print(report);
    if !timing.verified {
        return Err(Failure::Machine(format!(
            "the kernel {} on {} gave wrong products: run `spmv selftest`",
            taken.kernel, taken.device
        )));
    }
    printed
}
