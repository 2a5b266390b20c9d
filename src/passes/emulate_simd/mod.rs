//! Gives Metal its SIMD-groups on narrower subgroups: each invocation carries several lanes, unrolled, as ISPC does.
//!
//! An invocation has `simd_width / subgroup_size` *slots*, and lane `slot * subgroup_size + invocation` lives in that
//! slot of that invocation. So one subgroup is one SIMD-group, and keeps lockstep with no barrier and no memory.
//!
//! - An instruction that is the same in all lanes is computed once. Any other is copied for each slot, and so are the
//!   variables and the private memory that it uses ([`slots`]).
//! - A uniform branch or loop stays as it is.
//! - The whole subgroup follows a divergent one as long as any lane does. An *active mask*, with a `Bool` for each slot,
//!   says which lanes are really there, and the others are kept from doing harm ([`masking`]).
//! - If the lanes cannot observe one another in it, a divergent branch or loop is instead copied for each slot.
//! - SIMD operations become subgroup operations and arithmetic across the slots ([`exchange`]).
//!
//! Every definition must dominate its uses beforehand, for the divergence analysis. Afterwards some do not.
//!
//! # Example
//!
//! The lanes below 20 add up their numbers:
//!
//! ```text
//! %0: I32 = Simd(Lane)
//! %2: Bool = Compare(ULt) %0 0x14
//! if %2 {
//!   %3: I32 = Simd(Reduce(Add)) %0
//!   StoreElement(Object(ObjectId(0))) 0x0 %3
//! }
//! ```
//!
//! With subgroups of 16 there are two slots:
//!
//! ```text
//! %7: I32 = Input(PortId(0), 0)                   // the invocation, which is the lane in slot 0
//! %9: I32 = Binary(Add) %7 0x10                   // the lane in slot 1
//! %10: Bool = Compare(ULt) %7 0x14                // the branch's active mask
//! %11: Bool = Compare(ULt) %9 0x14
//! %14: Bool = Binary(Or) %10 %11
//! %15: Bool = Subgroup(Any) %14
//! if %15 {
//!   %16: I32 = Select %10 %7 0x0                  // an inactive lane adds zero
//!   %17: I32 = Select %11 %9 0x0
//!   %18: I32 = Binary(Add) %16 %17
//!   %19: I32 = Subgroup(Reduce(Add)) %18
//!   StoreElement(Object(ObjectId(0))) 0x0 %19     // uniform, so once and with no mask
//! }
//! ```

mod exchange;
mod masking;
mod slots;

use super::analysis::{Convergence, Divergence, Needs};
use super::subgroup::subgroup;
use crate::error::Result;
use crate::ir::{
    Body, Builder, Code, If, Inst, Loop, Op, Simd, Stmt, Subgroup, Value, Values, Variable, for_each_inst,
};
use crate::{Stage, Target, limits};
use exchange::{Exchange, Operand};
use slots::{Copies, PerSlot};
use smallvec::{SmallVec, smallvec};
use std::slice;

/// Whether the code needs lanes that the device's subgroups lack, in a stage that can regroup its invocations.
pub fn is_needed(needs: &Needs, stage: Stage, target: &Target) -> bool {
    needs.lanes && stage.has_threadgroups() && target.subgroup_size < target.simd_width
}

pub fn run(b: &mut Builder, target: &Target) -> Result<()> {
    let slot_count = (target.simd_width / target.subgroup_size) as usize;
    let mut emulator = Emulator {
        divergence: Divergence::new(b),
        copies: Copies::new(b, slot_count),
        subgroup_size: target.subgroup_size,
    };
    let code = b.swap_code(Code::new());
    let all_lanes = vec![b.bool(true); slot_count];
    emulator.append_code(b, &code, &all_lanes)
}

/// Reads the original code, and appends its new form. A `mask` has at least one active lane in the subgroup.
struct Emulator {
    divergence: Divergence,
    copies: Copies,
    subgroup_size: u32,
}

impl Emulator {
    fn append_code(&mut self, b: &mut Builder, code: &[Stmt], mask: &[Value]) -> Result<()> {
        for stmt in code {
            match stmt {
                Stmt::Inst(value) => self.append_inst(b, *value, mask),
                Stmt::If(branch) if !self.divergence.varies_by_lane(branch.condition) => {
                    let then = self.nested(b, &branch.then, mask)?;
                    let otherwise = self.nested(b, &branch.otherwise, mask)?;
                    b.push_if(self.copies.value(branch.condition, 0), then, otherwise);
                }
                Stmt::Loop(repeated) if !self.divergence.varies_by_lane(repeated.repeat) => {
                    let body = self.nested(b, &repeated.body, mask)?;
                    b.push_loop(body, self.copies.value(repeated.repeat, 0));
                }
                Stmt::If(_) | Stmt::Loop(_) if !lanes_interact(b, stmt) => self.append_slot_by_slot(b, stmt, mask),
                Stmt::If(branch) => self.append_divergent_branch(b, branch, mask)?,
                Stmt::Loop(repeated) => self.append_divergent_loop(b, repeated, mask)?,
            }
            limits::INSTRUCTIONS.check(b.insts.len())?;
        }
        Ok(())
    }

