//! Replaces pointers by integers, and accesses through them by accesses to arrays.
//!
//! Metal's pointers can be cast, selected, compared and stored. SPIR-V's cannot: an access has to name its variable.
//! So the pass goes in four steps:
//!
//! 1. [`points_to`] finds the objects that each pointer may point into.
//! 2. [`escape`] refuses code that hands the application an address which exists only inside the shader.
//! 3. [`layout`] chooses the size of each object's elements, and the unit that offsets into it count in.
//! 4. [`lowering`] rewrites the code. A pointer with one possible object becomes an `I32` offset into it. Any other
//!    becomes an `I64` address: a real device address, zero, or a made-up one whose high bits are the object's *tag*.
//!    An access through an address branches on the tag ([`dispatch`]), and then becomes accesses to whole elements
//!    ([`access`]). Textures and samplers are resolved alike ([`handles`]).
//!
//! # Example
//!
//! This stores to a word of the first buffer or of the second:
//!
//! ```text
//! %3: Pointer = Offset { stride: 4 } @0 %2
//! %6: Pointer = Select %5 %3 @1
//! Store { align: 4 } %6 %2
//! ```
//!
//! `%3` points only into `@0`, so its offset in words is `%2` itself. `%6` may point into either, so it is an address:
//!
//! ```text
//! %10: I64 = Cast(Signed) %2
//! %12: I64 = Binary(Shl) %10 0x2
//! %14: I64 = Binary(Add) %12 0x4000008000000000    // %3 as an address
//! %17: I64 = Select %5 %14 0x4000018000000000      // %6
//! %19: I64 = Binary(LShr) %17 0x28                 // its tag
//! %21: Bool = Compare(Eq) %19 0x400000
//! if %21 {
//!   %22: I32 = Cast(Unsigned) %17                  // its offset in bytes
//!   %24: I32 = Binary(LShr) %22 0x2
//!   StoreElement(Object(ObjectId(0))) %24 %2
//! } else {
//!   %26: I32 = Cast(Unsigned) %17
//!   %27: I32 = Binary(LShr) %26 0x2
//!   StoreElement(Object(ObjectId(1))) %27 %2
//! }
//! ```

mod access;
mod constant_space;
mod dispatch;
mod escape;
mod footprint;
mod handles;
mod layout;
mod lowering;
mod points_to;
mod sampler_words;
mod taint;
#[cfg(test)]
mod tests;
mod texture_types;
mod tiles;

use crate::Features;
use crate::error::Error;
use crate::ir::{Builder, ObjectId, Type, for_each_inst};
use constant_space::ConstantPointers;
use lowering::Lowering;
use points_to::PointsTo;

/// Returns the bound buffers in each comparison with nil or with another buffer. Those comparisons are folded as if the
/// buffers were distinct and not nil, which the application has to be told.
pub fn run(b: &mut Builder, features: Features) -> Result<Vec<Vec<ObjectId>>, Error> {
    sampler_words::resolve(b)?;
    let mut insts = Vec::with_capacity(b.insts.len());
    // Those that take or give a pointer. Most steps need no others.
    let mut pointer_insts = Vec::with_capacity(b.insts.len());
    for_each_inst(&b.code, &mut |value| {
        insts.push(value);
        if b.ty(value) == Type::Pointer || b.takes(&b[value], Type::Pointer) {
            pointer_insts.push(value);
        }
    });

    texture_types::infer(b, &pointer_insts);
    let points_to = PointsTo::analyze(b, &insts, &pointer_insts)?;
    escape::check(b, &insts, &points_to)?;
    let layouts = layout::choose(b, &pointer_insts, &points_to, features);
    let constant_pointers = ConstantPointers::find(b, &pointer_insts);
    Ok(Lowering::new(b, points_to, constant_pointers, layouts, features).rewrite(b)?)
}
