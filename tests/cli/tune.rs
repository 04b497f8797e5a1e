//! `spmv tune`, the tuning file, and what takes it.

use serde_json::{Value, json};
use spmv_runtime::{Kernel, Tuning, spmv_kernel};

use crate::harness::Folder;

const GPU_VERSION_1: &str = include_str!("fixtures/gpu.tuning.v1.json");
const CPU_VERSION_1: &str = include_str!("fixtures/cpu.tuning.v1.json");
const PROBLEM: &str = "--ell 2^127-1 --matrix samples/p30.sparse.bin";

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("gpu.json", GPU_VERSION_1);
    folder.write("cpu.json", CPU_VERSION_1);
    folder
}

fn choices(value: &Value) -> Value {
    json!([value["kernel"], value["arithmetic"], value["reduction"], value["n"]])
}

#[test]
fn the_tuning_file_keeps_its_format() {
    for text in [GPU_VERSION_1, CPU_VERSION_1] {
        assert_eq!(Tuning::from_json(text).unwrap().to_json(), text.trim_end());
    }
}

#[test]
fn the_winner_is_what_the_commands_then_run() {
    let folder = Folder::new();
    let tune = format!("tune {PROBLEM} --backend cpu --vectors 3 --seconds 2 --json -o t.json");
    let report = folder.spmv(&tune).json()["report"].clone();
    assert!(report["candidates"].as_array().unwrap().iter().all(|row| row["verified"] == true));
    assert_eq!(report["default"], report["candidates"][0]);

    let untuned = folder.spmv(&format!("bench {PROBLEM} --backend cpu --seconds 0 --json")).json();
    assert_eq!(choices(&untuned), choices(&report["default"]));
    let tuned = folder.spmv(&format!("bench {PROBLEM} --tuning t.json --seconds 0 --json")).json();
    assert_eq!(choices(&tuned), choices(&report["best"]));
    assert_eq!((&tuned["vectors"], &tuned["verified"]), (&json!(3), &json!(true)));
}

#[test]
fn without_time_the_default_is_checked_and_written() {
    let run = Folder::new().spmv(&format!("tune {PROBLEM} --kernel scalar --seconds 0"));
    assert!(run.stderr.contains("1 candidate in") && run.stderr.contains("a larger --seconds"));
    assert_eq!(Tuning::from_json(&run.ok()).unwrap().cpu_kernel(), Some("scalar"));
}

#[test]
fn the_macro_and_the_command_make_one_kernel_of_a_file() {
    const KERNEL: Kernel =
        spmv_kernel!(ell = "2^127-1", tuning = "tests/cli/fixtures/gpu.tuning.v1.json");
    let folder = folder();
    assert_eq!(folder.spmv("ptx --ell 2^127-1 --tuning gpu.json").ok(), KERNEL.ptx());
    let spelt_out = "ptx --ell 2^127-1 --row-norm 224 --vectors 2 --reduction tight --n 4 \
                     --block-threads 512 --hot-bytes 49152";
    assert_eq!(folder.spmv(spelt_out).ok(), KERNEL.ptx());
}

#[test]
fn a_tuning_changes_no_product() {
    let folder = folder();
    folder.write("u.txt", (0..327).map(|i| format!("{}\n", i * i - 99)).collect::<String>());
    let apply = format!("apply {PROBLEM} --input u.txt --iterations 30");
    let tuned = folder.spmv(&format!("{apply} --tuning cpu.json"));
    assert!(tuned.stderr.contains("kernel scalar") && tuned.stderr.contains("another device"));
    assert_eq!(tuned.ok(), folder.spmv(&apply).ok());
}

#[test]
fn the_solver_takes_a_tuning() {
    let folder = folder();
    let system = "--matrix samples/p30.sparse.bin --sm samples/p30.sm";
    let ell = folder.read("samples/p30.sm").split_whitespace().nth(2).unwrap().to_owned();
    let tune = format!("tune --ell {ell} --matrix samples/p30.sparse.bin --vectors 2 --seconds 0");
    folder.spmv(&format!("{tune} --kernel scalar-f64 --output t.json")).ok();
    let solved = folder.spmv(&format!("solve {system} --tuning t.json --output x.txt"));
    assert!(solved.stderr.contains("scalar-f64"), "{}", solved.stderr);
    folder.spmv(&format!("verify {system} --solution x.txt")).ok();
    folder.spmv(&format!("solve {system} --tuning cpu.json")).fails(2, &["127 bits"]);
}

#[test]
fn the_commands_in_the_manual_run() {
    let (folder, manual) = (Folder::new(), include_str!("../../docs/tuning.md"));
    let blocks = manual.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let script: String = blocks.collect();
    folder.shell(&format!("set -e; PATH=${{SPMV%/*}}:$PATH\n{script}")).ok();
    for picture in ["kernels.svg", "sizes.svg", "density.svg"] {
        assert!(folder.read(picture).starts_with("<svg "));
    }
}

#[test]
fn a_tuned_n_gives_way_to_a_larger_norm() {
    let folder = folder();
    folder.write("small.json", GPU_VERSION_1.replace("\"n\": 4", "\"n\": 3"));
    let plan = "plan --ell 2^127-1 --tuning small.json --json";
    assert_eq!(folder.spmv(plan).json()["n"], 3);
    assert_eq!(folder.spmv(&format!("{plan} --row-norm {}", u64::MAX)).json()["n"], 4);
}

#[test]
fn a_tuning_that_does_not_fit_is_refused() {
    let folder = folder();
    folder.write("later.json", GPU_VERSION_1.replace("\"version\": 1", "\"version\": 2"));
    folder.write("misspelt.json", GPU_VERSION_1.replace("hot_bytes", "hot"));
    folder.write("cut.json", &GPU_VERSION_1[..100]);
    for (arguments, parts) in [
        ("--ell 2^255-19 --tuning gpu.json", ["127 bits", "not 255"]),
        ("--ell 2^127-1 --tuning gpu.json --backend cpu", ["cuda", "tune --backend cpu"]),
        ("--ell 2^127-1 --tuning gpu.json --n 5", ["--tuning", "--n"]),
        ("--ell 2^127-1 --tuning later.json", ["later.json", "version 2"]),
        ("--ell 2^127-1 --tuning misspelt.json", ["misspelt.json", "hot_bytes"]),
        ("--ell 2^127-1 --tuning cut.json", ["cut.json", "line 6"]),
        ("--ell 2^127-1 --tuning absent.json", ["absent.json", "No such file"]),
    ] {
        folder.spmv(&format!("plan {arguments}")).fails(2, &parts);
    }
}

#[test]
fn a_failed_run_leaves_the_old_file() {
    let folder = folder();
    let tune = format!("tune {PROBLEM} --backend cpu");
    folder.spmv(&format!("{tune} --n 1 -o cpu.json")).fails(2, &["n = 1 is too small"]);
    assert_eq!(folder.read("cpu.json"), CPU_VERSION_1);
    folder.spmv(&format!("{tune} -o absent/t.json")).fails(2, &["absent/t.json"]);
    folder.spmv(&format!("{tune} -o t.json.gz")).fails(2, &["t.json.gz", "plain JSON"]);
    folder.spmv(&format!("{tune} --tuning cpu.json")).fails(2, &["--output"]);
}
