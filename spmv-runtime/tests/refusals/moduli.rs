use spmv_runtime::{Kernel, spmv_kernel};

const _: Kernel = spmv_kernel!(ell = "2^255-19", n = 4);
const _: Kernel = spmv_kernel!(ell = "2^127-1", n = 3, reduction = bernstein);

fn main() {}
