//! The state of a run, as it is kept on disk.

mod folder;
mod format;

use std::borrow::Cow;

pub(crate) use folder::Folder;

use crate::{Blocks, findings::Findings, round::Round, system::System};

/// What ties a checkpoint to its run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    /// [`System::fingerprint`].
    pub fingerprint: u128,
    pub seed: u64,
    pub blocks: Blocks,
}

/// How far a round has come. The words are field elements, in the user's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stage<'a> {
    Start,
    /// The terms so far, and the block that gives the next.
    Sequence {
        terms: Cow<'a, [u64]>,
        block: Cow<'a, [u64]>,
    },
    /// All terms, and the generator's own words, if it has any yet.
    Generator {
        terms: Cow<'a, [u64]>,
        search: Cow<'a, [u64]>,
    },
    /// A [`Polynomial`](crate::phases::Polynomial), and the block after `done` of its steps.
    Evaluation {
        confirmed: bool,
        done: usize,
        coefficients: Cow<'a, [u64]>,
        witness: Cow<'a, [u64]>,
        block: Cow<'a, [u64]>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checkpoint<'a> {
    pub identity: Identity,
    pub round: Round,
    pub findings: Cow<'a, Findings>,
    pub stage: Stage<'a>,
}

impl Checkpoint<'_> {
    /// Whether every size and value is one that a run on `system` could have written.
    pub fn fits(&self, system: &System) -> bool {
        let Round { blocks: Blocks { m, n }, length, width, preconditioner, .. } = self.round;
        let (field, maps) = (&system.field, system.dense.width());
        let rows = |words: &[u64], width: usize| {
            let row = width * field.limbs();
            (words.len().is_multiple_of(row) && field.contains(words)).then(|| words.len() / row)
        };
        let dimension = Some(system.side() * preconditioner.stride());
        let stage = match &self.stage {
            Stage::Start => true,
            Stage::Sequence { terms, block } => {
                rows(terms, m * n).is_some_and(|done| done <= length) && rows(block, n) == dimension
            }
            Stage::Generator { terms, .. } => rows(terms, m * n) == Some(length),
            Stage::Evaluation { done, coefficients, witness, block, .. } => {
                let sizes =
                    (rows(coefficients, n * width), rows(witness, n * system.check_width()));
                matches!(sizes, (Some(count), Some(known)) if *done < count && count <= known)
                    && rows(block, width) == dimension
            }
        };
        let findings = self.findings.vectors.iter().all(|vector| {
            rows(&vector.values, 1) == Some(vector.places.len())
                && vector.places.is_sorted_by(|a, b| a < b)
                && vector.places.last().is_some_and(|&last| (last as usize) < system.unknowns())
        });
        stage
            && findings
            && self.identity.blocks.n >= maps
            && n >= maps + usize::from(self.round.sampling)
            && length <= 2 * system.rank_bound + crate::round::MARGIN
    }
}
