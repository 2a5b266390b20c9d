//! What several passes need to know about the code. Nothing here changes it.

mod affine;
mod convergence;
mod dataflow;
mod divergence;
mod independence;
mod lane_offsets;
mod lockstep;
mod needs;
mod pressure;
mod sources;
mod trailing_zeros;
mod trip_counts;

pub use affine::{Affine, Affines, Base};
pub use convergence::{Convergence, has_threadgroup_barrier};
pub use dataflow::{FlowGraph, Node, NodeMap};
pub use divergence::Divergence;
pub use independence::{Independence, Places};
pub use lane_offsets::{LaneOffsets, PerLane};
pub use lockstep::needs_lockstep;
pub use needs::Needs;
pub use pressure::Pressure;
pub use sources::source_variables;
pub use trailing_zeros::TrailingZeros;
pub use trip_counts::TripCounts;
