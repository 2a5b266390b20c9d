//! The operands and the results of `intersect` and of a query's `reset`.
//!
//! ```text
//! origin, direction, least distance, greatest distance, structure,
//! mask                                  with instancing
//! function table, payload, its size     in intersect
//! winding, triangle culling, geometry culling, opacity culling, forced opacity, geometry types,
//! three words about curves              since Metal 3.1
//! whether transforms are identities     with instancing
//! whether any hit will do
//! ```

use super::Field;
use crate::error::{Cause, Result};
use crate::intrinsics::{Call, FunctionTable};
use crate::ir::{Builder, Scalar, Type, Unary, Value, Values, ray_flags};

/// The words among the parameters, without and with those about curves.
const OLD_MODE_COUNT: usize = 6;
pub const MODE_COUNT: usize = 9;

/// Metal's bits for kinds of geometry.
const TRIANGLES: u32 = 1;
const BOXES: u32 = 2;
/// Metal's `forced_opacity::opaque`.
const OPAQUE: u32 = 1;

/// The template arguments that change a signature.
#[derive(Clone, Copy, Default)]
pub struct Tags {
    pub instancing: bool,
    triangle_data: bool,
    world_space_data: bool,
}

impl Tags {
    pub fn of(call: &Call) -> Result<Self> {
        let mut tags = Self::default();
        for tag in call.name.split('.').skip(2) {
            match tag {
                "instancing" => tags.instancing = true,
                "triangle_data" => tags.triangle_data = true,
                "world_space_data" => tags.world_space_data = true,
                // The limits are those of the application's Vulkan structures.
                "extended_limits" => {}
                "primitive_motion" | "instance_motion" => return Err(Cause::unsupported("ray tracing with motion")),
                "curve_data" => return Err(Cause::unsupported("ray tracing with curves")),
                "multi_level_instancing" => return Err(Cause::unsupported("instancing of more than one level")),
                "intersection_function_buffer" | "user_data" => {
                    return Err(Cause::unsupported("intersection function buffers"));
                }
                _ => return Err(call.unknown()),
            }
        }
        Ok(tags)
    }
}

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: [Value; 3],
    pub direction: [Value; 3],
    pub min_distance: Value,
    pub max_distance: Value,
}

impl Ray {
    /// An invalid ray hits nothing in Metal, and is undefined in Vulkan.
    pub fn is_valid(&self, b: &mut Builder) -> Value {
        let zero = b.float(Type::F32, 0.0);
        let starts_ahead = b.fle(zero, self.min_distance);
        let is_ordered = b.fle(self.min_distance, self.max_distance);
        let mut is_valid = b.and(starts_ahead, is_ordered);
        for number in self.origin.into_iter().chain(self.direction).chain([self.min_distance]) {
            let magnitude = b.unary(Unary::FAbs, number);
            let is_finite = b.fle(magnitude, f64::from(f32::MAX));
            is_valid = b.and(is_valid, is_finite);
        }
        let mut has_direction = b.bool(false);
        for component in self.direction {
            let moves = b.fne(component, zero);
            has_direction = b.or(has_direction, moves);
        }
        b.and(is_valid, has_direction)
    }
}

/// Metal's `intersection_params`.
#[derive(Clone, Copy)]
pub struct Parameters {
    /// In the order of the operands.
    pub modes: [Value; MODE_COUNT],
    pub assumes_identity: Value,
    pub accepts_any: Value,
}

/// What Vulkan makes of [`Parameters`].
pub struct Flags {
    pub bits: Value,
    /// Nothing can be hit. Vulkan forbids the `bits` that would say so.
    pub culls_everything: Value,
}

impl Parameters {
    const WINDING: usize = 0;
    const TRIANGLE_CULLING: usize = 1;
    const GEOMETRY_CULLING: usize = 2;
    const OPACITY_CULLING: usize = 3;
    const FORCED_OPACITY: usize = 4;
    const GEOMETRY_TYPES: usize = 5;

    /// Whether the front of a triangle is the side that Vulkan calls its back.
    pub fn flips_faces(&self, b: &mut Builder) -> Value {
        b.ne(self.modes[Self::WINDING], 0)
    }

