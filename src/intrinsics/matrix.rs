//! 8x8 SIMD-group matrices, in [Apple's layout](crate::ir::matrix).
//!
//! A matrix goes in and comes out as this lane's two elements. Only a product involves other lanes, and that stays an
//! operation until the passes can see where its operands come from.

use super::Call;
use crate::Target;
use crate::error::{Cause, Result};
use crate::ir::matrix::{Axis, ELEMENTS_PER_LANE, LANES};
use crate::ir::{Builder, Op, Scalar, Simd, Type, Value, Values};
use crate::math::round_to;
use std::iter::zip;

/// One lane's part of a matrix.
type Elements = [Value; ELEMENTS_PER_LANE as usize];

/// `operation` is what follows `simdgroup_matrix_8x8_` in the name.
pub fn expand(b: &mut Builder, call: &Call, operation: &str, target: &Target) -> Result<Values> {
    if target.simd_width != LANES {
        return Err(Cause::unsupported("SIMD-group matrices without 32 lanes"));
    }
    let scalar = match call.results.first() {
        Some(&result) => result,
        None => call.argument(0)?.scalar,
    };
    call.require(matches!(scalar, Scalar::Half | Scalar::BFloat | Scalar::Float))?;
    match operation {
        "init_filled" => Ok(Values::from_elem(call.scalar(0)?, ELEMENTS_PER_LANE as usize)),
        "init_diag" => Ok(diagonal(b, call.typed(0, scalar.ty())?)),
        "load" => load(b, call, scalar),
        "store" => store(b, call, scalar),
        "multiply" | "multiply_accumulate" => {
            let left = operand_as_floats(b, call, 0)?;
            let right = operand_as_floats(b, call, 1)?;
            let addend = match operation {
                "multiply" => [b.float(Type::F32, 0.0); _],
                _ => operand_as_floats(b, call, 2)?,
            };
            let sums = multiply_add(b, left, right, addend);
            Ok(sums.into_iter().map(|sum| round_to(b, sum, scalar)).collect())
        }
        _ => Err(call.unknown()),
    }
}

/// Where this lane's first element lies in the matrix.
struct Position {
    row: Value,
    column: Value,
}

fn own_position(b: &mut Builder) -> Position {
    let row = Axis::Row.own_coordinate(b);
    let pair = Axis::ColumnPair.own_coordinate(b);
    let column = b.mul(pair, ELEMENTS_PER_LANE);
    Position { row, column }
}

/// The matrix with `value` on its diagonal, and zero elsewhere.
fn diagonal(b: &mut Builder, value: Value) -> Values {
    let position = own_position(b);
    let mut elements = Values::new();
    for step in 0..ELEMENTS_PER_LANE {
        let column = b.add(position.column, step);
        let is_on_diagonal = b.eq(position.row, column);
        elements.push(b.select(is_on_diagonal, value, 0));
    }
    elements
}

/// The operands are the place in memory.
fn load(b: &mut Builder, call: &Call, scalar: Scalar) -> Result<Values> {
    let bits_type = Type::int(scalar.bits());
    let mut elements = Values::new();
    for pointer in element_pointers(b, call, 0, bits_type)? {
        let bits = b.load(bits_type, pointer);
        elements.push(b.reinterpret(bits, scalar));
    }
    Ok(elements)
}

/// The operands are the matrix, and then the place in memory.
fn store(b: &mut Builder, call: &Call, scalar: Scalar) -> Result<Values> {
    let elements = call.pair(0)?;
    let pointers = element_pointers(b, call, 1, Type::int(scalar.bits()))?;
    for (pointer, element) in zip(pointers, elements) {
        let bits = b.bits_of(element, scalar);
        b.store(pointer, bits);
    }
    Ok(Values::new())
}

/// How a matrix lies in memory. Pairs are along x and y, and count elements.
struct Layout {
    origin: [Value; 2],
    strides: [Value; 2],
    is_transposed: Value,
}

impl Layout {
    /// The operands from `first` on are either the row stride, the origin and whether to transpose, or the extents,
    /// the two strides and the origin.
    fn read(b: &mut Builder, call: &Call, first: usize) -> Result<Self> {
        if let Ok(row_stride) = call.typed(first, Type::I64) {
            let origin = call.long_pair(first + 1)?;
            let is_transposed = call.typed(first + 2, Type::Bool)?;
            let column_stride = b.constant(Type::I64, 1);
            return Ok(Self { origin, strides: [column_stride, row_stride], is_transposed });
        }
        let strides = call.long_pair(first + 1)?;
        let origin = call.long_pair(first + 2)?;
        Ok(Self { origin, strides, is_transposed: b.bool(false) })
    }
}

/// The pointers to this lane's elements. The operands from `first` on are the start and the [`Layout`].
fn element_pointers(b: &mut Builder, call: &Call, first: usize, element: Type) -> Result<Elements> {
    let start = call.typed(first, Type::Pointer)?;
    let position = own_position(b);
    let row = b.resize_unsigned(position.row, Type::I64);
    let first_column = b.resize_unsigned(position.column, Type::I64);
    let layout = Layout::read(b, call, first + 1)?;

    let mut pointers: Elements = [start; _];
    for (pointer, step) in zip(&mut pointers, 0_u32..) {
        let column = b.add(first_column, step);
        let x = b.select(layout.is_transposed, row, column);
        let y = b.select(layout.is_transposed, column, row);
        for (axis, coordinate) in [x, y].into_iter().enumerate() {
            let index = b.add(coordinate, layout.origin[axis]);
            let distance = b.mul(index, layout.strides[axis]);
            *pointer = b.offset(*pointer, distance, element.bytes().into());
        }
    }
    Ok(pointers)
}

fn operand_as_floats(b: &mut Builder, call: &Call, index: usize) -> Result<Elements> {
    call.require(call.argument(index)?.scalar.ty().is_float())?;
    Ok(call.pair(index)?.map(|element| round_to(b, element, Scalar::Float)))
}

/// `left * right + sums`
fn multiply_add(b: &mut Builder, left: Elements, right: Elements, mut sums: Elements) -> Elements {
    for (sum, element) in zip(&mut sums, right) {
        *sum = b.append(Op::Simd(Simd::MatrixElement), Type::F32, &[left[0], left[1], element, *sum]);
    }
    sums
}
