//! LLVM's casts.

use super::mistyped;
use super::operators::{sign_extended, wrapped};
use crate::bitcode::Type as Source;
use crate::error::{Cause, Result};
use crate::ir::Signedness;
use crate::ir::{Builder, Op, Scalar, Type, Value, Values};
use crate::math::{Number, convert};

pub fn cast(b: &mut Builder, code: u8, from: Source, to: Source, values: Values) -> Result<Values> {
    const BITCAST: u8 = 11;
    let (source, result) = (from.scalar()?, to.scalar()?);
    if code == BITCAST && source.bits() != result.bits() {
        return regroup(b, &values, source, result);
    }
    let is_float = |scalar: Scalar| scalar.ty().is_float();
    let each = |x: Value| {
        Ok(match (code, source, to) {
            (0..=2, Scalar::Int(width), _) if matches!(result, Scalar::Int(_)) => {
                let x = if code == 2 { sign_extended(b, x, width) } else { x };
                let resized = b.resize(x, result.ty(), crate::ir::Signedness::from_signed(code == 2));
                wrapped(b, resized, result.bits() as u8)
            }
            (3 | 4, ..) if is_float(source) && matches!(result, Scalar::Int(_)) => {
                convert(b, x, Number::float(source), Number::new(result, Signedness::from_signed(code == 4)))
            }
            (5 | 6, Scalar::Int(_), _) if is_float(result) => {
                convert(b, x, Number::new(source, Signedness::from_signed(code == 6)), Number::float(result))
            }
            (7 | 8, ..) if is_float(source) && is_float(result) => {
                convert(b, x, Number::float(source), Number::float(result))
            }
            (9, Scalar::Pointer, Source::Number(Scalar::Int(width))) => {
                let address = b.bitcast(x, Type::I64);
                let resized = b.resize_unsigned(address, result.ty());
                wrapped(b, resized, width)
            }
            (10, Scalar::Int(_), Source::Pointer(space)) => {
                let address = b.resize_unsigned(x, Type::I64);
                let pointer = b.bitcast(address, Type::Pointer);
                b.emit(Op::InSpace(space), Type::Pointer, &[pointer])
            }
            (BITCAST | 12, Scalar::Pointer, Source::Pointer(_)) => x,
            (BITCAST, ..) if source != Scalar::Pointer && result != Scalar::Pointer => {
                let bits = b.bits_of(x, source);
                b.reinterpret(bits, result)
            }
            _ => return Err(mistyped()),
        })
    };
    values.into_iter().map(each).collect()
}

/// The same bits as scalars of another size.
fn regroup(b: &mut Builder, values: &[Value], source: Scalar, result: Scalar) -> Result<Values> {
    let total = source.bits() * values.len() as u32;
    if !total.is_multiple_of(result.bits()) || source == Scalar::Pointer || result == Scalar::Pointer {
        return Err(mistyped());
    }
    let mut pieces: Values = values.iter().map(|&x| b.bits_of(x, source)).collect();
    if [source, result].iter().all(|scalar| scalar.bits() >= 8 && scalar.bits().is_power_of_two()) {
        while b.ty(pieces[0]).bits() > result.bits() {
            pieces = pieces.iter().flat_map(|&piece| b.split_halves(piece)).collect();
        }
        while b.ty(pieces[0]).bits() < result.bits() {
            pieces = pieces.chunks_exact(2).map(|pair| b.join(pair[0], pair[1])).collect();
        }
    } else if total <= 64 {
        let ty = Type::int(total);
        let whole = pieces.iter().zip(0..).fold(b.constant(ty, 0), |whole, (&piece, index)| {
            let wide = b.resize_unsigned(piece, ty);
            let placed = b.shl(wide, index * source.bits());
            b.or(whole, placed)
        });
        let piece = |index: u32| {
            let shifted = b.lshr(whole, index * result.bits());
            let resized = b.resize_unsigned(shifted, Scalar::Int(result.bits() as u8).ty());
            wrapped(b, resized, result.bits() as u8)
        };
        pieces = (0..total / result.bits()).map(piece).collect();
    } else {
        return Err(Cause::unsupported("a bitcast of more than 64 bits of odd-sized elements"));
    }
    Ok(pieces.into_iter().map(|piece| b.reinterpret(piece, result)).collect())
}
