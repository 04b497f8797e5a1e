//! One member's rows of a matrix that a group shares.
//!
//! Every member has the whole block. While its threads compute one piece of the product, the
//! calling thread exchanges the piece before.
#![allow(unsafe_code)]

use std::{cell::RefCell, ops::Range, sync::Arc};

use ptx_templates::{Plan, Recipe, plan::Schedule};
use rayon::prelude::*;

use super::{
    addend::{Addends, Digits},
    engine,
    memory::{Buffer, Shared},
    numbers::{Format, Numbers},
    planning,
    rows::{self, Rows},
    run::Step,
    simd::{Instructions, Kernel, Lane, Sums},
    team::{Phases, Team},
};
use crate::{
    Description, LoadOptions, Matrix, Vectors,
    cluster::Share,
    engine::{Engine, State, downcast, downcast_mut},
    error::Result,
};

/// The most steps whose addends are prepared at once.
const BATCH: usize = 512;
/// Entries times words that make it worth waking a thread for one piece.
const WORK_PER_THREAD: usize = 1 << 18;

struct Split {
    kernel: &'static Kernel,
    instructions: Instructions,
    plan: Plan,
    numbers: Arc<Numbers>,
    share: Share,
    pieces: Vec<Rows>,
    team: Team,
}

/// A buffer has the coordinates in the group's order, and then one that is always zero.
struct Block {
    format: Format,
    current: Buffer<u64>,
    /// Room for the next product.
    spare: RefCell<Buffer<u64>>,
}

/// `pieces` has a matrix for each chunk, which ends with the member's rows.
pub(crate) fn start(
    recipe: &Recipe,
    share: Share,
    pieces: Vec<Matrix>,
    options: &LoadOptions,
) -> Result<Box<dyn Engine>> {
    let kernel = Kernel::named(options.cpu_kernel.as_deref())?;
    let plan = planning::plan(recipe, share.row_norm, kernel.lane)?;
    let mut split = Split {
        instructions: kernel.instructions()?,
        numbers: Arc::new(Numbers::new(&plan)),
        pieces: Vec::new(),
        team: Team::new(options.threads.unwrap_or_else(rayon::current_num_threads)),
        kernel,
        plan,
        share,
    };
    for (chunk, piece) in pieces.into_iter().enumerate() {
        let rows = split.lay_out(&piece, split.share.piece(chunk))?;
        split.pieces.push(rows);
    }
    Ok(Box::new(split))
}

impl Split {
    fn lay_out(&mut self, matrix: &Matrix, rows: Range<usize>) -> Result<Rows> {
        let shapes = rows::shapes(matrix, self.numbers.lane_norm(self.kernel.lane));
        let (order, zero) = (rows.start as u32..rows.end as u32, self.share.cut.dimension() as u32);
        let (order, places) = (Vec::from_iter(order), Vec::from_iter(0..zero));
        Rows::new(matrix, &shapes, &order, &places, zero, &mut self.team)
    }

    fn format(&self, lane: Lane, width: usize) -> Format {
        Format::new(self.numbers.clone(), self.instructions, lane, width)
    }

    fn schedule(&self, other_norm: u64) -> Schedule {
        Schedule::new(&self.plan, self.plan.row_norm().max(other_norm))
    }

    /// One product, plus the addend of the given step.
    fn step(
        &mut self,
        block: &mut Block,
        step: Step,
        add: Option<(&Addends, usize)>,
    ) -> Result<()> {
        let Self { share, pieces, team, .. } = self;
        let (format, source, target) = (&block.format, &block.current, block.spare.get_mut());
        let stride = format.stride;
        for (chunk, rows) in pieces.iter().enumerate() {
            let (start, piece) = (share.cut.chunk(chunk).start, share.piece(chunk));
            let (done, rest) = target.split_at_mut(start * stride);
            let out = &mut rest[(piece.start - start) * stride..][..piece.len() * stride];
            let (out, first_row) = (Shared::new(out), share.rows_before(chunk));
            let work = Piece { format, rows, source, out, step, add, first_row };
            let Some(before) = chunk.checked_sub(1) else {
                work.run(team)?;
                continue;
            };
            let done = &mut done[share.cut.chunk(before).start * stride..];
            std::thread::scope(|scope| {
                let computing = scope.spawn(|| work.run(team));
                share.complete(before, done, stride)?;
                computing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })?;
        }
        complete(share, pieces.len() - 1, target, stride)?;
        std::mem::swap(&mut block.current, target);
        Ok(())
    }

    /// Writes X·v to `values`.
    fn project(&mut self, x: &Rows, block: &Block, values: &mut [u64]) -> Result<()> {
        let (format, source) = (&block.format, &block.current[..]);
        let (mut sums, step) = (vec![0; x.len() * format.stride], plain(false));
        let out = Shared::new(&mut sums);
        Piece { format, rows: x, source, out, step, add: None, first_row: 0 }
            .run(&mut self.team)?;
        let values = values.chunks_mut(format.width * self.plan.ell().limbs());
        sums.chunks(format.stride).zip(values).for_each(|(sum, values)| format.decode(sum, values));
        Ok(())
    }
}

fn plain(reduce: bool) -> Step {
    Step { after_product: reduce, after_addend: false }
}

fn complete(share: &Share, chunk: usize, buffer: &mut [u64], stride: usize) -> Result<()> {
    let Range { start, end } = share.cut.chunk(chunk);
    share.complete(chunk, &mut buffer[start * stride..end * stride], stride)
}

