//! Bounds on input, well above what Apple's compiler writes. Past one, translation is refused by its name.

use crate::error::{Cause, Result};

/// A bound on one measure of the input.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// The measure, as refusals name it.
    pub what: &'static str,
    /// The most that is accepted.
    pub most: u64,
}

impl Limit {
    /// Refuses an `amount` past this limit.
    pub fn check(self, amount: impl TryInto<u64>) -> Result<()> {
        match amount.try_into() {
            Ok(amount) if amount <= self.most => Ok(()),
            _ => Err(Cause::Limit { what: self.what, limit: self.most }),
        }
    }
}

/// Bytes in a library.
pub const LIBRARY_SIZE: Limit = Limit { what: "the library size in bytes", most: 2 << 30 };
/// Constants in a wrapped file. There are fewer ids than this.
pub const WRAPPED_CONSTANTS: Limit = Limit { what: "the number of constants in a wrapped file", most: 1 << 17 };
/// Bytes of bitcode in one module.
pub const FUNCTION_SIZE: Limit = Limit { what: "the function size in bytes of bitcode", most: 32 << 20 };
/// Operands in all records of one module. Abbreviations can state many in few bits.
pub const RECORD_OPERANDS: Limit = Limit { what: "the function size in bitcode operands", most: 16 << 20 };
/// Bytes in the name of a symbol.
pub const NAME_LENGTH: Limit = Limit { what: "the length of a name", most: 1 << 12 };
/// Depth of types within types, and of constants within constants.
pub const TYPE_NESTING: Limit = Limit { what: "type nesting", most: 64 };
/// Scalars in a vector, struct or array that is held as one value.
pub const VALUE_SCALARS: Limit = Limit { what: "the number of scalars in one value", most: 4096 };
/// Parameters of one function, and outputs of one entry point.
pub const PARAMETERS: Limit = Limit { what: "the number of parameters or outputs", most: 1024 };
/// Depth of calls within calls.
pub const CALL_DEPTH: Limit = Limit { what: "call depth or recursion", most: 64 };
/// Operations in a function once calls are inlined and SIMD lanes are unrolled.
pub const INSTRUCTIONS: Limit = Limit { what: "the function size in operations after inlining", most: 4 << 20 };
/// Depth of loops within loops in one function.
pub const LOOP_NESTING: Limit = Limit { what: "loop nesting", most: 64 };
/// Depth of branches and loops within one another. SPIR-V allows 1,023, and lowering adds a few.
pub const CONTROL_NESTING: Limit = Limit { what: "control-flow nesting", most: 1000 };
/// Bytes in all constant tables, and in any one variable.
pub const VARIABLE_SIZE: Limit = Limit { what: "the size in bytes of variables and constant tables", most: 4 << 20 };
/// Bytes in the variables that stay in memory, for all the SIMD lanes that one invocation carries. Drivers have no
/// limit of their own, and lavapipe runs out of memory or of stack.
pub const PRIVATE_MEMORY: Limit = Limit { what: "thread memory in bytes for one invocation", most: 256 << 10 };
/// Elements of a tensor operation's result, or of a cooperative input, that each thread holds.
pub const TENSOR_ELEMENTS: Limit = Limit { what: "a thread's elements of a cooperative tensor", most: 512 };
/// Buffers and variables that one pointer may point into.
pub const POINTER_TARGETS: Limit = Limit { what: "the number of objects that one pointer may point into", most: 64 };
/// Results in the SPIR-V module, which is as many as every Vulkan driver must take.
pub const SPIRV_IDS: Limit = Limit { what: "the function size in SPIR-V results", most: 4_194_303 };
/// Entry points in one module of bitcode.
pub const ENTRY_POINTS: Limit = Limit { what: "the number of entry points in one module", most: 1 << 14 };
/// Functions that are linked to one stage.
pub const LINKED_FUNCTIONS: Limit = Limit { what: "the number of linked functions", most: 4096 };
/// Bytes of bitcode in all of those. Each function of a bare module counts the whole module, of which it has a copy.
pub const LINKED_SIZE: Limit = Limit { what: "the size in bytes of all linked functions' bitcode", most: 256 << 20 };
/// Operations run to compute what function constants decide.
pub const INITIALIZER_STEPS: Limit = Limit { what: "the number of steps in constant initialisers", most: 2 << 20 };
