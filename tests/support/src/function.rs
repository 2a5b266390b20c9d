//! A function with its constants and arguments, in Metal's terms.

use crate::linking::Link;
use crate::rays::AccelerationStructure;
use crate::{Buffer, Image, Owned, libraries};
use airlift::layout::{ImplicitBuffer, ResourceArray};
use airlift::{Constants, Library, Options, Target, contract};
use ash::vk::{self, DescriptorType as Type};
use bytemuck::Pod;
use std::collections::BTreeMap;
use std::ffi::CStr;

/// The descriptors of one binding. Only one of the lists has any.
#[derive(Clone, Default)]
pub(crate) struct Descriptors {
    pub kind: Type,
    pub buffers: Vec<vk::DescriptorBufferInfo>,
    pub images: Vec<vk::DescriptorImageInfo>,
    pub views: Vec<vk::BufferView>,
    pub structures: Vec<vk::AccelerationStructureKHR>,
}

#[derive(Clone)]
pub struct Function<'a> {
    pub code: &'a [u8],
    pub name: String,
    pub constants: Constants,
    pub(crate) bindings: BTreeMap<u32, Descriptors>,
    pub(crate) addresses: BTreeMap<u32, u64>,
    pub(crate) links: Vec<Link<'a>>,
}

impl<'a> Function<'a> {
    /// `code` is a library, AIR or SPIR-V.
    pub fn new(code: &'a [u8], name: &str) -> Self {
        Self {
            code,
            name: name.into(),
            constants: Constants::default(),
            bindings: BTreeMap::new(),
            addresses: BTreeMap::new(),
            links: Vec::new(),
        }
    }

    /// An Apple-compiled function; see [`libraries`].
    pub fn from_package(package: &str, name: &str) -> Self {
        Self::new(libraries::function(package, name).bitcode(), name)
    }

    /// The same function as SPIR-V for `target`, which the layer passes down as it is. Its constants are baked in.
    #[track_caller]
    pub fn translated_for(mut self, target: &Target) -> Self {
        let mut options = Options::default();
        options.target = target.clone();
        options.constants = self.constants.clone();
        options.specializable = false;
        for Link { function, .. } in std::mem::take(&mut self.links) {
            let library = Library::open(function.code).unwrap();
            options.linked_functions.push(library.function(&function.name).unwrap().to_linked().unwrap());
        }
        let shader = Library::open(self.code).unwrap().function(&self.name).unwrap().translate(&options).unwrap();
        Self { code: bytemuck::cast_slice(shader.spirv.leak()), ..self }
    }

    /// A function constant or a reserved one. Give a `bool` as a `u8` or a `u32`.
    pub fn constant<T: Pod>(mut self, id: u32, value: T) -> Self {
        self.constants.set(id, bytemuck::bytes_of(&value));
        self
    }

    /// For a mesh or object function. [`crate::Gpu::dispatch`] sets a kernel's.
    pub fn threadgroup_size(self, size: [u32; 3]) -> Self {
        (contract::THREADGROUP_SIZE..).zip(size).fold(self, |function, (id, threads)| function.constant(id, threads))
    }

    pub fn threadgroup_memory(self, index: u32, bytes: u32) -> Self {
        self.constant(contract::THREADGROUP_MEMORY_LENGTH + index, bytes)
    }

    pub fn buffer(self, index: u32, buffer: &'a Buffer) -> Self {
        self.bind(index, Descriptors::of_buffer(buffer))
    }

    pub fn implicit(self, which: ImplicitBuffer, buffer: &'a Buffer) -> Self {
        self.buffer(which.default_binding(), buffer)
    }

    /// Describes an attribute of a post-tessellation function or a kernel. `format` is an `MTLVertexFormat`.
    pub fn attribute(self, location: u32, format: u32, offset: u32, buffer: u32) -> Self {
        self.constant(contract::ATTRIBUTE_FORMAT + location, format)
            .constant(contract::ATTRIBUTE_OFFSET + location, offset)
            .constant(contract::ATTRIBUTE_BUFFER + location, buffer)
    }

    /// Passes `[[buffer(index)]]` through the address table. See [`Buffer::address`]; 0 is nil.
    pub fn by_address(mut self, index: u32, address: u64) -> Self {
        self.addresses.insert(index, address);
        let mask = self.addresses.keys().fold(0u32, |mask, index| mask | 1 << index);
        self.constant(contract::BY_ADDRESS, mask)
    }

    pub fn structure(self, index: u32, structure: &'a AccelerationStructure) -> Self {
        let kind = Type::ACCELERATION_STRUCTURE_KHR;
        self.bind(index, Descriptors { kind, structures: vec![structure.handle], ..Default::default() })
    }

