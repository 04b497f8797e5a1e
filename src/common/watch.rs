//! Follows a solver's run: its progress, its times, and the signals that ask it to stop.

use std::{
    collections::BTreeMap,
    ops::ControlFlow,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    time::Duration,
};

use signal_hook::{consts, flag};
use spmv_solver::{Event, Phase};

use super::{Console, Failure, Result, console};

pub struct Watch {
    console: Console,
    bar: Option<(Phase, console::Phase)>,
    /// The time and the products of each phase.
    totals: BTreeMap<Phase, (Duration, u64)>,
    /// The signal that has come, or 0.
    signal: Arc<AtomicUsize>,
    /// Once it is set, signals end the process at once again.
    over: Arc<AtomicBool>,
}

impl Watch {
    /// Signals are caught only if `checkpoints` gives them something to wait for.
    pub fn new(console: &Console, checkpoints: bool) -> Result<Self> {
        let (signal, over) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        let failed = |error| Failure::Machine(format!("cannot catch signals: {error}"));
        for number in [consts::SIGINT, consts::SIGTERM].into_iter().filter(|_| checkpoints) {
            flag::register_conditional_default(number, over.clone()).map_err(failed)?;
            flag::register_usize(number, signal.clone(), number as usize).map_err(failed)?;
        }
        // A write past `ulimit -f` is then an error, as on a full disk, and not a sudden death.
        #[cfg(unix)]
        flag::register(consts::SIGXFSZ, Arc::default()).map_err(failed)?;
        Ok(Self { console: console.clone(), bar: None, totals: BTreeMap::new(), signal, over })
    }

    pub fn observe(&mut self, event: &Event) -> ControlFlow<()> {
        match *event {
            Event::Note(ref text) => self.console.note(text),
            Event::Progress { phase, done, total, .. } => {
                let name = phase.to_string();
                let bar = self.bar.get_or_insert_with(|| {
                    let bar = match phase {
                        Phase::Sequence => self.console.phase(&name, done, total, "products"),
                        Phase::Generator => self.console.phase(&name, done, total, "parts"),
                        Phase::Evaluation => self.console.phase(&name, done, total, "steps"),
                        _ => self.console.wait(&name),
                    };
                    (phase, bar)
                });
                if matches!(bar.0, Phase::Sequence | Phase::Generator | Phase::Evaluation) {
                    bar.1.set(done);
                }
            }
            Event::Finished { phase, time, products, .. } => {
                self.bar = None;
                let total = self.totals.entry(phase).or_default();
                *total = (total.0 + time, total.1 + products);
            }
            _ => {}
        }
        if self.signal() == 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// The number of the signal that has come, or 0.
    pub fn signal(&self) -> u8 {
        self.signal.load(Ordering::Relaxed) as u8
    }

    /// Prints the time of each phase.
    pub fn summarise(&self) {
        for (phase, &(time, products)) in &self.totals {
            let seconds = time.as_secs_f64();
            let unit = if *phase == Phase::Evaluation { "steps" } else { "products" };
            let rate = match products {
                0 => String::new(),
                _ => format!("  {products} {unit}, {:.4} ms each", 1e3 * seconds / products as f64),
            };
            self.console.note(format_args!("{phase:<12} {seconds:>9.2} s{rate}"));
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.over.store(true, Ordering::SeqCst);
    }
}
