//! Deep copies of the application's structures, for use after its call has returned.
//!
//! The caller starts from a shallow copy. Each method of [`Copier`] takes one pointer member of it, copies what that
//! points to into an arena, and points the member there.

use super::chain::{self, Chain, Editor, Node, UnknownStructure};
use super::ffi;
use ash::vk::{self, DynamicState, TaggedStructure};
use bumpalo::Bump;
use std::ffi::{c_char, c_void};
use std::ptr;

/// The arena of a finished copy. Nothing more is put in it, so threads may share it.
pub struct FrozenArena {
    _memory: Bump,
}

// SAFETY: a shared reference gives no access to the arena.
unsafe impl Sync for FrozenArena {}

impl From<Bump> for FrozenArena {
    fn from(arena: Bump) -> Self {
        Self { _memory: arena }
    }
}

#[derive(Clone, Copy)]
pub struct Copier<'a> {
    pub arena: &'a Bump,
    /// Those of the pipeline that is copied. The arrays that they stand for are ignored, and may dangle.
    pub dynamic_states: &'a [DynamicState],
}

impl<'a> Copier<'a> {
    /// Copies an array, but not what its elements point to. An empty one becomes null.
    ///
    /// # Safety
    /// `first` is null or points to `count` elements.
    pub unsafe fn array<T: Copy>(self, first: &mut *const T, count: impl TryInto<usize>) -> &'a mut [T] {
        // SAFETY: the caller vouches for the array.
        let original = unsafe { ffi::array(*first, count) };
        let copy = self.arena.alloc_slice_copy(original);
        *first = if copy.is_empty() { ptr::null() } else { copy.as_ptr() };
        copy
    }

    /// [`Self::array`] for one that Vulkan ignores if `state` is dynamic. It then becomes null.
    ///
    /// # Safety
    /// `first` is ignored, is null, or points to `count` elements.
    unsafe fn static_array<T: Copy>(self, state: DynamicState, first: &mut *const T, count: u32) {
        if self.dynamic_states.contains(&state) {
            *first = ptr::null();
        }
        // SAFETY: the caller vouches for an array that is not ignored.
        unsafe { self.array(first, count) };
    }

    /// # Safety
    /// `text` is null or points to a terminated string.
    pub unsafe fn string(self, text: &mut *const c_char) {
        // SAFETY: the caller vouches for the string.
        let size = unsafe { ffi::string(*text) }.to_bytes_with_nul().len();
        // SAFETY: that many bytes have just been read.
        unsafe { self.array(text, size) };
    }

    /// Copies a structure and its chain. Its other pointers are left to the caller.
    ///
    /// # Safety
    /// `structure` is null or points to a valid structure.
    pub unsafe fn structure<T: TaggedStructure + Copy>(
        self,
        structure: &mut *const T,
    ) -> Result<Option<&'a mut T>, UnknownStructure> {
        // SAFETY: one structure is an array of one.
        let [copy] = (unsafe { self.array(structure, 1) }) else { return Ok(None) };
        // SAFETY: every tagged structure starts as a `Node`.
        let header = unsafe { &mut *ptr::from_mut(copy).cast::<Node>() };
        // SAFETY: the copy still links to the original's chain, which is valid.
        let chain = unsafe { Chain::new(header.p_next.cast()) };
        header.p_next = self.chain(Editor::new(chain, self.arena))?.cast_mut().cast();
        Ok(Some(copy))
    }

    /// Copies a whole chain, with the edits made so far, and gives its `pNext`. The editor must use the same arena.
    pub fn chain(self, mut chain: Editor) -> Result<*const c_void, UnknownStructure> {
        // These two have nothing but their array, which may not be null.
        if self.dynamic_states.contains(&DynamicState::COLOR_WRITE_ENABLE_EXT) {
            chain.remove::<vk::PipelineColorWriteCreateInfoEXT>()?;
        }
        if self.dynamic_states.contains(&DynamicState::VIEWPORT_SWIZZLE_NV) {
            chain.remove::<vk::PipelineViewportSwizzleStateCreateInfoNV>()?;
        }
        for node in chain.edit_all()? {
            // SAFETY: the node is the editor's shallow copy of a valid structure.
            unsafe { self.members(node) }?;
        }
        Ok(chain.finish())
    }

    /// Copies what a chained structure points to.
    ///
    /// # Safety
    /// `node` is a shallow copy of a valid structure, and nothing else uses it.
    unsafe fn members(self, node: *mut Node) -> Result<(), UnknownStructure> {
        // SAFETY: the caller vouches for the node.
        let structure_type = unsafe { (*node).s_type };

        /// Each row names a structure, and lists the calls that copy its pointer members.
        macro_rules! copy_by_type {
            ($($structure:ident($copy:ident) => [$($call:expr),+ $(,)?],)*) => {
                match structure_type {
                    $(vk::$structure::STRUCTURE_TYPE => {
                        // SAFETY: the node's tag says that it is this structure.
                        let $copy = unsafe { &mut *node.cast::<vk::$structure>() };
                        $(
                            // SAFETY: the member is still the original's, with the count that Vulkan gives it.
                            unsafe { $call };
                        )+
                    })*
                    other if chain::is_self_contained(other) => {}
                    other => return Err(UnknownStructure(other)),
                }
            };
        }

        copy_by_type! {
            ShaderModuleCreateInfo(module) => [self.array(&mut module.p_code, module.code_size / size_of::<u32>())],
            DebugUtilsObjectNameInfoEXT(name) => [self.string(&mut name.p_object_name)],
            PipelineShaderStageModuleIdentifierCreateInfoEXT(module) => [
                self.array(&mut module.p_identifier, module.identifier_size),
            ],
            PipelineLibraryCreateInfoKHR(link) => [self.array(&mut link.p_libraries, link.library_count)],
            PipelineRenderingCreateInfo(rendering) => [
                self.array(&mut rendering.p_color_attachment_formats, rendering.color_attachment_count),
            ],
            RenderingAttachmentLocationInfoKHR(outputs) => [
                self.array(&mut outputs.p_color_attachment_locations, outputs.color_attachment_count),
            ],
            RenderingInputAttachmentIndexInfoKHR(inputs) => [
                self.array(&mut inputs.p_color_attachment_input_indices, inputs.color_attachment_count),
                self.array(&mut inputs.p_depth_input_attachment_index, 1),
                self.array(&mut inputs.p_stencil_input_attachment_index, 1),
            ],
            PipelineVertexInputDivisorStateCreateInfoKHR(state) => [
                self.array(&mut state.p_vertex_binding_divisors, state.vertex_binding_divisor_count),
            ],
            PipelineColorWriteCreateInfoEXT(state) => [
                self.array(&mut state.p_color_write_enables, state.attachment_count),
            ],
            PipelineViewportSwizzleStateCreateInfoNV(state) => [
                self.array(&mut state.p_viewport_swizzles, state.viewport_count),
            ],
            PipelineViewportWScalingStateCreateInfoNV(state) => [
                self.static_array(
                    DynamicState::VIEWPORT_W_SCALING_NV, &mut state.p_viewport_w_scalings, state.viewport_count,
                ),
            ],
            PipelineViewportExclusiveScissorStateCreateInfoNV(state) => [
                self.static_array(
                    DynamicState::EXCLUSIVE_SCISSOR_NV, &mut state.p_exclusive_scissors, state.exclusive_scissor_count,
                ),
            ],
            PipelineDiscardRectangleStateCreateInfoEXT(state) => [
                self.static_array(
                    DynamicState::DISCARD_RECTANGLE_EXT, &mut state.p_discard_rectangles, state.discard_rectangle_count,
                ),
            ],
            PipelineSampleLocationsStateCreateInfoEXT(state) => [self.sample_locations(state)],
        }
        Ok(())
    }

    /// # Safety
    /// `state` is a shallow copy of a valid structure.
    unsafe fn sample_locations(self, state: &mut vk::PipelineSampleLocationsStateCreateInfoEXT) {
        let may_be_enabled = state.sample_locations_enable != vk::FALSE
            || self.dynamic_states.contains(&DynamicState::SAMPLE_LOCATIONS_ENABLE_EXT);
        let info = &mut state.sample_locations_info;
        if !may_be_enabled || self.dynamic_states.contains(&DynamicState::SAMPLE_LOCATIONS_EXT) {
            *info = vk::SampleLocationsInfoEXT::default();
        }
        // SAFETY: the locations count, or have just been left out.
        unsafe { self.array(&mut info.p_sample_locations, info.sample_locations_count) };
    }
}
