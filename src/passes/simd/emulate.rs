//! SIMD-groups on narrow subgroups: each invocation carries several lanes, unrolled, as ISPC does.
//!
//! What is the same in all lanes is computed once. The whole subgroup follows a divergent branch or loop as long as any
//! lane does, under a mask; that keeps lockstep, and needs no barrier and no memory. Where lanes cannot observe one
//! another, the branch or loop is simply copied for each slot instead.

use super::exchange::{Exchange, Slots};
use super::subgroup;
use crate::error::Result;
use crate::ir::{
    Builder, Code, If, Inst, Loop, Memory, ObjectKind, Op, Scopes, Stmt, Subgroup, Type, Value, Values, Variable,
    for_each_inst,
};
use crate::passes::uniformity::{Spread, Uniformity};
use crate::{Target, limits};
use smallvec::{SmallVec, smallvec};

pub fn run(b: &mut Builder, target: &Target) -> Result<()> {
    let (scopes, slots) = (Scopes::new(b), (target.simd_width / target.subgroup_size) as usize);
    let mut unroller = Unroller {
        uniformity: Uniformity::new(b, &scopes),
        scopes,
        slots,
        invocations: target.subgroup_size,
        values: (0..b.insts.len() as u32).flat_map(|id| std::iter::repeat_n(Value(id), slots)).collect(),
        variables: vec![None; b.variables.len() * slots],
        objects: vec![None; b.objects.len() * slots],
    };
    let (code, everyone) = (b.swap_code(Code::new()), b.bool(true));
    unroller.together(b, &code, &vec![everyone; slots])
}

struct Unroller {
    uniformity: Uniformity,
    scopes: Scopes,
    slots: usize,
    invocations: u32,
    /// For each of the original values, variables and objects: its counterpart in each slot.
    values: Vec<Value>,
    variables: Vec<Option<Variable>>,
    objects: Vec<Option<Memory>>,
}

impl Unroller {
    fn varies(&self, value: Value) -> bool {
        self.uniformity.of(value) == Spread::Lane
    }

    fn all_slots(&self, value: Value) -> &[Value] {
        &self.values[value.index() * self.slots..][..self.slots]
    }

    fn in_slot(&self, value: Value, slot: usize) -> Value {
        self.values[value.index() * self.slots + slot]
    }

    /// `inst`, on the values, variables and private memory of `slot`.
    fn for_slot(&mut self, b: &mut Builder, inst: &Inst, slot: usize) -> (Op, Values) {
        let mut variable = |b: &mut Builder, original: Variable| {
            if slot == 0 || self.uniformity.of_variable(original) != Spread::Lane {
                return original;
            }
            let info = b.variables[original.index()];
            *self.variables[original.index() * self.slots + slot].get_or_insert_with(|| b.declare(info))
        };
        let mut place = |b: &mut Builder, original: Memory| match original {
            Memory::Object(id) if slot > 0 && matches!(b[id].kind, ObjectKind::Private { .. }) => {
                let kind = b[id].kind.clone();
                *self.objects[id.index() * self.slots + slot]
                    .get_or_insert_with(|| Memory::Object(b.add_object("", kind)))
            }
            _ => original,
        };
        let op = match inst.op {
            Op::Get(original) => Op::Get(variable(b, original)),
            Op::Set(original) => Op::Set(variable(b, original)),
            Op::LoadElement(original) => Op::LoadElement(place(b, original)),
            Op::StoreElement(original) => Op::StoreElement(place(b, original)),
            op => op,
        };
        b.fast = inst.fast;
        (op, inst.args.iter().map(|&arg| self.in_slot(arg, slot)).collect())
    }

