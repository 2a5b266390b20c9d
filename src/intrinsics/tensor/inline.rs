//! Inline tensors: views of device or threadgroup memory, with an extent and a stride for each axis.
//!
//! One lies in a variable, as its pointer, the offset of its first element, and the two lists. The offset stays apart
//! from the pointer, because the call that slices a tensor does not tell the size of an element.

use super::descriptor::constant;
use super::element::Element;
use crate::error::{Cause, Result};
use crate::intrinsics::{Call, refusal};
use crate::ir::{Builder, Op, Type, Value, Values, space};
use smallvec::{SmallVec, smallvec};

const MAX_RANK: u32 = 16;
/// Extents and strides are `I32`.
const INDEX_BYTES: u32 = Type::I32.bits() / u8::BITS;

// Where the parts lie in the variable.
const ORIGIN_OFFSET: u64 = 8;
const AXES_OFFSET: u64 = 16;
const AXIS_BYTES: u64 = 2 * INDEX_BYTES as u64;

/// One axis of a tensor. Both are signed `I32`, and count elements.
#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: Value,
    pub stride: Value,
}

impl Axis {
    /// How many elements lie between the start of the axis and `position`, as an `I64`.
    pub fn distance(self, b: &mut Builder, position: Value) -> Value {
        let position = b.resize_signed(position, Type::I64);
        let stride = b.resize_signed(self.stride, Type::I64);
        b.mul(position, stride)
    }

    pub fn contains(self, b: &mut Builder, position: Value) -> Value {
        let extent = b.smax(self.extent, 0);
        b.ult(position, extent)
    }
}

/// An operand of a tensor operation that lies in memory.
pub struct View {
    /// Points to the first element.
    pub start: Value,
    pub element: Element,
    /// The innermost comes first.
    pub axes: SmallVec<[Axis; 4]>,
}

impl View {
    /// Reads the tensor at operand `index`, which the next says to be an inline one. `space` is as names spell it.
    pub fn read(b: &mut Builder, call: &Call, index: usize, space: &str, element: &str, rank: u32) -> Result<Self> {
        const INLINE: u32 = 2;
        let space = match space {
            "dv" => space::DEVICE,
            "tg" => space::THREADGROUP,
            _ => return Err(refusal(call)),
        };
        let element = Element::from_name(element).ok_or_else(|| refusal(call))?;
        if constant(b, call, index + 1)? != INLINE {
            return Err(refusal(call));
        }
        let tensor = Tensor::load(b, call.typed(index, Type::Pointer)?, rank);
        let data = b.emit(Op::InSpace(space), Type::Pointer, &[tensor.data]);
        let start = element.pointer(b, data, tensor.origin);
        Ok(Self { start, element, axes: tensor.axes })
    }

    /// The element at `position`. For one outside the tensor, the pointer is to the first.
    pub fn locate(&self, b: &mut Builder, position: &[Value]) -> Place {
        let mut is_inside = b.bool(true);
        let mut distance = b.constant(Type::I64, 0);
        for (axis, &coordinate) in self.axes.iter().zip(position) {
            let is_on_axis = axis.contains(b, coordinate);
            is_inside = b.and(is_inside, is_on_axis);
            let part = axis.distance(b, coordinate);
            distance = b.add(distance, part);
        }
        let distance = b.select(is_inside, distance, 0);
        Place { pointer: self.element.pointer(b, self.start, distance), is_inside }
    }

    /// The extent of `axis`, or 0 if the tensor is empty.
    pub fn length(&self, b: &mut Builder, axis: usize) -> Value {
        let mut length = self.axes[axis].extent;
        for other in &self.axes {
            let is_empty = b.slt(other.extent, 1);
            let zero = b.u32(0);
            length = b.select(is_empty, zero, length);
        }
        length
    }
}

/// Where an element would be.
#[derive(Clone, Copy)]
pub struct Place {
    pub pointer: Value,
    pub is_inside: Value,
}

/// What the variable holds.
struct Tensor {
    data: Value,
    /// An `I64`, in elements.
    origin: Value,
    axes: SmallVec<[Axis; 4]>,
}

impl Tensor {
    fn load(b: &mut Builder, variable: Value, rank: u32) -> Self {
        let data = b.load(Type::Pointer, variable);
        let origin_pointer = b.offset_by(variable, ORIGIN_OFFSET);
        let origin = b.load(Type::I64, origin_pointer);
        let lists = b.offset_by(variable, AXES_OFFSET);
        let words = load_indices(b, lists, 2 * rank);
        let axes = words.chunks(2).map(|pair| Axis { extent: pair[0], stride: pair[1] }).collect();
        Self { data, origin, axes }
    }

