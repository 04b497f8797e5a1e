//! One member's rows of a matrix that a group of cards shares.
//!
//! Every card has the whole block. While one stream computes a piece of the product, a second
//! exchanges the piece before: from card to card with NCCL, else through the host.

use std::{ops::Range, sync::Arc};

use ptx_templates::{Options, Plan, Recipe, kernels::Shape, plan::Schedule};

use super::{
    device::{Buffer, Device},
    driver,
    elements::Elements,
    engine::{self, Projector},
    horner::{Add, BAND_ROWS, DenseColumns},
    nccl::Nccl,
    product::Product,
};
use crate::{
    Backend, Description, Matrix, Vectors,
    cluster::Share,
    engine::{Engine, State, downcast, downcast_mut},
    error::Result,
    layout::{Numbering, Source},
};

/// Two streams of one card.
pub(crate) struct Queues {
    pub products: Arc<dyn Device>,
    pub(super) copies: Arc<dyn Device>,
}

pub(crate) type Opener = fn(usize) -> Result<Queues>;

impl Queues {
    pub fn open(ordinal: usize) -> Result<Self> {
        Ok(Self { products: driver::open(ordinal)?, copies: driver::open(ordinal)? })
    }
}

struct Split {
    nccl: Option<Nccl>,
    queues: Queues,
    share: Share,
    pieces: Vec<Matrix>,
    numbering: Numbering,
    options: Options,
    plan: Plan,
    plan_in_use: Plan,
    elements: Elements,
    /// The pieces, laid out for the width of the latest upload.
    latest: Option<Arc<[Product]>>,
}

struct Block {
    products: Arc<[Product]>,
    current: Buffer,
    spare: Buffer,
    /// A chunk on its way through the host.
    staging: Vec<u64>,
}

/// The member's dense rows, and where each of its pieces starts among them.
struct Dense {
    columns: DenseColumns,
    starts: Vec<usize>,
}

/// `pieces` has a matrix for each chunk, which ends with the member's rows.
pub(crate) fn start(
    queues: Queues,
    recipe: &Recipe,
    share: Share,
    pieces: Vec<Matrix>,
    mut heavy_weights: Vec<u32>,
) -> Result<Box<dyn Engine>> {
    let mut options = recipe.options;
    options.arch = options.arch.min(queues.products.card().arch);
    let plan = recipe.plan()?;
    // Each launch copies the hot columns anew, for its own part of their entries.
    let launches = (share.cut.members * pieces.len()) as u32;
    heavy_weights.iter_mut().for_each(|weight| *weight /= launches);
    Ok(Box::new(Split {
        nccl: Nccl::connect(&queues.copies, &share)?,
        numbering: Numbering::sorted(share.cut.dimension(), heavy_weights),
        plan_in_use: engine::plan_at_norm(&plan, options, share.row_norm)?,
        elements: Elements::new(&plan),
        latest: None,
        queues,
        share,
        pieces,
        options,
        plan,
    }))
}

impl Block {
    fn shape(&self) -> Shape {
        self.products[0].geometry.shape
    }

    /// Where some coordinates lie in one of the block's buffers.
    fn addresses(&self, buffer: &Buffer, rows: Range<usize>) -> Range<u64> {
        let address = |row| buffer.address + row as u64 * u64::from(self.shape().row_bytes());
        address(rows.start)..address(rows.end)
    }
}

impl Split {
    fn products(&mut self, width: usize) -> Result<Arc<[Product]>> {
        let known = self.latest.take().filter(|it| it[0].geometry.shape.vectors as usize == width);
        let geometry = engine::geometry(&self.plan, self.options, width)?;
        let lay_out = |(chunk, matrix)| {
            let source =
                Source { matrix, rows: self.share.piece(chunk), numbering: &self.numbering };
            Product::new(&self.queues.products, (&self.plan, geometry), None, source)
        };
        let all =
            known.map_or_else(|| self.pieces.iter().enumerate().map(lay_out).collect(), Ok)?;
        Ok(Arc::clone(self.latest.insert(all)))
    }

    fn schedule(&self, other_norm: u64) -> Schedule {
        Schedule::new(&self.plan, self.share.row_norm.max(other_norm))
    }

    /// Has `produce` queue each of the member's pieces of the spare buffer, fills in the others'
    /// meanwhile, and makes that buffer the current one.
    fn advance(
        &self,
        block: &mut Block,
        produce: impl Fn(&Block, usize) -> Result<()>,
    ) -> Result<()> {
        for chunk in 0..self.pieces.len() {
            produce(block, chunk)?;
            if chunk > 0 {
                self.exchange(block, chunk - 1)?;
            }
            self.queues.products.synchronize()?;
        }
        self.exchange(block, self.pieces.len() - 1)?;
        self.queues.copies.synchronize()?;
        std::mem::swap(&mut block.current, &mut block.spare);
        Ok(())
    }