    /// The new form of `code`.
    fn nested(&mut self, b: &mut Builder, code: &[Stmt], mask: &[Value]) -> Result<Code> {
        let (code, outcome) = b.nested(|b| self.append_code(b, code, mask));
        outcome?;
        Ok(code)
    }

    fn append_inst(&mut self, b: &mut Builder, value: Value, mask: &[Value]) {
        let inst = b[value].clone();
        let varies = match inst.op {
            Op::Set(variable) => self.divergence.varies_by_lane(variable),
            _ => self.divergence.varies_by_lane(value),
        };
        let results: PerSlot = if let Op::Simd(op) = inst.op {
            self.append_simd(b, op, &inst, mask)
        } else if varies {
            (0..mask.len()).map(|slot| self.append_masked(b, value, &inst, slot, mask[slot])).collect()
        } else {
            smallvec![self.append_unmasked(b, &inst, 0); mask.len()]
        };
        self.copies.values_mut(value).copy_from_slice(&results);
    }

    fn append_simd(&self, b: &mut Builder, op: Simd, inst: &Inst, mask: &[Value]) -> PerSlot {
        let mut operands = SmallVec::<[Operand; 2]>::new();
        for &arg in &inst.args {
            operands.push(Operand { slots: self.copies.values(arg), is_uniform: !self.divergence.varies_by_lane(arg) });
        }
        b.fast = inst.fast;
        Exchange { subgroup_size: self.subgroup_size, mask }.lower(b, op, &operands)
    }

    fn append_unmasked(&mut self, b: &mut Builder, inst: &Inst, slot: usize) -> Value {
        let copy = self.copies.inst(b, &self.divergence, inst, slot);
        b.emit(copy.op, copy.ty, &copy.args)
    }

    /// Runs one side after the other, each if any lane takes it.
    fn append_divergent_branch(&mut self, b: &mut Builder, branch: &If, mask: &[Value]) -> Result<()> {
        let conditions = self.copies.values(branch.condition);
        let then_mask: PerSlot = (0..mask.len()).map(|slot| b.and(mask[slot], conditions[slot])).collect();
        let otherwise_mask: PerSlot = (0..mask.len()).map(|slot| b.xor(mask[slot], then_mask[slot])).collect();
        self.append_if_any_lane(b, &branch.then, &then_mask)?;
        self.append_if_any_lane(b, &branch.otherwise, &otherwise_mask)
    }

    fn append_if_any_lane(&mut self, b: &mut Builder, code: &[Stmt], mask: &[Value]) -> Result<()> {
        if !code.is_empty() {
            let is_taken = any_lane(b, mask);
            let code = self.nested(b, code, mask)?;
            b.push_if(is_taken, code, Code::new());
        }
        Ok(())
    }

    /// Repeats as long as any lane does. Each lane drops out of the mask when it is done.
    fn append_divergent_loop(&mut self, b: &mut Builder, repeated: &Loop, mask: &[Value]) -> Result<()> {
        let is_looping: Vec<Variable> = mask.iter().map(|&active| b.variable_from(active)).collect();
        let (body, repeat) = b.nested(|b| -> Result<Value> {
            let mut mask: PerSlot = is_looping.iter().map(|&variable| b.get(variable)).collect();
            self.append_code(b, &repeated.body, &mask)?;
            for (slot, active) in mask.iter_mut().enumerate() {
                *active = b.and(*active, self.copies.value(repeated.repeat, slot));
                b.set(is_looping[slot], *active);
            }
            Ok(any_lane(b, &mask))
        });
        b.push_loop(body, repeat?);
        Ok(())
    }

