//! Drawing on a real driver, against pictures that the tests compute.

mod applications;
mod canvas;
mod constexpr_samplers;
mod depths;
mod handles;
mod meshes;
mod neighbours;
mod outputs;
mod pipelines;
mod primitives;
mod refusals;
mod samples;
mod sampling;
mod shaders;
mod texels;
mod varyings;
