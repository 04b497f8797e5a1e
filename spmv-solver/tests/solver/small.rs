//! The smallest and the most degenerate problems.

use std::ops::ControlFlow;

use num_bigint::{BigInt, BigUint};
use spmv_runtime::{Kernel, Matrix, Vectors, spmv_kernel};
use spmv_solver::{Count, Error, Problem, solve, verify};

use crate::{
    elimination::Dense,
    harness::{LARGE, PRIMES, ell, options, random_matrix, run},
};

const ONE: Count = Count::AtMost(1);

fn vectors(prime: &str, width: usize, values: &[u32]) -> Vectors {
    let values: Vec<_> = values.iter().copied().map(BigUint::from).collect();
    Vectors::from_values(&ell(prime), width, &values).unwrap()
}

#[test]
fn one_row_and_two_columns_modulo_13() {
    let problem = Problem::kernel(&Matrix::from_rows(2, [[(0, 3), (1, 5)]]).unwrap());
    for (count, blocks) in [(ONE, ""), (ONE, "1,1"), (Count::All, "1,1"), (ONE, "5,3")] {
        let x = run("13", &problem, &options(count, blocks)).solution();
        assert_eq!(x.to_vectors(), vectors("13", 1, &[1, 2]));
    }
}

#[test]
fn a_zero_matrix_of_any_shape_has_everything_in_its_kernel() {
    for (rows, columns) in [(0, 0), (1, 1), (0, 3), (3, 0), (5, 5), (2, 70)] {
        let a = Matrix::from_triples(rows, columns, []).unwrap();
        for (prime, count) in PRIMES.into_iter().flat_map(|l| [(l, ONE), (l, Count::All)]) {
            let run = run(prime, &Problem::kernel(&a), &options(count, ""));
            Dense::of_matrix(&a, &ell(prime)).expect_kernel(count, run, &format!("{a:?}"));
        }
    }
}

#[test]
fn one_by_one() {
    let a = Matrix::from_triples(1, 1, [(0, 0, 3)]).unwrap();
    let kernel = |prime| run(prime, &Problem::kernel(&a), &options(ONE, "1,1"));
    assert_eq!(kernel("3").solution().to_vectors(), vectors("3", 1, &[1]));
    assert!(kernel("13").error().contains("the kernel is zero"));
    let problem = Problem::with_right_hand_sides(&a, vectors("13", 1, &[2]));
    let x = run("13", &problem, &options(ONE, "1,1")).solution();
    assert_eq!(x.to_vectors(), vectors("13", 1, &[5]));
}

#[test]
fn entries_and_minors_that_vanish_modulo_l() {
    for prime in PRIMES {
        let l = BigInt::from(ell(prime).value().clone());
        let entries = [(0, 0, l.clone()), (1, 1, 1.into()), (1, 2, 2.into())];
        let entries = entries.into_iter().chain([(2, 1, 1 - &l), (2, 2, 2 + &l * &l)]);
        let a = Matrix::from_big_triples(3, 3, entries).unwrap();
        assert_eq!(run(prime, &Problem::kernel(&a), &options(Count::All, "")).count(), 2);
    }
}

#[test]
fn an_inconsistent_right_hand_side_is_named() {
    let a = Matrix::from_rows(2, [[(0, 1), (1, 1)], [(0, 2), (1, 2)]]).unwrap();
    for prime in PRIMES {
        let problem = Problem::with_right_hand_sides(&a, vectors(prime, 2, &[1, 1, 2, 0]));
        let error = run(prime, &problem, &options(ONE, "")).error();
        assert!(error.starts_with("no solution: right-hand side 2 is not in the image"), "{error}");
    }
}

#[test]
fn the_padding_of_a_tall_matrix_is_no_answer() {
    let problem = Problem::kernel(&random_matrix(80, 60, 12, 1));
    assert_eq!(run(LARGE, &problem, &options(ONE, "")).count(), 0);
    assert_eq!(run(LARGE, &problem.left(), &options(Count::All, "")).count(), 20);
}

#[test]
fn any_blocks_find_the_same_line_in_one_round() {
    let problem = Problem::kernel(&random_matrix(150, 151, 16, 2));
    let line = run(LARGE, &problem, &options(ONE, "")).solution();
    for (m, n) in [(1, 1), (2, 1), (2, 2), (3, 3), (5, 3), (5, 5), (7, 2), (16, 8)] {
        let run = run(LARGE, &problem, &options(ONE, &format!("{m},{n}")));
        let fewest = 150 / m + 150 / n;
        assert!((fewest..fewest + 24).contains(&run.products), "{m},{n}: {}", run.products);
        assert_eq!(run.solution(), line);
    }
}

#[test]
fn the_answer_depends_on_the_seed_and_not_on_threads_or_kernels() {
    let problem = Problem::kernel(&random_matrix(100, 110, 12, 3));
    let answer = |seed, threads, kernel: Option<String>| {
        let mut options = options(Count::AtMost(2), "5,3");
        (options.seed, options.load.threads) = (Some(seed), Some(threads));
        options.load.cpu_kernel = kernel;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| run(LARGE, &problem, &options).solution())
    };
    // With no kernel named, a machine that has a GPU takes it.
    let first = answer(7, 1, None);
    for kernel in spmv_runtime::Backend::Cpu.kernels().unwrap() {
        assert_eq!(answer(7, 3, Some(kernel)), first);
    }
    assert_ne!(answer(8, 1, None), first);
}

/// The transpose has a far larger norm than the macro has planned for.
#[test]
fn a_kernel_from_the_macro_gives_the_same_answers_on_either_side() {
    const KERNEL: Kernel = spmv_kernel!(ell = "2^127-1", row_norm = 64);
    let base = random_matrix(90, 90, 12, 4);
    let rows = (0..90).map(|i| base.row(i.max(1)).chain([(0, 30)]));
    let problem = Problem::kernel(&Matrix::from_rows(90, rows).unwrap());
    for problem in [problem.clone(), problem.left()] {
        let options = options(ONE, "4,2");
        let found = solve(&KERNEL, &problem, &options, &mut |_| ControlFlow::Continue(()));
        assert_eq!(found.unwrap(), run(LARGE, &problem, &options).solution());
    }
}

#[test]
fn verification_refuses_what_is_not_a_solution() {
    let problem = Problem::kernel(&Matrix::from_rows(3, [[(0, 3), (1, 5)]]).unwrap());
    let check = |width, values: &[u32]| verify(&problem, &vectors("13", width, values));
    check(2, &[2, 0, 4, 0, 0, 9]).unwrap();
    for (width, values, cause) in [
        (1, &[1, 3, 0][..], "vector 1 fails equation 1"),
        (1, &[0, 0, 0], "vector 1 is zero"),
        (2, &[1, 2, 2, 4, 3, 6], "vector 2 depends on those before it"),
    ] {
        assert!(matches!(check(width, values), Err(Error::Wrong(text)) if text.contains(cause)));
    }
    assert!(matches!(check(1, &[1, 2]), Err(Error::Invalid(_))));
}
