//! The emitted text, for people to read. Review a change with `cargo insta review`.

use ptx_templates::{Arithmetic, Format, Improvements, Options, Recipe};

use crate::{L619, with};

fn ptx(ell: &str, options: Options) -> String {
    Recipe { ell: ell.parse().unwrap(), row_norm: 492, options }.ptx().unwrap()
}

#[test]
fn the_default_kernel() {
    insta::assert_snapshot!("sliced", ptx(L619, with(|_| ())));
}

#[test]
fn the_papers_kernel_and_basis() {
    let options = with(|o| (o.kernel, o.n) = (Format::CsrVector(Improvements::NONE), Some(5)));
    insta::assert_snapshot!("csr-vector", ptx(L619, options));
}

#[test]
fn multi_precision_with_four_vectors() {
    let options = with(|o| (o.arithmetic, o.vectors) = (Some(Arithmetic::Mp), 4));
    insta::assert_snapshot!("sliced-mp", ptx(L619, options));
}

/// With the shortest arithmetic, so that the format is what shows.
#[test]
fn the_other_formats() {
    for kernel in
        Format::all().skip(1).filter(|&format| format != Format::CsrVector(Improvements::NONE))
    {
        let options = with(|o| (o.kernel, o.arithmetic) = (kernel, Some(Arithmetic::Mp)));
        insta::assert_snapshot!(kernel.to_string().replace('+', "-"), ptx("2^100-15", options));
    }
}
