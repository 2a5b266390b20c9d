//! What the metadata says that a buffer holds. Translation needs none of it; a port without the source does.

use crate::air::Slot;
use crate::bitcode::{Item, Module};
use crate::{BufferArgument, Member, limits};

const MAX_MEMBERS: usize = 200;
/// A member is its offset, its size, its array length, its type's name and its own.
const ITEMS_PER_MEMBER: usize = 5;
/// More items may describe a member, such as the layout of a struct within it.
const MAX_ITEMS: usize = 16 * MAX_MEMBERS;

pub fn describe(module: &Module, slot: &Slot, index: u32) -> BufferArgument {
    let layout = slot.after("air.struct_type_info", 0).unwrap_or(Item::Other);
    let items: Vec<Item> = module.metadata.operands(layout).take(MAX_ITEMS).collect();
    let members = items.windows(ITEMS_PER_MEMBER).filter_map(|items| member(slot, items));
    BufferArgument {
        index,
        name: slot.name().into(),
        type_name: slot.type_name().into(),
        element_size: slot.literal_after("air.arg_type_size", 0),
        members: members.take(MAX_MEMBERS).collect(),
    }
}

/// The member that `items` describe, if they have the form of one.
fn member(slot: &Slot, items: &[Item]) -> Option<Member> {
    let &[offset, size, length, Item::Text(type_name), Item::Text(name)] = items else {
        return None;
    };
    limits::NAME_LENGTH.check(type_name.len() + name.len()).ok()?;
    let length = slot.literal(length)?;
    Some(Member {
        offset: slot.literal(offset)?,
        size: slot.literal(size)?,
        array_length: (length > 0).then_some(length),
        name: name.into(),
        type_name: type_name.into(),
    })
}
