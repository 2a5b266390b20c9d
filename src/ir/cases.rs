//! A switch: alternatives of which at most one runs, and the results of whichever did.
//!
//! Each alternative is a branch of its own after the last, so any number of them nest only one deep.

use super::{Builder, Code, Value, Values, Variable};

pub struct Cases {
    results: Vec<Variable>,
}

impl Cases {
    /// `defaults` are the results where no case runs.
    pub fn new(b: &mut Builder, defaults: &[Value]) -> Self {
        Self { results: defaults.iter().map(|&value| b.variable_from(value)).collect() }
    }

    /// Runs `code` where `condition` holds. Its `results` must have the types of the defaults.
    pub fn add(&self, b: &mut Builder, condition: Value, code: Code, results: &[Value]) {
        b.if_then(condition, |b| {
            b.extend(code);
            for (&variable, &value) in self.results.iter().zip(results) {
                b.set(variable, value);
            }
        });
    }

    pub fn finish(self, b: &mut Builder) -> Values {
        self.results.iter().map(|&variable| b.get(variable)).collect()
    }
}