    /// Appends a copy of `stmt` for each slot. The copies share its uniform variables, such as a loop's counter, so
    /// each starts from what those held before the first.
    fn append_slot_by_slot(&mut self, b: &mut Builder, stmt: &Stmt, mask: &[Value]) {
        let code = slice::from_ref(stmt);
        let shared = self.uniform_variables_set_in(b, code);
        let initial: Values = shared.iter().map(|&variable| b.get(variable)).collect();
        for (slot, &active) in mask.iter().enumerate() {
            if slot > 0 {
                for (&variable, &value) in shared.iter().zip(&initial) {
                    b.set(variable, value);
                }
            }
            b.if_then(active, |b| self.append_one_slot(b, code, slot));
        }
    }

    fn uniform_variables_set_in(&self, body: &Body, code: &[Stmt]) -> Vec<Variable> {
        let mut variables = Vec::new();
        for_each_inst(code, &mut |value| {
            if let Op::Set(variable) = body[value].op
                && !self.divergence.varies_by_lane(variable)
            {
                variables.push(variable);
            }
        });
        variables.sort_unstable_by_key(|variable| variable.index());
        variables.dedup();
        variables
    }

    /// Appends `code` for one slot, with its control flow as it is.
    fn append_one_slot(&mut self, b: &mut Builder, code: &[Stmt], slot: usize) {
        for stmt in code {
            match stmt {
                &Stmt::Inst(value) => {
                    let inst = b[value].clone();
                    self.copies.values_mut(value)[slot] = self.append_unmasked(b, &inst, slot);
                }
                Stmt::If(branch) => {
                    let (then, ()) = b.nested(|b| self.append_one_slot(b, &branch.then, slot));
                    let (otherwise, ()) = b.nested(|b| self.append_one_slot(b, &branch.otherwise, slot));
                    b.push_if(self.copies.value(branch.condition, slot), then, otherwise);
                }
                Stmt::Loop(repeated) => b.repeat(|b| {
                    self.append_one_slot(b, &repeated.body, slot);
                    self.copies.value(repeated.repeat, slot)
                }),
            }
        }
    }
}

/// Whether `mask` has an active lane anywhere in the subgroup.
fn any_lane(b: &mut Builder, mask: &[Value]) -> Value {
    let mut any_slot = mask[0];
    for &active in &mask[1..] {
        any_slot = b.or(any_slot, active);
    }
    subgroup(b, Subgroup::Any, &[any_slot])
}