    pub fn flags(&self, b: &mut Builder) -> Flags {
        let skips_triangles = self.skips(b, TRIANGLES);
        let skips_boxes = self.skips(b, BOXES);
        let faces = self.face_flags(b);
        let boxes = flag_if(b, skips_boxes, ray_flags::SKIP_BOXES);
        let with_triangles = b.or(faces, boxes);
        let without_triangles = b.u32(ray_flags::SKIP_TRIANGLES);
        let geometry = b.select(skips_triangles, without_triangles, with_triangles);

        let forced = self.modes[Self::FORCED_OPACITY];
        let culled = self.modes[Self::OPACITY_CULLING];
        let is_forced = b.ne(forced, 0);
        let forcing = flag_of_mode(b, forced, ray_flags::OPAQUE, ray_flags::NO_OPAQUE);
        let culling = flag_of_mode(b, culled, ray_flags::CULL_OPAQUE, ray_flags::CULL_NO_OPAQUE);
        let opacity = b.select(is_forced, forcing, culling);

        let ending = flag_if(b, self.accepts_any, ray_flags::TERMINATE_ON_FIRST_HIT);
        let bits = b.or(geometry, opacity);
        let bits = b.or(bits, ending);

        let is_same_opacity = b.eq(forced, culled);
        let culls_what_is_forced = b.and(is_forced, is_same_opacity);
        let skips_both = b.and(skips_triangles, skips_boxes);
        Flags { bits, culls_everything: b.or(culls_what_is_forced, skips_both) }
    }

    /// Whether `geometry` is culled, or assumed not to be there.
    fn skips(&self, b: &mut Builder, geometry: u32) -> Value {
        let kept = b.not(self.modes[Self::GEOMETRY_CULLING]);
        let searched = b.and(self.modes[Self::GEOMETRY_TYPES], kept);
        let bit = b.and(searched, geometry);
        b.eq(bit, 0)
    }

    fn face_flags(&self, b: &mut Builder) -> Value {
        let mode = self.modes[Self::TRIANGLE_CULLING];
        let front = ray_flags::CULL_FRONT_FACES;
        let back = ray_flags::CULL_BACK_FACES;
        let plain = flag_of_mode(b, mode, front, back);
        let flipped = flag_of_mode(b, mode, back, front);
        let flips_faces = self.flips_faces(b);
        b.select(flips_faces, flipped, plain)
    }

    /// With no intersection function, every triangle is a hit and no box is. Saying so lets the device search without
    /// stopping at candidates.
    fn assume_no_functions(&mut self, b: &mut Builder) {
        self.modes[Self::GEOMETRY_TYPES] = b.and(self.modes[Self::GEOMETRY_TYPES], TRIANGLES);
        let ignores_opacity = b.eq(self.modes[Self::OPACITY_CULLING], 0);
        let opaque = b.u32(OPAQUE);
        self.modes[Self::FORCED_OPACITY] = b.select(ignores_opacity, opaque, self.modes[Self::FORCED_OPACITY]);
    }

    /// As the result of `get_intersection_params`, which has the scalars `wanted`.
    pub fn to_results(self, wanted: &[Scalar]) -> Values {
        let count = |scalar| wanted.iter().filter(|&&it| it == scalar).count();
        let mut values: Values = self.modes.into_iter().take(count(Scalar::Int(32))).collect();
        if count(Scalar::Int(1)) > 1 {
            values.push(self.assumes_identity);
        }
        values.push(self.accepts_any);
        values
    }
}

fn flag_if(b: &mut Builder, condition: Value, flag: u32) -> Value {
    let flag = b.u32(flag);
    b.select(condition, flag, 0)
}

/// The flag for one of Metal's modes that is 0 for none, 1 or 2.
fn flag_of_mode(b: &mut Builder, mode: Value, first: u32, second: u32) -> Value {
    let choices = [0, first, second].map(|flag| b.u32(flag));
    b.select_by_index(mode, &choices)
}

/// All that starts a search.
pub struct Search {
    pub ray: Ray,
    pub structure: Value,
    pub mask: Value,
    pub parameters: Parameters,
}

impl Search {
    pub fn of_reset(b: &mut Builder, call: &Call, tags: Tags) -> Result<Self> {
        let mut operands = Operands { call, next: 1 };
        let ray = operands.ray()?;
        let structure = operands.take(Type::Pointer)?;
        let mask = operands.mask(b, tags)?;
        Ok(Self { ray, structure, mask, parameters: operands.parameters(b)? })
    }
}

