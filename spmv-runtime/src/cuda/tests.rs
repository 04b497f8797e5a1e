//! The emitted text, run by the interpreter under the back end's own layout and launch code.

use std::sync::Arc;

use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use super::{engine::Resident, interpreted::Interpreter};
use crate::{
    Backend, Ell, Error, Format, Kernel, Matrix, Options, Vectors,
    engine::downcast_mut,
    error::Result,
    selftest::{self, ELLS, cases},
};

fn l619() -> Ell {
    ELLS[4].parse().unwrap()
}

fn check(kernel: &Kernel, interpreter: Interpreter) -> Result<()> {
    let interpreter = Arc::new(interpreter);
    selftest::check(kernel, &|kernel, matrix| interpreter.operator(kernel, matrix))
}

fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

/// Checks products by `matrix` in one format against the reference.
fn multiplies(matrix: &Matrix, options: &Options) -> Result<()> {
    let kernel = Kernel::new(&l619(), matrix.statistics().row_norm, options)?;
    let u = Vectors::random(&l619(), matrix.columns(), options.vectors, 5);
    let v = Arc::new(Interpreter::new()).operator(&kernel, matrix)?.apply_block(&u, 1)?;
    assert!(v == matrix.reference_product(&u)?, "{matrix:?} in {}", options.kernel);
    Ok(())
}

#[test]
fn every_kernel_arithmetic_and_prime() {
    let trials = selftest::trials(Backend::Cuda, 1).unwrap();
    assert_eq!(trials.len(), Format::all().count() * 3 * 9);
    let failures: Vec<String> = trials
        .par_iter()
        .filter_map(|trial| {
            let outcome = check(&trial.kernel().unwrap(), Interpreter::new());
            outcome.err().map(|error| format!("{trial}: {error}"))
        })
        .collect();
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn sliced_in_every_width_and_launch_shape() {
    let mut all: Vec<_> = [1, 2, 3, 4, 5, 8, 17].map(|width| with(|o| o.vectors = width)).into();
    all.extend([32, 96].map(|threads| with(|o| o.block_threads = Some(threads))));
    all.extend([0, 64].map(|bytes| with(|o| o.hot_bytes = Some(bytes))));
    all.push(with(|o| (o.vectors, o.hot_bytes) = (4, Some(1024))));
    all.extend([5, 32].map(|n| with(|o| o.n = Some(n))));
    all.push(with(|o| o.arch = "sm_70".parse().unwrap()));
    all.par_iter().for_each(|options| {
        check(&Kernel::new(&l619(), 1024, options).unwrap(), Interpreter::new()).unwrap();
    });
}

#[test]
fn each_improvement_alone_and_odd_slice_heights() {
    let alone =
        ["grouped", "compressed", "rows", "balanced"].map(|name| format!("csr-vector+{name}"));
    let names = [&alone[..], &["slcoo-1".into(), "slcoo-3".into(), "slcoo-64".into()]].concat();
    names.par_iter().for_each(|name| {
        let options = with(|o| o.kernel = name.parse().unwrap());
        check(&Kernel::new(&l619(), 1024, &options).unwrap(), Interpreter::new()).unwrap();
    });
}

#[test]
fn odd_shapes_in_every_format() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(2);
    let mut triples: Vec<_> =
        (0..2500).map(|column| (1, column, rng.random_range(-40..40))).collect();
    triples.extend((0..900).map(|at| (at % 3, at, 1)));
    let wide = Matrix::from_triples(3, 2500, triples).unwrap();
    let empty =
        [(0, 0), (0, 3), (3, 0), (1, 1)].map(|(r, c)| Matrix::from_triples(r, c, []).unwrap());
    let matrices = [&[wide.transpose(), wide], &empty[..]].concat();
    Format::all().collect::<Vec<_>>().into_par_iter().for_each(|format| {
        matrices
            .iter()
            .for_each(|matrix| multiplies(matrix, &with(|o| o.kernel = format)).unwrap());
    });
}

#[test]
fn entries_of_any_size_take_the_side_path() {
    let big = crate::BigInt::from(3).pow(300);
    let triples =
        [(0, 0, -big.clone()), (0, 1, 7.into()), (1, 0, (1u64 << 31).into()), (1, 1, big)];
    multiplies(&Matrix::from_big_triples(2, 2, triples).unwrap(), &Options::default()).unwrap();
}

#[test]
fn ell_r_refuses_one_huge_row_before_it_allocates() {
    let matrix = Matrix::from_triples(200_000, 200_000, (0..200_000).map(|at| (0, at, 1))).unwrap();
    let error = multiplies(&matrix, &with(|o| o.kernel = Format::EllR)).unwrap_err();
    assert!(matches!(&error, Error::NotAdmitted(text) if text.contains("320000 MB")), "{error}");
}

