//! Sampling and gathering.

use super::{Texture, widened};
use crate::Stage;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Cast, Dimension, ImageAction, Level, Type, Value, Values};
use smallvec::smallvec;

impl Texture<'_> {
    /// The sampler and the position, normalized.
    fn sampler_and_position(&mut self, b: &mut Builder) -> Result<Values> {
        if !self.shape.has_levels() {
            return Err(self.call.unknown());
        }
        let mut operands: Values = smallvec![self.one(Type::Pointer)?];
        self.skip_depth_format();
        let position = self.floats(self.shape.axes())?;
        let (takes_pixels, base) = (self.query(b, ImageAction::TakesPixels, Type::Bool, &operands), b.u32(0));
        let size = self.size(b, base);
        for (axis, &coordinate) in position.iter().enumerate() {
            let extent = b.cast(Cast::UnsignedToFloat, size[axis.min(self.shape.size_axes() - 1)], Type::F32);
            let normalized = b.fdiv(coordinate, extent);
            operands.push(b.select(takes_pixels, normalized, coordinate));
        }
        Ok(operands)
    }

    fn layer_and_reference(&mut self, b: &mut Builder, operands: &mut Values, compare: bool) -> Result<()> {
        if self.shape.arrayed {
            let layer = self.word(b)?;
            operands.push(b.cast(Cast::UnsignedToFloat, layer, Type::F32));
        }
        if compare {
            operands.push(self.one(Type::F32)?);
        }
        Ok(())
    }

    /// The offset in texels; empty if it is zero.
    fn offset(&mut self, b: &mut Builder) -> Result<Values> {
        if self.shape.dimension == Dimension::Cube {
            return Ok(Values::new());
        }
        let (is_given, offset) = (self.one(Type::Bool)?, self.words(b, self.shape.axes(), true)?);
        let offset: Values = offset.into_iter().map(|x| b.select(is_given, x, 0)).collect();
        Ok(if offset.iter().all(|&x| b.as_constant(x) == Some(0)) { Values::new() } else { offset })
    }

    /// The least level, unless it is zero.
    fn clamp(&mut self, b: &Builder) -> Result<Option<Value>> {
        let least = self.is_next(Type::is_float).then(|| self.one(Type::F32)).transpose()?;
        Ok(least.filter(|&least| b.as_constant(least) != Some(0)))
    }

    pub(super) fn sample(
        &mut self,
        b: &mut Builder,
        compare: bool,
        has_gradients: bool,
        stage: Stage,
    ) -> Result<Values> {
        let mut operands = self.sampler_and_position(b)?;
        self.layer_and_reference(b, &mut operands, compare)?;
        let (level, offset, clamp) = if has_gradients {
            operands.extend(self.floats(self.shape.axes())?.into_iter().chain(self.floats(self.shape.axes())?));
            let clamp = self.clamp(b)?;
            (Level::Gradients, self.offset(b)?, clamp)
        } else {
            let (offset, is_explicit, amount) = (self.offset(b)?, self.one(Type::Bool)?, self.one(Type::F32)?);
            match (b.as_constant(is_explicit).ok_or_else(|| self.call.unknown())?, self.clamp(b)?) {
                (0, clamp) if stage == Stage::Fragment && b.as_constant(amount) == Some(0) => {
                    (Level::Implicit, offset, clamp)
                }
                (0, clamp) if stage == Stage::Fragment => {
                    operands.push(amount);
                    (Level::Bias, offset, clamp)
                }
                // Without derivatives the implicit level is 0, so a bias is the level itself.
                (_, clamp) => {
                    operands.push(clamp.map_or(amount, |least| b.fmax(amount, least)));
                    (Level::Explicit, offset, None)
                }
            }
        };
        self.finish()?;
        let action = ImageAction::Sample { compare, level, offset: !offset.is_empty(), clamp: clamp.is_some() };
        operands.extend(offset.into_iter().chain(clamp));
        self.filter(b, action, if compare { Type::F32 } else { Type::Tuple }, &operands, compare)
    }

    pub(super) fn gather(&mut self, b: &mut Builder, compare: bool) -> Result<Values> {
        let mut operands = self.sampler_and_position(b)?;
        self.layer_and_reference(b, &mut operands, compare)?;
        let offset = self.offset(b)?;
        let component = if self.is_depth { b.u32(0) } else { self.word(b)? };
        self.finish()?;
        if !matches!(self.shape.dimension, Dimension::Two | Dimension::Cube)
            || b.as_constant(component).is_none_or(|index| index > 3)
        {
            return Err(self.call.unknown());
        }
        let action = ImageAction::Gather { compare, offset: !offset.is_empty() };
        operands.extend((!compare).then_some(component).into_iter().chain(offset));
        self.filter(b, action, Type::Tuple, &operands, compare)
    }

    fn filter(
        &self,
        b: &mut Builder,
        action: ImageAction,
        ty: Type,
        operands: &[Value],
        compare: bool,
    ) -> Result<Values> {
        let texel = widened(self.result_scalar()?).ty();
        if compare && !(self.is_depth && texel == Type::F32 && self.shape.dimension != Dimension::Three) {
            return Err(self.call.unknown());
        }
        let texel = self.apply(b, action, Some(texel), ty, operands);
        self.results(b, &texel)
    }

    pub(super) fn chosen_level(&mut self, b: &mut Builder, verb: &str, stage: Stage) -> Result<Values> {
        if stage != Stage::Fragment {
            return Err(Cause::unsupported(format!("{} in a {stage} function", self.call.name)));
        }
        let operands = self.sampler_and_position(b)?;
        self.finish()?;
        let levels = self.apply(b, ImageAction::ChosenLevel, None, Type::Tuple, &operands);
        Ok(smallvec![levels[usize::from(verb.contains("unclamped"))]])
    }
}
