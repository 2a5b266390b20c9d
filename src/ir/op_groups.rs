//! Patterns for groups of operations that most passes treat alike.
//!
//! A match that decides what an operation means to a pass has no `_` arm, so that a new operation fails to compile
//! until each pass has been told about it. These groups keep such matches short. Add an operation to one only if the
//! group's description is true of it.

/// The result follows from the operands alone, and computing it does no harm whatever they hold.
macro_rules! pure_op {
    () => {
        Op::Const(_)
            | Op::Poison
            | Op::SpecConstant { .. }
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Compare(_)
            | Op::Cast(_)
            | Op::Select
            | Op::Fma
            | Op::Join
            | Op::MakeTuple
            | Op::Extract(_)
    };
}

/// Makes a pointer, goes through one or marks a lifetime, so it is gone once memory is lowered.
macro_rules! pointer_op {
    () => {
        Op::Address(_)
            | Op::Offset { .. }
            | Op::InSpace(_)
            | Op::Load { .. }
            | Op::Store { .. }
            | Op::Atomic(_)
            | Op::BeginLifetime(_)
    };
}

/// Acts on the pipeline around the shader. It has no result, and touches no variable and no object.
macro_rules! pipeline_op {
    () => {
        Op::Output(_)
            | Op::Reactivate
            | Op::Demote
            | Op::BeginInterlock
            | Op::EndInterlock
            | Op::SetMeshCounts
            | Op::LaunchMeshes
    };
}

pub(crate) use {pipeline_op, pointer_op, pure_op};
