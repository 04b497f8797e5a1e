//! The planner's proofs, and the emitted text before any matrix meets it.

mod arithmetic;
mod assemble;
mod plans;
mod snapshots;

use ptx_templates::{Arithmetic, Ell, Options, Reduction};

const L619: &str = "109378681671075297195692480234213908123642560192251038455204252439";

/// Primes of 2, 64, 100, 127, 217, 256, 512, 1000 and 1024 bits.
fn ells() -> Vec<Ell> {
    let texts = ["3", "2^64-59", "2^100-15", "2^127-1", L619, "2^255+95", "2^512-569"];
    texts.iter().chain(&["2^999+1239", "2^1024-105"]).map(|text| text.parse().unwrap()).collect()
}

fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

fn arithmetics() -> [Options; 3] {
    [
        with(|o| o.reduction = Some(Reduction::Tight)),
        with(|o| o.reduction = Some(Reduction::Bernstein)),
        with(|o| o.arithmetic = Some(Arithmetic::Mp)),
    ]
}
