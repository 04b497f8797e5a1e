//! A matrix loaded on a back end.

mod large;
mod projection;

use std::{
    fmt,
    sync::atomic::{AtomicU64, Ordering},
};

use num_bigint::BigUint;
use ptx_templates::Ell;

use crate::{
    Description, Error, Kernel, LoadOptions, Matrix, Resources, Vectors,
    engine::{Engine, State},
    error::Result,
    load,
};

/// A matrix A, laid out for a back end and ready to multiply modulo `l`.
///
/// [`Self::apply`] is all that most programs need. The other methods work on [`Block`]s that stay on
/// the device between calls, and treat A as padded with zeros to a square of side
/// [`Self::dimension`].
pub struct Operator {
    id: u64,
    kernel: Kernel,
    ell: Ell,
    matrix: Matrix,
    options: LoadOptions,
    engine: Box<dyn Engine>,
    fallback: Option<String>,
}

/// Vectors in the keeping of the [`Operator`] that made them.
pub struct Block {
    owner: u64,
    width: usize,
    state: State,
}

/// The dense columns Y of [`Operator::horner`], in the keeping of the operator that made them.
pub struct Dense(Block);

impl Block {
    /// The number of vectors.
    pub fn width(&self) -> usize {
        self.width
    }
}

impl Operator {
    pub(crate) fn new(kernel: Kernel, matrix: &Matrix, options: &LoadOptions) -> Result<Self> {
        let (engine, fallback) = load::start(&kernel.recipe(), kernel.ptx(), matrix, options)?;
        Ok(Self { fallback, ..Self::with_engine(kernel, matrix, options, engine) })
    }

