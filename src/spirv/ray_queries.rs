//! Ray queries, and the acceleration structures that they search.

use super::Emitter;
use super::writer::{Id, TypeId};
use crate::Feature;
use crate::error::{Cause, Result};
use crate::ir::{Hit, HitProperty, Inst, Memory, ObjectId, RayAction, Type};
use rspirv::spirv::{Capability, Op as Opcode, RayQueryIntersection, StorageClass};

/// The size of a transform.
const ROWS: u32 = 3;
const COLUMNS: u32 = 4;

impl Emitter<'_> {
    pub(super) fn emit_ray_query(&mut self, query: ObjectId, action: RayAction, inst: &Inst) -> Result<Option<Id>> {
        let query = self.query_variable(query);
        let operands = self.values(&inst.args)?;
        match action {
            RayAction::Initialize(structure) => self.emit_initialize(query, structure, &operands)?,
            RayAction::Confirm => self.w.effect(Opcode::RayQueryConfirmIntersectionKHR, &[query]),
            RayAction::Generate => self.w.effect(Opcode::RayQueryGenerateIntersectionKHR, &[query, operands[0]]),
            RayAction::Proceed => {
                let ty = self.w.scalar_type(Type::Bool);
                return Ok(Some(self.w.compute(Opcode::RayQueryProceedKHR, ty, &[query])));
            }
            RayAction::Get(hit, property, component) => {
                return Ok(Some(self.emit_hit_property(query, hit, property, component.into())));
            }
        }
        Ok(None)
    }

    fn query_variable(&mut self, query: ObjectId) -> Id {
        if let Some(&variable) = self.handles.get(&query) {
            return variable;
        }
        self.w.extension("SPV_KHR_ray_query");
        self.w.require(Capability::RayQueryKHR, Feature::RayQuery);
        self.w.require(Capability::RayTraversalPrimitiveCullingKHR, Feature::RayQuery);
        let ty = self.w.ray_query_type();
        let variable = self.w.variable(StorageClass::Function, ty, None);
        self.handles.insert(query, variable);
        variable
    }

    fn emit_initialize(&mut self, query: Id, structure: Memory, operands: &[Id]) -> Result<()> {
        let &[flags, mask, ox, oy, oz, min_distance, dx, dy, dz, max_distance, ref address @ ..] = operands else {
            return Err(Cause::Internal("a ray lacks operands".into()));
        };
        let ty = self.w.acceleration_structure_type();
        let structure = match structure {
            Memory::Object(object) => self.load_structure(object, ty)?,
            Memory::DeviceAddress | Memory::ConstantAddress => {
                let word = self.w.scalar_type(Type::I32);
                let address = self.w.vector(word, address);
                self.w.compute(Opcode::ConvertUToAccelerationStructureKHR, ty, &[address])
            }
        };
        let float = self.w.scalar_type(Type::F32);
        let origin = self.w.vector(float, &[ox, oy, oz]);
        let direction = self.w.vector(float, &[dx, dy, dz]);
        let operands = [query, structure, flags, mask, origin, min_distance, direction, max_distance];
        self.w.effect(Opcode::RayQueryInitializeKHR, &operands);
        Ok(())
    }

    fn load_structure(&mut self, object: ObjectId, ty: TypeId) -> Result<Id> {
        let placement = self.program.places.of(object)?;
        let mut pointer = match self.handles.get(&object) {
            Some(&variable) => variable,
            None => {
                let content = self.descriptor_array_type(ty, placement);
                let variable = self.w.variable(StorageClass::UniformConstant, content, None);
                self.decorate_place(variable, placement);
                self.handles.insert(object, variable);
                variable
            }
        };
        if placement.first_element() > 0 {
            let element = self.w.u32(placement.first_element());
            pointer = self.w.access_chain(StorageClass::UniformConstant, ty, pointer, &[element]);
        }
        Ok(self.w.load(ty, pointer))
    }

    fn emit_hit_property(&mut self, query: Id, hit: Hit, property: HitProperty, component: u32) -> Id {
        let scalar = self.w.scalar_type(property.ty());
        let opcode = opcode_of(property);
        if property == HitProperty::IsOpaqueBox {
            return self.w.compute(opcode, scalar, &[query]);
        }
        let hit = self.w.u32(match hit {
            Hit::Candidate => RayQueryIntersection::RayQueryCandidateIntersectionKHR as u32,
            Hit::Committed => RayQueryIntersection::RayQueryCommittedIntersectionKHR as u32,
        });
        if let HitProperty::ObjectToWorld | HitProperty::WorldToObject = property {
            let column_type = self.w.vector_type(scalar, ROWS as usize);
            let matrix_type = self.w.matrix_type(column_type, COLUMNS);
            let matrix = self.w.compute(opcode, matrix_type, &[query, hit]);
            let column = self.w.composite_extract(column_type, matrix, component / ROWS);
            return self.w.composite_extract(scalar, column, component % ROWS);
        }
        let ty = self.w.vector_type(scalar, property.components().into());
        let whole = self.w.compute(opcode, ty, &[query, hit]);
        if ty == scalar { whole } else { self.w.composite_extract(scalar, whole, component) }
    }
}

fn opcode_of(property: HitProperty) -> Opcode {
    match property {
        HitProperty::Kind => Opcode::RayQueryGetIntersectionTypeKHR,
        HitProperty::Distance => Opcode::RayQueryGetIntersectionTKHR,
        HitProperty::InstanceIndex => Opcode::RayQueryGetIntersectionInstanceIdKHR,
        HitProperty::InstanceCustomIndex => Opcode::RayQueryGetIntersectionInstanceCustomIndexKHR,
        HitProperty::InstanceRecordOffset => Opcode::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
        HitProperty::GeometryIndex => Opcode::RayQueryGetIntersectionGeometryIndexKHR,
        HitProperty::PrimitiveIndex => Opcode::RayQueryGetIntersectionPrimitiveIndexKHR,
        HitProperty::Barycentrics => Opcode::RayQueryGetIntersectionBarycentricsKHR,
        HitProperty::IsFrontFace => Opcode::RayQueryGetIntersectionFrontFaceKHR,
        HitProperty::IsOpaqueBox => Opcode::RayQueryGetIntersectionCandidateAABBOpaqueKHR,
        HitProperty::ObjectOrigin => Opcode::RayQueryGetIntersectionObjectRayOriginKHR,
        HitProperty::ObjectDirection => Opcode::RayQueryGetIntersectionObjectRayDirectionKHR,
        HitProperty::ObjectToWorld => Opcode::RayQueryGetIntersectionObjectToWorldKHR,
        HitProperty::WorldToObject => Opcode::RayQueryGetIntersectionWorldToObjectKHR,
    }
}
