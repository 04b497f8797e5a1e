//! `spmv apply`, `bench`, `plan` and `kernels`.

use num_bigint::BigInt;

use crate::harness::{Folder, Run};

const ELL_217: &str = "109378681671075297195692480234213908123642560192251038455204252439";
/// Three rows and two columns.
const TALL: &str = "3 2 M\n1 1 2\n1 2 -1\n2 1 3\n3 2 10\n0 0 0\n";

/// One product by a CADO-NFS binary matrix, with nothing of the library in it.
fn product(file: &[u8], u: &[BigInt], ell: &BigInt) -> Vec<BigInt> {
    let mut words = file.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word));
    let mut v = Vec::new();
    while let Some(length) = words.next() {
        let terms = (0..length).map(|_| &u[words.next().unwrap() as usize] * words.next().unwrap());
        v.push((terms.sum::<BigInt>() % ell + ell) % ell);
    }
    v
}

fn lines(values: &[BigInt]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

#[test]
fn iterating_a_real_matrix_agrees_with_big_integers() {
    let (folder, ell) = (Folder::new(), ELL_217.parse().unwrap());
    let file = std::fs::read(folder.path("samples/p30.sparse.bin")).unwrap();
    let u: Vec<_> = (0..327).map(|power| BigInt::from(-3).pow(power)).collect();
    let v = (0..40).fold(u.clone(), |v, _| product(&file, &v, &ell));
    folder.write("u.txt", lines(&u));
    folder.write("ell.txt", format!("\u{feff}{ELL_217}\r\n"));
    for flags in ["", "--arithmetic mp --threads 1", "--backend cpu --reduction bernstein"] {
        let run = folder.spmv(&format!(
            "apply --ell @ell.txt --matrix samples/p30.sparse.bin --input u.txt --iterations 40 {flags}"
        ));
        assert_eq!(run.ok(), lines(&v), "{flags}");
    }
}

#[test]
fn rectangular_matrices_take_the_products_that_their_shape_allows() {
    let folder = Folder::new();
    folder.write("a", TALL);
    let apply = |flags: &str, input: &str| {
        let command = folder.command(&format!("apply --ell 0x65 --matrix a --input - {flags}"));
        Run::of(command, input.as_bytes())
    };
    assert_eq!(apply("", "1 0\n1 -1\n").ok(), "1 1\n3 0\n10 91\n");
    assert_eq!(apply("--iterations 2", "[1, 1]").ok(), "100\n3\n30\n");
    assert_eq!(apply("--iterations 0", "-1\n102\n").ok(), "100\n1\n");
    assert_eq!(apply("--transpose", "1\n1\n1\n").ok(), "5\n9\n");
    apply("--transpose --iterations 2", "1\n1\n1\n").fails(2, &["2 x 3", "only one product"]);
}

#[test]
fn bench_reports_a_verified_time_for_any_shape() {
    let folder = Folder::new();
    folder.write("a", TALL);
    for (flags, rows, vectors) in [
        ("--matrix samples/p30.sparse.bin --vectors 3", 329, 3),
        ("--matrix a --transpose --arithmetic mp", 2, 1),
    ] {
        let report =
            folder.spmv(&format!("bench --ell 2^127-1 --seconds 0.01 --json {flags}")).json();
        assert_eq!((&report["rows"], &report["vectors"]), (&rows.into(), &vectors.into()));
        assert_eq!(report["verified"], true);
        for key in ["ms_per_product", "load_seconds", "n", "products_per_reduction", "entries"] {
            assert!(report[key].as_f64().unwrap() > 0.0, "{key}");
        }
        for key in ["backend", "device", "kernel", "arithmetic"] {
            assert!(report[key].is_string(), "{key}");
        }
    }
}

#[test]
fn plan_gives_the_papers_basis_and_names_the_smallest_n() {
    let plan = |flags| Folder::new().spmv(&format!("plan --ell {ELL_217} --row-norm 492 {flags}"));
    let report = plan("--n 5 --json").json();
    assert_eq!(report["reduction"], "bernstein");
    assert_eq!(report["products_per_reduction"], 4);
    assert_eq!(report["moduli"][4], (u64::MAX - 188).to_string());
    assert_eq!(plan("--json").json()["n"], 4);
    plan("--n 3").fails(2, &["n = 4"]);
}

#[test]
fn a_kernel_by_name_runs_as_itself_and_under_the_plan_that_was_shown() {
    let folder = Folder::new();
    let common = "--ell 2^255-19 --matrix samples/p30.sparse.bin --json";
    for name in folder.spmv("kernels --backend cpu").ok().lines() {
        let run = folder.spmv(&format!("bench {common} --seconds 0 --kernel {name}"));
        assert!(run.stderr.contains("back end: cpu"), "{}", run.stderr);
        let (ran, shown) =
            (run.json(), folder.spmv(&format!("plan {common} --kernel {name}")).json());
        assert_eq!((&ran["kernel"], &ran["n"]), (&name.into(), &shown["n"]));
        assert_eq!(ran["products_per_reduction"], shown["products_per_reduction"]);
    }
    for flags in ["--kernel csr-vector", "--backend cuda"] {
        let mut command = folder.command(&format!("bench {common} {flags}"));
        command.env("CUDA_VISIBLE_DEVICES", "");
        Run::of(command, b"").fails(3, &["no usable GPU"]);
    }
    folder.spmv(&format!("bench {common} --kernel sliced --backend cpu")).fails(2, &["GPU kernel"]);
    folder.spmv(&format!("bench {common} --kernel fastest")).fails(2, &["`fastest`", "sliced"]);
    for name in spmv_runtime::selftest::missing_cpu_kernels() {
        folder.spmv(&format!("bench {common} --kernel {name}")).fails(2, &["lacks", &name]);
    }
}
