//! Textures, and the operations on them.

use super::{Atomic, Builder, NumericType, Op, Type, Value, Values};
use crate::Feature;
use smallvec::{SmallVec, smallvec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    One,
    Two,
    Three,
    Cube,
    Buffer,
    /// The colour attachment at the fragment's own position.
    Attachment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub dimension: Dimension,
    pub arrayed: bool,
    pub multisampled: bool,
}

impl Shape {
    /// The axes of a position, without the layer.
    pub fn axes(self) -> usize {
        match self.dimension {
            Dimension::One | Dimension::Buffer => 1,
            Dimension::Two | Dimension::Attachment => 2,
            Dimension::Three | Dimension::Cube => 3,
        }
    }

    /// The axes of a size, without the number of layers.
    pub fn size_axes(self) -> usize {
        if self.dimension == Dimension::Cube { 2 } else { self.axes() }
    }

    pub fn has_levels(self) -> bool {
        !self.multisampled && !matches!(self.dimension, Dimension::Buffer | Dimension::Attachment)
    }

    /// The feature that makes a read out of range give what Metal's gives.
    pub fn robustness_feature(self) -> Option<Feature> {
        match self.dimension {
            Dimension::One | Dimension::Two | Dimension::Three | Dimension::Cube => Some(Feature::RobustImages),
            Dimension::Buffer => Some(Feature::RobustBuffers),
            Dimension::Attachment => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureType {
    pub shape: Shape,
    pub texel: NumericType,
    /// Declared `write` or `read_write`.
    pub storage: bool,
}

/// The first operand is the texture; the second is the sampler, for actions that take one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageOp {
    pub shape: Shape,
    /// `F32` or `I32`, for actions that touch texels.
    pub texel: Option<Type>,
    pub action: ImageAction,
    /// The type of the texture, where that is known before its object is. One from an argument buffer needs it.
    pub declared: Option<TextureType>,
}

/// A position ends with the layer, if there is one. Texels are `Tuple`s of four `F32` or `I32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageAction {
    /// `(.., position, [reference], level operands, [offset], [least level])`. A comparison gives one `F32`.
    Sample {
        compare: bool,
        level: Level,
        offset: bool,
        clamp: bool,
    },
    /// `(.., position, component or reference, [offset])`
    Gather {
        compare: bool,
        offset: bool,
    },
    /// `(.., position)`: the clamped and the unclamped level that sampling would use.
    ChosenLevel,
    /// `(texture, position, level or sample)`. A cube's third axis is six times the layer plus the face.
    Read,
    /// `(texture, position, texel)`
    Write,
    /// `(texture, position, operands..)`
    Update(Atomic),
    /// `(texture, level)`: a `Tuple` of the extents and then the number of layers.
    Size,
    LevelCount,
    SampleCount,
    /// Whether the texture is a storage image. It is a constant once the texture is known.
    IsStorage,
    /// Whether the texture is not nil. Every action on one that is gives zeros, and changes nothing.
    IsBound,
}

/// How the level of detail is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Level {
    Implicit,
    Bias,
    Explicit,
    Gradients,
}

impl ImageAction {
    pub fn takes_sampler(self) -> bool {
        matches!(self, Self::Sample { .. } | Self::Gather { .. } | Self::ChosenLevel)
    }

    /// Whether it compares its position with those of the other threads in its quad.
    pub fn has_derivatives(self) -> bool {
        matches!(self, Self::Sample { level: Level::Implicit | Level::Bias, .. } | Self::ChosenLevel)
    }

    /// Whether it compares depths with a reference.
    pub fn compares(self) -> bool {
        matches!(self, Self::Sample { compare: true, .. } | Self::Gather { compare: true, .. })
    }

    pub fn writes(self) -> bool {
        match self {
            Self::Write | Self::Update(_) => true,
            Self::Sample { .. }
            | Self::Gather { .. }
            | Self::ChosenLevel
            | Self::Read
            | Self::Size
            | Self::LevelCount
            | Self::SampleCount
            | Self::IsStorage
            | Self::IsBound => false,
        }
    }
}

impl ImageOp {
    pub const fn new(shape: Shape, texel: Option<Type>, action: ImageAction) -> Self {
        Self { shape, texel, action, declared: None }
    }

    /// Whether Vulkan allows this on a texture of type `ty`.
    pub fn suits(self, ty: TextureType) -> bool {
        let reads_cube = self.action == ImageAction::Read && self.shape.dimension == Dimension::Cube;
        let access_fits = if ty.storage { !self.action.takes_sampler() } else { !self.action.writes() && !reads_cube };
        access_fits && ty.shape == self.shape && self.texel.is_none_or(|texel| texel == ty.texel.ty())
    }

    /// The members of a result of type `ty`, or that type alone if it is not a `Tuple`.
    pub fn result_types(self, ty: Type) -> SmallVec<[Type; 4]> {
        match self.action {
            _ if ty != Type::Tuple => smallvec![ty],
            ImageAction::Size => smallvec![Type::I32; self.shape.size_axes() + usize::from(self.shape.arrayed)],
            ImageAction::ChosenLevel => smallvec![Type::F32; 2],
            _ => smallvec![self.texel.unwrap_or(Type::F32); 4],
        }
    }
}

impl Builder {
    /// Each member of `tuple`, given their `types`.
    pub fn extract_all(&mut self, tuple: Value, types: &[Type]) -> Values {
        let mut members = Values::new();
        for (&ty, index) in types.iter().zip(0..) {
            members.push(self.emit(Op::Extract(index), ty, &[tuple]));
        }
        members
    }

    /// Appends `op`, whose result has the type `ty`, and gives that result or its members.
    pub fn image(&mut self, op: ImageOp, ty: Type, args: &[Value]) -> Values {
        let result = self.append(Op::Image(op), ty, args);
        match ty {
            Type::Void => Values::new(),
            Type::Tuple => self.extract_all(result, &op.result_types(ty)),
            _ => smallvec![result],
        }
    }

    /// The extents of one `level` of `texture`, and then the number of layers.
    pub fn image_size(&mut self, shape: Shape, texture: Value, level: Value) -> Values {
        self.image(ImageOp::new(shape, None, ImageAction::Size), Type::Tuple, &[texture, level])
    }

    /// A `Tuple` that exists only until its `Extract`s have folded.
    pub fn make_tuple(&mut self, members: &[Value]) -> Value {
        self.append(Op::MakeTuple, Type::Tuple, members)
    }
}
