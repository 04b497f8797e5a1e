//! From arguments to a kernel, with every error at the argument that causes it.

use std::{env, fmt::Display, fs, path::PathBuf, str::FromStr};

use proc_macro2::Span;
use ptx_templates::{Ell, Options, Recipe, Statistics, Tuning};
use syn::{Error, LitStr, Result};

use crate::parse::{Argument, Value};

pub struct Kernel {
    pub recipe: Recipe,
    pub ptx: String,
    /// What the build depends on.
    pub variables: Vec<LitStr>,
    pub files: Vec<String>,
}

/// The statistics that `stats` stands in for. Of them only the row norm restricts a plan.
const STATISTICS: [&str; 5] = ["row_norm", "column_norm", "rows", "columns", "entries"];

impl Argument {
    fn error(&self, message: impl Display) -> Error {
        Error::new_spanned(&self.tokens, message)
    }

    fn text(&self) -> Result<String> {
        match &self.value {
            Value::Text(text) => Ok(text.clone()),
            Value::Variable(name) => env::var(name.value()).map_err(|_| {
                let (variable, argument) = (name.value(), &self.name);
                self.error(format!(
                    "set the environment variable {variable} to the value of `{argument}`"
                ))
            }),
        }
    }

    fn number<T: FromStr>(&self) -> Result<T> {
        let (name, text) = (&self.name, self.text()?);
        text.trim().parse().map_err(|_| {
            let bits = 8 * size_of::<T>();
            self.error(format!(
                "`{name}` takes a whole number from 0 to 2^{bits} - 1, not `{text}`"
            ))
        })
    }

    fn parsed<T: FromStr<Err: Display>>(&self) -> Result<T> {
        self.text()?.parse().map_err(|error| self.error(error))
    }

    /// A kernel's name may be written with underscores, as an identifier.
    fn format(&self) -> Result<ptx_templates::Format> {
        self.text()?.replace('_', "-").parse().map_err(|error| self.error(error))
    }

    /// Reads the file that the value names, relative to the crate's manifest.
    fn file<T>(
        &self,
        files: &mut Vec<String>,
        read: fn(&str) -> std::result::Result<T, ptx_templates::Error>,
    ) -> Result<T> {
        let name = self.text()?;
        let path = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(&name);
        let text = fs::read_to_string(&path).map_err(|error| {
            self.error(format!("{name}: {error}; the path counts from the crate's Cargo.toml"))
        })?;
        files.push(std::path::absolute(&path).unwrap_or(path).to_string_lossy().into());
        read(&text).map_err(|error| self.error(format!("{name}: {error}")))
    }
}

pub fn validate(arguments: &[Argument]) -> Result<Kernel> {
    let find = |name: &str| arguments.iter().find(|argument| argument.name == name);
    let missing = || Error::new(Span::call_site(), "the prime is missing: add `ell = ...`");
    let ell: Ell = find("ell").ok_or_else(missing)?.parsed()?;

    let (mut files, mut row_norm) = (Vec::new(), Statistics::DEFAULT_ROW_NORM);
    if let Some(stats) = find("stats") {
        if let Some(twice) = STATISTICS.into_iter().find_map(find) {
            let message = format!("`stats` already gives `{}`: keep one of the two", twice.name);
            return Err(Error::new(twice.name.span(), message));
        }
        row_norm = stats.file(&mut files, Statistics::from_json)?.row_norm;
    }
    let mut options = Options::default();
    for argument in arguments {
        match argument.name.to_string().as_str() {
            "n" => options.n = Some(argument.number()?),
            "reduction" => options.reduction = Some(argument.parsed()?),
            "arithmetic" => options.arithmetic = Some(argument.parsed()?),
            "kernel" => options.kernel = argument.format()?,
            "vectors" => options.vectors = argument.number()?,
            "arch" => options.arch = argument.parsed()?,
            "block_threads" => options.block_threads = Some(argument.number()?),
            "hot_bytes" => options.hot_bytes = Some(argument.number()?),
            "row_norm" => row_norm = argument.number()?,
            name if STATISTICS.contains(&name) => drop(argument.number::<u64>()?),
            _ => {}
        }
    }
    if let Some(argument) = find("tuning") {
        if let Some(twice) = Tuning::CHOICES.into_iter().find_map(find) {
            let message = format!("`tuning` already chooses `{}`: keep one of the two", twice.name);
            return Err(Error::new(twice.name.span(), message));
        }
        let tuning = argument.file(&mut files, Tuning::from_json)?;
        if find("vectors").is_none() {
            options.vectors = tuning.vectors();
        }
        tuning.apply(&ell, &mut options).map_err(|error| argument.error(error))?;
        if find("row_norm").or(find("stats")).is_none() {
            row_norm = tuning.row_norm();
        }
    }

    let recipe = Recipe { ell, row_norm, options };
    let ptx =
        recipe.ptx().map_err(|error| match error.argument().and_then(find).or(find("tuning")) {
            Some(argument) => argument.error(error),
            None => Error::new(Span::call_site(), error),
        })?;
    let variables = arguments.iter().filter_map(|argument| match &argument.value {
        Value::Variable(name) => Some(name.clone()),
        Value::Text(_) => None,
    });
    Ok(Kernel { recipe, ptx, variables: variables.collect(), files })
}
