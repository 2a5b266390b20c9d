//! The arguments of mesh and object functions.

use super::outputs::{builtin_output, geometry_builtin};
use super::varyings::Linker;
use super::{Wrapper, mistyped, unknown_slot};
use crate::Stage;
use crate::air::{Slot, number_of};
use crate::bitcode::{Item, Type as Source};
use crate::error::{Cause, Result};
use crate::intrinsics::mesh::{Field, Mesh, MeshLimits};
use crate::ir::{Builtin, NumericType, ObjectKind, Port, Scalar, Type, Value};

/// Metal allows no more vertices, and Vulkan promises no more primitives.
const MOST_OUTPUTS: u32 = 256;
const MOST_PAYLOAD_BYTES: u32 = 16384;

impl Wrapper<'_, '_> {
    /// An object function must launch its meshes, even if that is none.
    pub(super) fn begin_object_function(&mut self) {
        if self.stage == Stage::Object {
            self.importer.context.mesh = Some(Mesh::new(&mut self.importer.b, Vec::new(), MeshLimits::default()));
        }
    }

    pub(super) fn mesh_argument(&mut self, slot: &Slot, kind: &str) -> Result<Value> {
        match (self.stage, kind) {
            (Stage::Mesh | Stage::Object, "payload") => {
                let size = slot.literal_after("air.buffer_size", 0).max(slot.literal_after("air.arg_type_size", 0));
                let size = size.filter(|&size| size <= MOST_PAYLOAD_BYTES);
                let size =
                    size.ok_or(Cause::Limit { what: "the payload size in bytes", limit: MOST_PAYLOAD_BYTES.into() })?;
                return Ok(self.importer.b.allocate(ObjectKind::Payload { size }));
            }
            (Stage::Mesh, "mesh") => self.importer.context.mesh = Some(self.mesh(slot)?),
            (Stage::Object, "mesh_grid_properties") => {}
            _ => return Err(unknown_slot(kind, self.stage)),
        }
        // A function has one of each, so the handle tells nothing.
        Ok(self.importer.b.constant(Type::Pointer, 0))
    }

    fn mesh(&mut self, slot: &Slot) -> Result<Mesh> {
        let module = self.importer.module;
        let info = Slot::new(module, slot.after("air.mesh", 0).unwrap_or(Item::Other));
        let &[_, per_vertex, per_primitive, vertices, primitives, Item::Text(topology), ..] = info.items() else {
            return Err(mistyped(slot));
        };
        let (vertices, primitives) =
            (self.importer.metadata_number(vertices)?, self.importer.metadata_number(primitives)?);
        if [vertices, primitives].iter().any(|count| !(1..=MOST_OUTPUTS).contains(count)) {
            return Err(Cause::Limit {
                what: "the number of vertices or primitives in a mesh",
                limit: MOST_OUTPUTS.into(),
            });
        }
        let indices = match topology {
            "air.point" => Builtin::PointIndices,
            "air.line" => Builtin::LineIndices,
            "air.triangle" => Builtin::TriangleIndices,
            _ => return Err(mistyped(slot)),
        };

        let lists = [(Slot::list(module, per_vertex)?, vertices), (Slot::list(module, per_primitive)?, primitives)];
        let mut linker = Linker::new(lists.iter().flat_map(|list| &list.0), "air.mesh_");
        let mut fields = Vec::new();
        for ((slots, copies), per_primitive) in lists.iter().zip([false, true]) {
            let mut varyings = 0;
            for slot in slots {
                let is_varying = slot.kind().starts_with("air.mesh_");
                let data_index = is_varying.then(|| slot.literal_after(slot.kind(), 0).unwrap_or(varyings));
                varyings += u32::from(is_varying);
                if !self.is_enabled(slot)? {
                    continue;
                }
                let port = if is_varying {
                    self.varying_output(slot, varying_type(slot)?, &mut linker, Some(*copies))?
                } else {
                    mesh_builtin(slot, *copies, per_primitive)?
                };
                fields.push(Field::new(&mut self.importer.b, port, data_index));
            }
        }
        let port = per_copy(indices, primitives, true);
        fields.push(Field::new(&mut self.importer.b, port, None));
        let limits =
            MeshLimits { max_vertices: vertices, max_primitives: primitives, vertices_per_primitive: port.components };
        Ok(Mesh::new(&mut self.importer.b, fields, limits))
    }
}

fn per_copy(builtin: Builtin, copies: u32, per_primitive: bool) -> Port {
    let mut port = Port { copies: Some(copies), ..builtin_output(builtin) };
    port.qualifiers.per_primitive = per_primitive;
    port
}

fn mesh_builtin(slot: &Slot, copies: u32, per_primitive: bool) -> Result<Port> {
    let builtin = match slot.kind() {
        "air.primitive_id" => Some(Builtin::PrimitiveId),
        "air.primitive_culled" => Some(Builtin::CullPrimitive),
        kind => geometry_builtin(kind),
    };
    let belongs = |builtin: &Builtin| {
        matches!(builtin, Builtin::Position | Builtin::PointSize | Builtin::ClipDistance) != per_primitive
    };
    let mut port = per_copy(builtin.filter(belongs).ok_or_else(|| mistyped(slot))?, copies, per_primitive);
    if builtin == Some(Builtin::ClipDistance) {
        port.components = slot.literal_after("air.clip_distance_array_size", 0).unwrap_or(1).clamp(1, 8);
    }
    Ok(port)
}

/// No LLVM type stands for a mesh's varying, so its Metal name has to tell.
fn varying_type(slot: &Slot) -> Result<Source> {
    let scalar = if number_of(slot.type_name()).ok_or_else(|| mistyped(slot))? == NumericType::Float {
        Scalar::Float
    } else {
        Scalar::Int(32)
    };
    let length = slot.type_name().chars().last().and_then(|last| last.to_digit(10));
    Ok(Source::Vector(scalar, length.unwrap_or(1).max(1)))
}
