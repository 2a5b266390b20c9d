//! Stage inputs and outputs.

use super::Emitter;
use super::writer::{Id, V1_5};
use crate::error::{Cause, Result};
use crate::ir::{Builtin, IoBinding, NumericType, Port, PortId, Value};
use crate::{Feature, Stage};
use rspirv::spirv::{BuiltIn, Capability, Decoration, Op as Code, StorageClass};

fn spirv_builtin(builtin: Builtin) -> BuiltIn {
    match builtin {
        Builtin::WorkgroupId => BuiltIn::WorkgroupId,
        Builtin::WorkgroupCount => BuiltIn::NumWorkgroups,
        Builtin::LocalId => BuiltIn::LocalInvocationId,
        Builtin::LocalIndex => BuiltIn::LocalInvocationIndex,
        Builtin::SubgroupId => BuiltIn::SubgroupId,
        Builtin::SubgroupInvocation => BuiltIn::SubgroupLocalInvocationId,
        Builtin::VertexIndex => BuiltIn::VertexIndex,
        Builtin::InstanceIndex => BuiltIn::InstanceIndex,
        Builtin::BaseVertex => BuiltIn::BaseVertex,
        Builtin::BaseInstance => BuiltIn::BaseInstance,
        Builtin::Position => BuiltIn::Position,
        Builtin::PointSize => BuiltIn::PointSize,
        Builtin::ClipDistance => BuiltIn::ClipDistance,
        Builtin::Layer => BuiltIn::Layer,
        Builtin::ViewportIndex => BuiltIn::ViewportIndex,
        Builtin::FragCoord => BuiltIn::FragCoord,
        Builtin::PointCoord => BuiltIn::PointCoord,
        Builtin::FrontFacing => BuiltIn::FrontFacing,
        Builtin::HelperInvocation => BuiltIn::HelperInvocation,
        Builtin::SampleId => BuiltIn::SampleId,
        Builtin::SampleMask => BuiltIn::SampleMask,
        Builtin::PrimitiveId => BuiltIn::PrimitiveId,
        Builtin::Barycentric => BuiltIn::BaryCoordKHR,
        Builtin::BarycentricNoPerspective => BuiltIn::BaryCoordNoPerspKHR,
        Builtin::FragDepth => BuiltIn::FragDepth,
        Builtin::StencilReference => BuiltIn::FragStencilRefEXT,
        Builtin::CullPrimitive => BuiltIn::CullPrimitiveEXT,
        Builtin::PointIndices => BuiltIn::PrimitivePointIndicesEXT,
        Builtin::LineIndices => BuiltIn::PrimitiveLineIndicesEXT,
        Builtin::TriangleIndices => BuiltIn::PrimitiveTriangleIndicesEXT,
    }
}

/// Whether its components make an array, not a vector.
fn is_array(port: &Port) -> bool {
    matches!(port.link, IoBinding::Builtin(Builtin::ClipDistance | Builtin::SampleMask))
}

