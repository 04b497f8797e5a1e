//! From the terms to the polynomial that is to be evaluated.

use std::ops::ControlFlow;

use rayon::prelude::*;

use super::{
    Halt, Setting,
    guard::{Failures, Sealed},
};
use crate::{
    Blocks, Error, Phase,
    checkpoint::Stage,
    dense,
    generator::{self, Generator, Relation, Search, Sequence},
    journal::Journal,
    random::Purpose,
};

/// The steps in which the generator's progress is reported.
const SHARES: usize = 1000;
/// How many terms must have left a relation unchanged for it to be believed.
const CONFIRMING_TERMS: usize = 4;
/// Products by which the evaluation's check looks ahead, so that a fault spreads to the projections.
const LOOK_AHEAD: usize = 16;

/// Some combinations f = Σ fₖ·tᵏ of the relations, side by side.
pub(crate) struct Polynomial {
    /// Whether the sequence confirmed all n relations.
    pub confirmed: bool,
    /// The n × width matrices fₖ, from the highest k down to 0.
    pub coefficients: Sealed,
    /// The matrices aᵢᵀ·R, for the random R of [`Self::mix`], from a little past the degree down to
    /// i = 0. They are all that the evaluation's check needs of the sequence.
    pub witness: Sealed,
}

impl Polynomial {
    /// The words of one fₖ.
    pub(super) fn step(setting: &Setting<'_>) -> usize {
        setting.round.blocks.n * setting.round.width * setting.system.field.limbs()
    }

    /// f₀.
    pub(super) fn constants(&self, setting: &Setting<'_>) -> Result<&[u64], Halt> {
        let words = self.coefficients.open()?;
        Ok(&words[words.len() - Self::step(setting)..])
    }

    /// The matrix R, of m rows, that condenses the projections.
    pub(super) fn mix(setting: &Setting<'_>) -> Vec<u64> {
        let (system, m) = (setting.system, setting.round.blocks.m);
        setting
            .random(Purpose::EvaluationCheck)
            .uniform(system, m, system.check_width())
            .into_words()
    }

    fn new(setting: &Setting<'_>, relations: &[&Relation], terms: &[u64]) -> Self {
        let Setting { system, round, .. } = setting;
        let (field, Blocks { m, n }, width) = (&system.field, round.blocks, round.width);
        let (limbs, step) = (field.limbs(), Self::step(setting));
        let weights = if width < relations.len() {
            setting
                .random(Purpose::Combination)
                .uniform(system, relations.len(), width)
                .into_words()
        } else {
            let cells = 0..relations.len() * width;
            cells.flat_map(|at| field.small((at / width == at % width).into())).collect()
        };
        let degree = relations.iter().map(|relation| relation.degree).max().unwrap_or(0);
        let mut coefficients = vec![0; (degree + 1) * step];
        coefficients.par_chunks_mut(step).rev().enumerate().for_each(|(k, out)| {
            let rows = relations.iter().zip(weights.chunks(width * limbs));
            for (relation, weights) in rows.filter(|(relation, _)| k <= relation.degree) {
                let f = relation.coefficient(k).chunks(limbs);
                for (out, f) in out.chunks_mut(width * limbs).zip(f) {
                    let pairs = out.chunks_mut(limbs).zip(weights.chunks(limbs));
                    let pairs = pairs.filter(|(_, weight)| !field.is_zero(weight));
                    pairs.for_each(|(out, weight)| field.axpy(out, weight, f));
                }
            }
        });
        let (mix, known) = (Self::mix(setting), round.length.min(degree + 1 + LOOK_AHEAD));
        let witness = terms.par_chunks(m * n * limbs).take(known).rev();
        let witness =
            witness.flat_map_iter(|a| dense::dot(field, (a, n), (&mix, system.check_width())));
        Self {
            confirmed: relations.len() == n,
            coefficients: Sealed::new(coefficients),
            witness: Sealed::new(witness.collect()),
        }
    }
}

/// Finds the generator, going on from `saved` if that has words. `None` means too few terms.
pub(super) fn find(
    setting: &Setting<'_>,
    journal: &mut Journal<'_>,
    terms: &Sealed,
    mut saved: &[u64],
) -> Result<Option<Polynomial>, Halt> {
    let Setting { system, round, .. } = setting;
    let Blocks { m, n } = round.blocks;
    let sequence = Sequence::new(&system.field, m, n, terms.open()?);
    let sequence = sequence.map_err(|error| Error::Invalid(error.to_string()))?;
    let (mut failures, mut random) = (Failures::default(), setting.random(Purpose::GeneratorCheck));
    let generator = loop {
        let generator = search(sequence, journal, terms, std::mem::take(&mut saved))?;
        #[cfg(test)]
        let generator = crate::faults::in_generator(journal, generator);
        if generator::check(sequence, &generator, &mut random.0) {
            break generator;
        }
        terms.open()?;
        failures.record(journal, Phase::Generator, SHARES, 0)?;
    };
    let confirmed = |relation: &&Relation| {
        relation.degree + CONFIRMING_TERMS <= generator.degrees[n].min(round.length)
    };
    let relations: Vec<_> = generator.relations.iter().filter(confirmed).collect();
    let enough = if round.is_probe(system) { n } else { 1 };
    let terms = terms.open()?;
    Ok((relations.len() >= enough).then(|| Polynomial::new(setting, &relations, terms)))
}

fn search(
    sequence: Sequence<'_>,
    journal: &mut Journal<'_>,
    terms: &Sealed,
    saved: &[u64],
) -> Result<Generator, Halt> {
    let resumed = (!saved.is_empty()).then(|| Search::resume(sequence, saved));
    if let Some(Err(error)) = &resumed {
        journal.reporter.note(format!("{error}: finding the generator anew"));
    }
    let search = resumed.and_then(Result::ok).unwrap_or_else(|| Search::new(sequence));
    #[cfg(test)]
    let search = crate::faults::in_search(journal, search);
    let (mut halt, mut shown, mut failed) = (None, None, 0);
    let mut observe = |progress: &generator::Progress<'_>| {
        let done = (progress.fraction() * SHARES as f64) as usize;
        let stale = |(before, at): (usize, std::time::Instant)| {
            before != done || at.elapsed().as_millis() >= 100
        };
        if shown.is_none_or(stale) {
            shown = Some((done, std::time::Instant::now()));
            journal.reporter.progress(Phase::Generator, done, SHARES);
        }
        if std::mem::replace(&mut failed, progress.failed_checks()) < failed {
            journal.reporter.note("a part of the generator failed its check: redoing it".into());
        }
        if journal.is_due() {
            let (terms, search) = (terms.open()?.into(), progress.checkpoint().into());
            journal.save(Stage::Generator { terms, search })?;
        }
        Ok::<_, Halt>(journal.reporter.go_on()?)
    };
    let result = search.run(&mut |progress| {
        halt = observe(progress).err();
        if halt.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let faulty = || Error::Faulty("the generator keeps failing its checks".into()).into();
    result.map_err(|_| halt.unwrap_or_else(faulty))
}
