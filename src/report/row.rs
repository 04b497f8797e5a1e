//! One kernel's line in a report.

use serde::Serialize;
use spmv_runtime::{
    Arithmetic, Reduction,
    tune::{Fault, Trial},
};

use super::Setting;
use crate::common::{Failure, Result};

/// What was not measured, or does not apply to the back end, is `None`.
#[derive(Clone, Default, Serialize)]
pub struct Row {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<&'static str>,
    pub ell_bits: Option<u64>,
    pub kernel: String,
    pub arithmetic: Option<Arithmetic>,
    pub reduction: Option<Reduction>,
    pub n: Option<usize>,
    pub products_per_reduction: Option<usize>,
    pub block_threads: Option<u32>,
    pub hot_bytes: Option<u32>,
    pub registers: Option<u32>,
    pub shared_bytes: Option<u32>,
    pub occupancy: Option<f64>,
    pub matrix_bytes: Option<u64>,
    pub load_seconds: Option<f64>,
    pub ms_per_product: Option<f64>,
    pub gflops: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paper_ms: Option<f64>,
    pub verified: bool,
    /// Why there is no time.
    pub error: Option<String>,
    /// Whether that is a defect of the kernel or the machine.
    #[serde(skip)]
    pub broken: bool,
}

impl Row {
    pub fn new(trial: &Trial, setting: &Setting) -> Self {
        let (options, plan) = (&trial.candidate.options, trial.plan.as_ref());
        let (timing, fault) = (trial.result.as_ref().ok(), trial.result.as_ref().err());
        let resources = timing.and_then(|timing| timing.resources);
        // The paper counts two operations for each entry and each half of a residue.
        let operations = |n: usize| 2.0 * setting.entries as f64 * (2 * n * setting.vectors) as f64;
        Self {
            table: None,
            ell_bits: plan.map(|plan| plan.ell().bits()).or(setting.ell_bits),
            kernel: trial.candidate.kernel(),
            arithmetic: plan.map(|plan| plan.arithmetic()).or(options.arithmetic),
            reduction: plan.and_then(|plan| plan.reduction()),
            n: plan.map(|plan| plan.n()),
            products_per_reduction: plan.map(|plan| plan.products_per_reduction()),
            block_threads: options.block_threads,
            hot_bytes: options.hot_bytes,
            registers: resources.map(|resources| resources.registers),
            shared_bytes: resources.map(|resources| resources.shared_bytes),
            occupancy: resources.map(|resources| resources.occupancy),
            matrix_bytes: resources.map(|resources| resources.matrix_bytes),
            load_seconds: timing.map(|timing| timing.load_seconds),
            ms_per_product: trial.ms(),
            gflops: plan.zip(trial.ms()).map(|(plan, ms)| operations(plan.n()) / ms / 1e6),
            paper_ms: None,
            verified: timing.is_some(),
            error: fault.map(Fault::to_string),
            broken: fault.is_some_and(|fault| !matches!(fault, Fault::Unfit(_))),
        }
    }

    /// Such as `rns tight n=4`.
    pub fn plan(&self) -> String {
        let parts = [
            self.arithmetic.map(|arithmetic| arithmetic.to_string()),
            self.reduction.map(|reduction| reduction.to_string()),
            self.n.map(|n| format!("n={n}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// The kernel, the plan and the launch shape.
    pub fn name(&self) -> String {
        let threads = self.block_threads.map(|threads| format!(", {threads} threads"));
        let hot = self.hot_bytes.filter(|&bytes| bytes > 0).map(|n| format!(", {n} hot bytes"));
        let (threads, hot) = (threads.unwrap_or_default(), hot.unwrap_or_default());
        format!("{}, {}{threads}{hot}", self.kernel, self.plan())
    }
}

/// `value` with at least `digits` significant digits.
pub fn significant(value: f64, digits: i32) -> String {
    let magnitude = if value.is_normal() { value.log10().floor() as i32 } else { 0 };
    format!("{value:.*}", (digits - 1 - magnitude).max(0) as usize)
}

/// Fails if a kernel was wrong or the device broke down. Call it once the report is out.
pub fn require_sound(rows: &[Row], setting: &Setting) -> Result<()> {
    let Some(row) = rows.iter().find(|row| row.broken) else { return Ok(()) };
    let (name, device, cause) = (row.name(), &setting.device, row.error.as_deref().unwrap_or(""));
    Err(Failure::Machine(format!("{name} on {device}: {cause}: run `spmv selftest`")))
}
