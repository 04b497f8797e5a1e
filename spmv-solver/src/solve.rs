//! The search: rounds of block Wiedemann, until there are enough vectors or provably no more.

use std::time::Instant;

use spmv_runtime::Kernel;

use crate::{
    Blocks, Error, Observer, Options, Phase, Problem, Solution,
    checkpoint::{Checkpoint, Folder, Identity, Stage},
    error::Result,
    findings::Findings,
    journal::{Journal, Reporter},
    phases::{self, Halt, Krylov},
    preconditioner::Preconditioner,
    resources::{Bytes, Machine},
    round::{MAX_SETBACKS, Round},
    system::System,
    verify,
};

/// How often data may decay in memory before the machine is given up.
const MAX_DECAYS: usize = 3;

/// Solves `problem` modulo the prime of `kernel`, and verifies the answer.
///
/// The kernel is planned anew for any matrix that it does not admit, such as the transpose. The
/// answer depends on the problem, the count, the seed and the blocks, and on nothing else.
///
/// # Errors
/// [`Error::NoSolution`] if the kernel is zero or a right-hand side is out of reach. The others are
/// described with [`Error`].
pub fn solve(
    kernel: &Kernel,
    problem: &Problem,
    options: &Options,
    observer: &mut Observer<'_>,
) -> Result<Solution> {
    let mut observer = |event: &_| observer(event);
    let mut reporter = Reporter::new(&mut observer);
    let folder = options.workdir.as_deref().map(Folder::open).transpose()?;
    reporter.progress(Phase::Preparation, 0, 1);
    let system = System::new(problem, &kernel.ell(), options.count)?;
    let machine = Machine::new(kernel, &system, options)?;
    let (mut journal, stage) = begin(&system, &machine, options, reporter, folder)?;
    let krylov = Krylov::new(kernel, &options.load, machine.check_interval());
    let answer = search(&system, &machine, krylov, &mut journal, stage).and_then(|()| {
        journal.reporter.progress(Phase::Verification, 0, 1);
        conclude(problem, &system, std::mem::take(&mut journal.findings))
    });
    journal.reporter.finish();
    answer
}

/// Takes up the folder's run, or settles the parameters of a new one.
fn begin<'a>(
    system: &System,
    machine: &Machine,
    options: &Options,
    mut reporter: Reporter<'a>,
    mut folder: Option<Folder>,
) -> Result<(Journal<'a>, Stage<'static>)> {
    let (fingerprint, maps) = (system.fingerprint(), system.dense.width());
    let blocks = options.blocks.map(|Blocks { m, n }| Blocks { m: m.max(maps), n: n.max(maps) });
    if blocks != options.blocks {
        reporter.note(format!("the blocks are widened to hold the {maps} dense columns"));
    }
    let mut saved = None;
    if let Some(folder) = &mut folder {
        saved = folder.newest(system, fingerprint, &mut |text| reporter.note(text))?;
        if let Some(Checkpoint { identity: it, .. }) = &saved
            && (options.seed.is_some_and(|seed| seed != it.seed)
                || blocks.is_some_and(|blocks| blocks != it.blocks))
        {
            return Err(folder.refusal(format!(
                "the folder's run has seed {} and blocks {}: ask for those or for none, or name \
                 another folder",
                it.seed, it.blocks
            )));
        }
    }
    let is_new = saved.is_none();
    let Checkpoint { identity, round, findings, stage } = saved.unwrap_or_else(|| {
        let blocks = blocks.unwrap_or_else(|| machine.choose_blocks(system));
        let findings = Findings::head_start(system);
        Checkpoint {
            identity: Identity { fingerprint, seed: options.seed.unwrap_or(0), blocks },
            round: Round::first(system, blocks, findings.need(system)),
            findings: std::borrow::Cow::Owned(findings),
            stage: Stage::Start,
        }
    });
    reporter.note(format!("blocks {}, seed {}", identity.blocks, identity.seed));
    if !findings.is_complete(system) {
        let estimate = machine.admit(system, &round, &stage)?;
        let disk = folder.as_ref().map(|_| format!("; disk {}", Bytes(estimate.disk(&stage))));
        reporter.note(format!("estimated memory: {estimate}{}", disk.unwrap_or_default()));
        folder.iter().try_for_each(|folder| folder.expect_room(estimate.disk(&stage)))?;
        let sequel = round.sequel(system, identity.blocks, findings.need(system));
        if let Err(error) = machine.admit(system, &sequel, &Stage::Start) {
            reporter.note(format!(
                "warning: if this round finds too little, as when there is no solution, the next \
                 will be refused: {error}"
            ));
        }
    }
    if !is_new {
        reporter.note(match stage {
            _ if findings.is_complete(system) => "resuming a run that has finished".into(),
            Stage::Start | Stage::Sequence { .. } => format!("resuming in the {}", Phase::Sequence),
            Stage::Generator { .. } => format!("resuming in the {}", Phase::Generator),
            Stage::Evaluation { .. } => format!("resuming in the {}", Phase::Evaluation),
        });
    }
    let mut journal = Journal {
        reporter,
        folder,
        identity,
        round,
        findings: findings.into_owned(),
        every: options.checkpoint_every,
        last_saved: Instant::now(),
        scratch_failed: false,
        #[cfg(test)]
        faults: options.faults.clone(),
    };
    if is_new {
        journal.save(Stage::Start)?;
    }
    Ok((journal, stage))
}

