//! Edits a chain by copying as little of it as it can.
//!
//! To change a node, the editor copies it and those ahead of it into an arena. The rest stays the application's, so a
//! structure of an unknown type is an obstacle only if it comes before the one to change.

use super::node::{self, Node, UnknownStructure};
use super::reader::{Chain, Entry};
use ash::vk::{StructureType, TaggedStructure};
use bumpalo::Bump;
use std::ffi::c_void;
use std::ptr;

/// A chain whose start is the layer's own copy and whose tail is still the application's.
pub struct Editor<'a> {
    arena: &'a Bump,
    /// In the chain's order. They are linked by [`Self::finish`].
    copies: Vec<Entry>,
    tail: Chain<'a>,
}

impl<'a> Editor<'a> {
    pub fn new(chain: Chain<'a>, arena: &'a Bump) -> Self {
        Self { arena, copies: Vec::new(), tail: chain }
    }

    /// The first node of a type, for reading.
    pub fn find(&self, structure: StructureType) -> Option<*const Node> {
        let mut entries = self.copies.iter().copied().chain(self.tail.clone());
        Some(entries.find(|entry| entry.structure == structure)?.node)
    }

    /// The first node of a type, for writing.
    pub fn edit_node(&mut self, structure: StructureType) -> Result<Option<*mut Node>, UnknownStructure> {
        if let Some(copy) = self.copies.iter().find(|copy| copy.structure == structure) {
            return Ok(Some(copy.node.cast_mut()));
        }
        if !self.tail.clone().any(|entry| entry.structure == structure) {
            return Ok(None);
        }
        while let Some(copy) = self.copy_next()? {
            if copy.structure == structure {
                return Ok(Some(copy.node.cast_mut()));
            }
        }
        Ok(None)
    }

    /// The first structure of type `T`, for writing.
    pub fn edit<T: TaggedStructure>(&mut self) -> Result<Option<&mut T>, UnknownStructure> {
        let node = self.edit_node(T::STRUCTURE_TYPE)?;
        // SAFETY: the copy is the editor's alone, and its tag says that it is a `T`.
        Ok(node.map(|node| unsafe { &mut *node.cast() }))
    }

    /// Every node, for writing.
    pub fn edit_all(&mut self) -> Result<impl Iterator<Item = *mut Node>, UnknownStructure> {
        while self.copy_next()?.is_some() {}
        Ok(self.copies.iter().map(|copy| copy.node.cast_mut()))
    }

    /// Takes out the first structure of type `T`, if there is one.
    pub fn remove<T: TaggedStructure>(&mut self) -> Result<(), UnknownStructure> {
        if let Some(node) = self.edit_node(T::STRUCTURE_TYPE)? {
            self.copies.retain(|copy| !ptr::eq(copy.node, node));
        }
        Ok(())
    }

    /// Puts a structure at the front.
    pub fn prepend<T: TaggedStructure + Copy>(&mut self, structure: T) {
        let node = ptr::from_mut(self.arena.alloc(structure)).cast();
        self.copies.insert(0, Entry { structure: T::STRUCTURE_TYPE, node });
    }

    /// Puts a structure whose members are all zero at the front.
    pub fn prepend_zeroed(&mut self, structure: StructureType) -> Result<*mut Node, UnknownStructure> {
        let node = node::allocate_zeroed(self.arena, structure)?;
        self.copies.insert(0, Entry { structure, node });
        Ok(node)
    }

    /// The `pNext` of the edited chain. It lives as long as the arena and the original both do.
    pub fn finish(self) -> *const c_void {
        let mut next = self.tail.as_ptr();
        for copy in self.copies.iter().rev() {
            // SAFETY: the copy is in the arena, and is the editor's alone.
            unsafe { (*copy.node.cast_mut()).p_next = next.cast_mut().cast() };
            next = copy.node.cast();
        }
        next
    }

    /// Moves the first node of the tail to the copies. After an error the chain is as it was.
    fn copy_next(&mut self) -> Result<Option<Entry>, UnknownStructure> {
        let mut rest = self.tail.clone();
        let Some(original) = rest.next() else { return Ok(None) };
        let size = node::size_of_structure(original.structure)?;
        let node = node::allocate_zeroed(self.arena, original.structure)?;
        // SAFETY: both are structures of one type, whose size the table gives.
        unsafe { node.cast::<u8>().copy_from_nonoverlapping(original.node.cast(), size) };

        let copy = Entry { structure: original.structure, node };
        self.copies.push(copy);
        self.tail = rest;
        Ok(Some(copy))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ash::vk::{self, PhysicalDeviceVulkan12Features as Features};

    #[test]
    fn a_very_long_chain_is_edited_in_a_copy() {
        let target = Features::default();
        let mut filler = vec![vk::DevicePrivateDataCreateInfo::default(); 100_000];
        let mut head = ptr::from_ref(&target).cast::<c_void>();
        for node in &mut filler {
            node.p_next = head;
            head = ptr::from_ref(node).cast();
        }

        let arena = Bump::new();
        // SAFETY: the nodes live to the end of the test.
        let mut editor = Editor::new(unsafe { Chain::new(head) }, &arena);
        editor.edit::<Features>().unwrap().unwrap().shader_int8 = vk::TRUE;
        // SAFETY: so does the arena.
        let edited = unsafe { Chain::new(editor.finish()) };

        assert_eq!(edited.clone().count(), 100_001);
        assert_eq!(edited.find_all::<Features>().next().unwrap().shader_int8, vk::TRUE);
        assert_eq!(target.shader_int8, vk::FALSE);
    }
}
