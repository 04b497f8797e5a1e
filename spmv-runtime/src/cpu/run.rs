//! A run of products, as phases of tasks for a team.
#![allow(unsafe_code)]

use super::{
    addend::Addends,
    memory::Shared,
    numbers::Format,
    rows::{Rows, TILE_ROWS},
    simd::Sums,
    team::Phases,
};

/// Where a step reduces modulo `l`.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub after_product: bool,
    pub after_addend: bool,
}

/// The rows X, and room for the values of X v at each step.
pub(super) struct Projection<'a> {
    pub rows: &'a Rows,
    pub values: Shared<'a>,
    /// The words in a row of values.
    pub row_words: usize,
}

/// Step i reads `buffers[i % 2]`, and writes the product to the other. Its phases compute each of
/// `shared` into the buffer that is read, and then `rows` and the projection.
pub(super) struct Run<'a> {
    pub format: &'a Format,
    pub shared: &'a [Rows],
    pub rows: &'a Rows,
    pub buffers: [Shared<'a>; 2],
    pub steps: &'a [Step],
    pub projection: Option<Projection<'a>>,
    pub addends: Option<Addends<'a>>,
    pub prefetch: bool,
}

pub(super) struct Scratch {
    sums: Sums,
    addend_sums: Option<Sums>,
    projected: Vec<u64>,
}

impl Run<'_> {
    /// (step, stage), where the stage after the shared ones is the product itself.
    fn locate(&self, phase: usize) -> (usize, usize) {
        (phase / (self.shared.len() + 1), phase % (self.shared.len() + 1))
    }
}

impl Phases for Run<'_> {
    type Scratch = Scratch;

    fn scratch(&self) -> Scratch {
        let projected = self.projection.as_ref().map_or(0, |_| TILE_ROWS * self.format.stride);
        Scratch {
            sums: self.format.sums(),
            addend_sums: self.addends.as_ref().map(|addends| addends.format.sums()),
            projected: vec![0; projected],
        }
    }

    fn phases(&self) -> usize {
        self.steps.len() * (self.shared.len() + 1)
    }

    fn tasks(&self, phase: usize) -> usize {
        let projection = self.projection.as_ref().map_or(0, |x| x.rows.tiles().len());
        let shared = self.shared.get(self.locate(phase).1);
        shared.map_or(self.rows.tiles().len() + projection, |rows| rows.tiles().len())
    }

    fn perform(&self, phase: usize, task: usize, scratch: &mut Scratch) {
        let ((step, stage), format) = (self.locate(phase), self.format);
        let (from, to, stride) =
            (&self.buffers[step % 2], &self.buffers[1 - step % 2], format.stride);
        let ready = self.rows.len() + 1 + self.shared[..stage].iter().map(Rows::len).sum::<usize>();
        // SAFETY: in this phase `from` is written only past the coordinates that are ready.
        let source = unsafe { from.head(ready * stride) };

        if let Some(shared) = self.shared.get(stage) {
            let rows = &shared.tiles()[task].rows;
            // SAFETY: tiles are disjoint, each is one task, and nothing reads past `ready`.
            let out =
                unsafe { from.part((ready + rows.start) * stride..(ready + rows.end) * stride) };
            format.multiply((shared, task), source, self.prefetch, &mut scratch.sums, out);
        } else if let Some(tile) = self.rows.tiles().get(task) {
            // SAFETY: tiles are disjoint, each is one task, and nothing reads `to` in this phase.
            let out = unsafe { to.part(tile.rows.start * stride..tile.rows.end * stride) };
            format.multiply((self.rows, task), source, self.prefetch, &mut scratch.sums, out);
            if self.steps[step].after_product {
                format.reduce(&mut scratch.sums, out);
            }
            if let Some((addends, sums)) = self.addends.as_ref().zip(scratch.addend_sums.as_mut()) {
                addends.add(step, tile.rows.clone(), sums, format, out);
                if self.steps[step].after_addend {
                    format.reduce(&mut scratch.sums, out);
                }
            }
        } else if let Some(Projection { rows: x, values, row_words }) = &self.projection {
            let tile = task - self.rows.tiles().len();
            let rows = &x.tiles()[tile].rows;
            let out = &mut scratch.projected[..rows.len() * stride];
            format.multiply((x, tile), source, self.prefetch, &mut scratch.sums, out);
            let first = (step * x.len() + rows.start) * row_words;
            // SAFETY: each step and tile has values of its own, and nothing reads them in the run.
            let values = unsafe { values.part(first..first + rows.len() * row_words) };
            for (coordinate, values) in out.chunks(stride).zip(values.chunks_mut(*row_words)) {
                format.decode(coordinate, values);
            }
        }
    }
}
