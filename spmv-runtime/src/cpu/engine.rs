//! The operator's calls, turned into runs.

use std::sync::{Arc, LazyLock};

use ptx_templates::{Plan, Recipe, plan::Schedule};
use rayon::prelude::*;

use super::{
    addend::{Addends, Digits},
    layout::Layout,
    memory::{Buffer, Shared},
    numbers::{Format, Numbers},
    planning,
    rows::{ROW_COST, Rows},
    run::{Projection, Run, Step},
    simd::{Instructions, Kernel, Lane},
    team::Team,
};
use crate::{
    Backend, Description, Error, LoadOptions, Matrix, Vectors,
    engine::{Engine, State, downcast, downcast_mut},
    error::Result,
    subrows::SubRows,
};

/// The most steps in a run, which bounds the memory of its tables.
const RUN_STEPS: usize = 512;
/// Work is counted in entries times words. A thread must have this much in a product to be worth a
/// barrier,
const WORK_PER_THREAD: usize = 1 << 16;
/// and this much in a run to be worth waking.
const WORK_PER_WAKE: usize = 1 << 19;
/// A smaller buffer stays in the second-level cache of a lone thread, which need not prefetch.
const PREFETCH_FROM_BYTES: usize = 256 << 10;
/// The search for sub-rows runs on one thread. It takes as long as some 400 products of one vector
/// there, and saves about a quarter of each.
const SUB_ROWS_FROM_PRODUCTS: u64 = 1600;
/// The fewest coordinates that a thread converts.
const CONVERSIONS: usize = 1024;

pub(super) struct Cpu {
    kernel: &'static Kernel,
    instructions: Instructions,
    plan: Plan,
    numbers: Arc<Numbers>,
    layout: Layout,
    team: Team,
}

struct Block {
    format: Format,
    /// The vectors, and room for their product.
    buffers: [Buffer<u64>; 2],
}

/// What each step does beside the product.
enum Extra<'a> {
    Nothing,
    Project { x: &'a Rows, norm: u64, values: &'a mut [u64] },
    Add { y: &'a Digits, format: &'a Format, f: &'a Vectors },
}

pub(super) fn sub_rows(matrix: &Matrix) -> Option<SubRows> {
    matrix.kept_sub_rows().get().cloned().unwrap_or_else(|| SubRows::find(matrix, ROW_COST))
}

impl Cpu {
    pub fn new(recipe: &Recipe, matrix: &Matrix, options: &LoadOptions) -> Result<Self> {
        let kernel = Kernel::named(options.cpu_kernel.as_deref())?;
        let instructions = kernel.instructions()?;
        let threads = options.threads.unwrap_or_else(rayon::current_num_threads);
        if threads == 0 {
            return Err(Error::Invalid("the CPU back end needs at least one thread".into()));
        }
        let plan = planning::plan(recipe, matrix.statistics().row_norm, kernel.lane)?;
        let numbers = Arc::new(Numbers::new(&plan));
        let products = options.expected_products.saturating_mul(recipe.options.vectors as u64);
        let pays = products / threads as u64 >= SUB_ROWS_FROM_PRODUCTS;
        let sub_rows = pays.then(|| sub_rows(matrix)).flatten();
        let mut team = Team::new(threads);
        let layout = Layout::new(matrix, sub_rows, numbers.lane_norm(kernel.lane), &mut team)?;
        Ok(Self { kernel, instructions, plan, numbers, layout, team })
    }

    fn format(&self, lane: Lane, width: usize) -> Format {
        Format::new(self.numbers.clone(), self.instructions, lane, width)
    }

