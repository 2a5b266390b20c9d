//! What Metal tells of a hit: through a query's getters, an intersector's result, or an intersection function's
//! arguments.
//!
//! Vulkan's query knows most of it. The rest is in the application's *geometry table*, in the record at the instance's
//! `instanceShaderBindingTableRecordOffset` plus the geometry's index. What a hit does not have reads as zero.

use super::{Kind, Query, Rays};
use crate::contract::{GEOMETRY_RECORD_SIZE, GEOMETRY_RECORDS_OFFSET};
use crate::ir::{Builder, Cases, Hit, HitProperty, Op, Type, Value, Values, space};
use smallvec::smallvec;

/// Where the members of a geometry's record are, in bytes.
mod record {
    pub const PRIMITIVE_DATA: u64 = 0;
    pub const PRIMITIVE_DATA_STRIDE: u64 = 8;
    pub const GEOMETRY_TABLE_OFFSET: u64 = 12;
    pub const INSTANCE_TABLE_OFFSET: u64 = 16;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Field {
    Kind,
    /// With no committed hit, the end of the ray.
    Distance,
    PrimitiveId,
    GeometryId,
    InstanceId,
    UserInstanceId,
    Barycentrics,
    IsFrontFacing,
    /// Whether the candidate is an opaque box. No opaque triangle is ever a candidate.
    IsOpaque,
    IsNonOpaqueBox,
    /// In the instance's space.
    Origin,
    Direction,
    ObjectToWorld,
    WorldToObject,
    PrimitiveData,
    /// The two parts of the hit's index into an intersection function table.
    GeometryTableOffset,
    InstanceTableOffset,
    // These belong to the ray, whatever it hits.
    WorldOrigin,
    WorldDirection,
    MinDistance,
}

impl Field {
    /// `name` is that of a getter, less `get_` or `is_` and the hit.
    pub(super) fn of_getter(name: &str) -> Option<Self> {
        Some(match name {
            "intersection_type" | "type" => Self::Kind,
            "triangle_distance" => Self::Distance,
            "triangle_barycentric_coord" => Self::Barycentrics,
            "triangle_front_facing" => Self::IsFrontFacing,
            "non_opaque_bounding_box" => Self::IsNonOpaqueBox,
            "ray_origin" => Self::Origin,
            "ray_direction" => Self::Direction,
            "world_space_ray_origin" => Self::WorldOrigin,
            "world_space_ray_direction" => Self::WorldDirection,
            "ray_min_distance" => Self::MinDistance,
            _ => return Self::of_common_name(name),
        })
    }

    /// The hit and the field that an intersection function's argument of this `kind` holds.
    pub fn of_argument(kind: &str) -> Option<(Hit, Self)> {
        let field = match kind {
            "max_distance" => return Some((Hit::Committed, Self::Distance)),
            "barycentric_coord" => Self::Barycentrics,
            "front_facing" => Self::IsFrontFacing,
            "opaque_primitive" => Self::IsOpaque,
            "origin" => Self::Origin,
            "direction" => Self::Direction,
            "world_space_origin" => Self::WorldOrigin,
            "world_space_direction" => Self::WorldDirection,
            "min_distance" => Self::MinDistance,
            "geometry_intersection_function_table_offset" => Self::GeometryTableOffset,
            "instance_intersection_function_table_offset" => Self::InstanceTableOffset,
            _ => Self::of_common_name(kind)?,
        };
        Some((Hit::Candidate, field))
    }

    /// The names that getters and arguments share.
    fn of_common_name(name: &str) -> Option<Self> {
        Some(match name {
            "distance" => Self::Distance,
            "primitive_id" => Self::PrimitiveId,
            "geometry_id" => Self::GeometryId,
            "instance_id" => Self::InstanceId,
            "user_instance_id" => Self::UserInstanceId,
            "object_to_world_transform" => Self::ObjectToWorld,
            "world_to_object_transform" => Self::WorldToObject,
            "primitive_data" => Self::PrimitiveData,
            _ => return None,
        })
    }

    /// The one kind of hit that has the field, if not both have.
    fn only_kind(self, hit: Hit) -> Option<Kind> {
        match self {
            Self::Barycentrics | Self::IsFrontFacing => Some(Kind::Triangle),
            Self::Distance if hit == Hit::Candidate => Some(Kind::Triangle),
            Self::IsOpaque | Self::IsNonOpaqueBox => Some(Kind::BoundingBox),
            _ => None,
        }
    }
}

impl Query {
    /// The scalars of `field`.
    pub fn read(self, b: &mut Builder, rays: &mut Rays, hit: Hit, field: Field) -> Values {
        let (code, values) = b.nested(|b| self.read_unguarded(b, rays, hit, field));
        if let Field::Kind | Field::WorldOrigin | Field::WorldDirection | Field::MinDistance = field {
            b.extend(code);
            return values;
        }
        let kind = self.kind(b, hit);
        let has_field = match field.only_kind(hit) {
            Some(only) => b.eq(kind, only as u32),
            None => b.ne(kind, Kind::None as u32),
        };
        let defaults = match (hit, field) {
            (Hit::Committed, Field::Distance) => smallvec![self.ray(b).max_distance],
            _ => zeros_like(b, &values),
        };
        let cases = Cases::new(b, &defaults);
        cases.add(b, has_field, code, &values);
        cases.finish(b)
    }

