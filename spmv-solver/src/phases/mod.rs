//! One round of block Wiedemann: sequence, generator, evaluation.
//!
//! The phases share nothing but a [`Setting`], which any process can draw again from the seed, and
//! what a checkpoint holds. The sequence treats the vectors of its block independently, and the
//! evaluation is linear in the columns of Y, so either can be shared out by columns.

mod evaluation;
mod guard;
mod krylov;
mod projection;
mod relations;
mod sequence;
mod terms;

use spmv_runtime::Vectors;

pub(crate) use self::{
    guard::Halt,
    krylov::Krylov,
    relations::Polynomial,
    sequence::{LONGEST_STRETCH, STRETCH_PER_BYTE},
};
use self::{guard::Sealed, projection::Projection};
use crate::{
    Phase,
    checkpoint::Stage,
    dense,
    journal::Journal,
    preconditioner::Square,
    random::{Purpose, Random},
    round::{Outcome, Round},
    system::System,
};

/// The random choices of a round.
struct Setting<'a> {
    system: &'a System,
    round: Round,
    seed: u64,
    square: Square,
    projection: Projection,
}

impl Setting<'_> {
    fn random(&self, purpose: Purpose) -> Random {
        Random::new(self.seed, &self.round, purpose)
    }

    /// Z. Like Y it is as large as a block, so it is made anew for each of its few uses.
    fn z(&self) -> Result<Vectors, Halt> {
        Ok(self.random(Purpose::Start).start(self.system, &self.round)?)
    }

    /// Y = M·Z, padded to the operator's dimension.
    fn y(&self) -> Result<Vectors, Halt> {
        let mut y = self.system.apply(&self.z()?)?;
        y.resize(self.square.dimension);
        Ok(y)
    }
}

/// Takes the journal's round from `stage` to its end, and adds to the journal's findings.
pub(crate) fn run(
    system: &System,
    krylov: &mut Krylov<'_>,
    journal: &mut Journal<'_>,
    stage: Stage<'_>,
) -> Result<Outcome, Halt> {
    let (round, seed, field) = (journal.round, journal.identity.seed, &system.field);
    let random = |purpose| Random::new(seed, &round, purpose);
    journal.reporter.progress(Phase::Preparation, 0, 1);
    let square = Square::new(system, round.preconditioner, random(Purpose::Preconditioner))?;
    let projection = random(Purpose::Projection).projection(system, &round)?;
    let projection = Projection::new(projection, round.blocks.n)?;
    let setting = Setting { system, round, seed, square, projection };
    journal.reporter.go_on()?;

    let from_terms = |terms, search: &[u64], journal: &mut Journal<'_>| {
        Ok::<_, Halt>(
            relations::find(&setting, journal, &terms, search)?.map(|found| (found, None)),
        )
    };
    let mut from_block = |terms, block, journal: &mut Journal<'_>| {
        let terms =
            sequence::extend(&setting, krylov, journal, Sealed::new(terms), Sealed::new(block))?;
        from_terms(terms, &[], journal)
    };
    let found = match stage {
        Stage::Start => from_block(Vec::new(), setting.y()?.into_words(), journal)?,
        Stage::Sequence { terms, block } => from_block(terms.into(), block.into(), journal)?,
        Stage::Generator { terms, search } => {
            from_terms(Sealed::new(terms.into()), &search, journal)?
        }
        Stage::Evaluation { confirmed, done, coefficients, witness, block } => {
            let [coefficients, witness, block] =
                [coefficients, witness, block].map(|words| Sealed::new(words.into()));
            Some((Polynomial { confirmed, coefficients, witness }, Some((done, block))))
        }
    };
    let Some((polynomial, resumed)) = found else { return Ok(Outcome::default()) };
    let w = evaluation::evaluate(&setting, krylov, journal, &polynomial, resumed)?;

    // A relation says Y·f₀ + B·w = 0, which is M·(Z·f₀ + U·w) = 0.
    journal.reporter.progress(Phase::Verification, 0, 1);
    let constants = system.vectors(round.width, polynomial.constants(&setting)?.to_vec())?;
    let mut candidates = setting.square.lift(system, w)?.into_words();
    dense::add_product(
        field,
        &mut candidates,
        setting.z()?.words(),
        constants.words(),
        round.width,
    );
    let candidates = system.vectors(round.width, candidates)?;
    let outcome = journal.findings.absorb(system, &candidates, &constants, round.sampling)?;
    Ok(Outcome { confirmed: polynomial.confirmed, ..outcome })
}
