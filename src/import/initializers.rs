//! Runs a module's initialisers at translation time.
//!
//! Metal lets a constant be computed from function constants, as in `constant bool has_bias = mode > 1`. Apple's
//! compiler makes that a global, and a function in `llvm.global_ctors` that stores to it. Those functions go in here:
//! they are imported like any other, and their IR is interpreted and dropped. What comes out is the final bytes of
//! every table, so that all later loads from constants fold.

use super::{Frame, Importer, interpreter};
use crate::air::Slot;
use crate::bitcode::{ConstantKind, Item, Module, ValueId};
use crate::error::{Cause, Result};
use crate::ir::{Code, ObjectKind, Value, read_bytes};

impl Importer<'_> {
    /// Must come before any other code is appended.
    pub fn run_initializers(&mut self) -> Result<()> {
        let module = self.module;
        for Initializer { function, .. } in find_initializers(module) {
            let signature = module.types.signature(module.functions[function].ty)?;
            if !signature.parameters.is_empty() {
                return Err(Cause::malformed("an initialiser takes parameters"));
            }
            self.inline(function, &[])?;
        }
        let code = self.b.swap_code(Code::new());
        interpreter::run(&mut self.b, &code)?;

        self.initialized = true;
        for object in &mut self.b.objects {
            if let ObjectKind::Table { ready, .. } = &mut object.kind {
                *ready = true;
            }
        }
        Ok(())
    }

    /// A number in the metadata: a literal, or the content of a global that an initialiser has computed. Either may be
    /// wrapped in a node.
    pub fn metadata_number(&mut self, item: Item) -> Result<u32> {
        let unreadable = || Cause::malformed("a number in the metadata is not one");
        let unwrapped = self.module.metadata.operands(item).next().unwrap_or(item);
        let Item::Value(id) = unwrapped else { return Err(unreadable()) };
        let scalars = self.constant(&Frame::default(), id, 0)?;
        let &value = scalars.first().ok_or_else(unreadable)?;
        let bits = self.literal_or_content(value).ok_or_else(unreadable)?;
        Ok(bits as u32)
    }

    /// Whether no function constant turns `slot` off.
    pub fn is_enabled(&mut self, slot: &Slot) -> Result<bool> {
        match slot.after("air.function_constant", 0) {
            Some(predicate) => Ok(self.metadata_number(predicate)? != 0),
            None => Ok(true),
        }
    }

    fn literal_or_content(&self, value: Value) -> Option<u64> {
        if let Some((object, offset)) = self.b.constant_address(value)
            && let ObjectKind::Table { bytes, .. } = &self.b[object].kind
        {
            let size = bytes.len().min(size_of::<u32>());
            return read_bytes(bytes, offset, size as u32);
        }
        self.b.as_constant(value)
    }
}

/// An entry of `llvm.global_ctors`.
struct Initializer {
    priority: u64,
    /// Its index in the module.
    function: usize,
}

/// The module's initialisers, in the order in which they run.
fn find_initializers(module: &Module) -> Vec<Initializer> {
    let list = module.globals.iter().find(|global| global.name == "llvm.global_ctors");
    let Some(entries) = list.and_then(|list| list.initializer) else { return Vec::new() };
    let entries = members(module, entries).iter();
    let mut initializers: Vec<_> = entries.filter_map(|&entry| read_initializer(module, entry)).collect();
    initializers.sort_by_key(|initializer| initializer.priority);
    initializers
}

fn read_initializer(module: &Module, entry: ValueId) -> Option<Initializer> {
    let &[priority, function, ..] = members(module, entry) else { return None };
    let priority = match module.symbol(priority) {
        Some(&ConstantKind::Bits(priority)) => priority,
        _ => 0,
    };
    Some(Initializer { priority, function: module.function_index(function)? })
}

/// The members of the constant `id`; none if it is not an aggregate.
fn members<'m>(module: &'m Module, id: ValueId) -> &'m [ValueId] {
    match module.symbol(id) {
        Some(ConstantKind::Aggregate(members)) => members,
        _ => &[],
    }
}
