//! The instructions that each lane runs by itself.

use super::warp::Warp;
use super::{Machine, Outcome, fault, lanes};
use crate::program::{BORROW, CARRY, Chain, Operation, Source, ZERO, ones};

impl Warp<'_> {
    #[inline]
    pub fn step(&mut self, machine: &mut Machine, operation: &Operation, mask: u32) -> Outcome<()> {
        let registers = &mut self.registers;
        match *operation {
            Operation::Compute { function, to, bits, from: [a, b, c], divides } => {
                let (a, b) = (registers.read(a, mask)?, registers.read(b, mask)?);
                if divides && let Some(lane) = lanes(mask).find(|&lane| b[lane] == 0) {
                    return fault(1 << lane, "division by zero");
                }
                let result = function(a, b, registers.read(c, mask)?, ones(bits));
                registers.write(to, mask, &result);
            }
            Operation::Chain(ref chain) => self.chain(chain, mask)?,
            Operation::Unpack { to: [low, high], from } => {
                let whole = *registers.read(from, mask)?;
                registers.write(low, mask, &whole.map(|value| value & ones(32)));
                registers.write(high, mask, &whole.map(|value| value >> 32));
            }
            Operation::Parameter { to, index } => {
                registers.write(to, mask, &[machine.arguments[index]; 32]);
            }
            Operation::Load { ref access, ref to, bits } => {
                self.load(machine, access, to, bits, mask)?;
            }
            Operation::Store { ref access, ref from } => self.store(machine, access, from, mask)?,
            Operation::StartCopy(accesses) => self.start_copy(machine, accesses, mask)?,
            Operation::AwaitCopies => self.await_copies(machine, mask)?,
            // Launches run one after the other here.
            Operation::OrderKernels => {}
            Operation::Collective { .. }
            | Operation::Branch { .. }
            | Operation::Barrier
            | Operation::Exit => unreachable!("the scheduler runs control flow"),
        }
        Ok(())
    }

    fn chain(&mut self, chain: &Chain, mask: u32) -> Outcome<()> {
        let registers = &mut self.registers;
        // Carry and borrow are kept apart, so that no kernel depends on how one stands for the other.
        let (flag, other_flag) = if chain.subtracts { (BORROW, CARRY) } else { (CARRY, BORROW) };
        let flag_in = if chain.reads_flag { Source::Register(flag as u32) } else { ZERO };
        let flag_in = registers.read(flag_in, mask)?;
        let (keep, top) = (ones(chain.bits), chain.bits - 1);
        let [a, b, c] = chain.from;
        let (mut x, y) = (registers.read(a, mask)?, registers.read(c, mask)?);
        let product;
        if let Some(multiply) = chain.product {
            product = multiply(x, registers.read(b, mask)?, y, keep);
            x = &product;
        }
        // x - y - borrow = x + !y + !borrow, which carries exactly when it does not borrow.
        let flip = if chain.subtracts { u64::MAX } else { 0 };
        let (mut result, mut flag_out) = ([0; 32], [0; 32]);
        for lane in 0..32 {
            let (x, y) = (x[lane], y[lane] ^ flip);
            let sum = x.wrapping_add(y).wrapping_add((flag_in[lane] ^ flip) & 1);
            let carries = (x & y) | ((x | y) & !sum);
            (result[lane], flag_out[lane]) = (sum & keep, ((carries ^ flip) >> top) & 1);
        }
        registers.write(chain.to, mask, &result);
        if chain.writes_flag {
            registers.write(flag, mask, &flag_out);
            registers.forget(other_flag, mask);
        }
        Ok(())
    }
}
