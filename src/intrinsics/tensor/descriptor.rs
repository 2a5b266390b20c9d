//! Reads the constants that describe an operation.
//!
//! They are template arguments in the source. They arrive as operands, in a constant table, or in a variable to which
//! that table was copied just ahead of the call.

use super::element::Element;
use super::layout::Size;
use crate::error::{Cause, Result};
use crate::intrinsics::Call;
use crate::ir::{Body, ObjectKind, Op, Stmt, Type, Value, read_bytes};

/// How far back from a call the stores of its descriptor may lie.
const MAX_STATEMENTS_BACK: usize = 256;
/// An extent that the tensors decide.
const DYNAMIC_EXTENT: u32 = u32::MAX;
/// It bounds each extent, so that no product of three overflows.
const MAX_EXTENT: u32 = 1 << 10;

/// Operand `index`, which must be a constant.
pub fn constant(body: &Body, call: &Call, index: usize) -> Result<u32> {
    let bits = body.as_constant(call.integer(index)?).ok_or_else(not_constant)?;
    u32::try_from(bits).map_err(|_| call.unknown())
}

/// The type that operand `index` stands for.
pub fn element(body: &Body, call: &Call, index: usize) -> Result<Element> {
    let code = constant(body, call, index)?;
    Element::from_code(code).ok_or_else(|| Cause::unsupported(format!("a cooperative tensor of type {code:#x}")))
}

/// `matmul2d_descriptor`
#[derive(Clone, Copy)]
pub struct Matmul {
    /// Of the result.
    pub size: Size,
    /// The length of each sum, unless the tensors decide it.
    pub depth: Option<u32>,
    pub transposes_left: bool,
    pub transposes_right: bool,
    pub accumulates: bool,
}

impl Matmul {
    /// The types of its fields: M, N, K, both transposes, relaxed precision and the mode.
    const FIELDS: [Type; 7] = [Type::I32, Type::I32, Type::I32, Type::I8, Type::I8, Type::I8, Type::I32];

    pub fn from_memory(body: &Body, pointer: Value) -> Result<Self> {
        let mut reader = Reader { body, pointer, offset: 0 };
        let mut fields = [0; Self::FIELDS.len()];
        for (field, ty) in fields.iter_mut().zip(Self::FIELDS) {
            *field = reader.next(ty)?;
        }
        Self::from_fields(fields)
    }

    /// From the operands of `call` that start at `first`.
    pub fn from_operands(body: &Body, call: &Call, first: usize) -> Result<Self> {
        let mut fields = [0; Self::FIELDS.len()];
        for (index, field) in fields.iter_mut().enumerate() {
            *field = constant(body, call, first + index)?;
        }
        Self::from_fields(fields)
    }

    /// Relaxed precision is only a permission, and is not taken up.
    fn from_fields([m, n, k, transposes_left, transposes_right, _relaxed, mode]: [u32; 7]) -> Result<Self> {
        Ok(Self {
            size: Size { rows: static_extent(m)?, columns: static_extent(n)? },
            depth: optional_extent(k)?,
            transposes_left: transposes_left != 0,
            transposes_right: transposes_right != 0,
            accumulates: accumulates(mode)?,
        })
    }
}

/// `convolution2d_descriptor`. Pairs are along x and y.
pub struct Convolution {
    pub output_channels: u32,
    /// The pixels of the result in each image.
    pub pixels: [u32; 2],
    pub images: u32,
    pub input_channels: Option<u32>,
    pub kernel: [u32; 2],
    pub strides: [u32; 2],
    pub dilations: [u32; 2],
    pub accumulates: bool,
}

