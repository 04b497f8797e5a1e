//! Runs PTX text on the host, so that kernels can be tested without a GPU.
//!
//! The interpreter knows the integer subset of PTX that the generator emits, and is strict:
//! what a GPU would leave undefined is an [`Error`] that names the line and the thread.
//!
//! ```
//! use ptx_interpreter::{Memory, Module};
//!
//! let module = Module::parse(
//!     ".version 7.0
//!      .target sm_80
//!      .address_size 64
//!      .visible .entry answer(.param .u64 output)
//!      {
//!          .reg .u64 %address;
//!          ld.param.u64 %address, [output];
//!          st.global.u8 [%address], 42;
//!          ret;
//!      }",
//! )?;
//! let mut memory = Memory::default();
//! let output = memory.allocate(1);
//! module.launch(&mut memory, "answer", [1, 1], 1, 0, &[output])?;
//! let mut byte = [0];
//! memory.read(output, &mut byte)?;
//! assert_eq!(byte, [42]);
//! # Ok::<(), ptx_interpreter::Error>(())
//! ```
//!
//! # Traps
//!
//! - An access out of bounds, misaligned or to uninitialised memory; a store to a module's table.
//! - Reading a register, or the carry flag, that the thread has not written. An addition's carry
//!   does not serve as a subtraction's borrow, nor the reverse.
//! - A `shfl`, `vote` or `bar.warp.sync` that one of its members never reaches, threads that wait
//!   at different `bar.sync` instructions, and a divergent `bra.uni`.
//! - Two threads that touch one shared byte, one of them writing, with no barrier in between.
//! - Two threads of a launch that touch one global byte, one of them writing, barrier or not;
//!   `ld.global.nc` of a byte that the launch has written.
//! - Division by zero, and a block that runs more than 2^28 warp instructions.
//!
//! # Adding an instruction
//!
//! One that maps registers to a register is a line in `arithmetic.rs`. Any other is a variant of
//! `program::Operation`, decoded in `parse/decode.rs` and run in `execute/step.rs`.

mod arithmetic;
mod error;
mod execute;
mod memory;
mod parse;
mod program;

pub use error::Error;
pub use memory::Memory;
pub use program::Module;
