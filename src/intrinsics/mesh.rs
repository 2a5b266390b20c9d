//! The outputs of mesh and object functions.
//!
//! Metal lets any thread set any output at any time, while Vulkan wants the counts first and from all threads at once.
//! So the outputs gather in threadgroup memory, and [`Mesh::publish`] copies them out at the end.

use super::{Call, Context, Scalar};
use crate::error::Result;
use crate::ir::Signedness;
use crate::ir::{Builder, Builtin, IoBinding, NumericType, ObjectKind, Op, Port, Thread, Type, Unary, Value, Values};
use crate::math::{Number, convert};

/// One output of every vertex or of every primitive.
pub struct Field {
    pub port: Port,
    /// The index that `set_vertex_data_mesh` or `set_primitive_data_mesh` knows a varying by.
    pub data_index: Option<u32>,
    /// Where it gathers, as words.
    memory: Value,
}

impl Field {
    pub fn new(b: &mut Builder, port: Port, data_index: Option<u32>) -> Self {
        let size = 4 * port.components * port.copies.unwrap_or(1);
        Self { port, data_index, memory: b.allocate(ObjectKind::Threadgroup { size }) }
    }

    fn word(&self, b: &mut Builder, copy: Value, component: u32) -> Value {
        let start = b.offset(self.memory, copy, (4 * self.port.components).into());
        b.offset_by(start, (4 * component).into())
    }
}

/// What a mesh function declares that it makes. All zero for an object function.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeshLimits {
    pub max_vertices: u32,
    pub max_primitives: u32,
    pub vertices_per_primitive: u32,
}

pub struct Mesh {
    pub fields: Vec<Field>,
    pub limits: MeshLimits,
    /// The number of primitives, or for an object function the three numbers of mesh threadgroups.
    counts: Value,
}

impl Mesh {
    /// Appends the start of the function. An object function has no fields, vertices or primitives.
    pub fn new(b: &mut Builder, fields: Vec<Field>, limits: MeshLimits) -> Self {
        let (counts, zero) = (b.allocate(ObjectKind::Threadgroup { size: 12 }), b.u32(0));
        for offset in [0, 4, 8] {
            let count = b.offset_by(counts, offset);
            b.store(count, zero);
        }
        b.threadgroup_barrier();
        Self { fields, limits, counts }
    }

    /// Appends the end of the function.
    pub fn publish(&self, b: &mut Builder, flip_y: bool) {
        b.effect(Op::Reactivate, &[]);
        b.threadgroup_barrier();
        let counts = [0, 4, 8].map(|offset| {
            let count = b.offset_by(self.counts, offset);
            b.load(Type::I32, count)
        });
        if self.fields.is_empty() {
            b.effect(Op::LaunchMeshes, &counts);
            return;
        }
        let (vertices, primitives) = (b.u32(self.limits.max_vertices), b.umin(counts[0], self.limits.max_primitives));
        b.effect(Op::SetMeshCounts, &[vertices, primitives]);
        let own = b.append(Op::Thread(Thread::IndexInThreadgroup, 0), Type::I32, &[]);
        let threads = (0..3).fold(b.u32(1), |product, axis| {
            let size = b.append(Op::Thread(Thread::ThreadsPerThreadgroup, axis), Type::I32, &[]);
            b.mul(product, size)
        });
        for (per_primitive, count) in [(false, vertices), (true, primitives)] {
            b.for_range(own, count, threads, |b, copy| {
                let fields = self.fields.iter().filter(|field| field.port.qualifiers.per_primitive == per_primitive);
                fields.for_each(|field| copy_out(b, field, copy, flip_y));
                if !per_primitive {
                    self.default_point_size(b, copy);
                }
            });
        }
    }

    /// Vulkan leaves the size of a point undefined unless it is written.
    fn default_point_size(&self, b: &mut Builder, vertex: Value) {
        let port =
            Port { is_output: true, copies: Some(self.limits.max_vertices), ..Port::builtin(Builtin::PointSize) };
        if self.limits.vertices_per_primitive == 1 && self.fields.iter().all(|field| field.port.link != port.link) {
            let (port, one) = (b.port(port), b.float(Type::F32, 1.0));
            b.effect(Op::Output(port), &[one, vertex]);
        }
    }
}

