//! The description of one argument or output.
//!
//! It is a flat node of keys, each followed by its values:
//!
//! ```text
//! !{i32 0, !"air.buffer", !"air.location_index", i32 3, i32 1, !"air.read", !"air.arg_name", !"input"}
//! ```
//!
//! Nothing says how many values a key has, so a [`Slot`] does not parse the node. It looks keys up on request, and
//! keys that newer compilers add do no harm.

use crate::bitcode::{ConstantKind, Item, Module};
use crate::error::Result;
use crate::limits;

/// Bounds the time of a look-up. No real slot is half as long.
const MAX_ITEMS: usize = 64;

pub struct Slot<'m> {
    module: &'m Module<'m>,
    items: Vec<Item<'m>>,
}

impl<'m> Slot<'m> {
    /// The slot is empty if `node` is not a node.
    pub fn new(module: &'m Module, node: Item) -> Self {
        Self { module, items: module.metadata.operands(node).take(MAX_ITEMS).collect() }
    }

    /// The slots that the node `list` holds.
    pub fn list(module: &'m Module, list: Item) -> Result<Vec<Self>> {
        let nodes = module.metadata.operands(list);
        limits::PARAMETERS.check(nodes.len())?;
        Ok(nodes.map(|node| Self::new(module, node)).collect())
    }

    /// Its keys and values, as they stand.
    pub fn items(&self) -> &[Item<'m>] {
        &self.items
    }

    /// What it is, such as `air.buffer` or `air.position`.
    pub fn kind(&self) -> &'m str {
        // The condition under which it exists comes first, if it has one.
        self.texts().find(|&text| text != "air.function_constant").unwrap_or_default()
    }

    /// An argument's slot starts with the number of its parameter.
    pub fn parameter_position(&self) -> Option<usize> {
        let position = self.literal(*self.items.first()?)?;
        Some(position as usize)
    }

    /// Its name in the source, or an empty string.
    pub fn name(&self) -> &'m str {
        self.text_after("air.arg_name")
    }

    /// The name of its type in the source, or an empty string.
    pub fn type_name(&self) -> &'m str {
        self.text_after("air.arg_type_name")
    }

    /// What Metal matches a varying by.
    pub fn link_key(&self) -> &'m str {
        let attribute = self.texts().find(|text| text.starts_with("user(") || text.starts_with("generated("));
        attribute.unwrap_or_else(|| self.name())
    }

    pub fn has(&self, key: &str) -> bool {
        self.position_of(key).is_some()
    }

    /// Value number `position` of `key`, counting from 0.
    pub fn after(&self, key: &str, position: usize) -> Option<Item<'m>> {
        let key_index = self.position_of(key)?;
        self.items.get(key_index + 1 + position).copied()
    }

    /// Value number `position` of `key`, if it is a plain integer.
    pub fn literal_after(&self, key: &str, position: usize) -> Option<u32> {
        self.literal(self.after(key, position)?)
    }

    /// `item`, if it is a plain integer.
    pub fn literal(&self, item: Item) -> Option<u32> {
        let Item::Value(id) = item else { return None };
        match self.module.symbol(id)? {
            ConstantKind::Zero => Some(0),
            &ConstantKind::Bits(bits) => Some(bits as u32),
            _ => None,
        }
    }

    fn position_of(&self, key: &str) -> Option<usize> {
        self.items.iter().position(|item| matches!(item, Item::Text(text) if *text == key))
    }

    fn texts(&self) -> impl Iterator<Item = &'m str> {
        self.items.iter().filter_map(|item| match *item {
            Item::Text(text) => Some(text),
            _ => None,
        })
    }

    fn text_after(&self, key: &str) -> &'m str {
        match self.after(key, 0) {
            Some(Item::Text(text)) if limits::NAME_LENGTH.check(text.len()).is_ok() => text,
            _ => "",
        }
    }
}
