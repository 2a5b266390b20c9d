//! Lets a quotient and a remainder of the same operands come from one division.
//!
//! Kernels turn an index into coordinates that way. A driver cannot merge the two, since each has a loop of its own.

use super::division::Division;
use crate::ir::{Body, ScopeId, Scopes, Signedness, Value};
use rustc_hash::FxHashMap;

/// What is divided.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operands {
    pub dividend: Value,
    pub divisor: Value,
    pub signedness: Signedness,
}

pub struct SharedDivisions {
    scopes: Scopes,
    /// The latest division of each pair of operands, and where it stands.
    latest: FxHashMap<Operands, (Division, ScopeId)>,
}

impl SharedDivisions {
    pub fn new(body: &Body) -> Self {
        Self { scopes: Scopes::new(body), latest: FxHashMap::default() }
    }

    /// An earlier division of `operands` that has run whenever the instruction `value` does.
    pub fn find(&self, operands: Operands, value: Value) -> Option<Division> {
        let &(division, scope) = self.latest.get(&operands)?;
        self.scopes.contains(scope, self.scopes.of(value)?).then_some(division)
    }

    /// Notes the `division` that stands in place of the instruction `value`.
    pub fn add(&mut self, operands: Operands, value: Value, division: Division) {
        if let Some(scope) = self.scopes.of(value) {
            self.latest.insert(operands, (division, scope));
        }
    }
}
