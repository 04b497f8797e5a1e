mod quadratic;
mod recovery;
mod timing;

use std::ops::ControlFlow;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::extension::Extension;
use super::*;
use crate::ntt::InstructionSet;

fn run(search: Search<'_>) -> Generator {
    let mut observer = |progress: &Progress<'_>| {
        assert_eq!(progress.failed_checks(), 0);
        ControlFlow::Continue(())
    };
    search.run(&mut observer).unwrap()
}

/// Xᵀ Aⁱ Y for random X and Y, where row i of A has the single entry `rows[i]` = (column, value).
fn krylov(field: &Field, [m, n, length]: [usize; 3], rows: &[(usize, i64)], seed: u64) -> Vec<u64> {
    let (rng, limbs) = (&mut ChaCha8Rng::seed_from_u64(seed), field.limbs());
    let x: Vec<_> = (0..m).map(|_| field.random(rows.len(), rng)).collect();
    let mut y: Vec<_> = (0..n).map(|_| field.random(rows.len(), rng)).collect();
    let mut terms = Vec::new();
    for _ in 0..length {
        terms.extend(x.iter().flat_map(|x| y.iter().flat_map(|y| field.dot(x, y))));
        for y in &mut y {
            let row = |&(j, value): &(usize, i64)| {
                field.dot(&y[j * limbs..][..limbs], &field.small(value))
            };
            *y = rows.iter().flat_map(row).collect();
        }
    }
    terms
}

/// Random terms, and every way that they can be degenerate.
fn sequences(field: &Field, shape @ [m, n, length]: [usize; 3], seed: u64) -> Vec<Vec<u64>> {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let random = field.random(length * m * n, rng);
    let keep = |keep: &mut dyn FnMut(usize, usize, usize) -> bool| {
        let mut terms = random.clone();
        for (index, element) in terms.chunks_mut(field.limbs()).enumerate() {
            if !keep(index / (m * n), index / n % m, index % n) {
                element.fill(0);
            }
        }
        terms
    };
    let jordan_blocks: Vec<_> =
        (0..30).map(|i| ((i + 1) % 30, i64::from(![0, 2, 9, 29].contains(&i)))).collect();
    let repeated_diagonal: Vec<_> = (0..20).map(|i| (i, i as i64 % 3)).collect();
    vec![
        keep(&mut |_, _, _| true),
        keep(&mut |_, _, _| false),
        keep(&mut |_, row, _| row == 0),
        keep(&mut |i, _, column| column == 0 || i < 3),
        keep(&mut |i, _, _| i + 1 == length),
        keep(&mut |i, _, _| i > length / 2),
        keep(&mut |_, _, _| rng.random_ratio(1, 40)),
        field.small(-1).repeat(length * m * n),
        krylov(field, shape, &jordan_blocks, seed),
        krylov(field, shape, &repeated_diagonal, seed),
    ]
}

#[test]
fn every_kind_of_sequence_gets_the_reference_generator() {
    let small = [[1, 1, 0], [2, 1, 1], [3, 3, 2], [1, 1, 150], [2, 1, 101], [3, 2, 90], [5, 3, 45]];
    let cases =
        [(1, &small[..]), (2, &small), (16, &small), (217, &small[..5]), (1024, &small[1..3])];
    for (bits, shapes) in cases {
        let field = Field::of_bits(bits);
        for (seed, &shape @ [m, n, length]) in shapes.iter().enumerate() {
            for (kind, terms) in sequences(&field, shape, seed as u64).iter().enumerate() {
                let sequence = Sequence::new(&field, m, n, terms).unwrap();
                let found = run(Search::new(sequence));
                let case = format!("{bits} bits, {shape:?}, kind {kind}");
                assert!(found == quadratic::generator(sequence), "{case}");
                assert!(found.relations.iter().all(|f| check::holds(sequence, f)), "{case}");
                assert_eq!(found.relations.len(), n, "{case}");
                assert_eq!(found.degrees.iter().sum::<usize>(), m * (length + 1), "{case}");
            }
        }
    }
}

