//! Translates Apple-compiled Metal shaders (`.metallib`, AIR) to SPIR-V, with no LLVM and no Vulkan.
//!
//! [`Library::open`] reads a library's table of functions, and [`Function::translate`] decodes and translates one of
//! them for the device and the constants in [`Options`]. The [`Shader`] holds the SPIR-V and a [`Reflection`] of what
//! it needs. Whatever cannot be translated rightly is an [`Error`] that names the function and the [`Cause`].
//!
//! ```
//! use airlift::{Cause, Library, Options, contract};
//!
//! # let metallib = airlift_test_support::libraries::library_with("mlx", "vv_Addfloat32");
//! // `metallib` holds the bytes of MLX's mlx.metallib.
//! let library = Library::open(metallib)?;
//! let mut options = Options::default();
//! options.constants.set_u32(contract::THREADGROUP_SIZE, 256);
//! let shader = library.function("vv_Addfloat32")?.translate(&options)?;
//!
//! assert_eq!(shader.spirv[0], 0x0723_0203); // SPIR-V's magic number
//! let bindings: Vec<_> = shader.reflection.bindings.iter().map(|it| (it.binding, &*it.name, it.written)).collect();
//! assert_eq!(bindings, [(0, "a", false), (1, "b", false), (2, "c", true)]);
//!
//! let refusal = Library::open(b"kernel void add() {}").err().unwrap();
//! assert_eq!(refusal.cause, Cause::SourceText);
//! # Ok::<(), airlift::Error>(())
//! ```

#![warn(missing_docs)]

mod air;
mod bitcode;
mod container;
pub mod contract;
mod devices;
mod error;
mod fold;
mod function_kind;
mod import;
mod intrinsics;
mod ir;
pub mod layout;
pub mod limits;
mod math;
mod options;
mod passes;
mod places;
mod program;
mod reflect;
mod reflection;
mod shader;
mod spirv;
mod stack;
mod stage;
mod target;
mod translate;

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use bitcode::bitstream;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use container::wrapped::{seal as seal_payload, write as write_payload};
pub use container::{Alias, Envelope, Format, Function, Library, Origin, Wrapping, wrap};
pub use devices::{Device, DeviceList, StageTargets};
pub use error::{Cause, Error, ErrorKind};
pub use function_kind::Stage;
pub use layout::descriptor::Descriptor;
pub use options::{Constants, LinkedFunction, Options, Producer};
pub use passes::{Pass, UnknownPass};
pub use reflection::*;
pub use shader::Shader;
pub use target::{Feature, Features, MatrixInput, MatrixShape, Target};

/// The translator's version. Output may differ between versions, so it belongs in any key that is stored.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
