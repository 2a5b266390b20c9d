//! What vertex and fragment functions return.

use super::inputs::COLOUR_COUNT;
use super::varyings::Linker;
use super::{DepthChange, Wrapper, mistyped, unknown_slot};
use crate::Stage;
use crate::air::Slot;
use crate::bitcode::Type as Source;
use crate::error::{Cause, Result};
use crate::ir::Signedness;
use crate::ir::{Builtin, IoBinding, Op, Port, Type, Unary, Value, Values};
use crate::math::{Number, convert};

const MOST_CLIP_DISTANCES: usize = 8;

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

impl Wrapper<'_, '_> {
    pub(super) fn outputs(&mut self, slots: &[Slot], result: Source, values: &[Value]) -> Result<()> {
        let types = &self.importer.module.types;
        let mut linker = Linker::new(slots, "air.vertex_output");
        let (mut clip_distances, mut has_point_size) = (Values::new(), false);
        for (slot, index) in slots.iter().zip(0..) {
            let (ty, first) = match result {
                Source::Aggregate(_) => {
                    types.member(result, index).map(|member| (member.ty, member.first_scalar as usize))
                }
                _ => (index == 0).then_some((result, 0)),
            }
            .ok_or_else(|| Cause::malformed("the metadata describes an output that does not exist"))?;
            if !self.is_enabled(slot)? {
                continue;
            }
            let port = self.output_port(slot, ty, &mut linker)?;
            let scalars = self.importer.scalars_of(ty)?;
            if !port.number.converts_to(&scalars) {
                return Err(mistyped(slot));
            }
            let b = &mut self.importer.b;
            let (held, is_signed) = port.number.scalar();
            let mut components: Values = scalars
                .iter()
                .zip(&values[first..])
                .map(|(&scalar, &x)| {
                    convert(
                        b,
                        x,
                        Number::new(scalar, Signedness::from_signed(is_signed)),
                        Number::new(held, Signedness::from_signed(is_signed)),
                    )
                })
                .collect();
            match port.link {
                IoBinding::Builtin(Builtin::ClipDistance) => {
                    clip_distances.extend(components);
                    continue;
                }
                _ if components.len() != port.components as usize => return Err(mistyped(slot)),
                IoBinding::Builtin(Builtin::Position) if self.importer.options.flip_y => {
                    components[1] = b.unary(Unary::FNeg, components[1])
                }
                IoBinding::Builtin(Builtin::PointSize) => has_point_size = true,
                _ => {}
            }
            self.write(port, &components);
        }
        if clip_distances.len() > MOST_CLIP_DISTANCES {
            return Err(Cause::Limit { what: "the number of clip distances", limit: MOST_CLIP_DISTANCES as u64 });
        }
        if !clip_distances.is_empty() {
            self.write(
                Port { components: clip_distances.len() as u32, ..builtin_output(Builtin::ClipDistance) },
                &clip_distances,
            );
        }
        if self.stage == Stage::Vertex && !has_point_size {
            let one = self.importer.b.float(Type::F32, 1.0);
            self.write(builtin_output(Builtin::PointSize), &[one]);
        }
        Ok(())
    }

    fn write(&mut self, port: Port, components: &[Value]) {
        let port = self.importer.b.port(port);
        self.importer.b.effect(Op::Output(port), components);
    }

    fn output_port(&mut self, slot: &Slot, ty: Source, linker: &mut Linker) -> Result<Port> {
        let builtin = match (self.stage, slot.kind()) {
            (Stage::Vertex, "air.vertex_output") => return self.varying_output(slot, ty, linker, None),
            (Stage::Vertex, kind) => geometry_builtin(kind),
            (Stage::Fragment, "air.render_target") => {
                let location = self.number(slot, "air.render_target", 0)?;
                let source = self.number(slot, "air.render_target", 1).unwrap_or(0).min(1);
                let port = self.located_port(slot, ty, location, COLOUR_COUNT)?;
                return Ok(Port { link: IoBinding::Location { location, source }, is_output: true, ..port });
            }
            (Stage::Fragment, "air.depth") => {
                let changes = [("air.greater", DepthChange::Greater), ("air.less", DepthChange::Less)];
                self.interface.depth =
                    Some(changes.iter().find(|change| slot.has(change.0)).map_or(DepthChange::Any, |change| change.1));
                Some(Builtin::FragDepth)
            }
            (Stage::Fragment, "air.stencil") => Some(Builtin::StencilReference),
            (Stage::Fragment, "air.sample_mask") => Some(Builtin::SampleMask),
            _ => None,
        };
        let mut port =
            builtin_output(builtin.ok_or_else(|| unknown_slot(slot.kind().trim_start_matches("air."), self.stage))?);
        port.qualifiers.invariant = slot.has("air.invariant");
        Ok(port)
    }
}
