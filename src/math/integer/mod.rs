//! Functions of integers.

pub mod bits;
pub mod range;
