//! A kernel's statements and the names they use: registers, labels and constants.

use std::collections::HashMap;

use super::tokens::{Parsed, Tokens, identifier};
use super::{Symbols, word_size};
use crate::program::{Instruction, Kernel, Operation, Register, SINK, SPECIAL, Source};

pub(super) struct Body<'a, 'b> {
    pub tokens: &'b mut Tokens<'a>,
    pub symbols: &'b Symbols<'a>,
    pub kernel: Kernel,
    /// Each declared register's size and, once it is used, its place in the file.
    registers: HashMap<String, (u32, Option<Register>)>,
    constants: HashMap<u64, u32>,
    labels: HashMap<&'a str, usize>,
    /// Each branch's place in the code, and its label.
    pub branches: Vec<(usize, &'a str)>,
}

impl<'a, 'b> Body<'a, 'b> {
    /// Reads the statements of `kernel`, up to its closing brace.
    pub fn parse(
        mut kernel: Kernel,
        tokens: &'b mut Tokens<'a>,
        symbols: &'b Symbols<'a>,
    ) -> Parsed<Kernel> {
        let reserved = SPECIAL.into_iter().chain(["the carry flag", "the borrow flag", "_"]);
        kernel.registers = reserved.map(str::to_owned).collect();
        let (registers, constants, labels, branches) = Default::default();
        let mut body = Self { tokens, symbols, kernel, registers, constants, labels, branches };
        body.constant(0);
        while !body.tokens.accept("}") {
            body.statement()?;
        }
        let line = body.tokens.line;
        body.kernel.code.push(Instruction { line, guard: None, operation: Operation::Exit });
        body.link()
    }

    fn statement(&mut self) -> Parsed<()> {
        let mut guard = None;
        if self.tokens.accept("@") {
            let negated = self.tokens.accept("!");
            guard = Some((self.register(1)?, negated));
        }
        let word = self.tokens.take()?;
        let line = self.tokens.line;
        match word {
            ".reg" if guard.is_none() => self.declare()?,
            ".pragma" if self.tokens.peek().starts_with('"') => _ = self.tokens.take()?,
            _ if word.starts_with('.') => return Err(format!("unknown directive `{word}`")),
            _ if guard.is_none() && self.tokens.accept(":") => {
                return match self.labels.insert(identifier(word)?, self.kernel.code.len()) {
                    Some(_) => Err(format!("`{word}` is declared twice")),
                    None => Ok(()),
                };
            }
            _ => {
                let operation = self.decode(word)?;
                self.kernel.code.push(Instruction { line, guard, operation });
            }
        }
        self.tokens.expect(";")
    }

    fn declare(&mut self) -> Parsed<()> {
        let bits = if self.tokens.accept(".pred") { 1 } else { word_size(self.tokens.take()?)? };
        let names = self.tokens.list(|tokens| {
            let name = tokens.name()?;
            if !tokens.accept("<") {
                return Ok(vec![name.to_owned()]);
            }
            let count = tokens.integer(20)?;
            tokens.expect(">")?;
            Ok((0..count).map(|index| format!("{name}{index}")).collect())
        })?;
        for name in names.into_iter().flatten() {
            if self.registers.contains_key(&name) {
                return Err(format!("`{name}` is declared twice"));
            }
            self.registers.insert(name, (bits, None));
        }
        Ok(())
    }

    /// Points each branch at its label.
    fn link(mut self) -> Parsed<Kernel> {
        for (place, label) in self.branches {
            let instruction = &mut self.kernel.code[place];
            let Some(&found) = self.labels.get(label) else {
                self.tokens.line = instruction.line;
                return Err(format!("undeclared label `{label}`"));
            };
            if let Operation::Branch { target, .. } = &mut instruction.operation {
                *target = found;
            }
        }
        Ok(self.kernel)
    }

    /// The size of the register that comes next, if one does.
    pub fn next_size(&self) -> Option<u32> {
        self.registers.get(self.tokens.peek()).map(|register| register.0)
    }

    /// A declared register of `bits` bits.
    pub fn register(&mut self, bits: u32) -> Parsed<Register> {
        let name = self.tokens.take()?;
        match self.registers.get_mut(name) {
            Some((size, place)) if *size == bits => Ok(*place.get_or_insert_with(|| {
                self.kernel.registers.push(name.to_owned());
                self.kernel.registers.len() - 1
            })),
            Some((size, _)) => Err(format!("wrong size: `{name}` has {size} bits, not {bits}")),
            None if SPECIAL.contains(&name) => Err(format!("only a 32-bit mov can read `{name}`")),
            None => Err(format!("undeclared register `{name}`")),
        }
    }

    /// A register, or `_`.
    pub fn register_or_sink(&mut self, bits: u32) -> Parsed<Register> {
        if self.tokens.accept("_") { Ok(SINK) } else { self.register(bits) }
    }

    /// A register or an immediate.
    pub fn source(&mut self, bits: u32) -> Parsed<Source> {
        if self.tokens.at_integer() {
            let value = self.tokens.integer(bits)?;
            return Ok(self.constant(value));
        }
        Ok(Source::Register(self.register(bits)? as u32))
    }

    /// A comma, then a register or an immediate.
    pub fn next_source(&mut self, bits: u32) -> Parsed<Source> {
        self.tokens.expect(",")?;
        self.source(bits)
    }

    /// `count` items in braces; a single one needs none.
    pub fn vector<T>(
        &mut self,
        count: u8,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        if count == 1 && self.tokens.peek() != "{" {
            return Ok(vec![item(self)?]);
        }
        let mut items = Vec::new();
        for index in 0..count {
            self.tokens.expect(if index == 0 { "{" } else { "," })?;
            items.push(item(self)?);
        }
        self.tokens.expect("}")?;
        Ok(items)
    }

    pub fn constant(&mut self, value: u64) -> Source {
        Source::Constant(*self.constants.entry(value).or_insert_with(|| {
            self.kernel.constants.push([value; 32]);
            self.kernel.constants.len() as u32 - 1
        }))
    }
}