fn copy_out(b: &mut Builder, field: &Field, copy: Value, flip_y: bool) {
    let component = |index| {
        let word = field.word(b, copy, index);
        let bits = b.load(Type::I32, word);
        let value = if field.port.number == NumericType::Bool {
            b.ne(bits, 0)
        } else {
            b.bitcast(bits, field.port.number.ty())
        };
        let is_flipped = flip_y && index == 1 && field.port.link == IoBinding::Builtin(Builtin::Position);
        if is_flipped { b.unary(Unary::FNeg, value) } else { value }
    };
    let operands: Values = (0..field.port.components).map(component).chain([copy]).collect();
    let port = b.port(field.port);
    b.effect(Op::Output(port), &operands);
}

pub fn expand(b: &mut Builder, call: &Call, name: &str, context: &Context) -> Result<Values> {
    let mesh = context.mesh.as_ref().ok_or_else(|| call.unknown())?;
    let find =
        |test: &dyn Fn(&Field) -> bool| mesh.fields.iter().find(|field| test(field)).ok_or_else(|| call.unknown());
    let builtin = |builtin| find(&|field| field.port.link == IoBinding::Builtin(builtin));
    let (first, zero) = (call.word(b, 1), b.u32(0));
    // The field, the vertex or primitive, the first word within that, and the operand that holds the values.
    let (field, copy, skipped, values_at) = match name {
        "set_primitive_count_mesh" => return set_words(b, call, 1, mesh.counts, NumericType::Unsigned, 1),
        "set_threadgroups_per_grid_mesh_properties" => {
            return set_words(b, call, 1, mesh.counts, NumericType::Unsigned, 3);
        }
        "set_position_mesh" => (builtin(Builtin::Position)?, first?, zero, 2),
        "set_point_size_mesh" => (builtin(Builtin::PointSize)?, first?, zero, 2),
        "set_clip_distance_mesh" => (builtin(Builtin::ClipDistance)?, call.word(b, 2)?, first?, 3),
        "set_render_target_array_index_mesh" => (builtin(Builtin::Layer)?, first?, zero, 2),
        "set_viewport_array_index_mesh" => (builtin(Builtin::ViewportIndex)?, first?, zero, 2),
        "set_primitive_id_mesh" => (builtin(Builtin::PrimitiveId)?, first?, zero, 2),
        "set_primitive_culled_mesh" => (builtin(Builtin::CullPrimitive)?, first?, zero, 2),
        "set_index_mesh" | "set_indices_mesh" => (mesh.fields.last().ok_or_else(|| call.unknown())?, zero, first?, 2),
        "set_vertex_data_mesh" | "set_primitive_data_mesh" => {
            let (index, per_primitive) =
                (b.as_constant(first?).ok_or_else(|| call.unknown())?, name.contains("primitive"));
            let is_it = |field: &Field| {
                field.data_index == Some(index as u32) && field.port.qualifiers.per_primitive == per_primitive
            };
            (find(&is_it)?, call.word(b, 2)?, zero, 3)
        }
        _ => return Err(call.unknown()),
    };
    let start = field.word(b, copy, 0);
    let start = b.offset(start, skipped, 4);
    set_words(b, call, values_at, start, field.port.number, 4)
}

/// Stores operand `index`, of at most `most` elements, as words from `start` on.
fn set_words(
    b: &mut Builder,
    call: &Call,
    index: usize,
    start: Value,
    number: NumericType,
    most: usize,
) -> Result<Values> {
    let operand = call.argument(index)?;
    if operand.scalar.ty().is_float() != (number == NumericType::Float)
        || operand.scalar.bits() > 32
        || operand.values.len() > most
    {
        return Err(call.unknown());
    }
    let (wide, signed) =
        (if number == NumericType::Float { Scalar::Float } else { Scalar::Int(32) }, number == NumericType::Signed);
    for (&value, position) in operand.values.iter().zip(0..) {
        let (word, value) = (
            b.offset_by(start, 4 * position),
            convert(
                b,
                value,
                Number::new(operand.scalar, Signedness::from_signed(signed)),
                Number::new(wide, Signedness::from_signed(signed)),
            ),
        );
        b.store(word, value);
    }
    Ok(Values::new())
}
