//! Notes and progress, on standard error.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    path::Path,
    sync::Mutex,
    time::{Duration, Instant},
};

use indicatif::{
    HumanCount, HumanDuration, MultiProgress, ProgressBar, ProgressState, ProgressStyle,
};

/// Without a terminal, the first line of progress comes after this long, and later ones ever more
/// rarely, so that a run of days leaves a log that can be read.
const FIRST_LINE: Duration = Duration::from_secs(2);
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// Bars on a terminal, plain timed lines elsewhere, and nothing with `--quiet`.
#[derive(Clone)]
pub struct Console {
    quiet: bool,
    bars: MultiProgress,
}

/// A stretch of work. It ends when it is dropped.
pub struct Phase {
    console: Console,
    bar: ProgressBar,
    unit: &'static str,
    start: Instant,
    /// The time from the start at which the next plain line is due.
    next_line: Mutex<Duration>,
}

impl Console {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, bars: MultiProgress::new() }
    }

    pub fn note(&self, text: impl Display) {
        if !self.quiet {
            // Work goes on when nobody listens.
            let _ = self.bars.suspend(|| writeln!(io::stderr(), "{text}"));
        }
    }

    /// Work of `total` steps, called `unit` in the plural, of which `done` were done by an earlier run.
    pub fn phase(&self, name: &str, done: u64, total: u64, unit: &'static str) -> Phase {
        let template =
            "{prefix} [{bar:24.cyan}] {human_pos}/{human_len} {msg}, {rate}/s, {eta} left";
        self.begin(name, ProgressBar::hidden().with_position(done), Some(total), unit, template)
    }

    /// Work whose steps cannot be counted.
    pub fn wait(&self, name: &str) -> Phase {
        self.begin(name, ProgressBar::hidden(), None, "", "{spinner:.cyan} {prefix}, {elapsed}")
    }

    /// The same for work that writes to `path`, unless that is the terminal too.
    pub fn wait_for_output(&self, name: &str, path: &Path) -> Option<Phase> {
        (path != Path::new("-") || !io::stdout().is_terminal()).then(|| self.wait(name))
    }

    fn begin(
        &self,
        name: &str,
        bar: ProgressBar,
        total: Option<u64>,
        unit: &'static str,
        template: &str,
    ) -> Phase {
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let style = style.progress_chars("=> ").with_key(
            "rate",
            |state: &ProgressState, out: &mut dyn std::fmt::Write| {
                let _ = out.write_str(&rate(state.per_sec()));
            },
        );
        let bar = bar.with_style(style).with_prefix(name.to_owned()).with_message(unit);
        total.inspect(|&total| bar.set_length(total));
        bar.reset_eta();
        if !self.quiet && !self.bars.is_hidden() {
            self.bars.add(bar.clone()).enable_steady_tick(Duration::from_millis(125));
        }
        let next_line = Mutex::new(FIRST_LINE);
        Phase { console: self.clone(), bar, unit, start: Instant::now(), next_line }
    }
}

fn rate(per_second: f64) -> String {
    if per_second < 100.0 {
        format!("{per_second:.2}")
    } else {
        HumanCount(per_second as u64).to_string()
    }
}

impl Phase {
    /// Says that `done` steps are done in all.
    pub fn set(&self, done: u64) {
        self.bar.set_position(done);
        self.bar.tick();
        let elapsed = self.start.elapsed();
        let mut next_line = self.next_line.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if self.bar.is_hidden() && elapsed >= *next_line {
            *next_line = elapsed + elapsed.min(LONGEST_SILENCE);
            self.console.note(format_args!(
                "{}: {done}/{} {} in {:.0} s, {}/s, {} left",
                self.bar.prefix(),
                self.bar.length().unwrap_or(done),
                self.unit,
                elapsed.as_secs_f64(),
                rate(self.bar.per_sec()),
                HumanDuration(self.bar.eta()),
            ));
        }
    }
}

impl Drop for Phase {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        self.console.bars.remove(&self.bar);
        if self.start.elapsed() >= FIRST_LINE {
            let seconds = self.start.elapsed().as_secs_f64();
            self.console.note(format_args!("{}: {seconds:.1} s", self.bar.prefix()));
        }
    }
}
