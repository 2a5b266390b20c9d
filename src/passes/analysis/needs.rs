//! Finds what the code takes of a device: memory, and lanes that work together. That decides which passes run, and
//! whether the function fits at all.

use super::Convergence;
use crate::error::{Cause, Result};
use crate::ir::{Body, ObjectKind, Op, for_each_inst};
use crate::{Stage, Target};

fn involves_lanes(op: Op, stage: Stage) -> bool {
    match Convergence::of(op) {
        Convergence::SimdGroup => true,
        // In a threadgroup, the numbers follow from the thread's index.
        Convergence::LaneNumbering => !stage.has_threadgroups(),
        Convergence::None | Convergence::Atomic | Convergence::Fence | Convergence::Threadgroup => false,
    }
}

/// Sizes are in bytes, and count only the objects that the code uses.
#[derive(Default)]
pub struct Needs {
    /// Whether the code depends on which threads share a SIMD-group.
    pub lanes: bool,
    pub private_memory: u64,
    /// The threadgroup memory that the function declares itself.
    pub static_threadgroup_memory: u32,
    /// That, and the threadgroup arguments of known length. `None` if the code uses no threadgroup memory.
    threadgroup_memory: Option<u32>,
}

impl Needs {
    /// Pointers must be resolved.
    pub fn of(body: &Body, stage: Stage) -> Self {
        let mut needs = Self::default();
        let mut is_used = vec![false; body.objects.len()];
        for_each_inst(&body.code, &mut |value| {
            let op = body[value].op;
            needs.lanes = needs.lanes || involves_lanes(op, stage);
            if let Some(object) = op.object() {
                is_used[object.index()] = true;
            }
        });
        for (object, is_used) in body.objects.iter().zip(is_used) {
            if is_used {
                needs.add_object(&object.kind);
            }
        }
        needs
    }

    fn add_object(&mut self, kind: &ObjectKind) {
        match *kind {
            ObjectKind::Private { size } => self.private_memory += u64::from(size),
            ObjectKind::Threadgroup { size } => {
                self.static_threadgroup_memory = self.static_threadgroup_memory.saturating_add(size);
                self.add_threadgroup_memory(size);
            }
            ObjectKind::ThreadgroupArgument { size, .. } => self.add_threadgroup_memory(size.unwrap_or(0)),
            // Threads share a payload, but it has a limit of its own.
            ObjectKind::Payload { .. } => self.add_threadgroup_memory(0),
            ObjectKind::Table { .. } | ObjectKind::Buffer { .. } | ObjectKind::Grid => {}
            ObjectKind::AccelerationStructure { .. } | ObjectKind::RayQuery => {}
            ObjectKind::Texture { .. } | ObjectKind::Sampler { .. } | ObjectKind::ConstexprSampler(_) => {}
        }
    }

    fn add_threadgroup_memory(&mut self, size: u32) {
        // Lanes may count on their lockstep wherever they share memory.
        self.lanes = true;
        self.threadgroup_memory = Some(size.saturating_add(self.threadgroup_memory.unwrap_or(0)));
    }

    /// How much of the device's threadgroup memory is left. Refuses code that needs more than it can have.
    pub fn spare_threadgroup_memory(&self, stage: Stage, target: &Target) -> Result<u32> {
        let limit = target.max_workgroup_memory;
        let Some(used) = self.threadgroup_memory else { return Ok(limit) };
        if used > limit {
            return Err(Cause::Limit { what: "threadgroup memory in bytes on this device", limit: limit.into() });
        }
        if !stage.has_threadgroups() {
            return Err(Cause::unsupported(format!("threadgroup memory in a {stage} function")));
        }
        Ok(limit - used)
    }
}
