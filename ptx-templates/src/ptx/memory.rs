//! Loads and stores of runs of registers, in the widest accesses that their length allows.

use super::{
    Function, Integer, Reg, U32, U64,
    value::{Argument, Type},
};
use crate::Arch;

/// A state space and cache behaviour, with addresses of type `A`.
#[derive(Clone, Copy)]
pub(crate) struct Space<A> {
    qualifiers: &'static str,
    policy: Option<Reg<U64>>,
    address: std::marker::PhantomData<A>,
}

impl<A> Space<A> {
    const fn new(qualifiers: &'static str) -> Self {
        Self { qualifiers, policy: None, address: std::marker::PhantomData }
    }
}

impl Space<U32> {
    pub const SHARED: Self = Self::new(".shared");
}

impl Space<U64> {
    pub const GENERIC: Self = Self::new("");
    pub const GLOBAL: Self = Self::new(".global");
    /// Global memory that nothing writes during the launch.
    pub const READ_ONLY: Self = Self::new(".global.nc");

    /// Two spaces for what should not push the vector out of the caches: one for a long read-only
    /// array, and one for loads and stores of any other.
    pub fn read_once(f: &mut Function, arch: Arch) -> (Self, Self) {
        if !arch.is_ampere_or_later() {
            return (Self::new(".global.cs.nc"), Self::new(".global.cs"));
        }
        let whole = Argument::Text("1.0".into());
        let policy = f.compute("createpolicy.fractional.L2::evict_first.b64", [whole]);
        let policy = Some(f.name("evict_first", policy));
        (
            Self { policy, ..Self::new(".global.nc.L1::no_allocate.L2::cache_hint.L2::256B") },
            Self { policy, ..Self::new(".global.L1::no_allocate.L2::cache_hint") },
        )
    }

    /// Read-only memory of `total` bytes, of which L2 should keep only `kept` from `start` on.
    pub fn kept(
        f: &mut Function,
        arch: Arch,
        start: Reg<U64>,
        [kept, total]: [Reg<U32>; 2],
    ) -> Self {
        if !arch.is_ampere_or_later() {
            return Self::READ_ONLY;
        }
        let range = [Argument::Address(start.0, 0), kept.into(), total.into()];
        let policy = f.compute("createpolicy.range.L2::evict_last.L2::evict_first.b64", range);
        Self { policy: Some(f.name("panel", policy)), ..Self::new(".global.nc.L2::cache_hint") }
    }
}

impl Function {
    /// The address must be aligned to the largest power of two, up to 16, that divides the length
    /// in bytes. So it must for [`Self::load_into`] and [`Self::store`].
    pub fn load_many<A: Type, T: Integer>(
        &mut self,
        space: Space<A>,
        address: (Reg<A>, u32),
        count: usize,
    ) -> Vec<Reg<T>> {
        let registers: Vec<_> = (0..count).map(|_| self.register()).collect();
        self.load_into(space, address, &registers);
        registers
    }

    pub fn load<A: Type, T: Integer>(&mut self, space: Space<A>, address: Reg<A>) -> Reg<T> {
        self.load_many(space, (address, 0), 1)[0]
    }

    pub fn load_into<A: Type, T: Integer>(
        &mut self,
        space: Space<A>,
        address: (Reg<A>, u32),
        registers: &[Reg<T>],
    ) {
        for (suffix, data, address) in accesses(address, registers) {
            let arguments = [data, address].into_iter().chain(space.policy.map(Argument::from));
            self.emit(format!("ld{}{suffix}", space.qualifiers), arguments);
        }
    }

    pub fn store<A: Type, T: Integer>(
        &mut self,
        space: Space<A>,
        address: (Reg<A>, u32),
        registers: &[Reg<T>],
    ) {
        for (suffix, data, address) in accesses(address, registers) {
            let arguments = [address, data].into_iter().chain(space.policy.map(Argument::from));
            self.emit(format!("st{}{suffix}", space.qualifiers), arguments);
        }
    }

    /// Copies 16 bytes from global to shared memory, by [`Self::await_copies`] at the latest.
    pub fn start_copy(&mut self, arch: Arch, to: Reg<U32>, from: Reg<U64>) {
        if arch.is_ampere_or_later() {
            let [to, from] = [to.0, from.0].map(|address| Argument::Address(address, 0));
            return self.emit("cp.async.cg.shared.global", [to, from, Argument::Text("16".into())]);
        }
        let words: Vec<Reg<U32>> = self.load_many(Space::GLOBAL, (from, 0), 4);
        self.store(Space::SHARED, (to, 0), &words);
    }

    pub fn await_copies(&mut self, arch: Arch) {
        if arch.is_ampere_or_later() {
            self.emit("cp.async.wait_all", []);
        }
    }

    /// The address of item `index` of an array in global memory.
    pub fn item(&mut self, array: Reg<U64>, index: Reg<U32>, item_bytes: u32) -> Reg<U64> {
        self.mul_add_wide(index, item_bytes, array)
    }
}

/// (type suffix, registers, address) of each access.
fn accesses<A, T: Integer>(
    (base, offset): (Reg<A>, u32),
    registers: &[Reg<T>],
) -> impl Iterator<Item = (String, Argument, Argument)> {
    let width = (1 << registers.len().trailing_zeros()).min(16 / T::BYTES);
    let offsets = (offset..).step_by((width * T::BYTES) as usize);
    registers.chunks(width as usize).zip(offsets).map(move |(run, offset)| {
        let (vector, data) = match run {
            [one] => (String::new(), (*one).into()),
            _ => (format!(".v{width}"), Argument::Vector(run.iter().map(|r| r.0).collect())),
        };
        (format!("{vector}.{}", T::NAME), data, Argument::Address(base.0, offset))
    })
}
