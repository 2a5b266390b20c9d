//! From Metal's tessellation factors to Vulkan's levels.
//!
//! Both number the edges alike. Vulkan has no scale, no limit below the device's and no partition into powers of two,
//! so those are computed here.

use crate::contract::{FACTOR_SCALE_ENABLED, FACTOR_STEP_FUNCTION, MAX_TESSELLATION_FACTOR};
use crate::error::{Cause, Result};
use crate::ir::{Binary, Builder, Builtin, Compare, Type, Value, Values};
use crate::layout::ImplicitBuffer;
use crate::math::widen;
use crate::stage::Wrapper;
use crate::stage::outputs::builtin_output;
use crate::{PartitionMode, PatchType};
use std::ops::RangeInclusive;

const DEFAULT_MAX_FACTOR: u32 = 16;
/// What Metal allows, and every Vulkan device has.
const MAX_FACTOR: u32 = 64;
/// Where the instance stride lies in [`ImplicitBuffer::FactorState`], after the scale.
const INSTANCE_STRIDE_OFFSET: u64 = 4;

/// Which patch of which instance.
pub struct Position {
    pub patch: Value,
    pub instance: Value,
}

/// `MTLTessellationFactorStepFunction`
#[derive(Clone, Copy)]
enum FactorStep {
    Constant,
    PerPatch,
    PerInstance,
    PerPatchAndPerInstance,
}

/// How many factors of a patch are for its edges, and how many there are in all. Those for its inside come last.
struct Counts {
    edges: usize,
    all: u32,
}

impl Wrapper<'_, '_> {
    pub(super) fn write_levels(&mut self, patch_type: PatchType, mode: PartitionMode, at: Position) -> Result<()> {
        let counts = match patch_type {
            PatchType::Triangle => Counts { edges: 3, all: 4 },
            PatchType::Quad => Counts { edges: 4, all: 6 },
        };
        let range = self.factor_range(mode)?;
        let factors = self.load_factors(counts.all, at)?;
        let scale = self.factor_scale()?;

        // The comparisons are false for NaN.
        let b = &mut self.importer.b;
        let zero = b.float(Type::F32, 0.0);
        let mut is_drawn = b.compare(Compare::FLt, zero, scale);
        for &edge in &factors[..counts.edges] {
            let is_positive = b.compare(Compare::FLt, zero, edge);
            is_drawn = b.and(is_drawn, is_positive);
        }
        let mut levels = Values::new();
        for factor in factors {
            let scaled = b.fmul(factor, scale);
            let level = level_of(b, scaled, &range, mode);
            levels.push(b.select(is_drawn, level, zero));
        }
        let (outer, inner) = levels.split_at(counts.edges);
        self.write_level_array(Builtin::TessLevelOuter, outer);
        self.write_level_array(Builtin::TessLevelInner, inner);
        Ok(())
    }

    /// What the partition `mode` clamps each factor to.
    fn factor_range(&self, mode: PartitionMode) -> Result<RangeInclusive<u32>> {
        let max = self.reserved(MAX_TESSELLATION_FACTOR)?.unwrap_or(DEFAULT_MAX_FACTOR);
        match mode {
            _ if !(1..=MAX_FACTOR).contains(&max) => {}
            PartitionMode::Pow2 if max.is_power_of_two() => return Ok(1..=max),
            PartitionMode::Integer => return Ok(1..=max),
            PartitionMode::FractionalOdd if max.is_multiple_of(2) => return Ok(1..=max - 1),
            PartitionMode::FractionalEven if max.is_multiple_of(2) => return Ok(2..=max),
            _ => {}
        }
        let problem = format!(
            "is {max}; make it from 1 to {MAX_FACTOR}, a power of two for the partition mode pow2, \
             and even for the fractional ones"
        );
        Err(Cause::BadConstant { id: MAX_TESSELLATION_FACTOR, problem })
    }

    /// The `count` factors of a patch, as floats.
    fn load_factors(&mut self, count: u32, at: Position) -> Result<Values> {
        use FactorStep::{Constant, PerInstance, PerPatch, PerPatchAndPerInstance};
        let steps = [Constant, PerPatch, PerInstance, PerPatchAndPerInstance];
        let step = self.reserved_choice(FACTOR_STEP_FUNCTION, &steps, "MTLTessellationFactorStepFunction")?;
        let half_size = u64::from(Type::F16.bytes());
        let mut first = self.implicit_buffer(ImplicitBuffer::TessellationFactors);
        if matches!(step, PerPatch | PerPatchAndPerInstance) {
            first = self.importer.b.offset(first, at.patch, u64::from(count) * half_size);
        }
        if matches!(step, PerInstance | PerPatchAndPerInstance) {
            let state = self.implicit_buffer(ImplicitBuffer::FactorState);
            let b = &mut self.importer.b;
            let stride = b.offset_by(state, INSTANCE_STRIDE_OFFSET);
            let stride = b.load(Type::I32, stride);
            let bytes = b.mul(at.instance, stride);
            first = b.offset(first, bytes, 1);
        }

        let b = &mut self.importer.b;
        let mut factors = Values::new();
        for index in 0..u64::from(count) {
            let pointer = b.offset_by(first, index * half_size);
            let half = b.load(Type::F16, pointer);
            factors.push(widen(b, half));
        }
        Ok(factors)
    }

    fn factor_scale(&mut self) -> Result<Value> {
        if !self.reserved_flag(FACTOR_SCALE_ENABLED)? {
            return Ok(self.importer.b.float(Type::F32, 1.0));
        }
        let state = self.implicit_buffer(ImplicitBuffer::FactorState);
        Ok(self.importer.b.load(Type::F32, state))
    }

    /// Vulkan's arrays have the lengths for quads, and a triangle ignores the last of each.
    fn write_level_array(&mut self, builtin: Builtin, levels: &[Value]) {
        let mut port = builtin_output(builtin);
        port.qualifiers.per_patch = true;
        let mut levels = Values::from_slice(levels);
        levels.resize(port.components as usize, levels[0]);
        self.write_port(port, &levels);
    }
}

/// NaN gives the least level.
fn level_of(b: &mut Builder, factor: Value, range: &RangeInclusive<u32>, mode: PartitionMode) -> Value {
    const FRACTION_MASK: u32 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;
    let at_least = b.binary(Binary::FMax, factor, f64::from(*range.start()));
    let level = b.binary(Binary::FMin, at_least, f64::from(*range.end()));
    if mode != PartitionMode::Pow2 {
        return level;
    }
    // Any bit of the fraction carries into the exponent.
    let bits = b.bitcast(level, Type::I32);
    let carried = b.add(bits, FRACTION_MASK);
    let power = b.and(carried, !FRACTION_MASK);
    b.bitcast(power, Type::F32)
}
