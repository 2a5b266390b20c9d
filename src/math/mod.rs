//! The formulas behind Metal's library, and behind LLVM's instructions that take more than one operation.
//!
//! A [`Builder`](crate::ir::Builder) and values go in; the operations that compute the result are appended, and its
//! value comes out. Nothing here knows a call, a name or a signature: `intrinsics` decodes those, and checks the types.
//!
//! The builder folds as it goes, so a formula on constants gives a constant. That makes the folded and the lowered
//! form of a function one algorithm, and lets `fold` evaluate the device's approximations with [`approximate`].
//! `docs/numerics.md` states the semantics and the accuracy.

mod conversion;
pub mod float;
mod format;
mod formula;
pub mod geometry;
pub mod half;
pub mod integer;
pub mod packed_floats;
pub mod packing;
pub mod reduction;
mod saturation;
mod shorthand;

pub use conversion::{Number, convert, float_to_integer, narrow_for_16_bits, round_to, round_to_bfloat, widen};
pub use float::approximate;
pub use float::division::{divide, remainder};
pub use saturation::saturate_to_bits;
