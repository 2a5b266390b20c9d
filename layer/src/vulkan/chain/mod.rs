//! `pNext` chains: reading them, and editing a copy.
//!
//! The application's structures may be in read-only memory, or in use on another thread, so the layer never writes to
//! them. To copy a structure it must know its size, which comes from a table that is generated from Vulkan's headers.

mod editor;
mod node;
mod reader;
mod sizes;

pub use editor::Editor;
pub use node::{Node, UnknownStructure, allocate_zeroed, is_self_contained};
pub use reader::Chain;
