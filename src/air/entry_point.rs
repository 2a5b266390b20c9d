//! The functions that a module offers to applications.
//!
//! Each stage has a named list of nodes, one for each entry point:
//!
//! ```text
//! !air.kernel = !{!0}
//! !0 = !{ptr @add, !outputs, !arguments, !hint, ..}
//! ```

use super::Slot;
use crate::bitcode::{Item, Module};
use crate::error::{Cause, Result};
use crate::{Stage, limits};

/// The name of each stage's list.
const STAGE_LISTS: [(&str, Stage); 7] = [
    ("air.kernel", Stage::Kernel),
    ("air.vertex", Stage::Vertex),
    ("air.fragment", Stage::Fragment),
    ("air.mesh", Stage::Mesh),
    ("air.object", Stage::Object),
    ("air.visible", Stage::Visible),
    ("air.intersection", Stage::Intersection),
];

// Positions in an entry point's node, after the function.
const OUTPUTS: usize = 1;
const ARGUMENTS: usize = 2;
const FIRST_HINT: usize = 3;

/// A function that the module offers to applications.
#[derive(Clone, Copy)]
pub struct EntryPoint<'m> {
    pub module: &'m Module<'m>,
    node: Item<'m>,
    /// Its index in the module.
    pub function: usize,
    pub stage: Stage,
}

impl<'m> EntryPoint<'m> {
    /// Every entry point of `module`, stage by stage.
    pub fn all(module: &'m Module) -> impl Iterator<Item = Self> {
        STAGE_LISTS.iter().flat_map(move |&(list, stage)| {
            module.metadata.named(list).filter_map(move |node| Self::from_node(module, node, stage))
        })
    }

    fn from_node(module: &'m Module, node: Item<'m>, stage: Stage) -> Option<Self> {
        let Item::Value(id) = module.metadata.operands(node).next()? else { return None };
        Some(Self { module, node, function: module.function_index(id)?, stage })
    }

    pub fn find(module: &'m Module, name: &str, stage: Stage) -> Result<Self> {
        let found = Self::all(module).find(|entry| entry.stage == stage && entry.name() == name);
        found.ok_or_else(|| Cause::malformed("the function's module has no entry point of its name and stage"))
    }

    pub fn name(&self) -> &'m str {
        &self.module.functions[self.function].name
    }

    /// One slot for each member of the function's result.
    pub fn outputs(&self) -> Result<Vec<Slot<'m>>> {
        self.slots(OUTPUTS)
    }

    /// One slot for each of the function's parameters.
    pub fn arguments(&self) -> Result<Vec<Slot<'m>>> {
        self.slots(ARGUMENTS)
    }

    fn slots(&self, position: usize) -> Result<Vec<Slot<'m>>> {
        match self.module.metadata.operands(self.node).nth(position) {
            Some(list) => Slot::list(self.module, list),
            None => Ok(Vec::new()),
        }
    }

    /// The hint that has `key`, such as `air.max_work_group_size`. A hint with no values may be the bare key, and then
    /// its slot is empty.
    pub fn hint(&self, key: &str) -> Option<Slot<'m>> {
        let hints = self.module.metadata.operands(self.node).skip(FIRST_HINT);
        for hint in hints.take(limits::PARAMETERS.most as usize) {
            let slot = Slot::new(self.module, hint);
            if hint == Item::Text(key) || slot.has(key) {
                return Some(slot);
            }
        }
        None
    }
}
