//! `spmv bench --all`, `spmv bench --ell-bits` and the pictures.

use serde_json::Value;

use crate::harness::Folder;

const BENCH: &str = "bench --matrix samples/p30.sparse.bin --backend cpu --seconds 0";

fn results(report: &Value) -> &[Value] {
    let results = report["results"].as_array().unwrap();
    assert!(results.iter().all(|row| row["verified"] == true), "{report:#}");
    results
}

#[track_caller]
fn assert_svg(text: &str, parts: &[&str]) {
    assert!(text.starts_with("<svg ") && text.trim_end().ends_with("</svg>"), "{text}");
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text}"));
}

#[test]
fn one_run_gives_every_kernel_as_a_table_json_and_a_chart() {
    let folder = Folder::new();
    let run = folder.spmv(&format!("{BENCH} --ell 2^127-1 --all --vectors 2 --json --chart a.svg"));
    let (table, report) = (run.stderr.clone(), run.json());
    for kernel in folder.spmv("kernels --backend cpu").ok().lines() {
        let own = results(&report).iter().filter(|row| row["kernel"] == kernel);
        assert_eq!(own.map(|row| &row["arithmetic"]).collect::<Vec<_>>(), ["rns", "mp"]);
        assert!(table.contains(&format!("\n{kernel} ")), "{table}");
        assert_svg(&folder.read("a.svg"), &[kernel]);
    }
    for row in results(&report) {
        let number = |key: &str| row[key].as_f64().unwrap();
        let operations = number("gflops") * number("ms_per_product") * 1e6;
        assert_eq!(operations.round(), 2.0 * 15_213.0 * 2.0 * number("n") * 2.0);
    }
}

#[test]
fn a_sweep_has_both_arithmetics_at_each_size() {
    let folder = Folder::new();
    let report = folder.spmv(&format!("{BENCH} --ell-bits 1000,2,100:200:100 --json")).json();
    let found =
        results(&report).iter().map(|row| format!("{} {}", row["ell_bits"], row["arithmetic"]));
    let expected = [2, 100, 200, 1000].map(|bits| ["rns", "mp"].map(|a| format!("{bits} {a:?}")));
    assert_eq!(found.collect::<Vec<_>>(), expected.concat());

    let chart = folder.spmv(&format!("{BENCH} --ell-bits 100,200,300 --chart -")).ok();
    assert_svg(&chart, &["RNS", "multi-precision", "bits of l"]);
    assert_eq!(chart.matches("<circle").count(), 6);
}

#[test]
fn flags_that_contradict_a_comparison_are_refused() {
    let folder = Folder::new();
    for (arguments, part) in [
        ("--ell 7 --all --kernel scalar", "--kernel"),
        ("--ell 2^127-1 --all --n 1", "too small"),
        ("--all", "--ell"),
        ("--ell 7 --ell-bits 100", "--ell-bits"),
        ("--all --ell-bits 100", "--ell-bits"),
        ("--ell-bits 2000", "1024 bits"),
        ("--ell 7 --chart a.svg", "--all"),
        ("--ell 7 --all --chart a.png", "a.svg"),
        ("--ell 7 --all --chart absent/a.svg", "absent/a.svg"),
        ("--ell 7 --all --chart a.svg --output a.svg", "one place"),
    ] {
        folder.spmv(&format!("{BENCH} {arguments}")).fails(2, &[part]);
    }
}

#[test]
fn the_density_picture_goes_to_a_file_or_takes_the_place_of_the_statistics() {
    let (folder, info) = (Folder::new(), "info --matrix samples/p30.sparse.bin");
    let picture = folder.spmv(&format!("{info} --plot")).ok();
    assert_svg(&picture, &["329 x 327, 15213 entries", "fill=\"#000000\""]);
    assert_eq!(folder.spmv(&format!("{info} --plot a.svg --json")).json()["rows"], 329);
    assert_eq!(folder.read("a.svg"), picture);
    folder.spmv(&format!("{info} --plot --json")).fails(2, &["one place"]);
}

#[test]
fn matrices_without_entries_are_drawn_and_compared() {
    let folder = Folder::new();
    for text in ["0 0\n", "2 0\n0\n0\n", "0 2\n", "1 1\n0\n"] {
        folder.write("a.txt", text);
        assert_svg(&folder.spmv("info --matrix a.txt --plot").ok(), &["0 entries"]);
        let bench = "bench --ell 7 --matrix a.txt --backend cpu --all --seconds 0.01 --chart -";
        assert_svg(&folder.spmv(bench).ok(), &["scalar"]);
    }
}
