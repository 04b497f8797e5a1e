//! Ends the whole job, with one message, when a rank fails or falls silent.
//!
//! A thread on the first rank and one on every other tell each other that they are alive. A failure
//! goes to the first rank, which prints the first that it hears of.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use mpi::{Rank, traits::*};
use signal_hook::{consts, flag, low_level};
use spmv_runtime::cluster::Transport;

use super::transport::{Mpi, WATCH};
use crate::common::{Failure, Result};

const TICK: Duration = Duration::from_millis(50);
/// Signs of life within one timeout.
const BEATS: u64 = 10;
/// How long a rank that has failed waits for the first to say so.
const GRACE: Duration = Duration::from_secs(20);
const MACHINE_FAILED: u8 = 3;

// The first byte of a message. A signal has its number next; a failure its status and its text.
const BEAT: u8 = 0;
const FAREWELL: u8 = 1;
const SIGNAL: u8 = 2;
const FAILURE: u8 = 3;

/// Dropping it takes leave of the other side, and waits for the answer.
pub struct Watchdog {
    leaving: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Watchdog {
    /// With `checkpoints`, a signal to another rank goes to the first, which needs it to save.
    pub fn start(mpi: &Arc<Mpi>, timeout: Duration, checkpoints: bool) -> Result<Self> {
        let failed = |error| Failure::Machine(format!("cannot watch the other ranks: {error}"));
        let (signal, leaving) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
        if checkpoints && mpi.rank() > 0 {
            for number in [consts::SIGINT, consts::SIGTERM] {
                flag::register_usize(number, signal.clone(), number as usize).map_err(failed)?;
            }
        }
        // Silence is counted in ticks, so that a job that was suspended as a whole goes on.
        let ticks = (timeout.div_duration_f64(TICK) as u64).max(BEATS);
        let (mpi, flag) = (mpi.clone(), leaving.clone());
        let thread = thread::Builder::new().spawn(move || watch(&mpi, ticks, &signal, &flag));
        Ok(Self { leaving, thread: Some(thread.map_err(failed)?) })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.leaving.store(true, Relaxed);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn watch(mpi: &Mpi, timeout: u64, signal: &AtomicUsize, leaving: &AtomicBool) {
    let peers = if mpi.rank() == 0 { 1..mpi.ranks() } else { 0..1 };
    let tell = |message: &[u8]| peers.clone().for_each(|peer| mpi.post(peer, message));
    // Should the first rank be the silent one, the second speaks before the others.
    let patience = if mpi.rank() > 1 { timeout.saturating_mul(2) } else { timeout };
    // The tick at which each peer was last heard, until it has taken leave.
    let (mut heard, mut has_left) = (vec![Some(0); peers.len()], false);
    for tick in 0.. {
        if !has_left {
            has_left = leaving.load(Relaxed);
            match signal.swap(0, Relaxed) {
                _ if has_left => tell(&[FAREWELL]),
                0 if tick % (timeout / BEATS) == 0 => tell(&[BEAT]),
                0 => {}
                number => tell(&[SIGNAL, number as u8]),
            }
        }
        while let Some((peer, message)) = mpi.news() {
            heard[peer - peers.start] = (message != [FAREWELL]).then_some(tick);
            match message[..] {
                [SIGNAL, number] if !has_left => drop(low_level::raise(number.into())),
                [FAILURE, status, ref text @ ..] => mpi.end(status, &String::from_utf8_lossy(text)),
                _ => {}
            }
        }
        if has_left && heard.iter().all(Option::is_none) {
            return;
        }
        if let Some(at) = heard.iter().position(|last| last.is_some_and(|it| tick - it > patience))
        {
            let (peer, seconds) = (peers.start + at, TICK.as_secs_f64() * patience as f64);
            let text = format!("rank {peer} has given no sign of life for {seconds:.0} s");
            mpi.end(MACHINE_FAILED, &text);
        }
        thread::sleep(TICK);
    }
}

impl Mpi {
    /// Messages this short and this rare are buffered, whether or not the peer is alive.
    fn post(&self, to: usize, message: &[u8]) {
        self.with(|world| world.process_at_rank(to as Rank).send_with_tag(message, WATCH));
    }

    fn news(&self) -> Option<(usize, Vec<u8>)> {
        self.with(|world| {
            let found = world.any_process().immediate_matched_probe_with_tag(WATCH)?;
            let (message, status) = found.matched_receive_vec();
            Some((status.source_rank() as usize, message))
        })
    }

    /// Ends the job because this rank cannot go on.
    pub(super) fn give_up(&self, failure: &Failure) -> ! {
        let status = if matches!(failure, Failure::Input(_)) { 2 } else { MACHINE_FAILED };
        let node = self.with(|_| mpi::environment::processor_name()).unwrap_or_default();
        let text = format!("rank {} on {node}: {failure}", self.rank());
        if self.rank() > 0 {
            self.post(0, &[&[FAILURE, status], text.as_bytes()].concat());
            thread::sleep(GRACE);
        }
        self.end(status, &text)
    }

    /// The lock is never given back, so no other thread gets to print.
    fn end(&self, status: u8, text: &str) -> ! {
        self.with(|world| {
            let _ = io::stderr().write_all(format!("error: {text}\n").as_bytes());
            world.abort(status.into())
        })
    }
}
