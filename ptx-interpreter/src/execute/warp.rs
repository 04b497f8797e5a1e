//! Control flow within a warp: the lanes that are furthest behind run first, and so rejoin the rest.

use super::copy::Pending;
use super::registers::Registers;
use super::{MAX_STEPS, Machine, Outcome, collective, fault};
use crate::program::{Kernel, Operation, Source, ones};

/// The lanes of `mask`, whose next instruction is the one at `place`.
#[derive(Clone, Copy)]
struct Group {
    place: usize,
    mask: u32,
}

pub(super) struct Warp<'a> {
    /// The warp's number in its block.
    pub index: u32,
    pub registers: Registers<'a>,
    /// The instruction that is running, or to blame.
    pub place: usize,
    pub copies: Vec<Pending>,
    /// The lanes that exist and have not exited.
    alive: u32,
    /// Lanes that can run, by falling place.
    ready: Vec<Group>,
    /// Lanes that wait at a collective instruction for its other members.
    parked: Vec<Group>,
    /// Lanes that wait at the block's barrier.
    at_barrier: u32,
}

impl<'a> Warp<'a> {
    pub fn new(kernel: &'a Kernel, index: u32) -> Self {
        let (registers, ready, parked) = (Registers::new(kernel), Vec::new(), Vec::new());
        Self {
            index,
            registers,
            place: 0,
            copies: Vec::new(),
            alive: 0,
            ready,
            parked,
            at_barrier: 0,
        }
    }

    pub fn start(&mut self, grid: [u32; 2], block: [u32; 2], threads: u32) {
        let first = 32 * self.index;
        self.alive = ones((threads - first).min(32)) as u32;
        self.registers.forget_all();
        self.copies.clear();
        // Each special register's value in lane 0, and its step from one lane to the next.
        let (x, y) = ([block[0], grid[0]], [block[1], grid[1]]);
        let special =
            [(first, 1), (threads, 0), (x[0], 0), (y[0], 0), (x[1], 0), (y[1], 0), (0, 1)];
        for (register, (start, step)) in special.into_iter().enumerate() {
            let values = std::array::from_fn(|lane| u64::from(start + step * lane as u32));
            self.registers.write(register, self.alive, &values);
        }
        self.schedule(0, self.alive);
    }

    /// Runs until every lane has exited or waits at `bar.sync`; the next call resumes after it.
    ///
    /// `barrier` is the place where threads of the block already wait, if any do.
    pub fn run(&mut self, machine: &mut Machine, barrier: &mut Option<usize>) -> Outcome<()> {
        while let Some(group) = self.ready.pop() {
            self.run_group(machine, group, barrier)?;
        }
        if let Some(&Group { place, mask }) = self.parked.first() {
            self.place = place;
            let cause = match self.at_barrier {
                0 => "deadlock: a member has exited or waits elsewhere",
                _ => "deadlock: other lanes wait at bar.sync",
            };
            return fault(mask, format!("{cause} (here: {mask:#x}, alive: {:#x})", self.alive));
        }
        if let Some(place) = *barrier {
            let waiting = std::mem::take(&mut self.at_barrier);
            self.schedule(place + 1, waiting);
        }
        Ok(())
    }

    /// Runs a group until it splits, stops, or catches up with another.
    fn run_group(
        &mut self,
        machine: &mut Machine,
        Group { mut place, mask }: Group,
        barrier: &mut Option<usize>,
    ) -> Outcome<()> {
        let code = &machine.kernel.code;
        let next_group = self.ready.last().map_or(usize::MAX, |group| group.place);
        while place < next_group {
            let instruction = &code[place];
            self.place = place;
            place += 1;
            machine.steps += 1;
            let active = match instruction.guard {
                None => mask,
                Some((predicate, negated)) => {
                    let holds = self.registers.holds(Source::Register(predicate as u32), mask)?;
                    if negated { mask & !holds } else { holds }
                }
            };
            if active == 0 {
                continue;
            }
            // Each arm either goes on with the whole group, or has dealt with the active lanes.
            match &instruction.operation {
                &Operation::Branch { target, uniform } => {
                    if machine.steps > MAX_STEPS {
                        return fault(active, format!("runaway loop: over {MAX_STEPS} steps"));
                    }
                    if active == mask {
                        place = target;
                        continue;
                    }
                    if uniform {
                        return fault(active, "bra.uni diverges");
                    }
                    self.schedule(target, active);
                }
                Operation::Exit => self.alive &= !active,
                Operation::Barrier => {
                    let first = *barrier.get_or_insert(self.place);
                    if first != self.place {
                        let line = code[first].line;
                        return fault(active, format!("deadlock: others wait on line {line}"));
                    }
                    self.at_barrier |= active;
                }
                Operation::Collective { members, kind } => {
                    let here = active | self.unpark();
                    let done = collective::run(self, machine, kind, *members, here)?;
                    if here == active && done == active {
                        continue;
                    }
                    if done != here {
                        self.parked.push(Group { place: self.place, mask: here & !done });
                    }
                    self.schedule(place, done);
                }
                operation => {
                    self.step(machine, operation, active)?;
                    continue;
                }
            }
            self.schedule(place, mask & !active);
            return Ok(());
        }
        self.schedule(place, mask);
        Ok(())
    }

    fn schedule(&mut self, place: usize, mask: u32) {
        if mask != 0 {
            match self.ready.binary_search_by(|group| place.cmp(&group.place)) {
                Ok(index) => self.ready[index].mask |= mask,
                Err(index) => self.ready.insert(index, Group { place, mask }),
            }
        }
    }

    /// Takes the lanes that wait at the current instruction.
    fn unpark(&mut self) -> u32 {
        let index = self.parked.iter().position(|group| group.place == self.place);
        index.map_or(0, |index| self.parked.remove(index).mask)
    }
}
