//! What the emitter and reflection need to know of a stage besides its code.

use crate::ir::{ObjectId, PortId};
use crate::{Attribute, BufferArgument, CalledFunction, FunctionTable, Interpolation, Tessellation, Varying};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Interface {
    pub attributes: Vec<OnPort<Attribute>>,
    /// Those of a post-tessellation function or a kernel.
    pub fetched_attributes: Vec<Attribute>,
    pub varyings: Vec<OnPort<Varying>>,
    /// Why the stage ahead does not write an input as it is declared. Such an input may only go unused.
    pub unlinked: Vec<OnPort<String>>,
    /// The key of each float input that is not interpolated in the default way.
    pub interpolations: Vec<OnPort<(String, Interpolation)>>,
    /// Where an input may not have Metal's value.
    pub warnings: Vec<OnPort<String>>,
    /// Those that hold whatever the code uses.
    pub general_warnings: Vec<String>,
    pub bound_buffers: Vec<BoundBuffer>,
    /// What each buffer is declared to hold, by its index.
    pub buffer_arguments: BTreeMap<u32, BufferArgument>,
    pub function_tables: Vec<FunctionTable>,
    pub called_functions: Vec<CalledFunction>,
    /// Where the code may find no linked function to call.
    pub link_warnings: Vec<String>,
    /// `None` unless the function writes a depth.
    pub depth: Option<DepthChange>,
    /// The port of the sample's number, if the function runs for each sample.
    pub sample_id: Option<PortId>,
    pub uses_sample_count: bool,
    /// The colour outputs that are integers.
    pub integer_colors: Vec<u32>,
    /// Whether it asks for its amplification or their number.
    pub uses_amplification: bool,
    /// `None` unless it reads the sample mask.
    pub coverage: Option<Coverage>,
    pub early_fragment_tests: bool,
    /// Whether an argument is in a raster order group, so that fragments of one pixel must take turns.
    pub interlocked: bool,
    pub mesh: Option<MeshOutput>,
    /// `None` unless the stage is that of evaluation.
    pub tessellation: Option<Tessellation>,
}

/// Something that matters only if the code uses `port`.
pub struct OnPort<T> {
    pub port: PortId,
    pub item: T,
}

/// A buffer that is bound by descriptor.
pub struct BoundBuffer {
    pub object: ObjectId,
    /// Whether a constant has said which buffers it is the same as.
    pub identity_is_stated: bool,
}

/// Which samples the input mask of a fragment function has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Rasterized,
    AfterDepthTest,
}

/// Which way a fragment function may move the depth that it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthChange {
    Any,
    Greater,
    Less,
}

/// What a mesh function declares that it makes.
#[derive(Clone, Copy)]
pub struct MeshOutput {
    pub max_vertices: u32,
    pub max_primitives: u32,
    pub topology: Topology,
}

#[derive(Clone, Copy)]
pub enum Topology {
    Point,
    Line,
    Triangle,
}
