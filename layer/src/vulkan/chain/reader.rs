//! Walks a chain. It takes a loop and no recursion, since a chain may be of any length.

use super::node::Node;
use ash::vk::{StructureType, TaggedStructure};
use std::ffi::c_void;
use std::marker::PhantomData;

/// A chain that can be read for `'a`. As an iterator it gives each node in turn.
#[derive(Clone)]
pub struct Chain<'a> {
    next: *const Node,
    lifetime: PhantomData<&'a Node>,
}

/// A node of a chain, with its type read.
#[derive(Clone, Copy)]
pub struct Entry {
    pub structure: StructureType,
    /// A pointer, since the structure is larger than the `Node` that a reference would cover.
    pub node: *const Node,
}

impl<'a> Chain<'a> {
    /// # Safety
    /// `next` is null, or the start of a chain of valid structures that lives for `'a`.
    pub unsafe fn new(next: *const c_void) -> Self {
        Self { next: next.cast(), lifetime: PhantomData }
    }

    /// The `pNext` that leads to the nodes that are left.
    pub fn as_ptr(&self) -> *const c_void {
        self.next.cast()
    }

    /// Every structure of type `T`.
    pub fn find_all<T: TaggedStructure + 'a>(self) -> impl Iterator<Item = &'a T> {
        let matches = self.filter(|entry| entry.structure == T::STRUCTURE_TYPE);
        // SAFETY: the node's tag says that it is a `T`.
        matches.map(|entry| unsafe { &*entry.node.cast() })
    }
}

impl Iterator for Chain<'_> {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let node = self.next;
        // SAFETY: each link of a valid chain is null or leads to a structure that starts as a `Node`.
        let header = unsafe { node.as_ref() }?;
        self.next = header.p_next;
        Some(Entry { structure: header.s_type, node })
    }
}
