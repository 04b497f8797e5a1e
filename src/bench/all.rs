//! `spmv bench --all`

use spmv_runtime::{
    Ell, Options,
    tune::{self, Candidate, Entry, Trial, Workbench},
};

use super::{Args, Comparison};
use crate::{
    chart,
    common::{Console, Result},
    report::{self, Row, Setting, Table},
};

pub fn compare(args: &Args, ell: &Ell, console: &Console) -> Result<Comparison> {
    let (flags, width) = (&args.kernel, args.width());
    let (asked, load) = flags.options_for(ell, width)?;
    let mut given = Options::default();
    (given.n, given.reduction, given.vectors) = (flags.n, flags.reduction, width);
    given.arch = asked.arch;
    let target = report::target(flags, console)?;
    let mut entries = tune::tables(target.backend(), &given);
    if flags.tuning.is_some() {
        let candidate = Candidate { options: asked, cpu_kernel: load.cpu_kernel };
        entries.push(Entry { table: "tuned", candidate, paper_ms: None });
    }

    let matrix = args.matrix.open_as(args.transpose, console)?;
    // An `n` that is too small is the user's to mend, not a reason to skip rows.
    spmv_runtime::Plan::new(ell, matrix.statistics().row_norm, &given)?;
    let phase = console.phase("timing", 0, entries.len() as u64, "kernels");
    let mut workbench = Workbench::new(&target, &matrix, ell, width)?;
    let mut trials: Vec<Trial> = Vec::new();
    for entry in &entries {
        trials.push(workbench.trial(&entry.candidate, args.time_for_each(), &trials));
        phase.set(trials.len() as u64);
    }
    drop(phase);

    let mut setting = Setting::new(&target, &matrix, args.transpose, width);
    (setting.device, setting.ell_bits) = (workbench.device().into(), Some(ell.bits()));
    let row = |(entry, trial): (&Entry, &Trial)| Row {
        table: Some(entry.table),
        paper_ms: entry.paper_ms,
        ..Row::new(trial, &setting)
    };
    let rows: Vec<Row> = entries.iter().zip(&trials).map(row).collect();
    Ok(Comparison { table: table(&rows), chart: chart::bars, setting, rows })
}

fn table(rows: &[Row]) -> String {
    // The baseline of the paper's GPU tables, or the plainest CPU kernel.
    let baseline = rows.iter().find(|row| ["csr-vector", "scalar"].contains(&row.kernel.as_str()));
    let paper_ms = |row: &Row| row.paper_ms.map(|ms| format!("{ms:.1}"));
    let table = Table::new(rows).measurements().speed_up("speed-up", |_| baseline);
    let table = table.number("paper ms", paper_ms);
    let baseline =
        baseline.map(|row| format!("{}, {}", row.kernel, row.plan())).unwrap_or_default();
    format!(
        "{table}\nSpeed-ups are over {baseline}. The paper's times are for its own matrix and machine."
    )
}
