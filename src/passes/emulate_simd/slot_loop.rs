//! Appends a [`Region`] once, in a loop over the slots.
//!
//! The loop's body is the region's copy for slot 0. Whatever each slot has of its own waits in a [`Ring`], which turns
//! after each round. So the body always finds its data in the same place, and at the end all is back where it was.

use super::Emulator;
use super::regions::Region;
use crate::error::Result;
use crate::ir::{Builder, Unrolling, Value, Variable};
use crate::passes::slots::{MAX_SLOTS, PerSlot};
use smallvec::SmallVec;

/// A variable for each slot. The first is for the slot whose turn it is.
struct Ring(SmallVec<[Variable; MAX_SLOTS]>);

impl Ring {
    fn holding(b: &mut Builder, values: &[Value]) -> Self {
        Self(values.iter().map(|&value| b.variable_from(value)).collect())
    }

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

/// All that differs between the slots, in the order of the lists of the [`Region`].
struct Rings {
    /// `None` where all lanes are active.
    mask: Option<Ring>,
    inputs: Vec<Ring>,
    outputs: Vec<Ring>,
    variables: Vec<Ring>,
}

impl Emulator {
    pub(super) fn append_slot_loop(&mut self, b: &mut Builder, region: &Region, mask: &[Value]) -> Result<()> {
        for &value in &region.uniform {
            self.append_inst(b, value, mask)?;
        }
        let rings = self.fill_rings(b, region, mask);
        let shared = self.save_uniform_variables(b, &region.varying);
        let zero = b.u32(0);
        let counter = b.variable_from(zero);

        let (body, repeat) = b.nested(|b| {
            shared.restore(b);
            self.append_round(b, region, &rings);
            for ring in rings.mask.iter().chain(&rings.inputs).chain(&rings.outputs).chain(&rings.variables) {
                ring.turn(b);
            }
            let slot = b.get(counter);
            let next = b.add(slot, 1);
            b.set(counter, next);
            b.ult(next, mask.len() as u32)
        });
        b.push_hinted_loop(body, repeat, Unrolling::Forbidden);

        for (&output, ring) in region.outputs.iter().zip(&rings.outputs) {
            self.copies.values_mut(output).copy_from_slice(&ring.values(b));
        }
        Ok(())
    }

    fn fill_rings(&mut self, b: &mut Builder, region: &Region, mask: &[Value]) -> Rings {
        let has_all_lanes = mask.iter().all(|&active| b.as_constant(active) == Some(1));
        let mut rings = Rings {
            mask: if has_all_lanes { None } else { Some(Ring::holding(b, mask)) },
            inputs: region.inputs.iter().map(|&input| Ring::holding(b, self.copies.values(input))).collect(),
            outputs: Vec::new(),
            variables: Vec::new(),
        };
        for &output in &region.outputs {
            let zero = b.constant(b.ty(output), 0);
            rings.outputs.push(Ring::holding(b, &PerSlot::from_elem(zero, mask.len())));
        }
        for &variable in &region.variables {
            rings.variables.push(Ring((0..mask.len()).map(|slot| self.copies.variable(b, variable, slot)).collect()));
        }
        rings
    }

    /// Appends the region for the slot whose turn it is.
    fn append_round(&mut self, b: &mut Builder, region: &Region, rings: &Rings) {
        let first_copies: Vec<Value> = region.inputs.iter().map(|&input| self.copies.value(input, 0)).collect();
        for (&input, ring) in region.inputs.iter().zip(&rings.inputs) {
            self.copies.values_mut(input)[0] = b.get(ring.current());
        }
        let is_active = match &rings.mask {
            Some(ring) => b.get(ring.current()),
            None => b.bool(true),
        };
        b.if_then(is_active, |b| {
            self.copies.append_code(b, &region.varying, 0);
            for (&output, ring) in region.outputs.iter().zip(&rings.outputs) {
                b.set(ring.current(), self.copies.value(output, 0));
            }
        });
        for (&input, copy) in region.inputs.iter().zip(first_copies) {
            self.copies.values_mut(input)[0] = copy;
        }
    }
}
