//! Functions as text.

use std::{collections::HashMap, fmt::Write};

use super::{
    Function, Linkage,
    function::Statement,
    value::{Argument, Operand},
};
use crate::Arch;

/// A whole module, with `header` as its opening comment.
pub(crate) fn module(header: &str, arch: Arch, functions: &[Function]) -> String {
    let mut lines: Vec<String> =
        header.lines().map(|line| format!("// {line}").trim_end().into()).collect();
    lines.push(format!("\n.version {}\n.target {arch}\n.address_size 64", arch.ptx_version()));
    if functions.iter().any(|function| function.uses_shared_memory) {
        lines.push("\n.extern .shared .align 16 .b8 shared_memory[];".into());
    }
    for function in functions {
        function.print_table(&mut lines);
        function.print(&mut lines);
    }
    lines.join("\n") + "\n"
}

impl Function {
    fn print_table(&self, lines: &mut Vec<String>) {
        let length: usize = self.table.iter().map(|row| row.1.len()).sum();
        if length == 0 {
            return;
        }
        lines.push(format!("\n.global .align 16 .u64 {}_table[{length}] = {{", self.name));
        for (index, (description, words)) in self.table.iter().enumerate() {
            let words: Vec<_> = words.iter().map(|word| format!("{word:#018x}")).collect();
            let comma = if index + 1 < self.table.len() { "," } else { "" };
            lines.push(format!("    // {description}\n    {}{comma}", words.join(", ")));
        }
        lines.push("};".into());
    }

    fn print(&self, lines: &mut Vec<String>) {
        let parameters: Vec<_> = self
            .parameters
            .iter()
            .map(|(kind, name)| format!("    .param .{kind} {name}"))
            .collect();
        let (kind, mut limits) = match self.linkage {
            Linkage::Entry { threads } => ("entry", format!("\n.maxntid {threads}, 1, 1")),
            Linkage::Callable => ("func", String::new()),
        };
        limits.extend(self.enough_blocks.map(|blocks| format!("\n.minnctapersm {blocks}")));
        let parameters = parameters.join(",\n");
        lines.push(format!("\n.visible .{kind} {}(\n{parameters}\n){limits}\n{{", self.name));
        let names = self.declare_registers(lines);
        lines.push(String::new());
        for statement in &self.statements {
            lines.push(match statement {
                Statement::Label(label) => format!("{label}:"),
                Statement::Comment(text) => format!("\n    // {text}"),
                Statement::Instruction { guard, opcode, arguments } => {
                    let mut line = String::from("    ");
                    if let Some((condition, wanted)) = guard {
                        let _ = write!(
                            line,
                            "@{}{} ",
                            if *wanted { "" } else { "!" },
                            names[condition.0]
                        );
                    }
                    let arguments: Vec<_> = arguments.iter().map(|x| spell(x, &names)).collect();
                    format!("{line}{opcode} {}", arguments.join(", ")).trim_end().to_owned() + ";"
                }
            });
        }
        lines.push("    ret;\n}".into());
    }

    /// Returns the name of each register. Unnamed ones are numbered by size: %p0, %r0, %d0.
    fn declare_registers(&self, lines: &mut Vec<String>) -> Vec<String> {
        let mut names = vec![String::new(); self.registers.len()];
        let mut repeats: HashMap<&str, usize> = HashMap::new();
        for (bits, prefix) in [("pred", "p"), ("b32", "r"), ("b64", "d")] {
            let (mut unnamed, mut named) = (0, Vec::new());
            for (register, out) in self.registers.iter().zip(&mut names) {
                if register.bits != bits {
                    continue;
                }
                let Some(name) = &register.name else {
                    *out = format!("%{prefix}{unnamed}");
                    unnamed += 1;
                    continue;
                };
                let count = repeats.entry(name).and_modify(|count| *count += 1).or_insert(1);
                *out = if *count == 1 { format!("%{name}") } else { format!("%{name}_{count}") };
                named.push(out.clone());
            }
            if unnamed > 0 {
                lines.push(format!("    .reg .{bits} %{prefix}<{unnamed}>;"));
            }
            lines
                .extend(named.chunks(6).map(|run| format!("    .reg .{bits} {};", run.join(", "))));
        }
        names
    }
}

fn spell(argument: &Argument, names: &[String]) -> String {
    match *argument {
        Argument::Plain(Operand::Register(index)) => names[index].clone(),
        Argument::Plain(Operand::Constant(large @ 65535..)) => format!("{large:#x}"),
        Argument::Plain(Operand::Constant(constant)) => constant.to_string(),
        Argument::Vector(ref run) => {
            format!("{{{}}}", run.iter().map(|&at| &*names[at]).collect::<Vec<_>>().join(", "))
        }
        Argument::Address(base, 0) => format!("[{}]", names[base]),
        Argument::Address(base, offset) => format!("[{}+{offset}]", names[base]),
        Argument::Text(ref text) => text.clone(),
    }
}
