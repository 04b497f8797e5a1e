//! Memory for the vector loop: aligned, on huge pages, and written by several threads at once.
#![allow(unsafe_code)]

use std::{
    marker::PhantomData,
    ops::{Deref, DerefMut, Range},
};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::{Error, error::Result};

const HUGE_PAGE: usize = 2 << 20;
/// From about here on, small pages overflow the first-level TLB.
const HUGE_FROM: usize = 256 << 10;

/// Page-aligned zeros. A page is placed near the thread that first writes to it.
pub(super) struct Buffer<T> {
    map: MmapMut,
    bytes: Range<usize>,
    item: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub fn zeros(len: usize) -> Result<Self> {
        let size = len.saturating_mul(size_of::<T>());
        let huge = size >= HUGE_FROM;
        let mapped = size.saturating_add(if huge { 2 * HUGE_PAGE } else { 1 });
        let map = MmapMut::map_anon(mapped).map_err(|cause| {
            Error::OutOfMemory(format!("the host cannot give {} MB more: {cause}", size >> 20))
        })?;
        // Only advice: small pages work too.
        #[cfg(target_os = "linux")]
        let _ = huge.then(|| map.advise(memmap2::Advice::HugePage));
        let start = if huge { map.as_ptr().addr().wrapping_neg() % HUGE_PAGE } else { 0 };
        Ok(Self { map, bytes: start..start + size, item: PhantomData })
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.map[self.bytes.clone()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.map[self.bytes.clone()])
    }
}

/// Words that a team reads and writes in phases.
pub(super) struct Shared<'a> {
    start: *mut u64,
    len: usize,
    borrow: PhantomData<&'a mut [u64]>,
}

// SAFETY: it stands for a `&mut [u64]`, and callers of its methods rule out races.
unsafe impl Sync for Shared<'_> {}

impl<'a> Shared<'a> {
    pub fn new(words: &'a mut [u64]) -> Self {
        Self { start: words.as_mut_ptr(), len: words.len(), borrow: PhantomData }
    }

    /// # Safety
    /// Nothing writes to the first `len` words while the result lives.
    pub unsafe fn head(&self, len: usize) -> &[u64] {
        assert!(len <= self.len);
        // SAFETY: in bounds by the assertion, and not written by the caller's promise.
        unsafe { std::slice::from_raw_parts(self.start, len) }
    }

    /// # Safety
    /// Nothing else reads or writes `range` while the result lives.
    #[allow(clippy::mut_from_ref)]
    pub unsafe fn part(&self, range: Range<usize>) -> &mut [u64] {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: in bounds by the assertion, and exclusive by the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}
