//! The IR as text, for tests, for the log and for `airlift translate --emit ir`.
//!
//! `%3` is a value, `@0` an object's address and `0x10` a constant's bits.

use super::{Body, ObjectKind, Op, Stmt, Type, Unrolling, Value};
use std::fmt::{self, Display, Formatter, Write};

impl Display for Body {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.print_code(f, &self.code, 0)
    }
}

impl Body {
    /// The objects and the ports, a line each, and then the code.
    pub fn listing(&self) -> String {
        let mut text = String::new();
        for (id, object) in self.objects() {
            let kind = match &object.kind {
                ObjectKind::Table { bytes, .. } => format!("Table {{ size: {} }}", bytes.len()),
                kind => format!("{kind:?}"),
            };
            _ = writeln!(text, "object @{} {:?}: {kind}", id.0, object.name);
        }
        for (index, port) in self.ports.iter().enumerate() {
            let direction = if port.is_output { "output" } else { "input" };
            _ = writeln!(
                text,
                "{direction} {index}: {:?}, {} x {:?}",
                port.binding, port.components, port.numeric_type
            );
        }
        text + &self.to_string()
    }

    fn print_code(&self, f: &mut Formatter<'_>, code: &[Stmt], depth: usize) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for stmt in code {
            match stmt {
                Stmt::Inst(value) => writeln!(f, "{indent}{}", self.describe(*value))?,
                Stmt::If(branch) => {
                    writeln!(f, "{indent}if {} {{", self.operand(branch.condition))?;
                    self.print_code(f, &branch.then, depth + 1)?;
                    if !branch.otherwise.is_empty() {
                        writeln!(f, "{indent}}} else {{")?;
                        self.print_code(f, &branch.otherwise, depth + 1)?;
                    }
                    writeln!(f, "{indent}}}")?;
                }
                Stmt::Loop(repeated) => {
                    let hint = match repeated.unrolling {
                        Unrolling::Free => "",
                        Unrolling::Requested => " (unroll)",
                        Unrolling::Forbidden => " (keep rolled)",
                    };
                    writeln!(f, "{indent}do{hint} {{")?;
                    self.print_code(f, &repeated.body, depth + 1)?;
                    writeln!(f, "{indent}}} while {}", self.operand(repeated.repeat))?;
                }
            }
        }
        Ok(())
    }

    /// One instruction, as a line of text.
    pub fn describe(&self, value: Value) -> String {
        let inst = &self[value];
        let result = if inst.ty == Type::Void { String::new() } else { format!("%{}: {:?} = ", value.0, inst.ty) };
        let args: String = inst.args.iter().map(|&arg| format!(" {}", self.operand(arg))).collect();
        format!("{result}{:?}{args}", inst.op)
    }

    fn operand(&self, value: Value) -> String {
        match self[value].op {
            Op::Const(bits) => format!("{bits:#x}"),
            Op::Address(object) => format!("@{}", object.0),
            op if op.is_constant() => format!("{op:?}"),
            _ => format!("%{}", value.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::ir::{Builder, ObjectKind, Type};

    #[test]
    fn nesting_shows_as_indentation() {
        let mut b = Builder::default();
        let place = b.allocate(ObjectKind::Private { size: 4 });
        b.repeat(|b| {
            let count = b.load(Type::I32, place);
            let is_small = b.ult(count, 16);
            b.if_then(is_small, |b| b.store(place, count));
            is_small
        });
        let lines = [
            "do {",
            "  %1: I32 = Load { align: 4 } @0",
            "  %3: Bool = Compare(ULt) %1 0x10",
            "  if %3 {",
            "    Store { align: 4 } @0 %1",
            "  }",
            "} while %3",
        ];
        assert_eq!(b.to_string().lines().collect::<Vec<_>>(), lines);
    }
}
