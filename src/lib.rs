//! Translates Apple-compiled Metal shaders (`.metallib`, AIR) to SPIR-V, with no LLVM and no Vulkan.
//!
//! [`Library::open`] reads a library's table of functions, and [`Function::translate`] decodes and translates one of
//! them for the device and the constants in [`Options`]. The [`Shader`] holds the SPIR-V and a [`Reflection`] of what
//! it needs. Whatever cannot be translated rightly is an [`Error`] that names the function and the [`Cause`].
//!
//! ```
//! use airlift::{Cause, Error, Library, Options, Shader, contract};
//!
//! fn kernel(library: &[u8], name: &str) -> Result<Shader, Error> {
//!     let mut options = Options::default();
//!     options.constants.set_u32(contract::THREADGROUP_SIZE, 256);
//!     Library::open(library)?.function(name)?.translate(&options)
//! }
//!
//! let refusal = kernel(b"kernel void add() {}", "add").unwrap_err();
//! assert_eq!(refusal.cause, Cause::SourceText);
//! ```

#![warn(missing_docs)]

mod air;
mod bitcode;
mod container;
pub mod contract;
mod error;
mod fold;
mod import;
mod intrinsics;
mod ir;
pub mod limits;
mod options;
mod passes;
mod reflect;
mod reflection;
mod shader;
mod spirv;
mod stage;
mod target;
mod translate;

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use bitcode::bitstream;
pub use container::{Format, Function, Library};
pub use error::{Cause, Error};
pub use options::{Constants, Options, Producer};
pub use reflection::*;
pub use shader::Shader;
pub use target::{Feature, Features, Target};

/// The translator's version. Output may differ between versions, so it belongs in any key that is stored.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
