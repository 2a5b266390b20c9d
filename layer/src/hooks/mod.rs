//! Every `extern "system"` function of the layer. The loader's calls come in here, and plain Rust is called.
//!
//! Each hook stands in for the Vulkan command of its name, and has that command's valid usage as its safety contract.
//! Its signature has the C command's ABI, with references and [`Valid`](crate::vulkan::Valid) for what that contract
//! promises. A hook does three things and no more: it guards against panics, makes slices of counts and pointers, and
//! calls the module whose job it is.

mod commands;
mod extension;
mod guard;
mod layouts;
mod lifecycle;
mod lookup;
mod modules;
mod pipelines;
mod shader_objects;
mod state;
mod vertex_input;
