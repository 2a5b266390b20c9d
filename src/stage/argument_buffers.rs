//! Reads what the metadata declares inside argument buffers, into [`ArgumentBuffers`].
//!
//! A struct is one flat node. A member is its offset, the size of an element, its array length, its type's name and its
//! own. The node of a nested struct comes ahead of that, and a description like that of an argument after it:
//!
//! ```text
//! !{i32 0, i32 8, i32 0, !"texture2d<float, sample>", !"albedo", !"air.indirect_argument", !slot,
//!   !"air.struct_type_info", !nested, i32 8, i32 24, i32 4, !"Light", !"lights", !"air.indirect_argument", i32 1}
//! ```

use super::Wrapper;
use crate::Stage;
use crate::air::{self, Slot};
use crate::bitcode::{Item, Module};
use crate::error::Result;
use crate::ir::{ArgumentBuffers, ArrayLength, Content, Field, Record, RecordId, Root, Type};
use crate::layout::ResourceArray;
use rustc_hash::FxHashMap;

const STRUCT_KEY: &str = "air.struct_type_info";
/// No texture or sampler has a longer type name. It bounds the time for a member, as many may share one name.
const MAX_HANDLE_NAME_LENGTH: usize = 128;

impl Wrapper<'_, '_> {
    /// Records what `[[buffer(index)]]` holds, if `slot` declares an argument buffer.
    pub(super) fn declare_argument_buffer(&mut self, slot: &Slot, index: u32) {
        if slot.kind() != "air.indirect_buffer" {
            return;
        }
        let mut reader =
            Reader::new(self.importer.module, &mut self.importer.b.argument_buffers, &mut self.struct_records);
        if let Some(record) = reader.pointee(slot) {
            reader.buffers.roots.push(Root { index, record });
        }
        reader.read_structs();
        self.interface.interlocked |= self.stage == Stage::Fragment && reader.has_raster_order_group;
    }

    /// Records the types in the argument buffers of the linked functions that are called. Such a buffer is no root, as
    /// it comes from a function table.
    pub(super) fn declare_linked_argument_buffers(&mut self) -> Result<()> {
        for entry in self.importer.called_entries() {
            // Each module numbers its own nodes.
            let mut known = StructRecords::default();
            let mut reader = Reader::new(entry.module, &mut self.importer.b.argument_buffers, &mut known);
            for slot in entry.arguments()?.iter().filter(|slot| slot.kind() == "air.indirect_buffer") {
                reader.pointee(slot);
            }
            reader.read_structs();
        }
        Ok(())
    }

    /// Records the length of each array for which the constants or the layout give one.
    pub(super) fn find_array_lengths(&mut self) -> Result<()> {
        for &array in ResourceArray::ALL {
            if let Some(length) = self.locator.array_length(array)? {
                self.importer.b.argument_buffers.lengths.push(ArrayLength { array, length });
            }
        }
        Ok(())
    }
}

/// The record of each struct, by the number of its node.
pub type StructRecords = FxHashMap<u32, RecordId>;

struct Reader<'a, 'm> {
    module: &'m Module<'m>,
    buffers: &'a mut ArgumentBuffers,
    known: &'a mut StructRecords,
    /// The nodes of the structs that have a record, but no fields yet.
    unread: Vec<u32>,
    has_raster_order_group: bool,
}

/// One member of a struct, as the metadata has it.
struct Member<'m> {
    offset: u32,
    element_size: u32,
    /// 0 if it is no array.
    length: u32,
    type_name: &'m str,
    nested: Item<'m>,
    slot: Slot<'m>,
}

impl<'a, 'm> Reader<'a, 'm> {
    fn new(module: &'m Module<'m>, buffers: &'a mut ArgumentBuffers, known: &'a mut StructRecords) -> Self {
        Self { module, buffers, known, unread: Vec::new(), has_raster_order_group: false }
    }

    /// The type that the buffer `slot` holds, if that may lead to a texture.
    fn pointee(&mut self, slot: &Slot) -> Option<RecordId> {
        if let Some(Item::Node(node)) = slot.after(STRUCT_KEY, 0) {
            return Some(self.struct_record(node, slot.literal_after("air.arg_type_size", 0)?));
        }
        let size = Type::Pointer.bytes().into();
        let content = self.handle(slot.type_name())?;
        Some(self.add_record(Record { size, fields: vec![Field { offset: 0, size, content }] }))
    }

    fn struct_record(&mut self, node: u32, size: u32) -> RecordId {
        if let Some(&record) = self.known.get(&node) {
            return record;
        }
        let record = self.add_record(Record { size: size.into(), fields: Vec::new() });
        self.known.insert(node, record);
        self.unread.push(node);
        record
    }

    fn add_record(&mut self, record: Record) -> RecordId {
        self.buffers.records.push(record);
        RecordId(self.buffers.records.len() - 1)
    }

    fn read_structs(&mut self) {
        while let Some(node) = self.unread.pop() {
            self.read_struct(node);
        }
    }

    fn read_struct(&mut self, node: u32) {
        let items: Vec<Item> = self.module.metadata.operands(Item::Node(node)).collect();
        let mut fields = Vec::new();
        for start in 0..items.len() {
            let Some(member) = self.member_at(&items, start) else { continue };
            self.has_raster_order_group |= member.slot.has("air.raster_order_group");
            if let Some(content) = self.content(&member) {
                let size = u64::from(member.element_size) * u64::from(member.length.max(1));
                fields.push(Field { offset: member.offset.into(), size, content });
            }
        }
        fields.sort_by_key(|field| field.offset);
        self.buffers.records[self.known[&node].0].fields = fields;
    }

    /// The member whose offset is the item at `start`, if one is.
    fn member_at(&self, items: &[Item<'m>], start: usize) -> Option<Member<'m>> {
        let (before, rest) = items.split_at(start);
        let [offset, element_size, length, Item::Text(type_name), Item::Text(_), after @ ..] = rest else {
            return None;
        };
        let nested = match before {
            [.., Item::Text(STRUCT_KEY), nested] => *nested,
            _ => Item::Other,
        };
        let slot = match after {
            [Item::Text("air.indirect_argument"), node, ..] => Slot::new(self.module, *node),
            _ => Slot::new(self.module, Item::Other),
        };
        Some(Member {
            offset: slot.literal(*offset)?,
            element_size: slot.literal(*element_size)?,
            length: slot.literal(*length)?,
            type_name,
            nested,
            slot,
        })
    }

    fn content(&mut self, member: &Member) -> Option<Content> {
        if matches!(member.slot.kind(), "air.buffer" | "air.indirect_buffer") {
            return self.pointee(&member.slot).map(Content::Pointer);
        }
        match member.nested {
            Item::Node(node) => Some(Content::Struct(self.struct_record(node, member.element_size))),
            _ => self.handle(member.type_name),
        }
    }

    /// Notes the texture or the sampler that `type_name` may name. Only a texture has a content.
    fn handle(&mut self, type_name: &str) -> Option<Content> {
        if type_name.len() > MAX_HANDLE_NAME_LENGTH {
            return None;
        }
        self.buffers.has_samplers |= air::is_sampler(type_name);
        let ty = air::texture_type(type_name, air::is_writable(type_name)).ok()?;
        if !self.buffers.texture_types.contains(&ty) {
            self.buffers.texture_types.push(ty);
        }
        Some(Content::Texture(ty))
    }
}
