//! `spmv convert` and `generate`, faulty files, and where output goes.

use std::{fs, os::unix::fs::PermissionsExt};

use crate::harness::{Folder, Run};

const P30: &str = "samples/p30.sparse.bin";

#[test]
fn a_real_matrix_survives_every_format_and_standard_input() {
    let folder = Folder::new();
    let (expected, mut from) = (folder.spmv(&format!("convert --matrix {P30}")).ok(), P30);
    for to in ["a.sms.gz", "b.txt", "c.bin.gz", "d.mtx", "e.bin"] {
        folder.spmv(&format!("convert --matrix {from} --output {to}")).ok();
        let piped =
            Run::of(folder.command("convert --matrix -"), &fs::read(folder.path(to)).unwrap());
        assert_eq!(piped.ok(), expected, "{to}");
        from = to;
    }
    let weights = ["e.cw.bin", "samples/p30.sparse.cw.bin"].map(|name| fs::read(folder.path(name)));
    assert_eq!(weights[0].as_ref().unwrap(), weights[1].as_ref().unwrap());
    folder.spmv(&format!("convert --matrix {P30} --output a.dat")).fails(2, &["--format"]);
}

#[test]
fn synthetic_matrices_keep_their_bytes() {
    let folder = Folder::new();
    for threads in [1, 3] {
        folder.spmv(&format!("generate --rows 3000 --seed 7 -o a.bin --threads {threads}")).ok();
        let bytes = fs::read(folder.path("a.bin")).unwrap();
        let fnv = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        assert_eq!(bytes.iter().fold(0xcbf2_9ce4_8422_2325, fnv), 0xf023_04e4_43aa_4333);
    }
    folder.spmv("generate --rows 5 -o a.bin").fails(2, &["16 to"]);
}

#[test]
fn a_mistake_is_one_message_and_leaves_the_output_whole() {
    let folder = Folder::new();
    let bytes = fs::read(folder.path(P30)).unwrap();
    let first_row = 4 + 8 * usize::from(bytes[0]);
    folder.write("cut.bin", &bytes[..bytes.len() - 4]);
    folder.write("row.bin", &bytes[..first_row]);
    fs::copy(folder.path("samples/p30.sparse.cw.bin"), folder.path("row.cw.bin")).unwrap();
    fs::copy(folder.path("samples/p30.sparse.cw.bin"), folder.path("renamed")).unwrap();
    let p45 = spmv_runtime::Matrix::open(folder.path("samples/p45.sparse.bin")).unwrap();
    let rows = (0..p45.rows()).map(|row| p45.row(row));
    let words = rows.flat_map(|row| [row.len()].into_iter().chain(row.map(|entry| entry.0)));
    folder.write("gf2.bin", words.flat_map(|word| (word as u32).to_le_bytes()).collect::<Vec<_>>());
    folder.spmv(&format!("convert --matrix {P30} -o whole.mtx.gz")).ok();
    folder.write("cut.mtx.gz", &fs::read(folder.path("whole.mtx.gz")).unwrap()[..30_000]);
    folder.write("u", "1\n".repeat(327));
    folder.write("v", "earlier\n");
    let files = fs::read_dir(folder.path("")).unwrap().count();

    for (matrix, input, parts) in [
        ("cut.bin", "u", &["cut.bin: offset 122", "row 328", "truncated"][..]),
        ("row.bin", "u", &["row.bin: offset", "row.cw.bin counts 15213", "truncated"]),
        ("cut.mtx.gz", "u", &["cut.mtx.gz: ", "gzip data is truncated"]),
        ("gf2.bin", "u", &["gf2.bin: offset 0", "factoring matrix"]),
        ("samples/p30.sparse.cw.bin", "u", &["offset 0", "column weights", P30]),
        ("renamed", "u", &["renamed: offset", "weights file"]),
        ("samples/p30.sm", "u", &["p30.sm: line 1", ".sm file"]),
        ("missing", "u", &["missing: No such file"]),
        ("samples", "u", &["samples: Is a directory"]),
        ("samples/p45.sparse.bin", "u", &["u: line 327", "327 coordinates where 1061"]),
        (P30, P30, &["offset 0", "binary"]),
    ] {
        let run = folder.spmv(&format!("apply --ell 101 --matrix {matrix} --input {input} -o v"));
        assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
        run.fails(2, parts);
    }
    for (system, parts) in [
        ("--ell 91", &["--ell", "composite"][..]),
        ("--ell @u", &["u: line 2", "l alone"]),
        ("--sm samples/p45.sm", &["p45.sm: line 1", "another matrix"]),
        ("--ell 101 --sm samples/p30.sm", &["p30.sm: line 1", "another l"]),
        ("--ell 101 --rhs u", &["u: line 327", "327 coordinates where 329"]),
    ] {
        let run = folder.spmv(&format!("solve --matrix {P30} {system} -o v"));
        assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
        run.fails(2, parts);
    }
    assert_eq!(folder.read("v"), "earlier\n");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), files);
}

