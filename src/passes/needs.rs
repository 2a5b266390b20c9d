//! What the code takes of a device: memory, and lanes that work together.

use crate::error::{Cause, Result};
use crate::ir::{Body, ObjectKind, Op, Simd, for_each_inst};
use crate::{Stage, Target};

/// Sizes are in bytes, and count only the objects that the code uses.
#[derive(Default)]
pub struct Needs {
    /// Whether the code depends on which threads share a SIMD-group.
    pub lanes: bool,
    pub private_memory: u64,
    /// What the function declares itself.
    pub static_threadgroup_memory: u32,
    /// All that is known, if the code uses any.
    pub threadgroup_memory: Option<u32>,
}

impl Needs {
    pub fn of(body: &Body, stage: Stage) -> Self {
        let (mut needs, mut used) = (Self::default(), vec![false; body.objects.len()]);
        for_each_inst(&body.code, &mut |value| match body[value].op {
            // These follow from the thread's index in its threadgroup.
            Op::Simd(Simd::Lane | Simd::Group) if stage.has_threadgroups() => {}
            Op::Simd(_) => needs.lanes = true,
            op if op.is_simd_barrier() => needs.lanes = true,
            op => op.object().into_iter().for_each(|id| used[id.index()] = true),
        });
        for (object, _) in body.objects.iter().zip(used).filter(|(_, used)| *used) {
            match object.kind {
                ObjectKind::Private { size } => needs.private_memory += u64::from(size),
                ObjectKind::Threadgroup { size } => {
                    needs.static_threadgroup_memory = needs.static_threadgroup_memory.saturating_add(size);
                    needs.share(size);
                }
                ObjectKind::ThreadgroupArgument { size, .. } => needs.share(size.unwrap_or(0)),
                ObjectKind::Payload { .. } => needs.share(0),
                _ => {}
            }
        }
        needs
    }

    /// Lanes may count on their lockstep wherever they share memory.
    fn share(&mut self, size: u32) {
        self.lanes = true;
        self.threadgroup_memory = Some(size.saturating_add(self.threadgroup_memory.unwrap_or(0)));
    }

    pub fn spare_threadgroup_memory(&self, target: &Target) -> Result<u32> {
        let limit = target.max_workgroup_memory;
        let too_much = Cause::Limit { what: "threadgroup memory in bytes on this device", limit: limit.into() };
        limit.checked_sub(self.threadgroup_memory.unwrap_or(0)).ok_or(too_much)
    }
}
