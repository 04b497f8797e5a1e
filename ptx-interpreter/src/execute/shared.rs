//! A block's shared memory, and its races.
//!
//! A clock ticks at every barrier and stamps every access. An access is ordered before another
//! thread's if a later barrier, or a chain of them, joined the two threads.

use std::ops::Range;

use super::lanes;
use crate::memory::within;
use crate::program::SHARED_BASE;

const MANY_WARPS: u16 = u16::MAX;

/// A granule's last write, and the reads that a write must still be ordered after.
#[derive(Clone, Copy, Default)]
struct History {
    written_at: u32,
    /// The time of the latest read. It stands for the others, which errs towards a race.
    read_at: u32,
    reader_lanes: u32,
    reader_warp: u16,
    writer: u16,
}

struct Clock {
    now: u32,
    /// Anything stamped earlier belongs to another block.
    block_start: u32,
    block_barrier: u32,
    /// For each thread, when it was last joined with each lane of its warp.
    joined: Vec<[u32; 32]>,
}

impl Clock {
    /// Whether what `other` did at `time` is ordered before what `thread` does now.
    #[inline]
    fn ordered(&self, other: u32, time: u32, thread: u32) -> bool {
        time < self.block_barrier
            || other == thread
            || (other / 32 == thread / 32
                && time < self.joined[thread as usize][other as usize % 32])
    }

    /// The recent readers, all of one warp, that are not ordered before `thread`.
    fn unordered_readers(&self, history: &History, thread: u32) -> u32 {
        let first = 32 * u32::from(history.reader_warp);
        lanes(history.reader_lanes)
            .filter(|&lane| !self.ordered(first + lane as u32, history.read_at, thread))
            .fold(0, |all, lane| all | 1 << lane)
    }
}

pub(super) struct Shared {
    bytes: Vec<u8>,
    granule_bits: u32,
    histories: Vec<History>,
    clock: Clock,
}

impl Shared {
    pub fn new(bytes: u32, granule: Option<usize>, warps: usize) -> Self {
        let (bytes, granule) = (bytes as usize, granule.unwrap_or(16));
        let joined = vec![[0; 32]; if bytes == 0 { 0 } else { 32 * warps }];
        Self {
            bytes: vec![0; bytes],
            granule_bits: granule.ilog2(),
            histories: vec![History::default(); bytes.div_ceil(granule)],
            clock: Clock { now: 0, block_start: 0, block_barrier: 0, joined },
        }
    }

    pub fn start_block(&mut self) {
        self.synchronise_block();
        self.clock.block_start = self.clock.now;
    }

    pub fn synchronise_block(&mut self) {
        self.clock.now += 1;
        self.clock.block_barrier = self.clock.now;
    }

    pub fn synchronise_lanes(&mut self, warp: u32, team: u32) {
        self.clock.now += 1;
        let Some(joined) = self.clock.joined.chunks_mut(32).nth(warp as usize) else { return };
        let mut latest = [0; 32];
        for lane in lanes(team) {
            latest = std::array::from_fn(|other| joined[lane][other].max(latest[other]));
            latest[lane] = self.clock.now;
        }
        lanes(team).for_each(|lane| joined[lane] = latest);
    }

    #[inline(always)]
    pub fn load<const N: usize>(&mut self, thread: u32, address: u64) -> Result<&[u8], String> {
        let (range, granules) = self.locate(address, N)?;
        let (clock, warp) = (&self.clock, (thread / 32) as u16);
        for history in &mut self.histories[granules] {
            if history.written_at < clock.block_start {
                return Err("uninitialised, or in a race with a later write".to_owned());
            }
            if !clock.ordered(history.writer.into(), history.written_at, thread) {
                return Err(race("write", history.writer.into()));
            }
            if history.read_at < clock.block_barrier {
                (history.reader_warp, history.reader_lanes) = (warp, 0);
            } else if history.reader_warp != warp {
                history.reader_warp = MANY_WARPS;
            } else if history.read_at != clock.now {
                // A write that is ordered after this read is also after those that it follows.
                history.reader_lanes = clock.unordered_readers(history, thread);
            }
            history.reader_lanes |= 1 << (thread % 32);
            history.read_at = clock.now;
        }
        Ok(&self.bytes[range])
    }

    #[inline(always)]
    pub fn store(&mut self, thread: u32, address: u64, bytes: &[u8]) -> Result<(), String> {
        let (range, granules) = self.locate(address, bytes.len())?;
        let clock = &self.clock;
        for history in &mut self.histories[granules] {
            if !clock.ordered(history.writer.into(), history.written_at, thread) {
                return Err(race("write", history.writer.into()));
            }
            if history.read_at >= clock.block_barrier {
                if history.reader_warp == MANY_WARPS {
                    return Err("shared race with reads by several warps".to_owned());
                }
                if let Some(lane) = lanes(clock.unordered_readers(history, thread)).next() {
                    return Err(race("read", 32 * u32::from(history.reader_warp) + lane as u32));
                }
            }
            *history =
                History { written_at: clock.now, writer: thread as u16, ..History::default() };
        }
        self.bytes[range].copy_from_slice(bytes);
        Ok(())
    }

    /// The bytes and the granules of an access.
    #[inline(always)]
    fn locate(&self, address: u64, length: usize) -> Result<(Range<usize>, Range<usize>), String> {
        let offset = address as i64 - SHARED_BASE as i64;
        let range = within(offset, length, self.bytes.len(), "shared memory")?;
        let bits = self.granule_bits;
        Ok((range.clone(), range.start >> bits..((range.end - 1) >> bits) + 1))
    }
}

#[cold]
fn race(access: &str, thread: u32) -> String {
    format!("shared race with a {access} by thread {thread}")
}
