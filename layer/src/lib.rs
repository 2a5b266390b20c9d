//! `VK_LAYER_AIRLIFT_metal_air`: takes Metal libraries wherever Vulkan takes shader code, and hands SPIR-V down.
//!
//! Each module imports only from the rows above its own:
//!
//! | Modules | Job |
//! |---|---|
//! | [`platform`], [`vulkan`] | What differs between systems, and Vulkan's C conventions, with no word of Metal |
//! | [`settings`], [`report`], [`failure`] | What the user asks for, and what the user is told |
//! | [`instance`], [`tooling`], [`device`] | What an instance and a device are |
//! | [`objects`], [`context`] | Modules, layouts, samplers and the cache: what translation works from |
//! | [`translation`] | From the stages of a pipeline to SPIR-V that fits its layout |
//! | [`pipeline`], [`shader_object`], [`reflection`] | The routes by which Metal code arrives |
//! | [`commands`] | What is bound in each command buffer |
//! | [`hooks`] | The `extern "system"` functions that the loader calls |
//!
//! The hooks take the application's arguments as [`vulkan::Valid`] values, so that the rest is safe Rust apart from
//! its calls down the chain. "Down" and "below" mean the next layer, or else the driver.

#![allow(non_snake_case, reason = "the loader's convention for the library's file name")]

#[cfg(not(target_pointer_width = "64"))]
compile_error!("the structure sizes in vulkan/chain/sizes.rs are those of 64-bit targets");

mod commands;
mod context;
mod device;
mod failure;
mod hooks;
mod instance;
mod objects;
mod pipeline;
mod platform;
mod reflection;
mod report;
mod settings;
mod shader_object;
mod tooling;
mod translation;
mod vulkan;
