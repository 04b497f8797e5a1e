//! w = Σ Bᵏ⁻¹·Y·fₖ over k ≥ 1, by Horner's rule, checked against the sequence.

use std::time::{Duration, Instant};

use spmv_runtime::Vectors;

use super::{
    Halt, Krylov, Polynomial, Setting,
    guard::{Failures, Sealed},
    krylov::{Pace, Powers},
};
use crate::{Phase, checkpoint::Stage, dense, error::Result, journal::Journal};

/// The work between two checks takes this many times as long as the last check did.
const WORK_PER_CHECK: u32 = 100;

/// A block that has passed the check, and the number of steps that made it.
type Checked = (usize, Sealed);

/// Evaluates `polynomial`, from the start or from a checkpoint's block.
pub(super) fn evaluate(
    setting: &Setting<'_>,
    krylov: &mut Krylov<'_>,
    journal: &mut Journal<'_>,
    polynomial: &Polynomial,
    resumed: Option<Checked>,
) -> std::result::Result<Vectors, Halt> {
    let Setting { system, round, square, .. } = setting;
    let (f, step) = (polynomial.coefficients.open()?, Polynomial::step(setting));
    let degree = f.len() / step - 1;
    let origin = || (0, Sealed::new(system.field.zeros(square.dimension * round.width)));
    let save = |journal: &mut Journal<'_>, (done, block): &Checked| {
        Ok::<_, Halt>(journal.save(Stage::Evaluation {
            confirmed: polynomial.confirmed,
            done: *done,
            coefficients: polynomial.coefficients.open()?.into(),
            witness: polynomial.witness.open()?.into(),
            block: block.open()?.into(),
        })?)
    };
    let is_new = resumed.is_none();
    let (mut last, mut before) = (resumed.unwrap_or_else(origin), None);
    if is_new {
        save(journal, &last)?;
    }
    let (mut failures, mut pace, mut interval) = (Failures::default(), Pace::new(), Duration::ZERO);
    'load: while last.0 < degree {
        let powers = krylov.forward(square, degree - last.0, &mut journal.reporter)?;
        let (mut done, mut checked_at) = (last.0, Instant::now());
        journal.reporter.progress(Phase::Evaluation, done, degree);
        let columns = powers.operator.upload_dense(&setting.y()?)?;
        let mut w =
            powers.operator.upload(&system.vectors(round.width, last.1.open()?.to_vec())?)?;
        while done < degree {
            done += pace.run(degree - done, |steps| {
                journal.reporter.products += steps * powers.stride;
                powers.horner(&mut w, &columns, &f[done * step..][..steps * step], step)
            })?;
            #[cfg(test)]
            crate::faults::in_evaluation(journal, done, &mut powers.operator, &mut w);
            journal.reporter.progress(Phase::Evaluation, done, degree);
            let due = journal.is_due();
            if due || done == degree || checked_at.elapsed() >= interval {
                let start = Instant::now();
                let block = Sealed::new(powers.operator.download(&w)?.into_words());
                if !is_consistent(setting, powers, polynomial, done, &block.words)? {
                    polynomial.coefficients.open().and(polynomial.witness.open())?;
                    // A fault may have passed one check before it reached the projections.
                    if failures.count > 0 {
                        last = before.take().unwrap_or_else(origin);
                    }
                    failures.record(journal, Phase::Evaluation, done, last.0)?;
                    journal.expect_intact(system)?;
                    drop((w, columns));
                    krylov.unload();
                    continue 'load;
                }
                failures.passed(done);
                before = Some(std::mem::replace(&mut last, (done, block)));
                (interval, checked_at) = (WORK_PER_CHECK * start.elapsed(), Instant::now());
                if due {
                    save(journal, &last)?;
                }
            }
            if due || journal.folder.is_none() {
                journal.reporter.go_on()?;
            }
        }
    }
    Ok(system.vectors(round.width, last.1.open()?.to_vec())?)
}

/// Whether the block after `done` steps, and a few of its products, have the right projections.
///
/// That block is Σ Bⁱ·Y·f₍ₕ₊ᵢ₎ for some h, so X·Bʲ times it is Σ aᵢ₊ⱼ·f₍ₕ₊ᵢ₎.
fn is_consistent(
    setting: &Setting<'_>,
    powers: &mut Powers,
    polynomial: &Polynomial,
    done: usize,
    block: &[u64],
) -> Result<bool> {
    let Setting { system, round, .. } = setting;
    let (field, width, checks) = (&system.field, round.width, system.check_width());
    let (step, term) = (Polynomial::step(setting), round.blocks.n * checks * field.limbs());
    let (f, witness) = (&polynomial.coefficients.words, &polynomial.witness.words);
    let ahead = witness.len() / term - f.len() / step;
    let mut copy = powers.operator.upload(&system.vectors(width, block.to_vec())?)?;
    let (seen, mix) = (powers.sequence(&mut copy, ahead + 1, setting)?, Polynomial::mix(setting));
    let seen: Vec<_> = seen.chunks(seen.len() / (ahead + 1)).collect();
    Ok([0, ahead].into_iter().all(|j| {
        let terms = &witness[witness.len() - (j + done) * term..][..done * term];
        dense::dot(field, (&mix, checks), (seen[j], width))
            == dense::dot(field, (terms, checks), (&f[..done * step], width))
    }))
}
