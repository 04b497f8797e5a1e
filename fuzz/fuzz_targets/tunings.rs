//! Tuning files, and generating the kernel that they ask for.
#![no_main]

use std::sync::LazyLock;

use ptx_templates::{Ell, Options, Recipe, Tuning};

static ELL: LazyLock<Ell> = LazyLock::new(|| "2^127-1".parse().unwrap());

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(tuning) = Tuning::from_json(text) else { return };
    let options = |tuning: &Tuning| {
        let mut options = Options::default();
        options.vectors = tuning.vectors();
        tuning.apply(&ELL, &mut options).map(|()| options)
    };
    assert_eq!(options(&Tuning::from_json(&tuning.to_json()).unwrap()), options(&tuning));
    if let Ok(options) = options(&tuning)
        && let Ok(ptx) = (Recipe { ell: ELL.clone(), row_norm: tuning.row_norm(), options }).ptx()
    {
        assert!(ptx.contains(".entry"));
    }
});
