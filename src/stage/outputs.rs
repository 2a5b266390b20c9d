//! What vertex and fragment functions return.

use super::locations::Locations;
use super::{DepthChange, Wrapper, mistyped, stated, unknown_slot};
use crate::Stage;
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::contract::{COLOR_COMPONENT_BITS, COLOR_COUNT};
use crate::error::{Cause, Result};
use crate::ir::{Builtin, IoBinding, NumericType, Port, Type, Unary, Value, Values};
use crate::math::float::common::saturate;
use crate::math::saturate_to_bits;

pub const MAX_CLIP_DISTANCES: u32 = 8;

/// The built-in that an output of a vertex or mesh function stands for.
pub fn geometry_builtin(kind: &str) -> Option<Builtin> {
    Some(match kind {
        "air.position" => Builtin::Position,
        "air.point_size" => Builtin::PointSize,
        "air.clip_distance" => Builtin::ClipDistance,
        "air.render_target_array_index" => Builtin::Layer,
        "air.viewport_array_index" => Builtin::ViewportIndex,
        _ => return None,
    })
}

pub fn builtin_output(builtin: Builtin) -> Port {
    Port { is_output: true, ..Port::builtin(builtin) }
}

/// One output within a function's result.
pub struct ResultPart {
    pub ty: LlvmType,
    first_scalar: usize,
}

impl Wrapper<'_, '_> {
    /// `values` are the scalars of the function's result, whose type is `result`.
    pub(super) fn write_outputs(&mut self, slots: &[Slot], result: LlvmType, values: &[Value]) -> Result<()> {
        let mut locations = self.plan_locations(slots.iter(), "air.vertex_output")?;
        // Metal may have them in several outputs, and Vulkan has one array.
        let mut clip_distances = Values::new();
        let mut has_point_size = false;
        for (slot, index) in slots.iter().zip(0..) {
            let Some(part) = self.result_part(result, index) else {
                return Err(Cause::malformed("the metadata describes an output that does not exist"));
            };
            // A tessellator makes only triangles.
            let is_ignored = self.stage == Stage::TessellationEvaluation && slot.kind() == "air.point_size";
            if is_ignored || !self.is_enabled(slot)? {
                continue;
            }
            let port = self.output_port(slot, part.ty, &mut locations)?;
            let mut components = self.convert_output(slot, &values[part.first_scalar..], part.ty, port.numeric_type)?;
            if port.binding == IoBinding::Builtin(Builtin::ClipDistance) {
                clip_distances.extend(components);
                continue;
            }
            if components.len() != port.components as usize {
                return Err(mistyped(slot));
            }
            if port.binding == IoBinding::Builtin(Builtin::Position) && self.importer.options.flip_y {
                let y = &mut components[1];
                *y = self.importer.b.unary(Unary::FNeg, *y);
            }
            // Vulkan leaves a depth outside 0 to 1 undefined.
            if port.binding == IoBinding::Builtin(Builtin::FragDepth) {
                components[0] = saturate(&mut self.importer.b, components[0]);
            }
            if let IoBinding::Location { location, .. } = port.binding
                && self.stage == Stage::Fragment
                && port.numeric_type != NumericType::Float
            {
                self.saturate_color(location, port.numeric_type, &mut components)?;
            }
            if port.binding == IoBinding::Builtin(Builtin::Layer) && !self.writes_layer(components[0])? {
                continue;
            }
            has_point_size |= port.binding == IoBinding::Builtin(Builtin::PointSize);
            self.write_port(port, &components);
        }

        self.write_clip_distances(&clip_distances)?;
        // Vulkan leaves the size of a point undefined unless it is written.
        if self.stage == Stage::Vertex && !has_point_size {
            let one = self.importer.b.float(Type::F32, 1.0);
            self.write_port(builtin_output(Builtin::PointSize), &[one]);
        }
        Ok(())
    }

    /// Output number `index`. A function with one output returns it bare, not in a struct.
    pub(super) fn result_part(&self, result: LlvmType, index: u64) -> Option<ResultPart> {
        if let LlvmType::Aggregate(_) = result {
            let member = self.importer.module.types.member(result, index)?;
            return Some(ResultPart { ty: member.ty, first_scalar: member.first_scalar as usize });
        }
        (index == 0).then_some(ResultPart { ty: result, first_scalar: 0 })
    }

    /// Vulkan leaves undefined an integer that the attachment's format cannot hold.
    fn saturate_color(&mut self, index: u32, numeric: NumericType, components: &mut [Value]) -> Result<()> {
        self.interface.integer_colors.push(index);
        let constants = &self.importer.options.constants;
        let Some(widths) = stated::component_bits(constants, COLOR_COMPONENT_BITS + index)? else {
            return Ok(());
        };
        for (component, bits) in components.iter_mut().zip(widths) {
            *component = saturate_to_bits(&mut self.importer.b, *component, bits.into(), numeric.signedness());
        }
        Ok(())
    }

    fn write_clip_distances(&mut self, distances: &[Value]) -> Result<()> {
        let components = distances.len() as u32;
        if components > MAX_CLIP_DISTANCES {
            return Err(Cause::Limit { what: "the number of clip distances", limit: MAX_CLIP_DISTANCES.into() });
        }
        if components > 0 {
            self.write_port(Port { components, ..builtin_output(Builtin::ClipDistance) }, distances);
        }
        Ok(())
    }

    fn output_port(&mut self, slot: &Slot, ty: LlvmType, locations: &mut Locations) -> Result<Port> {
        let builtin = match (self.stage, slot.kind()) {
            (stage, "air.vertex_output") if stage.returns_vertex() => return self.varying_output(slot, ty, locations),
            (stage, kind) if stage.returns_vertex() => geometry_builtin(kind),
            (Stage::Fragment, "air.render_target") => return self.colour_output(slot, ty),
            (Stage::Fragment, "air.depth") => {
                self.interface.depth = Some(depth_change(slot));
                Some(Builtin::FragDepth)
            }
            (Stage::Fragment, "air.stencil") => Some(Builtin::StencilReference),
            (Stage::Fragment, "air.sample_mask") => Some(Builtin::SampleMask),
            _ => None,
        };
        let Some(builtin) = builtin else {
            return Err(unknown_slot(slot.kind().trim_start_matches("air."), self.stage));
        };
        let mut port = builtin_output(builtin);
        port.qualifiers.invariant = slot.has("air.invariant");
        Ok(port)
    }

    /// `[[color(location), index(source)]]`
    fn colour_output(&mut self, slot: &Slot, ty: LlvmType) -> Result<Port> {
        let location = self.number(slot, "air.render_target", 0)?;
        let source = self.number(slot, "air.render_target", 1).unwrap_or(0).min(1);
        let port = self.located_port(slot, ty, location, COLOR_COUNT)?;
        Ok(Port { binding: IoBinding::Location { location, source }, is_output: true, ..port })
    }
}

fn depth_change(slot: &Slot) -> DepthChange {
    if slot.has("air.greater") {
        DepthChange::Greater
    } else if slot.has("air.less") {
        DepthChange::Less
    } else {
        DepthChange::Any
    }
}
