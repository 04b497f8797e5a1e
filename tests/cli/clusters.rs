//! What concerns clusters and needs no MPI.

use serde_json::Value;

use crate::{harness::Folder, solve::P30};

const RECORD: &str = "plan --ell 2^521-1 --rows 36000000 --weight 250 --json";

#[test]
fn a_split_needs_its_ranks_and_devices_are_gpus() {
    let folder = Folder::new();
    let solve = |more: &str| folder.spmv(&format!("solve {P30} {more}"));
    solve("--split 2").fails(2, &["needs 2 ranks"]);
    solve("--split 2 --devices 0,1,2").fails(2, &["multiple of 2"]);
    solve("--devices 0,1 --backend cpu").fails(2, &["--devices lists GPUs"]);
    solve("--devices 4000,4001").fails(3, &["no usable GPU"]);
}

#[cfg(not(feature = "mpi"))]
#[test]
fn a_build_without_mpi_refuses_to_be_one_of_many() {
    let folder = Folder::new();
    let mut command = folder.command(&format!("solve {P30}"));
    command.env("OMPI_COMM_WORLD_SIZE", "2");
    crate::harness::Run::of(command, b"").fails(2, &["--features mpi"]);
}

#[test]
fn the_estimate_fits_the_cards_and_beats_the_other_splits() {
    let folder = Folder::new();
    let plan = |more: &str| folder.spmv(&format!("{RECORD} {more}"));
    let number = |plan: &Value, key: &str| plan["solve"][key].as_f64().unwrap();
    let best = plan("--gpus 8 --gpu-memory 48G --maps 5").json();
    let [split, groups, n] = ["split", "groups", "n"].map(|key| number(&best, key));
    assert!(split >= 2.0 && split * groups == 8.0 && n >= 5.0 && n % groups == 0.0, "{best}");
    assert!(number(&best, "card_bytes") <= 48e9);
    for split in [2, 4, 8] {
        let other = plan(&format!("--gpus 8 --gpu-memory 48G --maps 5 --split {split}")).json();
        assert!(number(&other, "seconds") >= number(&best, "seconds"));
    }
    // Half of four vectors of 36 million elements, each of ten words.
    let given = plan("--gpus 4 --split 2 --block 16,8 --n 10").json();
    assert_eq!(number(&given, "product_traffic_bytes"), 36e6 * 160.0);
    plan("--gpus 1 --gpu-memory 32G")
        .fails(3, &["too large for the card", "`--split 3` would fit"]);
    // Sixty-four sequences would not fit the first rank.
    assert!(number(&plan("--gpus 64 --memory 1T").json(), "groups") < 64.0);
    plan("--gpus 4 --memory 1G").fails(3, &["the first rank needs"]);
    plan("--gpus 4 --split 3").fails(2, &["groups of 3"]);
    plan("").fails(2, &["--gpus"]);
}

#[test]
fn a_matrix_is_estimated_with_or_without_its_prime() {
    let folder = Folder::new();
    let run = folder.spmv("plan --matrix samples/p45.sparse.bin --gpus 2");
    assert!(run.stderr.contains("255 bits"), "{}", run.stderr);
    let text = run.ok();
    for part in ["1063 x 1061", "spmv solve --block", "sequence", "traffic"] {
        assert!(text.contains(part), "no {part:?} in: {text}");
    }
    folder.spmv("plan --ell 13 --gpus 2").fails(2, &["--matrix", "--rows"]);
}
