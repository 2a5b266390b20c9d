//! `get_num_samples` and `get_sample_position`.
//!
//! Vulkan tells a shader neither the number of samples, nor where any but its own lies. So the number comes from a
//! constant, and the positions from the standard patterns, which are Metal's default ones too.

use super::fragment::require_fragment_stage;
use super::{Call, Context};
use crate::contract::SAMPLE_COUNT;
use crate::error::{Cause, Result};
use crate::ir::{Body, Builder, Builtin, IoBinding, ObjectKind, Op, Type, Value, Values};
use smallvec::smallvec;

/// Positions count in this part of a pixel.
const STEP: f32 = 1.0 / 16.0;
const MAX_COUNT: u32 = 16;

/// The x and y of each sample. The pattern of n samples starts at index n - 1.
#[rustfmt::skip]
const POSITIONS: [[u8; 2]; 2 * MAX_COUNT as usize - 1] = [
    [8, 8],
    [12, 12], [4, 4],
    [6, 2], [14, 6], [2, 10], [10, 14],
    [9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1],
    [9, 9], [7, 5], [5, 10], [12, 7], [3, 6], [10, 13], [13, 11], [11, 3],
    [6, 14], [8, 1], [4, 2], [2, 12], [0, 8], [15, 4], [14, 15], [1, 0],
];

/// What is known of the samples in a pixel, and what the code has asked about them.
#[derive(Default)]
pub struct Samples {
    /// The constant [`SAMPLE_COUNT`].
    pub count: Option<u32>,
    /// Whether the code depends on the count.
    pub uses_count: bool,
    /// Points to [`POSITIONS`] as floats, once the code needs them.
    positions: Option<Value>,
}

impl Samples {
    fn count(&mut self, b: &mut Builder) -> Result<Value> {
        self.uses_count = true;
        match self.count {
            None => Ok(b.emit(Op::SpecConstant { id: SAMPLE_COUNT, default: 1 }, Type::I32, &[])),
            Some(count) if count.is_power_of_two() && count <= MAX_COUNT => Ok(b.u32(count)),
            Some(count) => {
                let problem = format!("is {count}; make it the number of samples in a pixel: 1, 2, 4, 8 or 16");
                Err(Cause::BadConstant { id: SAMPLE_COUNT, problem })
            }
        }
    }

    fn positions(&mut self, b: &mut Builder) -> Value {
        *self.positions.get_or_insert_with(|| {
            let coordinates = POSITIONS.as_flattened().iter().map(|&steps| f32::from(steps) * STEP);
            b.allocate(ObjectKind::Table { bytes: coordinates.flat_map(f32::to_le_bytes).collect(), ready: true })
        })
    }
}

pub fn count(b: &mut Builder, call: &Call, context: &mut Context) -> Result<Values> {
    require_fragment_stage(call, context.stage)?;
    Ok(smallvec![context.samples.count(b)?])
}

pub fn position(b: &mut Builder, call: &Call, context: &mut Context) -> Result<Values> {
    require_fragment_stage(call, context.stage)?;
    let sample = call.word(b, 0)?;
    if is_own_sample(b, sample) {
        return Ok((0..2).map(|axis| b.builtin(Builtin::SamplePosition, axis)).collect());
    }

    let count = context.samples.count(b)?;
    let last = b.sub(count, 1);
    let within_pattern = b.umin(sample, last);
    let index = b.add(last, within_pattern);
    let table = context.samples.positions(b);
    let coordinate_size = u64::from(Type::F32.bytes());
    let x = b.offset(table, index, 2 * coordinate_size);
    let y = b.offset_by(x, coordinate_size);
    Ok(smallvec![b.load(Type::F32, x), b.load(Type::F32, y)])
}

fn is_own_sample(body: &Body, sample: Value) -> bool {
    matches!(body[sample].op, Op::Input(port, _) if body[port].binding == IoBinding::Builtin(Builtin::SampleId))
}
