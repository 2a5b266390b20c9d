//! What a stage's constants leave unsaid, filled in from the other places that can say it.
//!
//! | | First | Then | Then | Last |
//! |---|---|---|---|---|
//! | Threadgroup size | the stage's constants | `vkSetWorkgroupSizeMVK` | the wrapped file | |
//! | Convention | the stage's constant | the wrapped file | the setting | by the code and the engine |
//! | Any other constant | the stage's | the wrapped file's | | |

use crate::device::Device;
use crate::objects::module::Module;
use airlift::contract::{CONVENTION, THREADGROUP_SIZE};
use airlift::layout::Convention;
use airlift::{Constants, Origin, Stage};
use std::ops::Range;

const SIZE_CONSTANTS: Range<u32> = THREADGROUP_SIZE..THREADGROUP_SIZE + 3;

/// Adds to the `constants` that the application has given for a `stage` from `module`.
pub fn fill_in(constants: &mut Constants, stage: Stage, module: &Module, device: &Device) {
    // A size is taken whole, so that its axes never come from two sources.
    let mut has_size = SIZE_CONSTANTS.into_iter().any(|id| constants.get(id).is_some());
    if stage == Stage::Kernel
        && !has_size
        && let Some(size) = module.workgroup_size()
    {
        for (id, extent) in SIZE_CONSTANTS.zip(size) {
            constants.set_u32(id, extent);
        }
        has_size = true;
    }

    for (id, bytes) in module.envelope.constants.iter() {
        let is_overridden = constants.get(id).is_some() || has_size && SIZE_CONSTANTS.contains(&id);
        if !is_overridden {
            constants.set(id, bytes);
        }
    }

    let convention = device.settings.convention.unwrap_or_else(|| default_convention(module, device));
    if convention.is_counting() && constants.get(CONVENTION).is_none() {
        constants.set_u32(CONVENTION, convention.number());
    }
}

fn default_convention(module: &Module, device: &Device) -> Convention {
    match module.envelope.origin {
        Origin::MoltenVk => Convention::MoltenVk,
        Origin::Wrapped => device.engine_convention.unwrap_or_default(),
        _ => Convention::Airlift,
    }
}
