//! A reader for LLVM bitcode, from LLVM 3.5 on, with typed or opaque pointers. Pointee types and debug information
//! are dropped, and a function's body is decoded only when it is asked for.

mod attributes;
#[allow(missing_docs, reason = "it is public only to the fuzzer")]
pub mod bitstream;
mod constants;
mod decoder;
mod function;
mod metadata;
mod module;
mod pointees;
mod types;

pub use constants::{Constant, ConstantKind};
pub use function::{FunctionBody, Instruction, Opcode};
pub use metadata::Item;
pub use module::Module;
pub use types::{Type, Types};

/// A value's number: globals first, then within a function its parameters, constants and instructions.
pub type ValueId = u32;
