use num_bigint::BigInt;

use super::{as_people_save, assert_refused, damaged};
use crate::{
    Error, Matrix, MatrixFormat, Synthetic,
    error::Result,
    io::{fuzzing, matrix_file, source::Source},
};

const GENERAL: &str = "%%MatrixMarket matrix coordinate integer general\n";
const BIG: i128 = 123_456_789_012_345_678_901_234_567_890;

fn read(bytes: impl AsRef<[u8]>) -> Result<Matrix> {
    matrix_file::read(Source::of_bytes(bytes.as_ref()))
}

fn dense<const COLUMNS: usize>(rows: &[[i128; COLUMNS]]) -> Matrix {
    let values = rows.as_flattened().iter().enumerate();
    let triples = values.map(|(at, &value)| (at / COLUMNS, at % COLUMNS, BigInt::from(value)));
    Matrix::from_big_triples(rows.len(), COLUMNS, triples).unwrap()
}

fn binary(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn samples() -> Vec<(String, Matrix)> {
    // Out of order, with zeros, and with repeats that cross the edge of an i32 both ways.
    let triples = format!(
        "2 3 {BIG}\n1 1 2147483647\n1 2 0\n2 1 -4\n1 1 1\n2 1 4\n1 3 -3000000000\n1 3 2999999999\n"
    );
    let plain = dense(&[[1 << 31, 0, -1], [0, 0, BIG]]);
    let market = |rest: &str| format!("%%MatrixMarket matrix {rest}");
    let low = i128::from(i32::MIN);
    vec![
        (format!("{GENERAL}2 3 8\n{triples}"), plain.clone()),
        (format!("2 3 M\n{triples}0 0 0\n"), plain.clone()),
        (format!("2 3\n3 2:-1 0:2147483647 0:1\n2 1:0 2:{BIG}\n"), plain.clone()),
        (
            market(&format!(
                "array real general\n2 3\n2147483648.0\n0\n0e5\n-0.0\n-10e-1\n{BIG}\n"
            )),
            plain,
        ),
        (market("coordinate real general\n1 2 2\n1 2 1e3\n1 1 3.0\n"), dense(&[[3, 1000]])),
        (market("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n"), dense(&[[0, 1], [1, 1]])),
        (
            market("coordinate integer skew-symmetric\n2 2 1\n2 1 -2147483648\n"),
            dense(&[[0, -low], [low, 0]]),
        ),
        (
            market("array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"),
            dense(&[[1, 2, 3], [2, 4, 5], [3, 5, 6]]),
        ),
        (
            market("array integer skew-symmetric\n3 3\n100000\n2000000\n30000000\n"),
            dense(&[
                [0, -100_000, -2_000_000],
                [100_000, 0, -30_000_000],
                [2_000_000, 30_000_000, 0],
            ]),
        ),
        ("0 0 M\n0 0 0\n".into(), dense::<0>(&[])),
    ]
}

#[test]
fn text_gives_the_same_matrix_however_it_was_saved() {
    for (text, matrix) in samples() {
        for bytes in as_people_save(&text) {
            assert_eq!(read(&bytes).unwrap(), matrix, "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
}

#[test]
fn arrays_are_placed_right_wherever_a_piece_begins() {
    for (symmetry, skipped, sign) in [("symmetric", 0, 1), ("skew-symmetric", 1, -1)] {
        let lower = (0..40).flat_map(|column| (column + skipped..40).map(move |row| (row, column)));
        let (mut text, mut triples) =
            (format!("%%MatrixMarket matrix array integer {symmetry}\n40 40\n"), Vec::new());
        for ((row, column), value) in lower.zip(1..) {
            text += &format!("{value}\n");
            triples.push((row, column, value));
            triples.extend((row != column).then_some((column, row, sign * value)));
        }
        assert_eq!(read(text).unwrap(), Matrix::from_triples(40, 40, triples).unwrap());
    }
}

#[test]
fn entries_in_any_order_reach_their_bands() {
    let triples = (0..5000).map(|at| (at * 997 % 2100, at % 7, at as i32 % 300 - 150));
    let line = |(row, column, value)| format!("{} {} {value}\n", row + 1, column + 1);
    let text = format!("2100 7 M\n{}0 0 0\n", triples.clone().map(line).collect::<String>());
    assert_eq!(read(text).unwrap(), Matrix::from_triples(2100, 7, triples).unwrap());
}

#[test]
fn every_format_keeps_a_matrix_of_several_bands() {
    let (folder, synthetic) = (tempfile::tempdir().unwrap(), Synthetic::new(2100, 6, 1).unwrap());
    let square = synthetic.matrix().unwrap();
    // Its last columns are empty, which the binary format cannot tell by itself.
    let wide = Matrix::from_rows(2200, (0..2100).map(|row| square.row(row))).unwrap();
    for name in ["a.bin", "b.bin.gz", "c.txt", "d.mtx.gz", "e.sms"] {
        let (path, format) =
            (folder.path().join(name), MatrixFormat::from_extension(name).unwrap());
        for matrix in [&wide, &dense::<3>(&[])] {
            matrix.save(&path, format).unwrap();
            assert_eq!(Matrix::open(&path).unwrap(), *matrix, "{name}");
        }
        synthetic.save(&path, format).unwrap();
        assert_eq!(Matrix::open(&path).unwrap(), square, "{name}");
    }
    for (matrix, name, cause) in [(wide, "a", "X.bin"), (dense(&[[BIG]]), "a.bin", "32 bits")] {
        let refusal = matrix.save(folder.path().join(name), MatrixFormat::CadoBinary).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

#[test]
fn a_fault_in_text_is_refused_with_its_line() {
    let general = |rest: &str| format!("{GENERAL}{rest}");
    let market = |rest: &str| format!("%%MatrixMarket matrix {rest}");
    for (text, line, cause) in [
        (general(""), 1, "no line of sizes"),
        (general("2 2\n"), 2, "rows columns entries"),
        (general("2 2 2\n1 1 1\n"), 3, "after 1 of the 2 entries"),
        (general("2 2 1\n1 1 1\n\n2 2 1\n"), 5, "more follow"),
        (general("2 2 1\n3 1 1\n"), 3, "(3, 1) is out of range"),
        (general("2 2 1\n1 0 1\n"), 3, "counted from 1"),
        (general("2 2 1\n1 -1 1\n"), 3, "negative"),
        (general("2 2 1\n1 1\n"), 3, "row column value"),
        (general("2 2 1\n1 1 1 0\n"), 3, "row column value"),
        (general("2 2 1\n1 1 10.5\n"), 3, "`10.5` is not an integer"),
        (general("2 2 1\n1 1 1\u{a0}000\n"), 3, "not an integer"),
        (general("2 2 1\n1 1 1\0\n"), 3, "not an integer"),
        (general("2 2 1\n1 1 1e10000\n"), 3, "limit of 10000 digits"),
        (general("4000000000 2 1\n"), 2, "past the limit"),
        (general("2 2 99999999999999\n"), 2, "past the limit"),
        (general("2 2 9999999999\n"), 2, "after 0 of the"),
        (market("coordinate complex general\n"), 1, "complex"),
        (market("coordinate integer\n"), 1, "banner"),
        (market("array pattern general\n"), 1, "`pattern`"),
        (market("array real symmetric\n2 3\n"), 2, "square"),
        (market("array real general\n1 2\n1 2\n"), 3, "one value on a line"),
        (market("coordinate pattern general\n1 1 1\n1 1 5\n"), 3, "`row column`"),
        ("2 2 1\n1 1 1\n".into(), 1, "lost its first line"),
        ("2 2 M\n1 1 1\n".into(), 2, "truncated"),
        ("2 2 M\n0 0 0\n1 1 1\n".into(), 3, "more follows"),
        (format!("2 2 M\n0 0 0{}1 1 1\n", "\n".repeat(50)), 52, "more follows"),
        ("2 2\n1 0:1\n".into(), 2, "after 1 of the 2 rows"),
        ("1 2\n2 0:1\n".into(), 2, "claims 2 entries and has 1"),
        ("1 2\n1 2:1\n".into(), 2, "column 2 is out of range"),
        ("1 2\n2 0 1\n".into(), 2, "factoring matrix"),
        ("<html>\n".into(), 1, "begins no matrix file"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            assert_refused(read(text.replace('\n', ending)), &format!("line {line}"), cause);
        }
    }
}

#[test]
fn a_fault_in_binary_is_refused_with_its_offset() {
    let rows = binary(&[2, 3, 1, 0, -200, 0, 1, 1, -1]);
    assert_eq!(read(&rows).unwrap(), dense(&[[-200, 0, 0, 1], [0; 4], [0, -1, 0, 0]]));
    assert_refused(read(&rows[..35]), "offset 24", "ends in row 2");
    assert_refused(read(&rows[..22]), "offset 20", "truncated");
    assert_refused(read(binary(&[0, 2, 1, -1, -5, -1])), "offset 16", "out of range");
    assert_refused(read(binary(&[1 << 26, 1, -1])), "offset 0", "67108864 entries");
    assert_refused(read(binary(&[2, 5, 9, 3, 0, 7, 9, 1, 4])), "offset 0", "factoring matrix");
    assert_refused(read(""), "offset 0", "empty");
}

#[test]
fn a_small_file_cannot_claim_much_memory() {
    let powers = format!("1 1 M\n{}0 0 0\n", "1 1 1e9999\n".repeat(1000));
    let far_column = binary(&[1, 1_000_000_000, -1]);
    for bytes in [b"1000000000 1 M\n0 0 0\n", powers.as_bytes(), &far_column] {
        assert!(matches!(read(bytes), Err(Error::OutOfMemory(_))));
    }
}

#[test]
fn a_long_file_is_refused_for_memory_before_its_end_is_read() {
    // Reading on would find the fault first, since the entries before it fit.
    let lines = |count| "1 1 1\n".repeat(count);
    let text = format!("2 2 M\n{}fault\n{}0 0 0\n", lines(100_000), lines(300_000));
    assert!(matches!(read(text), Err(Error::OutOfMemory(_))));
    assert_eq!(read(format!("1 1 M\n{}0 0 0\n", lines(150_000))).unwrap(), dense(&[[150_000]]));
}

#[test]
fn the_fast_way_agrees_with_the_general_one() {
    let tail = "\n1 1 0\n1 1 0\n0 0 0\n";
    for (word, value) in [
        ("7.000", 7),
        ("-7.0e+00", -7),
        ("7.0e+001", 70),
        ("7.e1", 70),
        ("12345678", 12_345_678),
        ("-999999999", -999_999_999),
        ("1999999999", 1_999_999_999),
        ("-128", -128),
    ] {
        // The blanks move the cuts between pieces.
        for blanks in 0..47 {
            let text = format!("1 1 M{}\n1\t1 {word}{tail}", " ".repeat(blanks));
            assert_eq!(read(text).unwrap(), dense(&[[value]]), "{word}");
        }
    }
    assert_refused(read(format!("1 1 M\n1 1 7.05{tail}")), "line 2", "fractional");
}

#[test]
fn bands_without_entries_are_like_any_others() {
    let matrix = read("3000 4000 M\n1500 7 -3\n0 0 0\n").unwrap();
    assert_eq!(matrix, Matrix::from_triples(3000, 4000, [(1499, 6, -3)]).unwrap());
    assert_eq!((matrix.statistics().column_norm, matrix.row(2999).len()), (3, 0));
    assert_eq!(matrix.transpose().transpose(), matrix);
}

#[test]
fn damaged_files_are_refused_or_read_consistently() {
    let texts = samples().into_iter().map(|sample| sample.0.into_bytes());
    for sample in texts.chain([binary(&[2, 3, 1, 0, -200, 0, 1, 1, -1])]) {
        damaged(&sample).for_each(|bytes| fuzzing::matrix(&bytes));
    }
}