    /// Takes `count` steps, from reduced vectors to reduced vectors.
    fn iterate(&mut self, block: &mut State, count: usize, mut extra: Extra) -> Result<()> {
        let Block { format, buffers } = downcast_mut(block);
        let layout = &self.layout;
        if layout.order.is_empty() {
            return Ok(());
        }
        let (norm, cost) = match &extra {
            Extra::Nothing => (0, 0),
            Extra::Project { x, norm, .. } => (*norm, x.cost()),
            Extra::Add { y, .. } => (0, 2 * y.rows.length() * layout.order.len()),
        };
        let mut schedule = Schedule::new(&self.plan, self.plan.row_norm().max(norm));
        let work = (layout.cost + cost).saturating_mul(format.stride.max(4));
        let adds = matches!(extra, Extra::Add { .. });
        for first in (0..count).step_by(RUN_STEPS) {
            let range = first..count.min(first.saturating_add(RUN_STEPS));
            let step = |index: usize| Step {
                after_product: schedule.product(index + 1 == count && !adds),
                after_addend: adds && schedule.addition(index + 1 == count),
            };
            let steps: Vec<Step> = range.clone().map(step).collect();
            let (projection, addends) = match &mut extra {
                Extra::Nothing => (None, None),
                Extra::Project { x, values, .. } => {
                    let row_words = format.width * self.plan.ell().limbs();
                    let values = Shared::new(&mut values[first * x.len() * row_words..]);
                    (Some(Projection { rows: x, values, row_words }), None)
                }
                Extra::Add { y, format, f } => (None, Some(Addends::new(y, format, f, range))),
            };
            let awake = work.saturating_mul(steps.len()) / WORK_PER_WAKE;
            let threads = awake.min(work / WORK_PER_THREAD).min(self.team.size());
            let run = Run {
                format,
                shared: &layout.shared,
                rows: &layout.rows,
                prefetch: threads > 1 || size_of_val(&buffers[0][..]) >= PREFETCH_FROM_BYTES,
                buffers: buffers.each_mut().map(|buffer| Shared::new(buffer)),
                steps: &steps,
                projection,
                addends,
            };
            self.team.run(threads, &run)?;
            buffers.rotate_left(steps.len() % 2);
        }
        Ok(())
    }
}

impl Engine for Cpu {
    fn describe(&self) -> Description {
        describe(self.kernel, &self.plan)
    }

    fn upload(&mut self, vectors: &Vectors) -> Result<State> {
        let format = self.format(self.kernel.lane, vectors.width());
        let words = self.layout.len().saturating_mul(format.stride);
        let mut buffers = [Buffer::zeros(words)?, Buffer::zeros(words)?];
        let (order, mut rest) = (&self.layout.order, &mut buffers[0][..]);
        let tiles = self.layout.rows.tiles().iter().map(|tile| {
            let words = rest.split_off_mut(..tile.rows.len() * format.stride);
            (&order[tile.rows.clone()], words.expect("the buffer holds every tile"))
        });
        self.team.for_each(order.len() / CONVERSIONS, tiles, |(indices, words)| {
            for (&index, coordinate) in indices.iter().zip(words.chunks_mut(format.stride)) {
                let values = &vectors.words()[index as usize * vectors.row_words()..];
                format.encode(&values[..vectors.row_words()], coordinate);
            }
        })?;
        Ok(Box::new(Block { format, buffers }))
    }

    fn download(&mut self, block: &State) -> Result<Vectors> {
        let Block { format, buffers } = downcast(block);
        let mut vectors = Vectors::zeros(self.plan.ell(), self.layout.order.len(), format.width);
        let (words, row_words) = (&buffers[0][..], vectors.row_words());
        let rows = vectors.words_mut().par_chunks_mut(row_words).zip(&self.layout.places);
        rows.with_min_len(CONVERSIONS).for_each(|(values, &place)| {
            format.decode(&words[place as usize * format.stride..], values);
        });
        Ok(vectors)
    }

    fn multiply(&mut self, block: &mut State, products: usize) -> Result<()> {
        self.iterate(block, products, Extra::Nothing)
    }

    fn projection_norm(&self) -> u64 {
        self.plan.admitted_row_norm()
    }

    fn sequence(&mut self, block: &mut State, products: usize, x: &Matrix) -> Result<Vectors> {
        let width = downcast::<Block>(block).format.width;
        let mut values = Vectors::zeros(self.plan.ell(), products * x.rows(), width);
        let (norm, x) = (x.statistics().row_norm, &self.layout.projection(x, &mut self.team)?);
        self.iterate(block, products, Extra::Project { x, norm, values: values.words_mut() })?;
        Ok(values)
    }

    fn upload_dense(&mut self, y: &Vectors) -> Result<State> {
        Ok(Box::new(Digits::new(y, &self.layout.order)?))
    }

    fn horner(&mut self, block: &mut State, y: &State, f: &Vectors) -> Result<()> {
        let (y, format) = (downcast::<Digits>(y), &self.format(Lane::Integer, f.width()));
        self.iterate(block, f.len() / y.columns, Extra::Add { y, format, f })
    }
}

pub(super) fn describe(kernel: &Kernel, plan: &Plan) -> Description {
    static DEVICE: LazyLock<String> = LazyLock::new(processor_name);
    Description {
        backend: Backend::Cpu,
        device: DEVICE.clone(),
        kernel: kernel.name.into(),
        plan: plan.clone(),
        fallback: None,
    }
}

/// The name that the system reports, or failing that the architecture.
fn processor_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    name.map_or_else(
        || format!("{} processor", std::env::consts::ARCH),
        |name| name.1.trim().into(),
    )
}
