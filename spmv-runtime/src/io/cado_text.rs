//! CADO-NFS's text matrices: a line `rows columns`, then a line for each row with its length and
//! that many `column:coefficient`, counted from 0.

use std::io::{self, Write};

use super::{
    decimal::{self, Parsed},
    entries::{self, Batch, Entries, Shape, Value},
    lines::{self, Text, quote},
};
use crate::{Matrix, error::Result};

/// The caller has seen that the header has two words.
pub(super) fn read(mut text: Text) -> Result<Matrix> {
    let (origin, (number, header)) = (text.origin(), text.header()?.unwrap_or_default());
    let words: Vec<_> = lines::words(&header).collect();
    let shape = Shape::parse(words[0], words[1]).map_err(|cause| origin.at_line(number, cause))?;
    let entries = Entries::new(&text, shape)?;
    text.parse_counted(shape.rows, "rows", |piece, first| {
        let (mut batch, mut row) = (Batch::for_piece(piece), first as usize);
        for (number, line) in piece.lines() {
            let malformed = |cause: String| origin.at_line(number, cause);
            let word = lines::words(line).next().unwrap_or_default();
            let length = decimal::count(word, "the row's length").map_err(malformed)?;
            let (mut rest, mut found) = (line[word.len()..].trim_ascii_start(), 0);
            while !rest.is_empty() {
                let (column, value, after) = entry(rest, shape.columns).map_err(malformed)?;
                entries.push(&mut batch, (row as u32, column), value)?;
                (rest, found) = (after.trim_ascii_start(), found + 1);
            }
            if found != length {
                let cause = format!("wrong count: the row claims {length} entries and has {found}");
                return Err(malformed(cause));
            }
            row += 1;
        }
        entries.add(batch, piece)?;
        entries.close(first as usize..row);
        Ok(())
    })?;
    Ok(entries.into_matrix())
}

/// The entry with which `text` begins, and what follows it.
#[inline]
fn entry(text: &[u8], columns: u64) -> Parsed<(u32, Value, &[u8])> {
    let plain = || {
        let (column, rest) = decimal::short_unsigned(text)?;
        let (value, rest) = decimal::short_signed(rest.strip_prefix(b":")?)?;
        rest.first().is_none_or(u8::is_ascii_whitespace).then_some((
            column,
            Value::Small(value),
            rest,
        ))
    };
    let (column, value, rest) = plain().map_or_else(|| any_entry(text), Ok)?;
    if column >= columns {
        return Err(format!(
            "column {column} is out of range: the matrix has {columns} columns, counted from 0"
        ));
    }
    Ok((column as u32, value, rest))
}

fn any_entry(text: &[u8]) -> Parsed<(u64, Value, &[u8])> {
    let word = lines::words(text).next().unwrap_or_default();
    let Some(colon) = memchr::memchr(b':', word) else {
        return Err(format!(
            "{} is not `column:coefficient`: a file that begins with `rows columns` is CADO-NFS's \
             text, and one with no coefficients is a factoring matrix, over GF(2)",
            quote(word)
        ));
    };
    let column = decimal::count(&word[..colon], "the column")?;
    Ok((column, Value::parse(&word[colon + 1..])?, &text[word.len()..]))
}

pub(super) fn write(matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{} {}", matrix.rows(), matrix.columns())?;
    entries::write_rows(matrix, out, |_, entries, text| {
        decimal::push_unsigned(text, entries.len() as u64);
        for (column, value) in entries {
            text.push(b' ');
            decimal::push_unsigned(text, *column as u64);
            text.push(b':');
            entries::push_value(text, value);
        }
        text.push(b'\n');
    })
}