    pub(crate) fn with_engine(
        kernel: Kernel,
        matrix: &Matrix,
        options: &LoadOptions,
        engine: Box<dyn Engine>,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, ell) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), kernel.ell());
        let engine = large::wrap(engine, matrix, &ell);
        Self {
            id,
            kernel,
            ell,
            matrix: matrix.clone(),
            options: options.clone(),
            engine,
            fallback: None,
        }
    }

    /// The matrix.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// The prime.
    pub fn ell(&self) -> &Ell {
        &self.ell
    }

    /// The larger of the numbers of rows and columns.
    pub fn dimension(&self) -> usize {
        self.matrix.dimension()
    }

    /// The back end, kernel and plan in use.
    pub fn describe(&self) -> Description {
        Description { fallback: self.fallback.clone(), ..self.engine.describe() }
    }

    /// What a product takes of the GPU, for the width of the latest block. `None` on a CPU.
    pub fn resources(&self) -> Result<Option<Resources>> {
        self.engine.resources()
    }

    /// The operator of the transpose, on the same back end and with a plan of its own.
    pub fn transpose(&self) -> Result<Self> {
        let matrix = self.matrix.transpose();
        let mut options = self.options.clone();
        options.backend = self.describe().backend;
        self.kernel.adapted_to(&matrix)?.load_with(&matrix, &options)
    }

    /// A^`products`·u mod l. One value for each column goes in, and one in [0, l) for each row
    /// comes out.
    ///
    /// A matrix with more rows than columns counts as padded with zero columns. With more columns
    /// than rows, only one product is possible. No product at all returns u mod l.
    pub fn apply(&mut self, u: &[BigUint], products: usize) -> Result<Vec<BigUint>> {
        Ok(self.apply_block(&Vectors::from_values(&self.ell, 1, u)?, products)?.to_values())
    }

    /// [`Self::apply`] for up to 4096 vectors at once. Two, four or eight are faster than one by one.
    pub fn apply_block(&mut self, u: &Vectors, products: usize) -> Result<Vectors> {
        let (rows, columns) = (self.matrix.rows(), self.matrix.columns());
        u.expect_shape("the input", &self.ell, &[columns])?;
        if products == 0 {
            return Ok(u.clone());
        }
        if columns > rows && products > 1 {
            return Err(Error::Invalid(format!(
                "a matrix of {rows} x {columns} has more columns than rows, so it takes one \
                 product, not {products}"
            )));
        }
        let mut block = self.upload(u)?;
        self.multiply(&mut block, products)?;
        let mut v = self.download(&block)?;
        v.resize(rows);
        Ok(v)
    }

    /// Hands over vectors of [`Self::dimension`] coordinates, or of one for each column.
    pub fn upload(&mut self, vectors: &Vectors) -> Result<Block> {
        self.adopt(vectors, self.matrix.columns(), |engine, padded| engine.upload(padded))
    }

    /// The vectors of a block, with [`Self::dimension`] coordinates.
    pub fn download(&mut self, block: &Block) -> Result<Vectors> {
        self.expect_own(block)?;
        self.engine.download(&block.state)
    }

    /// Replaces v by A^`products`·v, and returns when that is done.
    pub fn multiply(&mut self, block: &mut Block, products: usize) -> Result<()> {
        self.expect_own(block)?;
        self.engine.multiply(&mut block.state, products)
    }

    /// [`Self::multiply`], collecting X·v, X·A·v, ..., X·A^(`products` - 1)·v one below the other.
    ///
    /// X has `i32` entries and at most [`Self::dimension`] columns. It may be dense.
    pub fn sequence(&mut self, block: &mut Block, products: usize, x: &Matrix) -> Result<Vectors> {
        self.expect_own(block)?;
        if x.columns() > self.dimension() || x.large_entries().next().is_some() {
            return Err(Error::Invalid(format!(
                "a projection needs i32 entries and at most {} columns",
                self.dimension()
            )));
        }
        let limit = self.engine.projection_norm();
        if x.statistics().row_norm <= limit {
            return self.engine.sequence(&mut block.state, products, x);
        }
        let parts = projection::Parts::new(x, limit)?;
        Ok(parts.join(&self.engine.sequence(&mut block.state, products, &parts.matrix)?, products))
    }

    /// Hands over dense columns of [`Self::dimension`] coordinates, or of one for each row.
    ///
    /// A column costs [`Self::horner`] in proportion to the length of its values, where those just
    /// below `l` count as small negative ones.
    pub fn upload_dense(&mut self, y: &Vectors) -> Result<Dense> {
        self.adopt(y, self.matrix.rows(), |engine, padded| engine.upload_dense(padded)).map(Dense)
    }

    /// Steps of Horner's rule, v = A·v + Y·F_i, for F_0, F_1, ... one below the other in `f`.
    ///
    /// Each F_i has a row for each column of Y, and the block's width.
    pub fn horner(&mut self, block: &mut Block, y: &Dense, f: &Vectors) -> Result<()> {
        self.expect_own(block)?;
        self.expect_own(&y.0)?;
        f.expect_shape("the list of steps", &self.ell, &[f.len().next_multiple_of(y.0.width)])?;
        if f.width() != block.width {
            let (steps, block) = (f.width(), block.width);
            return Err(Error::Invalid(format!(
                "the steps have {steps} vectors, the block {block}"
            )));
        }
        self.engine.horner(&mut block.state, &y.0.state, f)
    }

    /// The dot products of the vectors of `x`, as rows, with those of the block, as columns.
    pub fn dot(&mut self, x: &Vectors, block: &Block) -> Result<Vectors> {
        x.dot(&self.download(block)?)
    }

    /// Checks and pads vectors of the full or the `short` length, and passes them to the engine.
    fn adopt(
        &mut self,
        vectors: &Vectors,
        short: usize,
        send: impl FnOnce(&mut dyn Engine, &Vectors) -> Result<State>,
    ) -> Result<Block> {
        vectors.expect_shape("the block", &self.ell, &[short, self.dimension()])?;
        let mut padded = std::borrow::Cow::Borrowed(vectors);
        if vectors.len() < self.dimension() {
            padded.to_mut().resize(self.dimension());
        }
        Ok(Block {
            owner: self.id,
            width: vectors.width(),
            state: send(&mut *self.engine, &padded)?,
        })
    }

    fn expect_own(&self, block: &Block) -> Result<()> {
        if block.owner == self.id {
            return Ok(());
        }
        Err(Error::Invalid("the block belongs to another operator: download and upload it".into()))
    }
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Operator({:?} on {})", self.matrix, self.describe().device)
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Block({} vectors)", self.width)
    }
}

impl fmt::Debug for Dense {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Dense({} columns)", self.0.width)
    }
}
