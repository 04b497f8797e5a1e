//! CADO-NFS's binary matrices: for each row a `u32` length, then that many pairs of a `u32` column
//! and an `i32` coefficient, little-endian. The weights files beside it give its shape.

use std::{collections::HashSet, io::BufRead, ops::Range, sync::Mutex};

use super::{
    Output, pipeline,
    source::{HEAD_BYTES, Origin, Source},
    weights::{self, Weights},
};
use crate::{
    Error, Matrix,
    error::Result,
    matrix::{BAND_ROWS, Band},
};

/// The bytes of the rows of one band.
#[derive(Default)]
struct Piece {
    offset: u64,
    first_row: usize,
    lengths: Vec<usize>,
    pairs: Vec<u8>,
}

struct Reader {
    source: Source,
    offset: u64,
    rows: usize,
    entries: u64,
    /// Whether the bands stay in memory.
    holds: bool,
}

pub(super) fn read(source: Source) -> Result<Matrix> {
    let (columns, bands) = scan(source, true, |band, _, _| band)?;
    Ok(Matrix::from_bands(columns, bands))
}

/// The number of columns, and what `keep` makes of each band, its first row and its place in the
/// stream. `holds` says whether that takes the band's memory.
pub(super) fn scan<T: Send>(
    source: Source,
    holds: bool,
    keep: impl Fn(Band, usize, Range<u64>) -> T + Sync,
) -> Result<(usize, Vec<T>)> {
    let (origin, has_no_coefficients) = (source.origin.clone(), has_no_coefficients(&source.head));
    read_rows(source, holds, keep).map_err(|error| match error {
        Error::Malformed { .. } | Error::OutOfMemory(_) if has_no_coefficients => origin.at_offset(
            0,
            "the rows have columns but no coefficients: this is a factoring matrix, over GF(2), \
             and not one of a discrete logarithm",
        ),
        error => error,
    })
}

fn read_rows<T: Send>(
    source: Source,
    holds: bool,
    keep: impl Fn(Band, usize, Range<u64>) -> T + Sync,
) -> Result<(usize, Vec<T>)> {
    let origin = source.origin.clone();
    let name = origin.path.to_string_lossy();
    for (suffix, of) in [(".cw.bin", "column"), (".rw.bin", "row")] {
        if let Some(stem) = name.trim_end_matches(".gz").strip_suffix(suffix) {
            let cause = format!("this file holds {of} weights: the matrix is {stem}.bin");
            return Err(origin.at_offset(0, cause));
        }
    }
    origin.expect_room(source.size.filter(|_| holds).unwrap_or(0) / 8 * 5)?;
    let column_weights = Weights::beside(&origin.path, "cw")?;
    let row_weights = Weights::beside(&origin.path, "rw")?;

    let mut reader = Reader { source, offset: 0, rows: 0, entries: 0, holds };
    let bands = pipeline::read(
        |piece| reader.fill(piece),
        |piece| {
            let (band, used) = parse(piece, &origin, column_weights.as_ref())?;
            let end = piece.offset + (4 * piece.lengths.len() + piece.pairs.len()) as u64;
            // A census takes 16 bytes a column, and may double its room.
            origin.expect_room(if holds { 0 } else { 32 * used as u64 })?;
            Ok((keep(band, piece.first_row, piece.offset..end), used))
        },
    )?;

    let Reader { offset, rows, entries, .. } = reader;
    let disagrees = |found: String, weights: &Weights, listed: u64| {
        let cause = format!(
            "the file ends after {found}, but {} counts {listed}: the matrix is truncated, or \
             those weights belong to another one",
            weights.path.display()
        );
        Err(origin.at_offset(offset, cause))
    };
    if let Some(weights) = row_weights.filter(|weights| weights.count != rows) {
        return disagrees(format!("{rows} rows"), &weights, weights.count as u64);
    }
    if let Some(weights @ Weights { sum: Some(sum), .. }) = &column_weights
        && *sum > entries
    {
        return disagrees(format!("{entries} entries"), weights, *sum);
    }
    let used = bands.iter().map(|band| band.1).max().unwrap_or(0);
    let columns = column_weights.map_or(used, |weights| weights.count);
    origin.take_room(Matrix::bytes_for(0, columns as u64, 0))?;
    Ok((columns, bands.into_iter().map(|band| band.0).collect()))
}

