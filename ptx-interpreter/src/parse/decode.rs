//! Turns an opcode and its operands into an operation.

use super::body::Body;
use super::tokens::Parsed;
use crate::arithmetic::{self, Definition};
use crate::program::{
    Chain, Collective, Operation, SINK, SPECIAL, Shuffle, Source, Space, Type, Vote, ZERO,
};

impl Body<'_, '_> {
    pub fn decode(&mut self, opcode: &str) -> Parsed<Operation> {
        match opcode {
            "ret" | "exit" => Ok(Operation::Exit),
            "bra" | "bra.uni" => {
                self.branches.push((self.kernel.code.len(), self.tokens.name()?));
                Ok(Operation::Branch { target: 0, uniform: opcode == "bra.uni" })
            }
            "bar.sync" => self.tokens.expect("0").map(|()| Operation::Barrier),
            "bar.warp.sync" => {
                Ok(Operation::Collective { members: self.source(32)?, kind: Collective::Barrier })
            }
            "shfl.sync.idx.b32" => self.shuffle(Shuffle::Index),
            "shfl.sync.down.b32" => self.shuffle(Shuffle::Down),
            "shfl.sync.up.b32" => self.shuffle(Shuffle::Up),
            "shfl.sync.bfly.b32" => self.shuffle(Shuffle::Butterfly),
            "vote.sync.any.pred" => self.vote(Vote::Any, 1),
            "vote.sync.all.pred" => self.vote(Vote::All, 1),
            "vote.sync.ballot.b32" => self.vote(Vote::Ballot, 32),
            "cp.async.cg.shared.global" => self.copy(),
            "griddepcontrol.launch_dependents" | "griddepcontrol.wait" => {
                Ok(Operation::OrderKernels)
            }
            "cp.async.wait_all" => Ok(Operation::AwaitCopies),
            "createpolicy.fractional.L2::evict_first.b64" => self.policy(),
            "createpolicy.range.L2::evict_last.L2::evict_first.b64" => self.range_policy(),
            "mov.b64" if self.tokens.peek() == "{" => {
                let to = self.vector(2, |body| body.register_or_sink(32))?;
                Ok(Operation::Unpack { to: [to[0], to[1]], from: self.next_source(64)? })
            }
            _ => self.typed(opcode),
        }
    }

    /// The instructions whose last suffix is any of several types.
    fn typed(&mut self, opcode: &str) -> Parsed<Operation> {
        let unknown = || format!("unknown instruction `{opcode}`");
        let (name, suffix) = opcode.rsplit_once('.').ok_or_else(unknown)?;
        let ty = Type::named(suffix).ok_or_else(unknown)?;
        if name == "ld.param" {
            return self.parameter(ty);
        }
        if let Some((verb @ ("ld" | "st"), modifiers)) = name.split_once('.')
            && ty.bits >= 8
        {
            return self.access(verb == "ld", modifiers, ty);
        }
        let Some(Definition { mut function, sizes }) = arithmetic::define(name, ty) else {
            return self.chain(name, ty)?.ok_or_else(unknown);
        };
        let to = self.register(sizes[0])?;
        let mut from = [ZERO; 3];
        for (source, &bits) in from.iter_mut().zip(&sizes[1..]) {
            self.tokens.expect(",")?;
            if opcode == "mov.b64" && self.tokens.peek() == "{" {
                let halves = self.vector(2, |body| body.source(32))?;
                (function, from) = (arithmetic::pack, [halves[0], halves[1], ZERO]);
                break;
            }
            let moves = name == "mov" || name.starts_with("cvt.");
            *source = if moves { self.movable(bits)? } else { self.source(bits)? };
        }
        let divides = matches!(name, "div" | "rem");
        Ok(Operation::Compute { function, to, bits: sizes[0], from, divides })
    }

