//! The macro in ten lines: `cargo run --release --example iterate`.

use spmv_runtime::{BigUint, Error, Kernel, Matrix, spmv_kernel};

const KERNEL: Kernel =
    spmv_kernel!(ell = 109378681671075297195692480234213908123642560192251038455204252439, n = 5);

fn main() -> Result<(), Error> {
    let matrix = Matrix::open("samples/p30.sparse.bin")?;
    let mut a = KERNEL.load(&matrix)?;
    let v = a.apply(&vec![BigUint::from(1u8); matrix.columns()], 1000)?;
    println!("On {}, A^1000 (1, ..., 1) begins with {}", a.describe().device, v[0]);
    Ok(())
}
