//! Finds the uniform loops that a CPU runs faster for one slot after another than for all slots at once.
//!
//! A round for all slots can outgrow the processor's cache of decoded instructions. MLX's quantized gemv then takes
//! half as long again.

use super::Emulator;
use crate::Target;
use crate::ir::{Body, Loop, Op, Stmt, Unrolling, Value, for_each_inst};
use crate::passes::analysis::Independence;
use std::slice;

/// The machine instructions of a round that stay decoded on most processors.
const MAX_ROUND_SIZE: usize = 2 << 10;
/// Those of a load, for each invocation of the subgroup.
const LOAD_SIZE: usize = 4;
/// Each slot repeats the uniform work, so the varying work must be this many times as much.
const MIN_VARYING_RATIO: usize = 4;

/// Old lavapipe, which has the leaky loops, also stops after so many rounds, and would get there sooner.
pub fn suits(target: &Target) -> bool {
    target.lockstep_subgroups && !target.leaky_loops
}

impl Emulator {
    /// Whether `stmt`, which is the uniform loop `repeated`, can and should be copied for each slot.
    pub(super) fn is_long_loop(&self, body: &Body, stmt: &Stmt, repeated: &Loop, mask: &[Value]) -> bool {
        // An invocation with no active lane would miss what the loop does to uniform variables.
        let has_all_lanes = mask.iter().all(|&active| body.as_constant(active) == Some(1));
        if !self.copies_long_loops || !has_all_lanes || repeated.unrolling == Unrolling::Forbidden {
            return false;
        }
        let (mut varying, mut uniform) = (0, 0);
        for_each_inst(&repeated.body, &mut |value| {
            if self.divergence.is_varying_inst(body, value) {
                varying += self.machine_size(body, body[value].op);
            } else {
                uniform += 1;
            }
        });
        let pays = varying * mask.len() > MAX_ROUND_SIZE && varying >= uniform * MIN_VARYING_RATIO;
        pays && !has_shared_effect(body, stmt) && Independence::new(body, &self.places).add(stmt)
    }

    fn machine_size(&self, body: &Body, op: Op) -> usize {
        match op {
            Op::LoadElement(_) if !body.accesses_private(op) => LOAD_SIZE * self.subgroup_size as usize,
            _ => 1,
        }
    }
}

/// Whether other lanes could see what `stmt` does. Each slot would also repeat a uniform update.
fn has_shared_effect(body: &Body, stmt: &Stmt) -> bool {
    body.any_op(slice::from_ref(stmt), &|op| op.has_effect() && !body.accesses_private(op))
}
