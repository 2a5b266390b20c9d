//! What a translated function needs from the application.

mod tessellation;

pub use tessellation::*;

use crate::layout::{Argument, Convention, DescriptorType, Layout};
use crate::{Descriptor, Features, Stage};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

/// The interface of one function under one set of constants. `airlift reflect` prints it as JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reflection {
    /// The function's name, which is also the SPIR-V entry point's.
    pub name: String,
    /// Its stage.
    pub stage: Stage,
    /// How its arguments found their places.
    #[serde(skip_serializing_if = "is_default")]
    pub convention: Convention,
    /// The descriptors that it uses, by rising set and binding.
    pub bindings: Vec<Binding>,
    /// The arguments that it reads from push constants, by rising offset. The grid is among them only if it has moved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub push_constants: Vec<PushedArgument>,
    /// The buffers that it reaches through the address table.
    pub buffers_by_address: Vec<u32>,
    /// What the buffers that it uses hold, bound or by address, by rising index.
    pub buffers: Vec<BufferArgument>,
    /// The function tables among its arguments. One that it reads is also among its buffers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub function_tables: Vec<FunctionTable>,
    /// Those of its linked functions that it may call.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub linked_functions: Vec<CalledFunction>,
    /// The function constants that it declares, and those that its linked functions take from it.
    pub constants: Vec<FunctionConstant>,
    /// The attributes that it reads.
    pub attributes: Vec<Attribute>,
    /// `None` unless it is a post-tessellation function. JSON then leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tessellation: Option<Tessellation>,
    /// What a vertex or mesh function writes, or a fragment function reads.
    pub varyings: Vec<Varying>,
    /// How a fragment function interpolates the floats among those, by [`Varying::key`], unless in the default way. It
    /// is for [`Options::interpolations`](crate::Options::interpolations), and JSON leaves it out.
    #[serde(skip)]
    pub interpolations: BTreeMap<String, Interpolation>,
    /// Whether it depends on the constant [`SAMPLE_COUNT`](crate::contract::SAMPLE_COUNT). JSON leaves out `false`.
    #[serde(skip_serializing_if = "is_default")]
    pub uses_sample_count: bool,
    /// Whether it asks for its vertex amplification or their number, which the constant
    /// [`VIEW_MASK`](crate::contract::VIEW_MASK) gives. JSON leaves out `false`.
    #[serde(skip_serializing_if = "is_default")]
    pub uses_amplification: bool,
    /// The `[[color(n)]]` outputs that are integers, and saturate to the constants from
    /// [`COLOR_COMPONENT_BITS`](crate::contract::COLOR_COMPONENT_BITS). JSON leaves them out.
    #[serde(skip)]
    pub integer_colors: Vec<u32>,
    /// The `[[threadgroup(n)]]` arguments that it uses.
    pub threadgroup_arguments: Vec<u32>,
    /// The bytes of threadgroup memory that it declares itself.
    pub static_threadgroup_memory: u32,
    /// The most threads that a threadgroup may have. `None` for stages without threadgroups. The device limits a kernel
    /// only if its size was left to specialization.
    pub max_threads_per_threadgroup: Option<u32>,
    /// Where the push constants that it reads end, in bytes.
    pub push_constant_size: u32,
    /// The subgroup size that it must run with, if it depends on one.
    pub subgroup_size: Option<u32>,
    /// Whether its workgroup is a whole number of subgroups, which should then be required to be full.
    pub full_subgroups: bool,
    /// What it needs of the device.
    pub features: Features,
    /// What may not behave as the application expects.
    pub warnings: Vec<String>,
}

impl Reflection {
    /// Whether a function that was translated with no layout, no convention and no places runs in `layout` as it is,
    /// once the samplers that it lacks are supplied. If not, translating it with that layout gives either a shader
    /// that does, or the misfits.
    pub fn fits(&self, layout: &Layout) -> bool {
        let fits = |used: &Binding| match layout.binding(used.set, used.binding) {
            Some(found) => {
                // Only a translation that knows the length of an array keeps indices within it.
                let has_room = (1..=found.count).contains(&used.count);
                found.visible && found.descriptor.stands_in_for(used.needed) && has_room
            }
            None => used.sampler.is_some() || !layout.is_complete(),
        };
        let pushed = 0..self.push_constant_size;
        self.bindings.iter().all(fits) && layout.push_constant_misfit(&pushed, self.stage).is_none()
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// One argument in a descriptor binding. A texture and a sampler may share a binding, and so may its elements.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binding {
    /// The Metal argument's name.
    pub name: String,
    /// Which argument it is. JSON has it only for an array that argument buffers index, or if it has moved.
    pub argument: Argument,
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// The first element that it takes of that binding's array. JSON leaves out 0.
    pub element: u32,
    /// The descriptor type that the argument has by default. It has no case for an acceleration structure, which
    /// counts as a buffer here; `descriptor_type` tells them apart.
    pub descriptor: Descriptor,
    /// The descriptor type that it has in the layout. JSON has this one, as `descriptor`.
    pub descriptor_type: DescriptorType,
    /// The number of descriptors. It is 0 for an array that argument buffers index, if nothing has given its length.
    pub count: u32,
    /// Whether the function may write through it.
    pub written: bool,
    /// For a `constexpr sampler`: the sampler to bind.
    pub sampler: Option<SamplerState>,
    /// It is a `constexpr sampler` that has no place in the layout. The layer supplies it in a set of its own; without
    /// the layer, it is at `set` and `binding`. JSON leaves out `false`.
    pub supplied: bool,
    /// The type that the code was made for.
    pub(crate) needed: DescriptorType,
    pub(crate) has_moved: bool,
}

impl Binding {
    /// Whether it is a `constexpr` sampler that has no place in `layout`, and must be supplied beside it.
    pub fn must_be_supplied(&self, layout: &Layout) -> bool {
        self.supplied || self.sampler.is_some() && layout.binding(self.set, self.binding).is_none()
    }
}

impl Serialize for Binding {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("name", &self.name)?;
        if self.has_moved || matches!(self.argument, Argument::Array(_)) {
            map.serialize_entry("argument", &self.argument)?;
        }
        map.serialize_entry("set", &self.set)?;
        map.serialize_entry("binding", &self.binding)?;
        if self.element > 0 {
            map.serialize_entry("element", &self.element)?;
        }
        map.serialize_entry("descriptor", &self.descriptor_type)?;
        map.serialize_entry("count", &self.count)?;
        map.serialize_entry("written", &self.written)?;
        if let Some(sampler) = &self.sampler {
            map.serialize_entry("sampler", sampler)?;
        }
        if self.supplied {
            map.serialize_entry("supplied", &self.supplied)?;
        }
        map.end()
    }
}

