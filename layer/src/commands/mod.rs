//! Tracks what is bound in each command buffer, to bind there what the application does not know of.
//!
//! The application's binds go in, after they have gone down. Further binds come out: of supplied samplers, of shader
//! variants, and of the application's own sets where those were disturbed. None of this runs until the device's
//! [`Tracking`](crate::device::Tracking) has started, and no draw or dispatch is hooked.

mod bind_point;
mod descriptor_bind;
mod descriptor_buffers;
mod push;
mod recording;
mod table;

pub use push::UpdateTemplates;
pub use recording::Recorder;
pub use table::Recordings;
