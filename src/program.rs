//! A function that is ready to be written out: all that the emitter and reflection read.

use crate::intrinsics::Coherence;
use crate::ir::{Body, ObjectKind, Usages};
use crate::layout::Convention;
use crate::passes::{Launch, Lowered};
use crate::places::Places;
use crate::stage::Interface;
use crate::{Options, Stage};

/// Metal wants the length of a threadgroup argument to be a multiple of this.
const THREADGROUP_LENGTH_STEP: u32 = 16;

pub struct Program<'a> {
    pub name: &'a str,
    pub stage: Stage,
    pub options: &'a Options,
    pub convention: Convention,
    pub launch: Launch,
    pub interface: Interface,
    pub coherence: Coherence,
    pub lowered: Lowered,
    pub body: Body,
    pub usages: Usages,
    pub places: Places,
}

impl Program<'_> {
    /// The length of a threadgroup argument that is left to be specialized and then is not: an equal share of what
    /// the function leaves of Metal's threadgroup memory.
    pub fn default_threadgroup_length(&self) -> u32 {
        let is_unsized = |kind: &ObjectKind| matches!(kind, ObjectKind::ThreadgroupArgument { size: None, .. });
        let sharers = self.body.objects.iter().filter(|object| is_unsized(&object.kind)).count() as u32;
        let beyond_metal = self.options.target.memory_beyond_metal();
        let spare = self.lowered.threads.spare_threadgroup_memory.saturating_sub(beyond_metal);
        let steps = spare / sharers.max(1) / THREADGROUP_LENGTH_STEP;
        // One step is left for the padding between variables.
        steps.saturating_sub(1).max(1) * THREADGROUP_LENGTH_STEP
    }
}
