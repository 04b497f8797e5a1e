//! Every kernel against the reference product.

use num_bigint::BigUint;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::{numbers::Numbers, simd};
use crate::{
    Backend, Ell, Kernel, LoadOptions, Matrix, Operator, Options, Vectors,
    selftest::{self, ELLS, arithmetics},
};

fn load(ell: &Ell, matrix: &Matrix, options: &Options, kernel: &str, threads: usize) -> Operator {
    let load = LoadOptions {
        backend: Backend::Cpu,
        cpu_kernel: Some(kernel.into()),
        threads: Some(threads),
        expected_products: u64::MAX,
        ..LoadOptions::default()
    };
    let kernel = Kernel::new(ell, matrix.statistics().row_norm, options).unwrap();
    kernel.load_with(matrix, &load).unwrap()
}

fn random_matrix(rows: usize, columns: usize, longest: usize, values: &[i32]) -> Matrix {
    let mut rng = ChaCha8Rng::seed_from_u64(rows as u64);
    let mut row = |_| -> Vec<_> {
        let length = rng.random_range(0..=longest);
        let chosen = rand::seq::index::sample(&mut rng, columns, length);
        chosen.iter().map(|column| (column, values[rng.random_range(0..values.len())])).collect()
    };
    Matrix::from_rows(columns, (0..rows).map(&mut row)).unwrap()
}

fn product(matrix: &Matrix, v: &Vectors, len: usize) -> Vectors {
    let mut v = v.clone();
    v.resize(matrix.columns());
    v = matrix.reference_product(&v).unwrap();
    v.resize(len);
    v
}

/// Takes `steps` steps of a sequence and then as many of Horner's rule.
fn check(operator: &mut Operator, width: usize, steps: usize) {
    let (matrix, ell, len) =
        (operator.matrix().clone(), operator.ell().clone(), operator.dimension());
    let context = format!("{:?}, {matrix:?}, width {width}", operator.describe());
    let x = random_matrix(3, len, len.min(9), &[1, -1, 7, -900]);
    let (mut v, mut projections) = (Vectors::random(&ell, len, width, 1), Vec::new());
    let mut block = operator.upload(&v).unwrap();
    for _ in 0..steps {
        projections.extend(product(&x, &v, 3).into_words());
        v = product(&matrix, &v, len);
    }
    assert!(operator.sequence(&mut block, steps, &x).unwrap().words() == projections, "{context}");
    assert!(operator.download(&block).unwrap() == v, "{context}");

    let (y, f) = (Vectors::random(&ell, len, 2, 2), Vectors::random(&ell, 2 * steps, width, 3));
    for step in 0..steps {
        let mut values: Vec<BigUint> = product(&matrix, &v, len).to_values();
        for (at, value) in values.iter_mut().enumerate() {
            for column in 0..2 {
                *value += y.value(at / width, column) * f.value(2 * step + column, at % width);
            }
        }
        v = Vectors::from_values(&ell, width, &values).unwrap();
    }
    let y = operator.upload_dense(&y).unwrap();
    operator.horner(&mut block, &y, &f).unwrap();
    assert!(operator.download(&block).unwrap() == v, "{context}");
}

const SMALL: [i32; 8] = [1, -1, 1, -1, 1, -1, 2, -29];

#[test]
fn every_kernel_arithmetic_and_prime() {
    let trials = selftest::trials(Backend::Cpu, 1).unwrap();
    assert_eq!(trials.len(), super::kernels().len() * 3 * ELLS.len());
    trials.par_iter().for_each(|trial| trial.run().unwrap_or_else(|e| panic!("{trial}: {e}")));
}

#[test]
fn every_kernel_takes_every_width() {
    let matrices = [
        random_matrix(70, 67, 30, &SMALL),
        random_matrix(9, 12, 5, &[1, -1, i32::MIN, i32::MAX, 1 << 20]),
    ];
    for (ell, widths) in [("2", 1..18), ("2^127-1", 1..7), ("2^255-19", 3..5)] {
        let ell: Ell = ell.parse().unwrap();
        super::kernels().par_iter().for_each(|kernel| {
            for (options, matrix) in arithmetics().iter().zip(matrices.iter().cycle()) {
                let mut operator = load(&ell, matrix, options, kernel, 1);
                widths.clone().for_each(|width| check(&mut operator, width, 5));
            }
        });
    }
}

/// Rows of one sign on both sides of the largest norm that a lane sums, times words of all ones.
#[test]
fn rows_at_the_limit_of_a_lane() {
    let ell: Ell = "2^521-1".parse().unwrap();
    let ones = |bits: u32| (BigUint::from(1u8) << bits) - 1u8;
    let v = Vectors::from_values(&ell, 1, &[ones(512), ones(64), ones(32), ones(520)]).unwrap();
    for name in super::kernels() {
        for options in arithmetics() {
            let lane = simd::Kernel::named(Some(&name)).unwrap().lane;
            let recipe = Kernel::new(&ell, 1 << 31, &options).unwrap().recipe();
            let limit = Numbers::new(&super::plan(&recipe, Some(&name)).unwrap()).lane_norm(lane);
            let limit = limit.min(simd::MAX_INTEGER_NORM) as i32;
            let factors = [limit, -limit, limit + 1, -limit - 1];
            for column in 0..4 {
                let matrix = Matrix::from_rows(4, factors.map(|c| [(column, c)])).unwrap();
                let found = load(&ell, &matrix, &options, &name, 1).apply_block(&v, 1).unwrap();
                assert!(found == matrix.reference_product(&v).unwrap(), "{name}, {options:?}");
            }
        }
    }
}

#[test]
fn a_real_matrix_with_its_sub_rows() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../samples/p45.sparse.bin");
    let (ell, matrix) = (ELLS[4].parse().unwrap(), Matrix::open(path).unwrap());
    super::kernels().par_iter().zip([arithmetics(); 3].as_flattened()).for_each(
        |(name, options)| {
            check(&mut load(&ell, &matrix, options, name, 3), 2, 5);
        },
    );
}

#[test]
fn a_kernel_that_cannot_run_is_refused_by_name() {
    let kernel = Kernel::new(&"3".parse().unwrap(), 1, &Options::default()).unwrap();
    let matrix = Matrix::from_triples(1, 1, [(0, 0, 1)]).unwrap();
    let lacking = selftest::missing_cpu_kernels().into_iter().map(|name| (name, "lacks"));
    for (name, cause) in lacking.chain([("mmx".into(), "there is no CPU kernel")]) {
        let options = LoadOptions { cpu_kernel: Some(name.clone()), ..LoadOptions::default() };
        let error = kernel.load_with(&matrix, &options).unwrap_err().to_string();
        assert!([&name, cause, "scalar"].iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn more_threads_than_cores_agree() {
    let (ell, matrix) = ("2^127-1".parse().unwrap(), random_matrix(3000, 2990, 80, &SMALL));
    check(&mut load(&ell, &matrix, &Options::default(), &super::kernels()[0], 5), 3, 12);
}

#[test]
fn empty_matrices_and_long_runs() {
    let ell = "2^127-1".parse().unwrap();
    for (rows, columns, steps) in [(0, 0, 2), (0, 3, 2), (3, 0, 2), (1, 1, 3), (4, 4, 1027)] {
        let matrix = random_matrix(rows, columns, columns, &SMALL);
        check(&mut load(&ell, &matrix, &Options::default(), "scalar", 2), 2, steps);
    }
}
