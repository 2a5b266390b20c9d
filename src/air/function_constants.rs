//! The function constants that a module declares, for reflection and for setting them by name.
//!
//! ```text
//! !air.function_constants = !{!0}
//! !0 = !{ptr addrspace(2) @_Z4flag.MTL_FC_INIT_3_b, !"bool", !"flag", i32 3}
//! ```
//!
//! Their values do not pass through here: the importer knows each constant's global by its name.

use super::Slot;
use crate::bitcode::{Item, Module};
use crate::{FunctionConstant, limits};

/// The function constants that `module` declares, by rising id. A declaration that cannot be read is left out.
pub fn function_constants(module: &Module) -> Vec<FunctionConstant> {
    let nodes = module.metadata.named("air.function_constants");
    let mut declarations: Vec<_> = nodes.filter_map(|node| Declaration::read(&Slot::new(module, node))).collect();
    declarations.sort_by_key(|declaration| declaration.id);
    declarations.dedup_by_key(|declaration| declaration.id);
    declarations.truncate(limits::VALUE_SCALARS.most as usize);
    declarations.iter().map(Declaration::to_constant).collect()
}

/// Borrows its names, since any number of nodes may share one long name.
struct Declaration<'m> {
    id: u16,
    name: &'m str,
    type_name: &'m str,
}

impl<'m> Declaration<'m> {
    fn read(slot: &Slot<'m>) -> Option<Self> {
        let [_global, Item::Text(type_name), Item::Text(name), id, ..] = *slot.items() else { return None };
        limits::NAME_LENGTH.check(name.len() + type_name.len()).ok()?;
        let id = u16::try_from(slot.literal(id)?).ok()?;
        Some(Self { id, name, type_name })
    }

    fn to_constant(&self) -> FunctionConstant {
        FunctionConstant { id: self.id.into(), name: self.name.into(), type_name: self.type_name.into() }
    }
}
