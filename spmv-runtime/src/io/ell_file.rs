//! A file that holds the prime `l`, written in any way that [`Ell`] parses.

use std::path::Path;

use ptx_templates::Ell;

use super::{
    lines::{Text, quote},
    source::Source,
};
use crate::error::Result;

/// Reads the file of `--ell @FILE`.
pub fn open_ell(path: impl AsRef<Path>) -> Result<Ell> {
    read(Source::open(path.as_ref())?)
}

pub(super) fn read(source: Source) -> Result<Ell> {
    let mut text = Text::new(source)?;
    let origin = text.origin();
    let Some((number, mut written)) = text.header()? else {
        return Err(origin.at_line(text.last_line(), "the file is empty, and must hold l"));
    };
    while let Some((number, line)) = text.header()? {
        // Magma breaks a long number with backslashes.
        if written.pop() != Some(b'\\') {
            let cause =
                format!("{} follows the first line: the file must hold l alone", quote(&line));
            return Err(origin.at_line(number, cause));
        }
        written.extend(line);
    }
    String::from_utf8_lossy(&written).parse().map_err(|error| origin.at_line(number, error))
}
