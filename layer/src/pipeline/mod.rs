//! Pipelines: create-infos with AIR go in, and create-infos with SPIR-V go down.
//!
//! [`compute`], [`graphics`] and [`unsupported`] each take a [`Batch`] of their kind. One with no Metal code goes down
//! whole and untouched. Any other is created one pipeline at a time, each by a `Rewriter` of its own.

mod batch;
pub mod binary;
pub mod compute;
mod create_info;
mod description;
mod feedback;
mod fixed_state;
pub mod graphics;
mod graphics_copy;
mod graphics_info;
mod render_pass;
mod rewriter;
mod table;
mod tessellation;
pub mod unsupported;

pub use batch::Batch;
pub use create_info::CreateArguments;
pub use table::Pipelines;