    /// Appends `code` for the lanes in `mask`, of which there is at least one in the subgroup.
    fn together(&mut self, b: &mut Builder, code: &[Stmt], mask: &[Value]) -> Result<()> {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => self.inst(b, value, mask),
                Stmt::If(branch) if !self.varies(branch.condition) => {
                    let (then, otherwise) =
                        (self.nested(b, &branch.then, mask)?, self.nested(b, &branch.otherwise, mask)?);
                    b.push_if(self.in_slot(branch.condition, 0), then, otherwise);
                }
                Stmt::Loop(repeated) if !self.varies(repeated.repeat) => {
                    let body = self.nested(b, &repeated.body, mask)?;
                    b.push_loop(body, self.in_slot(repeated.repeat, 0));
                }
                _ if !lanes_interact(b, stmt) => self.in_turn(b, std::slice::from_ref(stmt), mask),
                Stmt::If(branch) => self.divergent_branch(b, branch, mask)?,
                Stmt::Loop(repeated) => self.divergent_loop(b, repeated, mask)?,
            }
            limits::INSTRUCTIONS.check(b.insts.len())?;
        }
        Ok(())
    }

    fn nested(&mut self, b: &mut Builder, code: &[Stmt], mask: &[Value]) -> Result<Code> {
        let (code, result) = b.nested(|b| self.together(b, code, mask));
        result.map(|()| code)
    }

    /// Appends a copy of `code` for each slot. The copies share its uniform variables, such as a loop's counter, so
    /// each starts from what those held before the first.
    fn in_turn(&mut self, b: &mut Builder, code: &[Stmt], mask: &[Value]) {
        let mut shared = Vec::new();
        for_each_inst(code, &mut |value| match b[value].op {
            Op::Set(variable) if self.uniformity.of_variable(variable) != Spread::Lane => shared.push(variable),
            _ => {}
        });
        shared.sort_unstable_by_key(|variable| variable.index());
        shared.dedup();
        let before: Values = shared.iter().map(|&variable| b.get(variable)).collect();
        for (slot, &active) in mask.iter().enumerate() {
            if slot > 0 {
                shared.iter().zip(&before).for_each(|(&variable, &value)| b.set(variable, value));
            }
            b.if_then(active, |b| self.alone(b, code, slot));
        }
    }

    fn divergent_branch(&mut self, b: &mut Builder, branch: &If, mask: &[Value]) -> Result<()> {
        let then: Slots = mask.iter().zip(self.all_slots(branch.condition)).map(|(&m, &c)| b.and(m, c)).collect();
        let otherwise: Slots = mask.iter().zip(&then).map(|(&active, &taken)| b.xor(active, taken)).collect();
        for (code, mask) in [(&branch.then, then), (&branch.otherwise, otherwise)] {
            if !code.is_empty() {
                let (is_taken, code) = (any_lane(b, &mask), self.nested(b, code, &mask)?);
                b.push_if(is_taken, code, Code::new());
            }
        }
        Ok(())
    }

    fn divergent_loop(&mut self, b: &mut Builder, repeated: &Loop, mask: &[Value]) -> Result<()> {
        let remaining: Vec<Variable> = mask.iter().map(|&active| b.variable_from(active)).collect();
        let mut result = Ok(());
        b.repeat(|b| {
            let mut mask: Slots = remaining.iter().map(|&variable| b.get(variable)).collect();
            result = self.together(b, &repeated.body, &mask);
            for (slot, active) in mask.iter_mut().enumerate() {
                *active = b.and(*active, self.in_slot(repeated.repeat, slot));
                b.set(remaining[slot], *active);
            }
            any_lane(b, &mask)
        });
        result
    }

    fn inst(&mut self, b: &mut Builder, value: Value, mask: &[Value]) {
        let inst = b[value].clone();
        let varies = match inst.op {
            Op::Set(variable) => self.uniformity.of_variable(variable) == Spread::Lane,
            _ => self.varies(value),
        };
        let results: Slots = match inst.op {
            Op::Simd(op) => {
                let args: SmallVec<[Slots; 2]> = inst.args.iter().map(|&arg| self.all_slots(arg).into()).collect();
                let second_is_uniform = inst.args.get(1).is_some_and(|&arg| !self.varies(arg));
                b.fast = inst.fast;
                Exchange { invocations: self.invocations, mask }.lower(b, op, &args, second_is_uniform)
            }
            _ if varies => (0..self.slots).map(|slot| self.masked(b, value, &inst, slot, mask[slot])).collect(),
            _ => {
                let (op, args) = self.for_slot(b, &inst, 0);
                smallvec![b.emit(op, inst.ty, &args); self.slots]
            }
        };
        self.values[value.index() * self.slots..][..self.slots].copy_from_slice(&results);
    }

    /// `inst` for one slot, such that it does no harm where the lane is not `active`.
    fn masked(&mut self, b: &mut Builder, value: Value, inst: &Inst, slot: usize, active: Value) -> Value {
        let (op, mut args) = self.for_slot(b, inst, slot);
        if b.as_constant(active) == Some(1) {
            return b.emit(op, inst.ty, &args);
        }
        let is_private = matches!(b.accessed(op), Some(ObjectKind::Private { .. }));
        // An inactive lane may hold any index, but every array has a first element.
        if (is_private || matches!(op, Op::LoadElement(Memory::Object(_)) | Op::Handle(_))) && self.varies(inst.args[0])
        {
            args[0] = b.select(active, args[0], 0);
        }
        match (op, inst.op) {
            (Op::Set(variable), Op::Set(original)) => {
                let scope = self.scopes.of(value);
                if scope.is_some_and(|scope| self.uniformity.is_partial_write(&self.scopes, original, scope)) {
                    let old = b.get(variable);
                    args[0] = b.select(active, args[0], old);
                }
            }
            (Op::StoreElement(place), _) if is_private => {
                let old = b.append(Op::LoadElement(place), b.ty(args[1]), &args[..1]);
                args[1] = b.select(active, args[1], old);
            }
            _ if op.has_effect() || op == Op::LoadElement(Memory::DeviceAddress) => {
                let otherwise: Values = (inst.ty != Type::Void).then(|| b.constant(inst.ty, 0)).into_iter().collect();
                let results = b.if_else(active, |b| smallvec![b.append(op, inst.ty, &args)], &otherwise);
                return results.first().copied().unwrap_or(value);
            }
            _ => {}
        }
        b.emit(op, inst.ty, &args)
    }

    /// Appends `code` for one slot, with its control flow as it is.
    fn alone(&mut self, b: &mut Builder, code: &[Stmt], slot: usize) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => {
                    let inst = b[value].clone();
                    let (op, args) = self.for_slot(b, &inst, slot);
                    self.values[value.index() * self.slots + slot] = b.emit(op, inst.ty, &args);
                }
                Stmt::If(branch) => {
                    let [then, otherwise] =
                        [&branch.then, &branch.otherwise].map(|side| b.nested(|b| self.alone(b, side, slot)).0);
                    b.push_if(self.in_slot(branch.condition, slot), then, otherwise);
                }
                Stmt::Loop(repeated) => b.repeat(|b| {
                    self.alone(b, &repeated.body, slot);
                    self.in_slot(repeated.repeat, slot)
                }),
            }
        }
    }
}

fn any_lane(b: &mut Builder, mask: &[Value]) -> Value {
    let any_slot = mask[1..].iter().fold(mask[0], |any, &active| b.or(any, active));
    subgroup(b, Subgroup::Any, &[any_slot])
}

/// Whether running `stmt` for one slot after another could differ from running it in lockstep.
fn lanes_interact(b: &Builder, stmt: &Stmt) -> bool {
    // Reads that could conflict have a barrier before them by now, but writes that overwrite one another have none.
    let shared_writes = std::cell::Cell::new(0);
    b.any_op(std::slice::from_ref(stmt), &|op| {
        shared_writes.set(shared_writes.get() + u32::from(op.has_effect() && b.accesses_threadgroup(op)));
        let is_atomic = matches!(op, Op::AtomicElement(..)) && matches!(stmt, Stmt::Loop(_));
        matches!(op, Op::Simd(_) | Op::Barrier(..))
            || is_atomic
            || shared_writes.get() > u32::from(matches!(stmt, Stmt::If(_)))
    })
}