/// An argument in the push constants.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PushedArgument {
    /// The Metal argument's name.
    pub name: String,
    /// Which argument it is.
    pub argument: Argument,
    /// Where it starts, in bytes.
    pub offset: u32,
    /// The bytes from there to the end of the last word that the function may read.
    pub size: u32,
}

/// A `[[buffer(n)]]`, as the source declares it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BufferArgument {
    /// Its index.
    pub index: u32,
    /// Its name in the source.
    pub name: String,
    /// The Metal type of an element.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The bytes in an element, if the library says.
    pub element_size: Option<u32>,
    /// If an element is a struct: its first 200 members. A struct within it is one member.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
}

/// A `visible_function_table` or an `intersection_function_table` at `[[buffer(n)]]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FunctionTable {
    /// Its index.
    pub index: u32,
    /// Its name in the source.
    pub name: String,
    /// The kind of its functions.
    pub holds: Stage,
}

/// A linked function that is part of a translation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CalledFunction {
    /// The name that it was linked under.
    pub name: String,
    /// What stands for it in a function table.
    pub handle: u32,
}

/// A member of a struct in a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Member {
    /// Its name in the source.
    pub name: String,
    /// Its Metal type, or that of an element if it is an array.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Where it starts, in bytes.
    pub offset: u32,
    /// The bytes in that type.
    pub size: u32,
    /// The number of elements, if it is an array.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub array_length: Option<u32>,
}

/// A `constexpr sampler`. Its Vulkan sampler always takes normalized coordinates: the shader scales pixel ones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct SamplerState {
    /// For s, t and r.
    pub address: [AddressMode; 3],
    pub mag_filter: Filter,
    pub min_filter: Filter,
    /// `None`: only the base level is sampled.
    pub mip_filter: Option<Filter>,
    pub pixel_coordinates: bool,
    /// `None` unless the function uses the sampler to compare depths.
    pub compare: Option<CompareFunction>,
    pub max_anisotropy: u32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub border: BorderColor,
    /// Whether the function samples integer textures with it, which need an integer border colour.
    pub integer_border: bool,
}

/// What lies outside a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum AddressMode {
    ClampToBorder,
    ClampToEdge,
    Repeat,
    MirroredRepeat,
}

/// How texels or levels are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Filter {
    Nearest,
    Linear,
}

/// The test of a depth comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum CompareFunction {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

/// The colour of [`AddressMode::ClampToBorder`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum BorderColor {
    TransparentBlack,
    OpaqueBlack,
    OpaqueWhite,
}

/// A `[[function_constant(id)]]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FunctionConstant {
    /// Its index, and the id of its specialization constant.
    pub id: u32,
    /// Its name in the source.
    pub name: String,
    /// Its Metal type, such as `bool` or `float4`.
    #[serde(rename = "type")]
    pub type_name: String,
}

/// An `[[attribute(n)]]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Attribute {
    /// Its index, and its location.
    pub location: u32,
    /// Its name in the source.
    pub name: String,
    /// Its Metal type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Where a post-tessellation function or a kernel fetches it from. `None` if it is Vulkan's vertex input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<AttributeSource>,
}

/// Where an attribute lies in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AttributeSource {
    /// The buffer.
    pub buffer: Argument,
    /// The bytes ahead of it in an element.
    pub offset: u32,
    /// The bytes from one element to the next.
    pub stride: u32,
}

/// A value that passes from a vertex or mesh function to a fragment function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Varying {
    /// What Metal matches it by: `user(..)`, or `generated(..)` from its name and type.
    pub key: String,
    /// Its location.
    pub location: u32,
    /// Its first component there, which is 0 unless varyings are packed. JSON leaves out 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub component: u32,
    /// Its Metal type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Whether a mesh function writes it once for each primitive.
    pub per_primitive: bool,
}

/// How a fragment function samples a varying, in Metal's words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Interpolation {
    #[default]
    CenterPerspective,
    CenterNoPerspective,
    CentroidPerspective,
    CentroidNoPerspective,
    SamplePerspective,
    SampleNoPerspective,
    Flat,
}
