//! Appends code to a [`Body`], folding as it goes.
//!
//! Whoever builds an operation gets back a value that computes it, which may be an older one or a constant. So code
//! that function constants turn off is never built, and no pass has to fold again what it has made. Constants are
//! interned: equal ones are the same [`Value`].

use super::{
    Body, Code, If, Inst, Loop, Op, Stmt, Stmts, Type, Unrolling, Value, Values, Variable, VariableInfo, copy_values,
};
use crate::fold;
use rustc_hash::FxHashMap;
use std::mem;
use std::ops::{Deref, DerefMut};

/// How many constants a usual function has.
const USUAL_CONSTANTS: usize = 100;
/// Few lists of statements are longer.
const USUAL_STATEMENTS: usize = 60;

#[derive(Default)]
pub struct Builder {
    /// Its `code` is the list that is being appended to.
    body: Body,
    /// Each [`Op::Const`], by its bits. They are asked for so often that they have a map with a simpler key.
    numbers: FxHashMap<(u64, Type), Value>,
    other_constants: FxHashMap<(Op, Type), Value>,
    /// Empty lists with room. Nested code is built in one of these, so that its own list need not grow step by step.
    scratch_lists: Vec<Code>,
    /// Whether the driver may reorder and fuse the float operations built from now on.
    pub fast: bool,
    /// Whether the target computes [`Op::Fma`] with one rounding, as folding does.
    pub fuses: bool,
    /// Whether it does so at least for `F32` without fast-math flags, if perhaps slowly.
    pub fuses_on_request: bool,
    /// Whether the target rounds its quotients correctly.
    pub divides_exactly: bool,
}

impl Deref for Builder {
    type Target = Body;

    fn deref(&self) -> &Body {
        &self.body
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Body {
        &mut self.body
    }
}

impl Builder {
    /// With room for `instructions`, and for the constants of a usual function.
    pub fn with_capacity(instructions: usize) -> Self {
        let mut b = Self::default();
        b.body.insts.reserve(instructions);
        b.numbers.reserve(USUAL_CONSTANTS);
        b
    }

    pub fn finish(self) -> Body {
        self.body
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    /// The value of `op` on `args`: a simpler one if folding finds it, else a new instruction.
    #[inline(always)]
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        if op.is_constant() {
            return self.intern(op, ty);
        }
        match self.fold(op, ty, args) {
            Some(simpler) => simpler,
            None => self.append(op, ty, args),
        }
    }

    /// As [`Self::emit`], for an instruction that has been taken out of the code. It is used again if it does not fold.
    pub fn emit_again(&mut self, value: Value) -> Value {
        if let Some(simpler) = self.fold_again(value) {
            return simpler;
        }
        self.push_inst(value);
        value
    }

    /// A simpler value for the instruction `value`, now that its operands have changed.
    pub fn fold_again(&mut self, value: Value) -> Option<Value> {
        let Inst { op, ty, args, .. } = self[value].clone();
        self.fold(op, ty, &args)
    }

    #[inline(always)]
    fn fold(&mut self, op: Op, ty: Type, args: &[Value]) -> Option<Value> {
        match op {
            Op::Offset { stride } => self.fold_offset(args[0], args[1], stride),
            Op::InSpace(_) => self.fold_in_space(args[0]),
            Op::Load { .. } => self.fold_load(ty, args[0]),
            Op::Extract(index) if matches!(self[args[0]].op, Op::MakeTuple) => {
                Some(self[args[0]].args[usize::from(index)])
            }
            _ => fold::fold(self, op, ty, args),
        }
    }

    /// An instruction with no result.
    pub fn effect(&mut self, op: Op, args: &[Value]) -> Value {
        self.append(op, Type::Void, args)
    }

    /// A new instruction, as it is.
    pub fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.define(op, ty, args);
        self.push_inst(value);
        value
    }

    /// Appends an instruction that exists.
    #[inline(always)]
    pub fn push_inst(&mut self, value: Value) {
        let code = &mut self.body.code;
        // Once there is known to be room, `push` writes in place. Otherwise the processor stalls on a copy.
        while code.len() == code.capacity() {
            code.reserve(1);
        }
        code.push(Stmt::Inst(value));
    }

    #[inline]
    fn define(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = Value(self.body.insts.len() as u32);
        self.body.insts.push(Inst { op, ty, fast: self.fast, args: copy_values(args) });
        value
    }

    fn intern(&mut self, op: Op, ty: Type) -> Value {
        if let Op::Const(bits) = op {
            return self.constant(ty, bits);
        }
        if let Some(&value) = self.other_constants.get(&(op, ty)) {
            return value;
        }
        let value = self.define(op, ty, &[]);
        self.other_constants.insert((op, ty), value);
        value
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & ty.mask();
        match self.numbers.get(&(bits, ty)) {
            Some(&value) => value,
            None => self.define_number(ty, bits),
        }
    }

    #[cold]
    fn define_number(&mut self, ty: Type, bits: u64) -> Value {
        let value = self.define(Op::Const(bits), ty, &[]);
        self.numbers.insert((bits, ty), value);
        value
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.intern(Op::Poison, ty)
    }

    /// A variable that carries a value across one join, or around one loop.
    pub fn variable(&mut self, ty: Type) -> Variable {
        self.declare(VariableInfo { ty, is_memory: false })
    }

