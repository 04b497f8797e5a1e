//! The one place where the solver meets an operator.

use std::time::{Duration, Instant};

use spmv_runtime::{Block, Dense, Kernel, LoadOptions, Matrix, Operator, Vectors};

use super::Setting;
use crate::{error::Result, journal::Reporter, preconditioner::Square};

/// Loads operators, and keeps the last one from phase to phase and from round to round.
pub(crate) struct Krylov<'a> {
    kernel: &'a Kernel,
    options: &'a LoadOptions,
    /// The most products between two checks of the sequence.
    pub(super) check_interval: usize,
    loaded: Option<Powers>,
    announced: bool,
}

impl<'a> Krylov<'a> {
    pub fn new(kernel: &'a Kernel, options: &'a LoadOptions, check_interval: usize) -> Self {
        Self { kernel, options, check_interval, loaded: None, announced: false }
    }

    /// How many groups of ranks share out the vectors of a block.
    pub(super) fn groups(&self) -> usize {
        self.options.cluster.as_ref().map_or(1, |cluster| cluster.groups())
    }

    /// Whether several ranks share the matrix, each with a part of the memory of one process.
    pub(super) fn is_split(&self) -> bool {
        self.options.cluster.as_ref().is_some_and(|cluster| cluster.split() > 1)
    }

    fn load(&self, matrix: &Matrix, stride: usize, steps: usize) -> Result<Powers> {
        let mut options = self.options.clone();
        options.expected_products = (steps * stride) as u64;
        Ok(Powers {
            operator: self.kernel.adapted_to(matrix)?.load_with(matrix, &options)?,
            stride,
        })
    }

    /// B, for about `steps` products.
    pub(super) fn forward(
        &mut self,
        square: &Square,
        steps: usize,
        reporter: &mut Reporter<'_>,
    ) -> Result<&mut Powers> {
        let kept = self.loaded.take().filter(|powers| *powers.operator.matrix() == square.matrix);
        let powers = kept.map_or_else(|| self.load(&square.matrix, square.stride, steps), Ok)?;
        if !std::mem::replace(&mut self.announced, true) {
            let it = powers.operator.describe();
            let why = it.fallback.map(|why| format!(" ({why})")).unwrap_or_default();
            reporter.note(format!("products on {} with kernel {}{why}", it.device, it.kernel));
        }
        Ok(self.loaded.insert(powers))
    }

    /// The transpose of B, which is not kept.
    pub(super) fn backward(&self, square: &Square, steps: usize) -> Result<Powers> {
        self.load(&square.matrix.transpose(), square.stride, steps)
    }

    /// Drops the operator: after a failed check, its copy of the matrix is suspect too.
    pub fn unload(&mut self) {
        self.loaded = None;
    }
}

/// An operator of which `stride` products are one step.
pub(super) struct Powers {
    pub operator: Operator,
    pub stride: usize,
}

impl Powers {
    /// X·v, X·B·v, ... for `steps` steps, as words.
    pub fn sequence(
        &mut self,
        block: &mut Block,
        steps: usize,
        setting: &Setting<'_>,
    ) -> Result<Vec<u64>> {
        let (x, field) = (&setting.projection, &setting.system.field);
        let all = self.operator.sequence(block, steps * self.stride, &x.parts)?;
        let term = x.parts.rows() * block.width() * field.limbs();
        let parts = match self.stride {
            1 => all.into_words(),
            stride => all.words().chunks(term).step_by(stride).flatten().copied().collect(),
        };
        Ok(x.join(field, parts, block.width()))
    }

    /// v = B·v + Y·F for each matrix F of `step` words in `f`.
    pub fn horner(&mut self, block: &mut Block, y: &Dense, f: &[u64], step: usize) -> Result<()> {
        let at_once = if self.stride == 1 { f.len().max(1) } else { step };
        for f in f.chunks(at_once) {
            if self.stride > 1 {
                self.operator.multiply(block, self.stride - 1)?;
            }
            let f = Vectors::from_words(self.operator.ell(), block.width(), f.to_vec())?;
            self.operator.horner(block, y, &f)?;
        }
        Ok(())
    }
}

/// Sizes calls to an operator so that each hides its fixed cost, yet a stop is prompt.
pub(super) struct Pace {
    steps: usize,
}

impl Pace {
    const CALL: Duration = Duration::from_millis(300);

    pub fn new() -> Self {
        Self { steps: 8 }
    }

    /// Has `call` make some steps, `most` at the most, and returns their number.
    pub fn run(&mut self, most: usize, call: impl FnOnce(usize) -> Result<()>) -> Result<usize> {
        let (steps, start) = (most.div_ceil(most.div_ceil(self.steps)), Instant::now());
        call(steps)?;
        let fitting = steps as f64 * Self::CALL.div_duration_f64(start.elapsed());
        self.steps = (fitting as usize).clamp(1, self.steps.max(8 * steps));
        Ok(steps)
    }
}
