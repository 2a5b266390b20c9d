//! From the stages of a pipeline to SPIR-V that fits its layout. Every route comes through here.
//!
//! 1. [`AirSource`] finds whether a stage is Metal code, and [`AirStage`] reads its function and constants.
//! 2. [`Program::link`] has the [`Translator`] translate each stage, through the cache, to match its neighbour and
//!    its layout.
//! 3. Each result becomes a [`LinkedStage`]: with the samplers that the layout lacks supplied.

mod air_stage;
mod defaults;
mod dump;
mod fixed_state;
mod linked_functions;
mod linked_stage;
mod program;
mod source;
mod translator;

pub use air_stage::{AirStage, SUPPLIED_STAGES, StageInfo};
pub use fixed_state::{ColorBits, FixedState, SampleCount};
pub use linked_stage::{LinkedStage, SubgroupRequirement};
pub use program::{LinkInput, LinkOptions, Program};
pub use source::{AirSource, warn_of_unknown_inline_code};
pub use translator::{OnMiss, Translator};
