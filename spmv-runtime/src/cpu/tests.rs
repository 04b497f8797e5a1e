//! Every kernel against the reference product.

use num_bigint::BigUint;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::{
    Arithmetic, Backend, Ell, Kernel, LoadOptions, Matrix, Operator, Options, Reduction, Vectors,
};

fn systems() -> [Options; 3] {
    let mut all = [Options::default(); 3];
    all[0].arithmetic = Some(Arithmetic::Mp);
    all[1].reduction = Some(Reduction::Tight);
    all[2].reduction = Some(Reduction::Bernstein);
    all
}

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
fn every_kernel_takes_every_size_and_width() {
    let matrices = [
        random_matrix(70, 67, 30, &SMALL),
        random_matrix(9, 12, 5, &[1, -1, i32::MIN, i32::MAX, 1 << 20]),
    ];
    for ell in ["2", "2^64-59", "2^127-1", "2^255-19", "2^1024-105"] {
        let ell: Ell = ell.parse().unwrap();
        for kernel in super::kernels() {
            for (options, matrix) in
                systems().iter().flat_map(|o| matrices.iter().map(move |m| (o, m)))
            {
                let mut operator = load(&ell, matrix, options, &kernel, 1);
                [1, 3, 8].into_iter().for_each(|width| check(&mut operator, width, 7));
            }
        }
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
