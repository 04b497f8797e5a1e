//! Structured control flow.

use super::{Compare, Function, Pred, Reg, U32, Value, function::Statement, value::Argument};
use crate::Arch;

impl Function {
    /// Predicates the instructions of `body`, without a branch. Guards do not nest.
    pub fn guarded(&mut self, condition: Reg<Pred>, body: impl FnOnce(&mut Self)) {
        assert!(self.guard.replace((condition, true)).is_none());
        body(self);
        self.guard = None;
    }

    /// Branches around `body` unless `condition` holds.
    pub fn when(&mut self, name: &'static str, condition: Reg<Pred>, body: impl FnOnce(&mut Self)) {
        let end = self.label(name) + "_done";
        self.branch(Some((condition, false)), &end);
        body(self);
        self.statements.push(Statement::Label(end));
    }

    pub fn repeat_while(
        &mut self,
        name: &'static str,
        condition: impl FnOnce(&mut Self) -> Reg<Pred>,
        body: impl FnOnce(&mut Self),
    ) {
        let start = self.label(name);
        let end = format!("{start}_done");
        self.statements.push(Statement::Label(start.clone()));
        let condition = condition(self);
        self.branch(Some((condition, false)), &end);
        body(self);
        self.branch(None, &start);
        self.statements.push(Statement::Label(end));
    }

    /// Runs `body` for `first`, `first + step`, ... below `end`. `end + step` must fit 32 bits.
    pub fn for_range(
        &mut self,
        name: &'static str,
        (first, end, step): (Value<U32>, Value<U32>, Value<U32>),
        body: impl FnOnce(&mut Self, Reg<U32>),
    ) {
        let index = self.variable(name, first);
        let condition = |f: &mut Self| f.compare(index, Compare::Less, end);
        self.repeat_while(name, condition, |f| {
            body(f, index);
            f.increase(index, step);
        });
    }

    /// At the top of a loop's body: tells the assembler not to unroll it.
    pub fn keep_rolled(&mut self) {
        self.emit(".pragma", [Argument::Text("\"nounroll\"".into())]);
    }

    /// Lets a kernel that is launched early after this one take each multiprocessor that falls idle.
    pub fn admit_next_kernel(&mut self, arch: Arch) {
        if arch.overlaps_kernels() {
            self.comment(
                "The next kernel may start, if it is launched to wait for this one itself.",
            );
            self.emit("griddepcontrol.launch_dependents", []);
        }
    }

    /// In a kernel that may be launched early: waits for the one before, and for its stores.
    ///
    /// What that one writes must not be read as read-only memory, even afterwards.
    pub fn await_previous_kernel(&mut self, arch: Arch) {
        if arch.overlaps_kernels() {
            self.emit("griddepcontrol.wait", []);
        }
    }

    fn label(&mut self, name: &'static str) -> String {
        self.labels.push(name);
        match self.labels.iter().filter(|&&label| label == name).count() {
            1 => format!("${name}"),
            count => format!("${name}_{count}"),
        }
    }

    fn branch(&mut self, guard: Option<(Reg<Pred>, bool)>, label: &str) {
        let (opcode, arguments) = ("bra".into(), vec![Argument::Text(label.into())]);
        self.statements.push(Statement::Instruction { guard, opcode, arguments });
    }
}