/// Whether running a branch or a loop for one slot after another could differ from running it in lockstep.
fn lanes_interact(body: &Body, stmt: &Stmt) -> bool {
    let code = slice::from_ref(stmt);
    let is_loop = matches!(stmt, Stmt::Loop(_));
    let involves_other_lanes = |op| match Convergence::of(op) {
        Convergence::None => false,
        Convergence::Atomic => is_loop,
        Convergence::LaneNumbering | Convergence::Fence | Convergence::SimdGroup | Convergence::Threadgroup => true,
    };
    if body.any_op(code, &involves_other_lanes) {
        return true;
    }

    // Reads that could conflict have a barrier before them by now, but writes that overwrite one another have none.
    let mut threadgroup_writes = 0;
    for_each_inst(code, &mut |value| {
        let op = body[value].op;
        if op.has_effect() && body.accesses_threadgroup(op) {
            threadgroup_writes += 1;
        }
    });
    // In a loop, one write can overwrite itself.
    if is_loop { threadgroup_writes > 0 } else { threadgroup_writes > 1 }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Binary, Type};
    use crate::passes::remove_dead_code;
    use crate::passes::testing::{assert_ir, buffer, output, store_element};

    /// Runs the pass with two slots, and drops the masks that nothing uses.
    fn emulate(b: &mut Builder) {
        run(b, &Target { subgroup_size: 16, ..Target::default() }).unwrap();
        remove_dead_code::run(b);
    }

    #[test]
    fn a_simd_operation_in_a_divergent_branch_runs_under_a_mask() {
        let mut b = Builder::default();
        let lane = b.lane();
        let is_low = b.ult(lane, 20);
        b.if_then(is_low, |b| {
            let sum = b.append(Op::Simd(Simd::Reduce(Binary::Add)), Type::I32, &[lane]);
            output(b, sum);
        });
        assert_ir(
            &b,
            "
            %0: I32 = Simd(Lane)
            %2: Bool = Compare(ULt) %0 0x14
            if %2 {
              %3: I32 = Simd(Reduce(Add)) %0
              StoreElement(Object(ObjectId(0))) 0x0 %3
            }
            ",
        );

        emulate(&mut b);
        assert_ir(
            &b,
            "
            %7: I32 = Input(PortId(0), 0)
            %9: I32 = Binary(Add) %7 0x10
            %10: Bool = Compare(ULt) %7 0x14
            %11: Bool = Compare(ULt) %9 0x14
            %14: Bool = Binary(Or) %10 %11
            %15: Bool = Subgroup(Any) %14
            if %15 {
              %16: I32 = Select %10 %7 0x0
              %17: I32 = Select %11 %9 0x0
              %18: I32 = Binary(Add) %16 %17
              %19: I32 = Subgroup(Reduce(Add)) %18
              StoreElement(Object(ObjectId(0))) 0x0 %19
            }
            ",
        );
    }

    #[test]
    fn a_branch_whose_lanes_do_not_interact_is_copied_for_each_slot() {
        let mut b = Builder::default();
        let result = buffer(&mut b, 0);
        let lane = b.lane();
        let is_low = b.ult(lane, 20);
        b.if_then(is_low, |b| store_element(b, result, lane, lane));
        assert_ir(
            &b,
            "
            %0: I32 = Simd(Lane)
            %2: Bool = Compare(ULt) %0 0x14
            if %2 {
              StoreElement(Object(ObjectId(0))) %0 %0
            }
            ",
        );

        emulate(&mut b);
        assert_ir(
            &b,
            "
            %5: I32 = Input(PortId(0), 0)
            %8: I32 = Binary(Add) %5 0x10
            %9: Bool = Compare(ULt) %5 0x14
            %10: Bool = Compare(ULt) %8 0x14
            if %9 {
              StoreElement(Object(ObjectId(0))) %5 %5
            }
            if %10 {
              StoreElement(Object(ObjectId(0))) %8 %8
            }
            ",
        );
    }

    #[test]
    fn lanes_that_have_left_a_loop_keep_their_variables_and_store_nothing() {
        let mut b = Builder::default();
        let lane = b.lane();
        let counter = b.variable_from(lane);
        b.repeat(|b| {
            let count = b.get(counter);
            let sum = b.append(Op::Simd(Simd::Reduce(Binary::Add)), Type::I32, &[count]);
            let next = b.add(count, sum);
            b.set(counter, next);
            output(b, next);
            b.ult(next, 1000)
        });
        let last = b.get(counter);
        output(&mut b, last);
        assert_ir(
            &b,
            "
            %0: I32 = Simd(Lane)
            Set(Variable(0)) %0
            do {
              %2: I32 = Get(Variable(0))
              %3: I32 = Simd(Reduce(Add)) %2
              %4: I32 = Binary(Add) %2 %3
              Set(Variable(0)) %4
              StoreElement(Object(ObjectId(0))) 0x0 %4
              %9: Bool = Compare(ULt) %4 0x3e8
            } while %9
            %10: I32 = Get(Variable(0))
            StoreElement(Object(ObjectId(1))) 0x0 %10
            ",
        );

        emulate(&mut b);
        assert_ir(
            &b,
            "
            %13: I32 = Input(PortId(0), 0)
            %15: I32 = Binary(Add) %13 0x10
            Set(Variable(0)) %13
            Set(Variable(1)) %15
            Set(Variable(2)) 0x1
            Set(Variable(3)) 0x1
            do {
              %20: Bool = Get(Variable(2))
              %21: Bool = Get(Variable(3))
              %22: I32 = Get(Variable(0))
              %23: I32 = Get(Variable(1))
              %24: I32 = Select %20 %22 0x0
              %25: I32 = Select %21 %23 0x0
              %26: I32 = Binary(Add) %24 %25
              %27: I32 = Subgroup(Reduce(Add)) %26
              %28: I32 = Binary(Add) %22 %27
              %29: I32 = Binary(Add) %23 %27
              %30: I32 = Get(Variable(0))
              %31: I32 = Select %20 %28 %30
              Set(Variable(0)) %31
              %33: I32 = Get(Variable(1))
              %34: I32 = Select %21 %29 %33
              Set(Variable(1)) %34
              if %20 {
                StoreElement(Object(ObjectId(0))) 0x0 %28
              }
              if %21 {
                StoreElement(Object(ObjectId(0))) 0x0 %29
              }
              %38: Bool = Compare(ULt) %28 0x3e8
              %39: Bool = Compare(ULt) %29 0x3e8
              %40: Bool = Binary(And) %20 %38
              Set(Variable(2)) %40
              %42: Bool = Binary(And) %21 %39
              Set(Variable(3)) %42
              %44: Bool = Binary(Or) %40 %42
              %45: Bool = Subgroup(Any) %44
            } while %45
            %46: I32 = Get(Variable(0))
            %47: I32 = Get(Variable(1))
            StoreElement(Object(ObjectId(1))) 0x0 %46
            StoreElement(Object(ObjectId(1))) 0x0 %47
            ",
        );
    }
}
