//! Runs work that recurses on a stack of Airlift's own.
//!
//! The caller may be on a small thread, or on a job system's fiber, and no query tells how much of a fiber's stack is
//! left. So the work always moves. Stacks are kept for reuse, which makes a move cost a lock and a few instructions.

use crate::error::{Cause, Result};
use corosensei::stack::DefaultStack;
use std::sync::{Mutex, PoisonError};

/// Every recursion is bounded by [`crate::limits`], and all of them together fit in this much.
const STACK_SIZE: usize = 6 << 20;

/// There are as many as have ever been in use at once. Only the pages that were touched take memory.
static IDLE_STACKS: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

/// Runs `work` on this thread, with all the stack that any input can need.
pub(crate) fn with_large_stack<T, E: From<Cause>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    let idle_stacks = || IDLE_STACKS.lock().unwrap_or_else(PoisonError::into_inner);
    let idle = idle_stacks().pop();
    let mut stack = match idle {
        Some(stack) => stack,
        None => DefaultStack::new(STACK_SIZE).map_err(|_| Cause::OutOfMemory)?,
    };
    let result = corosensei::on_stack(&mut stack, work);
    idle_stacks().push(stack);
    result
}