    /// Links a visible or an intersection function, which gets the next handle. With no code, it is from this
    /// function's library, and with no constants it has this function's.
    pub fn link(mut self, function: Function<'a>) -> Self {
        self.links.push(Link { function, specialized_name: None });
        self
    }

    /// The same, under another name.
    pub fn link_as(mut self, name: &CStr, function: Function<'a>) -> Self {
        self.links.push(Link { function, specialized_name: Some(name.into()) });
        self
    }

    /// `other` is a buffer's index, or [`contract::NIL`].
    pub fn same_as(self, index: u32, other: u32) -> Self {
        self.constant(contract::SAME_AS + index, other)
    }

    /// For access `sample` or `read`.
    pub fn texture(self, index: u32, image: &'a Image) -> Self {
        self.textures(index, Type::SAMPLED_IMAGE, &[image])
    }

    /// For access `write` or `read_write`.
    pub fn storage_texture(self, index: u32, image: &'a Image) -> Self {
        self.textures(index, Type::STORAGE_IMAGE, &[image])
    }

    pub fn textures(self, first: u32, kind: Type, images: &[&'a Image]) -> Self {
        self.bind(contract::FIRST_TEXTURE_BINDING + first, Descriptors::of_images(kind, images))
    }

    /// An array that argument buffers index, from element 0 on.
    pub fn texture_array(self, array: ResourceArray, kind: Type, views: &[&'a Owned<vk::ImageView>]) -> Self {
        self.bind(array.default_binding(), Descriptors::of_views(kind, views.iter().map(|&view| **view)))
    }

    /// The samplers that argument buffers index, from element 0 on.
    pub fn sampler_array(self, samplers: &[&'a Owned<vk::Sampler>]) -> Self {
        self.bind(ResourceArray::Samplers.default_binding(), Descriptors::of_samplers(samplers))
    }

    /// Needs [`crate::Config::robustness`].
    pub fn null_texture(self, index: u32, kind: Type) -> Self {
        let images = vec![vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL)];
        self.bind(contract::FIRST_TEXTURE_BINDING + index, Descriptors { kind, images, ..Default::default() })
    }

    /// `kind` is a uniform or a storage texel buffer. See [`crate::Gpu::texel_buffer`].
    pub fn texture_buffer(self, index: u32, kind: Type, buffer: &'a Buffer) -> Self {
        let views = vec![**buffer.view.as_ref().unwrap()];
        self.bind(contract::FIRST_TEXTURE_BINDING + index, Descriptors { kind, views, ..Default::default() })
    }

    /// Index 16 is the first `constexpr sampler`, for an application that binds it itself.
    pub fn sampler(self, index: u32, sampler: &'a Owned<vk::Sampler>) -> Self {
        self.samplers(index, &[sampler])
    }

    pub fn samplers(self, first: u32, samplers: &[&'a Owned<vk::Sampler>]) -> Self {
        self.bind(contract::FIRST_SAMPLER_BINDING + first, Descriptors::of_samplers(samplers))
    }

    /// `[[color(index)]]` as an input. `target` is also the draw's colour target of that index.
    pub fn color_input(self, index: u32, target: &'a Image) -> Self {
        self.bind(
            contract::FIRST_INPUT_ATTACHMENT_BINDING + index,
            Descriptors::of_images(Type::INPUT_ATTACHMENT, &[target]),
        )
    }

    fn bind(mut self, binding: u32, descriptors: Descriptors) -> Self {
        self.bindings.insert(binding, descriptors);
        self
    }
}

impl Descriptors {
    pub fn of_buffer(buffer: &Buffer) -> Self {
        let buffers = vec![vk::DescriptorBufferInfo::default().buffer(*buffer.handle).range(vk::WHOLE_SIZE)];
        Self { kind: Type::STORAGE_BUFFER, buffers, ..Self::default() }
    }

    fn of_images(kind: Type, images: &[&Image]) -> Self {
        Self::of_views(kind, images.iter().map(|image| *image.view))
    }

    fn of_views(kind: Type, views: impl Iterator<Item = vk::ImageView>) -> Self {
        let general = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        Self { kind, images: views.map(|view| general.image_view(view)).collect(), ..Self::default() }
    }

    fn of_samplers(samplers: &[&Owned<vk::Sampler>]) -> Self {
        let images = samplers.iter().map(|&sampler| vk::DescriptorImageInfo::default().sampler(**sampler)).collect();
        Self { kind: Type::SAMPLER, images, ..Self::default() }
    }

    pub fn count(&self) -> u32 {
        (self.buffers.len() + self.images.len() + self.views.len() + self.structures.len()) as u32
    }
}
