//! Runs one pass at a time, and after each logs the IR, shows it to an observer and, in debug builds, verifies it.

use super::Pass;
use crate::error::{Cause, Error};
use crate::ir::{Body, Builder, Phase};

/// Is shown the IR after each run of a pass.
pub type Observer<'a> = &'a mut dyn FnMut(Pass, &Body);

/// Holds the code, so that the list can change it only through a named pass.
pub struct Runner<'a> {
    b: &'a mut Builder,
    observer: Observer<'a>,
    phase: Phase,
}

impl<'a> Runner<'a> {
    pub fn new(b: &'a mut Builder, observer: Observer<'a>) -> Self {
        Self { b, observer, phase: Phase::Imported }
    }

    /// The code as the last pass left it.
    pub fn body(&self) -> &Body {
        self.b
    }

    /// Runs a pass that takes any code.
    pub fn run(&mut self, pass: Pass, apply: impl FnOnce(&mut Builder)) -> Result<(), Error> {
        apply(self.b);
        self.inspect(pass)
    }

    /// Runs a pass that may refuse the code.
    pub fn try_run<T, E>(&mut self, pass: Pass, apply: impl FnOnce(&mut Builder) -> Result<T, E>) -> Result<T, Error>
    where
        Error: From<E>,
    {
        let outcome = apply(self.b)?;
        self.inspect(pass)?;
        Ok(outcome)
    }

    fn inspect(&mut self, pass: Pass) -> Result<(), Error> {
        log::trace!("after {pass}:\n{}", self.body());
        (self.observer)(pass, self.b);
        self.phase = self.phase.max(pass.phase());
        if cfg!(debug_assertions) {
            self.b.verify(self.phase).map_err(|cause| Cause::Internal(format!("{pass}: {cause}")))?;
        }
        Ok(())
    }
}