#[test]
fn the_generator_of_a_matrix_is_minimal_and_holds_on_later_terms() {
    // A weighted cycle has the minimal polynomial t^100 - 2^100.
    let (field, cycle) =
        (Field::of_bits(127), Vec::from_iter((0..100).map(|i| ((i + 1) % 100, 2))));
    for (m, n) in [(1, 1), (5, 3), (8, 4)] {
        let length = 100usize.div_ceil(m) + 100usize.div_ceil(n) + 6;
        let terms = krylov(&field, [m, n, length + 20], &cycle, 1);
        let known = &terms[..length * m * n * field.limbs()];
        let found = run(Search::new(Sequence::new(&field, m, n, known).unwrap()));
        assert_eq!(found.degrees[..n].iter().sum::<usize>(), 100);
        assert!(found.degrees[n] >= found.degrees[n - 1] + 6);
        let longer = Sequence::new(&field, m, n, &terms).unwrap();
        assert!(check(longer, &found, &mut ChaCha8Rng::seed_from_u64(1)));
    }
}

#[test]
fn instruction_sets_and_thread_counts_give_the_same_bits() {
    let rng = &mut ChaCha8Rng::seed_from_u64(2);
    let cases =
        [(1, 3, 2, 300), (52, 2, 2, 500), (217, 8, 4, 90), (1024, 2, 1, 90), (16, 52, 2, 3)];
    for (bits, m, n, length) in cases {
        let field = Field::of_bits(bits);
        let terms = field.random(length * m * n, rng);
        let sequence = Sequence::new(&field, m, n, &terms).unwrap();
        let expected = run(Search::new(sequence));
        for (index, set) in InstructionSet::available().into_iter().enumerate() {
            let pool = rayon::ThreadPoolBuilder::new().num_threads([5, 1, 3, 2][index]).build();
            let found = pool.unwrap().install(|| run(Search::new(sequence).on(set)));
            assert!(found == expected, "{}, {bits} bits", set.name);
        }
    }
}

#[test]
fn the_check_sees_a_single_wrong_element() {
    let rng = &mut ChaCha8Rng::seed_from_u64(3);
    // Each is long enough for the check to use a fingerprint, but the last.
    for (bits, length) in [(1, 3000), (2, 1500), (16, 100), (217, 30), (2, 30)] {
        let field = Field::of_bits(bits);
        let terms = field.random(length * 3 * 2, rng);
        let sequence = Sequence::new(&field, 3, 2, &terms).unwrap();
        let found = run(Search::new(sequence));
        assert!(check(sequence, &found, rng));
        let mut wrong = found.clone();
        field.add(&mut wrong.relations[1].coefficients[..field.limbs()], &field.one());
        assert!(!check(sequence, &wrong, rng));
        // The last term takes part in a single equation of each relation.
        let mut other = terms.clone();
        field.add(&mut other[terms.len() - field.limbs()..], &field.one());
        assert!(!check(Sequence::new(&field, 3, 2, &other).unwrap(), &found, rng));
        wrong.relations[1].coefficients.fill(0);
        assert!(!check(sequence, &wrong, rng));
    }
}

#[test]
fn extensions_come_from_all_irreducible_polynomials_and_no_others() {
    let rng = &mut ChaCha8Rng::seed_from_u64(4);
    // Gauss's count: (2^6 - 2^3 - 2^2 + 2) / 6 over F_2, and (3^4 - 3^2) / 4 over F_3.
    for (field, degree, count) in [(Field::of_bits(1), 6, 9), (Field::of_bits(2), 4, 18)] {
        let drawn = (0..200).map(|_| Extension::random(&field, degree, rng).overflow);
        assert_eq!(drawn.collect::<std::collections::HashSet<_>>().len(), count);
    }
}

#[test]
fn unfit_sequences_are_refused() {
    let field = Field::of_bits(4);
    let cases: [(_, _, &[u64]); 5] =
        [(1, 0, &[]), (1, 2, &[]), (usize::MAX, 1, &[]), (2, 1, &[1, 2, 3]), (1, 1, &[13])];
    for (m, n, terms) in cases {
        assert!(matches!(Sequence::new(&field, m, n, terms), Err(Error::Sequence(_))));
    }
}
