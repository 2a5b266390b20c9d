//! Keeps an instruction from doing harm in a slot whose lane is inactive.
//!
//! Such a lane's operands may hold anything. Each operation gets the cheapest guard that is enough, since a branch
//! around every instruction would cost the driver far more than a select.

use super::Emulator;
use crate::ir::op_groups::{pipeline_op, pointer_op, pure_op};
use crate::ir::{Body, Builder, Inst, Memory, Op, Type, Value, Variable};
use smallvec::smallvec;

/// What an operation needs where its lane may be inactive.
enum Guard {
    /// Nothing: it can be speculated, and its result is ignored.
    None,
    /// It can be speculated with an index that is in range.
    SafeIndex,
    /// It writes a variable, and an inactive lane writes back what was there.
    KeepVariable(Variable),
    /// The same for an element of private memory, which no other thread can see.
    KeepElement(Memory),
    /// It must not run.
    Branch,
}

impl Guard {
    fn of(body: &Body, op: Op) -> Self {
        match op {
            pure_op!() | Op::Get(_) | Op::Input(..) | Op::Interpolate(..) | Op::Thread(..) | Op::Derivative(_) => {
                Self::None
            }
            Op::Set(variable) => Self::KeepVariable(variable),

            Op::LoadElement(Memory::Object(_)) | Op::Handle(_) => Self::SafeIndex,
            Op::StoreElement(memory) if body.accesses_private(op) => Self::KeepElement(memory),
            // No device address is known to be safe.
            Op::LoadElement(Memory::DeviceAddress | Memory::ConstantAddress) | pointer_op!() => Self::Branch,
            Op::StoreElement(_) | Op::AtomicElement(..) | Op::Vector(_) => Self::Branch,

            Op::Image(image) if image.action.writes() => Self::Branch,
            Op::Image(_) | Op::Residency => Self::None,
            Op::RayQuery(..) | Op::Tile(_) => Self::Branch,

            pipeline_op!() | Op::Barrier(..) | Op::Simd(_) | Op::Subgroup(_) => Self::Branch,
        }
    }
}

impl Emulator {
    /// Appends `inst`, which defines `value`, for one slot, such that it does no harm unless `active` holds.
    pub(super) fn append_masked(
        &mut self,
        b: &mut Builder,
        value: Value,
        inst: &Inst,
        slot: usize,
        active: Value,
    ) -> Value {
        if b.as_constant(active) == Some(1) {
            return self.copies.append_inst(b, inst, slot);
        }
        let Inst { op, ty, mut args, .. } = self.copies.inst(b, inst, slot);
        match Guard::of(b, op) {
            Guard::None => {}
            Guard::SafeIndex => args[0] = self.safe_index(b, inst.args[0], slot, active),
            Guard::KeepVariable(copy) => {
                if self.divergence.is_partial_write(b, value) {
                    let old = b.get(copy);
                    args[0] = b.select(active, args[0], old);
                }
            }
            Guard::KeepElement(memory) => {
                args[0] = self.safe_index(b, inst.args[0], slot, active);
                let old = b.append(Op::LoadElement(memory), b.ty(args[1]), &[args[0]]);
                args[1] = b.select(active, args[1], old);
            }
            Guard::Branch if ty == Type::Void => {
                b.if_then(active, |b| {
                    b.effect(op, &args);
                });
                // There is no result to stand for `value`.
                return value;
            }
            Guard::Branch => {
                let zero = b.constant(ty, 0);
                return b.if_else(active, |b| smallvec![b.append(op, ty, &args)], &[zero])[0];
            }
        }
        b.emit(op, ty, &args)
    }

    /// The slot's copy of `index`, or 0 for an inactive lane: every array has a first element.
    fn safe_index(&self, b: &mut Builder, index: Value, slot: usize, active: Value) -> Value {
        let copy = self.copies.value(index, slot);
        // An active lane uses a uniform index too.
        if self.divergence.varies_by_lane(index) { b.select(active, copy, 0) } else { copy }
    }
}
