//! NVIDIA's assembler takes every kernel, and the default ones spill no register.
//!
//! `SPMV_PTXAS` lists the assemblers, separated like `PATH`; `.ci/run` installs two. Without it
//! these tests say so and pass, except under CI.

use std::{env, fs, process::Command};

use ptx_templates::{
    Arch, Format, Options, Plan,
    kernels::{self, Geometry},
};

use crate::{L619, arithmetics, ells, with};

/// The report of the first assembler that knows `arch`, or `None` if none is installed.
fn assemble(text: &str, arch: Arch) -> Option<String> {
    let Some(assemblers) = env::var_os("SPMV_PTXAS") else {
        assert!(env::var_os("CI").is_none(), "CI must set SPMV_PTXAS");
        eprintln!("skipped: SPMV_PTXAS is not set");
        return None;
    };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("kernel.ptx"), text).unwrap();
    let mut reports = Vec::new();
    for assembler in env::split_paths(&assemblers) {
        let arguments = ["-v", "-arch", &arch.to_string(), "kernel.ptx"];
        let output = Command::new(assembler).current_dir(&folder).args(arguments).output().unwrap();
        reports.push(String::from_utf8_lossy(&output.stderr).into_owned());
        if output.status.success() {
            return reports.pop();
        }
    }
    panic!("{}\n{}", text.lines().take(16).collect::<Vec<_>>().join("\n"), reports.concat())
}

fn assemble_product(plan: &Plan, options: &Options, arch: Arch) -> Option<String> {
    assemble(&kernels::product_ptx(plan, &Geometry::new(plan, options).unwrap()), arch)
}

fn assert_no_spills(report: Option<String>, what: impl std::fmt::Debug) {
    let clean = " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";
    report.inspect(|report| assert!(report.contains(clean), "{what:?}\n{report}"));
}

fn hopper() -> Arch {
    "sm_90".parse().unwrap()
}

#[test]
fn the_default_kernel_and_the_dense_one_never_spill() {
    for (ell, mut options) in
        ells().iter().flat_map(|ell| arithmetics().map(|options| (ell, options)))
    {
        let plan = Plan::new(ell, 1024, &options).unwrap();
        for vectors in [1, 2, 4, 8] {
            for arch in [Arch::default(), hopper()] {
                (options.vectors, options.arch) = (vectors, arch);
                assert_no_spills(
                    assemble_product(&plan, &options, hopper()),
                    (ell.bits(), options),
                );
            }
        }
        let helper = Geometry::new(&plan, &options).unwrap().helper();
        assert_no_spills(assemble(&kernels::dense_ptx(&plan, &helper), hopper()), helper);
        // It only takes a few rows, and the assembler may choose to spill for more warps.
        assemble(&kernels::product_ptx(&plan, &helper), hopper());
    }
}

#[test]
fn every_target_takes_its_text() {
    for arch in Arch::all() {
        let cases = [
            ("2^127-1", 4),
            (L619, 1),
            (L619, 4),
            ("2^521-1", 1),
            ("2^999+1239", 1),
            ("2^999+1239", 4),
        ];
        for (ell, vectors) in cases {
            let options = with(|o| (o.arch, o.vectors) = (arch, vectors));
            let plan = Plan::new(&ell.parse().unwrap(), 1024, &options).unwrap();
            assert_no_spills(assemble_product(&plan, &options, arch), (ell, vectors, arch));
        }
    }
}

#[test]
fn every_kernel_assembles() {
    for format in Format::all().filter(|&format| format != Format::Sliced) {
        for (ell, mut options) in
            ells().iter().flat_map(|ell| arithmetics().map(|options| (ell, options)))
        {
            options.kernel = format;
            assemble_product(&Plan::new(ell, 1024, &options).unwrap(), &options, hopper());
        }
    }
}

#[test]
fn the_device_functions_assemble() {
    for options in arithmetics() {
        let plan = Plan::new(&L619.parse().unwrap(), 1024, &options).unwrap();
        assemble(&plan.arithmetic_ptx(Arch::default()), hopper());
    }
}
