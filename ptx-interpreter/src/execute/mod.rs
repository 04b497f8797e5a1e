//! Runs a launch: one block after another and, between barriers, one warp after another.

mod collective;
mod copy;
mod global;
mod registers;
mod shared;
mod step;
mod transfer;
mod warp;

use crate::error::{Error, quote};
use crate::memory::Memory;
use crate::program::{Kernel, Module, Space, ones};
use global::Global;
use shared::Shared;
use warp::Warp;

/// The most shared memory that any card gives a block.
const MAX_SHARED_BYTES: u32 = 227 * 1024;
/// The warp instructions that a block may run.
const MAX_STEPS: u64 = 1 << 28;

/// What one lane did wrong.
struct Fault {
    lane: usize,
    cause: String,
}

type Outcome<T> = Result<T, Box<Fault>>;

/// Blames the lowest lane of `mask`.
#[cold]
fn fault<T>(mask: u32, cause: impl Into<String>) -> Outcome<T> {
    Err(Box::new(Fault { lane: mask.trailing_zeros() as usize, cause: cause.into() }))
}

/// The lanes of `mask`, in order.
fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % 32);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// What the warps of a launch have in common.
struct Machine<'a> {
    kernel: &'a Kernel,
    arguments: &'a [u64],
    global: Global<'a>,
    shared: Shared,
    /// The number, within the launch, of the current block's first thread.
    first_thread: u32,
    /// The warp instructions that the current block has run.
    steps: u64,
}

impl Module {
    /// Runs the kernel `entry` on `grid` blocks of `threads` threads, with one argument for each
    /// of its parameters.
    pub fn launch(
        &self,
        memory: &mut Memory,
        entry: &str,
        grid: [u32; 2],
        threads: u32,
        dynamic_shared_bytes: u32,
        arguments: &[u64],
    ) -> Result<(), Error> {
        let refuse = |cause| Error::Launch { entry: entry.to_owned(), cause };
        let kernel = self.kernels.iter().find(|kernel| kernel.name == entry);
        let kernel = kernel.ok_or_else(|| refuse("no such entry".to_owned()))?;
        check(kernel, grid, threads, dynamic_shared_bytes, arguments).map_err(refuse)?;

        let mut warps: Vec<_> = (0..threads.div_ceil(32)).map(|i| Warp::new(kernel, i)).collect();
        let mut machine = Machine {
            kernel,
            arguments,
            global: Global::new(memory, &self.tables, kernel.granule(Space::Global), threads),
            shared: Shared::new(dynamic_shared_bytes, kernel.granule(Space::Shared), warps.len()),
            first_thread: 0,
            steps: 0,
        };
        for index in 0..grid[0] * grid[1] {
            let block = [index % grid[0], index / grid[0]];
            (machine.first_thread, machine.steps) = (index * threads, 0);
            machine.shared.start_block();
            warps.iter_mut().for_each(|warp| warp.start(grid, block, threads));
            run_block(&mut machine, &mut warps).map_err(|(warp, fault)| {
                let line = kernel.code[warps[warp].place].line;
                let (text, thread) = (quote(&self.text, line), (32 * warp + fault.lane) as u32);
                Error::Trap { line, text, block, thread, cause: fault.cause }
            })?;
        }
        Ok(())
    }
}

fn check(
    kernel: &Kernel,
    grid: [u32; 2],
    threads: u32,
    shared_bytes: u32,
    arguments: &[u64],
) -> Result<(), String> {
    let most = kernel.max_threads.unwrap_or(1024).min(1024);
    if !(1..=most).contains(&threads.into()) {
        return Err(format!("{threads} threads in a block, but it takes 1 to {most}"));
    }
    let blocks = u64::from(grid[0]) * u64::from(grid[1]);
    if blocks == 0 || grid[1] > 65535 || blocks * u64::from(threads) > global::MAX_THREADS {
        return Err(format!("the grid {grid:?} is empty or too large"));
    }
    if shared_bytes > MAX_SHARED_BYTES {
        return Err(format!("no card has {shared_bytes} bytes of shared memory for a block"));
    }
    if arguments.len() != kernel.parameters.len() {
        let (given, wanted) = (arguments.len(), kernel.parameters.len());
        return Err(format!("{given} arguments for {wanted} parameters"));
    }
    for ((name, bits), &argument) in kernel.parameters.iter().zip(arguments) {
        if argument > ones(*bits) {
            return Err(format!("{argument} does not fit the {bits} bits of `{name}`"));
        }
    }
    Ok(())
}

/// A fault comes with the index of its warp.
fn run_block(machine: &mut Machine, warps: &mut [Warp]) -> Result<(), (usize, Box<Fault>)> {
    loop {
        let mut barrier = None;
        for (index, warp) in warps.iter_mut().enumerate() {
            warp.run(machine, &mut barrier).map_err(|fault| (index, fault))?;
        }
        if barrier.is_none() {
            return Ok(());
        }
        machine.shared.synchronise_block();
    }
}
