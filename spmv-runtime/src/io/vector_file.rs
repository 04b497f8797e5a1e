//! Vector files: a line for each coordinate and, on it, a decimal for each vector.

use std::{
    io::{self, Write},
    path::Path,
};

use ptx_templates::Ell;

use super::{
    Output,
    decimal::{self, Integer, Parsed},
    lines::{self, Piece, Text, quote},
    pipeline,
    source::{Origin, Source},
    vector_list,
};
use crate::{Vectors, error::Result, limbs::Divisor};

impl Vectors {
    /// Reads a file of one or more vectors of `len` coordinates, on all cores. The path `-` is
    /// standard input.
    ///
    /// The file has a line for each coordinate and, on it, a decimal for each vector; or it is a
    /// list as Sage, Magma or PARI print it. Values are reduced modulo `l`, whatever their sign.
    pub fn open(path: impl AsRef<Path>, ell: &Ell, len: usize) -> Result<Self> {
        read(Source::open(path.as_ref())?, ell, len)
    }

    /// Writes a vector file, by way of [`Output`].
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::new(path)?.write_with(|out| write_rows(self, out))
    }
}

pub(super) fn read(source: Source, ell: &Ell, len: usize) -> Result<Vectors> {
    let mut text = Text::new(source)?;
    if text.peek(lines::holds_data)?.is_some_and(|(_, line)| vector_list::begins(line)) {
        return vector_list::read(text, ell, len);
    }
    let Table { rows, width, words } = Table::read(&mut text, ell)?;
    if rows == len {
        return Vectors::from_words(ell, width.max(1), words);
    }
    if (rows, width) == (1, len) {
        return Vectors::from_words(ell, 1, words);
    }
    let hint =
        if width == len { ": write a line for each coordinate, not for each vector" } else { "" };
    let found = if rows == 1 && width > 1 {
        format!("one line of {width} values")
    } else {
        format!("{rows} coordinates")
    };
    let cause = format!("wrong length: the file has {found} where {len} are needed{hint}");
    Err(text.origin().at_line(text.last_line(), cause))
}

/// Lines of equally many values modulo `l`.
pub(super) struct Table {
    pub rows: usize,
    pub width: usize,
    pub words: Vec<u64>,
}

impl Table {
    /// Reads the rest of `text`.
    pub fn read(text: &mut Text, ell: &Ell) -> Result<Self> {
        let (origin, divisor) = (text.origin(), Divisor::new(ell));
        let Some((first, line)) = text.peek(holds_values)? else {
            return Ok(Self { rows: 0, width: 0, words: Vec::new() });
        };
        let width = fields(line).count();
        let pieces = text.parse(|piece| parse(piece, &origin, &divisor, (first, width)))?;
        let mut words = Vec::with_capacity(pieces.iter().map(Vec::len).sum());
        pieces.into_iter().for_each(|piece| words.extend(piece));
        Ok(Self { rows: words.len() / (width * ell.limbs()), width, words })
    }
}

/// A spreadsheet saves an empty row as its separators.
fn holds_values(line: &[u8]) -> bool {
    lines::holds_data(line) && line.iter().any(|byte| !b",; \t".contains(byte))
}

/// Splits at blanks, commas and semicolons. Nothing before a comma makes an empty field.
fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let line = line.strip_suffix(b",").or_else(|| line.strip_suffix(b";")).unwrap_or(line);
    line.split(|&byte| byte == b',' || byte == b';').flat_map(|cell| {
        let empty = cell.trim_ascii().is_empty().then_some(&[][..]);
        lines::words(cell).chain(empty)
    })
}

/// `first` is the number and the width of the table's first line.
fn parse(piece: &Piece, origin: &Origin, ell: &Divisor, first: (u64, usize)) -> Result<Vec<u64>> {
    let (first, width) = first;
    // As much again is needed to join the pieces.
    let length = piece.count_data_lines() as usize * width.min(piece.bytes.len());
    let length = length.min(piece.bytes.len()) * ell.limbs().len();
    origin.take_room(16 * length as u64)?;
    let mut words = Vec::with_capacity(length);
    for (number, line) in piece.lines().filter(|line| holds_values(line.1)) {
        let (mut fields, mut found) = (fields(line), 0);
        for field in fields.by_ref().take(width) {
            push_value(field, ell, &mut words).map_err(|cause| origin.at_line(number, cause))?;
            found += 1;
        }
        found += fields.count();
        if found != width {
            let cause = format!("wrong count of values: {found} here, but {width} on line {first}");
            return Err(origin.at_line(number, cause));
        }
    }
    Ok(words)
}

pub(super) fn push_value(field: &[u8], ell: &Divisor, words: &mut Vec<u64>) -> Parsed<()> {
    let field = field.strip_prefix(b"\"").and_then(|f| f.strip_suffix(b"\"")).unwrap_or(field);
    if field.is_empty() {
        return Err("a value is missing before a comma or semicolon".into());
    }
    let value = Integer::parse(field)?;
    // A double holds 15 digits, and programs that print more with an exponent have rounded them.
    if value.padded && value.digits.len() > 15 {
        return Err(format!("{} looks rounded: write all of its digits", quote(field)));
    }
    value.push_residue(ell, words);
    Ok(())
}

pub(super) fn write_rows(vectors: &Vectors, out: &mut dyn Write) -> io::Result<()> {
    let run = (1 << 14) / vectors.row_words().max(1);
    pipeline::write(out, vectors.len(), run, |rows, text| {
        for row in rows {
            for vector in 0..vectors.width() {
                text.extend((vector > 0).then_some(b' '));
                decimal::push_limbs(text, vectors.limbs(row, vector));
            }
            text.push(b'\n');
        }
    })
}
