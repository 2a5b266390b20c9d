//! Reading and writing single texels.
//!
//! Out of range, Metal's reads give zero and its writes are dropped, while Vulkan's are undefined. So each access
//! stands under a test of its position. Metal's zero has an alpha of one if the format has no alpha, which only the
//! driver knows: where a robustness feature makes it give just that, the read is left to it.

use super::{COMPONENTS, TextureCall, component_scalar, is_component_width};
use crate::error::Result;
use crate::ir::{Builder, Cast, Dimension, ImageAction, Level, ObjectKind, Signedness, Type, Unary, Value, Values};
use crate::math::{Number, convert};
use crate::{AddressMode, BorderColor, CompareFunction, Features, Filter, SamplerState};
use smallvec::smallvec;
use std::iter::zip;

const CUBE_FACES: u32 = 6;
/// The axes of a cube's face. The layer follows them.
const FACE_AXES: usize = 2;

/// Takes the nearest texel of the nearest level, and allows every level.
const NEAREST_SAMPLER: SamplerState = SamplerState {
    address: [AddressMode::ClampToEdge; 3],
    mag_filter: Filter::Nearest,
    min_filter: Filter::Nearest,
    mip_filter: Some(Filter::Nearest),
    pixel_coordinates: false,
    compare: Some(CompareFunction::Never),
    max_anisotropy: 1,
    min_lod: 0.0,
    // The largest `half`, which is Metal's default.
    max_lod: 65504.0,
    border: BorderColor::TransparentBlack,
    integer_border: false,
};

/// Where a texel lies within one level.
pub(super) struct Position {
    /// With the layer last, as [`ImageAction::Size`] counts.
    coordinates: Values,
    face: Option<Value>,
}

impl Position {
    /// The coordinates with a cube's faces counted as layers.
    pub(super) fn flattened(&self, b: &mut Builder) -> Values {
        let Some(face) = self.face else { return self.coordinates.clone() };
        let slice = match self.coordinates.get(FACE_AXES) {
            Some(&layer) => {
                let faces_before = b.mul(layer, CUBE_FACES);
                b.add(faces_before, face)
            }
            None => face,
        };
        smallvec![self.coordinates[0], self.coordinates[1], slice]
    }
}

/// The texel that a `read` asks for.
struct Fetch {
    position: Position,
    sample: Option<Value>,
    level: Value,
    /// The type of its components.
    component: Type,
}

