//! A reader for LLVM bitcode, from LLVM 3.5 on, with typed or opaque pointers.
//!
//! The bytes of one module go in, and a [`Module`] comes out: its types, globals, constants and metadata. A function's
//! body is decoded only when [`Module::body`] asks for it, since a function that is never called need not be read.
//! Pointee types and debug information are dropped.
//!
//! The reader is our own because a second LLVM is a hazard in a process whose driver loads one. It has three layers:
//!
//! - `bits` and `bitstream` turn bytes into blocks of records, and know nothing of what those mean.
//! - `codes` and `operators` name LLVM's numbers. No such number leaves this folder.
//! - The other files each read one kind of block.

mod attributes;
mod bits;
// Public only for fuzz/.
#[doc(hidden)]
pub mod bitstream;
mod codes;
mod constants;
mod decoder;
mod function;
mod metadata;
mod module;
mod operators;
mod pointees;
mod types;
mod wrapper;

pub use constants::{Constant, ConstantKind, Expression};
pub use function::{BlockId, Edge, FunctionBody, Instruction, Operation, Terminator};
pub use metadata::Item;
pub use module::{Global, Module};
pub use operators::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Predicate};
pub use types::{Type, Types};
pub use wrapper::is_bitcode;

/// A value's number: the module's globals and constants first, then within a function its parameters, its constants
/// and its instructions.
pub type ValueId = u32;

/// A type's position in the module's type table.
type TypeId = u32;