    pub fn declare(&mut self, info: VariableInfo) -> Variable {
        let variable = Variable(self.body.variables.len() as u32);
        self.body.variables.push(info);
        variable
    }

    pub fn get(&mut self, variable: Variable) -> Value {
        let ty = self.body.variables[variable.index()].ty;
        self.append(Op::Get(variable), ty, &[])
    }

    pub fn set(&mut self, variable: Variable, value: Value) {
        self.append(Op::Set(variable), Type::Void, &[value]);
    }

    /// Continues in `code`, and returns the list that was being appended to.
    pub fn swap_code(&mut self, code: Code) -> Code {
        mem::replace(&mut self.body.code, code)
    }

    /// Continues in an empty list, and returns the one that was being appended to.
    pub fn open_list(&mut self) -> Code {
        let scratch = self.scratch_lists.pop().unwrap_or_else(|| Code::with_capacity(USUAL_STATEMENTS));
        self.swap_code(scratch)
    }

    /// Moves all that was appended since [`Self::open_list`] to the end of `code`, and continues in `outer`.
    pub fn close_list(&mut self, outer: Code, code: &mut Code) {
        let mut scratch = self.swap_code(outer);
        code.append(&mut scratch);
        self.scratch_lists.push(scratch);
    }

    /// Collects what `build` emits instead of appending it.
    pub fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Code, T) {
        let outer = self.open_list();
        let result = build(self);
        let mut inner = Code::new();
        self.close_list(outer, &mut inner);
        (inner, result)
    }

    /// Replaces `code` by its new form, which `build` emits.
    pub fn rebuild<T>(&mut self, code: &mut Code, build: impl FnOnce(&mut Self, Stmts) -> T) -> T {
        let outer = self.open_list();
        let result = build(self, code.drain(..));
        self.close_list(outer, code);
        result
    }

    /// Replaces all the code by its new form, which `build` emits.
    pub fn rebuild_all<T>(&mut self, build: impl FnOnce(&mut Self, Stmts) -> T) -> T {
        let mut code = self.open_list();
        let result = build(self, code.drain(..));
        self.scratch_lists.push(code);
        result
    }

    /// Replaces each side of the branch `stmt`, or the body of that loop, by its new form, which `build` emits.
    pub fn rebuild_within(&mut self, stmt: &mut Stmt, mut build: impl FnMut(&mut Self, Stmts)) {
        let mut replace = |code: &mut Code| self.rebuild(code, &mut build);
        match stmt {
            Stmt::Inst(_) => {}
            Stmt::If(branch) => {
                replace(&mut branch.then);
                replace(&mut branch.otherwise);
            }
            Stmt::Loop(repeated) => replace(&mut repeated.body),
        }
    }

    pub fn extend(&mut self, mut code: Code) {
        self.body.code.append(&mut code);
    }

    /// Appends a branch, or only the side that a constant condition takes.
    pub fn push_if(&mut self, condition: Value, then: Code, otherwise: Code) {
        match self.as_constant(condition) {
            Some(0) => self.extend(otherwise),
            Some(_) => self.extend(then),
            None if then.is_empty() && otherwise.is_empty() => {}
            None => self.body.code.push(Stmt::If(Box::new(If { condition, then, otherwise }))),
        }
    }

    /// Appends a loop, or only its body if it never repeats.
    pub fn push_loop(&mut self, body: Code, repeat: Value) {
        self.push_hinted_loop(body, repeat, Unrolling::Free);
    }

    pub fn push_hinted_loop(&mut self, body: Code, repeat: Value, unrolling: Unrolling) {
        match self.as_constant(repeat) {
            Some(0) => self.extend(body),
            _ => self.body.code.push(Stmt::Loop(Box::new(Loop { body, repeat, unrolling }))),
        }
    }

    /// Runs what `then` emits where `condition` holds.
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        let (then, ()) = self.nested(then);
        self.push_if(condition, then, Code::new());
    }

    /// The results of `then` where `condition` holds, and `otherwise` elsewhere. Only those threads run `then`.
    pub fn if_else(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Values, otherwise: &[Value]) -> Values {
        match self.as_constant(condition) {
            Some(0) => return otherwise.into(),
            Some(_) => return then(self),
            None => {}
        }
        let results: Vec<Variable> = otherwise.iter().map(|&value| self.variable_from(value)).collect();
        self.if_then(condition, |b| {
            for (&result, value) in results.iter().zip(then(b)) {
                b.set(result, value);
            }
        });
        results.iter().map(|&result| self.get(result)).collect()
    }

    /// A variable that starts as `value`.
    pub fn variable_from(&mut self, value: Value) -> Variable {
        let variable = self.variable(self.ty(value));
        self.set(variable, value);
        variable
    }

    /// Runs `body` with each `I32` from `start` up to `end`, `step` apart.
    pub fn for_range(&mut self, start: Value, end: Value, step: Value, body: impl FnOnce(&mut Self, Value)) {
        let is_not_empty = self.ult(start, end);
        self.if_then(is_not_empty, |b| {
            let counter = b.variable_from(start);
            b.repeat(|b| {
                let current = b.get(counter);
                body(b, current);
                let next = b.add(current, step);
                b.set(counter, next);
                b.ult(next, end)
            });
        });
    }

    /// Runs `body` until it returns false.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self) -> Value) {
        let (body, repeat) = self.nested(body);
        self.push_loop(body, repeat);
    }
}
