//! Deep copies of the application's structures, for use after its call has returned.

use crate::chain::{self, Editor, Node, UnknownNode};
use crate::ffi;
use ash::vk::{self, TaggedStructure};
use bumpalo::Bump;
use std::ffi::{c_char, c_void};

/// An arena that nothing more is put in.
pub struct Frozen(#[expect(dead_code, reason = "it only owns memory")] pub Bump);

// SAFETY: nothing is done with the arena but to drop it.
unsafe impl Sync for Frozen {}

/// Each method copies what a pointer points to into the arena, and points it there.
///
/// # Safety
/// For all methods: the pointer is null or valid.
#[derive(Clone, Copy)]
pub struct Keeper<'a>(pub &'a Bump);

impl<'a> Keeper<'a> {
    pub unsafe fn array<T: Copy>(self, first: &mut *const T, count: impl TryInto<usize>) -> &'a mut [T] {
        // SAFETY: the caller's promise.
        let copy = self.0.alloc_slice_copy(unsafe { ffi::array(*first, count) });
        *first = if copy.is_empty() { std::ptr::null() } else { copy.as_ptr() };
        copy
    }

    pub unsafe fn string(self, text: &mut *const c_char) {
        // SAFETY: the caller's promise.
        unsafe { self.array(text, ffi::string(*text).count_bytes() + 1) };
    }

    /// A structure and its chain. Its other pointers are left to the caller.
    pub unsafe fn state<T: TaggedStructure + Copy>(
        self,
        state: &mut *const T,
    ) -> Result<Option<&'a mut T>, UnknownNode> {
        // SAFETY: the caller's promise, and a tagged structure starts as a node does.
        unsafe {
            let [copy] = self.array(state, 1) else { return Ok(None) };
            let node = std::ptr::from_mut(copy).cast::<Node>();
            (*node).p_next = self.chain((*node).p_next.cast())?.cast_mut().cast();
            Ok(Some(copy))
        }
    }

    pub unsafe fn chain(self, next: *const c_void) -> Result<*const c_void, UnknownNode> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut chain = Editor::new(self.0, next);
            chain.edit_all()?.iter().try_for_each(|&node| self.members(node))?;
            Ok(chain.finish())
        }
    }

    unsafe fn members(self, node: *mut Node) -> Result<(), UnknownNode> {
        macro_rules! by_type {
            ($($structure:ident($it:ident) => $keep:expr,)*) => {
                // SAFETY: the node is our copy of a valid structure of the type that its tag names.
                unsafe {
                    match (*node).s_type {
                        $(vk::$structure::STRUCTURE_TYPE => {
                            let $it = &mut *node.cast::<vk::$structure>();
                            $keep;
                        })*
                        kind if chain::is_self_contained(kind) => {}
                        kind => return Err(UnknownNode(kind)),
                    }
                }
            };
        }
        by_type! {
            ShaderModuleCreateInfo(it) => self.array(&mut it.p_code, it.code_size / 4),
            DebugUtilsObjectNameInfoEXT(it) => self.string(&mut it.p_object_name),
            PipelineShaderStageModuleIdentifierCreateInfoEXT(it) => self.array(&mut it.p_identifier, it.identifier_size),
            PipelineLibraryCreateInfoKHR(it) => self.array(&mut it.p_libraries, it.library_count),
            PipelineRenderingCreateInfo(it) => self.array(&mut it.p_color_attachment_formats, it.color_attachment_count),
            RenderingAttachmentLocationInfoKHR(it) =>
                self.array(&mut it.p_color_attachment_locations, it.color_attachment_count),
            RenderingInputAttachmentIndexInfoKHR(it) => (
                self.array(&mut it.p_color_attachment_input_indices, it.color_attachment_count),
                self.array(&mut it.p_depth_input_attachment_index, 1),
                self.array(&mut it.p_stencil_input_attachment_index, 1),
            ),
            PipelineVertexInputDivisorStateCreateInfoKHR(it) =>
                self.array(&mut it.p_vertex_binding_divisors, it.vertex_binding_divisor_count),
            PipelineColorWriteCreateInfoEXT(it) => self.array(&mut it.p_color_write_enables, it.attachment_count),
            PipelineSampleLocationsStateCreateInfoEXT(it) => {
                let locations = &mut it.sample_locations_info;
                self.array(&mut locations.p_sample_locations, locations.sample_locations_count * it.sample_locations_enable)
            },
        }
        Ok(())
    }
}
