//! Progress, and the observer's wish to stop.

use std::ops::{ControlFlow, Range};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::checkpoint::Parts;

/// What an observer sees of a running search.
pub(crate) struct Progress<'a> {
    fraction: f64,
    parts: &'a Parts<'a>,
}

impl Progress<'_> {
    /// The share of the estimated work that is done, from 0 to 1, work before a resume included.
    /// It never falls.
    pub fn fraction(&self) -> f64 {
        self.fraction
    }

    /// How many running checks have failed in this run. Each made the search redo a part.
    pub fn failed_checks(&self) -> usize {
        self.parts.failed_checks
    }

    /// The finished parts, as words for [`Search::resume`](super::Search::resume). This copies
    /// them, so call it only to save. The words hold their own version and are the same on every
    /// machine; tying them to the sequence and guarding them with a checksum is up to the caller.
    pub fn checkpoint(&self) -> Vec<u64> {
        self.parts.to_words()
    }
}

/// Called very often (up to tens of thousands of times a second, so it should look at a clock
/// before it does anything slow), from any thread of the pool, one call at a time. It must not
/// use rayon. After it answers `Break` it is not called again.
pub(crate) type Observer<'a> = dyn FnMut(&Progress<'_>) -> ControlFlow<()> + Send + 'a;

/// Shares the observer among the threads.
pub(super) struct Reporter<'a, 'b> {
    /// The observer, and the last fraction that it was told.
    observer: Mutex<(&'a mut Observer<'b>, f64)>,
    stopped: AtomicBool,
    total: f64,
}

impl<'a, 'b> Reporter<'a, 'b> {
    pub fn new(observer: &'a mut Observer<'b>, done: f64, total: f64) -> Self {
        let total = total.max(f64::MIN_POSITIVE);
        Self { observer: Mutex::new((observer, done / total)), stopped: false.into(), total }
    }

    /// A poll for a stage that spans `work`. It takes the share of the stage that is done, and
    /// answers whether to go on.
    pub fn stage(&self, parts: &Parts<'_>, work: Range<f64>) -> impl Fn(f64) -> bool + Sync {
        move |share| {
            // While one thread is in the observer, perhaps saving, the others go on working.
            if let Ok(mut guard) = self.observer.try_lock()
                && !self.stopped.load(Ordering::Relaxed)
            {
                let (observer, fraction) = &mut *guard;
                let done = work.start + share * (work.end - work.start);
                *fraction = fraction.max(done / self.total).min(1.0);
                let answer = observer(&Progress { fraction: *fraction, parts });
                self.stopped.store(answer.is_break(), Ordering::Relaxed);
            }
            !self.stopped.load(Ordering::Relaxed)
        }
    }
}
