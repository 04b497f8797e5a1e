//! `spmv_kernel!` as a user writes it.

use spmv_runtime::{Arithmetic, Kernel, Options, Reduction, spmv_kernel};

const L619: &str = "109378681671075297195692480234213908123642560192251038455204252439";

fn at_run_time(ell: &str, row_norm: u64, change: impl FnOnce(&mut Options)) -> Kernel {
    let mut options = Options::default();
    change(&mut options);
    Kernel::new(&ell.parse().unwrap(), row_norm, &options).unwrap()
}

#[test]
fn the_macro_gives_the_bytes_of_a_run_time_call() {
    const PAPER: Kernel = spmv_kernel!(
        ell = 109378681671075297195692480234213908123642560192251038455204252439,
        n = 5,
    );
    assert_eq!(PAPER, at_run_time(L619, 1024, |o| o.n = Some(5)));
    assert_eq!(PAPER.plan().reduction(), Some(Reduction::Bernstein));
    assert_eq!(spmv_kernel!(ell = "2^999+1239"), at_run_time("2^999+1239", 1024, |_| ()));
}

#[test]
fn every_choice_reaches_the_kernel() {
    let chosen = spmv_kernel!(
        ell = 0x10001,
        rows = 9,
        columns = 8,
        row_norm = 77,
        reduction = bernstein,
        kernel = csr_vector_optimised,
        vectors = 4,
        arch = sm_90,
        block_threads = 64,
    );
    let expected = at_run_time("65537", 77, |o| {
        (o.reduction, o.vectors, o.block_threads) = (Some(Reduction::Bernstein), 4, Some(64));
        (o.kernel, o.arch) = ("csr-vector-optimised".parse().unwrap(), "sm_90".parse().unwrap());
    });
    assert_eq!(chosen, expected);
    assert_eq!(
        spmv_kernel!(ell = "0x10001", arithmetic = "mp", kernel = sliced, hot_bytes = 0),
        at_run_time("65537", 1024, |o| (o.arithmetic, o.hot_bytes) =
            (Some(Arithmetic::Mp), Some(0))),
    );
}

#[test]
fn statistics_come_from_a_file() {
    let kernel = spmv_kernel!(ell = 65537, stats = "tests/statistics.v1.json");
    assert_eq!(kernel.plan().row_norm(), 236);
}

#[test]
fn a_mistake_is_one_error_at_its_token() {
    trybuild::TestCases::new().compile_fail("tests/refusals/*.rs");
}
