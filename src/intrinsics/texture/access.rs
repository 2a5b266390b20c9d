//! Reading, writing and updating single texels. Out of range, reads give zero and writes are dropped.

use super::{Texture, widened};
use crate::air::sampler_state;
use crate::error::Result;
use crate::intrinsics::atomic::{as_addition, combination};
use crate::ir::Signedness;
use crate::ir::{Atomic, Builder, Cast, Dimension, ImageAction, Level, ObjectKind, Type, Unary, Value, Values};
use crate::math::{Number, convert};
use smallvec::smallvec;

/// Clamps to the edge, takes the nearest texel of the nearest level, and allows every level.
const NEAREST_SAMPLER: u64 = 0x7BFF << 40 | 1 << 13 | 0b001_001_001;

struct Texel {
    /// With the layer last, as [`ImageAction::Size`] counts.
    position: Values,
    face: Option<Value>,
}

impl Texture<'_> {
    fn texel(&mut self, b: &mut Builder) -> Result<Texel> {
        self.skip_depth_format();
        let mut position = self.words(b, self.shape.size_axes(), false)?;
        let face = (self.shape.dimension == Dimension::Cube).then(|| self.word(b)).transpose()?;
        if self.shape.arrayed {
            position.push(self.word(b)?);
        }
        Ok(Texel { position, face })
    }

    fn level(&mut self, b: &mut Builder) -> Result<Value> {
        if self.shape.has_levels() && self.is_next(Type::is_int) { self.word(b) } else { Ok(b.u32(0)) }
    }

    fn is_in_range(&self, b: &mut Builder, texel: &Texel, level: Value) -> Value {
        let mut bounds: Vec<_> = texel.position.iter().copied().zip(self.size(b, level)).collect();
        bounds.extend(texel.face.map(|face| (face, b.u32(6))));
        if b.as_constant(level) != Some(0) {
            bounds.push((level, self.query(b, ImageAction::LevelCount, Type::I32, &[])));
        }
        bounds.into_iter().fold(b.bool(true), |so_far, (index, bound)| {
            let fits = b.ult(index, bound);
            b.and(so_far, fits)
        })
    }

    pub(super) fn read(&mut self, b: &mut Builder) -> Result<Values> {
        // Newer modules pass a sampler that means nothing, and an offset.
        let has_sampler = self.is_next(|ty| ty == Type::Pointer);
        self.next += usize::from(has_sampler);
        let mut texel = self.texel(b)?;
        if has_sampler && self.call.args.len() == self.next + 3 && self.shape.has_levels() {
            for (coordinate, offset) in texel.position.iter_mut().zip(self.words(b, self.shape.size_axes(), true)?) {
                *coordinate = b.add(*coordinate, offset);
            }
        }
        let (sample, level) = (self.shape.multisampled.then(|| self.word(b)).transpose()?, self.level(b)?);
        self.finish()?;

        let mut in_range = self.is_in_range(b, &texel, level);
        if let Some(sample) = sample {
            let count = self.query(b, ImageAction::SampleCount, Type::I32, &[]);
            let exists = b.ult(sample, count);
            in_range = b.and(in_range, exists);
        }
        let ty = widened(self.result_scalar()?).ty();
        let zeros = [b.constant(ty, 0); 4];
        let fetch = |b: &mut Builder| {
            let operands = [&texel.storage_position(b)[..], &[sample.unwrap_or(level)]].concat();
            self.apply(b, ImageAction::Read, Some(ty), Type::Tuple, &operands)
        };
        let nearest = sampler_state(NEAREST_SAMPLER)?;
        let read = |b: &mut Builder| {
            let Some(face) = texel.face else { return fetch(b) };
            // Vulkan fetches only from the cubes that are storage images.
            let is_storage = self.query(b, ImageAction::IsStorage, Type::Bool, &[]);
            let (fetched, is_sampled) = (b.if_else(is_storage, fetch, &zeros), b.not(is_storage));
            let sampler = b.allocate(ObjectKind::ConstexprSampler(nearest));
            b.if_else(is_sampled, |b| self.sample_cube_texel(b, sampler, &texel.position, [face, level], ty), &fetched)
        };
        let values = b.if_else(in_range, read, &zeros);
        self.results(b, &values)
    }

    fn sample_cube_texel(
        &self,
        b: &mut Builder,
        sampler: Value,
        position: &[Value],
        [face, level]: [Value; 2],
        ty: Type,
    ) -> Values {
        let float = |b: &mut Builder, x| b.cast(Cast::UnsignedToFloat, x, Type::F32);
        let size = self.size(b, level)[0];
        // In half texels from the face's centre, so that the face itself is `size` away.
        let [s, t] = [0, 1].map(|axis| {
            let doubled = b.shl(position[axis], 1);
            let centre = b.add(doubled, 1);
            let offset = b.sub(centre, size);
            b.cast(Cast::SignedToFloat, offset, Type::F32)
        });
        let far = float(b, size);
        let [minus_s, minus_t, minus_far] = [s, t, far].map(|x| b.unary(Unary::FNeg, x));
        let by_face = [
            [far, minus_far, s, s, s, minus_s],
            [minus_t, minus_t, far, minus_far, minus_t, minus_t],
            [minus_s, s, t, minus_t, far, minus_far],
        ];
        let mut operands: Values = smallvec![sampler];
        operands.extend(by_face.map(|choices| b.select_by_index(face, &choices)));
        operands.extend(position[2..].iter().chain([&level]).map(|&x| float(b, x)));
        let action = ImageAction::Sample { compare: false, level: Level::Explicit, offset: false, clamp: false };
        self.apply(b, action, Some(ty), Type::Tuple, &operands)
    }

    pub(super) fn write(&mut self, b: &mut Builder) -> Result<Values> {
        let texel = self.texel(b)?;
        let (scalar, signed) = (self.call.argument(self.next)?.scalar, self.call.is_signed());
        let colour = self.take(if self.is_depth { 1 } else { 4 }, |ty| (16..=32).contains(&ty.bits()))?;
        let level = self.level(b)?;
        self.finish()?;
        let (in_range, mut operands) = (self.is_in_range(b, &texel, level), texel.storage_position(b));
        operands.extend(colour.iter().cycle().take(4).map(|&x| {
            convert(
                b,
                x,
                Number::new(scalar, Signedness::from_signed(signed)),
                Number::new(widened(scalar), Signedness::from_signed(signed)),
            )
        }));
        b.if_then(in_range, |b| {
            _ = self.apply(b, ImageAction::Write, Some(widened(scalar).ty()), Type::Void, &operands)
        });
        Ok(Values::new())
    }

    /// `verb` is what stands between `atomic_` and `_explicit`. Of each vector, only the first component counts.
    pub(super) fn update(&mut self, b: &mut Builder, verb: &str) -> Result<Values> {
        let texel = self.texel(b)?;
        let expected_at = (verb == "compare_exchange_weak").then(|| self.one(Type::Pointer)).transpose()?;
        let mut values = Values::new();
        if verb != "load" {
            values.push(self.take(4, |ty| ty == Type::I32)?[0]);
        }
        values.extend(expected_at.map(|pointer| b.load(Type::I32, pointer)));
        let op = match verb {
            "load" => Atomic::Load,
            "store" | "exchange" => Atomic::Exchange,
            "compare_exchange_weak" => Atomic::CompareExchange,
            _ => {
                let name;
                (name, values[0]) = as_addition(b, verb.trim_start_matches("fetch_"), values[0]);
                Atomic::Combine(combination(name, Type::I32, self.call.is_signed()).ok_or_else(|| self.call.unknown())?)
            }
        };
        let zero = b.u32(0);
        let (in_range, operands) =
            (self.is_in_range(b, &texel, zero), [&texel.storage_position(b)[..], &values].concat());
        let old = b.if_else(
            in_range,
            |b| self.apply(b, ImageAction::Update(op), Some(Type::I32), Type::I32, &operands),
            &[zero],
        )[0];
        Ok(match expected_at {
            Some(pointer) => {
                b.store(pointer, old);
                smallvec![b.eq(old, values[1])]
            }
            None => [old, zero, zero, b.u32(1)].into_iter().take(self.call.results.len()).collect(),
        })
    }
}

impl Texel {
    /// The position with a cube's faces counted as layers.
    fn storage_position(&self, b: &mut Builder) -> Values {
        let Some(face) = self.face else { return self.position.clone() };
        let before = self.position.get(2).map(|&layer| b.mul(layer, 6));
        smallvec![self.position[0], self.position[1], before.map_or(face, |before| b.add(before, face))]
    }
}
