//! `VK_EXT_shader_module_identifier`: the identifier of Metal code.
//!
//! The driver would give the placeholder module's identifier, which says nothing of the code. The layer's is a hash
//! of the code behind a prefix, by which it knows the identifier when a pipeline comes back with it.

use ash::vk;

const PREFIX: &[u8] = b"Airlift\0";

pub fn write(code: &[u8], out: &mut vk::ShaderModuleIdentifierEXT) {
    let hash = blake3::Hasher::new().update(airlift::VERSION.as_bytes()).update(code).finalize();
    out.identifier = *hash.as_bytes();
    out.identifier[..PREFIX.len()].copy_from_slice(PREFIX);
    out.identifier_size = out.identifier.len() as u32;
}

/// Whether [`write()`] made this identifier.
pub fn is_of_metal_code(identifier: &[u8]) -> bool {
    identifier.starts_with(PREFIX)
}
