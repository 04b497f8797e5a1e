use spmv_runtime::{Kernel, spmv_kernel};

const _: Kernel = spmv_kernel!(ell = 65537, kernel = csr);
const _: Kernel = spmv_kernel!(ell = 65537, arch = sm_60);
const _: Kernel = spmv_kernel!(ell = 65537, vectors = 0);
const _: Kernel = spmv_kernel!(ell = 65537, reduction = barrett);

fn main() {}
