use spmv_runtime::{Kernel, spmv_kernel};

const _: Kernel = spmv_kernel!(ell = 65537, moduli = 5);
const _: Kernel = spmv_kernel!(ell = 65537, n = 2, n = 3);
const _: Kernel = spmv_kernel!(ell = 65537 n = 2);
const _: Kernel = spmv_kernel!(ell = 65537, row_norm = 9, stats = "a.json");

fn main() {}
