//! `cp.async`: a copy from global to shared memory that lands at any time before its wait.

use super::transfer::{Data, gather, scatter};
use super::warp::Warp;
use super::{Machine, Outcome};
use crate::program::{Access, Lanes};

/// A warp's copies of one instruction, for the lanes of `mask` that have not waited yet.
pub(super) struct Pending {
    to: Access,
    mask: u32,
    addresses: Lanes,
    data: Data,
}

impl Warp<'_> {
    /// Spoils the destination at once, so that a read before the wait gives a wrong result, and a
    /// missing barrier before the copy is a race.
    pub fn start_copy(
        &mut self,
        machine: &mut Machine,
        [to, from]: [Access; 2],
        mask: u32,
    ) -> Outcome<()> {
        let (addresses, mut data) = (self.addresses(&to, mask)?, [0; 32]);
        gather::<16>(machine, &from, self.index, mask, &self.addresses(&from, mask)?, &mut data)?;
        scatter::<16>(machine, &to, self.index, mask, &addresses, &data.map(|bits| !bits))?;
        self.copies.push(Pending { to, mask, addresses, data });
        Ok(())
    }

    pub fn await_copies(&mut self, machine: &mut Machine, waiting: u32) -> Outcome<()> {
        for Pending { to, mask, addresses, data } in &mut self.copies {
            scatter::<16>(machine, to, self.index, *mask & waiting, addresses, data)?;
            *mask &= !waiting;
        }
        self.copies.retain(|copy| copy.mask != 0);
        Ok(())
    }
}