impl TextureCall<'_> {
    pub(super) fn read(&mut self, b: &mut Builder, features: Features) -> Result<Values> {
        let fetch = self.read_fetch(b)?;
        let is_robust = self.name.shape.robustness_feature().is_some_and(|feature| features.contains(feature));
        if is_robust && fetch.position.face.is_none() {
            let texel = self.fetch(b, &fetch);
            return self.texel_as_result(b, &texel);
        }

        let mut is_in_range = self.is_in_range(b, &fetch.position, fetch.level);
        if let Some(sample) = fetch.sample {
            let count = self.query(b, ImageAction::SampleCount, Type::I32, &[]);
            let sample_exists = b.ult(sample, count);
            is_in_range = b.and(is_in_range, sample_exists);
        }
        let zeros = [b.constant(fetch.component, 0); COMPONENTS];
        let read_texel = |b: &mut Builder| match fetch.position.face {
            Some(face) => self.fetch_from_cube(b, &fetch, face, &zeros),
            None => self.fetch(b, &fetch),
        };
        let mut texel = b.if_else(is_in_range, read_texel, &zeros);
        if is_robust {
            texel = self.fetch_outside_cube(b, &fetch, is_in_range, &texel);
        }
        self.texel_as_result(b, &texel)
    }

    /// The operands are the position, the colour or the depth, and the level.
    pub(super) fn write(&mut self, b: &mut Builder) -> Result<Values> {
        let position = self.read_position(b)?;
        let count = if self.name.is_depth { 1 } else { COMPONENTS };
        let colour = self.operands.vector(count, |ty| is_component_width(ty.bits()))?;
        let level = self.read_level(b)?;
        self.operands.finish()?;

        let given = Number::new(colour.scalar, self.call.signedness());
        let held = Number::new(component_scalar(colour.scalar), given.signedness);
        let is_in_range = self.is_in_range(b, &position, level);
        let mut operands = position.flattened(b);
        for &component in colour.values.iter().cycle().take(COMPONENTS) {
            operands.push(convert(b, component, given, held));
        }
        b.if_then(is_in_range, |b| {
            self.emit(b, ImageAction::Write, Some(held.scalar.ty()), Type::Void, &operands);
        });
        Ok(Values::new())
    }

    /// The coordinates, a cube's face, and an array's layer.
    pub(super) fn read_position(&mut self, b: &mut Builder) -> Result<Position> {
        let shape = self.name.shape;
        self.skip_depth_format();
        let mut coordinates = self.operands.words(b, shape.size_axes(), Signedness::Unsigned)?;
        let face = if shape.dimension == Dimension::Cube { Some(self.operands.word(b)?) } else { None };
        if shape.arrayed {
            coordinates.push(self.operands.word(b)?);
        }
        Ok(Position { coordinates, face })
    }

    /// Moves `position` by the next operand.
    pub(super) fn read_texel_offset(&mut self, b: &mut Builder, position: &mut Position) -> Result<()> {
        let offset = self.operands.words(b, self.name.shape.size_axes(), Signedness::Signed)?;
        for (coordinate, offset) in zip(&mut position.coordinates, offset) {
            *coordinate = b.add(*coordinate, offset);
        }
        Ok(())
    }

    fn read_level(&mut self, b: &mut Builder) -> Result<Value> {
        let is_given = self.name.shape.has_levels() && self.operands.is_next(Type::is_int);
        if is_given { self.operands.word(b) } else { Ok(b.u32(0)) }
    }

    /// The position, and the sample or the level. Newer modules start with a sampler that means nothing, and may have
    /// an offset after the position.
    fn read_fetch(&mut self, b: &mut Builder) -> Result<Fetch> {
        /// The offset, the level and the access qualifier.
        const OPERANDS_FROM_OFFSET: usize = 3;
        let shape = self.name.shape;
        let has_sampler = self.operands.is_next(|ty| ty == Type::Pointer);
        if has_sampler {
            self.operands.skip();
        }
        let mut position = self.read_position(b)?;
        if has_sampler && shape.has_levels() && self.operands.remaining() == OPERANDS_FROM_OFFSET {
            self.read_texel_offset(b, &mut position)?;
        }
        let sample = if shape.multisampled { Some(self.operands.word(b)?) } else { None };
        let level = self.read_level(b)?;
        self.operands.finish()?;
        Ok(Fetch { position, sample, level, component: self.result_component()?.ty() })
    }

    pub(super) fn is_in_range(&self, b: &mut Builder, position: &Position, level: Value) -> Value {
        let mut indices = position.coordinates.clone();
        let mut counts = self.size(b, level);
        if let Some(face) = position.face {
            indices.push(face);
            counts.push(b.u32(CUBE_FACES));
        }
        if b.as_constant(level) != Some(0) {
            indices.push(level);
            counts.push(self.query(b, ImageAction::LevelCount, Type::I32, &[]));
        }
        let mut all_fit = b.bool(true);
        for (index, count) in zip(indices, counts) {
            let fits = b.ult(index, count);
            all_fit = b.and(all_fit, fits);
        }
        all_fit
    }

    fn fetch(&self, b: &mut Builder, fetch: &Fetch) -> Values {
        let mut operands = fetch.position.flattened(b);
        operands.push(fetch.sample.unwrap_or(fetch.level));
        self.emit(b, ImageAction::Read, Some(fetch.component), Type::Tuple, &operands)
    }

    /// Vulkan fetches only from the cubes that are storage images. The others are sampled at the texel's centre.
    fn fetch_from_cube(&self, b: &mut Builder, fetch: &Fetch, face: Value, zeros: &[Value]) -> Values {
        let is_storage = self.query(b, ImageAction::IsStorage, Type::Bool, &[]);
        let fetched = b.if_else(is_storage, |b| self.fetch(b, fetch), zeros);
        let is_sampled = b.not(is_storage);
        let sampler = b.allocate(ObjectKind::ConstexprSampler(NEAREST_SAMPLER));
        b.if_else(is_sampled, |b| self.sample_cube_texel(b, fetch, face, sampler), &fetched)
    }

    /// `texel`, or what the driver gives outside a storage image if the position is out of range. That position itself
    /// will not do, as a face past the last is one of the next layer.
    fn fetch_outside_cube(&self, b: &mut Builder, fetch: &Fetch, is_in_range: Value, texel: &[Value]) -> Values {
        let is_storage = self.query(b, ImageAction::IsStorage, Type::Bool, &[]);
        let is_outside = b.not(is_in_range);
        let is_wanted = b.and(is_storage, is_outside);
        let fetch_outside = |b: &mut Builder| {
            let zero = b.u32(0);
            let width = self.size(b, zero)[0];
            self.emit(b, ImageAction::Read, Some(fetch.component), Type::Tuple, &[width, zero, zero, zero])
        };
        b.if_else(is_wanted, fetch_outside, texel)
    }

    fn sample_cube_texel(&self, b: &mut Builder, fetch: &Fetch, face: Value, sampler: Value) -> Values {
        let coordinates = &fetch.position.coordinates;
        let size = self.size(b, fetch.level)[0];
        let mut operands: Values = smallvec![sampler];
        operands.extend(direction_to_texel(b, coordinates, face, size));
        if let Some(&layer) = coordinates.get(FACE_AXES) {
            operands.push(b.cast(Cast::UnsignedToFloat, layer, Type::F32));
        }
        operands.push(b.cast(Cast::UnsignedToFloat, fetch.level, Type::F32));
        let action = ImageAction::Sample { compare: false, level: Level::Explicit, offset: false, clamp: false };
        self.emit(b, action, Some(fetch.component), Type::Tuple, &operands)
    }
}

/// The vector from a cube's centre to that of a texel, by Vulkan's table of faces read backward. It counts half
/// texels, so that each face is `size` away.
fn direction_to_texel(b: &mut Builder, coordinates: &[Value], face: Value, size: Value) -> [Value; 3] {
    let s = from_face_centre(b, coordinates[0], size);
    let t = from_face_centre(b, coordinates[1], size);
    let major = b.cast(Cast::UnsignedToFloat, size, Type::F32);
    let minus_s = b.unary(Unary::FNeg, s);
    let minus_t = b.unary(Unary::FNeg, t);
    let minus_major = b.unary(Unary::FNeg, major);
    // The faces are +x, -x, +y, -y, +z and -z.
    let x = b.select_by_index(face, &[major, minus_major, s, s, s, minus_s]);
    let y = b.select_by_index(face, &[minus_t, minus_t, major, minus_major, minus_t, minus_t]);
    let z = b.select_by_index(face, &[minus_s, s, t, minus_t, major, minus_major]);
    [x, y, z]
}

/// `2 * coordinate + 1 - size`, as a float.
fn from_face_centre(b: &mut Builder, coordinate: Value, size: Value) -> Value {
    let edge = b.shl(coordinate, 1);
    let centre = b.add(edge, 1);
    let distance = b.sub(centre, size);
    b.cast(Cast::SignedToFloat, distance, Type::F32)
}