impl Reader {
    fn fill(&mut self, piece: &mut Piece) -> Result<bool> {
        (piece.offset, piece.first_row) = (self.offset, self.rows);
        piece.lengths.clear();
        piece.pairs.clear();
        while piece.lengths.len() < BAND_ROWS {
            let start = piece.pairs.len();
            match self.append(&mut piece.pairs, 4)? {
                0 => break,
                4 => {}
                _ => return Err(self.truncated("in the middle of its length")),
            }
            let length = word(&piece.pairs[start..]) as usize;
            piece.pairs.truncate(start);
            let left =
                self.source.size.map_or(u64::MAX, |size| size.saturating_sub(self.offset + 4));
            if 8 * length as u64 > left || self.append(&mut piece.pairs, 8 * length)? < 8 * length {
                return Err(self.truncated(&format!("before the {length} entries that it claims")));
            }
            piece.lengths.push(length);
            self.offset += 4 + 8 * length as u64;
            self.rows += 1;
            self.entries += length as u64;
        }
        if self.rows > Matrix::MAX_DIMENSION {
            let cause = format!("the matrix is past the limit of {} rows", Matrix::MAX_DIMENSION);
            return Err(self.source.origin.at_offset(piece.offset, cause));
        }
        let (rows, entries) = (piece.lengths.len() as u64, piece.pairs.len() as u64 / 8);
        self.source.origin.take_room(Matrix::bytes_for(
            rows,
            0,
            if self.holds { entries } else { 0 },
        ))?;
        Ok(rows > 0)
    }

    /// Moves up to `count` bytes. `out` grows only as they arrive, whatever a row claims.
    fn append(&mut self, out: &mut Vec<u8>, count: usize) -> Result<usize> {
        let Source { origin, reader, .. } = &mut self.source;
        let mut left = count;
        while left > 0 {
            let bytes = reader.fill_buf();
            let bytes =
                bytes.map_err(|e| origin.unreadable(format_args!("offset {}", self.offset), e))?;
            let moved = bytes.len().min(left);
            if moved == 0 {
                break;
            }
            if out.len() + moved > out.capacity() {
                // The buffer doubles, and a row is copied once more to be sorted.
                origin.expect_room(4 * out.len() as u64)?;
            }
            out.extend_from_slice(&bytes[..moved]);
            reader.consume(moved);
            left -= moved;
        }
        Ok(count - left)
    }

    fn truncated(&self, how: &str) -> Error {
        let cause = format!(
            "the file ends in row {}, {how}: it is truncated, or it is no CADO-NFS matrix with \
             coefficients (a weights file, for instance)",
            self.rows
        );
        self.source.origin.at_offset(self.offset, cause)
    }
}

fn word(bytes: &[u8]) -> u32 {
    u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])
}

/// A band, and the highest column in it plus one.
fn parse(piece: &Piece, origin: &Origin, weights: Option<&Weights>) -> Result<(Band, usize)> {
    let limit = weights.map_or(Matrix::MAX_DIMENSION, |weights| weights.count);
    let (mut band, mut columns) = (Band::with_capacity(piece.pairs.len() / 8), 0);
    let (mut entries, mut start) = (Vec::new(), 0);
    for (row, &length) in piece.lengths.iter().enumerate() {
        let pairs = piece.pairs[start..][..8 * length].chunks_exact(8);
        entries.clear();
        entries.extend(pairs.map(|pair| (word(pair), word(&pair[4..]) as i32)));
        columns = entries.iter().map(|entry| entry.0 as usize + 1).fold(columns, usize::max);
        if columns > limit {
            let at = entries.iter().take_while(|entry| (entry.0 as usize) < limit).count();
            let bound = match weights {
                Some(weights) => format!("{} has only {limit} columns", weights.path.display()),
                None => format!("the limit is {limit} columns"),
            };
            let cause = format!(
                "column {} in row {} is out of range: {bound}, counted from 0",
                entries[at].0,
                piece.first_row + row
            );
            let offset = piece.offset + (4 * (row + 1) + start + 8 * at) as u64;
            return Err(origin.at_offset(offset, cause));
        }
        band.push_row(&mut entries);
        start += 8 * length;
    }
    Ok((band, columns))
}

