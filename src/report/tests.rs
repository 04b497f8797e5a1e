//! Reports of trials that only a GPU, or a broken machine, would give.

use spmv_runtime::{
    Backend, Options, Plan,
    tune::{self, Entry, Fault, Trial},
};

use super::*;
use crate::{chart, common::Failure};

fn setting() -> Setting {
    Setting {
        backend: "cuda".into(),
        device: "a card <with> markup & all".into(),
        rows: 650_000,
        columns: 650_000,
        entries: 65_000_000,
        row_norm: 492,
        transpose: false,
        vectors: 1,
        ell_bits: Some(217),
    }
}

fn failed(entry: &Entry, fault: Fault) -> Row {
    let plan = Plan::new(&tune::prime_of_size(217).unwrap(), 492, &entry.candidate.options).ok();
    let trial = Trial { candidate: entry.candidate.clone(), plan, result: Err(fault) };
    Row { table: Some(entry.table), ..Row::new(&trial, &setting()) }
}

#[test]
fn a_wrong_kernel_fails_the_command_and_an_unfit_one_does_not() {
    let entry = &tune::tables(Backend::Cuda, &Options::default())[0];
    let status = |fault| {
        let row = failed(entry, fault);
        assert!(!row.verified && row.ms_per_product.is_none());
        require_sound(&[row], &setting())
    };
    assert!(status(Fault::Unfit("too much padding".into())).is_ok());
    assert!(matches!(status(Fault::Wrong), Err(Failure::Machine(_))));
    assert!(matches!(status(Fault::Device("lost".into())), Err(Failure::Machine(_))));
}

#[test]
fn table_and_chart_show_a_cards_resources_and_the_rows_without_a_time() {
    let row = |entry: &Entry| {
        let row = failed(entry, Fault::Unfit("too much padding".into()));
        if row.kernel == "ell-r" {
            return row;
        }
        let (registers, shared_bytes, occupancy) = (Some(37), Some(49_152), Some(0.75));
        let ms_per_product = Some(entry.paper_ms.unwrap_or(10.0));
        Row { registers, shared_bytes, occupancy, ms_per_product, error: None, ..row }
    };
    let rows: Vec<Row> = tune::tables(Backend::Cuda, &Options::default()).iter().map(row).collect();

    let table = Table::new(&rows).measurements().speed_up("gain", |_| rows.first()).to_string();
    let lines: Vec<String> =
        table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(lines[0], "kernel plan period registers shared occupancy ms gain");
    assert_eq!(
        lines[6..12],
        [
            "[formats]",
            "coo rns bernstein n=5 3 37 49152 75% 88.90 1.59",
            "csr-scalar rns bernstein n=5 3 37 49152 75% 72.30 1.95",
            "csr-vector rns bernstein n=5 3 37 49152 75% 41.40 3.41",
            "ell-r rns bernstein n=5 3 - - - - -",
            "no time: too much padding",
        ]
    );

    let svg = chart::bars(&rows, &setting());
    assert_eq!(svg.matches("48 KiB").count(), rows.len() - 1);
    assert!(svg.contains("no time") && svg.contains("a card &lt;with&gt; markup &amp; all"));
}
