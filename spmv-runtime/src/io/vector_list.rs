//! Vectors in brackets, as Sage, Magma and PARI print them: `(1, 2)`, `[ 1, 2 ]`, `(1 2)`,
//! `[Mod(1, 7), Mod(2, 7)]~`, the matrices `[1 2] [3 4]` and `[1, 2; 3, 4]`, and lists of lists.

use ptx_templates::Ell;

use super::{
    decimal::Parsed,
    lines::{Piece, Text, quote},
    source::Origin,
    vector_file::push_value,
};
use crate::{Vectors, error::Result, limbs::Divisor};

pub(super) fn begins(line: &[u8]) -> bool {
    matches!(line.first(), Some(b'[' | b'(' | b'{'))
}

/// Gathers the values into groups: those of an innermost list, or of a row ended by `;`.
struct Parser {
    ell: Divisor,
    ell_text: String,
    words: Vec<u64>,
    /// The closing brackets that are due.
    open: Vec<u8>,
    nested: bool,
    /// The number of finished groups, the size of each, and the size of the current one.
    groups: usize,
    size: usize,
    current: usize,
    /// The word being read, which Magma breaks across lines with a backslash.
    word: Vec<u8>,
    /// Whether a comma may come next.
    after_item: bool,
    /// Inside `Mod(value, l)`, how many of its arguments have been read.
    in_mod: Option<usize>,
}

pub(super) fn read(mut text: Text, ell: &Ell, len: usize) -> Result<Vectors> {
    let (origin, mut piece, mut parser) = (text.origin(), Piece::default(), Parser::new(ell));
    while text.fill(&mut piece)? {
        for (number, line) in piece.lines() {
            parser.make_room(line.len(), &origin)?;
            parser.line(line).map_err(|cause| origin.at_line(number, cause))?;
        }
    }
    parser.finish(ell, len).map_err(|cause| origin.at_line(text.last_line(), cause))
}

impl Parser {
    fn new(ell: &Ell) -> Self {
        Self {
            ell: Divisor::new(ell),
            ell_text: ell.to_string(),
            words: Vec::new(),
            open: Vec::new(),
            nested: false,
            groups: 0,
            size: 0,
            current: 0,
            word: Vec::new(),
            after_item: false,
            in_mod: None,
        }
    }

    /// A value takes two bytes of text or more, but is seldom much shorter than `l`.
    fn make_room(&self, bytes: usize, origin: &Origin) -> Result<()> {
        origin.expect_room(24 * (self.words.len() + bytes / 20) as u64 + 2 * self.word.len() as u64)
    }

    fn line(&mut self, line: &[u8]) -> Parsed<()> {
        let broken = line.strip_suffix(b"\\");
        for &byte in broken.unwrap_or(line) {
            match byte {
                b'(' if self.word == b"Mod" && self.in_mod.is_none() => {
                    self.word.clear();
                    self.in_mod = Some(0);
                }
                b'[' | b'(' | b'{' | b']' | b')' | b'}' | b',' | b';' | b'~' | b' ' | b'\t' => {
                    self.end_word()?;
                    self.mark(byte)?;
                }
                _ => self.word.push(byte),
            }
        }
        if broken.is_none() { self.end_word() } else { Ok(()) }
    }

    fn end_word(&mut self) -> Parsed<()> {
        if self.word.is_empty() {
            return Ok(());
        }
        match self.in_mod {
            _ if self.open.is_empty() => {
                return Err(format!("{} stands outside the brackets", quote(&self.word)));
            }
            None | Some(0) => {
                push_value(&self.word, &self.ell, &mut self.words)?;
                self.current += 1;
            }
            Some(_) if self.word == self.ell_text.as_bytes() => {}
            Some(_) => {
                let (other, ell) = (quote(&self.word), &self.ell_text);
                return Err(format!("a value is modulo {other}, not modulo l = {ell}"));
            }
        }
        self.in_mod = self.in_mod.map(|arguments| arguments + 1);
        self.after_item = true;
        self.word.clear();
        Ok(())
    }

    fn mark(&mut self, byte: u8) -> Parsed<()> {
        match (byte, self.in_mod) {
            (b' ' | b'\t', _) | (b'~', None) => return Ok(()),
            (b',', _) if self.after_item => {}
            (b',', _) => return Err("a value is missing before a comma".into()),
            (b')', Some(2)) => self.in_mod = None,
            (_, Some(_)) => return Err("`Mod(` needs a value, l and `)`".into()),
            (b';', None) => self.end_group()?,
            (b'[' | b'(' | b'{', None) => {
                if self.current > 0 || self.open.len() == 2 {
                    return Err("the brackets do not make a list of values or of lists".into());
                }
                self.nested |= !self.open.is_empty();
                self.open.push(if byte == b'(' { b')' } else { byte + 2 });
            }
            _ if self.open.pop() == Some(byte) => self.end_group()?,
            _ => return Err(format!("`{}` closes no bracket", char::from(byte))),
        }
        self.after_item = matches!(byte, b']' | b')' | b'}');
        Ok(())
    }

    fn end_group(&mut self) -> Parsed<()> {
        let size = std::mem::take(&mut self.current);
        if size > 0 {
            if self.groups > 0 && size != self.size {
                return Err(format!("a list of {size} values follows one of {}", self.size));
            }
            (self.groups, self.size) = (self.groups + 1, size);
        }
        Ok(())
    }

    fn finish(mut self, ell: &Ell, len: usize) -> Parsed<Vectors> {
        self.end_word()?;
        if let Some(&due) = self.open.last() {
            return Err(format!("the file is truncated: `{}` is missing", char::from(due)));
        }
        let Self { groups, size, nested, mut words, .. } = self;
        let width = if groups == len && size == len && len > 1 && nested {
            return Err(format!(
                "{len} lists of {len} values are ambiguous, since each may be a vector or a \
                 coordinate: write a line for each coordinate, without brackets"
            ));
        } else if groups == len {
            size.max(1)
        } else if size == len {
            let (values, limbs) = (std::mem::take(&mut words), ell.limbs());
            for (row, vector) in (0..len).flat_map(|row| (0..groups).map(move |v| (row, v))) {
                words.extend_from_slice(&values[(vector * len + row) * limbs..][..limbs]);
            }
            groups
        } else {
            let lists = if groups > 1 { format!("{groups} lists") } else { "a list".into() };
            return Err(format!(
                "wrong length: the file has {lists} of {size} values where {len} are needed"
            ));
        };
        Vectors::from_words(ell, width, words).map_err(|error| error.to_string())
    }
}
