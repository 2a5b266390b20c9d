//! Metal 4's tensors, and the products and convolutions that Apple's driver computes on them.
//!
//! A library only declares these functions, and asks how large their objects are. So the form of every object is ours.
//!
//! | File | Job |
//! |---|---|
//! | [`inline`] | Tensors that view device or threadgroup memory |
//! | [`layout`], [`cooperative`] | Tensors whose elements the threads hold between them |
//! | [`descriptor`], [`element`] | The constants that describe an operation, and its types |
//! | [`matmul`], [`convolution`] | Each operation, as products of rows and columns |
//! | [`product`], [`matrix_units`] | Those products, in plain arithmetic or on cooperative matrices |

mod convolution;
mod cooperative;
mod descriptor;
mod element;
mod inline;
mod layout;
mod matmul;
mod matrix_units;
mod product;

pub use inline::expand as expand_inline;

use super::{Call, Context, refusal};
use crate::bitcode::Module;
use crate::contract::{BUFFER_COUNT, THREADGROUP_MEMORY_LENGTH};
use crate::error::{Cause, Result};
use crate::ir::{Builder, Values, space};
use crate::{Options, limits};
use layout::Size;
use matrix_units::Scratch;
use std::collections::BTreeSet;

/// What starts the name of each function that Apple's driver defines.
pub const PREFIX: &str = "__tensorops_impl_";

/// What a cooperative tensor is to its operation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Left,
    Right,
    Destination,
}

/// What the tensor operations of one function share.
#[derive(Default)]
pub struct Tensors {
    /// The kinds of cooperative tensor whose elements the code takes by number.
    indexed: BTreeSet<(Role, Size)>,
    /// Those for which it learns where an element belongs, or leaves that to a load or a store.
    located: BTreeSet<(Role, Size)>,
    scratch: Scratch,
}

impl Tensors {
    /// The operations may take the threadgroup memory that a function of `module` leaves.
    pub fn new(module: &Module, options: &Options) -> Self {
        Self { scratch: Scratch::new(spare_threadgroup_memory(module, options)), ..Self::default() }
    }

    /// Refuses a function that can only be right if its cooperative tensors lie as they do on some Apple GPU.
    pub fn check_layout_is_not_assumed(&self) -> Result<()> {
        if self.indexed.is_subset(&self.located) {
            return Ok(());
        }
        Err(Cause::unsupported(
            "the elements of a cooperative tensor without asking for their coordinates, so it assumes the layout of \
             one generation of Apple GPUs",
        ))
    }
}

/// The bytes of the device's threadgroup memory that neither `module` nor the lengths in `options` can take.
fn spare_threadgroup_memory(module: &Module, options: &Options) -> u64 {
    let mut spare = u64::from(options.target.max_workgroup_memory);
    for global in module.globals.iter().filter(|global| global.space == space::THREADGROUP) {
        spare = spare.saturating_sub(module.types.size(global.ty));
    }
    for index in 0..BUFFER_COUNT {
        let length = options.constants.reserved(THREADGROUP_MEMORY_LENGTH + index);
        spare = spare.saturating_sub(length.ok().flatten().unwrap_or(0).into());
    }
    spare
}

/// `name` is what follows [`PREFIX`].
pub fn expand_operation(b: &mut Builder, call: &Call, name: &str, context: &mut Context) -> Result<Values> {
    if !context.stage.has_threadgroups() {
        return Err(Cause::unsupported(format!("tensor operations in a {} function", context.stage)));
    }
    // One call can become thousands of operations.
    limits::INSTRUCTIONS.check(b.insts.len())?;
    b.has_cooperative_tensors = true;
    b.exactly(|b| {
        if let Some(function) = name.strip_prefix("matmul2d_op_cooperative_tensor_") {
            matmul::expand_tensor_function(b, call, function, context)
        } else if let Some(operands) = name.strip_prefix("matmul2d_op_run_") {
            matmul::run(b, call, operands, context).map(|()| Values::new())
        } else if let Some(function) = name.strip_prefix("conv2d_cooperative_destination_") {
            convolution::expand_tensor_function(b, call, function, context)
        } else if let Some(operands) = name.strip_prefix("convolution2d_op_run_cooperative_") {
            convolution::run(b, call, operands, context).map(|()| Values::new())
        } else {
            Err(refusal(call))
        }
    })
}
