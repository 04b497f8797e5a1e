//! The loop over a run of entries that the paper's formats share.

use super::product::Product;
use crate::{
    arith::Digits,
    ptx::{Compare, Function, Integer, Pred, Reg, S32, Space, U32, U64, Value},
};

/// An entry that a team has read. Past the end of the run, its column and coefficient are zero.
pub(super) struct Entry<T> {
    pub column: Reg<U32>,
    pub coefficient: Reg<S32>,
    /// Whatever else the format stores with it.
    pub extra: T,
}

/// A team visits entries `first`, `first + stride`, ... below `length`.
pub(super) struct Sweep {
    pub first: Value<U32>,
    pub stride: u32,
    pub length: Reg<U32>,
    /// Where the input is read.
    pub space: Space<U64>,
}

impl Sweep {
    /// `read` gets an index and whether it is within the run. Several entries are read and
    /// gathered before the first is used, so that their loads overlap.
    pub fn run<T>(
        self,
        f: &mut Function,
        product: &Product,
        read: impl Fn(&mut Function, Reg<U32>, Reg<Pred>) -> Entry<T>,
        use_entry: impl Fn(&mut Function, &Entry<T>, &Digits),
    ) {
        let in_flight = (8 / product.team.digits() as u32).max(1);
        f.comment(format!("Multiply and add the entries, {in_flight} at a time."));
        let range = (self.first, self.length.into(), (in_flight * self.stride).into());
        f.for_range("entry", range, |f, first| {
            let entries: Vec<_> = (0..in_flight)
                .map(|ahead| {
                    let index = f.add(first, ahead * self.stride);
                    let within = f.compare(index, Compare::Less, self.length);
                    read(f, index, within)
                })
                .collect();
            let elements: Vec<_> =
                entries.iter().map(|entry| product.gather(f, self.space, entry.column)).collect();
            entries.iter().zip(&elements).for_each(|(entry, element)| use_entry(f, entry, element));
        });
    }
}

/// Item `index` of a read-only array of 32-bit words where `within` holds, else zero.
pub(super) fn read_or_zero<T: Integer>(
    f: &mut Function,
    name: &str,
    (array, index): (Reg<U64>, Reg<U32>),
    within: Reg<Pred>,
) -> Reg<T> {
    let word = f.variable::<U32>(name, 0);
    let address = f.item(array, index, 4);
    f.guarded(within, |f| f.load_into(Space::READ_ONLY, (address, 0), &[word]));
    word.cast()
}