    fn exchange(&self, block: &mut Block, chunk: usize) -> Result<()> {
        let (share, copies) = (&self.share, &*self.queues.copies);
        let at = |rows| block.addresses(&block.spare, rows);
        if let Some(nccl) = &self.nccl {
            // NCCL would wait for ever for a member that has failed. The host's exchange does not.
            share.gather(&[0])?;
            let pieces = (0..share.cut.members).map(|member| at(share.cut.piece(chunk, member)));
            return nccl.share(copies, pieces);
        }
        let (all, own) = (at(share.cut.chunk(chunk)), at(share.piece(chunk)));
        let stride = block.shape().row_bytes() as usize / 8;
        let [start, end, length] =
            [own.start, own.end, all.end].map(|it| (it - all.start) as usize / 8);
        block.staging.resize(block.staging.len().max(length), 0);
        let words = &mut block.staging[..length];
        if start < end {
            copies.read(own.start, bytemuck::cast_slice_mut(&mut words[start..end]))?;
        }
        share.complete(chunk, words, stride)?;
        let others = [(all.start, &words[..start]), (own.end, &words[end..])];
        let mut others = others.into_iter().filter(|other| !other.1.is_empty());
        others.try_for_each(|(address, words)| copies.write(address, bytemuck::cast_slice(words)))
    }

    fn step(&self, block: &mut Block, reduce: bool, add: Option<(&Dense, Add)>) -> Result<()> {
        self.advance(block, |block, chunk| {
            block.products[chunk].run(&block.current, &block.spare, reduce)?;
            let Some((dense, add)) = add else { return Ok(()) };
            let (piece, first) = (self.share.piece(chunk), dense.starts[chunk]);
            add(block.addresses(&block.spare, piece.clone()).start, first..first + piece.len())
        })
    }

    /// The words of the member's rows of `vectors` in one piece.
    fn rows_of<'a>(&self, vectors: &'a Vectors, chunk: usize) -> &'a [u64] {
        let [start, end] = [chunk, chunk + 1].map(|it| self.share.rows_before(it));
        &vectors.words()[start * vectors.row_words()..end * vectors.row_words()]
    }
}

impl Engine for Split {
    fn describe(&self) -> Description {
        let way = if self.nccl.is_some() { "by NCCL" } else { "through the host" };
        Description {
            backend: Backend::Cuda,
            device: format!("{} (exchanging {way})", self.queues.products.card().name),
            kernel: self.options.kernel.to_string(),
            plan: self.plan_in_use.clone(),
            fallback: None,
        }
    }

    fn upload(&mut self, vectors: &Vectors) -> Result<State> {
        let products = self.products(vectors.width())?;
        let bytes = products.iter().map(Product::buffer_bytes).max().unwrap_or(0);
        let device = &self.queues.products;
        let (current, spare) = (Buffer::new(device, bytes)?, Buffer::new(device, bytes)?);
        let mut block = Block { products, current, spare, staging: Vec::new() };
        let words = self.elements.encode(vectors, block.shape(), |row| row);
        self.advance(&mut block, |block, chunk| {
            let Range { start, end } = block.addresses(&block.spare, self.share.piece(chunk));
            let first = self.share.rows_before(chunk) * block.shape().row_bytes() as usize;
            let bytes = &bytemuck::cast_slice(&words)[first..][..(end - start) as usize];
            if bytes.is_empty() { Ok(()) } else { device.write(start, bytes) }
        })?;
        Ok(Box::new(block))
    }

    fn download(&mut self, block: &State) -> Result<Vectors> {
        let (block, mut words) = (downcast::<Block>(block), Vec::<u64>::new());
        for piece in self.share.cut.pieces(self.share.member).filter(|piece| !piece.is_empty()) {
            let (Range { start, end }, first) =
                (block.addresses(&block.current, piece), words.len());
            words.resize(first + (end - start) as usize / 8, 0);
            self.queues.products.read(start, bytemuck::cast_slice_mut(&mut words[first..]))?;
        }
        Ok(self.elements.decode(&words, block.shape(), |row| row))
    }

    fn multiply(&mut self, block: &mut State, products: usize) -> Result<()> {
        let (block, mut schedule) = (downcast_mut(block), self.schedule(0));
        (0..products).rev().try_for_each(|left| self.step(block, schedule.product(left == 0), None))
    }

    fn projection_norm(&self) -> u64 {
        engine::projection_norm(&self.plan)
    }

    fn sequence(&mut self, block: &mut State, products: usize, x: &Matrix) -> Result<Vectors> {
        let (block, schedule) =
            (downcast_mut::<Block>(block), self.schedule(x.statistics().row_norm));
        let (layouts, nothing) = (block.products.clone(), Matrix::from_triples(0, 0, [])?);
        let x = if self.share.member == 0 { x } else { &nothing };
        let projector = Projector { x, numbering: &self.numbering, elements: &self.elements };
        projector.run(&layouts[0], block.current.address, products, schedule, |reduce| {
            self.step(block, reduce, None).map(|()| block.current.address)
        })
    }

    fn upload_dense(&mut self, y: &Vectors) -> Result<State> {
        let (mut words, mut starts) = (Vec::new(), Vec::new());
        for chunk in 0..self.pieces.len() {
            words.resize(words.len().next_multiple_of(BAND_ROWS * y.row_words()), 0);
            starts.push(words.len() / y.row_words());
            words.extend_from_slice(self.rows_of(y, chunk));
        }
        let y = Vectors::from_words(y.ell(), y.width(), words)?;
        let columns = DenseColumns::new(&self.queues.products, &y, &Numbering::identity(y.len()))?;
        Ok(Box::new(Dense { columns, starts }))
    }

    fn horner(&mut self, block: &mut State, y: &State, f: &Vectors) -> Result<()> {
        let (block, y) = (downcast_mut::<Block>(block), downcast::<Dense>(y));
        let layouts = block.products.clone();
        y.columns.run(&layouts[0], f, &self.elements, self.schedule(0), |reduce, add| {
            self.step(block, reduce, Some((y, add)))
        })
    }
}
