//! What the command says when the GPU's driver fails it.

use std::process::Command;

use crate::harness::{Folder, Run};

#[test]
fn each_failure_of_the_driver_has_its_message() {
    let folder = Folder::new();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-o"]).arg(folder.path("libcuda.so"));
    rustc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/fixtures/driver.rs"));
    Run::of(rustc, b"").ok();

    let bench = |fault: &str, backend: &str| {
        let mut command = folder.command(&format!(
            "bench --ell 65537 --matrix samples/p30.sparse.bin --seconds 0.01 --backend {backend}"
        ));
        command.env("LD_LIBRARY_PATH", folder.path("")).env("DRIVER_FAULT", fault);
        Run::of(command, b"")
    };
    bench("old", "cuda").fails(3, &["CUDA 10.2", "11.4 or later"]);
    bench("cardless", "cuda").fails(3, &["sees no card"]);
    bench("jit", "cuda").fails(3, &["CUDA_ERROR_INVALID_PTX", "line 9: no way"]);
    bench("memory", "cuda").fails(3, &["Mock has too little memory", "3 of its 8000 MB"]);

    let fallen_back = bench("old", "auto");
    assert!(fallen_back.stderr.contains("CUDA 10.2"), "{}", fallen_back.stderr);
    assert!(fallen_back.ok().contains("(cpu)"));
}
