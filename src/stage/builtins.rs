//! Built-in arguments: where a thread, a vertex or a fragment is.

use super::Wrapper;
use crate::Stage;
use crate::air::Slot;
use crate::bitcode::Type as Source;
use crate::error::Result;
use crate::ir::{Builder, Builtin, NumericType, Op, Port, QUAD, Simd, Thread, Type, Value, Values};
use smallvec::smallvec;

fn thread(b: &mut Builder, which: Thread) -> Values {
    (0..3).map(|axis| b.append(Op::Thread(which, axis), Type::I32, &[])).collect()
}

/// How many groups of `size` threads it takes to cover a threadgroup.
fn groups_of(b: &mut Builder, threadgroup: Thread, size: u32) -> Value {
    let threads = thread(b, threadgroup).into_iter().fold(b.u32(1), |product, extent| b.mul(product, extent));
    let rounded_up = b.add(threads, size - 1);
    b.udiv(rounded_up, size)
}

fn thread_builtin(b: &mut Builder, kind: &str, width: u32) -> Option<Values> {
    let one = match kind {
        "thread_position_in_grid" => return Some(thread(b, Thread::PositionInGrid)),
        "thread_position_in_threadgroup" => return Some(thread(b, Thread::PositionInThreadgroup)),
        "threadgroup_position_in_grid" => return Some(thread(b, Thread::ThreadgroupPosition)),
        "threads_per_grid" | "grid_size" => return Some(thread(b, Thread::ThreadsPerGrid)),
        "grid_origin" => return Some(thread(b, Thread::GridOrigin)),
        "threadgroups_per_grid" => return Some(thread(b, Thread::ThreadgroupsPerGrid)),
        "threads_per_threadgroup" => return Some(thread(b, Thread::ThreadsPerThreadgroup)),
        "dispatch_threads_per_threadgroup" => return Some(thread(b, Thread::DispatchedThreadsPerThreadgroup)),
        "thread_index_in_threadgroup" => thread(b, Thread::IndexInThreadgroup)[0],
        "simdgroup_index_in_threadgroup" => b.append(Op::Simd(Simd::Group), Type::I32, &[]),
        "quadgroup_index_in_threadgroup" => {
            let index = thread(b, Thread::IndexInThreadgroup)[0];
            b.udiv(index, QUAD)
        }
        "simdgroups_per_threadgroup" => groups_of(b, Thread::ThreadsPerThreadgroup, width),
        "quadgroups_per_threadgroup" => groups_of(b, Thread::ThreadsPerThreadgroup, QUAD),
        "dispatch_simdgroups_per_threadgroup" => groups_of(b, Thread::DispatchedThreadsPerThreadgroup, width),
        "dispatch_quadgroups_per_threadgroup" => groups_of(b, Thread::DispatchedThreadsPerThreadgroup, QUAD),
        _ => return None,
    };
    Some(smallvec![one])
}

fn lane_builtin(b: &mut Builder, kind: &str, width: u32) -> Option<Values> {
    Some(smallvec![match kind {
        "threads_per_simdgroup" | "thread_execution_width" => b.u32(width),
        "thread_index_in_simdgroup" => b.lane(),
        "thread_index_in_quadgroup" => {
            let lane = b.lane();
            b.urem(lane, QUAD)
        }
        _ => return None,
    }])
}

fn graphics_builtin(slot: &Slot, kind: &str, stage: Stage) -> Option<Port> {
    let builtin = match (stage, kind) {
        (Stage::Vertex, "vertex_id") => Builtin::VertexIndex,
        (Stage::Vertex, "instance_id") => Builtin::InstanceIndex,
        (Stage::Vertex, "base_vertex") => Builtin::BaseVertex,
        (Stage::Vertex, "base_instance") => Builtin::BaseInstance,
        (Stage::Fragment, "position") => Builtin::FragCoord,
        (Stage::Fragment, "point_coord") => Builtin::PointCoord,
        (Stage::Fragment, "front_facing") => Builtin::FrontFacing,
        (Stage::Fragment, "sample_id") => Builtin::SampleId,
        (Stage::Fragment, "sample_mask_in" | "sample_mask") if !slot.has("air.post_depth_coverage") => {
            Builtin::SampleMask
        }
        (Stage::Fragment, "primitive_id") => Builtin::PrimitiveId,
        (Stage::Fragment, "render_target_array_index") => Builtin::Layer,
        (Stage::Fragment, "viewport_array_index") => Builtin::ViewportIndex,
        (Stage::Fragment, "barycentric_coord") if slot.has("air.no_perspective") => Builtin::BarycentricNoPerspective,
        (Stage::Fragment, "barycentric_coord") => Builtin::Barycentric,
        _ => return None,
    };
    let mut port = Port::builtin(builtin);
    if kind == "barycentric_coord" {
        (port.qualifiers.centroid, port.qualifiers.per_sample) = (slot.has("air.centroid"), slot.has("air.sample"));
    }
    Some(port)
}

impl Wrapper<'_, '_> {
    pub(super) fn builtin(&mut self, slot: &Slot, kind: &str, ty: Source) -> Result<Option<Values>> {
        if let Some(port) = graphics_builtin(slot, kind, self.stage) {
            return self.read_port(slot, port, ty).map(Some);
        }
        let (b, width) = (&mut self.importer.b, self.importer.options.target.simd_width);
        let values = lane_builtin(b, kind, width)
            .or_else(|| self.stage.has_threadgroups().then(|| thread_builtin(b, kind, width))?);
        values.map(|values| self.as_argument(slot, &values, NumericType::Unsigned, ty)).transpose()
    }
}
