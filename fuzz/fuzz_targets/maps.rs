//! `.sm` files, and files that hold `l`.
#![no_main]

libfuzzer_sys::fuzz_target!(init: spmv_fuzz::single_thread(), |bytes: &[u8]| {
    spmv_runtime::fuzzing::maps(bytes, 2);
    spmv_runtime::fuzzing::maps(bytes, 0);
    spmv_runtime::fuzzing::ell(bytes);
});
