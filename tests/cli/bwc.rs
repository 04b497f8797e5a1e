//! `spmv-bwc`, called as CADO-NFS calls `bwc.pl`.

use std::process::Command;

use crate::{
    harness::{Folder, Run},
    solve::P30,
};

const SYSTEM: &str =
    "matrix=samples/p30.sparse.bin rhs=samples/p30.sm prime=183479018567479593519049615211 wdir=D";

fn bwc(folder: &Folder, arguments: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spmv-bwc"));
    command.args(arguments.split_whitespace()).current_dir(folder.path(""));
    Run::of(command, b"")
}

#[test]
fn the_solution_is_where_cado_nfs_reads_it() {
    let folder = Folder::new();
    let line = format!(":complete thr=2 m=4 n=2 nullspace=right {SYSTEM} cpubinding=absent.conf");
    bwc(&folder, &line).ok();
    folder.spmv(&format!("verify {P30} --solution D/K.sols0-1.0.txt")).ok();
    let again =
        bwc(&folder, &format!(":complete {SYSTEM} thr=1x2 m=64 n=7 interval=100 mm_impl=basicp"));
    assert!(again.stderr.contains("resuming a run that has finished"), "{}", again.stderr);
    again.ok();
}

#[test]
fn what_would_change_the_answer_is_refused_by_name() {
    let folder = Folder::new();
    for word in ["solutions=0-2", "nullspace=left", "multi_matrix=1", ":srun", "thr=many"] {
        bwc(&folder, &format!(":complete {SYSTEM} {word}")).fails(2, &[word]);
    }
    bwc(&folder, ":complete matrix=a.bin wdir=D prime=2").fails(2, &["prime=2"]);
    bwc(&folder, ":complete matrix=a.bin prime=13").fails(2, &["wdir="]);
    assert!(!folder.path("D").exists());
}

#[test]
fn a_solution_that_is_zero_on_the_maps_must_be_allowed() {
    let folder = Folder::new();
    folder.write("a.sms", "2 2 M\n1 1 3\n1 2 5\n0 0 0\n");
    folder.write("a.sm", "2 1 13\n4\n1\n");
    let line = ":complete matrix=a.sms rhs=a.sm prime=13 wdir=D";
    bwc(&folder, line).fails(1, &["zero on the maps"]);
    assert!(!folder.path("D/K.sols0-1.0.txt").exists());
    bwc(&folder, &format!("{line} allow_zero_on_rhs=1")).ok();
    assert_eq!(folder.read("D/K.sols0-1.0.txt"), "1\n2\n0\n");
}
