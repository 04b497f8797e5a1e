//! The CPU back end.

use ptx_templates::Recipe;

use crate::{Error, LoadOptions, Matrix, engine::Engine, error::Result};

/// The names of the kernels that this processor can run, the default first.
pub(crate) fn kernels() -> Vec<String> {
    Vec::new()
}

pub(crate) fn start(_: &Recipe, _: &Matrix, _: &LoadOptions) -> Result<Box<dyn Engine>> {
    Err(Error::Invalid("this build has no CPU kernel".into()))
}
