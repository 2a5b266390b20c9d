//! Textures. A name such as `air.sample_depth_2d_array_grad.f32` has a verb, a kind and a shape. Its operands have
//! changed over the years, so they are read in order and told apart by their types.

mod access;
mod sample;

use super::{Call, Context, Scalar, barrier};
use crate::air::shape_of;
use crate::error::Result;
use crate::ir::Signedness;
use crate::ir::{BarrierScope, Builder, ImageAction, ImageOp, MemoryKinds, Op, Shape, Type, Value, Values};
use crate::math::{Number, convert};
use smallvec::smallvec;

pub fn expand(b: &mut Builder, call: &Call, name: &str, context: &mut Context) -> Result<Values> {
    let (name, has_gradients) = name.strip_suffix("_grad").map_or((name, false), |name| (name, true));
    let split = name
        .split_once("_texture")
        .map(|parts| (parts, false))
        .or(name.split_once("_depth").map(|parts| (parts, true)));
    let ((verb, shape), is_depth) = split.ok_or_else(|| call.unknown())?;
    let shape = shape_of(shape).ok_or_else(|| call.unknown())?;
    if verb == "get_null" {
        return Ok(smallvec![b.constant(Type::Pointer, 0)]);
    }
    let mut texture = Texture { call, next: 1, handle: call.typed(0, Type::Pointer)?, shape, is_depth };
    let number = match verb {
        "sample" | "sample_compare" => return texture.sample(b, verb != "sample", has_gradients, context.stage),
        "gather" | "gather_compare" => return texture.gather(b, verb != "gather"),
        "calculate_clamped_lod" | "calculate_unclamped_lod" => return texture.chosen_level(b, verb, context.stage),
        "read" => return texture.read(b),
        "write" => return texture.write(b),
        "is_null" => return Ok(smallvec![b.eq(texture.handle, 0)]),
        "fence" => {
            barrier::order(b, BarrierScope::Fence, MemoryKinds::TEXTURE, context);
            return Ok(Values::new());
        }
        "get_width" | "get_height" | "get_depth" | "get_array_size" => {
            let level = if texture.is_next(Type::is_int) { texture.word(b)? } else { b.u32(0) };
            let axis = ["get_width", "get_height", "get_depth"].iter().position(|&name| name == verb);
            let is_there = axis.map_or(shape.arrayed, |axis| axis < shape.size_axes());
            let size = texture.size(b, level);
            *size.get(axis.unwrap_or(shape.size_axes())).filter(|_| is_there).ok_or_else(|| call.unknown())?
        }
        "get_num_mip_levels" if shape.has_levels() => texture.query(b, ImageAction::LevelCount, Type::I32, &[]),
        "get_num_samples" if shape.multisampled => texture.query(b, ImageAction::SampleCount, Type::I32, &[]),
        _ => {
            return texture
                .update(b, verb.strip_prefix("atomic_").and_then(|verb| verb.strip_suffix("_explicit")).unwrap_or(""));
        }
    };
    let ty = call.results.first().map(|scalar| scalar.ty()).filter(|ty| ty.is_int()).ok_or_else(|| call.unknown())?;
    Ok(smallvec![b.resize_unsigned(number, ty)])
}

/// One call on a texture, and how far its operands have been read.
struct Texture<'a> {
    call: &'a Call<'a>,
    next: usize,
    handle: Value,
    shape: Shape,
    is_depth: bool,
}

/// What Vulkan holds a texel's component of type `scalar` as.
fn widened(scalar: Scalar) -> Scalar {
    if scalar.ty().is_float() { Scalar::Float } else { Scalar::Int(32) }
}

impl Texture<'_> {
    fn is_next(&self, test: impl Fn(Type) -> bool) -> bool {
        self.call.args.get(self.next).is_some_and(|operand| test(operand.scalar.ty()))
    }

    /// The next operand, which must have `count` elements of a type that passes `test`.
    fn take(&mut self, count: usize, test: impl Fn(Type) -> bool) -> Result<Values> {
        let operand =
            self.call.argument(self.next).ok().filter(|operand| self.is_next(test) && operand.values.len() == count);
        self.next += 1;
        operand.map(|operand| operand.values.clone()).ok_or_else(|| self.call.unknown())
    }

    fn one(&mut self, ty: Type) -> Result<Value> {
        Ok(self.take(1, |found| found == ty)?[0])
    }

    fn floats(&mut self, count: usize) -> Result<Values> {
        self.take(count, |ty| ty == Type::F32)
    }

    fn words(&mut self, b: &mut Builder, count: usize, signed: bool) -> Result<Values> {
        Ok(self
            .take(count, Type::is_int)?
            .into_iter()
            .map(|x| b.resize(x, Type::I32, crate::ir::Signedness::from_signed(signed)))
            .collect())
    }

    fn word(&mut self, b: &mut Builder) -> Result<Value> {
        Ok(self.words(b, 1, false)?[0])
    }

    /// Skips the format that comes ahead of a depth texture's position.
    fn skip_depth_format(&mut self) {
        self.next += usize::from(
            self.is_depth && self.is_next(|ty| ty == Type::I32) && self.call.args[self.next].values.len() == 1,
        );
    }

    /// Refuses any operands that are left, but for the access qualifier.
    fn finish(&self) -> Result<()> {
        match self.call.args.len().checked_sub(self.next) {
            Some(0) => Ok(()),
            Some(1) if self.is_next(|ty| ty == Type::I32) => Ok(()),
            _ => Err(self.call.unknown()),
        }
    }

    fn query(&self, b: &mut Builder, action: ImageAction, ty: Type, operands: &[Value]) -> Value {
        self.apply(b, action, None, ty, operands)[0]
    }

    /// The results of `action`, whose operands after the texture are `operands`.
    fn apply(&self, b: &mut Builder, action: ImageAction, texel: Option<Type>, ty: Type, operands: &[Value]) -> Values {
        let op = ImageOp { shape: self.shape, texel, action };
        let result = b.append(Op::Image(op), ty, &[&[self.handle], operands].concat());
        if ty == Type::Tuple { b.extract_all(result, &op.result_types(ty)) } else { smallvec![result] }
    }

    fn size(&self, b: &mut Builder, level: Value) -> Values {
        self.apply(b, ImageAction::Size, None, Type::Tuple, &[level])
    }

    /// The type of the components that the call returns.
    fn result_scalar(&self) -> Result<Scalar> {
        self.call
            .results
            .first()
            .copied()
            .filter(|scalar| (16..=32).contains(&scalar.bits()))
            .ok_or_else(|| self.call.unknown())
    }

    /// `texel` as the call's result: one component or four, and in newer modules whether it was resident.
    fn results(&self, b: &mut Builder, texel: &[Value]) -> Result<Values> {
        let (scalar, signed) = (self.result_scalar()?, self.call.is_signed());
        let count = self.call.results.iter().take_while(|&&result| result == scalar).count();
        let mut results: Values = texel
            .iter()
            .take(count)
            .map(|&x| {
                convert(
                    b,
                    x,
                    Number::new(widened(scalar), Signedness::from_signed(signed)),
                    Number::new(scalar, Signedness::from_signed(signed)),
                )
            })
            .collect();
        if self.call.results.get(count) == Some(&Scalar::Int(8)) {
            results.push(b.append(Op::Residency, Type::I8, &[]));
        }
        Ok(results)
    }
}
