//! Reading `pNext` chains, and editing them without writing to the application's memory, which may be read-only.

pub mod keep;
mod sizes;

use airlift::Cause;
use ash::vk::{self, StructureType, TaggedStructure};
use bumpalo::Bump;
use std::ffi::c_void;

pub type Node = vk::BaseOutStructure<'static>;

/// A node that cannot be copied, since it is newer than the layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnknownNode(pub StructureType);

impl From<UnknownNode> for Cause {
    fn from(UnknownNode(kind): UnknownNode) -> Self {
        Cause::Mismatch(format!("Airlift has to copy a chained structure of type {kind:?} and cannot; leave it out"))
    }
}

/// # Safety
/// `next` is a valid chain for as long as the iterator is used.
pub unsafe fn nodes(next: *const c_void) -> impl Iterator<Item = *const Node> {
    let non_null = |node: *const Node| (!node.is_null()).then_some(node);
    // SAFETY: each node starts with a type and a link.
    std::iter::successors(non_null(next.cast()), move |&node| non_null(unsafe { (*node).p_next }))
}

/// # Safety
/// `next` is a valid chain that outlives the result.
pub unsafe fn find_all<'a, T: TaggedStructure + 'a>(next: *const c_void) -> impl Iterator<Item = &'a T> {
    // SAFETY: a node's tag says what it is.
    unsafe { nodes(next).filter(|&node| (*node).s_type == T::STRUCTURE_TYPE).map(|node| &*node.cast()) }
}

/// # Safety
/// As for [`find_all`].
pub unsafe fn find<'a, T: TaggedStructure + 'a>(next: *const c_void) -> Option<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { find_all(next).next() }
}

fn facts(kind: StructureType) -> Result<(usize, bool), UnknownNode> {
    let at = sizes::STRUCTURES.binary_search_by_key(&kind.as_raw(), |row| row.0).map_err(|_| UnknownNode(kind))?;
    let (_, size, has_pointers) = sizes::STRUCTURES[at];
    Ok((size.into(), has_pointers))
}

/// Whether a copy of such a node is all that it takes to keep it.
pub fn is_self_contained(kind: StructureType) -> bool {
    facts(kind).is_ok_and(|(_, has_pointers)| !has_pointers)
}

/// A node whose members are all zero, and its size.
pub fn zeroed(arena: &Bump, kind: StructureType) -> Result<(*mut Node, usize), UnknownNode> {
    let (size, _) = facts(kind)?;
    let node = arena.alloc_slice_fill_copy(size.div_ceil(8), 0u64).as_mut_ptr().cast::<Node>();
    // SAFETY: every structure is at least as large as a `Node`, and none is aligned to more than 8 bytes.
    unsafe { (*node).s_type = kind };
    Ok((node, size))
}

/// A chain whose start is the layer's own copy and whose tail is still the application's.
pub struct Editor<'a> {
    arena: &'a Bump,
    copies: Vec<*mut Node>,
    tail: *const c_void,
}

impl<'a> Editor<'a> {
    /// # Safety
    /// `next` is a valid chain for as long as the editor and its result are used.
    pub unsafe fn new(arena: &'a Bump, next: *const c_void) -> Self {
        Self { arena, copies: Vec::new(), tail: next }
    }

    /// The first node of a type, for reading.
    pub fn find(&self, kind: StructureType) -> Option<*const Node> {
        // SAFETY: the promise made to `new`.
        unsafe {
            self.copies.iter().map(|copy| copy.cast_const()).chain(nodes(self.tail)).find(|&at| (*at).s_type == kind)
        }
    }

    /// The first node of a type, for writing. Every node up to it is copied.
    pub fn edit(&mut self, kind: StructureType) -> Result<Option<*mut Node>, UnknownNode> {
        while let Some(node) = self.find(kind) {
            if self.copies.contains(&node.cast_mut()) {
                return Ok(Some(node.cast_mut()));
            }
            while self.tail != node.cast() {
                self.copy_next()?;
            }
            self.copy_next()?;
        }
        Ok(None)
    }

    /// [`Self::edit`], by type.
    pub fn edit_as<T: TaggedStructure>(&mut self) -> Result<Option<&mut T>, UnknownNode> {
        // SAFETY: the copy is ours alone, and its tag says what it is.
        Ok(self.edit(T::STRUCTURE_TYPE)?.map(|node| unsafe { &mut *node.cast() }))
    }

    /// Copies every node.
    pub fn edit_all(&mut self) -> Result<&[*mut Node], UnknownNode> {
        while !self.tail.is_null() {
            self.copy_next()?;
        }
        Ok(&self.copies)
    }

    pub fn remove<T: TaggedStructure>(&mut self) -> Result<(), UnknownNode> {
        if let Some(node) = self.edit(T::STRUCTURE_TYPE)? {
            self.copies.retain(|&copy| copy != node);
        }
        Ok(())
    }

    /// Puts a node whose members are all zero at the front.
    pub fn prepend(&mut self, kind: StructureType) -> Result<*mut Node, UnknownNode> {
        let (node, _) = zeroed(self.arena, kind)?;
        self.copies.insert(0, node);
        Ok(node)
    }

    pub fn prepend_as<T: TaggedStructure + Copy>(&mut self, node: T) {
        self.copies.insert(0, std::ptr::from_mut(self.arena.alloc(node)).cast());
    }

    /// The edited chain.
    pub fn finish(self) -> *const c_void {
        self.copies.iter().rev().fold(self.tail, |next, &copy| {
            // SAFETY: the copy is ours alone.
            unsafe { (*copy).p_next = next.cast_mut().cast() };
            copy.cast()
        })
    }

    fn copy_next(&mut self) -> Result<(), UnknownNode> {
        let original = self.tail.cast::<Node>();
        // SAFETY: callers know that the tail has a node, and the table gives its size.
        unsafe {
            let (copy, size) = zeroed(self.arena, (*original).s_type)?;
            copy.cast::<u8>().copy_from_nonoverlapping(original.cast(), size);
            self.copies.push(copy);
            self.tail = (*original).p_next.cast();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_agrees_with_ash() {
        fn size<T: TaggedStructure>() {
            assert_eq!(facts(T::STRUCTURE_TYPE).unwrap().0, size_of::<T>());
        }
        size::<vk::PhysicalDeviceFeatures2>();
        size::<vk::PhysicalDeviceVulkan12Features>();
        size::<vk::ShaderModuleCreateInfo>();
        size::<vk::PipelineRenderingCreateInfo>();
    }

    #[test]
    fn a_very_long_chain_is_edited_in_a_copy() {
        let target = vk::PhysicalDeviceVulkan12Features::default();
        let mut filler = vec![vk::DevicePrivateDataCreateInfo::default(); 100_000];
        let head = filler.iter_mut().fold((&raw const target).cast::<c_void>(), |next, node| {
            node.p_next = next;
            std::ptr::from_ref(node).cast()
        });
        let arena = Bump::new();
        // SAFETY: both chains live to the end of the test.
        unsafe {
            let mut editor = Editor::new(&arena, head);
            editor.edit_as::<vk::PhysicalDeviceVulkan12Features>().unwrap().unwrap().shader_int8 = vk::TRUE;
            let edited = editor.finish();
            assert_eq!(nodes(edited).count(), 100_001);
            assert_eq!(find::<vk::PhysicalDeviceVulkan12Features>(edited).unwrap().shader_int8, vk::TRUE);
        }
        assert_eq!(target.shader_int8, vk::FALSE);
    }
}
