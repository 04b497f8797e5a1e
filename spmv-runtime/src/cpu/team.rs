//! Threads that go through a run of short phases together.
//!
//! A phase ends when its tasks are done, not when every thread has arrived, so a thread that has no
//! core holds up the others only if it holds a task.

use std::{
    sync::{
        Condvar, Mutex, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering::SeqCst},
    },
    time::{Duration, Instant},
};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, error::Result};

/// How long a thread spins for the next phase before it sleeps: about what a wake-up costs.
const SPIN: Duration = Duration::from_micros(60);

/// Work in phases. Every task of a phase ends before any task of the next begins.
pub(super) trait Phases: Sync {
    /// What a thread keeps from task to task.
    type Scratch;

    fn scratch(&self) -> Self::Scratch;
    /// Below 2^32.
    fn phases(&self) -> usize;
    /// From 1 to 2^32 - 1.
    fn tasks(&self, phase: usize) -> usize;
    fn perform(&self, phase: usize, task: usize, scratch: &mut Self::Scratch);
}

/// The calling thread and a pool that starts when it is first needed, and sleeps between runs.
pub(super) struct Team {
    size: usize,
    pool: Option<ThreadPool>,
}

impl Team {
    pub fn new(size: usize) -> Self {
        Self { size, pool: None }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Performs `work` on at most `threads` threads.
    pub fn run<W: Phases>(&mut self, threads: usize, work: &W) -> Result<()> {
        let threads = threads.min(self.size);
        if threads <= 1 {
            let mut scratch = work.scratch();
            for phase in 0..work.phases() {
                (0..work.tasks(phase)).for_each(|task| work.perform(phase, task, &mut scratch));
            }
            return Ok(());
        }
        let pool = match &mut self.pool {
            Some(pool) => pool,
            none => none.insert(start_pool(self.size - 1)?),
        };
        let cursors = (0..threads).map(|_| Line::default()).collect();
        let progress = &Progress { cursors, ..Progress::default() };
        pool.in_place_scope(|scope| {
            scope.spawn_broadcast(move |_, context| {
                let me = context.index() + 1;
                if me < threads {
                    progress.take_part(me, work);
                }
            });
            progress.take_part(0, work);
        });
        Ok(())
    }

    /// Shares out `parts` as a phase's tasks are. With a part for each tile, the thread that writes
    /// a page first is the one that will use it, so the page is put on that thread's node.
    pub fn for_each<T: Send>(
        &mut self,
        threads: usize,
        parts: impl Iterator<Item = T>,
        work: impl Fn(&mut T) + Sync,
    ) -> Result<()> {
        self.run(threads, &Parts { parts: parts.map(Mutex::new).collect(), work })
    }
}

/// One phase, with a task for each part.
struct Parts<T, F> {
    parts: Vec<Mutex<T>>,
    work: F,
}

impl<T: Send, F: Fn(&mut T) + Sync> Phases for Parts<T, F> {
    type Scratch = ();

    fn scratch(&self) {}

    fn phases(&self) -> usize {
        usize::from(!self.parts.is_empty())
    }

    fn tasks(&self, _phase: usize) -> usize {
        self.parts.len()
    }

    fn perform(&self, _phase: usize, task: usize, (): &mut ()) {
        (self.work)(&mut self.parts[task].lock().unwrap_or_else(PoisonError::into_inner));
    }
}

fn start_pool(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(threads);
    builder
        .thread_name(|index| format!("spmv-cpu-{index}"))
        .build()
        .map_err(|cause| Error::Device(format!("cannot start {threads} more threads: {cause}")))
}

/// A value with a pair of cache lines to itself.
#[derive(Default)]
#[repr(align(128))]
struct Line<T>(T);

#[derive(Default)]
struct Progress {
    phase: Line<AtomicUsize>,
    /// Finished tasks of the current phase.
    finished: Line<AtomicUsize>,
    /// For each thread's share of the tasks: the phase times 2^32, plus how many are taken.
    cursors: Vec<Line<AtomicU64>>,
    sleepers: Line<AtomicUsize>,
    lock: Mutex<()>,
    wake: Condvar,
}

/// Ends the run for all if its thread panics, so that nobody waits for that thread's task.
struct Bail<'a>(&'a Progress);

impl Drop for Bail<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.open(usize::MAX);
        }
    }
}

impl Progress {
    /// A thread takes the same share in each product, which is then in its cache, and helps with
    /// the other shares after that.
    fn take_part<W: Phases>(&self, me: usize, work: &W) {
        let (_bail, mut scratch, threads) = (Bail(self), work.scratch(), self.cursors.len());
        loop {
            let phase = self.phase.0.load(SeqCst);
            if phase >= work.phases() {
                return;
            }
            let (tasks, mut done) = (work.tasks(phase), 0);
            for share in (me..threads).chain(0..me) {
                let (first, end) = (tasks * share / threads, tasks * (share + 1) / threads);
                while let Some(index) = self.claim(share, phase, end - first) {
                    work.perform(phase, first + index, &mut scratch);
                    done += 1;
                }
            }
            if done > 0 && self.finished.0.fetch_add(done, SeqCst) + done == tasks {
                self.finished.0.store(0, SeqCst);
                self.open(phase + 1);
            } else {
                self.wait_past(phase);
            }
        }
    }

    /// A thread that is late finds the share used up or its cursor in a later phase, and gets nothing.
    fn claim(&self, share: usize, phase: usize, len: usize) -> Option<usize> {
        let start = (phase as u64) << 32;
        let taken = |cursor: u64| cursor.max(start) - start;
        let advance = |cursor| (taken(cursor) < len as u64).then(|| start + taken(cursor) + 1);
        let before = self.cursors[share].0.fetch_update(SeqCst, SeqCst, advance).ok()?;
        Some(taken(before) as usize)
    }

    fn open(&self, phase: usize) {
        self.phase.0.fetch_max(phase, SeqCst);
        if self.sleepers.0.load(SeqCst) > 0 {
            drop(self.lock.lock());
            self.wake.notify_all();
        }
    }

    fn wait_past(&self, phase: usize) {
        let (waiting, start) = (|| self.phase.0.load(SeqCst) == phase, Instant::now());
        while start.elapsed() < SPIN {
            for _ in 0..16 {
                if !waiting() {
                    return;
                }
                std::hint::spin_loop();
            }
        }
        self.sleepers.0.fetch_add(1, SeqCst);
        let guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.wake.wait_while(guard, |()| waiting()));
        self.sleepers.0.fetch_sub(1, SeqCst);
    }
}
