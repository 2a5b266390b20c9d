//! Turns LLVM functions into IR.
//!
//! A [`Module`] and the values of its function constants go in. What comes out, in the [`Importer`]'s builder, is one
//! body of scalar, structured IR with no calls left in it.
//!
//! Import is a partial evaluation. The initialisers of function constants run first, so loads from constants fold.
//! Operations fold as they are built, calls are inlined where they stand, and a block that no live edge reaches is
//! never read. Dead code therefore needs no bindings and no support.
//!
//! | Files | Job |
//! |---|---|
//! | `initializers`, `interpreter` | Compute the globals that function constants decide |
//! | `inline`, `flow`, `branches`, `phis`, `ranges` | Read the live blocks of one call into a control-flow graph |
//! | `structurize` | Turn that graph into a tree |
//! | `frame`, `constants`, `globals` | Find the scalars of an operand |
//! | `linked`, `intersect` | Inline the functions of other modules: by name, through a table, or for a ray's candidate |
//! | `instructions` and the rest | Translate one instruction |
//!
//! The bitcode is untrusted, and nothing has checked its types. Each instruction checks its own operands here, so that
//! the IR is well typed whatever the input.

mod branches;
mod bulk_memory;
mod calls;
mod casts;
mod coherent;
mod constants;
mod flow;
mod frame;
mod globals;
mod initializers;
mod inline;
mod instructions;
mod interpreter;
mod intersect;
mod linked;
mod memory;
mod operators;
mod phis;
mod ranges;
mod structurize;
mod vectors;

use crate::air::IntegerSamplers;
use crate::bitcode::Module;
use crate::error::{Cause, Result};
use crate::intrinsics::Context;
use crate::ir::{Builder, Code};
use crate::{Feature, Options, limits};
use frame::Frame;
use linked::{Links, Unit};
use ranges::Facts;

/// Few functions come to more instructions for each byte of their bodies' bitcode, so their list never moves.
const INSTRUCTIONS_PER_BYTE: usize = 2;
/// The least and the most room that the list starts with.
const MIN_CAPACITY: usize = 1 << 10;
const MAX_CAPACITY: usize = 1 << 14;

/// The state of one translation's import.
pub struct Importer<'m> {
    /// The module that is being read: the function's own, or a linked function's.
    pub module: &'m Module<'m>,
    pub options: &'m Options,
    /// Holds the IR so far.
    pub b: Builder,
    /// What intrinsics need to know, and what they have found.
    pub context: Context<'m>,
    /// The function's own module, and then each linked function's.
    units: Vec<Unit<'m>>,
    /// Which of those `module` is.
    unit: usize,
    links: Links<'m>,
    integer_samplers: IntegerSamplers,
    /// The size of all constant tables so far.
    table_bytes: u64,
    /// Whether the initialisers have run, so that every table is final.
    initialized: bool,
    /// What is known where code is being appended.
    facts: Facts,
    call_depth: u32,
    /// How deep in constant expressions the operands that are being read lie.
    constant_depth: u32,
    /// Counts work that folding may leave no trace of.
    work: u64,
}

impl<'m> Importer<'m> {
    pub fn new(module: &'m Module, options: &'m Options, context: Context<'m>) -> Self {
        let expected = module.code_size().saturating_mul(INSTRUCTIONS_PER_BYTE);
        let mut b = Builder::with_capacity(expected.clamp(MIN_CAPACITY, MAX_CAPACITY));
        b.fuses = context.target.fused_multiply_add;
        b.fuses_on_request = context.target.features.contains(Feature::Fma32);
        b.divides_exactly = context.target.exact_division;
        Self {
            module,
            options,
            b,
            context,
            units: vec![Unit::new(module, &options.constants)],
            unit: 0,
            links: Links::default(),
            integer_samplers: IntegerSamplers::default(),
            table_bytes: 0,
            initialized: false,
            facts: Facts::default(),
            call_depth: 0,
            constant_depth: 0,
            work: 0,
        }
    }

    /// Collects what `build` appends.
    fn nested<T>(&mut self, build: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Code, T)> {
        let outer = self.b.open_list();
        let result = build(self)?;
        let mut code = Code::new();
        self.b.close_list(outer, &mut code);
        Ok((code, result))
    }

    /// Counts `amount` more work, and refuses a function that has taken too much.
    fn count_work(&mut self, amount: usize) -> Result<()> {
        self.work += amount as u64;
        self.check_size()
    }

    /// Inlining can make a small module grow exponentially, whether or not the result folds away.
    fn check_size(&self) -> Result<()> {
        limits::INSTRUCTIONS.check(self.work.max(self.b.insts.len() as u64))
    }
}

fn undefined() -> Cause {
    Cause::malformed("a value is used before it is defined")
}

fn mistyped() -> Cause {
    Cause::malformed("an operand has the wrong type")
}

fn function_pointer() -> Cause {
    Cause::unsupported("a pointer to a function that is not linked")
}
