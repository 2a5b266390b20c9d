//! What typed pointers point to.
//!
//! A [`Type`](super::Type) has no pointee. But bitcode in the format of LLVM 3.5, which Apple wrote until 2019, leaves
//! the types of loads, element pointers and calls implied by the pointee. So each record of the type table also goes
//! in here, and the ids of the types that it is made of come out. Only this folder sees them.

use super::TypeId;
use super::codes::TypeCode;
use crate::error::{Cause, Result};
use std::ops::Range;

/// The type that a value points to, if it is a typed pointer.
pub type Pointee = Option<TypeId>;

/// For a record that cannot be decoded without the pointee.
pub fn expect_pointee(pointee: Pointee) -> Result<TypeId> {
    pointee.ok_or_else(|| Cause::malformed("an operand is not a typed pointer"))
}

/// For each type, the types that it is made of.
#[derive(Default)]
pub struct TypeParts {
    /// By [`TypeId`].
    entries: Vec<Entry>,
    ids: Vec<TypeId>,
}

struct Entry {
    /// Into [`TypeParts::ids`]: a pointee, an element, a struct's members, or a function's result and parameters.
    parts: Range<usize>,
    is_pointer: bool,
}

impl TypeParts {
    /// Makes room for about as many `types`.
    pub fn reserve(&mut self, types: usize) {
        self.entries.reserve(types);
        self.ids.reserve(2 * types);
    }

    /// Notes the next type, from its record.
    pub fn add(&mut self, code: Option<TypeCode>, operands: &[u64]) {
        let parts = match (code, operands) {
            (Some(TypeCode::TypedPointer), [pointee, ..]) => std::slice::from_ref(pointee),
            (Some(TypeCode::Array | TypeCode::Vector | TypeCode::Struct | TypeCode::Function), [_, parts @ ..]) => {
                parts
            }
            _ => &[],
        };
        let start = self.ids.len();
        self.ids.extend(parts.iter().map(|&id| id as TypeId));
        self.entries.push(Entry { parts: start..self.ids.len(), is_pointer: code == Some(TypeCode::TypedPointer) });
    }

    fn parts(&self, id: TypeId) -> &[TypeId] {
        match self.entries.get(id as usize) {
            Some(entry) => &self.ids[entry.parts.clone()],
            None => &[],
        }
    }

    pub fn pointee(&self, id: TypeId) -> Pointee {
        let is_pointer = self.entries.get(id as usize)?.is_pointer;
        if is_pointer { self.parts(id).first().copied() } else { None }
    }

    /// The type of member `index` of a struct, an array or a vector.
    pub fn member(&self, aggregate: TypeId, index: u64) -> Option<TypeId> {
        match self.parts(aggregate) {
            &[element] => Some(element),
            members => members.get(index as usize).copied(),
        }
    }

    /// What the result of a function points to.
    pub fn result_pointee(&self, function: TypeId) -> Pointee {
        let &result = self.parts(function).first()?;
        self.pointee(result)
    }

    pub fn parameters(&self, function: TypeId) -> &[TypeId] {
        match self.parts(function) {
            [_result, parameters @ ..] => parameters,
            [] => &[],
        }
    }
}
