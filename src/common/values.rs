//! Parsers for the values of flags.

use std::{fs::File, io::Read, time::Duration};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spmv_runtime::{Backend, Ell};

pub const ELL_HELP: &str = "The prime l: decimal, hex after 0x, like 2^127-1, or @FILE";

/// What [`Ell`] parses, or `@FILE` for a file that holds it.
pub fn ell(text: &str) -> Result<Ell, String> {
    let Some(path) = text.strip_prefix('@') else {
        return text.parse().map_err(|error| format!("{error}"));
    };
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(1 << 20).read_to_end(&mut bytes));
    read.map_err(|error| format!("{path}: {error}"))?;
    // Magma breaks a long number with backslashes.
    let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n").replace("\\\n", "");
    text.trim_start_matches('\u{feff}').parse().map_err(|error| format!("{path}: line 1: {error}"))
}

/// A duration in seconds, with or without a fraction.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "give a number of seconds, such as 0.5 or 600".into())
}

/// A count from 1 to `MOST`.
pub fn count<const MOST: usize>(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=MOST).contains(count));
    count.ok_or_else(|| format!("give a whole number from 1 to {MOST}"))
}

/// Lists the names in the help and the completions, and leaves their meaning to the library.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.to_ascii_lowercase().parse())
}

pub fn backend() -> impl TypedValueParser<Value = Backend> {
    one_of(&["auto", "cuda", "cpu"])
}