#[test]
fn what_cannot_fit_is_refused_under_a_memory_cap() {
    let folder = Folder::new();
    folder.write("past", "4000000000 4000000000 M\n0 0 0\n");
    folder.write("huge", "1000000000 1000000000 M\n0 0 0\n");
    folder.write("tall", "5000000 1 M\n1 1 1\n0 0 0\n");
    folder.write("u", "1\n");
    let capped =
        |command| folder.shell(&format!("ulimit -v 1000000; $SPMV --threads 32 {command}"));
    assert!(capped("info --matrix samples/p45.sparse.bin").ok().contains("80219"));
    capped("info --matrix past").fails(2, &["past: line 1", "limit of 1073741824"]);
    capped("info --matrix huge").fails(3, &["huge", "memory"]);
    capped("apply --ell 2^1024-105 --matrix tall --input u").fails(3, &["memory"]);
    capped("bench --ell 2^521-1 --matrix tall").fails(3, &["memory"]);
    capped("solve --ell 2^521-1 --matrix tall").fails(3, &["memory"]);
    capped("generate --rows 1000000000 -o a.bin").fails(3, &["memory"]);
}

#[test]
fn output_goes_through_links_descriptors_and_pipes() {
    let folder = Folder::new();
    let plan = folder.spmv("plan --ell 101").ok();
    for script in [
        "$SPMV plan --ell 101 -o /dev/stdout >> out",
        "$SPMV plan --ell 101 -o /dev/fd/3 3>> out",
        "mkfifo pipe; cat pipe >> out & $SPMV plan --ell 101 -o pipe; wait",
    ] {
        folder.write("out", "earlier\n");
        folder.shell(script).ok();
        assert_eq!(folder.read("out"), format!("earlier\n{plan}"), "{script}");
    }
    folder.shell("chmod 640 out; ln -s out link; $SPMV plan --ell 101 -o link").ok();
    assert_eq!(folder.read("out"), plan);
    assert_eq!(fs::metadata(folder.path("out")).unwrap().permissions().mode() & 0o777, 0o640);
    folder.spmv("plan --ell 101 -o nowhere/out").fails(2, &["nowhere/out"]);
}

#[test]
fn a_failed_write_is_the_machines_fault_and_loses_nothing() {
    let folder = Folder::new();
    folder.spmv("plan --ell 101 -o /dev/full").fails(3, &["/dev/full", "No space"]);
    folder.write("a.mtx", "earlier\n");
    let script = format!("trap '' XFSZ; ulimit -f 8; $SPMV convert --matrix {P30} -o a.mtx");
    folder.shell(&script).fails(3, &["a.mtx"]);
    assert_eq!(folder.read("a.mtx"), "earlier\n");
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_killed_while_it_writes_leaves_nothing_behind() {
    let folder = Folder::new();
    let script = format!("ulimit -c 0; ulimit -f 8; exec $SPMV convert --matrix {P30} -o a.mtx");
    assert_eq!(folder.shell(&script).status, None);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 1);
}
