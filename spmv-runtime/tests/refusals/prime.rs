use spmv_runtime::{Kernel, spmv_kernel};

const _: Kernel = spmv_kernel!(ell = 3317044064679887385961981, n = 3);
const _: Kernel = spmv_kernel!(ell = -7);
const _: Kernel = spmv_kernel!(ell = 65537u32);
const _: Kernel = spmv_kernel!(n = 5);
const _: Kernel = spmv_kernel!(ell = env!("SPMV_NEVER_SET"));

fn main() {}
