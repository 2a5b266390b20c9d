//! 8x8 SIMD-group matrices, in Apple's layout: each lane holds two neighbouring elements of one row. Bits 4, 2 and 1
//! of the lane's number give the row, and bits 3 and 0 the pair of columns.

use super::{Call, Scalar};
use crate::Target;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Op, Simd, Type, Value, Values};
use crate::math::{Number, convert};

const ROW_BITS: u8 = 0b10110;
const COLUMN_BITS: u8 = 0b01001;

pub fn expand(b: &mut Builder, call: &Call, name: &str, target: &Target) -> Result<Values> {
    if target.simd_width != 32 {
        return Err(Cause::unsupported("SIMD-group matrices without 32 lanes"));
    }
    let scalar = call.results.first().copied().unwrap_or(call.argument(0)?.scalar);
    if !matches!(scalar, Scalar::Half | Scalar::BFloat | Scalar::Float) {
        return Err(call.unknown());
    }
    let stored = if scalar == Scalar::Float { Type::I32 } else { Type::I16 };
    Ok(match &name["simdgroup_matrix_8x8_".len()..] {
        "init_filled" => Values::from_elem(call.scalar(0)?, 2),
        "init_diag" => {
            let (value, (row, column)) = (call.typed(0, scalar.ty())?, position(b));
            let element = |step: u32| {
                let column = b.add(column, step);
                let is_diagonal = b.eq(row, column);
                b.select(is_diagonal, value, 0)
            };
            (0..2).map(element).collect()
        }
        "load" => {
            let pointers = addresses(b, call, 0, stored)?;
            let load = |pointer| {
                let bits = b.load(stored, pointer);
                b.reinterpret(bits, scalar)
            };
            pointers.into_iter().map(load).collect()
        }
        "store" => {
            for (pointer, value) in addresses(b, call, 1, stored)?.into_iter().zip(pair(call, 0)?) {
                let bits = b.bits_of(value, scalar);
                b.store(pointer, bits);
            }
            Values::new()
        }
        "multiply" | "multiply_accumulate" => {
            let (left, right) = (floats(b, call, 0)?, floats(b, call, 1)?);
            let sums = if name.ends_with("accumulate") { floats(b, call, 2)? } else { [b.float(Type::F32, 0.0); 2] };
            multiply(b, left, right, sums)
                .into_iter()
                .map(|sum| convert(b, sum, Number::float(Scalar::Float), Number::float(scalar)))
                .collect()
        }
        _ => return Err(call.unknown()),
    })
}

fn pair(call: &Call, index: usize) -> Result<[Value; 2]> {
    call.argument(index)?.values[..].try_into().map_err(|_| call.unknown())
}

fn floats(b: &mut Builder, call: &Call, index: usize) -> Result<[Value; 2]> {
    let scalar =
        Some(call.argument(index)?.scalar).filter(|scalar| scalar.ty().is_float()).ok_or_else(|| call.unknown())?;
    Ok(pair(call, index)?.map(|x| convert(b, x, Number::float(scalar), Number::float(Scalar::Float))))
}

/// This lane's row and first column.
fn position(b: &mut Builder) -> (Value, Value) {
    let lane = b.lane();
    let (half, quarter, double) = (b.lshr(lane, 1), b.lshr(lane, 2), b.shl(lane, 1));
    let [row_high, row_low, column_high, column_low] =
        [(quarter, 4), (half, 3), (half, 4), (double, 2)].map(|(x, mask)| b.and(x, mask));
    (b.or(row_high, row_low), b.or(column_high, column_low))
}

/// The pointers to this lane's two elements. The operands from `first` on are the start, and then either the row
/// stride, the origin and whether to transpose, or the extents, the two strides and the origin.
fn addresses(b: &mut Builder, call: &Call, first: usize, element: Type) -> Result<[Value; 2]> {
    let start = call.typed(first, Type::Pointer)?;
    let wide_pair = |index| {
        pair(call, index).ok().filter(|_| call.args[index].scalar == Scalar::Int(64)).ok_or_else(|| call.unknown())
    };
    let (row, column) = position(b);
    let [row, column] = [row, column].map(|x| b.resize_unsigned(x, Type::I64));
    let (origin, strides, transposed) = match call.typed(first + 1, Type::I64) {
        Ok(stride) => (wide_pair(first + 2)?, [b.constant(Type::I64, 1), stride], call.typed(first + 3, Type::Bool)?),
        Err(_) => (wide_pair(first + 3)?, wide_pair(first + 2)?, b.bool(false)),
    };
    Ok([0, 1].map(|step| {
        let column = b.add(column, step);
        let position = [b.select(transposed, row, column), b.select(transposed, column, row)];
        (0..2).fold(start, |pointer, axis| {
            let index = b.add(position[axis], origin[axis]);
            let elements = b.mul(index, strides[axis]);
            b.offset(pointer, elements, element.bytes().into())
        })
    }))
}

fn multiply(b: &mut Builder, left: [Value; 2], right: [Value; 2], mut sums: [Value; 2]) -> [Value; 2] {
    let fetch = |b: &mut Builder, x, keep, flip| {
        b.append(Op::Simd(Simd::Permute { keep, flip, all_active: true }), Type::F32, &[x])
    };
    for k in 0..8u8 {
        let factor = fetch(b, left[usize::from(k % 2)], ROW_BITS, (k & 4) << 1 | (k & 2) >> 1);
        for (sum, element) in sums.iter_mut().zip(right) {
            let other = fetch(b, element, COLUMN_BITS, (k & 4) << 2 | (k & 3) << 1);
            *sum = b.emit(Op::Fma, Type::F32, &[factor, other, *sum]);
        }
    }
    sums
}
