//! CADO-NFS's Schirokauer maps: a line `rows maps l`, then a line of decimals for each row.

use std::{
    io::{self, Write},
    path::Path,
};

use ptx_templates::Ell;

use super::{
    Output,
    decimal::{self, Parsed},
    lines::{self, Text},
    source::Source,
    vector_file::{self, Table},
};
use crate::{Vectors, error::Result};

impl Vectors {
    /// Reads the `.sm` file of a matrix of `rows` rows: one vector for each map, perhaps none.
    ///
    /// The file names its prime, which must be `ell` if that is given.
    pub fn open_maps(path: impl AsRef<Path>, ell: Option<&Ell>, rows: usize) -> Result<Self> {
        read(Source::open(path.as_ref())?, ell, rows)
    }

    /// Writes the vectors as a `.sm` file, by way of [`Output`].
    pub fn save_maps(&self, path: impl AsRef<Path>) -> Result<()> {
        Output::new(path)?.write_with(|out| write(self, out))
    }
}

pub(super) fn write(maps: &Vectors, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{} {} {}", maps.len(), maps.width(), maps.ell())?;
    vector_file::write_rows(maps, out)
}

pub(super) fn read(source: Source, ell: Option<&Ell>, rows: usize) -> Result<Vectors> {
    let mut text = Text::new(source)?;
    let origin = text.origin();
    let Some((number, line)) = text.header()? else {
        return Err(origin.at_line(1, "the file is empty, and must begin with `rows maps l`"));
    };
    let (maps, ell) = header(&line, ell, rows).map_err(|cause| origin.at_line(number, cause))?;
    let first = text.peek(lines::holds_data)?.map_or(number, |line| line.0);
    let table = Table::read(&mut text, &ell)?;
    if table.rows == 0 && (maps == 0 || rows == 0) {
        return Ok(Vectors::zeros(&ell, rows, 0));
    }
    if table.rows > 0 && table.width as u64 != maps {
        let cause =
            format!("wrong count of maps: {} here, but the header says {maps}", table.width);
        return Err(origin.at_line(first, cause));
    }
    if table.rows != rows {
        let cause = format!(
            "the file {}: it has {} rows where its header says {rows}",
            if table.rows < rows { "is truncated" } else { "is too long" },
            table.rows
        );
        return Err(origin.at_line(text.last_line(), cause));
    }
    Vectors::from_words(&ell, table.width, table.words)
}

/// The number of maps and the prime.
fn header(line: &[u8], expected: Option<&Ell>, rows: usize) -> Parsed<(u64, Ell)> {
    let [its_rows, maps, ell] = lines::words(line).take(4).collect::<Vec<_>>()[..] else {
        return Err(format!("a .sm file begins with `rows maps l`, not {}", lines::quote(line)));
    };
    let its_rows = decimal::count(its_rows, "the number of rows")?;
    let maps = decimal::count(maps, "the number of maps")?;
    if its_rows != rows as u64 {
        return Err(format!(
            "these maps belong to another matrix: they have {its_rows} rows, and the matrix {rows}"
        ));
    }
    let ell: Ell = String::from_utf8_lossy(ell).parse().map_err(|error| format!("{error}"))?;
    match expected {
        Some(other) if *other != ell => {
            Err(format!("these maps belong to another l: they are modulo {ell}, not {other}"))
        }
        _ => Ok((maps, ell)),
    }
}
