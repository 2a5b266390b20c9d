//! The `set_*_mesh` intrinsics. Each stores its last operand in the threadgroup memory of a [`Mesh`].
//!
//! The first operand is the mesh, of which a function has only one. Up to two indices follow it.

use super::{AXES, Field, Mesh, WORD_BYTES, nth_word};
use crate::error::Result;
use crate::intrinsics::{Call, Context};
use crate::ir::{Builder, Builtin, NumericType, Scalar, Signedness, Value, Values};
use crate::math::{Number, convert};

// The positions of the operands after the mesh.
const FIRST: usize = 1;
const SECOND: usize = 2;
const THIRD: usize = 3;

const MAX_COMPONENTS: usize = 4;

/// Where a call stores, and what.
struct Store {
    start: Value,
    number: NumericType,
    /// The position of the operand that is stored.
    operand: usize,
    max_elements: usize,
}

pub fn expand(b: &mut Builder, call: &Call, stem: &str, context: &Context) -> Result<Values> {
    let Some(mesh) = &context.mesh else { return Err(call.unknown()) };
    let store = match stem {
        "set_primitive_count_mesh" => Store::of_counts(mesh, 1),
        "set_threadgroups_per_grid_mesh_properties" => Store::of_counts(mesh, AXES),
        _ => locate(b, call, stem, mesh)?.into_store(b),
    };
    store.emit(b, call)?;
    Ok(Values::new())
}

/// A place in a field, and the position of the operand that goes there.
struct Place<'a> {
    field: &'a Field,
    /// The vertex or the primitive.
    index: Value,
    first_component: Value,
    operand: usize,
}

fn locate<'a>(b: &mut Builder, call: &Call, stem: &str, mesh: &'a Mesh) -> Result<Place<'a>> {
    let first = call.word(b, FIRST)?;
    let zero = b.u32(0);
    let found = |field: Option<&'a Field>| field.ok_or_else(|| call.unknown());
    let whole_builtin = |builtin| {
        let field = found(mesh.builtin_field(builtin))?;
        Ok(Place { field, index: first, first_component: zero, operand: SECOND })
    };
    match stem {
        "set_position_mesh" => whole_builtin(Builtin::Position),
        "set_point_size_mesh" => whole_builtin(Builtin::PointSize),
        "set_render_target_array_index_mesh" => whole_builtin(Builtin::Layer),
        "set_viewport_array_index_mesh" => whole_builtin(Builtin::ViewportIndex),
        "set_primitive_id_mesh" => whole_builtin(Builtin::PrimitiveId),
        "set_primitive_culled_mesh" => whole_builtin(Builtin::CullPrimitive),
        "set_clip_distance_mesh" => {
            let field = found(mesh.builtin_field(Builtin::ClipDistance))?;
            Ok(Place { field, index: call.word(b, SECOND)?, first_component: first, operand: THIRD })
        }
        // Metal counts the indices of all primitives as one list.
        "set_index_mesh" | "set_indices_mesh" => {
            let field = found(mesh.fields.last())?;
            Ok(Place { field, index: zero, first_component: first, operand: SECOND })
        }
        "set_vertex_data_mesh" | "set_primitive_data_mesh" => {
            let Some(data_index) = b.as_constant(first) else { return Err(call.unknown()) };
            let per_primitive = stem == "set_primitive_data_mesh";
            let field = found(mesh.fields.iter().find(|field| {
                field.data_index == Some(data_index as u32) && field.port.qualifiers.per_primitive == per_primitive
            }))?;
            Ok(Place { field, index: call.word(b, SECOND)?, first_component: zero, operand: THIRD })
        }
        _ => Err(call.unknown()),
    }
}

impl Place<'_> {
    fn into_store(self, b: &mut Builder) -> Store {
        let components = self.field.pointer_to(b, self.index);
        let start = b.offset(components, self.first_component, WORD_BYTES.into());
        Store { start, number: self.field.port.numeric_type, operand: self.operand, max_elements: MAX_COMPONENTS }
    }
}

impl Store {
    fn of_counts(mesh: &Mesh, max_elements: usize) -> Self {
        Self { start: mesh.counts, number: NumericType::Unsigned, operand: FIRST, max_elements }
    }

    /// Stores each element of the operand, widened to a word.
    fn emit(&self, b: &mut Builder, call: &Call) -> Result<()> {
        let word = match self.number {
            NumericType::Float => Number::float(Scalar::Float),
            NumericType::Signed => Number::new(Scalar::Int(32), Signedness::Signed),
            NumericType::Unsigned | NumericType::Bool => Number::new(Scalar::Int(32), Signedness::Unsigned),
        };
        let operand = call.argument(self.operand)?;
        call.require(operand.scalar.ty().is_float() == word.scalar.ty().is_float())?;
        call.require(operand.scalar.bits() <= word.scalar.bits() && operand.values.len() <= self.max_elements)?;

        let given = Number::new(operand.scalar, word.signedness);
        for (&element, index) in operand.values.iter().zip(0..) {
            let pointer = nth_word(b, self.start, index);
            let value = convert(b, element, given, word);
            b.store(pointer, value);
        }
        Ok(())
    }
}
