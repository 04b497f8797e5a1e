//! A solver built for one computation: its prime and its matrix's statistics come from the
//! environment at compile time, and a change to either rebuilds it.
//!
//! ```sh
//! spmv info --matrix X.sparse.bin --json > X.json
//! EXAMPLE_ELL=<l> EXAMPLE_STATS=X.json cargo run --release --example per_computation X
//! ```
//!
//! With no variables and no argument it takes the sample `p45`: see `.cargo/config.toml`.

use std::{env, error::Error, ops::ControlFlow};

use spmv_runtime::{Kernel, Matrix, Vectors, spmv_kernel};
use spmv_solver::{Options, Problem, solve};

const KERNEL: Kernel = spmv_kernel!(ell = env!("EXAMPLE_ELL"), stats = env!("EXAMPLE_STATS"));

fn main() -> Result<(), Box<dyn Error>> {
    let name = env::args().nth(1).unwrap_or("samples/p45".into());
    println!("{}", KERNEL.plan());

    let matrix = Matrix::open(format!("{name}.sparse.bin"))?;
    let maps = Vectors::open_maps(format!("{name}.sm"), Some(&KERNEL.ell()), matrix.rows())?;
    let problem = Problem::with_maps(&matrix, maps);
    let solution =
        solve(&KERNEL, &problem, &Options::default(), &mut |_| ControlFlow::Continue(()))?;
    let x = solution.to_vectors();
    println!("[A | S] x = 0 for an x that ends with {}", x.value(x.len() - 1, 0));
    Ok(())
}
