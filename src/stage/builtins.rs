//! Built-in arguments: where a thread, a vertex or a fragment is.

use super::Wrapper;
use super::stage_in::RegionPart;
use crate::Stage;
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::error::Result;
use crate::ir::{Builder, Builtin, NumericType, Op, Port, QUAD, Simd, Thread, Type, Value, Values};
use smallvec::smallvec;

impl Wrapper<'_, '_> {
    /// `None` if the stage has no built-in of this `kind`.
    pub(super) fn builtin(&mut self, slot: &Slot, kind: &str, ty: LlvmType) -> Result<Option<Values>> {
        if self.stage == Stage::TessellationEvaluation
            && let Some(values) = self.patch_argument(slot, kind, ty)?
        {
            return Ok(Some(values));
        }
        if let Some(value) = self.view_builtin(kind)? {
            return self.convert_input(slot, &[value], NumericType::Unsigned, ty).map(Some);
        }
        if let Some(port) = graphics_builtin(slot, kind, self.stage) {
            return match self.interface.sample_id {
                Some(_) => self.read_at_sample_rate(slot, port, ty).map(Some),
                None => self.read_port(slot, port, ty).map(Some),
            };
        }
        if self.stage.has_threadgroups()
            && let Some(part) = region_part(kind)
        {
            let components = self.region(part)?;
            return self.convert_input(slot, &components, NumericType::Unsigned, ty).map(Some);
        }
        let b = &mut self.importer.b;
        let simd_width = self.importer.options.target.simd_width;
        let components = if let Some(value) = lane_builtin(b, kind, simd_width) {
            smallvec![value]
        } else if !self.stage.has_threadgroups() {
            return Ok(None);
        } else if let Some(builtin) = vector_builtin(kind) {
            along_each_axis(b, builtin)
        } else if let Some(value) = threadgroup_builtin(b, kind, simd_width) {
            smallvec![value]
        } else {
            return Ok(None);
        };
        self.convert_input(slot, &components, NumericType::Unsigned, ty).map(Some)
    }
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
        (Stage::Fragment, "sample_mask_in" | "sample_mask") => Builtin::SampleMask,
        (Stage::Fragment, "primitive_id") => Builtin::PrimitiveId,
        (Stage::Fragment, "render_target_array_index") => Builtin::Layer,
        (Stage::Fragment, "viewport_array_index") => Builtin::ViewportIndex,
        (Stage::Fragment, "barycentric_coord") => return Some(barycentric_port(slot)),
        _ => return None,
    };
    Some(Port::builtin(builtin))
}

fn barycentric_port(slot: &Slot) -> Port {
    let builtin = if slot.has("air.no_perspective") { Builtin::BarycentricNoPerspective } else { Builtin::Barycentric };
    let mut port = Port::builtin(builtin);
    port.qualifiers.centroid = slot.has("air.centroid");
    port.qualifiers.per_sample = slot.has("air.sample");
    port
}

fn region_part(kind: &str) -> Option<RegionPart> {
    match kind.strip_prefix("stage_in_").unwrap_or(kind) {
        "grid_origin" => Some(RegionPart::Origin),
        "grid_size" => Some(RegionPart::Size),
        _ => None,
    }
}

/// The built-ins that every stage has.
fn lane_builtin(b: &mut Builder, kind: &str, simd_width: u32) -> Option<Value> {
    Some(match kind {
        "threads_per_simdgroup" | "thread_execution_width" => b.u32(simd_width),
        "thread_index_in_simdgroup" => b.lane(),
        "thread_index_in_quadgroup" => {
            let lane = b.lane();
            b.urem(lane, QUAD)
        }
        _ => return None,
    })
}

/// The built-ins of a threadgroup that have a value along each axis.
fn vector_builtin(kind: &str) -> Option<Thread> {
    Some(match kind {
        "thread_position_in_grid" => Thread::PositionInGrid,
        "thread_position_in_threadgroup" => Thread::PositionInThreadgroup,
        "threadgroup_position_in_grid" => Thread::ThreadgroupPosition,
        "threads_per_grid" => Thread::ThreadsPerGrid,
        "threadgroups_per_grid" => Thread::ThreadgroupsPerGrid,
        "threads_per_threadgroup" => Thread::ThreadsPerThreadgroup,
        "dispatch_threads_per_threadgroup" => Thread::DispatchedThreadsPerThreadgroup,
        _ => return None,
    })
}

/// The built-ins of a threadgroup that are one number.
fn threadgroup_builtin(b: &mut Builder, kind: &str, simd_width: u32) -> Option<Value> {
    Some(match kind {
        "thread_index_in_threadgroup" => thread_index(b),
        "simdgroup_index_in_threadgroup" => b.append(Op::Simd(Simd::Group), Type::I32, &[]),
        "quadgroup_index_in_threadgroup" => {
            let index = thread_index(b);
            b.udiv(index, QUAD)
        }
        "simdgroups_per_threadgroup" => group_count(b, Thread::ThreadsPerThreadgroup, simd_width),
        "quadgroups_per_threadgroup" => group_count(b, Thread::ThreadsPerThreadgroup, QUAD),
        "dispatch_simdgroups_per_threadgroup" => group_count(b, Thread::DispatchedThreadsPerThreadgroup, simd_width),
        "dispatch_quadgroups_per_threadgroup" => group_count(b, Thread::DispatchedThreadsPerThreadgroup, QUAD),
        _ => return None,
    })
}

pub fn along_each_axis(b: &mut Builder, builtin: Thread) -> Values {
    (0..3).map(|axis| b.append(Op::Thread(builtin, axis), Type::I32, &[])).collect()
}

fn thread_index(b: &mut Builder) -> Value {
    b.append(Op::Thread(Thread::IndexInThreadgroup, 0), Type::I32, &[])
}

/// How many groups of `group_size` threads it takes to cover a threadgroup of `threadgroup_size`.
fn group_count(b: &mut Builder, threadgroup_size: Thread, group_size: u32) -> Value {
    let extents = along_each_axis(b, threadgroup_size);
    let mut threads = b.u32(1);
    for extent in extents {
        threads = b.mul(threads, extent);
    }
    let rounded_up = b.add(threads, group_size - 1);
    b.udiv(rounded_up, group_size)
}
