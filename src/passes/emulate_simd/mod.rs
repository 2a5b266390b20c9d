//! Gives Metal its SIMD-groups on narrower subgroups: each invocation carries several lanes, unrolled, as ISPC does.
//!
//! An invocation has `simd_width / subgroup_size` *slots*, and lane `slot * subgroup_size + invocation` lives in that
//! slot of that invocation. So one subgroup is one SIMD-group, and keeps lockstep with no barrier and no memory.
//!
//! - An instruction that is the same in all lanes is computed once. Any other is copied for each slot, and so are the
//!   variables and the private memory that it uses ([`slots`](super::slots)).
//! - A uniform branch or loop stays as it is.
//! - The whole subgroup follows a divergent one as long as any lane does. An *active mask*, with a `Bool` for each slot,
//!   says which lanes are really there, and the others are kept from doing harm ([`masking`]).
//! - If the lanes cannot observe one another in it ([`Independence`]), a divergent branch or loop is instead copied
//!   for each slot. On a CPU, so is a uniform loop with much code ([`long_loops`]).
//! - In a large function, whole stretches of such code go in a loop over the slots ([`regions`], [`slot_loop`]).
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
mod long_loops;
mod masking;
mod regions;
mod slot_loop;
#[cfg(test)]
mod tests;

use super::analysis::{Divergence, Independence, Needs, Places};
use super::slots::{Copies, PerSlot};
use super::subgroup::subgroup;
use crate::error::Result;
use crate::ir::{Builder, Code, If, Inst, Loop, Op, Simd, Stmt, Subgroup, Unrolling, Value, Variable, for_each_inst};
use crate::{Stage, Target, limits};
use exchange::{Exchange, Operand};
use regions::RegionFinder;
use smallvec::{SmallVec, smallvec};
use std::slice;

/// Whether the code needs lanes that the device's subgroups lack, in a stage that can regroup its invocations.
pub fn is_needed(needs: &Needs, stage: Stage, target: &Target) -> bool {
    needs.lanes && stage.has_threadgroups() && target.subgroup_size < target.simd_width
}

/// A threadgroup has at most `max_groups` SIMD-groups.
pub fn run(b: &mut Builder, max_groups: u32, target: &Target) -> Result<()> {
    let slot_count = (target.simd_width / target.subgroup_size) as usize;
    let divergence = Divergence::new(b);
    let copies = Copies::new(b, slot_count, |variable| divergence.varies_by_lane(variable));
    let places = Places::find(b, &divergence, max_groups);
    let regions = RegionFinder::new(b, slot_count, target);
    // A function with regions is too large for more copies.
    let copies_long_loops = regions.is_none() && long_loops::suits(target);
    let subgroup_size = target.subgroup_size;
    let mut emulator = Emulator { divergence, copies, places, regions, copies_long_loops, subgroup_size };
    let code = b.swap_code(Code::new());
    let all_lanes = vec![b.bool(true); slot_count];
    emulator.append_code(b, &code, &all_lanes)
}

/// Reads the original code, and appends its new form. A `mask` has at least one active lane in the subgroup.
struct Emulator {
    divergence: Divergence,
    copies: Copies,
    places: Places,
    /// `None` if all code is to be copied for each slot.
    regions: Option<RegionFinder>,
    copies_long_loops: bool,
    subgroup_size: u32,
}

impl Emulator {
    fn append_code(&mut self, b: &mut Builder, mut code: &[Stmt], mask: &[Value]) -> Result<()> {
        while let Some(finder) = &self.regions
            && !code.is_empty()
        {
            let length = regions::longest_prefix(b, &self.divergence, &self.places, code);
            match finder.region(b, &self.divergence, &code[..length]) {
                Some(region) => self.append_slot_loop(b, &region, mask)?,
                None => self.append_copies(b, &code[..length.max(1)], mask)?,
            }
            code = &code[length.max(1)..];
        }
        self.append_copies(b, code, mask)
    }

