//! The layer, through the real loader and above the validation layer, and over a mock driver where lavapipe
//! lacks something.

#![allow(clippy::undocumented_unsafe_blocks, reason = "each is a Vulkan call, which validation checks")]

mod batches;
mod binds;
mod cache;
mod devices;
mod kernels;
mod layouts;
mod linking;
mod loading;
mod mock;
mod other_drivers;
mod other_routes;
mod passthrough;
mod reflection;
mod refusals;
mod resources;
mod routes;
mod samplers;
mod settings;
mod shaders;
