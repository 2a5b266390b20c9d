//! The objects that translation works from, and that it leaves behind.
//!
//! Each module here tracks one kind, and knows the [`Device`](crate::device::Device) but no pipeline.

pub mod cache;
pub mod float_attributes;
pub mod identifier;
pub mod layout;
pub mod module;
pub mod sampler_set;
pub mod workgroup_size;