    /// A source, a special register, or the address of a variable.
    fn movable(&mut self, bits: u32) -> Parsed<Source> {
        let name = self.tokens.peek();
        let special = SPECIAL.iter().position(|&special| special == name);
        let source = match (special, self.symbols.get(name), bits) {
            (Some(place), _, 32) => Source::Register(place as u32),
            (_, Some(&(Space::Shared, address)), 32) | (_, Some(&(Space::Global, address)), 64) => {
                self.constant(address)
            }
            (_, Some(_), _) => return Err(format!("wrong size for the address of `{name}`")),
            _ => return self.source(bits),
        };
        self.tokens.take()?;
        Ok(source)
    }

    /// The instructions that read or write the carry flag; `None` if `name` is not one.
    fn chain(&mut self, name: &str, ty: Type) -> Parsed<Option<Operation>> {
        let stem = name.strip_suffix(".cc");
        let (product, subtracts, reads_flag) = match stem.unwrap_or(name) {
            _ if !ty.is_number() => return Ok(None),
            "add" => (None, false, false),
            "addc" => (None, false, true),
            "sub" => (None, true, false),
            "subc" => (None, true, true),
            "mad.lo" => (Some("mul.lo"), false, false),
            "mad.hi" => (Some("mul.hi"), false, false),
            "madc.lo" => (Some("mul.lo"), false, true),
            "madc.hi" => (Some("mul.hi"), false, true),
            _ => return Ok(None),
        };
        let product = product.and_then(|name| arithmetic::define(name, ty)).map(|it| it.function);
        let (bits, writes_flag) = (ty.bits, stem.is_some());
        let to = self.register(bits)?;
        let a = self.next_source(bits)?;
        let b = if product.is_some() { self.next_source(bits)? } else { ZERO };
        let from = [a, b, self.next_source(bits)?];
        let chain = Chain { to, bits, from, product, subtracts, reads_flag, writes_flag };
        Ok(Some(Operation::Chain(chain)))
    }

    fn parameter(&mut self, ty: Type) -> Parsed<Operation> {
        let to = self.register(ty.bits)?;
        self.tokens.expect(",")?;
        self.tokens.expect("[")?;
        let name = self.tokens.name()?;
        self.tokens.expect("]")?;
        let mut parameters = self.kernel.parameters.iter();
        let index = parameters.position(|(other, bits)| other == name && *bits == ty.bits);
        let index = index.ok_or_else(|| format!("no parameter `{name}` of {} bits", ty.bits))?;
        Ok(Operation::Parameter { to, index })
    }

    /// A cache policy changes no result, so any value will do for one.
    fn policy(&mut self) -> Parsed<Operation> {
        let to = self.register(64)?;
        if self.tokens.accept(",") {
            self.tokens.expect("1.0")?;
        }
        let function = arithmetic::pack;
        Ok(Operation::Compute { function, to, bits: 64, from: [ZERO; 3], divides: false })
    }

    /// The address is never read, and the sizes need only be set.
    fn range_policy(&mut self) -> Parsed<Operation> {
        let to = self.register(64)?;
        self.tokens.expect(",")?;
        self.tokens.expect("[")?;
        let start = self.source(64)?;
        self.tokens.expect("]")?;
        let from = [start, self.next_source(32)?, self.next_source(32)?];
        Ok(Operation::Compute { function: arithmetic::pack, to, bits: 64, from, divides: false })
    }

    fn shuffle(&mut self, mode: Shuffle) -> Parsed<Operation> {
        let to = self.register(32)?;
        let in_range = if self.tokens.accept("|") { self.register(1)? } else { SINK };
        let from = [self.next_source(32)?, self.next_source(32)?, self.next_source(32)?];
        let kind = Collective::Shuffle { mode, to, in_range, from };
        Ok(Operation::Collective { members: self.next_source(32)?, kind })
    }

    fn vote(&mut self, mode: Vote, bits: u32) -> Parsed<Operation> {
        let kind = Collective::Vote { mode, to: self.register(bits)?, from: self.next_source(1)? };
        Ok(Operation::Collective { members: self.next_source(32)?, kind })
    }
}
