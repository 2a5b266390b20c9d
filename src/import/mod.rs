//! Reads LLVM functions into IR.
//!
//! This is a partial evaluation: function constants are known from the start, operations fold as they are built,
//! calls are inlined where they stand, and a block that no live edge reaches is never read.

mod body;
mod casts;
mod constants;
mod globals;
mod initializers;
mod instructions;
mod memory;
mod operators;
mod ranges;
mod structurize;

use crate::bitcode::{FunctionBody, Module, Type, ValueId};
use crate::error::{Cause, Result};
use crate::intrinsics::Context;
use crate::ir::{Builder, ObjectId, Value, Values};
use crate::{Options, limits};
use std::ops::Range;
use std::rc::Rc;

/// Most functions end with fewer, so their list never moves.
const USUAL_INSTRUCTIONS: usize = 2048;

pub struct Importer<'m> {
    pub module: &'m Module<'m>,
    pub options: &'m Options,
    pub b: Builder,
    pub context: Context<'m>,
    bodies: Vec<Option<Rc<FunctionBody>>>,
    globals: Vec<Option<ObjectId>>,
    table_bytes: u64,
    /// Whether the initialisers have run, so that every table is final.
    initialized: bool,
    call_depth: u32,
    /// What is known where code is being appended.
    facts: ranges::Facts,
    /// How deep in constant expressions the operands that are being read lie.
    constant_depth: u32,
    /// Counts work that folding may leave no trace of.
    steps: u64,
}

/// One inlined call.
#[derive(Default)]
struct Frame {
    body: Rc<FunctionBody>,
    /// Where in `scalars` each local value is, once it is defined.
    places: Vec<Option<Range<u32>>>,
    scalars: Vec<Value>,
}

impl<'m> Importer<'m> {
    pub fn new(module: &'m Module, options: &'m Options, context: Context<'m>) -> Self {
        let mut b = Builder::with_capacity(USUAL_INSTRUCTIONS);
        b.fuses = context.target.fused_multiply_add;
        Self {
            module,
            options,
            b,
            context,
            bodies: vec![None; module.functions.len()],
            globals: vec![None; module.globals.len()],
            table_bytes: 0,
            initialized: false,
            call_depth: 0,
            facts: ranges::Facts::default(),
            constant_depth: 0,
            steps: 0,
        }
    }

    fn step(&mut self, count: usize) -> Result<()> {
        self.steps += count as u64;
        limits::INSTRUCTIONS.check(self.steps.max(self.b.insts.len() as u64))
    }

    /// The number of `id` within its function, unless it belongs to the module.
    fn local(&self, id: ValueId) -> Option<usize> {
        (id as usize).checked_sub(self.module.constants.len())
    }

    fn type_of(&self, frame: &Frame, id: ValueId) -> Result<Type> {
        match self.local(id) {
            Some(local) => frame.body.value_types.get(local).copied().ok_or_else(undefined),
            None => Ok(self.module.constants[id as usize].ty),
        }
    }

    /// The scalars of operand `id`.
    fn operand(&mut self, frame: &Frame, id: ValueId) -> Result<Values> {
        match self.local(id).and_then(|local| frame.places.get(local)?.clone()) {
            Some(place) => Ok(Values::from_slice(&frame.scalars[place.start as usize..place.end as usize])),
            None => self.constant(frame, id, self.constant_depth),
        }
    }

    /// The scalars of operand `id`, which must have type `ty`.
    fn operand_of(&mut self, frame: &Frame, id: ValueId, ty: Type) -> Result<Values> {
        if self.type_of(frame, id)? != ty {
            return Err(mistyped());
        }
        self.operand(frame, id)
    }
}

impl Frame {
    fn define(&mut self, local: usize, values: &[Value]) {
        let start = self.scalars.len() as u32;
        self.scalars.extend_from_slice(values);
        self.places[local] = Some(start..self.scalars.len() as u32);
    }
}

fn undefined() -> Cause {
    Cause::malformed("a value is used before it is defined")
}

fn mistyped() -> Cause {
    Cause::malformed("an operand has the wrong type")
}
