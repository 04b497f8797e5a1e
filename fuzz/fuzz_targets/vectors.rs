//! Vector files. The first byte picks the prime and the length.
#![no_main]

use std::sync::LazyLock;

use spmv_runtime::Ell;

static PRIMES: LazyLock<[Ell; 4]> =
    LazyLock::new(|| ["7", "2^64-59", "2^64+13", "2^1024-105"].map(|ell| ell.parse().unwrap()));

libfuzzer_sys::fuzz_target!(init: spmv_fuzz::single_thread(), |bytes: &[u8]| {
    if let [choice, file @ ..] = bytes {
        let choice = usize::from(*choice);
        spmv_runtime::fuzzing::vectors(file, &PRIMES[choice / 4 % 4], choice % 4);
    }
});
