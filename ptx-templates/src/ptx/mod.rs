//! A typed builder of PTX text.
//!
//! Registers are values with a type, so an instruction with operands of the wrong width does not
//! compile. The carry flag never leaves the helper that sets it.

mod carry;
mod control;
mod function;
mod integer;
mod memory;
mod print;
mod value;
mod warp;

pub(crate) use carry::ProductSum;
pub(crate) use function::{Function, Linkage};
pub(crate) use integer::Compare;
pub(crate) use memory::Space;
pub(crate) use print::module;
pub(crate) use value::{Integer, Pred, Reg, S32, S64, U32, U64, Value};
