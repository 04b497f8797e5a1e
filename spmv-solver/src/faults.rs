//! Flips a bit in each phase of a real solve, and expects the running checks to catch it.

use std::{ops::ControlFlow, time::Duration};

use spmv_runtime::{Block, Kernel, LoadOptions, Matrix, Operator, Vectors, cluster::Cluster};

use crate::{
    Error, Event, Options, Phase, Problem, Solution,
    generator::{self, Generator, Search},
    journal::Journal,
    solve,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Site {
    /// Stands for the matrix on the host, which cannot be changed.
    Fingerprint,
    SequenceBlock,
    FreshTerms,
    KeptTerms,
    GeneratorPart,
    Relation,
    EvaluationBlock,
}

/// Strikes once, at the first chance from `step` on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    site: Site,
    step: usize,
}

pub(crate) fn strikes(journal: &mut Journal<'_>, site: Site, step: usize) -> bool {
    let found = journal.faults.iter().position(|fault| fault.site == site && fault.step <= step);
    found.map(|at| journal.faults.remove(at)).is_some()
}

/// Clears the lowest set bit past the middle, which leaves the value below l.
fn clear_a_bit(words: &mut [u64]) {
    let word = words.iter().skip(words.len() / 2).position(|&word| word != 0).unwrap();
    let word = &mut words[words.len() / 2 + word];
    *word &= *word - 1;
}

pub(crate) fn flip(journal: &mut Journal<'_>, site: Site, step: usize, words: &mut [u64]) {
    if strikes(journal, site, step) {
        clear_a_bit(words);
    }
}

fn flip_block(operator: &mut Operator, block: &mut Block) {
    let mut words = operator.download(block).unwrap().into_words();
    clear_a_bit(&mut words);
    let flipped = Vectors::from_words(operator.ell(), block.width(), words).unwrap();
    *block = operator.upload(&flipped).unwrap();
}

pub(crate) fn in_sequence(
    journal: &mut Journal<'_>,
    step: usize,
    operator: &mut Operator,
    block: &mut Block,
    terms: &mut [u64],
) {
    if strikes(journal, Site::SequenceBlock, step) {
        flip_block(operator, block);
    }
    journal.identity.fingerprint ^= u128::from(strikes(journal, Site::Fingerprint, step));
    flip(journal, Site::FreshTerms, step, terms);
}

pub(crate) fn in_search<'a>(journal: &mut Journal<'_>, search: Search<'a>) -> Search<'a> {
    match strikes(journal, Site::GeneratorPart, 0) {
        true => search.with_fault(generator::Fault::Residual(0)),
        false => search,
    }
}

pub(crate) fn in_generator(journal: &mut Journal<'_>, mut generator: Generator) -> Generator {
    flip(journal, Site::Relation, 0, &mut generator.relations[0].coefficients);
    generator
}

pub(crate) fn in_evaluation(
    journal: &mut Journal<'_>,
    step: usize,
    operator: &mut Operator,
    block: &mut Block,
) {
    if strikes(journal, Site::EvaluationBlock, step) {
        flip_block(operator, block);
    }
}

fn solve_with(ell: &str, faults: &[Fault]) -> (Result<Solution, Error>, String) {
    solve_as(ell, Options { faults: faults.to_vec(), ..Options::default() })
}

/// Solves a system of 299 x 300, and returns the notes too, with the step that follows them.
fn solve_as(ell: &str, options: Options) -> (Result<Solution, Error>, String) {
    let entry = |i: usize, j: usize| {
        ((i * i * (j + 3) / 7 + i * j + 37 * j * j + i) % 300, j as i32 % 5 - 2)
    };
    let rows = (0..299).map(|i| (0..20).map(move |j| entry(i, j)).chain([(i, 1)]));
    let problem = Problem::kernel(&Matrix::from_rows(300, rows).unwrap());
    let kernel = Kernel::new(&ell.parse().unwrap(), 64, &Default::default()).unwrap();
    let options = Options { blocks: "6,3".parse().ok(), ..options };
    let (mut notes, mut noted) = (String::new(), false);
    let result = solve(&kernel, &problem, &options, &mut |event| {
        if let Event::Progress { phase: Phase::Sequence, done, .. } = event
            && std::mem::take(&mut noted)
        {
            notes += &format!("from step {done}\n");
        }
        if let Event::Note(note) = event {
            noted = true;
            notes += &format!("{note}\n");
        }
        ControlFlow::Continue(())
    });
    (result, notes)
}

#[test]
fn a_flipped_bit_is_caught_in_its_phase_and_changes_nothing() {
    for ell in ["2^127-1", "3"] {
        let (clean, notes) = solve_with(ell, &[]);
        assert!(!notes.contains("failed"), "{notes}");
        for (site, step, note) in [
            (Site::SequenceBlock, 1, "the sequence failed its check"),
            // After the last product, where no projection shows it.
            (Site::SequenceBlock, 166, "the sequence failed its check"),
            (
                Site::FreshTerms,
                70,
                "the sequence failed its check at step 112: going back to step 56",
            ),
            (Site::KeptTerms, 70, "kept data failed its check"),
            (Site::GeneratorPart, 0, "a part of the generator failed its check"),
            (Site::Relation, 0, "the generator failed its check"),
            (Site::EvaluationBlock, 1, "the evaluation failed its check"),
            (Site::EvaluationBlock, 99, "the evaluation failed its check"),
        ] {
            let (result, notes) = solve_with(ell, &[Fault { site, step }]);
            assert!(notes.contains(note), "l = {ell}, {site:?} at {step}: {notes}");
            assert_eq!(&result.unwrap(), clean.as_ref().unwrap());
        }
    }
}

#[test]
fn a_flipped_bit_in_spooled_terms_reaches_neither_a_checkpoint_nor_the_answer() {
    let clean = solve_with("2^127-1", &[]).0.unwrap();
    let folder = tempfile::tempdir().unwrap();
    for workdir in [None, Some(folder.path().into())] {
        let (faults, saves) = (vec![Fault { site: Site::KeptTerms, step: 70 }], workdir.is_some());
        let mut options =
            Options { faults, workdir, checkpoint_every: Duration::ZERO, ..Options::default() };
        let places = [LoadOptions::default(), LoadOptions::default()];
        options.load.cluster = Some(Cluster::in_process(&places, 2).unwrap());
        let (result, notes) = solve_as("2^127-1", options);
        let (before, after) = notes.split_once("kept data failed its check").expect(&notes);
        assert!(before.contains("cannot keep the terms (data has changed on disk)"), "{notes}");
        assert!(!after.contains("failed") && !after.contains("damaged"), "{notes}");
        let step = after.lines().find_map(|line| line.strip_prefix("from step ")).expect(&notes);
        let expected = if saves { 1..70 } else { 0..1 };
        assert!(expected.contains(&step.parse::<usize>().unwrap()), "{notes}");
        assert_eq!(result.unwrap(), clean);
    }
}

#[test]
fn a_matrix_that_has_changed_gives_no_answer() {
    let (result, _) = solve_with("2^127-1", &[Fault { site: Site::Fingerprint, step: 0 }]);
    assert!(result.unwrap_err().to_string().contains("the matrix has changed"));
}

#[test]
fn a_lasting_fault_is_an_error_and_not_a_hang() {
    for site in [Site::SequenceBlock, Site::KeptTerms, Site::Relation, Site::EvaluationBlock] {
        let (result, _) = solve_with("2^127-1", &[Fault { site, step: 0 }; 200]);
        assert!(matches!(result, Err(Error::Faulty(_))), "{site:?}: {result:?}");
    }
}
