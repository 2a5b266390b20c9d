//! GPT-2 on Vulkan, computed by the kernels of MLX's unmodified `mlx.metallib`.
//!
//! Read it from the top: `model` is GPT-2, and `kernels` launches MLX's kernels as a Metal application would. The
//! rest is the port: `launch`, `encoder`, `pipeline` and `gpu` give Metal's calls in Vulkan's.

mod encoder;
pub mod files;
mod gpu;
mod kernels;
mod launch;
mod model;
mod pipeline;
mod weights;

pub use gpu::Gpu;
pub use model::Model;
pub use weights::Config;