impl Emitter<'_> {
    fn require_builtin(&mut self, builtin: Builtin) {
        let w = &mut self.w;
        match (builtin, self.program.stage) {
            (Builtin::SubgroupId | Builtin::SubgroupInvocation, _) => w.capability(Capability::GroupNonUniform),
            (Builtin::BaseVertex | Builtin::BaseInstance, _) => {
                w.require(Capability::DrawParameters, Feature::DrawParameters)
            }
            (Builtin::ClipDistance, _) => w.require(Capability::ClipDistance, Feature::ClipDistance),
            (Builtin::Layer | Builtin::ViewportIndex, Stage::Vertex) => {
                let is_layer = builtin == Builtin::Layer;
                let by_extension = w.version < V1_5 || self.program.options.target.viewport_layer_extension;
                let capability = match is_layer {
                    _ if by_extension => Capability::ShaderViewportIndexLayerEXT,
                    true => Capability::ShaderLayer,
                    false => Capability::ShaderViewportIndex,
                };
                w.require(capability, if is_layer { Feature::OutputLayer } else { Feature::OutputViewportIndex });
                if by_extension {
                    w.extension("SPV_EXT_shader_viewport_index_layer");
                }
            }
            (Builtin::ViewportIndex, _) => w.require(Capability::MultiViewport, Feature::MultiViewport),
            (Builtin::Layer | Builtin::PrimitiveId, Stage::Fragment) => {
                w.require(Capability::Geometry, Feature::Geometry)
            }
            (Builtin::SampleId, _) => w.require(Capability::SampleRateShading, Feature::SampleRateShading),
            (Builtin::Barycentric | Builtin::BarycentricNoPerspective, _) => {
                w.require(Capability::FragmentBarycentricKHR, Feature::Barycentrics);
                w.extension("SPV_KHR_fragment_shader_barycentric");
            }
            (Builtin::StencilReference, _) => {
                w.require(Capability::StencilExportEXT, Feature::StencilExport);
                w.extension("SPV_EXT_shader_stencil_export");
            }
            _ => {}
        }
    }

    /// The type of one vertex's or one primitive's value.
    fn port_type(&mut self, port: &Port) -> Id {
        let number = self.w.number_type(port.number);
        if is_array(port) {
            self.w.array_type(number, port.components)
        } else {
            self.w.vector_type(number, port.components as usize)
        }
    }

    fn port(&mut self, id: PortId) -> Id {
        if self.ports[id.0 as usize] == 0 {
            let port = &self.body[id];
            let ty = self.port_type(port);
            let ty = port.copies.map_or(ty, |copies| self.w.array_type(ty, copies));
            let variable =
                self.w.variable(if port.is_output { StorageClass::Output } else { StorageClass::Input }, ty, None);
            self.decorate_port(variable, port);
            self.ports[id.0 as usize] = variable;
        }
        self.ports[id.0 as usize]
    }

    /// Metadata can give one place to two inputs or outputs, which SPIR-V forbids.
    pub(super) fn refuse_shared_places(&self) -> Result<()> {
        let used = || self.body.ports.iter().zip(&self.ports).filter(|(_, id)| **id != 0).map(|(port, _)| port);
        let collide = |a: &Port, b: &Port| a != b && a.link == b.link && a.is_output == b.is_output;
        match used().any(|a| used().any(|b| collide(a, b))) {
            true => Err(Cause::malformed("two inputs or two outputs have the same place")),
            false => Ok(()),
        }
    }

    fn decorate_port(&mut self, variable: Id, port: &Port) {
        let mut qualifiers = port.qualifiers;
        match port.link {
            IoBinding::Builtin(builtin) => {
                self.require_builtin(builtin);
                self.w.decorate(variable, Decoration::BuiltIn, &[spirv_builtin(builtin) as u32]);
                qualifiers.flat =
                    self.program.stage == Stage::Fragment && !port.is_output && port.number == NumericType::Unsigned;
                qualifiers.per_primitive &=
                    !matches!(builtin, Builtin::PointIndices | Builtin::LineIndices | Builtin::TriangleIndices);
            }
            IoBinding::Location { location, source } => {
                self.w.decorate(variable, Decoration::Location, &[location]);
                if source != 0 {
                    self.w.features.insert(Feature::DualSourceBlend);
                    self.w.decorate(variable, Decoration::Index, &[source]);
                }
            }
        }
        if qualifiers.per_sample {
            self.w.require(Capability::SampleRateShading, Feature::SampleRateShading);
        }
        if qualifiers.per_primitive {
            self.require_meshes(Feature::MeshShader);
        }
        let decorations = [
            (qualifiers.flat, Decoration::Flat),
            (qualifiers.no_perspective, Decoration::NoPerspective),
            (qualifiers.centroid && !qualifiers.per_sample, Decoration::Centroid),
            (qualifiers.per_sample, Decoration::Sample),
            (qualifiers.per_primitive, Decoration::PerPrimitiveEXT),
            (qualifiers.invariant, Decoration::Invariant),
        ];
        decorations.into_iter().filter(|entry| entry.0).for_each(|entry| self.w.decorate(variable, entry.1, &[]));
    }

    pub(super) fn input(&mut self, id: PortId, component: u8) -> Id {
        let (port, mut pointer) = (&self.body[id], self.port(id));
        let (held, ty) = (self.w.number_type(port.number), self.w.ty(port.number.ty()));
        if is_array(port) || port.components > 1 {
            let index = self.w.u32(component.into());
            pointer = self.w.chain(StorageClass::Input, held, &[pointer, index]);
        }
        let value = self.w.compute(Code::Load, held, &[pointer]);
        self.retyped(value, ty, held)
    }

    /// `value` of type `from` as type `to`, which differs at most in sign.
    pub(super) fn retyped(&mut self, value: Id, to: Id, from: Id) -> Id {
        if to == from { value } else { self.w.compute(Code::Bitcast, to, &[value]) }
    }

    pub(super) fn output(&mut self, id: PortId, args: &[Value]) {
        let (port, mut pointer, mut parts) = (&self.body[id], self.port(id), self.ids(args));
        let (whole, held, ty) = (self.port_type(port), self.w.number_type(port.number), self.w.ty(port.number.ty()));
        if let Some(copy) = port.copies.and_then(|_| parts.pop()) {
            pointer = self.w.chain(StorageClass::Output, whole, &[pointer, copy]);
        }
        parts.iter_mut().for_each(|part| *part = self.retyped(*part, held, ty));
        let value = if is_array(port) {
            self.w.compute(Code::CompositeConstruct, whole, &parts)
        } else {
            self.w.vector(held, &parts)
        };
        self.w.code.put(Code::Store, &[pointer, value]);
    }
}
