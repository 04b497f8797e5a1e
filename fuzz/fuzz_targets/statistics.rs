//! Statistics files, and planning for whatever norm they claim.
#![no_main]

use std::sync::LazyLock;

use spmv_runtime::{Ell, Options, Plan, Statistics};

static ELL: LazyLock<Ell> = LazyLock::new(|| "2^127-1".parse().unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(statistics) = Statistics::from_json(text) {
        assert_eq!(Statistics::from_json(&statistics.to_json()), Ok(statistics));
        if let Ok(plan) = Plan::new(&ELL, statistics.row_norm, &Options::default()) {
            assert!(plan.admitted_row_norm() >= statistics.row_norm);
        }
    }
});
