//! The GPU back end.

mod device;
#[allow(unsafe_code)]
mod driver;
mod elements;
mod engine;
mod horner;
#[cfg(test)]
mod interpreted;
#[allow(unsafe_code)]
mod nccl;
mod product;
mod room;
mod split;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use ptx_templates::Recipe;

pub use device::Resources;
pub use driver::cards;
pub(crate) use driver::open;
#[cfg(test)]
pub(crate) use interpreted::{SMALL_INTERPRETED_CARD, interpreted_queues};
pub use room::Footprint;
pub(crate) use split::{Opener, Queues, start as start_split};

use crate::{LoadOptions, Matrix, engine::Engine, error::Result};

/// Lays `matrix` out on `device`, and loads `ptx`, the text of `recipe`.
pub(crate) fn start(
    device: Arc<dyn device::Device>,
    (recipe, ptx): (&Recipe, &str),
    matrix: &Matrix,
    options: &LoadOptions,
) -> Result<Box<dyn Engine>> {
    let (mut recipe, card) = (recipe.clone(), device.card().arch);
    let regenerate = options.specialise || card < recipe.options.arch;
    if regenerate {
        recipe.options.arch = card;
    }
    Ok(Box::new(engine::Gpu::new(device, &recipe, (!regenerate).then_some(ptx), matrix)?))
}
