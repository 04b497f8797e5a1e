//! SMS, the format of LinBox and SpaSM: a line `rows columns M`, lines `row column value` counted
//! from 1, and a last line `0 0 0`.

use std::io::{self, Write};

use super::{
    entries::{self, Batch, Entries, Shape, Value},
    lines::{self, Text},
};
use crate::{Matrix, error::Result};

const AFTER_END: &str = "more follows the line `0 0 0` that ends an SMS matrix";

/// The caller has seen that the header has three words.
pub(super) fn read(mut text: Text) -> Result<Matrix> {
    let (origin, (number, header)) = (text.origin(), text.header()?.unwrap_or_default());
    let words: Vec<_> = lines::words(&header).collect();
    let shape = Shape::parse(words[0], words[1]).map_err(|cause| origin.at_line(number, cause))?;
    let entries = Entries::new(&text, shape)?;

    // Of each piece, its first line and whether it has the last one.
    let pieces = text.parse(|piece| {
        let (mut batch, mut ended) = (Batch::for_piece(piece), false);
        entries::triples(piece, true, |number, triple| {
            let malformed = |cause: String| origin.at_line(number, cause);
            if ended {
                return Err(malformed(AFTER_END.into()));
            }
            match triple.map_err(malformed)? {
                (0, 0, Value::Small(0)) => ended = true,
                (row, column, value) => {
                    entries.push(
                        &mut batch,
                        shape.position(row, column).map_err(malformed)?,
                        value,
                    )?;
                }
            }
            Ok(())
        })?;
        entries.add(batch, piece)?;
        Ok((piece.lines().next().map(|line| line.0), ended))
    })?;

    let Some(end) = pieces.iter().position(|piece| piece.1) else {
        let cause = "the file is truncated: an SMS matrix ends with the line `0 0 0`";
        return Err(origin.at_line(text.last_line(), cause));
    };
    match pieces[end + 1..].iter().find_map(|piece| piece.0) {
        Some(number) => Err(origin.at_line(number, AFTER_END)),
        None => Ok(entries.into_matrix()),
    }
}

pub(super) fn write(matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{} {} M", matrix.rows(), matrix.columns())?;
    entries::write_triples(matrix, out)?;
    writeln!(out, "0 0 0")
}