/// Whether `head` reads well as rows of distinct columns alone. This only ever explains an error.
fn has_no_coefficients(head: &[u8]) -> bool {
    let words: Vec<u32> = head.chunks_exact(4).map(word).collect();
    let (mut rest, mut rows) = (&words[..], 0);
    while let Some((&length, after)) = rest.split_first() {
        let Some((row, after)) = after.split_at_checked(length as usize) else {
            return head.len() == HEAD_BYTES && rows >= 16 && (length as usize) < HEAD_BYTES / 4;
        };
        let mut seen = HashSet::new();
        if !row
            .iter()
            .all(|&column| (column as usize) < Matrix::MAX_DIMENSION && seen.insert(column))
        {
            return false;
        }
        (rest, rows) = (after, rows + usize::from(length > 0));
    }
    head.len().is_multiple_of(4) && rows > 1
}

pub(super) fn save_matrix(matrix: &Matrix, output: &Output) -> Result<()> {
    let refuse =
        |cause: String| Err(Error::Invalid(format!("{}: {cause}", output.path().display())));
    if let Some((row, column, _)) = matrix.large_entries().next() {
        return refuse(format!(
            "the entry at ({row}, {column}), counted from 0, does not fit the binary format's 32 \
             bits: use a text format"
        ));
    }
    let shape_shows = matrix.rows() > 0 && matrix.column_weights().last() != Some(&0);
    if !shape_shows && output.file().and_then(|path| weights::path(path, "cw")).is_none() {
        let cause = "only weights files can hold this matrix's shape: write to a file named X.bin";
        return refuse(cause.into());
    }
    let row_weight = matrix.statistics().entries / matrix.rows().max(1) as u64;
    save(output, (matrix.rows(), matrix.columns()), row_weight, |index, row| {
        row.clear();
        row.extend(matrix.stored_row(index).entries());
    })
}

/// Writes the rows that `row` gives, of about `row_weight` entries, and then the weights files.
pub(crate) fn save(
    output: &Output,
    (rows, columns): (usize, usize),
    row_weight: u64,
    row: impl Fn(usize, &mut Vec<(u32, i32)>) + Sync,
) -> Result<()> {
    let beside = |kind| output.file().and_then(|path| weights::path(path, kind)).map(Output::new);
    let weights_outputs = [beside("rw").transpose()?, beside("cw").transpose()?];
    let weights = Mutex::new([vec![0u32; rows], vec![0; columns]]);
    output.write_with(|out| {
        pipeline::write(out, rows, (1 << 17) / (row_weight as usize + 1), |rows, bytes| {
            let (mut entries, mut lengths, mut columns) = (Vec::new(), Vec::new(), Vec::new());
            for index in rows.clone() {
                row(index, &mut entries);
                lengths.push(entries.len() as u32);
                columns.extend(entries.iter().map(|entry| entry.0));
                bytes.extend((entries.len() as u32).to_le_bytes());
                for (column, coefficient) in &entries {
                    bytes.extend(column.to_le_bytes());
                    bytes.extend(coefficient.to_le_bytes());
                }
            }
            let mut weights = weights.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            weights[0][rows].copy_from_slice(&lengths);
            columns.into_iter().for_each(|column| weights[1][column as usize] += 1);
        })
    })?;
    let weights = weights.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
    weights_outputs
        .iter()
        .flatten()
        .zip(weights)
        .try_for_each(|(to, list)| weights::save(to, &list))
}
