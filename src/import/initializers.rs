//! Runs the initialisers that compute constant globals from function constants.

use super::{Frame, Importer};
use crate::bitcode::{ConstantKind, Item};
use crate::error::{Cause, Result};
use crate::ir::{Builder, Cast, ObjectKind, Op, Stmt, Type, Unary, Value, Values, read_bytes, write_bytes};
use crate::limits;
use rustc_hash::FxHashMap;

impl Importer<'_> {
    pub fn run_initializers(&mut self) -> Result<()> {
        for function in self.initializers() {
            if !self.module.types.signature(self.module.functions[function].ty)?.parameters.is_empty() {
                return Err(Cause::malformed("an initialiser takes parameters"));
            }
            self.inline(function, &[])?;
        }
        let code = self.b.swap_code(Vec::new());
        let (values, variables) = (vec![0; self.b.insts.len()], vec![0; self.b.variables.len()]);
        Machine { values, variables, stack: FxHashMap::default(), steps: 0 }.run(&mut self.b, &code)?;
        // What could not be folded was appended, and has been given up on.
        self.b.code.clear();
        self.initialized = true;
        for object in &mut self.b.objects {
            if let ObjectKind::Table { ready, .. } = &mut object.kind {
                *ready = true;
            }
        }
        Ok(())
    }

    /// The functions in `llvm.global_ctors`, by rising priority.
    fn initializers(&self) -> Vec<usize> {
        let module = self.module;
        let members = |id| match module.symbol(id) {
            Some(ConstantKind::Aggregate(members)) => &members[..],
            _ => &[],
        };
        let list =
            module.globals.iter().find(|global| global.name == "llvm.global_ctors").and_then(|list| list.initializer);
        let entries = list.map_or(&[][..], members).iter().filter_map(|&entry| {
            let &[priority, function, ..] = members(entry) else { return None };
            let &ConstantKind::Function(function) = module.symbol(function)? else { return None };
            let priority = if let Some(&ConstantKind::Bits(priority)) = module.symbol(priority) { priority } else { 0 };
            Some((priority, function as usize))
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.0);
        entries.into_iter().map(|entry| entry.1).collect()
    }

    /// A number in the metadata: a literal, or the content of a global that an initialiser has computed.
    pub fn metadata_number(&mut self, item: Item) -> Result<u32> {
        let unreadable = || Cause::malformed("a number in the metadata is not one");
        let Item::Value(id) = self.module.metadata.operands(item).next().unwrap_or(item) else {
            return Err(unreadable());
        };
        let value = *self.constant(&Frame::default(), id, 0)?.first().ok_or_else(unreadable)?;
        let bits = match self.b.constant_address(value).map(|(object, offset)| (&self.b[object].kind, offset)) {
            Some((ObjectKind::Table { bytes, .. }, offset)) => read_bytes(bytes, offset, bytes.len().min(4) as u32),
            _ => self.b.as_constant(value),
        };
        bits.map(|bits| bits as u32).ok_or_else(unreadable)
    }
}

/// Interprets IR with the constant folder. Pointers are made-up addresses.
struct Machine {
    values: Vec<u64>,
    variables: Vec<u64>,
    /// The bytes of private objects, by address.
    stack: FxHashMap<u64, u8>,
    steps: u64,
}

impl Machine {
    fn run(&mut self, b: &mut Builder, code: &[Stmt]) -> Result<()> {
        self.steps += code.len() as u64 + 1;
        limits::INITIALIZER_STEPS.check(self.steps)?;
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.values[value.index()] = self.execute(b, value)?,
                Stmt::If(branch) => {
                    self.run(b, if self.bits(b, branch.condition) != 0 { &branch.then } else { &branch.otherwise })?
                }
                Stmt::Loop(repeated) => loop {
                    self.run(b, &repeated.body)?;
                    if self.bits(b, repeated.repeat) == 0 {
                        break;
                    }
                },
            }
        }
        Ok(())
    }

    fn bits(&self, b: &Builder, value: Value) -> u64 {
        match b[value].op {
            Op::Const(bits) => bits,
            Op::Address(object) => object.address(),
            _ => self.values[value.index()],
        }
    }

    fn execute(&mut self, b: &mut Builder, value: Value) -> Result<u64> {
        let inst = b[value].clone();
        let arg = |index: usize| self.bits(b, inst.args[index]);
        let as_number = |ty| if ty == Type::Pointer { Type::I64 } else { ty };
        Ok(match inst.op {
            Op::Get(variable) => self.variables[variable.index()],
            Op::Set(variable) => {
                self.variables[variable.index()] = arg(0);
                0
            }
            Op::InSpace(_) | Op::Cast(Cast::Bits) | Op::Unary(Unary::Opaque) => arg(0),
            Op::Offset { stride } => {
                arg(0).wrapping_add((b.ty(inst.args[1]).signed(arg(1)) as u64).wrapping_mul(stride))
            }
            Op::Load { .. } => self.load(b, arg(0), inst.ty.bytes()),
            Op::Store { .. } => {
                let (address, bits, ty) = (arg(0), arg(1), b.ty(inst.args[1]));
                self.store(b, address, ty, bits);
                0
            }
            op if op.is_arithmetic() => {
                let constant = |&arg: &Value| {
                    let (ty, bits) = (as_number(b.ty(arg)), self.bits(b, arg));
                    b.constant(ty, bits)
                };
                let args: Values = inst.args.iter().map(constant).collect();
                b.fast = inst.fast;
                let result = b.emit(op, as_number(inst.ty), &args);
                // What does not fold, such as a division by zero, has no dependable value.
                b.as_constant(result).unwrap_or(0)
            }
            _ => return Err(Cause::unsupported("an initialiser that needs a running GPU")),
        })
    }

    fn load(&self, b: &Builder, address: u64, size: u32) -> u64 {
        match b.locate(address).map(|(object, offset)| (&b[object].kind, offset)) {
            Some((ObjectKind::Table { bytes, .. }, offset)) => read_bytes(bytes, offset, size).unwrap_or(0),
            _ => (0..size.into()).rev().fold(0, |bits, byte| {
                bits << 8 | u64::from(*self.stack.get(&address.wrapping_add(byte)).unwrap_or(&0))
            }),
        }
    }

    fn store(&mut self, b: &mut Builder, address: u64, ty: Type, bits: u64) {
        if let Some((pointee, _)) = b.locate(bits).filter(|_| ty == Type::Pointer) {
            b.objects[pointee.index()].in_table = true;
        }
        match b.locate(address).map(|(object, offset)| (&mut b.objects[object.index()].kind, offset)) {
            Some((ObjectKind::Table { bytes, .. }, offset)) => _ = write_bytes(bytes, offset, ty.bytes(), bits),
            _ => {
                self.stack.extend((0..ty.bytes().into()).map(|byte| address.wrapping_add(byte)).zip(bits.to_le_bytes()))
            }
        }
    }
}
