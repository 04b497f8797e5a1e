//! The spmv_kernel! macro, which spmv-runtime re-exports.