fn search(
    system: &System,
    machine: &Machine,
    mut krylov: Krylov<'_>,
    journal: &mut Journal<'_>,
    mut stage: Stage<'static>,
) -> Result<()> {
    let mut decays = 0;
    while !journal.findings.is_complete(system) {
        let round = journal.round;
        if round.sampling {
            machine.admit(system, &round, &stage)?;
            journal.reporter.note(describe(&round, &journal.findings));
        }
        match phases::run(system, &mut krylov, journal, std::mem::replace(&mut stage, Stage::Start))
        {
            Ok(outcome) => {
                journal.expect_intact(system)?;
                let need = journal.findings.need(system);
                journal.round = round.next(system, journal.identity.blocks, outcome, need);
                if journal.round.setbacks > MAX_SETBACKS {
                    return Err(Error::Faulty(format!("{MAX_SETBACKS} rounds have failed")));
                }
                journal.save(Stage::Start)?;
            }
            Err(Halt::Decayed) if decays < MAX_DECAYS => {
                decays += 1;
                stage = recover(system, journal)?;
            }
            Err(Halt::Decayed) => {
                return Err(Error::Faulty("data keeps changing in memory or on disk".into()));
            }
            Err(Halt::Failed(error)) => return Err(error),
        }
    }
    Ok(())
}

/// The last stage of the current round that is on disk, else its start.
fn recover(system: &System, journal: &mut Journal<'_>) -> Result<Stage<'static>> {
    let Journal { reporter, folder, identity, round, .. } = journal;
    reporter.note("kept data failed its check: going back to the last saved state".into());
    let Some(folder) = folder else { return Ok(Stage::Start) };
    let saved = folder.newest(system, identity.fingerprint, &mut |text| reporter.note(text))?;
    Ok(saved.filter(|saved| saved.round == *round).map_or(Stage::Start, |saved| saved.stage))
}

fn describe(round: &Round, findings: &Findings) -> String {
    let preconditioner = match round.preconditioner {
        Preconditioner::Padding => String::new(),
        Preconditioner::Pivots => ", permuted".into(),
        Preconditioner::Mixing(factors) => format!(", preconditioned to depth {factors}"),
    };
    format!(
        "round {}: sampling the kernel with blocks {} and {} terms{preconditioner}; {} found so far",
        round.number + 1,
        round.blocks,
        round.length,
        findings.vectors.len()
    )
}

/// The answer that the findings amount to, verified against the problem as it was stated.
fn conclude(problem: &Problem, system: &System, findings: Findings) -> Result<Solution> {
    let vectors = if system.inhomogeneous {
        findings.solutions(system).map_err(|side| {
            let which = match system.dense.width() {
                1 => "the right-hand side".into(),
                _ => format!("right-hand side {}", side + 1),
            };
            Error::NoSolution(format!("{which} is not in the image of the matrix modulo l"))
        })?
    } else if findings.vectors.is_empty() {
        let lines = if problem.left { "rows" } else { "columns" };
        return Err(Error::NoSolution(format!(
            "the kernel is zero, since the {} {lines} are independent modulo l",
            problem.unknowns()
        )));
    } else {
        findings.vectors
    };
    let solution = Solution { ell: system.ell.clone(), unknowns: problem.unknowns(), vectors };
    match verify::check(problem, &solution) {
        Err(Error::Wrong(cause)) => {
            Err(Error::Faulty(format!("in the last verification, {cause}")))
        }
        result => result.map(|()| solution),
    }
}
