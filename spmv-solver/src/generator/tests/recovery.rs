//! Stopping, resuming and faults.

use super::*;

/// Terms with no pattern that depend on no random generator, so that the fixture stays valid.
fn terms(field: &Field, count: usize) -> Vec<u64> {
    let mut x = field.small(3);
    let next = |i| {
        x = field.dot(&x, &x);
        field.add(&mut x, &field.small((i * i % 1009) as i64));
        x.clone()
    };
    (0..count).flat_map(next).collect()
}

/// The checkpoint at the first call past `fraction`.
fn stop_at(search: Search<'_>, fraction: f64) -> Vec<u64> {
    let mut saved = None;
    let stopped = search.run(&mut |progress| {
        assert!(saved.is_none(), "the observer was called after it asked to stop");
        saved = (progress.fraction() >= fraction).then(|| progress.checkpoint());
        if saved.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!(stopped, Err(Error::Stopped));
    saved.unwrap()
}

/// The result, the number of failed checks, and every fraction reported.
fn watch(search: Search<'_>) -> (Result<Generator, Error>, usize, Vec<f64>) {
    let (mut failed, mut fractions) = (0, Vec::new());
    let result = search.run(&mut |progress| {
        failed = progress.failed_checks();
        fractions.push(progress.fraction());
        ControlFlow::Continue(())
    });
    assert!(fractions.is_sorted());
    (result, failed, fractions)
}

#[test]
fn a_search_stopped_again_and_again_ends_with_the_same_generator() {
    for field in [2, 217].map(Field::of_bits) {
        let terms = terms(&field, 700 * 6);
        let sequence = Sequence::new(&field, 3, 2, &terms).unwrap();
        let (expected, _, all) = watch(Search::new(sequence));
        assert_eq!((all[0], all[all.len() - 1]), (0.0, 1.0));
        let mut words = stop_at(Search::new(sequence), 0.0);
        for fraction in [0.1, 0.3, 0.5, 0.7, 0.9, 1.0] {
            words = stop_at(Search::resume(sequence, &words).unwrap(), fraction);
            let (found, failed, rest) = watch(Search::resume(sequence, &words).unwrap());
            assert!(found == expected && failed == 0);
            // The base case reports each order, so fewer reports mean that work was kept.
            assert!(rest[0] > fraction / 2.0 && rest.len() < all.len());
        }
    }
}

#[test]
fn a_stop_inside_a_large_product_is_heeded() {
    let field = Field::of_bits(217);
    let terms = terms(&field, 600 * 32);
    let sequence = Sequence::new(&field, 8, 4, &terms).unwrap();
    let words = stop_at(Search::new(sequence), 0.97);
    assert!(run(Search::resume(sequence, &words).unwrap()) == run(Search::new(sequence)));
}

#[test]
fn a_flipped_bit_is_caught_and_only_its_part_is_redone() {
    for field in [1, 2, 217].map(Field::of_bits) {
        let terms = field.random(2000 * 2, &mut ChaCha8Rng::seed_from_u64(1));
        let sequence = Sequence::new(&field, 2, 1, &terms).unwrap();
        let (expected, _, clean) = watch(Search::new(sequence));
        // There are 32 base cases. Residual 15 and product 30 are the root's.
        let kinds = [Fault::Base, Fault::Residual, Fault::Product];
        for fault in kinds.iter().flat_map(|kind| [0, 3, 15, 22, 30].map(kind)) {
            let (found, failed, reports) = watch(Search::new(sequence).with_fault(fault));
            assert!(found == expected, "{fault:?}, {} bits", field.bits());
            // Modulo a tiny l, the root's lowest column often has u(0) = 0 and is then dropped.
            let may_vanish = fault == Fault::Product(30) && field.bits() <= 2;
            assert!(failed > 0 || may_vanish, "{fault:?}, {} bits", field.bits());
            assert!(reports.len() < clean.len() * 5 / 4, "{fault:?}, {} bits", field.bits());
        }
    }
}

#[test]
fn a_lasting_fault_is_an_error() {
    let field = Field::of_bits(64);
    for length in [10, 400] {
        let terms = terms(&field, length);
        let search = Search::new(Sequence::new(&field, 1, 1, &terms).unwrap());
        let faulty = (0..100).map(Fault::Base).fold(search, Search::with_fault);
        assert_eq!(watch(faulty).0, Err(Error::Faulty));
    }
}

/// Version 1, for the first 100 terms of 1 × 1 modulo 2^16 - 15. Its parts end at 37 and 75, which
/// are not where this search would split.
fn fixture() -> Vec<u64> {
    let words = include_str!("checkpoint-v1.txt").split_whitespace();
    words.map(|word| word.parse().unwrap()).collect()
}

#[test]
fn the_fixture_resumes() {
    let field = Field::of_bits(16);
    let terms = terms(&field, 100);
    let sequence = Sequence::new(&field, 1, 1, &terms).unwrap();
    let (found, failed, fractions) = watch(Search::resume(sequence, &fixture()).unwrap());
    assert!(found == Ok(quadratic::generator(sequence)) && failed == 0 && fractions[0] > 0.3);
    assert_eq!(stop_at(Search::resume(sequence, &fixture()).unwrap(), 0.0), fixture());
}

#[test]
fn a_damaged_checkpoint_is_refused_or_repaired() {
    let (field, words) = (Field::of_bits(16), fixture());
    let terms = terms(&field, 101);
    let sequence = Sequence::new(&field, 1, 1, &terms[..100]).unwrap();
    let expected = Ok(run(Search::new(sequence)));
    assert!(Search::resume(sequence, &[&words[..], &[0]].concat()).is_err());
    assert!(Search::resume(Sequence::new(&field, 1, 1, &terms).unwrap(), &words).is_err());
    for index in 0..words.len() {
        assert!(Search::resume(sequence, &words[..index]).is_err());
        for value in [0, words[index] ^ 1, u64::MAX] {
            let mut damaged = words.clone();
            damaged[index] = value;
            if let Ok(search) = Search::resume(sequence, &damaged) {
                assert!(watch(search).0 == expected, "word {index} set to {value}");
            }
        }
    }
    let shifted = Sequence::new(&field, 1, 1, &terms[1..]).unwrap();
    let (found, failed, _) = watch(Search::resume(shifted, &words).unwrap());
    assert!(found == Ok(run(Search::new(shifted))) && failed == 1);
}
