//! The default: pieces of like length are cut into slices of one warp, a team to a piece.
//!
//! Blocks are persistent. Each warp has a list of slices, given by its record: its first step (two
//! words), its first slice and the end of its slices. A *step* is 16 bytes for each team, and a
//! warp's steps are contiguous, with one to spare at the end of the array. A slice's record is four
//! words, and the slice has a slot for each team:
//!
//! 1. steps of four packed entries whose columns are gathered from global memory;
//! 2. steps of four packed entries among the first `count` columns, which are in shared memory;
//! 3. steps of two (column, coefficient) pairs, for what does not fit a packed entry;
//! 4. the *spread*: how many teams share each piece, a power of two.

use super::product::{Product, lookup, warp_in_grid};
use crate::{
    arith::{Digits, Sums},
    ptx::{Function, Reg, S32, Space, U32, U64},
};

pub(super) const ARRAYS: [&str; 4] = ["warps", "slices", "slots", "steps"];

/// A packed entry has a column in its low bits, and a signed coefficient above.
pub const SLICED_COLUMN_BITS: u32 = 26;
pub const SLICED_COEFFICIENT_BITS: u32 = 32 - SLICED_COLUMN_BITS;

/// A warp's steps, read one ahead of their use.
struct Stream {
    space: Space<U64>,
    cursor: Reg<U64>,
    step_bytes: u64,
    next: Vec<Reg<U32>>,
}

impl Stream {
    fn open(f: &mut Function, product: &Product, steps: Reg<U64>, first: Reg<U64>) -> Self {
        let step_bytes = 16 * u64::from(product.team.shape.teams());
        let step = f.mul_add(first, step_bytes, steps);
        let cursor = f.item(step, product.team.index, 16);
        let space = Space::streamed(f, product.geometry.arch);
        let next = f.load_many(space, (cursor, 0), 4);
        Self { space, cursor: f.name("cursor", cursor), step_bytes, next }
    }

    /// Runs `body` on each of the next `count` steps.
    fn take(
        &self,
        f: &mut Function,
        name: &'static str,
        count: Reg<U32>,
        body: impl FnOnce(&mut Function, &[Reg<U32>]),
    ) {
        f.for_range(name, (0.into(), count.into(), 1.into()), |f, _| {
            let words: Vec<_> = self.next.iter().map(|&word| f.variable("entry", word)).collect();
            f.increase(self.cursor, self.step_bytes);
            f.load_into(self.space, (self.cursor, 0), &self.next);
            body(f, &words);
        });
    }
}

pub(super) fn emit(f: &mut Function, product: &Product) {
    let [warps, slices, slots, steps] = product.arrays();
    let team = &product.team;

    f.comment("Read the warp's record and its first step.");
    let warp = warp_in_grid(f, product.geometry);
    let address = f.item(warps, warp, 16);
    let record: Vec<Reg<U32>> = f.load_many(Space::READ_ONLY, (address, 0), 4);
    let first_step = f.join([record[0], record[1]]);
    let stream = Stream::open(f, product, steps, first_step);
    let hot = (product.geometry.hot_bytes > 0).then(|| copy_hot_columns(f, product));
    let gather = |f: &mut Function, column| product.gather(f, Space::READ_ONLY, column);

    f.for_range("slice", (record[2].into(), record[3].into(), 1.into()), |f, slice| {
        f.comment("Read the slice's record.");
        let address = f.item(slices, slice, 16);
        let counts: Vec<Reg<U32>> = f.load_many(Space::READ_ONLY, (address, 0), 4);
        let piece = f.mul_add(slice, team.shape.teams(), team.index);
        let slot = lookup(f, "slot", slots, piece);
        let sums = Sums::zero(f, team);

        f.comment("Entries whose elements come from global memory.");
        stream.take(f, "cold", counts[0], |f, words| add_packed(f, &sums, words, gather));
        if let Some(hot) = hot {
            f.comment("Entries whose elements are in shared memory.");
            let gather = |f: &mut Function, column| {
                let address = f.mul_add(column, team.shape.row_bytes(), hot);
                Digits(f.load_many(Space::SHARED, (address, 0), team.digits()))
            };
            stream.take(f, "hot", counts[1], |f, words| add_packed(f, &sums, words, gather));
        }
        f.comment("Entries with a large coefficient or column.");
        stream.take(f, "wide", counts[2], |f, words| {
            let elements = [gather(f, words[0]), gather(f, words[2])];
            sums.addmul(f, &elements[0], words[1].cast());
            sums.addmul(f, &elements[1], words[3].cast());
        });
        sums.add_across_runs(f, team, counts[3]);
        product.store(f, &sums, slot);
    });
}

/// Returns the address of the lane's bytes of the first column in shared memory.
fn copy_hot_columns(f: &mut Function, product: &Product) -> Reg<U32> {
    f.comment("Copy the heaviest columns' elements to shared memory.");
    let (thread, shared) = (f.special("tid.x"), f.shared_memory());
    let chunks = f.mul(product.count, product.team.shape.row_bytes() / 16);
    let threads = product.geometry.block_threads;
    f.for_range("copy", (thread.into(), chunks.into(), threads.into()), |f, chunk| {
        let from = f.item(product.whole_input, chunk, 16);
        let words: Vec<Reg<U32>> = f.load_many(Space::GLOBAL, (from, 0), 4);
        let to = f.mul_add(chunk, 16, shared);
        f.store(Space::SHARED, (to, 0), &words);
    });
    f.barrier();
    let own = f.add(shared, product.team.byte);
    f.name("hot_elements", own)
}

fn add_packed(
    f: &mut Function,
    sums: &Sums,
    entries: &[Reg<U32>],
    gather: impl Fn(&mut Function, Reg<U32>) -> Digits,
) {
    let elements = entries.iter().map(|&entry| {
        let column = f.and(entry, (1 << SLICED_COLUMN_BITS) - 1);
        gather(f, column)
    });
    let elements: Vec<_> = elements.collect();
    for (entry, element) in entries.iter().zip(&elements) {
        let coefficient = f.shift_right(entry.cast::<S32>(), SLICED_COLUMN_BITS);
        sums.addmul(f, element, coefficient);
    }
}