    fn read_unguarded(self, b: &mut Builder, rays: &mut Rays, hit: Hit, field: Field) -> Values {
        match field {
            Field::Kind => smallvec![self.kind(b, hit)],
            Field::Distance => self.property(b, hit, HitProperty::Distance),
            Field::PrimitiveId => self.property(b, hit, HitProperty::PrimitiveIndex),
            Field::GeometryId => self.property(b, hit, HitProperty::GeometryIndex),
            Field::InstanceId => self.property(b, hit, HitProperty::InstanceIndex),
            Field::UserInstanceId => self.property(b, hit, HitProperty::InstanceCustomIndex),
            Field::Barycentrics => self.property(b, hit, HitProperty::Barycentrics),
            Field::Origin => self.property(b, hit, HitProperty::ObjectOrigin),
            Field::Direction => self.property(b, hit, HitProperty::ObjectDirection),
            Field::ObjectToWorld => self.property(b, hit, HitProperty::ObjectToWorld),
            Field::WorldToObject => self.property(b, hit, HitProperty::WorldToObject),
            Field::IsOpaque => self.property(b, hit, HitProperty::IsOpaqueBox),
            Field::IsNonOpaqueBox => {
                let is_opaque = self.property(b, hit, HitProperty::IsOpaqueBox)[0];
                smallvec![b.not(is_opaque)]
            }
            Field::IsFrontFacing => {
                let is_vulkan_front = self.property(b, hit, HitProperty::IsFrontFace)[0];
                let flips_faces = self.parameters(b).flips_faces(b);
                smallvec![b.xor(is_vulkan_front, flips_faces)]
            }
            Field::PrimitiveData => self.read_record(b, rays, hit, |b, record| self.primitive_data(b, hit, record)),
            Field::GeometryTableOffset => {
                self.read_record(b, rays, hit, |b, record| load(b, Type::I32, record, record::GEOMETRY_TABLE_OFFSET))
            }
            Field::InstanceTableOffset => {
                self.read_record(b, rays, hit, |b, record| load(b, Type::I32, record, record::INSTANCE_TABLE_OFFSET))
            }
            Field::WorldOrigin => Values::from_slice(&self.ray(b).origin),
            Field::WorldDirection => Values::from_slice(&self.ray(b).direction),
            Field::MinDistance => smallvec![self.ray(b).min_distance],
        }
    }

    /// What `read` gives of a pointer to the hit's record in the geometry table, or zero if that is past the end.
    fn read_record(
        self,
        b: &mut Builder,
        rays: &mut Rays,
        hit: Hit,
        read: impl FnOnce(&mut Builder, Value) -> Value,
    ) -> Values {
        let table = rays.geometry_table(b);
        let first = self.property(b, hit, HitProperty::InstanceRecordOffset)[0];
        let geometry = self.property(b, hit, HitProperty::GeometryIndex)[0];
        let index = b.add(first, geometry);
        let count = b.load(Type::I32, table);
        let is_within = b.ult(index, count);
        let (code, value) = b.nested(|b| {
            let records = b.offset_by(table, GEOMETRY_RECORDS_OFFSET.into());
            let record = b.offset(records, index, GEOMETRY_RECORD_SIZE.into());
            read(b, record)
        });
        let zeros = zeros_like(b, &[value]);
        let cases = Cases::new(b, &zeros);
        cases.add(b, is_within, code, &[value]);
        cases.finish(b)
    }

    fn primitive_data(self, b: &mut Builder, hit: Hit, record: Value) -> Value {
        let address = load(b, Type::Pointer, record, record::PRIMITIVE_DATA);
        let first = b.emit(Op::InSpace(space::DEVICE), Type::Pointer, &[address]);
        let stride = load(b, Type::I32, record, record::PRIMITIVE_DATA_STRIDE);
        let stride = b.resize_unsigned(stride, Type::I64);
        let primitive = self.property(b, hit, HitProperty::PrimitiveIndex)[0];
        let primitive = b.resize_unsigned(primitive, Type::I64);
        let bytes = b.mul(primitive, stride);
        b.offset(first, bytes, 1)
    }
}

fn load(b: &mut Builder, ty: Type, record: Value, offset: u64) -> Value {
    let member = b.offset_by(record, offset);
    b.load(ty, member)
}

fn zeros_like(b: &mut Builder, values: &[Value]) -> Values {
    values.iter().map(|&value| b.constant(b.ty(value), 0)).collect()
}
