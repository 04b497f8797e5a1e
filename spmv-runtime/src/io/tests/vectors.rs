use ptx_templates::Ell;

use super::{as_people_save, assert_refused, damaged};
use crate::{
    Vectors,
    error::Result,
    io::{ell_file, fuzzing, maps, source::Source, vector_file},
};

const ONE: [&str; 9] = [
    "1\n100\n23\n",
    "102\n-1\n1010000000000000000000000000000000023\n",
    "1.0,\n1e2,\n\"23\"\n",
    "1, 100, 23\n",
    "(1, 100, 23)\n",
    "[ 1, -1,\n23 ]\n",
    "(  1 100  23)\n",
    "[1, 100, 23]~\n",
    "{1, 100, 23}\n",
];

const TWO: [&str; 7] = [
    "1 2\n3 4\n5 6\n",
    ",\n1,2\n3, 4\n5;6\n;\n",
    "[1 2]\n[3 4]\n[5 6]\n",
    "[1, 2; 3, 4; 5, 6]\n",
    "[[1, 2], [3, 4], [5, 6]]\n",
    "[\n(1, 3, 5),\n(2, 4, 6)\n]\n",
    "[[1, 3, 5]~, [2, 4, 6]~]\n",
];

fn ell() -> Ell {
    "101".parse().unwrap()
}

fn read(bytes: impl AsRef<[u8]>, len: usize) -> Result<Vectors> {
    vector_file::read(Source::of_bytes(bytes.as_ref()), &ell(), len)
}

fn read_maps(bytes: impl AsRef<[u8]>, ell: Option<&Ell>) -> Result<Vectors> {
    maps::read(Source::of_bytes(bytes.as_ref()), ell, 2)
}

#[test]
fn vectors_are_the_same_however_they_were_printed_and_saved() {
    let one = ONE.map(|text| (text, 1, vec![1, 100, 23]));
    for (text, width, words) in one.into_iter().chain(TWO.map(|text| (text, 2, (1..=6).collect())))
    {
        let expected = Vectors::from_words(&ell(), width, words).unwrap();
        for bytes in as_people_save(text) {
            assert_eq!(read(&bytes, 3).unwrap(), expected, "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
    for text in ["[Mod(1, 101), Mod(100, 101), 23]~", "[ 1, 10\\\n0, 2\\\r\n    3 ]"] {
        assert_eq!(read(text, 3).unwrap().words(), [1, 100, 23]);
    }
}

#[test]
fn a_fault_in_vectors_is_refused_with_its_line() {
    for (text, line, cause) in [
        ("1\n2\n3\n", 3, "3 coordinates where 2 are needed"),
        ("", 1, "0 coordinates"),
        ("1 2\n3 4\n5 6\n", 3, "a line for each coordinate"),
        ("1 2 3\n", 1, "one line of 3 values"),
        ("1 2\n\n3\n", 3, "1 here, but 2 on line 1"),
        ("1\nx\n", 2, "`x` is not an integer"),
        ("1\n0.5\n", 2, "fractional"),
        ("1\n1.23457E+29\n", 2, "rounded"),
        ("1,,2\n1,,2\n", 1, "missing"),
        ("[1, 2, 3]", 1, "a list of 3 values where 2"),
        ("[1,\n2", 2, "`]` is missing"),
        ("[1, , 2]", 1, "missing"),
        ("[1, 2)", 1, "closes no bracket"),
        ("[1, 2] 3", 1, "outside"),
        ("[1, [2]]", 1, "brackets"),
        ("[1 2]\n[3]", 2, "1 values follows one of 2"),
        ("[[1, 2], [3, 4]]", 1, "ambiguous"),
        ("[Mod(1, 7), Mod(2, 7)]", 1, "modulo `7`"),
    ] {
        assert_refused(read(text, 2), &format!("line {line}"), cause);
    }
}

#[test]
fn maps_name_their_prime_and_must_fit_the_matrix() {
    for bytes in as_people_save("2 2 101\n1 2\n-1 104\n") {
        let maps = read_maps(bytes, None).unwrap();
        assert_eq!(maps, Vectors::from_words(&ell(), 2, vec![1, 2, 100, 3]).unwrap());
    }
    assert_eq!(read_maps("2 0 101\n\n\n", None).unwrap(), Vectors::zeros(&ell(), 2, 0));
    for (text, line, cause) in [
        ("", 1, "rows maps l"),
        ("3 1 101\n1\n2\n3\n", 1, "another matrix"),
        ("2 1 103\n1\n2\n", 1, "another l"),
        ("2 1 91\n1\n2\n", 1, "composite"),
        ("2 2 101\n1\n2\n", 2, "the header says 2"),
        ("2 1 101\n1\n", 2, "truncated"),
        ("2 1 101\n1\n2\n3\n", 4, "too long"),
    ] {
        assert_refused(read_maps(text, Some(&ell())), &format!("line {line}"), cause);
    }
}

#[test]
fn a_file_holds_l_alone() {
    let read = |bytes: &[u8]| ell_file::read(Source::of_bytes(bytes));
    for text in ["101\n", "0x65\n", "10^2+1\n", "10\\\n1\n"] {
        for bytes in as_people_save(text) {
            assert_eq!(read(&bytes).unwrap(), ell(), "{:?}", String::from_utf8_lossy(&bytes));
        }
    }
    assert_refused(read(b""), "line 1", "empty");
    assert_refused(read(b"\n91\n"), "line 2", "composite");
    assert_refused(read(b"101\n103\n"), "line 2", "l alone");
}

#[test]
fn damaged_files_are_refused_or_read_consistently() {
    let ell = ell();
    for text in ONE.into_iter().chain(TWO) {
        damaged(text.as_bytes()).for_each(|bytes| fuzzing::vectors(&bytes, &ell, 3));
    }
    damaged(b"2^7 - 3\\\n*9\n").for_each(|bytes| fuzzing::ell(&bytes));
    damaged(b"2 2 101\n1 2\n3 4\n").for_each(|bytes| fuzzing::maps(&bytes, 2));
}