/// A call of `intersector::intersect`.
pub struct Intersect {
    pub search: Search,
    pub table: FunctionTable,
    pub payload: Value,
    pub payload_size: Value,
    /// Which operand the payload is.
    pub payload_position: usize,
    tags: Tags,
}

impl Intersect {
    pub fn read(b: &mut Builder, call: &Call) -> Result<Self> {
        let tags = Tags::of(call)?;
        let mut operands = Operands { call, next: 0 };
        let ray = operands.ray()?;
        let structure = operands.take(Type::Pointer)?;
        let mask = operands.mask(b, tags)?;
        let table = FunctionTable(operands.take(Type::Pointer)?);
        let payload_position = operands.next;
        let payload = operands.take(Type::Pointer)?;
        let payload_size = operands.take(Type::I64)?;
        let search = Search { ray, structure, mask, parameters: operands.parameters(b)? };
        Ok(Self { search, table, payload, payload_size, payload_position, tags })
    }

    /// Changes the parameters to suit a search in which no intersection function can run.
    pub fn assume_no_functions(&mut self, b: &mut Builder) {
        self.search.parameters.assume_no_functions(b);
    }

    /// The members of the `intersection_result` that has the scalars `results`. Later versions have more.
    pub fn result_fields(&self, results: &[Scalar]) -> Vec<Field> {
        let mut fields = vec![Field::Kind, Field::Distance, Field::PrimitiveId, Field::GeometryId];
        if results.get(fields.len()) == Some(&Scalar::Pointer) {
            fields.push(Field::PrimitiveData);
        }
        if self.tags.instancing {
            fields.push(Field::InstanceId);
            if results.get(fields.len()) == Some(&Scalar::Int(32)) {
                fields.push(Field::UserInstanceId);
            }
        }
        if self.tags.triangle_data {
            fields.extend([Field::Barycentrics, Field::IsFrontFacing]);
        }
        if self.tags.world_space_data && results.last() == Some(&Scalar::Float) {
            fields.extend([Field::WorldToObject, Field::ObjectToWorld]);
        }
        fields
    }
}

/// Reads the operands of a call in order.
struct Operands<'a> {
    call: &'a Call<'a>,
    next: usize,
}

impl Operands<'_> {
    fn take(&mut self, ty: Type) -> Result<Value> {
        self.next += 1;
        self.call.typed(self.next - 1, ty)
    }

    /// All the operands of type `ty` that come next.
    fn take_all(&mut self, ty: Type) -> Values {
        let mut values = Values::new();
        while let Ok(value) = self.call.typed(self.next, ty) {
            values.push(value);
            self.next += 1;
        }
        values
    }

    fn vector(&mut self) -> Result<[Value; 3]> {
        let argument = self.call.argument(self.next)?;
        self.next += 1;
        self.call.require(argument.scalar == Scalar::Float)?;
        argument.values[..].try_into().map_err(|_| self.call.unknown())
    }

    fn ray(&mut self) -> Result<Ray> {
        let origin = self.vector()?;
        let direction = self.vector()?;
        let min_distance = self.take(Type::F32)?;
        let max_distance = self.take(Type::F32)?;
        Ok(Ray { origin, direction, min_distance, max_distance })
    }

    fn mask(&mut self, b: &mut Builder, tags: Tags) -> Result<Value> {
        if tags.instancing { self.take(Type::I32) } else { Ok(b.u32(u32::MAX)) }
    }

    /// They are the last operands.
    fn parameters(&mut self, b: &mut Builder) -> Result<Parameters> {
        let given = self.take_all(Type::I32);
        self.call.require(matches!(given.len(), OLD_MODE_COUNT | MODE_COUNT))?;
        let mut modes = [b.u32(0); MODE_COUNT];
        modes[..given.len()].copy_from_slice(&given);
        let (assumes_identity, accepts_any) = match self.take_all(Type::Bool)[..] {
            [accepts_any] => (b.bool(false), accepts_any),
            [assumes_identity, accepts_any] => (assumes_identity, accepts_any),
            _ => return Err(self.call.unknown()),
        };
        self.call.require(self.next == self.call.args.len())?;
        Ok(Parameters { modes, assumes_identity, accepts_any })
    }
}