#[test]
fn the_kernels_own_text_runs_unless_the_card_is_older() {
    let kernel = Kernel::new(&l619(), 1024, &Options::default()).unwrap();
    let matrix = Matrix::from_triples(1, 1, [(0, 0, 2)]).unwrap();
    for (card, target) in [("sm_120", "sm_80"), ("sm_75", "sm_75")] {
        let mut interpreter = Interpreter::new();
        interpreter.card.arch = card.parse().unwrap();
        let interpreter = Arc::new(interpreter);
        let v = interpreter.operator(&kernel, &matrix).unwrap().apply(&[3u8.into()], 4).unwrap();
        assert_eq!(v, [48u8.into()]);
        let texts = interpreter.texts.lock().unwrap();
        assert!(texts.len() == 1 && texts[0].contains(&format!(".target {target}")));
        assert_eq!(texts[0] == kernel.ptx(), target == "sm_80");
    }
}

#[test]
fn widths_that_take_turns_are_compiled_once() {
    let (kernel, card) =
        (Kernel::new(&l619(), 1024, &Options::default()).unwrap(), Interpreter::new());
    let (card, matrix) = (Arc::new(card), Matrix::from_triples(1, 1, [(0, 0, 1)]).unwrap());
    let mut operator = card.operator(&kernel, &matrix).unwrap();
    for u in [1, 4, 1, 4].map(|width| Vectors::random(&l619(), 1, width, 1)) {
        assert_eq!(operator.apply_block(&u, 1).unwrap(), u);
    }
    assert_eq!(card.texts.lock().unwrap().len(), 2);
}

#[test]
fn a_failed_allocation_leaves_the_operator_usable() {
    let mut interpreter = Interpreter::new();
    interpreter.largest_allocation = 4096;
    let kernel = Kernel::new(&l619(), 1024, &Options::default()).unwrap();
    let matrix = Matrix::from_triples(9, 9, (0..9).map(|at| (at, at, 1))).unwrap();
    let mut operator = Arc::new(interpreter).operator(&kernel, &matrix).unwrap();
    let [wide, narrow] = [16, 1].map(|width| Vectors::random(&l619(), 9, width, 1));
    assert!(operator.apply_block(&wide, 1).unwrap_err().is_machine_failure());
    assert_eq!(operator.apply_block(&narrow, 1).unwrap(), narrow);
}

/// The net must bite: no row of the constant table can be wrong unnoticed.
#[test]
fn any_wrong_constant_is_caught() {
    for options in [with(|_| ()), with(|o| o.n = Some(5))] {
        let kernel = Kernel::new(&l619(), 1024, &options).unwrap();
        let rows: Vec<_> = kernel.ptx().lines().filter(|line| line.starts_with("    0x")).collect();
        assert!(rows.len() > 8);
        rows.into_par_iter().for_each(|row| {
            let first = u64::from_str_radix(&row[6..22], 16).unwrap();
            // Not the last bit: that of a fraction only moves q by one, and the result stays right.
            let wrong = format!("    {:#018x}{}", first ^ 1 << 62, &row[22..]);
            let mut interpreter = Interpreter::new();
            interpreter.edit = Box::new(move |text| text.replace(row, &wrong));
            let error = check(&kernel, interpreter).expect_err(row).to_string();
            assert!(error.contains("wrong result"), "{error}");
        });
    }
}

/// Nor can a reduction come one product late, in the cases that every kernel runs.
#[test]
fn a_late_reduction_is_caught() {
    for options in selftest::arithmetics() {
        let kernel = Kernel::new(&l619(), 1024, &options).unwrap();
        for (matrix, products) in cases::rows_at_the_bound(&kernel.plan()).unwrap() {
            let (card, text) = (Arc::new(Interpreter::new()), (&kernel.recipe(), kernel.ptx()));
            let mut engine = super::start(card, text, &matrix, &Default::default()).unwrap();
            let start = cases::largest_values(&l619(), matrix.rows(), 1).unwrap();
            let expected =
                (0..products).fold(start.clone(), |v, _| matrix.reference_product(&v).unwrap());
            let period = engine.describe().plan.products_per_reduction();
            let mut is_right = |period| {
                let mut block = engine.upload(&start).unwrap();
                for product in 1..=products {
                    downcast_mut::<Resident>(&mut block).multiply(product % period == 0).unwrap();
                }
                engine.download(&block).unwrap() == expected
            };
            assert!(is_right(period) && !is_right(period + 1), "{options:?}, {matrix:?}");
        }
    }
}
