//! Global memory as a launch sees it: allocations, the module's tables, and races.
//!
//! Each granule carries a claim: 0 if untouched, 2(t + 1) if thread t alone has read it,
//! 2(t + 1) + 1 if thread t has written it, or `MANY_READERS`.

use std::ops::Range;

use crate::memory::{Allocation, Memory, REGION_BITS, within};
use crate::parse::TABLES;
use crate::program::Table;

/// Keeps every thread's claims below `MANY_READERS`.
pub(super) const MAX_THREADS: u64 = 1 << 30;
const MANY_READERS: u32 = u32::MAX - 1;
const WRITTEN: u32 = 1;

pub(super) struct Global<'a> {
    memory: &'a mut Memory,
    tables: &'a [Table],
    /// The logarithm of a granule's size; a kernel that never stores has no races.
    granule_bits: Option<u32>,
    block_threads: u32,
}

impl<'a> Global<'a> {
    pub fn new(
        memory: &'a mut Memory,
        tables: &'a [Table],
        granule: Option<usize>,
        block_threads: u32,
    ) -> Self {
        Self { memory, tables, granule_bits: granule.map(usize::ilog2), block_threads }
    }

    #[inline(always)]
    pub fn load<const N: usize>(
        &mut self,
        thread: u32,
        address: u64,
        non_coherent: bool,
    ) -> Result<&[u8], String> {
        if let Some(table) = self.table(address) {
            let offset = address as i64 - table.address as i64;
            return Ok(&table.bytes[within(offset, N, table.bytes.len(), &table.name)?]);
        }
        let (allocation, range) = self.memory.find_mut(address, N)?;
        let reader = 2 * (thread + 1);
        for claim in claims(allocation, &range, self.granule_bits) {
            if *claim & WRITTEN == 0 {
                *claim = if *claim == 0 || *claim == reader { reader } else { MANY_READERS };
            } else if *claim != reader | WRITTEN {
                return Err(race(*claim, self.block_threads));
            } else if non_coherent {
                return Err("a non-coherent load of what this launch wrote".to_owned());
            }
        }
        allocation.read(range)
    }

    #[inline(always)]
    pub fn store(&mut self, thread: u32, address: u64, bytes: &[u8]) -> Result<(), String> {
        if let Some(table) = self.table(address) {
            return Err(format!("{} is read-only", table.name));
        }
        let (allocation, range) = self.memory.find_mut(address, bytes.len())?;
        let writer = (2 * (thread + 1)) | WRITTEN;
        for claim in claims(allocation, &range, self.granule_bits) {
            if *claim != 0 && *claim | WRITTEN != writer {
                return Err(race(*claim, self.block_threads));
            }
            *claim = writer;
        }
        allocation.write(range, bytes);
        Ok(())
    }

    #[inline]
    fn table(&self, address: u64) -> Option<&'a Table> {
        self.tables.get((address.checked_sub(TABLES)? >> REGION_BITS) as usize)
    }
}

impl Drop for Global<'_> {
    fn drop(&mut self) {
        self.memory.release_claims();
    }
}

#[inline(always)]
fn claims<'a>(
    allocation: &'a mut Allocation,
    range: &Range<usize>,
    granule_bits: Option<u32>,
) -> &'a mut [u32] {
    let Some(bits) = granule_bits else { return &mut [] };
    if allocation.claims.is_empty() {
        allocation.claims = vec![0; (allocation.size() >> bits) + 1];
    }
    &mut allocation.claims[range.start >> bits..((range.end - 1) >> bits) + 1]
}

#[cold]
fn race(claim: u32, block_threads: u32) -> String {
    if claim == MANY_READERS {
        return "global race with reads by several threads".to_owned();
    }
    let (thread, access) = (claim / 2 - 1, if claim & WRITTEN == 0 { "read" } else { "write" });
    let (block, thread) = (thread / block_threads, thread % block_threads);
    format!("global race with a {access} by thread {thread} of block {block}")
}
