//! The emitted text, for people to read. Review a change with `cargo insta review`.

use ptx_templates::{
    Arithmetic, Format, Improvements, Options, Plan, Recipe,
    kernels::{self, Geometry},
};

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

/// It may start while the product still writes, so it must leave the vectors alone until it has waited.
#[test]
fn the_dense_kernel_waits_before_it_touches_the_vectors() {
    let options = with(|o| o.arch = "sm_90".parse().unwrap());
    let plan = Plan::new(&L619.parse().unwrap(), 492, &options).unwrap();
    let text = kernels::dense_ptx(&plan, &Geometry::new(&plan, &options).unwrap().helper());
    let (before, after) = text.split_once("griddepcontrol.wait").unwrap();
    for access in ["ld.global.v4", "st.global"] {
        assert!(!before.contains(access) && after.contains(access), "{access}");
    }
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
