//! Vulkan's C conventions, wrapped so that the rest of the layer can be safe Rust.
//!
//! Pointers, counts, chains and handles go in; slices, references and owners come out. Nothing here knows of Metal.

pub mod chain;
pub mod declarations;
pub mod deep_copy;
pub mod dispatch;
mod dispatch_map;
pub mod ffi;
pub mod formats;
mod handle_map;
pub mod linking;
pub mod loader;
mod members;
mod owned;
mod retained;
mod valid;

pub use dispatch_map::{DispatchMap, Dispatchable};
pub use ffi::Allocator;
pub use handle_map::HandleMap;
pub use owned::Owned;
pub use retained::{Retained, Retention};
pub use valid::Valid;
