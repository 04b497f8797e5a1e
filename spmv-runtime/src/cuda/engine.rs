//! The operator's methods on a GPU.

use std::sync::Arc;

use ptx_templates::{
    Options, Plan, Recipe,
    kernels::{Geometry, MAX_PIECE_NORM},
    plan::Schedule,
};

use super::{
    device::{Buffer, Device, Resources},
    elements::Elements,
    horner::DenseColumns,
    product::{Pass, Product},
};
use crate::{
    Backend, Description, Matrix, Vectors,
    engine::{Engine, State, downcast, downcast_mut},
    error::Result,
    layout::{self, Numbering, Source},
};

/// The most device memory for projections that wait to be fetched.
const PROJECTION_BYTES: usize = 64 << 20;

pub(super) struct Gpu {
    device: Arc<dyn Device>,
    matrix: Matrix,
    numbering: Numbering,
    options: Options,
    /// The kernel's plan, and the same number system at the matrix's own row norm.
    plan: Plan,
    plan_in_use: Plan,
    elements: Elements,
    /// One for each width that has a block, and for the width of the latest upload, which is last.
    products: Vec<Arc<Product>>,
}

/// A block, and the buffer into which its next product goes.
pub(super) struct Resident {
    pub product: Arc<Product>,
    pub current: Buffer,
    spare: Buffer,
}

impl Resident {
    pub fn multiply(&mut self, reduce: bool) -> Result<()> {
        self.product.run(&self.current, &self.spare, reduce)?;
        std::mem::swap(&mut self.current, &mut self.spare);
        Ok(())
    }
}

impl Gpu {
    pub fn new(
        device: Arc<dyn Device>,
        recipe: &Recipe,
        ptx: Option<&str>,
        matrix: &Matrix,
    ) -> Result<Self> {
        let (plan, options) = (recipe.plan()?, recipe.options);
        let mut pinned = options;
        (pinned.n, pinned.reduction) = (Some(plan.n()), plan.reduction());
        let mut gpu = Self {
            device,
            matrix: matrix.clone(),
            numbering: Numbering::new(matrix, options.kernel),
            options,
            plan_in_use: Plan::new(&recipe.ell, matrix.statistics().row_norm, &pinned)?,
            elements: Elements::new(&plan),
            plan,
            products: Vec::new(),
        };
        gpu.product(options.vectors, ptx)?;
        Ok(gpu)
    }

    fn product(&mut self, width: usize, ptx: Option<&str>) -> Result<Arc<Product>> {
        let has_width = |product: &Arc<Product>| product.geometry.shape.vectors as usize == width;
        let known = self.products.iter().position(has_width).map(|at| self.products.remove(at));
        // Layouts that no block uses go first, so that the card never holds one in vain.
        self.products.retain(|product| Arc::strong_count(product) > 1);
        let product = match known {
            Some(product) => product,
            None => {
                let mut options = self.options;
                if width != options.vectors {
                    // A launch shape that was chosen for one width says nothing of another.
                    (options.vectors, options.block_threads, options.hot_bytes) =
                        (width, None, None);
                }
                let geometry = Geometry::new(&self.plan, &options)?;
                let (matrix, numbering) = (&self.matrix, &self.numbering);
                let source = Source { matrix, rows: 0..matrix.dimension(), numbering };
                Arc::new(Product::new(&self.device, (&self.plan, geometry), ptx, source)?)
            }
        };
        self.products.push(product.clone());
        Ok(product)
    }

    fn schedule(&self, other_norm: u64) -> Schedule {
        Schedule::new(&self.plan, self.plan_in_use.row_norm().max(other_norm))
    }
}

impl Engine for Gpu {
    fn describe(&self) -> Description {
        Description {
            backend: Backend::Cuda,
            device: self.device.card().name.clone(),
            kernel: self.options.kernel.to_string(),
            plan: self.plan_in_use.clone(),
            fallback: None,
        }
    }

    fn resources(&self) -> Result<Option<Resources>> {
        self.products.last().map(|product| product.resources()).transpose()
    }

    fn upload(&mut self, vectors: &Vectors) -> Result<State> {
        let product = self.product(vectors.width(), None)?;
        let (current, spare) = (product.new_buffer()?, product.new_buffer()?);
        let order = |row: usize| self.numbering.external[row] as usize;
        current.write(&self.elements.encode(vectors, product.geometry.shape, order))?;
        Ok(Box::new(Resident { product, current, spare }))
    }

    fn download(&mut self, block: &State) -> Result<Vectors> {
        let Resident { product, current, .. } = downcast(block);
        let order = |row: usize| self.numbering.internal[row] as usize;
        Ok(self.elements.decode(&current.read(product.block_bytes)?, product.geometry.shape, order))
    }

    fn multiply(&mut self, block: &mut State, products: usize) -> Result<()> {
        let (block, mut schedule) = (downcast_mut::<Resident>(block), self.schedule(0));
        for left in (0..products).rev() {
            block.multiply(schedule.product(left == 0))?;
        }
        self.device.synchronize()
    }

    fn projection_norm(&self) -> u64 {
        self.plan.admitted_row_norm().min(MAX_PIECE_NORM)
    }

    fn sequence(&mut self, block: &mut State, products: usize, x: &Matrix) -> Result<Vectors> {
        let block = downcast_mut::<Resident>(block);
        let product = block.product.clone();
        let (geometry, shape) = (product.geometry, product.geometry.shape);
        let layout = layout::lay_out_projection(x, &self.numbering, &geometry);
        let projection = Pass::new(&self.device, layout, &geometry.helper())?;
        let step_bytes = x.rows() * shape.row_bytes() as usize;
        let batch = (PROJECTION_BYTES / step_bytes.max(1)).min(products).max(1);
        let results = Buffer::new(&self.device, batch * step_bytes)?;

        let (mut schedule, mut words) = (self.schedule(x.statistics().row_norm), Vec::new());
        for first in (0..products).step_by(batch) {
            let steps = batch.min(products - first);
            for step in 0..steps {
                let result = results.address + (step * step_bytes) as u64;
                projection.run(product.helper()?, block.current.address, result, false)?;
                block.multiply(schedule.product(first + step + 1 == products))?;
            }
            let found = self.elements.decode(&results.read(steps * step_bytes)?, shape, |row| row);
            words.extend(found.into_words());
        }
        Vectors::from_words(self.plan.ell(), shape.vectors as usize, words)
    }

    fn upload_dense(&mut self, y: &Vectors) -> Result<State> {
        Ok(Box::new(DenseColumns::new(&self.device, y, &self.numbering)?))
    }

    fn horner(&mut self, block: &mut State, y: &State, f: &Vectors) -> Result<()> {
        downcast::<DenseColumns>(y).horner(downcast_mut(block), f, &self.elements, self.schedule(0))
    }
}
