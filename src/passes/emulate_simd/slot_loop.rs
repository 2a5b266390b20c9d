//! Appends a [`Region`] once, in a loop over the slots.
//!
//! The loop's body is the region's copy for slot 0. Each round picks its slot's inputs. What it changes waits in a
//! [`Ring`], which turns after each round, so the body always finds it in the same place, and at the end all is back
//! where it was.

use super::Emulator;
use super::regions::Region;
use crate::error::Result;
use crate::ir::{Builder, Stmt, Unrolling, Value, Variable};
use crate::passes::slots::{MAX_SLOTS, PerSlot};
use smallvec::SmallVec;

/// A variable for each slot. The first is for the slot whose turn it is.
struct Ring(SmallVec<[Variable; MAX_SLOTS]>);

impl Ring {
    fn current(&self) -> Variable {
        self.0[0]
    }

    fn values(&self, b: &mut Builder) -> PerSlot {
        self.0.iter().map(|&variable| b.get(variable)).collect()
    }

    fn turn(&self, b: &mut Builder) {
        let mut values = self.values(b);
        values.rotate_left(1);
        for (&variable, value) in self.0.iter().zip(values) {
            b.set(variable, value);
        }
    }
}

impl Emulator {
    pub(super) fn append_slot_loop(&mut self, b: &mut Builder, region: &Region, mask: &[Value]) -> Result<()> {
        for &value in &region.uniform {
            self.append_inst(b, value, mask)?;
        }
        let mut outputs = Vec::new();
        for &output in &region.outputs {
            let zero = b.constant(b.ty(output), 0);
            outputs.push(Ring(mask.iter().map(|_| b.variable_from(zero)).collect()));
        }
        let mut variables = Vec::new();
        for &variable in &region.variables {
            variables.push(Ring((0..mask.len()).map(|slot| self.copies.variable(b, variable, slot)).collect()));
        }
        let shared = self.save_uniform_variables(b, &region.varying);
        let zero = b.u32(0);
        let counter = b.variable_from(zero);

        let (body, repeat) = b.nested(|b| {
            let slot = b.get(counter);
            shared.restore(b);
            let is_active = b.select_by_index(slot, mask);
            b.if_then(is_active, |b| self.append_round(b, region, slot, &outputs));
            for ring in outputs.iter().chain(&variables) {
                ring.turn(b);
            }
            let next = b.add(slot, 1);
            b.set(counter, next);
            b.ult(next, mask.len() as u32)
        });
        b.push_hinted_loop(body, repeat, Unrolling::Forbidden);

        for (&output, ring) in region.outputs.iter().zip(&outputs) {
            self.copies.values_mut(output).copy_from_slice(&ring.values(b));
        }
        Ok(())
    }

    /// Appends the region for `slot`, whose turn it is.
    fn append_round(&mut self, b: &mut Builder, region: &Region, slot: Value, outputs: &[Ring]) {
        let borrowed = region.inputs.iter().chain(&region.recomputed);
        let first_copies: Vec<Value> = borrowed.clone().map(|&value| self.copies.value(value, 0)).collect();
        for &input in &region.inputs {
            self.copies.values_mut(input)[0] = b.select_by_index(slot, self.copies.values(input));
        }
        for &value in &region.recomputed {
            self.copies.append_code(b, &[Stmt::Inst(value)], 0);
        }
        self.copies.append_code(b, &region.varying, 0);
        for (&output, ring) in region.outputs.iter().zip(outputs) {
            b.set(ring.current(), self.copies.value(output, 0));
        }
        for (&value, copy) in borrowed.zip(first_copies) {
            self.copies.values_mut(value)[0] = copy;
        }
    }
}
