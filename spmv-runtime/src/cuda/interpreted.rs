//! A card that interprets PTX, under the same layout and launch code as a real one.

use std::sync::{Arc, Mutex};

use ptx_interpreter::{Memory, Module};

use super::device::{Card, Device, Launch, Program};
use crate::{Error, Kernel, LoadOptions, Matrix, Operator, error::Result};

pub(super) struct Interpreter {
    pub card: Card,
    /// Every text that was loaded, in order.
    pub texts: Mutex<Vec<String>>,
    /// Changes each text before it is parsed, to plant faults.
    pub edit: Box<dyn Fn(&str) -> String + Send + Sync>,
    /// Allocations above this size fail.
    pub largest_allocation: usize,
    memory: Mutex<Memory>,
}

struct Loaded {
    device: Arc<Interpreter>,
    module: Module,
    entry: String,
    /// For the kernel before it.
    waits: bool,
}

fn trap(error: ptx_interpreter::Error) -> Error {
    Error::Device(error.to_string())
}

impl Interpreter {
    /// A tiny card, so that small matrices give its warps several slices, and have cold columns too.
    pub fn new() -> Self {
        Self {
            card: Card {
                name: "interpreter".into(),
                arch: "sm_90".parse().unwrap(),
                multiprocessors: 2,
                threads_per_multiprocessor: 1024,
                shared_bytes: 4096,
                l2_bytes: 3072,
            },
            texts: Mutex::default(),
            edit: Box::new(str::to_owned),
            largest_allocation: usize::MAX,
            memory: Mutex::default(),
        }
    }

    pub fn operator(self: &Arc<Self>, kernel: &Kernel, matrix: &Matrix) -> Result<Operator> {
        let options = LoadOptions::default();
        let engine =
            super::start(self.clone(), (&kernel.recipe(), kernel.ptx()), matrix, &options)?;
        Ok(Operator::with_engine(*kernel, matrix, &options, engine))
    }
}

/// The number of a card that has room for nothing.
pub(crate) const SMALL_INTERPRETED_CARD: usize = 9;

pub(crate) fn interpreted_queues(ordinal: usize) -> Result<super::Queues> {
    let largest_allocation = if ordinal == SMALL_INTERPRETED_CARD { 0 } else { usize::MAX };
    let card = Arc::new(Interpreter { largest_allocation, ..Interpreter::new() });
    Ok(super::Queues { products: card.clone(), copies: card })
}

impl Device for Interpreter {
    fn card(&self) -> &Card {
        &self.card
    }

    fn load(self: Arc<Self>, ptx: &str, entry: &str) -> Result<Box<dyn Program>> {
        self.texts.lock().unwrap().push(ptx.into());
        let module = Module::parse(&(self.edit)(ptx)).map_err(trap)?;
        let waits = ptx.contains("griddepcontrol.wait");
        Ok(Box::new(Loaded { device: self, module, entry: entry.into(), waits }))
    }

    fn allocate(&self, bytes: usize) -> Result<u64> {
        if bytes > self.largest_allocation {
            return Err(Error::OutOfMemory(format!("no room for {bytes} bytes")));
        }
        Ok(self.memory.lock().unwrap().allocate(bytes))
    }

    fn free(&self, address: u64) {
        self.memory.lock().unwrap().free(address);
    }

    fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.memory.lock().unwrap().write(address, bytes).map_err(trap)
    }

    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()> {
        self.memory.lock().unwrap().read(address, bytes).map_err(trap)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn free_bytes(&self) -> Result<u64> {
        Ok(self.largest_allocation as u64)
    }

    fn raw_stream(&self) -> Result<Option<usize>> {
        Ok(None)
    }
}

impl Program for Loaded {
    fn launch(&self, launch: Launch, arguments: &[u64]) -> Result<()> {
        let Launch { grid, threads, shared_bytes, early } = launch;
        assert_eq!(early, self.waits, "{} and its launch disagree on who waits", self.entry);
        let memory = &mut self.device.memory.lock().unwrap();
        self.module
            .launch(memory, &self.entry, grid, threads, shared_bytes, arguments)
            .map_err(trap)
    }

    fn registers(&self) -> Result<u32> {
        Ok(0)
    }

    fn resident_blocks(&self, _: u32, _: u32) -> Result<u32> {
        Ok(1)
    }
}
