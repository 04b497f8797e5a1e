//! Text as numbered lines of words, however it was saved.

use std::io::Read;

use super::{
    decimal::Parsed,
    pipeline,
    source::{Origin, Source},
};
use crate::error::Result;

/// Tiny under test, so that small files are cut everywhere.
const PIECE_BYTES: usize = if cfg!(any(test, fuzzing)) { 47 } else { 1 << 19 };

/// Whole lines, each ended by `\n`.
#[derive(Default)]
pub(super) struct Piece {
    first_line: u64,
    pub bytes: Vec<u8>,
}

impl Piece {
    /// The lines that hold data, with their numbers and without their indentation.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let mut start = 0;
        let lines = memchr::memchr_iter(b'\n', &self.bytes)
            .map(move |end| self.bytes[std::mem::replace(&mut start, end + 1)..end].trim_ascii());
        (self.first_line..).zip(lines).filter(|line| holds_data(line.1))
    }

    /// The same lines, parsed. `plain` is tried first, on all the text that is left, and gives what
    /// follows its value; this spares most lines the search for their end. `any` gets the others.
    #[inline]
    pub fn parse_lines<T>(
        &self,
        plain: impl Fn(&[u8]) -> Option<(T, &[u8])>,
        any: impl Fn(&[u8]) -> Parsed<T>,
        mut take: impl FnMut(u64, Parsed<T>) -> Result<()>,
    ) -> Result<()> {
        let (mut number, mut rest) = (self.first_line, &self.bytes[..]);
        loop {
            if let Some((value, after)) = plain(rest)
                && let [b'\n', next @ ..] | [b' ', b'\n', next @ ..] = after
            {
                take(number, Ok(value))?;
                rest = next;
            } else {
                let Some(end) = memchr::memchr(b'\n', rest) else { return Ok(()) };
                let line = rest[..end].trim_ascii();
                if holds_data(line) {
                    take(number, any(line))?;
                }
                rest = &rest[end + 1..];
            }
            number += 1;
        }
    }

    /// Quick, since it runs on one thread at a time.
    pub fn count_data_lines(&self) -> u64 {
        // Blanks, `#` and `%` come before `+` in ASCII, and digits after it.
        let first = b"\n".iter().zip(&self.bytes);
        let suspect = |(&before, &byte): (&u8, &u8)| (before == b'\n') & (byte < b'+');
        let later = self.bytes.iter().zip(self.bytes.get(1..).unwrap_or_default());
        if first.chain(later).fold(false, |any, pair| any | suspect(pair)) {
            return self.lines().count() as u64;
        }
        memchr::memchr_iter(b'\n', &self.bytes).count() as u64
    }
}

/// Blank lines and comments hold none.
pub(super) fn holds_data(trimmed: &[u8]) -> bool {
    !matches!(trimmed.first(), None | Some(b'%' | b'#'))
}

pub(super) fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// Text for a message: quoted, short and printable.
pub(super) fn quote(text: &[u8]) -> String {
    const MOST: usize = 40;
    let shown = String::from_utf8_lossy(&text[..text.len().min(MOST)]).replace('\t', " ");
    let escape =
        |c: char| if c.is_ascii_graphic() { c.into() } else { c.escape_debug().to_string() };
    let shown: String = shown.chars().map(escape).collect();
    format!("`{shown}{}`", if text.len() > MOST { "..." } else { "" })
}

pub(super) struct Text {
    source: Source,
    /// The start of a line whose end has not been read yet.
    unfinished: Vec<u8>,
    /// The number of lines that have been put in pieces.
    lines_read: u64,
    /// The piece that [`Self::peek`] looks into, and how much of it has been skipped.
    front: Piece,
    skipped: usize,
}

impl Text {
    pub fn new(source: Source) -> Result<Self> {
        if !source.is_text() {
            return Err(source.origin.at_offset(0, "this is a binary file, not text"));
        }
        Ok(Self {
            source,
            unfinished: Vec::new(),
            lines_read: 0,
            front: Piece::default(),
            skipped: 0,
        })
    }

    pub fn origin(&self) -> Origin {
        self.source.origin.clone()
    }

    /// The length of the file, if it is known beforehand.
    pub fn size(&self) -> Option<u64> {
        self.source.size
    }

    /// The number of the last line, once all has been read.
    pub fn last_line(&self) -> u64 {
        self.lines_read.max(1)
    }

    /// Skips lines until one is `wanted`, and shows that one without skipping it.
    pub fn peek(&mut self, wanted: impl Fn(&[u8]) -> bool) -> Result<Option<(u64, &[u8])>> {
        loop {
            let rest = &self.front.bytes[self.skipped..];
            match memchr::memchr(b'\n', rest) {
                Some(end) if wanted(rest[..end].trim_ascii()) => {
                    let line = self.front.bytes[self.skipped..][..end].trim_ascii();
                    return Ok(Some((self.front.first_line, line)));
                }
                Some(_) => self.skip(),
                None => {
                    let mut piece = Piece::default();
                    if !self.fill(&mut piece)? {
                        return Ok(None);
                    }
                    self.front = piece;
                }
            }
        }
    }

