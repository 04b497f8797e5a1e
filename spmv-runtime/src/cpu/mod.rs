//! The CPU back end.
//!
//! A product goes tile by tile. The vector loop of [`simd`] sums a tile's [`rows`] with no modular
//! arithmetic, [`numbers`] folds those sums into elements and now and then reduces them modulo `l`,
//! and a [`team`] of threads shares out the tiles.

mod addend;
mod engine;
mod layout;
mod memory;
mod numbers;
mod planning;
mod rows;
mod run;
mod simd;
mod split;
mod team;
#[cfg(test)]
mod tests;

use ptx_templates::{Plan, Recipe};

pub(crate) use split::start as start_split;

use crate::{LoadOptions, Matrix, engine::Engine, error::Result};

/// Every kernel's name, the fastest first, with whether this processor can run it.
pub(crate) fn all_kernels() -> Vec<(String, bool)> {
    simd::KERNELS.iter().map(|kernel| (kernel.name.into(), kernel.runs_here())).collect()
}

/// The names of the kernels that this processor can run, the default first.
pub(crate) fn kernels() -> Vec<String> {
    all_kernels().into_iter().filter_map(|(name, runs)| runs.then_some(name)).collect()
}

/// The plan that the named kernel, or the default one, takes for a matrix of the recipe's row norm.
/// This processor need not be able to run it.
pub(crate) fn plan(recipe: &Recipe, kernel: Option<&str>) -> Result<Plan> {
    planning::plan(recipe, recipe.row_norm, simd::Kernel::named(kernel)?.lane)
}

impl crate::Kernel {
    /// The plan that the CPU back end takes in place of [`Self::plan`], with the named kernel or
    /// this processor's default.
    pub fn cpu_plan(&self, kernel: Option<&str>) -> Result<Plan> {
        plan(&self.recipe(), kernel)
    }
}

/// Searches for shared sub-rows now, so that no operator of `matrix` has to.
pub(crate) fn keep_sub_rows(matrix: &Matrix) {
    let found = engine::sub_rows(matrix);
    matrix.kept_sub_rows().get_or_init(|| found);
}

/// The plan of `recipe` admits `matrix`.
pub(crate) fn start(
    recipe: &Recipe,
    matrix: &Matrix,
    options: &LoadOptions,
) -> Result<Box<dyn Engine>> {
    Ok(Box::new(engine::Cpu::new(recipe, matrix, options)?))
}
