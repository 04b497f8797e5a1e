//! Every kernel against big-integer arithmetic, on the rows and values that reach its bounds.
//!
//! `spmv selftest` runs this on real hardware, and the test suite on the CPU and the interpreter.

pub(crate) mod cases;
mod grid;

use num_bigint::BigUint;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

#[cfg(test)]
pub(crate) use cases::merged_rows;
pub use grid::{ELLS, ROWS_BEYOND_L2, Trial, arithmetics, missing_cpu_kernels, trials};

use crate::{Backend, Error, Format, Kernel, Matrix, Operator, Synthetic, Vectors, error::Result};

/// Loads a kernel on the back end under test.
pub type Load<'a> = &'a dyn Fn(&Kernel, &Matrix) -> Result<Operator>;

/// Runs all cases on blocks of the kernel's width. A wrong result is an [`Error::Device`].
pub fn check(kernel: &Kernel, load: Load) -> Result<()> {
    let (rng, width) = (&mut ChaCha8Rng::seed_from_u64(1), kernel.options().vectors);
    let mut mixed = load(kernel, &cases::mixed_rows(rng)?)?;
    let plan = mixed.describe().plan;
    let edges = |rng: &mut _, len| cases::edge_values(&plan, len, width, rng);
    let start = edges(rng, mixed.dimension())?;
    chain("mixed rows", &mut mixed, &start, 1)?;
    sequence(&mut mixed, &start, plan.products_per_reduction().min(4) + 1, rng)?;
    horner(&mut mixed, &start, rng)?;

    // Only the CPU looks for sub-rows.
    if mixed.describe().backend == Backend::Cpu {
        let mut merged = load(kernel, &cases::merged_rows(rng)?)?;
        let start = edges(rng, merged.dimension())?;
        chain("rows that share sub-rows", &mut merged, &start, 3)?;
    }

    let mut options = kernel.options();
    if mixed.describe().backend == Backend::Cuda && options.kernel == Format::Sliced {
        options.hot_bytes = Some(options.hot_bytes.unwrap_or(cases::SMALL_TILE_BYTES));
        let kernel = Kernel::new(plan.ell(), kernel.recipe().row_norm, &options)?;
        let mut crowded = load(&kernel, &cases::crowded_rows(rng)?)?;
        let start = edges(rng, crowded.dimension())?;
        chain("rows that span several tiles", &mut crowded, &start, 2)?;
    }

    for (matrix, products) in cases::rows_at_the_bound(&kernel.plan())? {
        let start = cases::largest_values(plan.ell(), matrix.rows(), width)?;
        chain("rows of one sign at the full norm", &mut load(kernel, &matrix)?, &start, products)?;
    }

    let heavy = cases::heavy_rows(rng)?;
    let mut operator = load(&kernel.adapted_to(&heavy)?, &heavy)?;
    let start = cases::edge_values(&operator.describe().plan, heavy.rows(), width, rng)?;
    chain("rows of extreme coefficients", &mut operator, &start, 2)
}

/// Products of one and of four vectors by a synthetic matrix.
fn check_large(kernel: &Kernel, load: Load, rows: usize) -> Result<()> {
    let mut operator = load(kernel, &Synthetic::new(rows, 100, 1)?.matrix()?)?;
    [1, 4].into_iter().try_for_each(|width| {
        chain("a large matrix", &mut operator, &Vectors::random(&kernel.ell(), rows, width, 1), 1)
    })?;
    // Only here does a product run long enough for the dense kernel to start before its end.
    let start = Vectors::random(&kernel.ell(), rows, 1, 2);
    horner(&mut operator, &start, &mut ChaCha8Rng::seed_from_u64(rows as u64))
}

/// A·v for A padded to a square.
fn product(matrix: &Matrix, v: &Vectors) -> Result<Vectors> {
    let mut input = v.clone();
    input.resize(matrix.columns());
    let mut output = matrix.reference_product(&input)?;
    output.resize(v.len());
    Ok(output)
}

fn compare(case: &str, found: &Vectors, expected: &[BigUint]) -> Result<()> {
    let values = found.to_values();
    let Some(at) =
        (0..values.len().max(expected.len())).find(|&at| values.get(at) != expected.get(at))
    else {
        return Ok(());
    };
    Err(Error::Device(format!(
        "wrong result for {case}: coordinate {} of vector {} is {:?}, not {:?}",
        at / found.width(),
        at % found.width(),
        values.get(at),
        expected.get(at),
    )))
}

fn chain(case: &str, operator: &mut Operator, start: &Vectors, products: usize) -> Result<()> {
    let expected = (0..products).try_fold(start.clone(), |v, _| product(operator.matrix(), &v))?;
    let mut block = operator.upload(start)?;
    operator.multiply(&mut block, products)?;
    compare(case, &operator.download(&block)?, &expected.to_values())
}

fn sequence(
    operator: &mut Operator,
    start: &Vectors,
    products: usize,
    rng: &mut ChaCha8Rng,
) -> Result<()> {
    let x = cases::projection(operator.dimension(), rng)?;
    let (mut v, mut expected) = (start.clone(), Vec::new());
    for _ in 0..products {
        expected.extend(x.reference_product(&v)?.to_values());
        v = product(operator.matrix(), &v)?;
    }
    let mut block = operator.upload(start)?;
    compare("projections", &operator.sequence(&mut block, products, &x)?, &expected)?;
    compare("a chain of products", &operator.download(&block)?, &v.to_values())
}

fn horner(operator: &mut Operator, start: &Vectors, rng: &mut ChaCha8Rng) -> Result<()> {
    const STEPS: usize = 2;
    let (plan, width) = (operator.describe().plan, start.width());
    let y = cases::dense_columns(plan.ell(), start.len(), rng)?;
    let f = cases::edge_values(&plan, STEPS * y.width(), width, rng)?;
    let mut v = start.clone();
    for step in 0..STEPS {
        let mut values = product(operator.matrix(), &v)?.to_values();
        for (at, value) in values.iter_mut().enumerate() {
            let term = |j| y.value(at / width, j) * f.value(step * y.width() + j, at % width);
            *value += (0..y.width()).map(term).sum::<BigUint>();
        }
        v = Vectors::from_values(plan.ell(), width, &values)?;
    }
    let (mut block, dense) = (operator.upload(start)?, operator.upload_dense(&y)?);
    operator.horner(&mut block, &dense, &f)?;
    compare("Horner steps", &operator.download(&block)?, &v.to_values())
}
