//! The arguments of mesh and object functions.

use super::interface::{MeshOutput, Topology};
use super::locations::Locations;
use super::outputs::{MAX_CLIP_DISTANCES, builtin_output, geometry_builtin};
use super::{Wrapper, mistyped, unknown_slot};
use crate::Stage;
use crate::air::{Slot, number_of};
use crate::bitcode::{Item, Type as LlvmType};
use crate::error::{Cause, Result};
use crate::intrinsics::mesh::{Field, Mesh, MeshLimits};
use crate::ir::{Builtin, NumericType, Port, Scalar, Type, Value};

/// Metal allows no more vertices, and Vulkan promises no more primitives.
const MAX_OUTPUTS: u32 = 256;

/// How many of an output a mesh has.
#[derive(Clone, Copy)]
enum Rate {
    PerVertex { vertices: u32 },
    PerPrimitive { primitives: u32 },
}

impl Rate {
    fn copies(self) -> u32 {
        match self {
            Rate::PerVertex { vertices } => vertices,
            Rate::PerPrimitive { primitives } => primitives,
        }
    }

    fn is_per_primitive(self) -> bool {
        matches!(self, Rate::PerPrimitive { .. })
    }

    fn builtin_port(self, builtin: Builtin) -> Port {
        let mut port = builtin_output(builtin);
        port.copies = Some(self.copies());
        port.qualifiers.per_primitive = self.is_per_primitive();
        port
    }
}

impl Wrapper<'_, '_> {
    /// An object function must launch its meshes, even if that is none.
    pub(super) fn begin_object_function(&mut self) {
        self.importer.context.mesh = Some(Mesh::new(&mut self.importer.b, Vec::new(), MeshLimits::default()));
    }

    pub(super) fn mesh_argument(&mut self, slot: &Slot, kind: &str) -> Result<Value> {
        match (self.stage, kind) {
            (Stage::Mesh | Stage::Object, "payload") => return self.payload(slot),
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
        let &[_, vertex_slots, primitive_slots, vertices, primitives, Item::Text(topology), ..] = info.items() else {
            return Err(mistyped(slot));
        };
        let vertices = self.output_count(vertices)?;
        let primitives = self.output_count(primitives)?;
        let (topology, indices) = match topology {
            "air.point" => (Topology::Point, Builtin::PointIndices),
            "air.line" => (Topology::Line, Builtin::LineIndices),
            "air.triangle" => (Topology::Triangle, Builtin::TriangleIndices),
            _ => return Err(mistyped(slot)),
        };
        self.interface.mesh = Some(MeshOutput { max_vertices: vertices, max_primitives: primitives, topology });

        let vertex_slots = Slot::list(module, vertex_slots)?;
        let primitive_slots = Slot::list(module, primitive_slots)?;
        let per_primitive = Rate::PerPrimitive { primitives };
        let mut locations = self.plan_locations(vertex_slots.iter().chain(&primitive_slots), "air.mesh_")?;
        let mut fields = self.mesh_fields(&vertex_slots, Rate::PerVertex { vertices }, &mut locations)?;
        fields.extend(self.mesh_fields(&primitive_slots, per_primitive, &mut locations)?);
        let indices = per_primitive.builtin_port(indices);
        fields.push(Field::new(&mut self.importer.b, indices, None));

        let vertices_per_primitive = indices.components;
        let limits = MeshLimits { max_vertices: vertices, max_primitives: primitives, vertices_per_primitive };
        Ok(Mesh::new(&mut self.importer.b, fields, limits))
    }

    /// The most vertices or primitives that a mesh declares.
    fn output_count(&mut self, item: Item) -> Result<u32> {
        let count = self.importer.metadata_number(item)?;
        if !(1..=MAX_OUTPUTS).contains(&count) {
            let what = "the number of vertices or primitives in a mesh";
            return Err(Cause::Limit { what, limit: MAX_OUTPUTS.into() });
        }
        Ok(count)
    }

    fn mesh_fields(&mut self, slots: &[Slot], rate: Rate, locations: &mut Locations) -> Result<Vec<Field>> {
        let mut fields = Vec::new();
        let mut varying_count = 0;
        for slot in slots {
            let is_varying = slot.kind().starts_with("air.mesh_");
            let mut data_index = None;
            if is_varying {
                data_index = Some(slot.literal_after(slot.kind(), 0).unwrap_or(varying_count));
                varying_count += 1;
            }
            if !self.is_enabled(slot)? {
                continue;
            }
            let port = if is_varying {
                self.arrayed_varying_output(slot, varying_type(slot)?, locations, Some(rate.copies()))?
            } else {
                builtin_port(slot, rate)?
            };
            fields.push(Field::new(&mut self.importer.b, port, data_index));
        }
        Ok(fields)
    }
}

fn builtin_port(slot: &Slot, rate: Rate) -> Result<Port> {
    let builtin = match slot.kind() {
        "air.primitive_id" => Builtin::PrimitiveId,
        "air.primitive_culled" => Builtin::CullPrimitive,
        kind => geometry_builtin(kind).ok_or_else(|| mistyped(slot))?,
    };
    let is_per_vertex = matches!(builtin, Builtin::Position | Builtin::PointSize | Builtin::ClipDistance);
    if is_per_vertex == rate.is_per_primitive() {
        return Err(mistyped(slot));
    }
    let mut port = rate.builtin_port(builtin);
    if builtin == Builtin::ClipDistance {
        let declared = slot.literal_after("air.clip_distance_array_size", 0).unwrap_or(1);
        port.components = declared.clamp(1, MAX_CLIP_DISTANCES);
    }
    Ok(port)
}

/// No LLVM type stands for a mesh's varying, so its Metal name has to tell.
fn varying_type(slot: &Slot) -> Result<LlvmType> {
    let name = slot.type_name();
    let scalar = match number_of(name) {
        Some(NumericType::Float) => Scalar::Float,
        Some(_) => Scalar::Int(32),
        None => return Err(mistyped(slot)),
    };
    let length = name.chars().last().and_then(|last| last.to_digit(10));
    Ok(LlvmType::Vector(scalar, length.unwrap_or(1).max(1)))
}
