//! Interprets the IR of a module's initialisers.
//!
//! Code goes in, and its stores come out as changes to the builder's tables. Every value is 64 bits, and a pointer is
//! the made-up address of an object plus an offset. Arithmetic is left to the constant folder, so that an initialiser
//! computes just what the same code would fold to in a shader.

use crate::error::{Cause, Result};
use crate::ir::{Builder, Cast, Code, Inst, ObjectKind, Op, Stmt, Type, Unary, Value, Values, read_bytes, write_bytes};
use crate::limits;
use rustc_hash::FxHashMap;

/// Runs `code`, whose instructions are in `b`.
pub(super) fn run(b: &mut Builder, code: &[Stmt]) -> Result<()> {
    let outer_code = b.swap_code(Code::new());
    let values = vec![0; b.insts.len()];
    let variables = vec![0; b.variables.len()];
    Interpreter { b, values, variables, private_memory: FxHashMap::default(), steps: 0 }.run(code)?;
    // This drops what the folder could not compute, and so has appended.
    b.swap_code(outer_code);
    Ok(())
}

struct Interpreter<'a> {
    b: &'a mut Builder,
    /// The latest result of each instruction.
    values: Vec<u64>,
    variables: Vec<u64>,
    /// The bytes of all objects but tables, by address. Those that were never stored to are zero.
    private_memory: FxHashMap<u64, u8>,
    steps: u64,
}

impl Interpreter<'_> {
    fn run(&mut self, code: &[Stmt]) -> Result<()> {
        // An empty loop must count too.
        self.steps += code.len() as u64 + 1;
        limits::INITIALIZER_STEPS.check(self.steps)?;
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.execute(value)?,
                Stmt::If(branch) if self.is_true(branch.condition) => self.run(&branch.then)?,
                Stmt::If(branch) => self.run(&branch.otherwise)?,
                Stmt::Loop(repeated) => {
                    self.run(&repeated.body)?;
                    while self.is_true(repeated.repeat) {
                        self.run(&repeated.body)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn bits(&self, value: Value) -> u64 {
        match self.b[value].op {
            Op::Const(bits) => bits,
            Op::Address(object) => object.address(),
            _ => self.values[value.index()],
        }
    }

    fn is_true(&self, condition: Value) -> bool {
        self.bits(condition) != 0
    }

    fn execute(&mut self, value: Value) -> Result<()> {
        let inst = self.b[value].clone();
        let result = match (inst.op, &inst.args[..]) {
            (Op::Set(variable), &[new]) => {
                self.variables[variable.index()] = self.bits(new);
                return Ok(());
            }
            (Op::Store { .. }, &[pointer, stored]) => {
                self.store(self.bits(pointer), self.b.ty(stored), self.bits(stored));
                return Ok(());
            }
            (Op::Get(variable), _) => self.variables[variable.index()],
            (Op::Load { .. }, &[pointer]) => self.load(self.bits(pointer), inst.ty),
            (Op::Offset { stride }, &[pointer, index]) => {
                let index = self.b.ty(index).signed(self.bits(index)) as u64;
                self.bits(pointer).wrapping_add(index.wrapping_mul(stride))
            }
            (Op::InSpace(_) | Op::Cast(Cast::Bits) | Op::Unary(Unary::Opaque), &[operand]) => self.bits(operand),
            (op, _) if op.is_arithmetic() => self.fold(&inst),
            _ => return Err(Cause::unsupported("an initialiser that needs a running GPU")),
        };
        self.values[value.index()] = result;
        Ok(())
    }

    /// Builds `inst` again with constants for its operands, and gives what that folds to.
    fn fold(&mut self, inst: &Inst) -> u64 {
        let mut operands = Values::new();
        for &operand in &inst.args {
            let ty = pointer_as_integer(self.b.ty(operand));
            let bits = self.bits(operand);
            operands.push(self.b.constant(ty, bits));
        }
        self.b.fast = inst.fast;
        let result = self.b.emit(inst.op, pointer_as_integer(inst.ty), &operands);
        // What does not fold, such as a division by zero, has no dependable value.
        self.b.as_constant(result).unwrap_or(0)
    }

    fn load(&self, address: u64, ty: Type) -> u64 {
        if let Some((object, offset)) = self.b.locate(address)
            && let ObjectKind::Table { bytes, .. } = &self.b[object].kind
        {
            return read_bytes(bytes, offset, ty.bytes()).unwrap_or(0);
        }
        let mut bytes = [0; size_of::<u64>()];
        for (offset, byte) in (0..ty.bytes().into()).zip(&mut bytes) {
            *byte = self.private_memory.get(&address.wrapping_add(offset)).copied().unwrap_or(0);
        }
        u64::from_le_bytes(bytes)
    }

    fn store(&mut self, address: u64, ty: Type, bits: u64) {
        if ty == Type::Pointer
            && let Some((pointee, _)) = self.b.locate(bits)
        {
            self.b.objects[pointee.index()].in_table = true;
        }
        if let Some((object, offset)) = self.b.locate(address)
            && let ObjectKind::Table { bytes, .. } = &mut self.b.objects[object.index()].kind
        {
            // A store out of bounds is dropped.
            let _ = write_bytes(bytes, offset, ty.bytes(), bits);
            return;
        }
        for (offset, byte) in (0..ty.bytes().into()).zip(bits.to_le_bytes()) {
            self.private_memory.insert(address.wrapping_add(offset), byte);
        }
    }
}

/// The folder does not compute with pointers, and here they are plain numbers.
fn pointer_as_integer(ty: Type) -> Type {
    if ty == Type::Pointer { Type::I64 } else { ty }
}
