//! A function under construction: its parameters, registers, statements and constant table.

use std::marker::PhantomData;

use super::value::{Argument, Integer, Pred, Reg, Type, U32, U64, Value};

#[derive(Clone, Copy)]
pub(crate) enum Linkage {
    /// A kernel, for blocks of at most this many threads.
    Entry { threads: u32 },
    /// A function that device code calls.
    Callable,
}

pub(super) enum Statement {
    Instruction { guard: Option<(Reg<Pred>, bool)>, opcode: String, arguments: Vec<Argument> },
    Label(String),
    Comment(String),
}

pub(super) struct Register {
    pub bits: &'static str,
    pub name: Option<String>,
}

pub(crate) struct Function {
    pub(super) name: &'static str,
    pub(super) linkage: Linkage,
    pub(super) parameters: Vec<(&'static str, &'static str)>,
    pub(super) registers: Vec<Register>,
    pub(super) statements: Vec<Statement>,
    /// Rows of constants in global memory, each with a description.
    pub(super) table: Vec<(String, Vec<u64>)>,
    pub(super) uses_shared_memory: bool,
    pub(super) enough_blocks: Option<u32>,
    pub(super) guard: Option<(Reg<Pred>, bool)>,
    pub(super) labels: Vec<&'static str>,
}

impl Function {
    pub fn new(name: &'static str, linkage: Linkage) -> Self {
        Self {
            name,
            linkage,
            parameters: Vec::new(),
            registers: Vec::new(),
            statements: Vec::new(),
            table: Vec::new(),
            uses_shared_memory: false,
            enough_blocks: None,
            guard: None,
            labels: Vec::new(),
        }
    }

    /// Lets the assembler use all the registers that leave room for so many resident blocks.
    pub fn settle_for_blocks(&mut self, blocks: u32) {
        self.enough_blocks = Some(blocks);
    }

    /// Opens a phase.
    pub fn comment(&mut self, text: impl Into<String>) {
        self.statements.push(Statement::Comment(text.into()));
    }

    /// Names a register in the text. A number is added where a name repeats.
    pub fn name<T>(&mut self, name: impl Into<String>, register: Reg<T>) -> Reg<T> {
        self.registers[register.0].name = Some(name.into());
        register
    }

    /// A register that is assigned again later.
    pub fn variable<T: Integer>(&mut self, name: &str, first: impl Into<Value<T>>) -> Reg<T> {
        let register = self.compute(format!("mov.{}", T::NAME), [first.into().into()]);
        self.name(name, register)
    }

    pub fn assign<T: Integer>(&mut self, variable: Reg<T>, value: impl Into<Value<T>>) {
        self.emit(format!("mov.{}", T::NAME), [variable.into(), value.into().into()]);
    }

    /// Declares the next parameter, and loads it.
    pub fn parameter<T: Integer>(&mut self, name: &'static str) -> Reg<T> {
        self.parameters.push((T::NAME, name));
        let address = Argument::Text(format!("[{name}]"));
        let register = self.compute(format!("ld.param.{}", T::NAME), [address]);
        self.name(name, register)
    }

    /// A parameter that points to global memory.
    pub fn pointer(&mut self, name: &'static str) -> Reg<U64> {
        let pointer = self.parameter(name);
        self.emit("cvta.to.global.u64", [pointer.into(), pointer.into()]);
        pointer
    }

    /// A special register, such as `tid.x`.
    pub fn special(&mut self, name: &str) -> Reg<U32> {
        self.compute("mov.u32", [Argument::Text(format!("%{name}"))])
    }

    /// The address of the block's dynamic shared memory.
    pub fn shared_memory(&mut self) -> Reg<U32> {
        self.uses_shared_memory = true;
        self.compute("mov.u32", [Argument::Text("shared_memory".into())])
    }

    pub fn table_address(&mut self) -> Reg<U64> {
        self.compute("mov.u64", [Argument::Text(format!("{}_table", self.name))])
    }

    /// The byte offset of a row of the table, which is added unless it is there.
    pub fn table_row(&mut self, description: String, words: Vec<u64>) -> u32 {
        let before = self.table.iter().take_while(|row| row.1 != words);
        let (index, offset) = before.fold((0, 0), |(index, at), row| (index + 1, at + row.1.len()));
        if index == self.table.len() {
            self.table.push((description, words));
        }
        8 * offset as u32
    }

    pub(super) fn register<T: Type>(&mut self) -> Reg<T> {
        self.registers.push(Register { bits: T::BITS, name: None });
        Reg(self.registers.len() - 1, PhantomData)
    }

    pub(super) fn emit(
        &mut self,
        opcode: impl Into<String>,
        arguments: impl IntoIterator<Item = Argument>,
    ) {
        let (opcode, arguments) = (opcode.into(), arguments.into_iter().collect());
        self.statements.push(Statement::Instruction { guard: self.guard, opcode, arguments });
    }

    /// Emits an instruction whose result is a new register.
    pub(super) fn compute<T: Type>(
        &mut self,
        opcode: impl Into<String>,
        sources: impl IntoIterator<Item = Argument>,
    ) -> Reg<T> {
        let result = self.register();
        self.emit(opcode, [result.into()].into_iter().chain(sources));
        result
    }
}
