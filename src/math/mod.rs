//! The formulas behind Metal's library: values go in, and the builder gets the operations that compute the result.

pub mod conversion;
pub mod float;
mod formula;
pub mod integer;
pub mod shorthand;

pub use conversion::{Number, convert, round_to_bfloat};
pub use float::approximate;
pub use float::common::divide;
pub use float::encoding::remainder;
