//! `VK_EXT_shader_object`: create-infos with AIR go in, and shaders of SPIR-V come out.
//!
//! [`create`] translates what each call gives it, so that errors come early and the application gets real handles.
//! Graphics shaders that were created apart may need other code once they meet, so [`GraphicsShaders`] links them when
//! they are first bound together, and binds variants in their place.

mod bound;
mod creation;
mod linking;
mod shader;
mod table;

pub use creation::{create, has_air};
pub use linking::GraphicsShaders;
pub use table::{INCOMPATIBLE_BINARY, ShaderObjects};
