//! Global memory.

use std::ops::Range;

use crate::Error;

/// Allocation i has the addresses whose bits from this one up are i + 1, so that a wild offset
/// lands in a gap and a truncated address in no allocation.
pub(crate) const REGION_BITS: u32 = 38;
/// Where an allocation starts in its region: aligned as CUDA promises, and no better.
const START: u64 = 256;

/// The global memory of an interpreted device.
#[derive(Debug, Default)]
pub struct Memory {
    /// `None` once freed: an address is never used twice.
    allocations: Vec<Option<Box<Allocation>>>,
}

#[derive(Debug)]
pub(crate) struct Allocation {
    bytes: Vec<u8>,
    written: Vec<bool>,
    /// How many of `written` are false.
    unwritten: usize,
    /// Who has touched each granule in the current launch; empty until someone has.
    pub claims: Vec<u32>,
}

impl Memory {
    /// Returns the address, a multiple of 256 above 2^32, of `bytes` uninitialised bytes.
    pub fn allocate(&mut self, bytes: usize) -> u64 {
        self.allocations.push(Some(Box::new(Allocation {
            bytes: vec![0; bytes],
            written: vec![false; bytes],
            unwritten: bytes,
            claims: Vec::new(),
        })));
        ((self.allocations.len() as u64) << REGION_BITS) + START
    }

    /// Frees an allocation; any later access to it is an error.
    ///
    /// # Panics
    ///
    /// If `address` is not the start of a live allocation.
    pub fn free(&mut self, address: u64) {
        let (index, offset) = split(address);
        let slot = self.allocations.get_mut(index).filter(|_| offset == 0);
        assert!(slot.and_then(Option::take).is_some(), "{address:#x} is not a live allocation");
    }

    /// Copies `bytes` to `address`, anywhere inside an allocation.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        let error = |cause| Error::Access { address, bytes: bytes.len(), cause };
        let (allocation, range) = self.find_mut(address, bytes.len()).map_err(error)?;
        allocation.write(range, bytes);
        Ok(())
    }

    /// Fills `bytes` from `address`, anywhere inside an allocation; all must be initialised.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        let length = bytes.len();
        let error = |cause| Error::Access { address, bytes: length, cause };
        let (index, offset) = split(address);
        let allocation = self.allocations.get(index).and_then(Option::as_ref);
        let allocation = allocation.ok_or_else(unallocated).map_err(error)?;
        let range = allocation.range(offset, length).map_err(error)?;
        bytes.copy_from_slice(allocation.read(range).map_err(error)?);
        Ok(())
    }

    #[inline]
    pub(crate) fn find_mut(
        &mut self,
        address: u64,
        length: usize,
    ) -> Result<(&mut Allocation, Range<usize>), String> {
        let (index, offset) = split(address);
        let allocation = self.allocations.get_mut(index).and_then(Option::as_mut);
        let allocation = allocation.ok_or_else(unallocated)?;
        let range = allocation.range(offset, length)?;
        Ok((allocation, range))
    }

    /// Forgets who touched what: the end of a launch orders everything.
    pub(crate) fn release_claims(&mut self) {
        for allocation in self.allocations.iter_mut().flatten() {
            allocation.claims = Vec::new();
        }
    }
}

impl Allocation {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    fn range(&self, offset: i64, length: usize) -> Result<Range<usize>, String> {
        within(offset, length, self.size(), "an allocation")
    }

    #[inline]
    pub fn read(&self, range: Range<usize>) -> Result<&[u8], String> {
        if self.unwritten != 0
            && let Some(first) = self.written[range.clone()].iter().position(|written| !written)
        {
            return Err(format!("byte {} of the allocation is uninitialised", range.start + first));
        }
        Ok(&self.bytes[range])
    }

    #[inline]
    pub fn write(&mut self, range: Range<usize>, bytes: &[u8]) {
        if self.unwritten != 0 {
            let written = &mut self.written[range.clone()];
            self.unwritten -= written.iter().filter(|&&written| !written).count();
            written.fill(true);
        }
        self.bytes[range].copy_from_slice(bytes);
    }
}

/// The `length` bytes from `offset`, if `what`, of `size` bytes, holds them.
#[inline]
pub(crate) fn within(
    offset: i64,
    length: usize,
    size: usize,
    what: &str,
) -> Result<Range<usize>, String> {
    match usize::try_from(offset) {
        Ok(start) if start + length <= size => Ok(start..start + length),
        _ => Err(out_of_bounds(offset, size, what)),
    }
}

#[cold]
fn out_of_bounds(offset: i64, size: usize, what: &str) -> String {
    format!("out of bounds: offset {offset} in {what} of {size} bytes")
}

#[cold]
fn unallocated() -> String {
    "out of bounds: in no live allocation".to_owned()
}

/// An address as the index of an allocation and an offset from its start.
fn split(address: u64) -> (usize, i64) {
    let index = ((address >> REGION_BITS) as usize).wrapping_sub(1);
    (index, (address % (1 << REGION_BITS)) as i64 - START as i64)
}
