//! Parsers for the values of flags.

use std::{fs::File, io::Read, time::Duration};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spmv_runtime::{Backend, Ell, Tuning};

pub const ELL_HELP: &str = "The prime l: decimal, hex after 0x, like 2^127-1, or @FILE";

/// What [`Ell`] parses, or `@FILE` for a file that holds it.
pub fn ell(text: &str) -> Result<Ell, String> {
    match text.strip_prefix('@') {
        Some(path) => spmv_runtime::open_ell(path).map_err(|error| error.to_string()),
        None => text.parse::<Ell>().map_err(|error| error.to_string()),
    }
}

/// The content of a tuning file.
pub fn tuning(path: &str) -> Result<Tuning, String> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(1 << 24).read_to_end(&mut bytes));
    read.map_err(|error| error.to_string())?;
    Tuning::from_json(&String::from_utf8_lossy(&bytes)).map_err(|error| error.to_string())
}

/// A duration in seconds, with or without a fraction.
pub fn seconds(text: &str) -> Result<Duration, String> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or_else(|| "give a number of seconds, such as 0.5 or 600".into())
}

/// A size in bytes, such as `16G` or `1.5GiB`.
pub fn bytes(text: &str) -> Result<u64, String> {
    let lower = text.to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let unit = unit.strip_suffix('b').unwrap_or(unit);
    let (unit, base) = unit.strip_suffix('i').map_or((unit, 1000f64), |unit| (unit, 1024.0));
    match (number.trim().parse::<f64>(), ["", "k", "m", "g", "t"].iter().position(|&u| u == unit)) {
        (Ok(number), Some(power)) if number > 0.0 => Ok((number * base.powi(power as i32)) as u64),
        _ => Err("give a size such as 500M, 16G or 1.5GiB".into()),
    }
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
