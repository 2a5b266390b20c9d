//! AIR's metadata: entry points, their arguments and outputs, and function constants.
//!
//! A [`Module`](crate::bitcode::Module) goes in, and a description of its Metal interface comes out. LLVM's own types
//! and signatures do not say which function is a kernel, which argument is buffer 3, or which integer is signed.
//! Apple's compiler says that in named metadata, in type names and in packed words, and this folder reads them.

mod entry_point;
mod function_constants;
mod sampler;
mod slot;
mod type_name;

pub use entry_point::EntryPoint;
pub use function_constants::function_constants;
pub use sampler::{IntegerSamplers, is_sampler_word, sampler_of_global};
pub use slot::Slot;
pub use type_name::{is_sampler, is_writable, number_of, shape_of, texture_type};