    /// Passes over the line that [`Self::peek`] showed.
    pub fn skip(&mut self) {
        let end = memchr::memchr(b'\n', &self.front.bytes[self.skipped..]);
        self.skipped += end.map_or(0, |end| end + 1);
        self.front.first_line += 1;
    }

    /// Takes the next line that holds data.
    pub fn header(&mut self) -> Result<Option<(u64, Vec<u8>)>> {
        let line = self.peek(holds_data)?.map(|(number, line)| (number, line.to_vec()));
        self.skip();
        Ok(line)
    }

    /// Parses the rest, piece by piece on all cores.
    pub fn parse<T: Send>(&mut self, parse: impl Fn(&Piece) -> Result<T> + Sync) -> Result<Vec<T>> {
        pipeline::read(|piece| self.fill(piece), parse)
    }

    /// The same where a header has announced `count` lines of data, called `unit`. `parse` also
    /// learns how many came before its piece, and sees none beyond `count`.
    pub fn parse_counted(
        &mut self,
        count: u64,
        unit: &str,
        parse: impl Fn(&Piece, u64) -> Result<()> + Sync,
    ) -> Result<()> {
        let (origin, mut seen) = (self.origin(), 0);
        let fill = |(piece, before): &mut (Piece, u64)| {
            let filled = self.fill(piece)?;
            (*before, seen) = (seen, seen + piece.count_data_lines());
            if seen <= count {
                return Ok(filled);
            }
            let extra = piece.lines().nth((count - *before) as usize).unwrap_or_default().0;
            let cause = format!("wrong count: the header says {count} {unit}, and more follow");
            Err(origin.at_line(extra, cause))
        };
        pipeline::read(fill, |(piece, before)| parse(piece, *before))?;
        if seen < count {
            let cause = format!(
                "the file ends after {seen} of the {count} {unit} that its header counts: it is \
                 truncated, or the count is wrong"
            );
            return Err(origin.at_line(self.last_line(), cause));
        }
        Ok(())
    }

    /// Loads the next piece, if there is one.
    pub fn fill(&mut self, piece: &mut Piece) -> Result<bool> {
        let (mut front, skipped) =
            (std::mem::take(&mut self.front), std::mem::take(&mut self.skipped));
        if skipped < front.bytes.len() {
            front.bytes.drain(..skipped);
            *piece = front;
            return Ok(true);
        }
        let (Source { origin, reader, .. }, bytes) = (&mut self.source, &mut piece.bytes);
        piece.first_line = self.lines_read + 1;
        bytes.clear();
        bytes.append(&mut self.unfinished);
        loop {
            let start = bytes.len();
            // The buffer doubles, and a long line is parsed into something larger.
            origin.expect_room(8 * start as u64)?;
            bytes.reserve(PIECE_BYTES + 1);
            let read =
                reader.by_ref().take(PIECE_BYTES as u64).read_to_end(bytes).map_err(|error| {
                    let line = piece.first_line + memchr::memchr_iter(b'\n', bytes).count() as u64;
                    origin.unreadable(format_args!("line {line}"), error)
                })?;
            if read < PIECE_BYTES {
                if bytes.last().is_some_and(|&last| last != b'\n') {
                    bytes.push(b'\n');
                }
                break;
            }
            // A final CR may be half of a CRLF.
            let end = bytes.len() - usize::from(bytes.ends_with(b"\r"));
            if let Some(cut) = memchr::memrchr2(b'\n', b'\r', &bytes[start..end]) {
                self.unfinished.extend(bytes.drain(start + cut + 1..));
                break;
            }
        }
        normalise(bytes);
        self.lines_read += memchr::memchr_iter(b'\n', bytes).count() as u64;
        Ok(!bytes.is_empty())
    }
}

/// Ends every line with `\n`, and blanks byte order marks and no-break spaces.
fn normalise(bytes: &mut [u8]) {
    if !bytes.is_ascii() {
        for blank in ["\u{feff}", "\u{a0}"] {
            let places: Vec<_> = memchr::memmem::find_iter(bytes, blank).collect();
            for at in places {
                // Between digits either may be a separator of thousands, and stays to be refused.
                let end = at + blank.len();
                if !(at > 0 && bytes[at - 1].is_ascii_digit() && bytes[end].is_ascii_digit()) {
                    bytes[at..end].fill(b' ');
                }
            }
        }
    }
    let mut from = 0;
    while let Some(found) = memchr::memchr(b'\r', &bytes[from..]) {
        from += found + 1;
        bytes[from - 1] = if bytes.get(from) == Some(&b'\n') { b' ' } else { b'\n' };
    }
}
