//! The columns whose elements a block has in shared memory.

use crate::{
    arith::Digits,
    kernels::product::Product,
    ptx::{Function, Reg, Space, U32},
};

pub(super) struct Tile {
    /// The lane's bytes of the first column.
    own: Reg<U32>,
    row_bytes: u32,
    digits: usize,
}

impl Tile {
    pub fn new(f: &mut Function, Product { team, .. }: &Product) -> Self {
        let shared = f.shared_memory();
        let own = f.add(shared, team.byte);
        Self { own: f.name("tile", own), row_bytes: team.shape.row_bytes(), digits: team.digits() }
    }

    /// Replaces the contents by tile `number`. The whole block must get here.
    pub fn fill(&self, f: &mut Function, product: &Product, number: Reg<U32>) {
        f.comment("Copy the phase's tile to shared memory, once every warp is done with the last.");
        f.barrier();
        let (thread, shared) = (f.special("tid.x"), f.shared_memory());
        let chunks = f.mul(product.count, self.row_bytes / 16);
        let earlier = f.mul(chunks, number);
        let first = f.item(product.whole_input, earlier, 16);
        let (threads, arch) = (product.geometry.block_threads, product.geometry.arch);
        f.for_range("copy", (thread.into(), chunks.into(), threads.into()), |f, chunk| {
            let (from, to) = (f.item(first, chunk, 16), f.mul_add(chunk, 16, shared));
            f.start_copy(arch, to, from);
        });
        f.await_copies(arch);
        f.barrier();
    }

    /// The lane's digits of the tile's column `eightfold` / 8.
    pub fn gather(&self, f: &mut Function, eightfold: Reg<U32>) -> Digits {
        let address = f.mul_add(eightfold, self.row_bytes / 8, self.own);
        Digits(f.load_many(Space::SHARED, (address, 0), self.digits))
    }
}
