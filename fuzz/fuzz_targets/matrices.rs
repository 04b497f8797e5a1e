//! Matrix files of every format.
#![no_main]

libfuzzer_sys::fuzz_target!(init: spmv_fuzz::single_thread(), |bytes: &[u8]| {
    spmv_runtime::fuzzing::matrix(bytes);
});
