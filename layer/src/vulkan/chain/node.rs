//! One structure of a chain, known only by its `sType`: how large it is, and whether it points to more.

use super::sizes::STRUCTURES;
use crate::vulkan::linking::LinkedFunctionsCreateInfo;
use ash::vk::{self, StructureType, TaggedStructure};
use bumpalo::Bump;

/// The type and the link with which every chained structure starts.
pub type Node = vk::BaseOutStructure<'static>;

/// A structure that cannot be copied, since it is newer than the layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UnknownStructure(pub StructureType);

/// A row of the generated table.
struct Shape {
    size: usize,
    /// Whether it has pointers besides `pNext`.
    has_pointers: bool,
}

fn shape_of(structure: StructureType) -> Result<Shape, UnknownStructure> {
    if structure == LinkedFunctionsCreateInfo::STRUCTURE_TYPE {
        return Ok(Shape { size: size_of::<LinkedFunctionsCreateInfo>(), has_pointers: true });
    }
    let Ok(row) = STRUCTURES.binary_search_by_key(&structure.as_raw(), |&(raw_type, _, _)| raw_type) else {
        return Err(UnknownStructure(structure));
    };
    let (_, size, has_pointers) = STRUCTURES[row];
    Ok(Shape { size: size.into(), has_pointers })
}

/// The size of a structure in bytes.
pub(super) fn size_of_structure(structure: StructureType) -> Result<usize, UnknownStructure> {
    Ok(shape_of(structure)?.size)
}

/// Whether a copy of the structure's own bytes holds all of its content.
pub fn is_self_contained(structure: StructureType) -> bool {
    shape_of(structure).is_ok_and(|shape| !shape.has_pointers)
}

/// A structure of the given type whose other members are all zero.
pub fn allocate_zeroed(arena: &Bump, structure: StructureType) -> Result<*mut Node, UnknownStructure> {
    // No structure needs more alignment than a `u64`.
    let word_count = size_of_structure(structure)?.div_ceil(size_of::<u64>());
    let node = arena.alloc_slice_fill_copy(word_count, 0u64).as_mut_ptr().cast::<Node>();
    // SAFETY: every structure is at least as large as a `Node`.
    unsafe { (*node).s_type = structure };
    Ok(node)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_agrees_with_ash() {
        fn check_size<T: vk::TaggedStructure>() {
            assert_eq!(size_of_structure(T::STRUCTURE_TYPE), Ok(size_of::<T>()));
        }
        check_size::<vk::PhysicalDeviceFeatures2>();
        check_size::<vk::PhysicalDeviceVulkan12Features>();
        check_size::<vk::ShaderModuleCreateInfo>();
        check_size::<vk::PipelineRenderingCreateInfo>();
    }
}
