//! Fragment functions that run for each sample.
//!
//! In Metal the declarations decide that, whether or not the code uses them, and the inputs that are not per sample
//! stay those of the whole pixel. In Vulkan only uses count, and all inputs move to the sample.

use super::{Coverage, OnPort, Wrapper};
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::contract::SAMPLE_COUNT;
use crate::error::{Cause, Result};
use crate::ir::{Builder, Builtin, IoBinding, NumericType, Op, Port, Type, Unary, Value, Values};

const PARTIAL_MASK: &str = "it runs for each sample, so its [[sample_mask]] has only that sample's bit, and not the \
    pixel's whole coverage as in Metal; read the mask in a function that runs once for each pixel";

impl Wrapper<'_, '_> {
    /// Finds from the arguments' `slots` whether the function runs for each sample.
    pub(super) fn choose_shading_rate(&mut self, slots: &[Slot]) -> Result<()> {
        self.importer.context.samples.count = self.reserved(SAMPLE_COUNT)?;
        for slot in slots {
            let is_per_sample = match slot.kind() {
                "air.sample_id" => true,
                "air.fragment_input" | "air.barycentric_coord" => slot.has("air.sample"),
                "air.render_target" => self.is_multisampled(),
                _ => false,
            };
            if matches!(slot.kind(), "air.sample_mask_in" | "air.sample_mask") {
                self.note_coverage(slot)?;
            }
            if is_per_sample && self.is_enabled(slot)? {
                self.interface.sample_id = Some(self.importer.b.port(Port::builtin(Builtin::SampleId)));
            }
        }
        Ok(())
    }

    /// Vulkan has one mask, which is either of Metal's.
    fn note_coverage(&mut self, mask: &Slot) -> Result<()> {
        if mask.has("air.arg_unused") || !self.is_enabled(mask)? {
            return Ok(());
        }
        let coverage =
            if mask.has("air.post_depth_coverage") { Coverage::AfterDepthTest } else { Coverage::Rasterized };
        if *self.interface.coverage.get_or_insert(coverage) != coverage {
            return Err(Cause::unsupported("the sample mask both with and without post-depth coverage"));
        }
        self.interface.early_fragment_tests |= coverage == Coverage::AfterDepthTest;
        Ok(())
    }

    pub(super) fn is_multisampled(&self) -> bool {
        self.importer.options.multisampled || self.importer.context.samples.count.is_some_and(|count| count > 1)
    }

    /// Reads a built-in `port` in a function that runs for each sample.
    pub(super) fn read_at_sample_rate(&mut self, slot: &Slot, port: Port, ty: LlvmType) -> Result<Values> {
        let b = &mut self.importer.b;
        if port.binding == IoBinding::Builtin(Builtin::FragCoord) {
            let position = position_at_centre(b);
            return self.convert_input(slot, &position, NumericType::Float, ty);
        }
        if port.binding == IoBinding::Builtin(Builtin::SampleMask) {
            self.interface.warnings.push(OnPort { port: b.port(port), item: PARTIAL_MASK.into() });
        }
        self.read_port(slot, port, ty)
    }
}

/// The position of the pixel's centre, from that of the sample.
fn position_at_centre(b: &mut Builder) -> [Value; 4] {
    let mut position = [0, 1, 2, 3].map(|component| b.builtin(Builtin::FragCoord, component));
    let [_, _, depth, inverse_w] = position;
    for axis in 0..2 {
        let at_sample = position[axis];
        let edge = b.unary(Unary::Floor, at_sample);
        position[axis] = b.fadd(edge, 0.5);
        let distance = b.fsub(position[axis], at_sample);

        // Both are linear across the screen, so their slopes lead to the centre.
        for (moved, original) in position[2..].iter_mut().zip([depth, inverse_w]) {
            let slope = b.append(Op::Derivative(axis as u8), Type::F32, &[original]);
            let change = b.fmul(slope, distance);
            *moved = b.fadd(*moved, change);
        }
    }
    position
}