impl Convolution {
    pub fn from_memory(body: &Body, pointer: Value) -> Result<Self> {
        const NHWC_AND_HWIO: [u32; 2] = [0, 0];
        let mut reader = Reader { body, pointer, offset: 0 };
        let [output_channels, width, height, images] = reader.extents()?;
        // The source's other extents are only hints: its tensor has the real ones.
        let [input_channels, _, _, _] = reader.words()?;
        let kernel = reader.extents()?;
        let layouts = reader.words()?;
        let strides = reader.extents()?;
        let dilations = reader.extents()?;
        let groups = reader.next(Type::I32)?;
        let _relaxed = reader.next(Type::I8)?;
        let mode = reader.next(Type::I32)?;
        if layouts != NHWC_AND_HWIO || groups != 1 {
            return Err(Cause::unsupported("a convolution with groups, or in a layout other than NHWC and HWIO"));
        }
        Ok(Self {
            output_channels,
            pixels: [width, height],
            images,
            input_channels: optional_extent(input_channels)?,
            kernel,
            strides,
            dilations,
            accumulates: accumulates(mode)?,
        })
    }

    /// Of the result, as a matrix with a row for each pixel.
    pub fn size(&self) -> Size {
        let [width, height] = self.pixels;
        Size { rows: width * height * self.images, columns: self.output_channels }
    }
}

fn static_extent(extent: u32) -> Result<u32> {
    match extent {
        1..=MAX_EXTENT => Ok(extent),
        _ => Err(Cause::unsupported(format!("a tensor operation with an extent of {}", extent.cast_signed()))),
    }
}

fn optional_extent(extent: u32) -> Result<Option<u32>> {
    match extent {
        DYNAMIC_EXTENT => Ok(None),
        _ if extent.cast_signed() > 0 => Ok(Some(extent)),
        _ => static_extent(extent).map(Some),
    }
}

fn accumulates(mode: u32) -> Result<bool> {
    const MULTIPLY: u32 = 0;
    const MULTIPLY_ACCUMULATE: u32 = 1;
    match mode {
        MULTIPLY => Ok(false),
        MULTIPLY_ACCUMULATE => Ok(true),
        _ => Err(Cause::unsupported(format!("a tensor operation in mode {mode}"))),
    }
}

fn not_constant() -> Cause {
    Cause::unsupported("a tensor operation whose descriptor is not constant")
}

/// Reads the fields of a struct in order.
struct Reader<'a> {
    body: &'a Body,
    pointer: Value,
    offset: u64,
}

impl Reader<'_> {
    fn next(&mut self, ty: Type) -> Result<u32> {
        let offset = self.offset.next_multiple_of(ty.bytes().into());
        self.offset = offset + u64::from(ty.bytes());
        let bits = known_bits(self.body, self.pointer, offset, ty.bytes()).ok_or_else(not_constant)?;
        Ok(bits as u32)
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [0; N];
        for word in &mut words {
            *word = self.next(Type::I32)?;
        }
        Ok(words)
    }

    fn extents<const N: usize>(&mut self) -> Result<[u32; N]> {
        let extents = self.words()?;
        for extent in extents {
            static_extent(extent)?;
        }
        Ok(extents)
    }
}

/// What the `size` bytes at `offset` from `pointer` hold at the end of the code so far, if that is known.
fn known_bits(body: &Body, pointer: Value, offset: u64, size: u32) -> Option<u64> {
    let (object, start) = body.constant_address(pointer)?;
    let start = start.checked_add(offset)?;
    if let ObjectKind::Table { bytes, ready: true } = &body[object].kind {
        return read_bytes(bytes, start, size);
    }
    for stmt in body.code.iter().rev().take(MAX_STATEMENTS_BACK) {
        let &Stmt::Inst(value) = stmt else { return None };
        let inst = &body[value];
        if !inst.op.has_effect() {
            continue;
        }
        let Op::Store { .. } = inst.op else { return None };
        let (stored_object, stored_start) = body.constant_address(inst.args[0])?;
        let stored_size = body.accessed_type(inst).bytes();
        let is_apart = start >= stored_start.saturating_add(stored_size.into())
            || stored_start >= start.saturating_add(size.into());
        if stored_object != object || is_apart {
            continue;
        }
        let stored = body.as_constant(inst.args[1])?.to_le_bytes();
        return read_bytes(&stored[..stored_size as usize], start.checked_sub(stored_start)?, size);
    }
    None
}