    fn store(&self, b: &mut Builder, variable: Value) {
        b.store(variable, self.data);
        let origin_pointer = b.offset_by(variable, ORIGIN_OFFSET);
        b.store(origin_pointer, self.origin);
        for (axis, number) in self.axes.iter().zip(0..) {
            let extent_pointer = b.offset_by(variable, AXES_OFFSET + number * AXIS_BYTES);
            b.store(extent_pointer, axis.extent);
            let stride_pointer = b.offset_by(extent_pointer, INDEX_BYTES.into());
            b.store(stride_pointer, axis.stride);
        }
    }
}

/// The `count` integers at `pointer`.
pub fn load_indices(b: &mut Builder, pointer: Value, count: u32) -> Values {
    let mut indices = Values::new();
    for position in 0..count {
        let at = b.offset_by(pointer, (position * INDEX_BYTES).into());
        indices.push(b.load(Type::I32, at));
    }
    indices
}

pub fn unsupported_indices() -> Cause {
    Cause::unsupported("a tensor whose indices are not of 32 bits")
}

/// `name` is what follows `air.`.
pub fn expand(b: &mut Builder, call: &Call, name: &str) -> Result<Values> {
    match name {
        "get_descriptor_size_tensor" => size(b, call),
        "init_strided_private_tensor.i32.global" | "init_strided_private_tensor.i32.local" => init(b, call),
        "slice_private_tensor_private_tensor.s.i32" => slice(b, call),
        "get_extent_private_tensor.i32" => extent(b, call),
        _ => Err(refusal(call)),
    }
}

fn rank(b: &Builder, call: &Call, index: usize) -> Result<u32> {
    let rank = constant(b, call, index)?;
    call.require(rank <= MAX_RANK)?;
    Ok(rank)
}

/// `(rank, bytes in an index)`
fn size(b: &mut Builder, call: &Call) -> Result<Values> {
    let rank = rank(b, call, 0)?;
    if constant(b, call, 1)? != INDEX_BYTES {
        return Err(unsupported_indices());
    }
    Ok(smallvec![b.constant(Type::I16, AXES_OFFSET + u64::from(rank) * AXIS_BYTES)])
}

/// `(tensor, rank, data, extents, strides, type)`, and in the newest libraries `(scales, block size, their type)`.
fn init(b: &mut Builder, call: &Call) -> Result<Values> {
    const SCALES: usize = 6;
    if call.args.len() > SCALES && b.as_constant(call.typed(SCALES, Type::Pointer)?) != Some(0) {
        return Err(Cause::unsupported("a tensor with a plane of block scales"));
    }
    let rank = rank(b, call, 1)?;
    let data = call.typed(2, Type::Pointer)?;
    let extents = load_indices(b, call.typed(3, Type::Pointer)?, rank);
    let strides = load_indices(b, call.typed(4, Type::Pointer)?, rank);
    let axes = extents.into_iter().zip(strides).map(|(extent, stride)| Axis { extent, stride }).collect();
    let origin = b.constant(Type::I64, 0);
    Tensor { data, origin, axes }.store(b, call.typed(0, Type::Pointer)?);
    Ok(Values::new())
}

/// `(slice, tensor, rank, offsets, extents)`
fn slice(b: &mut Builder, call: &Call) -> Result<Values> {
    let rank = rank(b, call, 2)?;
    let mut tensor = Tensor::load(b, call.typed(1, Type::Pointer)?, rank);
    let offsets = load_indices(b, call.typed(3, Type::Pointer)?, rank);
    let extents = load_indices(b, call.typed(4, Type::Pointer)?, rank);
    for (number, axis) in tensor.axes.iter_mut().enumerate() {
        let distance = axis.distance(b, offsets[number]);
        tensor.origin = b.add(tensor.origin, distance);
        axis.extent = extents[number];
    }
    tensor.store(b, call.typed(0, Type::Pointer)?);
    Ok(Values::new())
}

/// `(tensor, rank, axis)`, and in the newest libraries the plane, where 0 is the data's.
fn extent(b: &mut Builder, call: &Call) -> Result<Values> {
    const PLANE: usize = 3;
    call.require(call.args.len() <= PLANE || constant(b, call, PLANE)? == 0)?;
    let rank = rank(b, call, 1)?;
    call.require(rank > 0)?;
    let tensor = Tensor::load(b, call.typed(0, Type::Pointer)?, rank);
    let extents: Values = tensor.axes.iter().map(|axis| axis.extent).collect();
    let axis = call.word(b, 2)?;
    Ok(smallvec![b.select_by_index(axis, &extents)])
}
