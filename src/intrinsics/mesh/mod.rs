//! The outputs of mesh and object functions.
//!
//! Metal lets any thread set any output at any time, while Vulkan wants the counts first and from all threads at once.
//! So the `set_*` intrinsics store into threadgroup memory, and [`Mesh::publish`] copies that out at the end.

mod setters;

pub(super) use setters::expand;

use crate::ir::{Builder, Builtin, IoBinding, NumericType, ObjectKind, Op, Port, Thread, Type, Unary, Value, Values};
use std::array;

/// Each component gathers in one word, whatever its type.
const WORD_BYTES: u32 = 4;
/// The axes of a threadgroup, and of a grid of them.
const AXES: usize = 3;

/// One output of every vertex or of every primitive.
pub struct Field {
    pub port: Port,
    /// The index that `set_vertex_data_mesh` or `set_primitive_data_mesh` knows a varying by.
    pub data_index: Option<u32>,
    /// Where it gathers.
    memory: Value,
}

impl Field {
    pub fn new(b: &mut Builder, port: Port, data_index: Option<u32>) -> Self {
        let size = WORD_BYTES * port.components * port.copies.unwrap_or(1);
        Self { port, data_index, memory: b.allocate(ObjectKind::Threadgroup { size }) }
    }

    /// The pointer to the first component for the vertex or the primitive `index`.
    fn pointer_to(&self, b: &mut Builder, index: Value) -> Value {
        b.offset(self.memory, index, (WORD_BYTES * self.port.components).into())
    }

    /// Copies what has gathered for the vertex or the primitive `index` to the port.
    fn publish(&self, b: &mut Builder, index: Value, flip_y: bool) {
        const Y: u32 = 1;
        let is_position = self.port.binding == IoBinding::Builtin(Builtin::Position);
        let mut operands = Values::new();
        for component in 0..self.port.components {
            let start = self.pointer_to(b, index);
            let pointer = nth_word(b, start, component);
            let bits = b.load(Type::I32, pointer);
            let mut value = match self.port.numeric_type {
                NumericType::Bool => b.ne(bits, 0),
                number => b.bitcast(bits, number.ty()),
            };
            if flip_y && is_position && component == Y {
                value = b.unary(Unary::FNeg, value);
            }
            operands.push(value);
        }
        operands.push(index);
        let port = b.port(self.port);
        b.effect(Op::Output(port), &operands);
    }
}

fn nth_word(b: &mut Builder, start: Value, index: u32) -> Value {
    b.offset_by(start, (WORD_BYTES * index).into())
}

/// What a mesh function declares that it makes. All zero for an object function.
#[derive(Clone, Copy, Debug, Default)]
pub struct MeshLimits {
    pub max_vertices: u32,
    pub max_primitives: u32,
    pub vertices_per_primitive: u32,
}

/// All outputs of one function.
pub struct Mesh {
    /// The last holds the indices of the primitives' vertices. An object function has none.
    pub fields: Vec<Field>,
    pub limits: MeshLimits,
    /// Points to the number of primitives, or for an object function to the numbers of mesh threadgroups by axis.
    counts: Value,
}

impl Mesh {
    /// Appends the start of the function, which clears the counts.
    pub fn new(b: &mut Builder, fields: Vec<Field>, limits: MeshLimits) -> Self {
        let counts = b.allocate(ObjectKind::Threadgroup { size: WORD_BYTES * AXES as u32 });
        let zero = b.u32(0);
        for axis in 0..AXES as u32 {
            let pointer = nth_word(b, counts, axis);
            b.store(pointer, zero);
        }
        b.threadgroup_barrier();
        Self { fields, limits, counts }
    }

    /// Appends the end of the function. `flip_y` negates the y of each position.
    pub fn publish(&self, b: &mut Builder, flip_y: bool) {
        b.effect(Op::Reactivate, &[]);
        b.threadgroup_barrier();
        let counts: [Value; AXES] = array::from_fn(|axis| {
            let pointer = nth_word(b, self.counts, axis as u32);
            b.load(Type::I32, pointer)
        });
        if self.fields.is_empty() {
            b.effect(Op::LaunchMeshes, &counts);
            return;
        }

        let vertex_count = b.u32(self.limits.max_vertices);
        let primitive_count = b.umin(counts[0], self.limits.max_primitives);
        b.effect(Op::SetMeshCounts, &[vertex_count, primitive_count]);
        let thread = b.append(Op::Thread(Thread::IndexInThreadgroup, 0), Type::I32, &[]);
        let thread_count = threads_in_threadgroup(b);
        b.for_range(thread, vertex_count, thread_count, |b, vertex| {
            for field in self.fields.iter().filter(|field| !field.port.qualifiers.per_primitive) {
                field.publish(b, vertex, flip_y);
            }
            self.write_default_point_size(b, vertex);
        });
        b.for_range(thread, primitive_count, thread_count, |b, primitive| {
            for field in self.fields.iter().filter(|field| field.port.qualifiers.per_primitive) {
                field.publish(b, primitive, flip_y);
            }
        });
    }

    fn builtin_field(&self, builtin: Builtin) -> Option<&Field> {
        self.fields.iter().find(|field| field.port.binding == IoBinding::Builtin(builtin))
    }

    /// Vulkan leaves the size of a point undefined unless it is written.
    fn write_default_point_size(&self, b: &mut Builder, vertex: Value) {
        let makes_points = self.limits.vertices_per_primitive == 1;
        if !makes_points || self.builtin_field(Builtin::PointSize).is_some() {
            return;
        }
        let copies = Some(self.limits.max_vertices);
        let port = b.port(Port { is_output: true, copies, ..Port::builtin(Builtin::PointSize) });
        let one = b.float(Type::F32, 1.0);
        b.effect(Op::Output(port), &[one, vertex]);
    }
}

fn threads_in_threadgroup(b: &mut Builder) -> Value {
    let mut product = b.u32(1);
    for axis in 0..AXES as u8 {
        let size = b.append(Op::Thread(Thread::ThreadsPerThreadgroup, axis), Type::I32, &[]);
        product = b.mul(product, size);
    }
    product
}
