//! Textures. A call goes in, and [`ImageAction`]s on the texture's handle come out.
//!
//! A name such as `air.sample_depth_2d_array_grad.f32` has a verb, a kind and a shape. The operands have changed over
//! the years, so they are read in order and told apart by their types.

mod access;
mod atomic;
mod operands;
mod sample;

use super::{Call, Context, barrier};
use crate::air::shape_of;
use crate::error::Result;
use crate::ir::{
    BarrierScope, Builder, ImageAction, ImageOp, MemoryKinds, NumericType, Op, Scalar, Shape, TextureType, Type, Value,
    Values,
};
use crate::math::{Number, convert};
use operands::Operands;
use smallvec::smallvec;

/// The components of a texel in Vulkan, whatever the texture's format.
const COMPONENTS: usize = 4;

/// The parts of a name.
#[derive(Clone, Copy)]
struct Name<'a> {
    verb: &'a str,
    is_depth: bool,
    shape: Shape,
    has_gradients: bool,
}

impl<'a> Name<'a> {
    fn parse(stem: &'a str) -> Option<Self> {
        let has_gradients = stem.ends_with("_grad");
        let stem = stem.strip_suffix("_grad").unwrap_or(stem);
        // `get_depth_texture_3d` has both words.
        let is_depth = !stem.contains("_texture");
        let (verb, shape) = stem.split_once(if is_depth { "_depth" } else { "_texture" })?;
        Some(Self { verb, is_depth, shape: shape_of(shape)?, has_gradients })
    }

    /// Whether it compares depths with a reference.
    fn compares(self) -> bool {
        self.verb.ends_with("_compare")
    }
}

/// A texture or a sampler that is none.
pub fn null_handle(b: &mut Builder) -> Values {
    smallvec![b.constant(Type::Pointer, 0)]
}

pub fn expand(b: &mut Builder, call: &Call, stem: &str, context: &mut Context) -> Result<Values> {
    let Some(name) = Name::parse(stem) else { return Err(call.unknown()) };
    if name.verb == "get_null" {
        return Ok(null_handle(b));
    }
    let mut operands = Operands::new(call);
    let handle = operands.scalar(Type::Pointer)?;
    let mut texture = TextureCall { call, name, handle, declared: declared_type(b, call, name), operands };
    match name.verb {
        "sample" | "sample_compare" => texture.sample(b, context.stage),
        "gather" | "gather_compare" => texture.gather(b),
        "calculate_clamped_lod" | "calculate_unclamped_lod" => texture.calculate_level(b, context.stage),
        "read" => texture.read(b, context.target.features),
        "write" => texture.write(b),
        "is_null" => Ok(smallvec![texture.is_null(b)]),
        "fence" => {
            barrier::emit(b, BarrierScope::Fence, MemoryKinds::TEXTURE, context);
            Ok(Values::new())
        }
        verb if verb.starts_with("get_") => texture.get_property(b),
        verb => match verb.strip_prefix("atomic_").and_then(|verb| verb.strip_suffix("_explicit")) {
            Some(operation) => texture.atomic(b, operation),
            None => Err(call.unknown()),
        },
    }
}

/// The type of the texture, if the call shows it. The name ends with the type of a texel, and the last operand of a
/// read is the texture's access.
fn declared_type(b: &Builder, call: &Call, name: Name) -> Option<TextureType> {
    const READ_WRITE: u64 = 3;
    let storage = match name.verb {
        "read" => b.as_constant(*call.args.last()?.values.first()?)? == READ_WRITE,
        verb => verb == "write" || verb.starts_with("atomic_"),
    };
    let has_part = |wanted| call.name.split('.').any(|part| part == wanted);
    let texel = if name.verb.starts_with("get_") || name.verb.starts_with("calculate_") {
        return None;
    } else if call.name.ends_with("f32") || call.name.ends_with("f16") {
        NumericType::Float
    } else if has_part("s") {
        NumericType::Signed
    } else if has_part("u") {
        NumericType::Unsigned
    } else {
        return None;
    };
    Some(TextureType { shape: name.shape, texel, storage })
}

