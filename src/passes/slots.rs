//! For the passes that give an invocation several threads, each in a *slot*: keeps track of each slot's copy of the
//! original values, variables and private objects.

use crate::ir::op_groups::{pipeline_op, pointer_op, pure_op};
use crate::ir::{Body, Builder, Inst, Memory, ObjectId, ObjectKind, Op, Stmt, Value, Variable};
use smallvec::SmallVec;

/// SIMD-groups of 32 on subgroups of 4.
pub const MAX_SLOTS: usize = 8;

/// One value for each slot.
pub type PerSlot = SmallVec<[Value; MAX_SLOTS]>;

/// Each table has a row for each original, and a column for each slot.
pub struct Copies {
    slot_count: usize,
    /// A value starts out as its own copy, which is right for constants.
    values: Vec<Value>,
    /// Slot 0 keeps the original variables and objects. The other slots declare theirs on first use.
    variables: Vec<Option<Variable>>,
    objects: Vec<Option<ObjectId>>,
    /// For each original variable, whether each slot has its own.
    is_copied: Vec<bool>,
}

impl Copies {
    /// The slots share the variables for which `is_copied` is false.
    pub fn new(body: &Body, slot_count: usize, is_copied: impl Fn(Variable) -> bool) -> Self {
        let mut values = Vec::with_capacity(body.insts.len() * slot_count);
        for id in 0..body.insts.len() as u32 {
            values.extend(std::iter::repeat_n(Value(id), slot_count));
        }
        Self {
            slot_count,
            values,
            variables: vec![None; body.variables.len() * slot_count],
            objects: vec![None; body.objects.len() * slot_count],
            is_copied: (0..body.variables.len() as u32).map(Variable).map(is_copied).collect(),
        }
    }

    pub fn slot_count(&self) -> usize {
        self.slot_count
    }

    pub fn value(&self, original: Value, slot: usize) -> Value {
        self.values[original.index() * self.slot_count + slot]
    }

    pub fn values(&self, original: Value) -> &[Value] {
        &self.values[original.index() * self.slot_count..][..self.slot_count]
    }

    pub fn values_mut(&mut self, original: Value) -> &mut [Value] {
        &mut self.values[original.index() * self.slot_count..][..self.slot_count]
    }

    /// `original` on the values, variables and private memory of `slot`. Also sets `b.fast`, ready to append it.
    pub fn inst(&mut self, b: &mut Builder, original: &Inst, slot: usize) -> Inst {
        let op = match original.op {
            Op::Get(variable) => Op::Get(self.variable(b, variable, slot)),
            Op::Set(variable) => Op::Set(self.variable(b, variable, slot)),
            Op::LoadElement(memory) => Op::LoadElement(self.memory(b, memory, slot)),
            Op::StoreElement(memory) => Op::StoreElement(self.memory(b, memory, slot)),
            Op::RayQuery(query, action) => Op::RayQuery(self.object(b, query, slot), action),

            // Atomics on private memory have been refused.
            Op::AtomicElement(..) => original.op,
            // No vector and no tile is in private memory.
            Op::Vector(_) | Op::Tile(_) => original.op,
            // These name nothing that a thread has to itself.
            pure_op!() | pointer_op!() | pipeline_op!() => original.op,
            Op::Input(..) | Op::Interpolate(..) | Op::Thread(..) | Op::Barrier(..) | Op::Simd(_) | Op::Subgroup(_) => {
                original.op
            }
            Op::Handle(_) | Op::Image(_) | Op::Residency | Op::Derivative(_) => original.op,
        };
        b.fast = original.fast;
        let args = original.args.iter().map(|&arg| self.value(arg, slot)).collect();
        Inst { op, args, ..*original }
    }

    /// Appends `original` for one slot.
    pub fn append_inst(&mut self, b: &mut Builder, original: &Inst, slot: usize) -> Value {
        let copy = self.inst(b, original, slot);
        b.emit(copy.op, copy.ty, &copy.args)
    }

    /// Appends `code` for one slot, with its control flow as it is.
    pub fn append_code(&mut self, b: &mut Builder, code: &[Stmt], slot: usize) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => {
                    let inst = b[value].clone();
                    self.values_mut(value)[slot] = self.append_inst(b, &inst, slot);
                }
                Stmt::If(branch) => {
                    let (then, ()) = b.nested(|b| self.append_code(b, &branch.then, slot));
                    let (otherwise, ()) = b.nested(|b| self.append_code(b, &branch.otherwise, slot));
                    b.push_if(self.value(branch.condition, slot), then, otherwise);
                }
                Stmt::Loop(repeated) => {
                    let (body, ()) = b.nested(|b| self.append_code(b, &repeated.body, slot));
                    b.push_hinted_loop(body, self.value(repeated.repeat, slot), repeated.unrolling);
                }
            }
        }
    }

    pub fn variable(&mut self, b: &mut Builder, original: Variable, slot: usize) -> Variable {
        if slot == 0 || !self.is_copied[original.index()] {
            return original;
        }
        let copy = &mut self.variables[original.index() * self.slot_count + slot];
        *copy.get_or_insert_with(|| b.declare(b.variables[original.index()]))
    }

    fn memory(&mut self, b: &mut Builder, original: Memory, slot: usize) -> Memory {
        match original {
            Memory::Object(object) => Memory::Object(self.object(b, object, slot)),
            Memory::DeviceAddress | Memory::ConstantAddress => original,
        }
    }

    /// The slot's copy of an object that each thread has to itself. Any other is shared.
    fn object(&mut self, b: &mut Builder, original: ObjectId, slot: usize) -> ObjectId {
        if slot == 0 || !matches!(b[original].kind, ObjectKind::Private { .. } | ObjectKind::RayQuery) {
            return original;
        }
        let kind = b[original].kind.clone();
        let copy = &mut self.objects[original.index() * self.slot_count + slot];
        *copy.get_or_insert_with(|| b.add_object("", kind))
    }
}