/// One phase, with a task for each tile of `rows`.
struct Piece<'a> {
    format: &'a Format,
    rows: &'a Rows,
    source: &'a [u64],
    out: Shared<'a>,
    step: Step,
    add: Option<(&'a Addends<'a>, usize)>,
    /// Where these rows start among the dense columns'.
    first_row: usize,
}

impl Piece<'_> {
    fn run(&self, team: &mut Team) -> Result<()> {
        if self.rows.tiles().is_empty() {
            return Ok(());
        }
        team.run(self.rows.cost().saturating_mul(self.format.stride) / WORK_PER_THREAD, self)
    }
}

impl Phases for Piece<'_> {
    type Scratch = (Sums, Option<Sums>);

    fn scratch(&self) -> Self::Scratch {
        (self.format.sums(), self.add.map(|(addends, _)| addends.format.sums()))
    }

    fn phases(&self) -> usize {
        1
    }

    fn tasks(&self, _: usize) -> usize {
        self.rows.tiles().len()
    }

    fn perform(&self, _: usize, tile: usize, (sums, addend_sums): &mut Self::Scratch) {
        let (format, Range { start, end }) = (self.format, self.rows.tiles()[tile].rows.clone());
        // SAFETY: tiles are disjoint, each is one task, and nothing reads `out` meanwhile.
        let out = unsafe { self.out.part(start * format.stride..end * format.stride) };
        format.multiply((self.rows, tile), self.source, true, sums, out);
        if self.step.after_product {
            format.reduce(sums, out);
        }
        if let Some(((addends, step), more)) = self.add.zip(addend_sums.as_mut()) {
            addends.add(step, self.first_row + start..self.first_row + end, more, format, out);
            if self.step.after_addend {
                format.reduce(sums, out);
            }
        }
    }
}

impl Engine for Split {
    fn describe(&self) -> Description {
        engine::describe(self.kernel, &self.plan)
    }

    fn upload(&mut self, vectors: &Vectors) -> Result<State> {
        let (format, share) = (self.format(self.kernel.lane, vectors.width()), &self.share);
        let (stride, row_words) = (format.stride, vectors.row_words());
        let words = (share.cut.dimension() + 1).saturating_mul(stride);
        let (mut current, spare) = (Buffer::zeros(words)?, Buffer::zeros(words)?.into());
        for chunk in 0..self.pieces.len() {
            let (piece, first) = (share.piece(chunk), share.rows_before(chunk));
            let out = current[piece.start * stride..piece.end * stride].par_chunks_mut(stride);
            let values = vectors.words()[first * row_words..].par_chunks(row_words);
            out.zip(values).for_each(|(coordinate, values)| format.encode(values, coordinate));
            complete(share, chunk, &mut current, stride)?;
        }
        Ok(Box::new(Block { format, current, spare }))
    }

    fn download(&mut self, block: &State) -> Result<Vectors> {
        let (Block { format, current, spare }, share) = (downcast(block), &self.share);
        // Fresh pages take no memory until the next product, and the first rank is at its peak now.
        spare.replace(Buffer::zeros(current.len())?);
        let rows = share.rows_before(self.pieces.len());
        let mut vectors = Vectors::zeros(self.plan.ell(), rows, format.width);
        let (stride, row_words) = (format.stride, vectors.row_words());
        for chunk in 0..self.pieces.len() {
            let (piece, first) = (share.piece(chunk), share.rows_before(chunk));
            let stored = current[piece.start * stride..piece.end * stride].par_chunks(stride);
            let values = vectors.words_mut()[first * row_words..].par_chunks_mut(row_words);
            stored.zip(values).for_each(|(coordinate, values)| format.decode(coordinate, values));
        }
        Ok(vectors)
    }

    fn multiply(&mut self, block: &mut State, products: usize) -> Result<()> {
        let (block, mut schedule) = (downcast_mut(block), self.schedule(0));
        let mut lefts = (0..products).rev();
        lefts.try_for_each(|left| self.step(block, plain(schedule.product(left == 0)), None))
    }

    fn projection_norm(&self) -> u64 {
        self.plan.admitted_row_norm()
    }

    fn sequence(&mut self, block: &mut State, products: usize, x: &Matrix) -> Result<Vectors> {
        let (block, mut schedule) =
            (downcast_mut::<Block>(block), self.schedule(x.statistics().row_norm));
        let x = self.lay_out(x, 0..if self.share.member == 0 { x.rows() } else { 0 })?;
        let mut terms = Vectors::zeros(self.plan.ell(), products * x.len(), block.format.width);
        let term = x.len() * terms.row_words();
        for index in 0..products {
            self.project(&x, block, &mut terms.words_mut()[index * term..][..term])?;
            self.step(block, plain(schedule.product(index + 1 == products)), None)?;
        }
        Ok(terms)
    }

    fn upload_dense(&mut self, y: &Vectors) -> Result<State> {
        Ok(Box::new(Digits::new(y, &Vec::from_iter(0..y.len() as u32))?))
    }

    fn horner(&mut self, block: &mut State, y: &State, f: &Vectors) -> Result<()> {
        let (block, y) = (downcast_mut(block), downcast::<Digits>(y));
        let (format, mut schedule) = (self.format(Lane::Integer, f.width()), self.schedule(0));
        let steps = f.len() / y.columns;
        for first in (0..steps).step_by(BATCH) {
            let batch = first..steps.min(first + BATCH);
            let addends = Addends::new(y, &format, f, batch.clone());
            for index in batch {
                let after_product = schedule.product(false);
                let step =
                    Step { after_product, after_addend: schedule.addition(index + 1 == steps) };
                self.step(block, step, Some((&addends, index - first)))?;
            }
        }
        Ok(())
    }
}