/// One call on a texture.
struct TextureCall<'a> {
    call: &'a Call<'a>,
    name: Name<'a>,
    handle: Value,
    declared: Option<TextureType>,
    /// Those that are still to be read.
    operands: Operands<'a>,
}

/// What Vulkan holds a texel's component of type `scalar` as.
fn component_scalar(scalar: Scalar) -> Scalar {
    if scalar.ty().is_float() { Scalar::Float } else { Scalar::Int(32) }
}

/// Metal's texels have components of 16 or 32 bits.
fn is_component_width(bits: u32) -> bool {
    (16..=32).contains(&bits)
}

impl TextureCall<'_> {
    fn is_null(&self, b: &mut Builder) -> Value {
        let is_null_pointer = b.eq(self.handle, 0);
        let is_bound = self.query(b, ImageAction::IsBound, Type::Bool, &[]);
        let is_unbound = b.not(is_bound);
        b.or(is_null_pointer, is_unbound)
    }

    /// The `get_*` functions.
    fn get_property(&mut self, b: &mut Builder) -> Result<Values> {
        let shape = self.name.shape;
        let axes = shape.size_axes();
        let property = match self.name.verb {
            "get_width" => self.extent(b, 0)?,
            "get_height" if axes > 1 => self.extent(b, 1)?,
            "get_depth" if axes > 2 => self.extent(b, 2)?,
            "get_array_size" if shape.arrayed => self.extent(b, axes)?,
            "get_num_mip_levels" if shape.has_levels() => self.query(b, ImageAction::LevelCount, Type::I32, &[]),
            "get_num_samples" if shape.multisampled => self.query(b, ImageAction::SampleCount, Type::I32, &[]),
            _ => return Err(self.call.unknown()),
        };
        let ty = self.call.result()?.ty();
        self.call.require(ty.is_int())?;
        Ok(smallvec![b.resize_unsigned(property, ty)])
    }

    /// The size along `axis`, at the level that the call may give.
    fn extent(&mut self, b: &mut Builder, axis: usize) -> Result<Value> {
        let level = if self.operands.is_next(Type::is_int) { self.operands.word(b)? } else { b.u32(0) };
        Ok(self.size(b, level)[axis])
    }

    /// Skips the format that may come ahead of a depth texture's position.
    fn skip_depth_format(&mut self) {
        if self.name.is_depth {
            self.operands.skip_if_scalar(Type::I32);
        }
    }

    /// The one result of an `action` that touches no texel.
    fn query(&self, b: &mut Builder, action: ImageAction, ty: Type, operands: &[Value]) -> Value {
        self.emit(b, action, None, ty, operands)[0]
    }

    /// The extents of `level`, and then the number of layers.
    fn size(&self, b: &mut Builder, level: Value) -> Values {
        self.emit(b, ImageAction::Size, None, Type::Tuple, &[level])
    }

    /// The results of `action`, whose operands after the texture are `operands`.
    fn emit(&self, b: &mut Builder, action: ImageAction, texel: Option<Type>, ty: Type, operands: &[Value]) -> Values {
        let op = ImageOp { shape: self.name.shape, texel, action, declared: self.declared };
        b.image(op, ty, &[&[self.handle], operands].concat())
    }

    /// The type in Vulkan of the components that the call returns.
    fn result_component(&self) -> Result<Scalar> {
        let scalar = self.call.result()?;
        self.call.require(is_component_width(scalar.bits()))?;
        Ok(component_scalar(scalar))
    }

    /// `texel` as the call's result: one component or four, and in newer modules whether it was resident.
    fn texel_as_result(&self, b: &mut Builder, texel: &[Value]) -> Result<Values> {
        const RESIDENCY: Scalar = Scalar::Int(8);
        let signedness = self.call.signedness();
        let held = Number::new(self.result_component()?, signedness);
        let wanted = Number::new(self.call.result()?, signedness);
        let count = self.call.results.iter().take_while(|&&result| result == wanted.scalar).count();
        let mut results: Values = texel.iter().take(count).map(|&x| convert(b, x, held, wanted)).collect();
        if self.call.results.get(count) == Some(&RESIDENCY) {
            results.push(b.append(Op::Residency, RESIDENCY.ty(), &[]));
        }
        Ok(results)
    }
}
