//! Fetches attributes from buffers, where Vulkan has no stage that would: for patches, their control points and
//! kernels.
//!
//! A [`Fetch`] says where one attribute lies, and gives its value for any element. Metal writes the function that gives
//! a control point when it builds the pipeline, so the library only declares it. [`ControlPoints`] expands its calls.

mod format;

pub use format::Format;

use super::Call;
use crate::error::Result;
use crate::ir::{Builder, Type, Value, Values};
use crate::math::Number;
use smallvec::smallvec;

/// What a buffer's start is taken to be a multiple of.
const BUFFER_ALIGNMENT: u32 = 4;
/// The component that is 1, not 0, where a format lacks it.
const ALPHA: usize = 3;

/// One attribute in a buffer. Offsets and strides are in bytes.
#[derive(Clone, Copy)]
pub struct Fetch {
    pub buffer: Value,
    pub offset: u32,
    pub stride: u32,
    pub format: Format,
    /// The type of a component of the function's argument.
    pub number: Number,
    pub components: u32,
}

impl Fetch {
    /// The attribute of the `I32` `element`.
    pub fn load(&self, b: &mut Builder, element: Value) -> Values {
        let start = b.offset(self.buffer, element, self.stride.into());
        let pointer = b.offset_by(start, self.offset.into());
        let align = 1 << (self.offset | self.stride | BUFFER_ALIGNMENT).trailing_zeros();
        let mut components = self.format.load(b, pointer, align, self.number);

        let ty = self.number.scalar.ty();
        while components.len() < self.components as usize {
            let default = u8::from(components.len() == ALPHA);
            components.push(if ty.is_float() { b.float(ty, default.into()) } else { b.constant(ty, default.into()) });
        }
        components.truncate(self.components as usize);
        components
    }
}

/// An array of 16-bit or 32-bit indices.
#[derive(Clone, Copy)]
pub struct IndexBuffer {
    pub pointer: Value,
    pub ty: Type,
}

impl IndexBuffer {
    /// Both `position` and the result are `I32`.
    pub fn load(self, b: &mut Builder, position: Value) -> Value {
        let element = b.offset(self.pointer, position, self.ty.bytes().into());
        let index = b.load(self.ty, element);
        b.resize_unsigned(index, Type::I32)
    }
}

/// The control points of the patch that a post-tessellation function runs for.
pub struct ControlPoints {
    /// The name of the declared function that gives one.
    pub function: String,
    /// At least 1.
    pub count: u32,
    /// The number of the patch's first, among those of all patches.
    pub first: Value,
    pub indices: Option<IndexBuffer>,
    /// One for each member of the function's result.
    pub members: Vec<Member>,
}

/// One member of a control point.
pub enum Member {
    /// It is the same for all of the patch's.
    Shared(Values),
    Fetched(Fetch),
}

impl ControlPoints {
    /// Whether `name` is that of a call which [`Self::expand`] takes.
    pub fn answers(&self, name: &str) -> bool {
        name == self.function || name.starts_with("air.get_num_patch_control_points")
    }

    pub fn expand(&self, b: &mut Builder, call: &Call) -> Result<Values> {
        if call.name != self.function {
            let ty = call.result()?.ty();
            call.require(ty.is_int())?;
            return Ok(smallvec![b.constant(ty, self.count.into())]);
        }
        let index = call.word(b, 0)?;
        // An index past the patch could lie past the buffer.
        let index = b.umin(index, self.count - 1);
        let mut element = b.add(self.first, index);
        if let Some(indices) = self.indices {
            element = indices.load(b, element);
        }
        let mut values = Values::new();
        for member in &self.members {
            match member {
                Member::Shared(shared) => values.extend_from_slice(shared),
                Member::Fetched(fetch) => values.extend(fetch.load(b, element)),
            }
        }
        Ok(values)
    }
}
