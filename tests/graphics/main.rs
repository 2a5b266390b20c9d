//! Drawing on a real driver, against pictures that the tests compute.

mod applications;
mod argument_buffers;
mod canvas;
mod constexpr_samplers;
mod depths;
mod handles;
mod inactive_lanes;
mod meshes;
mod neighbours;
mod nil_textures;
mod offsets;
mod outputs;
mod packed_varyings;
mod packing;
mod pipelines;
mod pixel_coordinates;
mod primitives;
mod refusals;
mod sample_rate;
mod samples;
mod sampling;
mod shaders;
mod texel_limits;
mod texels;
mod texture_atomics;
mod varyings;
