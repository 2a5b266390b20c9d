//! Sampling and gathering.
//!
//! The operands start with the sampler, the position, the layer and the depth to compare with. Each form goes on with
//! its own choice of an offset, a level and a least level.

use super::{COMPONENTS, TextureCall};
use crate::Stage;
use crate::error::Result;
use crate::intrinsics::fragment::require_fragment_stage;
use crate::ir::{Builder, Cast, Dimension, ImageAction, Level, Signedness, Type, Value, Values};
use smallvec::smallvec;

/// How a sample chooses its level, and what else follows its position.
struct SampleOptions {
    level: Level,
    /// The bias, the level or the gradients.
    level_operands: Values,
    /// In texels; empty if it is zero.
    offset: Values,
    min_level: Option<Value>,
}

impl TextureCall<'_> {
    pub(super) fn sample(&mut self, b: &mut Builder, stage: Stage) -> Result<Values> {
        let mut operands = self.read_sampler_and_position()?;
        self.read_layer_and_reference(b, &mut operands)?;
        let options =
            if self.name.has_gradients { self.read_gradient_options(b)? } else { self.read_level_options(b, stage)? };
        self.operands.finish()?;

        let compare = self.name.compares();
        let action = ImageAction::Sample {
            compare,
            level: options.level,
            offset: !options.offset.is_empty(),
            clamp: options.min_level.is_some(),
        };
        operands.extend(options.level_operands);
        operands.extend(options.offset);
        operands.extend(options.min_level);
        self.emit_filtered(b, action, if compare { Type::F32 } else { Type::Tuple }, &operands)
    }

    pub(super) fn gather(&mut self, b: &mut Builder) -> Result<Values> {
        let mut operands = self.read_sampler_and_position()?;
        self.read_layer_and_reference(b, &mut operands)?;
        let offset = self.read_offset(b)?;
        let component = if self.name.is_depth { b.u32(0) } else { self.operands.word(b)? };
        self.operands.finish()?;
        self.call.require(matches!(self.name.shape.dimension, Dimension::Two | Dimension::Cube))?;
        self.call.require(b.as_constant(component).is_some_and(|index| index < COMPONENTS as u64))?;

        let compare = self.name.compares();
        let action = ImageAction::Gather { compare, offset: !offset.is_empty() };
        if !compare {
            operands.push(component);
        }
        operands.extend(offset);
        self.emit_filtered(b, action, Type::Tuple, &operands)
    }

    /// The level that a sample at this position would use.
    pub(super) fn calculate_level(&mut self, b: &mut Builder, stage: Stage) -> Result<Values> {
        const CLAMPED: usize = 0;
        const UNCLAMPED: usize = 1;
        require_fragment_stage(self.call, stage)?;
        let operands = self.read_sampler_and_position()?;
        self.operands.finish()?;
        let levels = self.emit(b, ImageAction::ChosenLevel, None, Type::Tuple, &operands);
        let wanted = if self.name.verb == "calculate_unclamped_lod" { UNCLAMPED } else { CLAMPED };
        Ok(smallvec![levels[wanted]])
    }

    fn read_sampler_and_position(&mut self) -> Result<Values> {
        let shape = self.name.shape;
        self.call.require(shape.has_levels())?;
        let sampler = self.operands.scalar(Type::Pointer)?;
        self.skip_depth_format();
        let position = self.operands.floats(shape.axes())?;
        let mut operands: Values = smallvec![sampler];
        operands.extend_from_slice(position);
        Ok(operands)
    }

    fn read_layer_and_reference(&mut self, b: &mut Builder, operands: &mut Values) -> Result<()> {
        if self.name.shape.arrayed {
            let layer = self.operands.word(b)?;
            operands.push(b.cast(Cast::UnsignedToFloat, layer, Type::F32));
        }
        if self.name.compares() {
            operands.push(self.operands.scalar(Type::F32)?);
        }
        Ok(())
    }

    /// The gradients along x and y, the least level, and the offset.
    fn read_gradient_options(&mut self, b: &mut Builder) -> Result<SampleOptions> {
        let axes = self.name.shape.axes();
        let mut gradients = Values::from_slice(self.operands.floats(axes)?);
        gradients.extend_from_slice(self.operands.floats(axes)?);
        let min_level = self.read_min_level(b)?;
        let offset = self.read_offset(b)?;
        Ok(SampleOptions { level: Level::Gradients, level_operands: gradients, offset, min_level })
    }

    /// The offset, whether the next operand is a level or a bias, that operand, and the least level.
    fn read_level_options(&mut self, b: &mut Builder, stage: Stage) -> Result<SampleOptions> {
        let offset = self.read_offset(b)?;
        let is_level = self.operands.scalar(Type::Bool)?;
        let amount = self.operands.scalar(Type::F32)?;
        let min_level = self.read_min_level(b)?;
        let Some(is_level) = b.as_constant(is_level) else { return Err(self.call.unknown()) };

        // Without derivatives the implicit level is 0, so a bias is the level itself.
        if is_level != 0 || stage != Stage::Fragment {
            let level = match min_level {
                Some(min_level) => b.fmax(amount, min_level),
                None => amount,
            };
            return Ok(SampleOptions {
                level: Level::Explicit,
                level_operands: smallvec![level],
                offset,
                min_level: None,
            });
        }
        Ok(match b.as_constant(amount) {
            Some(0) => SampleOptions { level: Level::Implicit, level_operands: Values::new(), offset, min_level },
            _ => SampleOptions { level: Level::Bias, level_operands: smallvec![amount], offset, min_level },
        })
    }

    /// Whether there is an offset, and the offset. The result is empty if that is zero.
    fn read_offset(&mut self, b: &mut Builder) -> Result<Values> {
        let shape = self.name.shape;
        if shape.dimension == Dimension::Cube {
            return Ok(Values::new());
        }
        let is_given = self.operands.scalar(Type::Bool)?;
        let given = self.operands.words(b, shape.axes(), Signedness::Signed)?;
        let offset: Values = given.into_iter().map(|x| b.select(is_given, x, 0)).collect();
        let is_zero = offset.iter().all(|&x| b.as_constant(x) == Some(0));
        Ok(if is_zero { Values::new() } else { offset })
    }

    /// The least level, unless it is missing or zero.
    fn read_min_level(&mut self, b: &Builder) -> Result<Option<Value>> {
        if !self.operands.is_next(Type::is_float) {
            return Ok(None);
        }
        let min_level = self.operands.scalar(Type::F32)?;
        Ok(if b.as_constant(min_level) == Some(0) { None } else { Some(min_level) })
    }

    /// Emits a sample or a gather whose result has the type `ty`.
    fn emit_filtered(&self, b: &mut Builder, action: ImageAction, ty: Type, operands: &[Value]) -> Result<Values> {
        let component = self.result_component()?.ty();
        if self.name.compares() {
            let is_volume = self.name.shape.dimension == Dimension::Three;
            self.call.require(self.name.is_depth && component == Type::F32 && !is_volume)?;
        }
        let texel = self.emit(b, action, Some(component), ty, operands);
        self.texel_as_result(b, &texel)
    }
}
