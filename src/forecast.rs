//! `spmv plan --gpus`

use serde_json::{Value, json};
use spmv_runtime::{Matrix, Plan, Statistics};
use spmv_solver::{
    Blocks,
    forecast::{Forecast, Hardware, Size, recommend},
};

use crate::common::{Result, values};

const MOST_ROWS: usize = Matrix::MAX_DIMENSION;

#[derive(clap::Args)]
#[command(next_help_heading = "Estimating a solve")]
#[group(skip)]
pub struct Flags {
    /// Estimate a solve on this many GPUs, and recommend its blocks and split
    #[arg(long, value_name = "G", value_parser = values::count::<4096>)]
    pub gpus: Option<usize>,
    /// The rows of a square matrix that is not at hand
    #[arg(long, value_name = "N", value_parser = values::count::<MOST_ROWS>)]
    #[arg(requires = "gpus", requires = "weight", conflicts_with_all = ["matrix", "row_norm"])]
    rows: Option<usize>,
    /// Its mean number of entries in a row
    #[arg(long, value_name = "W", value_parser = weight, requires = "rows")]
    weight: Option<f64>,
    /// Schirokauer maps or right-hand sides
    #[arg(long, value_name = "K", default_value_t = 0, requires = "gpus")]
    #[arg(value_parser = clap::value_parser!(u16).range(..=512))]
    maps: u16,
    /// Estimate these blocks
    #[arg(long, value_name = "M,N", requires = "gpus")]
    block: Option<Blocks>,
    /// Estimate this split
    #[arg(long, value_name = "K", value_parser = values::count::<4096>, requires = "gpus")]
    split: Option<usize>,
    /// The memory of each GPU
    #[arg(long, value_name = "BYTES", default_value = "141G", requires = "gpus")]
    #[arg(value_parser = values::bytes)]
    gpu_memory: u64,
    /// Bytes per second into a GPU from the others of its group
    #[arg(long, value_name = "BYTES", default_value = "10G", requires = "gpus")]
    #[arg(value_parser = values::bytes)]
    bandwidth: u64,
    /// The first rank's cores, which find the generator
    #[arg(long, value_name = "C", default_value = "16", requires = "gpus")]
    #[arg(value_parser = values::count::<4096>)]
    cores: usize,
    /// The first rank's memory
    #[arg(long, value_name = "BYTES", default_value = "2T", requires = "gpus")]
    #[arg(value_parser = values::bytes)]
    memory: u64,
}

fn weight(text: &str) -> std::result::Result<f64, String> {
    let weight = text.parse().ok().filter(|&weight| weight > 0.0 && weight <= MOST_ROWS as f64);
    weight.ok_or_else(|| "give a positive number, such as 100 or 187.5".into())
}

/// A forecast, with what it is for.
pub struct Estimate {
    forecast: Forecast,
    hardware: Hardware,
    matrix: Statistics,
    bits: u64,
}

impl Flags {
    /// The matrix of `--rows` and `--weight`. Real rows reach a norm of some five times their weight.
    pub fn imagined(&self) -> Option<Statistics> {
        let (rows, weight, mut it) = (self.rows? as u64, self.weight?, Statistics::default());
        (it.rows, it.columns, it.entries) = (rows, rows, (rows as f64 * weight) as u64);
        it.row_norm = (5.0 * weight).ceil() as u64;
        Some(it)
    }

    pub fn estimate(&self, gpus: usize, plan: &Plan, matrix: Statistics) -> Result<Estimate> {
        let hardware = Hardware {
            gpus,
            card_bytes: self.gpu_memory,
            bandwidth: self.bandwidth.max(1),
            cores: self.cores,
            host_bytes: self.memory,
        };
        let size = Size { plan, matrix: &matrix, maps: self.maps.into() };
        let forecast = recommend(size, hardware, self.block, self.split)?;
        Ok(Estimate { forecast, hardware, matrix, bits: plan.ell().bits() })
    }
}

impl Estimate {
    pub fn text(&self) -> String {
        let Self { forecast, hardware: Hardware { gpus, bandwidth, cores, .. }, matrix, bits } =
            self;
        let (Forecast { blocks, split, .. }, ranks) = (forecast, forecast.groups * forecast.split);
        let launcher = if ranks > 1 { format!("mpirun -n {ranks} ") } else { String::new() };
        format!(
            "system         {} x {}, {} entries, l of {bits} bits\n\
             model          {gpus} x H200, links of {} GB/s, {cores} cores for the generator\n\
             command        {launcher}spmv solve --block {blocks} --split {split} ...\n\
             {forecast}",
            matrix.rows,
            matrix.columns,
            matrix.entries,
            *bandwidth as f64 / 1e9,
        )
    }

    pub fn json(&self) -> Value {
        let it = &self.forecast;
        json!({
            "gpus": self.hardware.gpus,
            "m": it.blocks.m(),
            "n": it.blocks.n(),
            "split": it.split,
            "groups": it.groups,
            "seconds": it.seconds(),
            "preparation_seconds": it.preparation_seconds,
            "sequence_seconds": it.sequence_seconds,
            "generator_seconds": it.generator_seconds,
            "evaluation_seconds": it.evaluation_seconds,
            "card_bytes": it.card_bytes,
            "host_bytes": it.host_bytes,
            "disk_bytes": it.disk_bytes,
            "product_traffic_bytes": it.product_traffic_bytes,
            "traffic_bytes": it.traffic_bytes.round(),
        })
    }
}
