//! From the stages of a pipeline to SPIR-V that fits its layout. Every route comes through here.
//!
//! 1. [`AirSource`] finds whether a stage is Metal code, and [`AirStage`] reads its function and constants.
//! 2. [`Program::link`] has the [`Translator`] translate each stage, through the cache, to match its neighbour.
//! 3. Each result becomes a [`LinkedStage`]: checked against the layout, with the samplers that it lacks supplied.

mod air_stage;
mod dump;
mod layout_check;
mod linked_stage;
mod program;
mod source;
mod translator;

pub use air_stage::{AirStage, StageInfo};
pub use layout_check::descriptor_type_of;
pub use linked_stage::{LinkedStage, SubgroupRequirement};
pub use program::{LinkInput, LinkOptions, Program};
pub use source::AirSource;
pub use translator::{OnMiss, Translator};
