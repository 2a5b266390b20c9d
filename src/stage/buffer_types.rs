//! What the metadata says that a buffer holds. Translation needs none of it; a port without the source does.

use crate::air::Slot;
use crate::bitcode::{Item, Module};
use crate::{BufferArgument, Member, limits};

const MOST_MEMBERS: usize = 200;
/// Five items make a member, and a few more may describe it.
const MOST_ITEMS: usize = 16 * MOST_MEMBERS;

pub fn describe(module: &Module, slot: &Slot, index: u32) -> BufferArgument {
    let layout = slot.after("air.struct_type_info", 0).unwrap_or(Item::Other);
    let items: Vec<_> = module.metadata.operands(layout).take(MOST_ITEMS).collect();
    BufferArgument {
        index,
        name: slot.name().into(),
        type_name: slot.type_name().into(),
        element_size: slot.literal_after("air.arg_type_size", 0),
        members: items.windows(5).filter_map(|items| member(slot, items)).take(MOST_MEMBERS).collect(),
    }
}

fn member(slot: &Slot, items: &[Item]) -> Option<Member> {
    let &[offset, size, length, Item::Text(type_name), Item::Text(name)] = items else { return None };
    limits::NAME_LENGTH.check(type_name.len() + name.len()).ok()?;
    Some(Member {
        offset: slot.literal(offset)?,
        size: slot.literal(size)?,
        array_length: Some(slot.literal(length)?).filter(|&length| length > 0),
        name: name.into(),
        type_name: type_name.into(),
    })
}
