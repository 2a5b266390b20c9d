//! A plain Vulkan application for Airlift's tests, and the shaders that they run.
//!
//! Everything goes through the system's loader, with the layer that cargo has just built above the validation layer.
//! A validation error fails the test. `VK_DRIVER_FILES` chooses the driver, as for any application. A test
//! that the driver cannot run calls [`skip`].
//!
//! ```ignore
//! let code = Air::kernel("twice")
//!     .buffer(0, "data")
//!     .builtin("thread_position_in_grid", "uint", "id")
//!     .body("%at = getelementptr i32, ptr addrspace(1) %data, i32 %id
//!            %old = load i32, ptr addrspace(1) %at
//!            %new = shl i32 %old, 1
//!            store i32 %new, ptr addrspace(1) %at
//!            ret void")
//!     .assemble();
//! let gpu = Gpu::new();
//! let data = gpu.buffer(&[1u32, 2, 3]);
//! gpu.dispatch(&Function::new(&code, "twice").buffer(0, &data), Grid::threads([3, 1, 1], [2, 1, 1]));
//! assert_eq!(data.read::<u32>(), [2, 4, 6]);
//! ```

mod air;
pub mod application;
mod bindings;
mod buffer;
pub mod containers;
mod dispatch;
mod draw;
mod function;
mod gpu;
mod image;
mod instance;
mod layer;
pub mod libraries;
mod linking;
mod measure;
mod own_layout;
mod owned;
mod pack;
mod pass;
pub mod rays;
mod skip;
mod stage;
pub mod timing;
pub mod tools;

pub use air::Air;
pub use ash::{self, vk};
pub use bindings::Bindings;
pub use buffer::Buffer;
pub use dispatch::{Grid, Launch};
pub use draw::Draw;
pub use function::Function;
pub use gpu::{Gpu, Refusal};
pub use image::{Image, ImageShape};
pub use instance::{Config, Instance};
pub use layer::{layer_folder, layer_library};
pub use linking::LinkedFunctions;
pub use own_layout::OwnLayout;
pub use owned::Owned;
pub use pass::Pass;
pub use skip::skip;
pub use stage::Stage;
