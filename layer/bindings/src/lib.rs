//! Airlift for Rust programs that use Vulkan through [`ash`].
//!
//! [`Commands`] calls what the layer adds to a device, and [`sys`] is `airlift.h` as it stands. The other modules put
//! the translator's types in Vulkan's terms. The layer and `libairlift` are built on the same declarations.

mod commands;
pub mod descriptor_types;
mod reflection;
pub mod sampler;
pub mod specialization;
pub mod stages;
pub mod sys;

pub use commands::{Commands, Function};
pub use reflection::{Binding, Reflection, Variable, bit_mask, layout_binding};
pub use sys::CacheStatistics;
