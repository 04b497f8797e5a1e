//! A warp's register file.

use std::cell::RefCell;

use super::{Outcome, fault, lanes};
use crate::program::{Kernel, Lanes, Register, Source};

thread_local! {
    /// The storage of finished warps. A block's files reach tens of megabytes, and to map them
    /// afresh would take longer than most launches.
    static SPARE: RefCell<Vec<Vec<Lanes>>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct Registers<'a> {
    kernel: &'a Kernel,
    /// Arbitrary where not `written`.
    values: Vec<Lanes>,
    /// The lanes that have written each register.
    written: Vec<u32>,
}

impl<'a> Registers<'a> {
    pub fn new(kernel: &'a Kernel) -> Self {
        let count = kernel.registers.len();
        let mut values = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        values.resize(count.max(values.len()), [0; 32]);
        Self { kernel, values, written: vec![0; count] }
    }

    pub fn forget_all(&mut self) {
        self.written.fill(0);
    }

    pub fn forget(&mut self, register: Register, mask: u32) {
        self.written[register] &= !mask;
    }

    /// An operand, as the lanes of `mask` read it; the other lanes hold anything.
    #[inline(always)]
    pub fn read(&self, source: Source, mask: u32) -> Outcome<&Lanes> {
        match source {
            Source::Constant(index) => Ok(&self.kernel.constants[index as usize]),
            Source::Register(index) => match mask & !self.written[index as usize] {
                0 => Ok(&self.values[index as usize]),
                missing => self.unwritten(index as usize, missing),
            },
        }
    }

    #[cold]
    fn unwritten(&self, register: Register, mask: u32) -> Outcome<&Lanes> {
        fault(mask, format!("{} is read before it is written", self.kernel.registers[register]))
    }

    /// The lanes of `mask` in which a predicate holds.
    pub fn holds(&self, predicate: Source, mask: u32) -> Outcome<u32> {
        let values = self.read(predicate, mask)?;
        Ok(mask & (0..32).fold(0, |all, lane| all | (values[lane] as u32 & 1) << lane))
    }

    #[inline(always)]
    pub fn write(&mut self, register: Register, mask: u32, values: &Lanes) {
        let (target, written) = (&mut self.values[register], &mut self.written[register]);
        if *written & !mask == 0 {
            // No other lane has a value to lose.
            *target = *values;
        } else {
            lanes(mask).for_each(|lane| target[lane] = values[lane]);
        }
        *written |= mask;
    }
}

impl Drop for Registers<'_> {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.values)));
    }
}
