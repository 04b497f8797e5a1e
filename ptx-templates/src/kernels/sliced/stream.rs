//! Records that a warp reads in order, each one ahead of its use.

use crate::ptx::{Function, Reg, Space, U32, U64};

pub(super) struct Stream {
    space: Space<U64>,
    cursor: Reg<U64>,
    stride: u32,
    ahead: Vec<Reg<U32>>,
}

impl Stream {
    /// The lane's records have `words` words, and lie `stride` bytes apart from `first` on.
    pub fn open(
        f: &mut Function,
        space: Space<U64>,
        first: Reg<U64>,
        (words, stride): (usize, u32),
    ) -> Self {
        let ahead = f.load_many(space, (first, 0), words);
        Self { space, cursor: f.name("cursor", first), stride, ahead }
    }

    pub fn next(&self, f: &mut Function) -> Vec<Reg<U32>> {
        let words = self.ahead.iter().map(|&word| f.variable("word", word)).collect();
        f.increase(self.cursor, u64::from(self.stride));
        f.load_into(self.space, (self.cursor, 0), &self.ahead);
        words
    }

    /// Runs `body` on each of the next `count` records.
    pub fn take(
        &self,
        f: &mut Function,
        name: &'static str,
        count: Reg<U32>,
        body: impl FnOnce(&mut Function, &[Reg<U32>]),
    ) {
        f.for_range(name, (0.into(), count.into(), 1.into()), |f, _| {
            f.keep_rolled();
            let words = self.next(f);
            body(f, &words);
        });
    }
}
