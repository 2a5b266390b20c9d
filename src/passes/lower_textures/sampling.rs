//! An operation that takes a sampler, with its operands by name, so that it can be changed and appended again.

use crate::SamplerState;
use crate::error::Result;
use crate::ir::{Body, Builder, Cast, ImageAction, ImageOp, Level, ObjectKind, Shape, Type, Value, Values};
use smallvec::smallvec;

/// What is asked of the sampler.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Sample(Level),
    /// With the index of the component, unless it compares.
    Gather(Option<Value>),
    ChosenLevel,
}

#[derive(Clone)]
pub struct Sampling {
    pub kind: Kind,
    pub shape: Shape,
    pub texel: Option<Type>,
    pub texture: Value,
    pub sampler: Value,
    /// That of a `constexpr` sampler.
    pub state: Option<SamplerState>,
    pub position: Values,
    pub layer: Option<Value>,
    /// The depth to compare with.
    pub reference: Option<Value>,
    /// The bias, the level or the gradients.
    pub level_operands: Values,
    /// In texels; empty if there is none.
    pub offset: Values,
    pub min_level: Option<Value>,
}

impl Sampling {
    /// `op` defines `value`, and has the operands that [`ImageAction`] lists.
    pub fn read(body: &Body, op: ImageOp, value: Value) -> Result<Self> {
        let axes = op.shape.axes();
        let args = &body[value].args;
        let sampler = args[1];
        let state = match body[body.handle_object(sampler)?].kind {
            ObjectKind::ConstexprSampler(state) => Some(state),
            _ => None,
        };
        let mut rest = args[2..].iter().copied();
        let position = rest.by_ref().take(axes).collect();
        let layer = if op.shape.arrayed { rest.next() } else { None };
        let reference = if op.action.compares() { rest.next() } else { None };
        let (kind, has_offset) = match op.action {
            ImageAction::Sample { level, offset, .. } => (Kind::Sample(level), offset),
            ImageAction::Gather { compare: true, offset } => (Kind::Gather(None), offset),
            ImageAction::Gather { compare: false, offset } => (Kind::Gather(rest.next()), offset),
            _ => (Kind::ChosenLevel, false),
        };
        let level_operand_count = match kind {
            Kind::Sample(Level::Bias | Level::Explicit) => 1,
            Kind::Sample(Level::Gradients) => 2 * axes,
            Kind::Sample(Level::Implicit) | Kind::Gather(_) | Kind::ChosenLevel => 0,
        };
        Ok(Self {
            kind,
            shape: op.shape,
            texel: op.texel,
            texture: args[0],
            sampler,
            state,
            position,
            layer,
            reference,
            level_operands: rest.by_ref().take(level_operand_count).collect(),
            offset: rest.by_ref().take(if has_offset { axes } else { 0 }).collect(),
            min_level: rest.next(),
        })
    }

    /// Appends the operation, and gives its results.
    pub fn append(&self, b: &mut Builder) -> Values {
        let compare = self.reference.is_some();
        let offset = !self.offset.is_empty();
        let mut args: Values = smallvec![self.texture, self.sampler];
        args.extend_from_slice(&self.position);
        args.extend(self.layer);
        args.extend(self.reference);
        let action = match self.kind {
            Kind::Sample(level) => ImageAction::Sample { compare, level, offset, clamp: self.min_level.is_some() },
            Kind::Gather(component) => {
                args.extend(component);
                ImageAction::Gather { compare, offset }
            }
            Kind::ChosenLevel => ImageAction::ChosenLevel,
        };
        args.extend_from_slice(&self.level_operands);
        args.extend_from_slice(&self.offset);
        args.extend(self.min_level);
        let ty = if compare && matches!(self.kind, Kind::Sample(_)) { Type::F32 } else { Type::Tuple };
        b.image(ImageOp::new(self.shape, self.texel, action), ty, &args)
    }

    /// Makes it a sample of `level`, which is a float.
    pub fn set_level(&mut self, level: Value) {
        self.kind = Kind::Sample(Level::Explicit);
        self.level_operands = smallvec![level];
        self.min_level = None;
    }

    pub fn has_varying_offset(&self, body: &Body) -> bool {
        self.offset.iter().any(|&offset| body.as_constant(offset).is_none())
    }

    /// Adds the offset to a position that is in pixels.
    pub fn add_offset_to_pixels(&mut self, b: &mut Builder) {
        for (coordinate, offset) in self.position.iter_mut().zip(self.offset.drain(..)) {
            let offset = b.cast(Cast::SignedToFloat, offset, Type::F32);
            *coordinate = b.fadd(*coordinate, offset);
        }
    }

    /// The number of the texture's last level, as a float.
    pub fn last_level(&self, b: &mut Builder) -> Value {
        let op = ImageOp::new(self.shape, None, ImageAction::LevelCount);
        let count = b.image(op, Type::I32, &[self.texture])[0];
        let count = b.cast(Cast::UnsignedToFloat, count, Type::F32);
        b.fsub(count, 1.0)
    }

    /// The texels of `level` along each axis of the position, as floats.
    pub fn extents(&self, b: &mut Builder, level: Value) -> Values {
        let size = b.image_size(self.shape, self.texture, level);
        // A cube has three axes, and two extents.
        let last = self.shape.size_axes() - 1;
        (0..self.shape.axes()).map(|axis| b.cast(Cast::UnsignedToFloat, size[axis.min(last)], Type::F32)).collect()
    }
}
