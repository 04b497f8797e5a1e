//! `spmv info` and the statistics file.

use spmv_runtime::Statistics;

use crate::harness::Folder;

const VERSION_1: &str = include_str!("fixtures/p30.statistics.v1.json");

#[test]
fn the_statistics_file_keeps_its_format() {
    let folder = Folder::new();
    folder.spmv("info --matrix samples/p30.sparse.bin --json --output p30.json").ok();
    assert_eq!(folder.read("p30.json"), VERSION_1);
    let read = Statistics::from_json(VERSION_1).unwrap();
    assert_eq!((read.rows, read.columns, read.entries, read.row_norm), (329, 327, 15_213, 224));
}

#[test]
fn the_size_of_the_weights_file_is_the_number_of_columns() {
    let folder = Folder::new();
    folder.write("a.bin", [1u32, 2, 7].map(u32::to_le_bytes).concat());
    assert_eq!(folder.spmv("info --matrix a.bin --json").json()["columns"], 3);
    folder.write("a.cw.bin", [0; 20]);
    assert_eq!(folder.spmv("info --matrix a.bin --json").json()["columns"], 5);
    folder.write("a.cw.bin", [0; 8]);
    folder.spmv("info --matrix a.bin").fails(2, &["a.bin: offset 4: column 2", "a.cw.bin"]);
}
