//! Matrix Market: a banner, a line of sizes, then either entries `row column value` counted from 1
//! (`coordinate`) or every value, column by column (`array`).

use std::io::{self, Write};

use super::{
    decimal::{self, Parsed},
    entries::{self, BYTES_PER_ENTRY, Batch, Entries, Shape, Value},
    lines::{self, Text, quote},
};
use crate::{Matrix, error::Result};

/// The most entries that a header may claim.
const MAX_ENTRIES: u64 = 1 << 40;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Layout {
    Array,
    Coordinate,
    /// Coordinates of entries that are all 1.
    Pattern,
}

/// With symmetry, each entry off the diagonal also stands for its mirror image.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

pub(super) fn is_banner(line: &[u8]) -> bool {
    let name = line[line.iter().take_while(|&&byte| byte == b'%').count()..].trim_ascii_start();
    name.get(..12).is_some_and(|name| name.eq_ignore_ascii_case(b"MatrixMarket"))
}

fn banner(line: &[u8]) -> Parsed<(Layout, Symmetry)> {
    let lower = line.to_ascii_lowercase();
    let words = lines::words(&lower).skip_while(|word| !word.ends_with(b"matrixmarket"));
    let [_, b"matrix", layout, field, symmetry] = words.take(6).collect::<Vec<_>>()[..] else {
        return Err(
            "the banner must be like `%%MatrixMarket matrix coordinate integer general`".into()
        );
    };
    let unknown = |word, choice| Err(format!("the banner has {}: use {choice}", quote(word)));
    let layout = match (layout, field) {
        (_, b"complex") => return Err("the entries are complex, and must be integers".into()),
        (b"coordinate", b"pattern") => Layout::Pattern,
        (b"coordinate", b"integer" | b"unsigned-integer" | b"real" | b"double") => {
            Layout::Coordinate
        }
        (b"array", b"integer" | b"unsigned-integer" | b"real" | b"double") => Layout::Array,
        (b"coordinate", _) => return unknown(field, "integer, real or pattern"),
        (b"array", _) => return unknown(field, "integer or real with array"),
        _ => return unknown(layout, "coordinate or array"),
    };
    let symmetry = match symmetry {
        b"general" => Symmetry::General,
        b"symmetric" | b"hermitian" => Symmetry::Symmetric,
        b"skew-symmetric" => Symmetry::Skew,
        _ => return unknown(symmetry, "general, symmetric or skew-symmetric"),
    };
    Ok((layout, symmetry))
}

/// The shape, and the number of lines that follow.
fn sizes(line: &[u8], layout: Layout, symmetry: Symmetry) -> Parsed<(Shape, u64)> {
    let (shape, count) = match (layout, &lines::words(line).take(4).collect::<Vec<_>>()[..]) {
        (Layout::Array, &[rows, columns]) => {
            let shape = Shape::parse(rows, columns)?;
            (shape, symmetry.values_before(shape.columns, shape))
        }
        (Layout::Array, _) => {
            return Err(format!("the sizes are `rows columns`, not {}", quote(line)));
        }
        (_, &[rows, columns, count]) => {
            (Shape::parse(rows, columns)?, decimal::count(count, "the number of entries")?)
        }
        _ => return Err(format!("the sizes are `rows columns entries`, not {}", quote(line))),
    };
    if symmetry != Symmetry::General && shape.rows != shape.columns {
        let Shape { rows, columns } = shape;
        return Err(format!("a matrix with symmetry must be square, not {rows} x {columns}"));
    }
    if count > MAX_ENTRIES {
        return Err(format!("{count} entries are past the limit of {MAX_ENTRIES}"));
    }
    Ok((shape, count))
}

/// An array lists of each column the rows from `first_row` down.
impl Symmetry {
    fn first_row(self, column: u64) -> u64 {
        match self {
            Self::General => 0,
            Self::Symmetric => column,
            Self::Skew => column + 1,
        }
    }

    fn values_before(self, column: u64, shape: Shape) -> u64 {
        let left_out = match self {
            Self::General => 0,
            Self::Symmetric => column * column.saturating_sub(1) / 2,
            Self::Skew => column * (column + 1) / 2,
        };
        // It saturates only where the shape is not square, which is refused.
        (column * shape.rows).saturating_sub(left_out)
    }

    /// The positions of an array's values, from the one numbered `index` on.
    fn positions(self, index: u64, shape: Shape) -> impl Iterator<Item = (u32, u32)> {
        // The last column with at most `index` values before it, bit by bit.
        let column = (0..=Matrix::MAX_DIMENSION.ilog2()).rev().fold(0, |low, bit| {
            let high = low | 1 << bit;
            if high < shape.columns && self.values_before(high, shape) <= index {
                high
            } else {
                low
            }
        });
        let all = (column..shape.columns).flat_map(move |column| {
            (self.first_row(column) as u32..shape.rows as u32).map(move |row| (row, column as u32))
        });
        all.skip((index - self.values_before(column, shape)) as usize)
    }
}

pub(super) fn read(mut text: Text) -> Result<Matrix> {
    let origin = text.origin();
    let (number, line) = text.peek(is_banner)?.unwrap_or_default();
    let (layout, symmetry) = banner(line).map_err(|cause| origin.at_line(number, cause))?;
    text.skip();
    let Some((number, line)) = text.header()? else {
        return Err(
            origin.at_line(text.last_line(), "the file is truncated: it has no line of sizes")
        );
    };
    let (shape, count) =
        sizes(&line, layout, symmetry).map_err(|cause| origin.at_line(number, cause))?;
    // A count that the file is too short for is a fault of the file, which reading it will show.
    if layout != Layout::Array && text.size().is_none_or(|size| size / 4 >= count) {
        origin.expect_room(BYTES_PER_ENTRY * count)?;
    }

    let entries = Entries::new(&text, shape)?;
    text.parse_counted(count, "entries", |piece, first| {
        let mut batch = Batch::for_piece(piece);
        let mut push = |number, entry: Parsed<((u32, u32), Value)>| {
            let ((row, column), value) = entry.map_err(|cause| origin.at_line(number, cause))?;
            if symmetry != Symmetry::General && row != column {
                let image = if symmetry == Symmetry::Skew { -value.clone() } else { value.clone() };
                entries.push(&mut batch, (column, row), image)?;
            }
            entries.push(&mut batch, (row, column), value)
        };
        if layout == Layout::Array {
            let mut positions = symmetry.positions(first, shape);
            piece.parse_lines(plain_value, any_value, |number, value| {
                let position = positions.next().expect("the lines have been counted");
                push(number, value.map(|value| (position, value)))
            })?;
        } else {
            entries::triples(piece, layout == Layout::Coordinate, |number, triple| {
                let place = |(row, column, value)| Ok((shape.position(row, column)?, value));
                push(number, triple.and_then(place))
            })?;
        }
        entries.add(batch, piece)
    })?;
    Ok(entries.into_matrix())
}

fn plain_value(text: &[u8]) -> Option<(Value, &[u8])> {
    decimal::short_signed(text).map(|(value, rest)| (Value::Small(value), rest))
}

fn any_value(line: &[u8]) -> Parsed<Value> {
    if lines::words(line).nth(1).is_some() {
        return Err(format!("an array has one value on a line, not {}", quote(line)));
    }
    Value::parse(line)
}

pub(super) fn write(matrix: &Matrix, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "%%MatrixMarket matrix coordinate integer general")?;
    writeln!(out, "{} {} {}", matrix.rows(), matrix.columns(), matrix.statistics().entries)?;
    entries::write_triples(matrix, out)
}
