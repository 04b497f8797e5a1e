//! `spmv tune`

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use clap::ValueHint;
use serde_json::{Value, json};
use spmv_runtime::{
    Ell, Output,
    tune::{self, Candidate, Outcome, Trial, Workbench},
};

use crate::{
    common::{Console, Failure, KernelFlags, MatrixFlag, Result, values},
    report::{self, Row, Setting, Table, significant},
};

/// Find the fastest kernel for a matrix on this machine, and write a file for --tuning
///
/// It tries formats, arithmetics, plans, launch shapes and hot columns, and checks the products of
/// each. A kernel option that is given stays fixed.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    spmv tune --ell 2^255-19 --matrix samples/p45.sparse.bin --seconds 2 --output tuning.json")]
#[command(mut_arg("tuning", |argument| argument.hide(true)))]
pub struct Args {
    #[arg(long, value_name = "L", value_parser = values::ell, help = values::ELL_HELP)]
    ell: Ell,
    #[command(flatten)]
    matrix: MatrixFlag,
    /// The number of vectors in one product: for a solver's blocks M,N it is N
    #[arg(long, value_name = "V", default_value_t = 1, value_parser = values::count::<1024>)]
    vectors: usize,
    /// Tune for the transpose
    #[arg(long)]
    transpose: bool,
    /// The time budget, which includes reading the matrix
    #[arg(long, value_name = "S", default_value = "50", value_parser = values::seconds)]
    seconds: Duration,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Where the tuning file goes; with -, it takes standard output and the report is a note
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath, default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    kernel: KernelFlags,
}

pub fn run(args: Args, console: &Console) -> Result<()> {
    let (start, ell, flags) = (Instant::now(), &args.ell, &args.kernel);
    if flags.tuning.is_some() {
        let cause = "tune takes no --tuning: name the file that it is to write with --output";
        return Err(Failure::Input(cause.into()));
    }
    if args.output.extension().is_some_and(|extension| extension == "gz") {
        let path = args.output.display();
        return Err(Failure::Input(format!("{path}: a tuning file is plain JSON: leave out .gz")));
    }
    let (options, load) = flags.options_for(ell, args.vectors)?;
    let output = Output::new(&args.output)?;
    let target = report::target(flags, console)?;
    let matrix = args.matrix.open_as(args.transpose, console)?;

    let phase = console.wait("tuning");
    let mut setting = Setting::new(&target, &matrix, args.transpose, args.vectors);
    let mut workbench = Workbench::new(&target, &matrix, ell, args.vectors)?;
    let given = (&Candidate { options, cpu_kernel: load.cpu_kernel }, flags.kernel.is_some());
    let mut record = f64::INFINITY;
    let mut progress = |trial: &Trial| {
        if let Some(ms) = trial.ms().filter(|&ms| ms < record) {
            record = ms;
            let (time, name) = (significant(ms, 4), Row::new(trial, &setting).name());
            console.note(format_args!("fastest so far: {time} ms, {name}"));
        }
    };
    let outcome = tune::tune(&mut workbench, given, (start, args.seconds), &mut progress)?;
    drop(phase);

    (setting.device, setting.ell_bits) = (workbench.device().into(), Some(ell.bits()));
    let rows: Vec<Row> = outcome.trials.iter().map(|trial| Row::new(trial, &setting)).collect();
    let findings = Findings { setting, rows, outcome, seconds: start.elapsed().as_secs_f64() };
    let tuning = findings.outcome.tuning(&findings.setting.device).to_json();

    let write = |output: &Output, text: &str| output.write_with(|out| writeln!(out, "{text}"));
    let report = if args.json { findings.json(&tuning) } else { findings.text() };
    let written = if args.output != Path::new("-") {
        // If the file cannot be written after all, the report still has the result.
        write(&output, &tuning).and(write(&Output::new("-")?, &report))
    } else if args.json {
        write(&output, &report)
    } else {
        console.note(report);
        write(&output, &tuning)
    };
    report::require_sound(&findings.rows, &findings.setting)?;
    Ok(written?)
}

struct Findings {
    setting: Setting,
    /// One for each trial of the outcome.
    rows: Vec<Row>,
    outcome: Outcome,
    seconds: f64,
}

impl Findings {
    /// The time of the default over that of another row.
    fn gain(&self, at: usize) -> Option<f64> {
        Some(self.rows[0].ms_per_product? / self.rows[at].ms_per_product?)
    }

    fn text(&self) -> String {
        let Self { setting, rows, outcome, seconds } = self;
        let mut ranked = rows.clone();
        let ms = |row: &Row| row.ms_per_product.unwrap_or(f64::INFINITY);
        ranked.sort_by(|a, b| ms(a).total_cmp(&ms(b)));
        let table = Table::new(&ranked).measurements().speed_up("speed-up", |_| rows.first());
        let table = table.number("hot bytes", |row| row.hot_bytes);
        let mut lines = vec![setting.heading(), String::new(), table.to_string()];
        for (title, at) in
            [("default", Some(0)), ("best rns", outcome.best_rns), ("best", Some(outcome.best))]
        {
            let Some(at) = at else { continue };
            let time = rows[at].ms_per_product.map_or("no".into(), |ms| significant(ms, 4));
            let gain =
                self.gain(at).map(|gain| format!(", speed-up {gain:.3}")).unwrap_or_default();
            lines.push(format!("{title:10}{time} ms{gain}: {}", rows[at].name()));
        }
        let plural = if rows.len() == 1 { "" } else { "s" };
        let rest = if outcome.complete { "" } else { "; a larger --seconds would try more" };
        lines.push(format!(
            "{:10}{} candidate{plural} in {seconds:.1} s{rest}",
            "tried",
            rows.len()
        ));
        lines.join("\n")
    }

    /// The tuning file with the report added, so that it serves as a tuning file too.
    fn json(&self, tuning: &str) -> String {
        let Self { setting, rows, outcome, seconds } = self;
        let mut whole: Value = serde_json::from_str(tuning).expect("a tuning file is JSON");
        whole["report"] = json!({
            "setting": setting,
            "seconds": seconds,
            "complete": outcome.complete,
            "default": rows[0],
            "best": rows[outcome.best],
            "best_rns": outcome.best_rns.map(|at| &rows[at]),
            "default_over_best": self.gain(outcome.best),
            "default_over_best_rns": outcome.best_rns.and_then(|at| self.gain(at)),
            "candidates": rows,
        });
        format!("{whole:#}")
    }
}
