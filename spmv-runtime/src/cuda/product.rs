//! A matrix on the device, for blocks of one width.

use std::sync::{Arc, OnceLock};

use ptx_templates::{
    Plan,
    kernels::{self, Geometry},
};

use super::device::{Buffer, Device, Launch, Program, Resources};
use crate::{
    error::Result,
    layout::{self, Layout, Machine, Source},
};

/// A layout on the device.
pub(super) struct Pass {
    launch: Launch,
    count: u32,
    arrays: Vec<Buffer>,
}

impl Pass {
    pub fn new(device: &Arc<dyn Device>, layout: Layout, geometry: &Geometry) -> Result<Self> {
        let Layout { count, arrays, blocks, shared_bytes } = layout;
        let grid = [blocks, geometry.shape.passes()];
        Ok(Self {
            launch: Launch { grid, threads: geometry.block_threads, shared_bytes, early: false },
            count,
            arrays: arrays
                .into_iter()
                .map(|array| Buffer::with(device, &array))
                .collect::<Result<_>>()?,
        })
    }

    pub fn run(&self, program: &dyn Program, input: u64, output: u64, reduce: bool) -> Result<()> {
        if self.launch.grid[0] == 0 {
            return Ok(());
        }
        let mut arguments = vec![input, output, reduce.into(), self.count.into()];
        arguments.extend(self.arrays.iter().map(|array| array.address));
        program.launch(self.launch, &arguments)
    }
}

pub(super) struct Product {
    pub device: Arc<dyn Device>,
    pub geometry: Geometry,
    /// The bytes of a block, after which its buffer has scratch rows.
    pub block_bytes: usize,
    plan: Plan,
    scratch_bytes: usize,
    program: Box<dyn Program>,
    first: Pass,
    second: Option<Pass>,
    /// Kernels that are compiled when they are first needed.
    helper: OnceLock<Box<dyn Program>>,
    dense: OnceLock<Box<dyn Program>>,
}

impl Product {
    /// `ptx` is the text for this plan and geometry, if it has been generated.
    pub fn new(
        device: &Arc<dyn Device>,
        (plan, geometry): (&Plan, Geometry),
        ptx: Option<&str>,
        source: Source,
    ) -> Result<Self> {
        let text = ptx.map_or_else(|| kernels::product_ptx(plan, &geometry), String::from);
        let program = device.clone().load(&text, kernels::PRODUCT)?;
        let machine = Machine {
            multiprocessors: device.card().multiprocessors,
            shared_bytes: device.card().shared_bytes,
            l2_bytes: device.card().l2_bytes,
            resident_blocks: &|shared| program.resident_blocks(geometry.block_threads, shared),
        };
        let (rows, row_bytes) = (source.numbering.dimension(), geometry.shape.row_bytes() as usize);
        let passes = layout::lay_out(source, &geometry, &machine)?;
        let second = passes.second.map(|layout| Pass::new(device, layout, &geometry.helper()));
        Ok(Self {
            device: device.clone(),
            block_bytes: rows * row_bytes,
            plan: plan.clone(),
            scratch_bytes: passes.scratch_rows * row_bytes,
            first: Pass::new(device, passes.first, &geometry)?,
            second: second.transpose()?,
            geometry,
            program,
            helper: OnceLock::new(),
            dense: OnceLock::new(),
        })
    }

    pub fn new_buffer(&self) -> Result<Buffer> {
        Buffer::new(&self.device, self.buffer_bytes())
    }

    pub fn buffer_bytes(&self) -> usize {
        self.block_bytes + self.scratch_bytes
    }

    /// output = A·input.
    pub fn run(&self, input: &Buffer, output: &Buffer, reduce: bool) -> Result<()> {
        self.first.run(&*self.program, input.address, output.address, reduce)?;
        let Some(second) = &self.second else { return Ok(()) };
        second.run(self.helper()?, output.address + self.block_bytes as u64, output.address, reduce)
    }

    /// The kernel of [`Geometry::helper`].
    pub fn helper(&self) -> Result<&dyn Program> {
        self.compiled(&self.helper, kernels::product_ptx, kernels::PRODUCT)
    }

    /// The kernel that adds Y·f, in blocks of the helper's size.
    pub fn dense(&self) -> Result<&dyn Program> {
        self.compiled(&self.dense, kernels::dense_ptx, kernels::ADD_DENSE)
    }

    fn compiled<'a>(
        &self,
        cell: &'a OnceLock<Box<dyn Program>>,
        generate: fn(&Plan, &Geometry) -> String,
        entry: &str,
    ) -> Result<&'a dyn Program> {
        if let Some(program) = cell.get() {
            return Ok(&**program);
        }
        let program =
            self.device.clone().load(&generate(&self.plan, &self.geometry.helper()), entry)?;
        Ok(&**cell.get_or_init(|| program))
    }

    pub fn matrix_bytes(&self) -> u64 {
        let arrays = [&self.first].into_iter().chain(&self.second).flat_map(|pass| &pass.arrays);
        arrays.map(|array| array.bytes as u64).sum()
    }

    pub fn resources(&self) -> Result<Resources> {
        let Launch { threads, shared_bytes, .. } = self.first.launch;
        let resident = self.program.resident_blocks(threads, shared_bytes)? * threads;
        Ok(Resources {
            registers: self.program.registers()?,
            block_threads: threads,
            shared_bytes,
            occupancy: f64::from(resident)
                / f64::from(self.device.card().threads_per_multiprocessor),
            matrix_bytes: self.matrix_bytes(),
        })
    }
}
