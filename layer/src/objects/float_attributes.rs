//! The float attributes of the vertex functions whose formats are dynamic state.
//!
//! Such a function is translated before its formats are known, so it cannot convert integers unless it is told to. The
//! locations of its float attributes go in, and a warning comes out when one of them is given an integer format.

use crate::device::fast_path;
use crate::report::Reporter;
use crate::vulkan::formats::IntegerFormat;
use airlift::contract::{SIGNED_ATTRIBUTES, UNSIGNED_ATTRIBUTES};
use ash::vk;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Default)]
pub struct FloatAttributes {
    /// A bit for each location that has had no warning since a function was linked with it.
    locations: AtomicU32,
}

impl FloatAttributes {
    pub fn watch(&self, locations: u32) {
        if locations != 0 {
            fast_path::disable();
            self.locations.fetch_or(locations, Relaxed);
        }
    }

    /// Checks the `attributes` of a `vkCmdSetVertexInputEXT`.
    pub fn check(&self, reporter: &Reporter, attributes: &[vk::VertexInputAttributeDescription2EXT]) {
        let watched = self.locations.load(Relaxed);
        for &vk::VertexInputAttributeDescription2EXT { location, format, .. } in attributes {
            let bit = 1u32.unbounded_shl(location);
            if watched & bit == 0 {
                continue;
            }
            let (scaled, constant) = match IntegerFormat::of(format) {
                Some(format) if format.is_signed => ("SSCALED", SIGNED_ATTRIBUTES),
                Some(_) => ("USCALED", UNSIGNED_ATTRIBUTES),
                None => continue,
            };
            self.locations.fetch_and(!bit, Relaxed);
            let message = format_args!(
                "dynamic state gives attribute {location} the format {format:?}, which a Metal function that has a float \
                 there cannot read; for that function use a {scaled} or SFLOAT format, or set bit {location} of \
                 specialization constant {constant:#x}"
            );
            reporter.send(log::Level::Warn, vk::ShaderModule::null(), message);
        }
    }
}
