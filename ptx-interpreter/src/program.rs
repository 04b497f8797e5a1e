//! The decoded form of a module.

use crate::arithmetic::Function;

/// One value for each lane of a warp, zero-extended from its register's size.
pub(crate) type Lanes = [u64; 32];

/// An index into a warp's register file.
pub(crate) type Register = usize;

/// The special registers, which take the first places of the file, in this order.
pub(crate) const SPECIAL: [&str; 7] =
    ["%tid.x", "%ntid.x", "%ctaid.x", "%ctaid.y", "%nctaid.x", "%nctaid.y", "%laneid"];
/// The flag as an addition leaves it.
pub(crate) const CARRY: Register = SPECIAL.len();
/// The flag as a subtraction leaves it.
pub(crate) const BORROW: Register = CARRY + 1;
/// Where unwanted results go.
pub(crate) const SINK: Register = BORROW + 1;

/// The address of dynamic shared memory: not 0, so that a forgotten base traps.
pub(crate) const SHARED_BASE: u64 = 1024;

/// A parsed PTX module, ready to launch.
#[derive(Debug)]
pub struct Module {
    pub(crate) text: String,
    pub(crate) tables: Vec<Table>,
    pub(crate) kernels: Vec<Kernel>,
}

/// A read-only array in global memory.
#[derive(Debug)]
pub(crate) struct Table {
    pub name: String,
    pub address: u64,
    pub bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub(crate) struct Kernel {
    pub name: String,
    /// Names and sizes in bits.
    pub parameters: Vec<(String, u32)>,
    pub max_threads: Option<u64>,
    /// The name of each register in the file.
    pub registers: Vec<String>,
    pub constants: Vec<Lanes>,
    /// Ends with an unguarded `Exit`.
    pub code: Vec<Instruction>,
}

impl Kernel {
    /// The width in bytes of the narrowest store to `space`.
    ///
    /// Accesses are aligned, so every store covers whole granules of this size: tracking
    /// granules finds the same races as tracking bytes.
    pub fn granule(&self, space: Space) -> Option<usize> {
        let width = |instruction: &Instruction| match &instruction.operation {
            Operation::Store { access, .. } | Operation::StartCopy([access, _])
                if access.space == space =>
            {
                Some(access.bytes())
            }
            _ => None,
        };
        self.code.iter().filter_map(width).min()
    }
}

#[derive(Debug)]
pub(crate) struct Instruction {
    pub line: usize,
    /// A predicate, and whether it is negated.
    pub guard: Option<(Register, bool)>,
    pub operation: Operation,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Source {
    Register(u32),
    /// An index into the kernel's constants.
    Constant(u32),
}

/// Every kernel's first constant.
pub(crate) const ZERO: Source = Source::Constant(0);

#[derive(Debug)]
pub(crate) enum Operation {
    Compute { function: Function, to: Register, bits: u32, from: [Source; 3], divides: bool },
    Chain(Chain),
    Unpack { to: [Register; 2], from: Source },
    Parameter { to: Register, index: usize },
    Load { access: Access, to: Box<[Register]>, bits: u32 },
    Store { access: Access, from: Box<[Source]> },
    StartCopy([Access; 2]),
    AwaitCopies,
    OrderKernels,
    Collective { members: Source, kind: Collective },
    Branch { target: usize, uniform: bool },
    Barrier,
    Exit,
}

/// A link of a carry chain: `a + c` or `a - c`, or `product(a, b) + c`.
#[derive(Debug)]
pub(crate) struct Chain {
    pub to: Register,
    pub bits: u32,
    pub from: [Source; 3],
    pub product: Option<Function>,
    pub subtracts: bool,
    pub reads_flag: bool,
    pub writes_flag: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    Global,
    Shared,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub space: Space,
    pub base: Source,
    pub offset: u64,
    pub element_bytes: u8,
    pub elements: u8,
    pub signed: bool,
    pub non_coherent: bool,
    pub policy: Source,
}

impl Access {
    pub fn bytes(&self) -> usize {
        usize::from(self.element_bytes * self.elements)
    }
}

/// An instruction that the lanes of a member mask run together.
#[derive(Debug)]
pub(crate) enum Collective {
    Shuffle { mode: Shuffle, to: Register, in_range: Register, from: [Source; 3] },
    Vote { mode: Vote, to: Register, from: Source },
    Barrier,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Shuffle {
    Index,
    Down,
    Up,
    Butterfly,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Vote {
    Any,
    All,
    Ballot,
}

/// An instruction's type suffix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub kind: Kind,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
}

impl Type {
    /// Reads a name such as `u32`.
    pub fn named(name: &str) -> Option<Self> {
        let (kind, bits) = match name.split_at_checked(1)? {
            ("p", "red") => return Some(Self { kind: Kind::Predicate, bits: 1 }),
            ("b", bits) => (Kind::Bits, bits),
            ("u", bits) => (Kind::Unsigned, bits),
            ("s", bits) => (Kind::Signed, bits),
            _ => return None,
        };
        matches!(bits, "8" | "16" | "32" | "64").then_some(Self { kind, bits: bits.parse().ok()? })
    }

    /// Whether this is a signed or unsigned type of 32 or 64 bits.
    pub fn is_number(self) -> bool {
        matches!(self.kind, Kind::Unsigned | Kind::Signed) && self.bits >= 32
    }
}

/// The number whose lowest `bits` bits are set, for 1 <= bits <= 64.
pub(crate) fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}
