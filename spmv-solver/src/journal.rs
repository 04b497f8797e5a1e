//! Where a run stands, and its links to the outside: the observer and the work folder.

use std::{
    borrow::Cow,
    path::PathBuf,
    time::{Duration, Instant},
};

use crate::{
    Error, Event, Observer, Phase,
    checkpoint::{Checkpoint, Folder, Identity, Stage},
    error::Result,
    findings::Findings,
    round::Round,
    spool::Spool,
    system::System,
};

/// The observer, and the clock of the current phase.
pub(crate) struct Reporter<'a> {
    observer: &'a mut Observer<'a>,
    /// Whether the observer has asked to stop.
    pub stopping: bool,
    current: Option<(Phase, Instant)>,
    /// Products made in the current phase.
    pub products: usize,
}

impl<'a> Reporter<'a> {
    pub fn new(observer: &'a mut Observer<'a>) -> Self {
        Self { observer, stopping: false, current: None, products: 0 }
    }

    fn tell(&mut self, event: &Event) {
        self.stopping |= (self.observer)(event).is_break();
    }

    pub fn note(&mut self, text: String) {
        self.tell(&Event::Note(text));
    }

    /// Reports progress, and ends the phase before if this is another.
    pub fn progress(&mut self, phase: Phase, done: usize, total: usize) {
        if self.current.is_none_or(|current| current.0 != phase) {
            self.finish();
            self.current = Some((phase, Instant::now()));
        }
        self.tell(&Event::Progress { phase, done: done as u64, total: total as u64 });
    }

    /// Ends the current phase.
    pub fn finish(&mut self) {
        let products = std::mem::take(&mut self.products) as u64;
        if let Some((phase, start)) = self.current.take() {
            self.tell(&Event::Finished { phase, time: start.elapsed(), products });
        }
    }

    pub fn go_on(&self) -> Result<()> {
        if self.stopping { Err(Error::Stopped) } else { Ok(()) }
    }
}

pub(crate) struct Journal<'a> {
    pub reporter: Reporter<'a>,
    pub folder: Option<Folder>,
    pub identity: Identity,
    pub round: Round,
    pub findings: Findings,
    pub every: Duration,
    pub last_saved: Instant,
    /// Whether the scratch folder has refused or lost data, and so is not used again.
    pub scratch_failed: bool,
    #[cfg(test)]
    pub faults: Vec<crate::faults::Fault>,
}

impl Journal<'_> {
    /// Whether it is time for a checkpoint.
    pub fn is_due(&self) -> bool {
        self.folder.is_some() && (self.reporter.stopping || self.last_saved.elapsed() >= self.every)
    }

    /// Checks that the host's copy of the system, which every other check trusts, is as it was.
    pub fn expect_intact(&self, system: &System) -> Result<()> {
        if system.fingerprint() == self.identity.fingerprint {
            return Ok(());
        }
        Err(Error::Faulty("the matrix has changed since the run began".into()))
    }

    /// Where data may wait on disk.
    pub fn scratch_folder(&self) -> PathBuf {
        self.folder.as_ref().map_or_else(std::env::temp_dir, |folder| folder.path().into())
    }

    /// Writes a checkpoint if there is a work folder.
    pub fn save(&mut self, stage: Stage<'_>) -> Result<()> {
        self.save_with(stage, None)
    }

    /// The same, with the `spooled` terms ahead of those that `stage` holds.
    pub fn save_with(&mut self, stage: Stage<'_>, spooled: Option<&Spool>) -> Result<()> {
        let Some(folder) = &mut self.folder else { return Ok(()) };
        let findings = Cow::Borrowed(&self.findings);
        let checkpoint = Checkpoint { identity: self.identity, round: self.round, findings, stage };
        folder.save(&checkpoint, spooled)?;
        self.last_saved = Instant::now();
        self.reporter.tell(&Event::Saved);
        Ok(())
    }
}
