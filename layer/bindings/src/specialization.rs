//! Vulkan's specialization constants, as the translator takes them.

use airlift::{Cause, Constants};
use ash::vk;
use smallvec::SmallVec;

/// Adds to `constants` the bytes of `data` that each of `entries` names.
pub fn add_constants(
    constants: &mut Constants,
    entries: &[vk::SpecializationMapEntry],
    data: &[u8],
) -> Result<(), Cause> {
    // In rising order each is appended, and none has to make room.
    let mut entries: SmallVec<[_; 8]> = entries.iter().collect();
    entries.sort_by_key(|entry| entry.constant_id);
    for entry in entries {
        let start = entry.offset as usize;
        let Some(bytes) = data.get(start..start.saturating_add(entry.size)) else {
            let problem = format!("lies outside the {} bytes of pData; correct its offset or size", data.len());
            return Err(Cause::BadConstant { id: entry.constant_id, problem });
        };
        constants.set(entry.constant_id, bytes);
    }
    Ok(())
}
