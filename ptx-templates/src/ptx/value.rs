//! Types, registers and operands.

use std::marker::PhantomData;

/// The type of a register.
pub(crate) trait Type: Copy {
    /// As instructions name it.
    const NAME: &'static str;
    /// As declarations and bitwise instructions name it.
    const BITS: &'static str;
}

pub(crate) trait Integer: Type {
    const BYTES: u32;
}

/// A 32-bit type, with the type of its full products.
pub(crate) trait Narrow: Integer {
    type Wide: Integer;
}

macro_rules! integer {
    ($type:ident, $host:ty, $name:literal, $bits:literal) => {
        #[derive(Clone, Copy)]
        pub(crate) enum $type {}

        impl Type for $type {
            const NAME: &'static str = $name;
            const BITS: &'static str = $bits;
        }

        impl Integer for $type {
            const BYTES: u32 = <$host>::BITS / 8;
        }

        impl From<$host> for Value<$type> {
            fn from(constant: $host) -> Self {
                Self(Operand::Constant(constant.into()), PhantomData)
            }
        }
    };
}
integer!(U32, u32, "u32", "b32");
integer!(S32, i32, "s32", "b32");
integer!(U64, u64, "u64", "b64");
integer!(S64, i64, "s64", "b64");

impl Narrow for U32 {
    type Wide = U64;
}

impl Narrow for S32 {
    type Wide = S64;
}

#[derive(Clone, Copy)]
pub(crate) enum Pred {}

impl Type for Pred {
    const NAME: &'static str = "pred";
    const BITS: &'static str = "pred";
}

#[derive(Clone, Copy)]
pub(crate) struct Reg<T>(pub(super) usize, pub(super) PhantomData<T>);

impl<T: Integer> Reg<T> {
    /// The same bits with the other signedness.
    pub fn cast<U: Integer>(self) -> Reg<U> {
        const { assert!(T::BYTES == U::BYTES) };
        Reg(self.0, PhantomData)
    }
}

/// A register or a constant.
#[derive(Clone, Copy)]
pub(crate) struct Value<T>(pub(super) Operand, PhantomData<T>);

impl<T> From<Reg<T>> for Value<T> {
    fn from(register: Reg<T>) -> Self {
        Self(Operand::Register(register.0), PhantomData)
    }
}

#[derive(Clone, Copy)]
pub(super) enum Operand {
    Register(usize),
    Constant(i128),
}

/// What stands between two commas of an instruction.
pub(super) enum Argument {
    Plain(Operand),
    Vector(Vec<usize>),
    Address(usize, u32),
    /// A symbol, label or special register.
    Text(String),
}

impl<T> From<Value<T>> for Argument {
    fn from(value: Value<T>) -> Self {
        Self::Plain(value.0)
    }
}

impl<T> From<Reg<T>> for Argument {
    fn from(register: Reg<T>) -> Self {
        Self::Plain(Operand::Register(register.0))
    }
}
