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
/// The most for layouts that are kept in case their width comes again.
const IDLE_LAYOUT_BYTES: u64 = 256 << 20;

pub(super) struct Gpu {
    device: Arc<dyn Device>,
    matrix: Matrix,
    numbering: Numbering,
    options: Options,
    /// The kernel's plan, and the same number system at the matrix's own row norm.
    plan: Plan,
    plan_in_use: Plan,
    elements: Elements,
    /// One for each width that has a block, and a few idle ones. That of the latest upload is last.
    products: Vec<Arc<Product>>,
    /// Where a download lands. Kept, because the driver would fault fresh pages in on one thread.
    staging: Vec<u64>,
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
        let mut gpu = Self {
            device,
            matrix: matrix.clone(),
            numbering: Numbering::new(matrix, options.kernel),
            options,
            plan_in_use: plan_at_norm(&plan, options, matrix.statistics().row_norm)?,
            elements: Elements::new(&plan),
            plan,
            products: Vec::new(),
            staging: Vec::new(),
        };
        gpu.product(options.vectors, ptx)?;
        Ok(gpu)
    }

    fn product(&mut self, width: usize, ptx: Option<&str>) -> Result<Arc<Product>> {
        let has_width = |product: &Arc<Product>| product.geometry.shape.vectors as usize == width;
        let known = self.products.iter().position(has_width).map(|at| self.products.remove(at));
        // Layouts that no block uses go first, so that the card never holds a large one in vain.
        let mut room = IDLE_LAYOUT_BYTES;
        self.products.retain(|product| {
            Arc::strong_count(product) > 1
                || room.checked_sub(product.matrix_bytes()).inspect(|&left| room = left).is_some()
        });
        let product = match known {
            Some(product) => product,
            None => {
                let geometry = geometry(&self.plan, self.options, width)?;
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
        self.staging.resize(product.block_bytes / 8, 0);
        self.device.read(current.address, bytemuck::cast_slice_mut(&mut self.staging))?;
        Ok(self.elements.decode(&self.staging, product.geometry.shape, order))
    }

    fn multiply(&mut self, block: &mut State, products: usize) -> Result<()> {
        let (block, mut schedule) = (downcast_mut::<Resident>(block), self.schedule(0));
        for left in (0..products).rev() {
            block.multiply(schedule.product(left == 0))?;
        }
        self.device.synchronize()
    }

    fn projection_norm(&self) -> u64 {
        projection_norm(&self.plan)
    }

    fn sequence(&mut self, block: &mut State, products: usize, x: &Matrix) -> Result<Vectors> {
        let block = downcast_mut::<Resident>(block);
        let (product, schedule) = (block.product.clone(), self.schedule(x.statistics().row_norm));
        let projector = Projector { x, numbering: &self.numbering, elements: &self.elements };
        projector.run(&product, block.current.address, products, schedule, |reduce| {
            block.multiply(reduce).map(|()| block.current.address)
        })
    }

    fn upload_dense(&mut self, y: &Vectors) -> Result<State> {
        Ok(Box::new(DenseColumns::new(&self.device, y, &self.numbering)?))
    }

    fn horner(&mut self, block: &mut State, y: &State, f: &Vectors) -> Result<()> {
        downcast::<DenseColumns>(y).horner(downcast_mut(block), f, &self.elements, self.schedule(0))
    }
}

/// The number system of `plan`, at a matrix's own row norm.
pub(super) fn plan_at_norm(plan: &Plan, mut options: Options, row_norm: u64) -> Result<Plan> {
    (options.n, options.reduction) = (Some(plan.n()), plan.reduction());
    Ok(Plan::new(plan.ell(), row_norm, &options)?)
}

pub(super) fn geometry(plan: &Plan, mut options: Options, width: usize) -> Result<Geometry> {
    if width != options.vectors {
        // A launch shape that was chosen for one width says nothing of another.
        (options.vectors, options.block_threads, options.hot_bytes) = (width, None, None);
    }
    Ok(Geometry::new(plan, &options)?)
}

pub(super) fn projection_norm(plan: &Plan) -> u64 {
    plan.admitted_row_norm().min(MAX_PIECE_NORM)
}

/// Collects X·v before each of a run of products.
pub(super) struct Projector<'a> {
    pub x: &'a Matrix,
    pub numbering: &'a Numbering,
    pub elements: &'a Elements,
}

impl Projector<'_> {
    /// The block is at `address`. `multiply` is told whether to reduce, and returns the next one.
    pub fn run(
        &self,
        product: &Product,
        mut address: u64,
        products: usize,
        mut schedule: Schedule,
        mut multiply: impl FnMut(bool) -> Result<u64>,
    ) -> Result<Vectors> {
        let (geometry, shape) = (product.geometry, product.geometry.shape);
        let layout = layout::lay_out_projection(self.x, self.numbering, &geometry);
        let projection = Pass::new(&product.device, layout, &geometry.helper())?;
        let step_bytes = self.x.rows() * shape.row_bytes() as usize;
        let batch = (PROJECTION_BYTES / step_bytes.max(1)).min(products).max(1);
        let results = Buffer::new(&product.device, batch * step_bytes)?;

        let mut words = Vec::new();
        for first in (0..products).step_by(batch) {
            let steps = batch.min(products - first);
            for step in 0..steps {
                let result = results.address + (step * step_bytes) as u64;
                projection.run(product.helper()?, address, result, false)?;
                address = multiply(schedule.product(first + step + 1 == products))?;
            }
            words.extend(results.read(steps * step_bytes)?);
        }
        Ok(self.elements.decode(&words, shape, |row| row))
    }
}
