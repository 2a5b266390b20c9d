//! Stage inputs and outputs: their variables, their decorations, and the loads and stores of them.

use super::Emitter;
use super::writer::{Id, TypeId, Version};
use crate::error::{Cause, Result};
use crate::ir::{Builtin, Inst, IoBinding, NumericType, Op, Port, PortId, Qualifiers, Site, Type};
use crate::{Feature, Stage};
use rspirv::spirv::{BuiltIn, Capability, Decoration, GlslStd450Op, Op as Opcode, StorageClass};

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
        Builtin::SamplePosition => BuiltIn::SamplePosition,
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
        Builtin::PatchVertices => BuiltIn::PatchVertices,
        Builtin::TessLevelOuter => BuiltIn::TessLevelOuter,
        Builtin::TessLevelInner => BuiltIn::TessLevelInner,
        Builtin::TessCoord => BuiltIn::TessCoord,
        Builtin::ViewIndex => BuiltIn::ViewIndex,
    }
}

/// Whether its components make an array, not a vector.
fn is_array(port: &Port) -> bool {
    use Builtin::{ClipDistance, SampleMask, TessLevelInner, TessLevelOuter};
    matches!(port.binding, IoBinding::Builtin(ClipDistance | SampleMask | TessLevelOuter | TessLevelInner))
}

/// Whether it is a varying that is interpolated at one place for the whole pixel.
fn is_interpolated_once(port: &Port) -> bool {
    let Qualifiers { flat, per_sample, per_primitive, .. } = port.qualifiers;
    matches!(port.binding, IoBinding::Location { .. }) && !flat && !per_sample && !per_primitive
}

fn check_can_share_location(port: &Port, other: &Port) -> Result<()> {
    let is_after = |later: &Port, earlier: &Port| later.first_component >= earlier.first_component + earlier.components;
    if !is_after(port, other) && !is_after(other, port) {
        return Err(Cause::malformed("two inputs or two outputs have the same place"));
    }
    if !port.is_output && port.qualifiers != other.qualifiers {
        return Err(Cause::Mismatch(
            "it interpolates in different ways two varyings that the stage ahead packs into one location; \
             translate that stage with this function's interpolations"
                .into(),
        ));
    }
    Ok(())
}

