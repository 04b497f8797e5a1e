//! What the back end needs of a card. The driver provides it, and in tests the interpreter.

use std::sync::Arc;

use ptx_templates::Arch;

use crate::error::Result;

pub(crate) struct Card {
    pub name: String,
    pub arch: Arch,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    /// The most shared memory that a block can have.
    pub shared_bytes: u32,
    pub l2_bytes: u32,
}

/// Calls take effect in order. Only `read` and `synchronize` are sure to wait for earlier ones.
pub(crate) trait Device: Send + Sync {
    fn card(&self) -> &Card;
    fn load(self: Arc<Self>, ptx: &str, entry: &str) -> Result<Box<dyn Program>>;
    fn allocate(&self, bytes: usize) -> Result<u64>;
    fn free(&self, address: u64);
    fn write(&self, address: u64, bytes: &[u8]) -> Result<()>;
    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<()>;
    fn synchronize(&self) -> Result<()>;
    fn free_bytes(&self) -> Result<u64>;
    /// Makes the card current on this thread, and gives the driver's stream if there is one.
    fn raw_stream(&self) -> Result<Option<usize>>;
}

/// A loaded kernel.
pub(crate) trait Program: Send + Sync {
    /// There is one argument for each parameter, whether of 32 or 64 bits.
    fn launch(&self, launch: Launch, arguments: &[u64]) -> Result<()>;
    fn registers(&self) -> Result<u32>;
    /// How many blocks a multiprocessor holds at once.
    fn resident_blocks(&self, threads: u32, shared_bytes: u32) -> Result<u32>;
}

#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub grid: [u32; 2],
    pub threads: u32,
    pub shared_bytes: u32,
    /// It may start before the kernel before it has ended, and waits for that one itself.
    pub early: bool,
}

/// What a product takes of the GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Resources {
    /// Registers of each thread.
    pub registers: u32,
    /// Threads in a block.
    pub block_threads: u32,
    /// Shared memory of each block.
    pub shared_bytes: u32,
    /// The share of a multiprocessor's threads that can be resident, from 0 to 1.
    pub occupancy: f64,
    /// Device memory for the matrix, without the vectors.
    pub matrix_bytes: u64,
}

/// Device memory, freed when dropped.
pub(super) struct Buffer {
    device: Arc<dyn Device>,
    pub address: u64,
    pub bytes: usize,
}

impl Buffer {
    pub fn new(device: &Arc<dyn Device>, bytes: usize) -> Result<Self> {
        Ok(Self { device: device.clone(), address: device.allocate(bytes.max(1))?, bytes })
    }

    pub fn with(device: &Arc<dyn Device>, data: &[impl bytemuck::Pod]) -> Result<Self> {
        let buffer = Self::new(device, size_of_val(data))?;
        buffer.write(data)?;
        Ok(buffer)
    }

    /// Overwrites the beginning.
    pub fn write(&self, data: &[impl bytemuck::Pod]) -> Result<()> {
        assert!(size_of_val(data) <= self.bytes);
        self.device.write(self.address, bytemuck::cast_slice(data))
    }

    /// The first `bytes`.
    pub fn read(&self, bytes: usize) -> Result<Vec<u64>> {
        assert!(bytes <= self.bytes);
        let mut words = vec![0; bytes / 8];
        self.device.read(self.address, bytemuck::cast_slice_mut(&mut words))?;
        Ok(words)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.device.free(self.address);
    }
}
