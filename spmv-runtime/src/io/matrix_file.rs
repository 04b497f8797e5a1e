//! Which format a matrix file has.

use std::{fmt, path::Path, str::FromStr};

use super::{
    Output, cado_binary, cado_text,
    lines::{self, Text},
    matrix_market, sms,
    source::Source,
    weights::Weights,
};
use crate::{Error, Matrix, error::Result};

/// A format of matrix files. It prints and parses as the name that `--format` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatrixFormat {
    /// `cado-binary`: CADO-NFS's `X.bin`, with `X.cw.bin` and `X.rw.bin` beside it.
    CadoBinary,
    /// `cado-text`: CADO-NFS's text form.
    CadoText,
    /// `matrix-market`, which is written as `coordinate integer general`.
    MatrixMarket,
    /// `sms`: the triples of LinBox and SpaSM.
    Sms,
}

impl MatrixFormat {
    const ALL: [Self; 4] = [Self::CadoBinary, Self::CadoText, Self::MatrixMarket, Self::Sms];

    /// The format that goes with a name ending in `.bin`, `.txt`, `.mtx` or `.sms`, and perhaps `.gz`.
    pub fn from_extension(path: impl AsRef<Path>) -> Option<Self> {
        let name = path.as_ref().to_string_lossy().to_ascii_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit_once('.')?.1;
        Self::ALL.into_iter().find(|format| format.name_and_extension().1 == extension)
    }

    fn name_and_extension(self) -> (&'static str, &'static str) {
        match self {
            Self::CadoBinary => ("cado-binary", "bin"),
            Self::CadoText => ("cado-text", "txt"),
            Self::MatrixMarket => ("matrix-market", "mtx"),
            Self::Sms => ("sms", "sms"),
        }
    }
}

impl FromStr for MatrixFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|format| format.to_string() == text).ok_or_else(|| {
            let names = Self::ALL.map(|format| format.to_string()).join(", ");
            Error::Invalid(format!("there is no format `{text}`: use {names}"))
        })
    }
}

impl fmt::Display for MatrixFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name_and_extension().0)
    }
}

impl Matrix {
    /// Reads a file of any [`MatrixFormat`] on all cores. The path `-` is standard input.
    ///
    /// The format, and whether it is packed with gzip, is recognised by the content. A matrix that
    /// would not fit this machine's memory is refused.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("a.sms");
    /// std::fs::write(&path, "2 3 M\n1 3 -5\n0 0 0\n")?;
    /// let a = spmv_runtime::Matrix::open(&path)?;
    /// assert_eq!(a.row(0).collect::<Vec<_>>(), [(2, -5)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        read(Source::open(path.as_ref())?)
    }

    /// Writes a file, by way of [`Output`].
    pub fn save(&self, path: impl AsRef<Path>, format: MatrixFormat) -> Result<()> {
        if self.is_streamed() {
            return self.held()?.save(path, format);
        }
        let output = Output::new(path)?;
        match format {
            MatrixFormat::CadoBinary => cado_binary::save_matrix(self, &output),
            MatrixFormat::CadoText => output.write_with(|out| cado_text::write(self, out)),
            MatrixFormat::MatrixMarket => output.write_with(|out| matrix_market::write(self, out)),
            MatrixFormat::Sms => output.write_with(|out| sms::write(self, out)),
        }
    }
}

pub(super) fn read(source: Source) -> Result<Matrix> {
    let origin = source.origin.clone();
    if source.head.is_empty() {
        // Far more often a failed download or pipe than a matrix of no rows.
        return match Weights::beside(&origin.path, "rw")? {
            Some(_) => cado_binary::read(source),
            None => Err(origin.at_offset(0, "the file is empty")),
        };
    }
    if !source.is_text() {
        return cado_binary::read(source);
    }
    let mut text = Text::new(source)?;
    let begins = |line: &[u8]| lines::holds_data(line) || matrix_market::is_banner(line);
    let Some((number, line)) = text.peek(begins)? else {
        return Err(origin.at_line(text.last_line(), "the file has only blank lines and comments"));
    };
    let is_number = |word: &[u8]| matches!(word[0], b'0'..=b'9' | b'+' | b'-');
    let cause = match lines::words(line).take(4).collect::<Vec<_>>()[..] {
        _ if matrix_market::is_banner(line) => return matrix_market::read(text),
        [rows, _] if is_number(rows) => return cado_text::read(text),
        [rows, _, [kind]] if is_number(rows) && kind.is_ascii_alphabetic() => {
            return sms::read(text);
        }
        [a, b, c] if [a, b, c].into_iter().all(is_number) => {
            "three numbers begin a .sm file, a vector file, or a Matrix Market file that has lost \
             its first line, `%%MatrixMarket matrix coordinate integer general`"
        }
        _ => {
            "Matrix Market begins with `%%MatrixMarket`, SMS with `rows columns M`, and CADO-NFS's \
             text with `rows columns`"
        }
    };
    let line = lines::quote(line);
    Err(origin.at_line(number, format_args!("{line} begins no matrix file: {cause}")))
}