impl Emitter<'_> {
    pub(super) fn emit_input(&mut self, id: PortId, component: u8) -> Id {
        let port = &self.body[id];
        // The built-in variable keeps the value that it had at the start.
        if port.binding == IoBinding::Builtin(Builtin::HelperInvocation) && self.has_demote() {
            let ty = self.w.numeric_type(port.numeric_type);
            return self.w.compute(Opcode::IsHelperInvocationEXT, ty, &[]);
        }
        let pointer = self.input_component(id, component);
        let declared = self.w.numeric_type(port.numeric_type);
        let unsigned = self.w.scalar_type(port.numeric_type.ty());
        if self.program.interface.sample_id.is_some() && is_interpolated_once(port) {
            return self.interpolate_for_pixel(port, pointer);
        }
        let value = self.w.load(declared, pointer);
        self.w.bitcast(value, declared, unsigned)
    }

    /// A pointer to one component of an input.
    fn input_component(&mut self, id: PortId, component: u8) -> Id {
        let port = &self.body[id];
        let mut pointer = self.port_variable(id);
        let declared = self.w.numeric_type(port.numeric_type);
        if port.copies.is_some() {
            let whole = self.port_type(port);
            let first = self.w.u32(0);
            pointer = self.w.access_chain(StorageClass::Input, whole, pointer, &[first]);
        }
        if is_array(port) || port.components > 1 {
            let index = self.w.u32(component.into());
            pointer = self.w.access_chain(StorageClass::Input, declared, pointer, &[index]);
        }
        pointer
    }

    pub(super) fn emit_interpolate(&mut self, port: PortId, component: u8, site: Site, inst: &Inst) -> Result<Id> {
        let pointer = self.input_component(port, component);
        let operands = self.values(&inst.args)?;
        Ok(self.interpolate(pointer, site, &operands))
    }

    fn interpolate(&mut self, component: Id, site: Site, operands: &[Id]) -> Id {
        self.w.require(Capability::InterpolationFunction, Feature::SampleRateShading);
        let float = self.w.scalar_type(Type::F32);
        match site {
            Site::Centroid => self.w.ext_inst(GlslStd450Op::InterpolateAtCentroid, float, &[component]),
            Site::Sample => self.w.ext_inst(GlslStd450Op::InterpolateAtSample, float, &[component, operands[0]]),
            Site::Offset => {
                let offset = self.w.vector(float, operands);
                self.w.ext_inst(GlslStd450Op::InterpolateAtOffset, float, &[component, offset])
            }
        }
    }

    fn has_demote(&mut self) -> bool {
        let body = self.body;
        let can_demote = self.target.features.contains(Feature::Demote);
        *self.has_demote.get_or_insert_with(|| can_demote && body.any_op(&body.code, &|op| op == Op::Demote))
    }

    /// A plain load may give the value at the sample, in a function that runs for each.
    fn interpolate_for_pixel(&mut self, port: &Port, component: Id) -> Id {
        if port.qualifiers.centroid {
            return self.interpolate(component, Site::Centroid, &[]);
        }
        let zero = self.w.constant(Type::F32, 0);
        self.interpolate(component, Site::Offset, &[zero, zero])
    }

    /// Vulkan runs a function for each sample if it reads the sample's number, even to no purpose.
    pub(super) fn require_sample_rate(&mut self) {
        if let Some(port) = self.program.interface.sample_id
            && self.ports[port.index()].is_none()
        {
            self.emit_input(port, 0);
        }
    }

    pub(super) fn emit_output(&mut self, id: PortId, inst: &Inst) -> Result<()> {
        let port = &self.body[id];
        let mut pointer = self.port_variable(id);
        let mut components = self.values(&inst.args)?;
        let whole = self.port_type(port);
        let declared = self.w.numeric_type(port.numeric_type);
        let unsigned = self.w.scalar_type(port.numeric_type.ty());
        if port.copies.is_some()
            && let Some(copy) = components.pop()
        {
            pointer = self.w.access_chain(StorageClass::Output, whole, pointer, &[copy]);
        }
        for component in &mut components {
            *component = self.w.bitcast(*component, unsigned, declared);
        }
        let value = if is_array(port) {
            self.w.composite_construct(whole, &components)
        } else {
            self.w.vector(declared, &components)
        };
        self.w.store(pointer, value);
        Ok(())
    }

    /// Metadata can give one location or built-in to two inputs or two outputs, which SPIR-V forbids.
    pub(super) fn check_ports_are_distinct(&self) -> Result<()> {
        let mut seen: Vec<&Port> = Vec::new();
        for (port, variable) in self.body.ports.iter().zip(&self.ports) {
            if variable.is_none() {
                continue;
            }
            for other in seen.iter().filter(|other| other.binding == port.binding && other.is_output == port.is_output)
            {
                check_can_share_location(port, other)?;
            }
            seen.push(port);
        }
        Ok(())
    }

    /// The type of one vertex's or one primitive's value.
    fn port_type(&mut self, port: &Port) -> TypeId {
        let component = self.w.numeric_type(port.numeric_type);
        if is_array(port) {
            self.w.array_type(component, port.components)
        } else {
            self.w.vector_type(component, port.components as usize)
        }
    }

    fn port_variable(&mut self, id: PortId) -> Id {
        if let Some(variable) = self.ports[id.index()] {
            return variable;
        }
        let port = &self.body[id];
        let mut ty = self.port_type(port);
        if let Some(copies) = port.copies {
            ty = self.w.array_type(ty, copies);
        }
        let class = if port.is_output { StorageClass::Output } else { StorageClass::Input };
        let variable = self.w.variable(class, ty, None);
        self.decorate_port(variable, port);
        self.ports[id.index()] = Some(variable);
        variable
    }

    fn decorate_port(&mut self, variable: Id, port: &Port) {
        let mut qualifiers = port.qualifiers;
        match port.binding {
            IoBinding::Builtin(builtin) => {
                self.require_builtin(builtin);
                self.w.decorate_builtin(variable, spirv_builtin(builtin));
                let is_fragment_input = self.program.stage == Stage::Fragment && !port.is_output;
                qualifiers.flat = is_fragment_input && port.numeric_type == NumericType::Unsigned;
                if matches!(builtin, Builtin::PointIndices | Builtin::LineIndices | Builtin::TriangleIndices) {
                    qualifiers.per_primitive = false;
                }
            }
            IoBinding::Location { location, source } => {
                self.w.decorate_with(variable, Decoration::Location, location);
                if port.first_component != 0 {
                    self.w.decorate_with(variable, Decoration::Component, port.first_component);
                }
                if source != 0 {
                    self.w.require_feature(Feature::DualSourceBlend);
                    self.w.decorate_with(variable, Decoration::Index, source);
                }
            }
        }
        self.decorate_qualifiers(variable, qualifiers);
    }

    fn decorate_qualifiers(&mut self, variable: Id, qualifiers: Qualifiers) {
        if qualifiers.flat {
            self.w.decorate(variable, Decoration::Flat);
        }
        if qualifiers.no_perspective {
            self.w.decorate(variable, Decoration::NoPerspective);
        }
        if qualifiers.per_sample {
            self.w.require(Capability::SampleRateShading, Feature::SampleRateShading);
            self.w.decorate(variable, Decoration::Sample);
        } else if qualifiers.centroid {
            self.w.decorate(variable, Decoration::Centroid);
        }
        if qualifiers.per_primitive {
            self.require_mesh_shading(Feature::MeshShader);
            self.w.decorate(variable, Decoration::PerPrimitiveEXT);
        }
        if qualifiers.per_patch {
            self.w.decorate(variable, Decoration::Patch);
        }
        if qualifiers.invariant {
            self.w.decorate(variable, Decoration::Invariant);
        }
    }

    fn require_builtin(&mut self, builtin: Builtin) {
        match (builtin, self.program.stage) {
            (Builtin::SubgroupId | Builtin::SubgroupInvocation, _) => self.w.capability(Capability::GroupNonUniform),
            (Builtin::BaseVertex | Builtin::BaseInstance, _) => {
                self.w.require(Capability::DrawParameters, Feature::DrawParameters);
            }
            (Builtin::ClipDistance, _) => self.w.require(Capability::ClipDistance, Feature::ClipDistance),
            (Builtin::ViewIndex, _) => self.w.require(Capability::MultiView, Feature::Multiview),
            (Builtin::Layer, stage) if stage.returns_vertex() => {
                self.require_vertex_routing(Capability::ShaderLayer, Feature::OutputLayer)
            }
            (Builtin::ViewportIndex, stage) if stage.returns_vertex() => {
                self.require_vertex_routing(Capability::ShaderViewportIndex, Feature::OutputViewportIndex);
            }
            (Builtin::ViewportIndex, _) => self.w.require(Capability::MultiViewport, Feature::MultiViewport),
            (Builtin::Layer | Builtin::PrimitiveId, Stage::Fragment) => {
                self.w.require(Capability::Geometry, Feature::Geometry);
            }
            (Builtin::SampleId | Builtin::SamplePosition, _) => {
                self.w.require(Capability::SampleRateShading, Feature::SampleRateShading)
            }
            (Builtin::Barycentric | Builtin::BarycentricNoPerspective, _) => {
                self.w.require(Capability::FragmentBarycentricKHR, Feature::Barycentrics);
                self.w.extension("SPV_KHR_fragment_shader_barycentric");
            }
            (Builtin::StencilReference, _) => {
                self.w.require(Capability::StencilExportEXT, Feature::StencilExport);
                self.w.extension("SPV_EXT_shader_stencil_export");
            }
            _ => {}
        }
    }

    /// For a vertex function that chooses its layer or viewport. `core` is the capability that SPIR-V 1.5 has for it.
    fn require_vertex_routing(&mut self, core: Capability, feature: Feature) {
        if self.w.version() < Version::V1_5 || self.target.viewport_layer_extension {
            self.w.require(Capability::ShaderViewportIndexLayerEXT, feature);
            self.w.extension("SPV_EXT_shader_viewport_index_layer");
        } else {
            self.w.require(core, feature);
        }
    }
}