    fn append_copies(&mut self, b: &mut Builder, code: &[Stmt], mask: &[Value]) -> Result<()> {
        for stmt in code {
            match stmt {
                Stmt::Inst(value) => self.append_inst(b, *value, mask)?,
                Stmt::If(branch) if !self.divergence.varies_by_lane(branch.condition) => {
                    let then = self.nested(b, &branch.then, mask)?;
                    let otherwise = self.nested(b, &branch.otherwise, mask)?;
                    b.push_if(self.copies.value(branch.condition, 0), then, otherwise);
                }
                Stmt::Loop(repeated) if !self.divergence.varies_by_lane(repeated.repeat) => {
                    if self.is_long_loop(b, stmt, repeated, mask) {
                        self.append_slot_by_slot(b, stmt, mask);
                    } else {
                        self.append_uniform_loop(b, repeated, mask)?;
                    }
                }
                Stmt::If(_) | Stmt::Loop(_) if Independence::new(b, &self.places).add(stmt) => {
                    self.append_slot_by_slot(b, stmt, mask)
                }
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

    fn append_inst(&mut self, b: &mut Builder, value: Value, mask: &[Value]) -> Result<()> {
        let inst = b[value].clone();
        let results: PerSlot = if let Op::Simd(op) = inst.op {
            self.append_simd(b, op, &inst, mask)?
        } else if self.divergence.is_varying_inst(b, value) {
            (0..mask.len()).map(|slot| self.append_masked(b, value, &inst, slot, mask[slot])).collect()
        } else {
            smallvec![self.copies.append_inst(b, &inst, 0); mask.len()]
        };
        self.copies.values_mut(value).copy_from_slice(&results);
        Ok(())
    }

    fn append_simd(&self, b: &mut Builder, op: Simd, inst: &Inst, mask: &[Value]) -> Result<PerSlot> {
        let mut operands = SmallVec::<[Operand; 2]>::new();
        for &arg in &inst.args {
            operands.push(Operand { slots: self.copies.values(arg), is_uniform: !self.divergence.varies_by_lane(arg) });
        }
        b.fast = inst.fast;
        Exchange { subgroup_size: self.subgroup_size, mask }.lower(b, op, &operands)
    }

    fn append_uniform_loop(&mut self, b: &mut Builder, repeated: &Loop, mask: &[Value]) -> Result<()> {
        let (body, outcome) = b.nested(|b| match repeated.unrolling {
            // It is as small as it should be already, and its slots share their loads.
            Unrolling::Forbidden => self.append_copies(b, &repeated.body, mask),
            Unrolling::Free | Unrolling::Requested => self.append_code(b, &repeated.body, mask),
        });
        b.push_hinted_loop(body, self.copies.value(repeated.repeat, 0), repeated.unrolling);
        outcome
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

    /// Appends a copy of `stmt` for each slot.
    fn append_slot_by_slot(&mut self, b: &mut Builder, stmt: &Stmt, mask: &[Value]) {
        let code = slice::from_ref(stmt);
        let shared = self.save_uniform_variables(b, code);
        for (slot, &active) in mask.iter().enumerate() {
            if slot > 0 {
                shared.restore(b);
            }
            b.if_then(active, |b| self.copies.append_code(b, code, slot));
        }
    }

    /// Slots that run `code` in turn share its uniform variables, such as a loop's counter. So each has to start from
    /// what those held before the first.
    fn save_uniform_variables(&self, b: &mut Builder, code: &[Stmt]) -> SavedVariables {
        let mut variables = Vec::new();
        for_each_inst(code, &mut |value| {
            if let Op::Set(variable) = b[value].op
                && !self.divergence.varies_by_lane(variable)
            {
                variables.push(variable);
            }
        });
        variables.sort_unstable_by_key(|variable| variable.index());
        variables.dedup();
        SavedVariables(variables.into_iter().map(|variable| (variable, b.get(variable))).collect())
    }
}

/// Variables, each with what it held.
struct SavedVariables(Vec<(Variable, Value)>);

impl SavedVariables {
    fn restore(&self, b: &mut Builder) {
        for &(variable, value) in &self.0 {
            b.set(variable, value);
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
