//! The entry point and its execution modes. They come last, as they depend on what the code has used.

use super::Emitter;
use super::writer::Id;
use crate::contract::THREADGROUP_SIZE;
use crate::error::{Cause, Result};
use crate::ir::{Builtin, IoBinding, Type};
use crate::passes::Workgroup;
use crate::stage::{Coverage, DepthChange, Topology};
use crate::{Feature, PartitionMode, PatchType, Stage, Winding};
use rspirv::spirv::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op as Opcode};

impl Emitter<'_> {
    /// Returns the id of the entry point's function.
    pub(super) fn emit_entry_point(&mut self) -> Result<Id> {
        let main = self.w.new_id();
        let model = match self.program.stage {
            Stage::Kernel => ExecutionModel::GLCompute,
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::TessellationControl => {
                self.w.require(Capability::Tessellation, Feature::Tessellation);
                self.w.execution_mode(main, ExecutionMode::OutputVertices, &[1]);
                ExecutionModel::TessellationControl
            }
            Stage::TessellationEvaluation => {
                self.emit_tessellation_modes(main)?;
                ExecutionModel::TessellationEvaluation
            }
            Stage::Fragment => {
                self.emit_fragment_modes(main);
                ExecutionModel::Fragment
            }
            Stage::Mesh => {
                self.emit_mesh_modes(main)?;
                ExecutionModel::MeshEXT
            }
            Stage::Object => {
                self.require_mesh_shading(Feature::TaskShader);
                ExecutionModel::TaskEXT
            }
            stage @ (Stage::Visible | Stage::Intersection | Stage::Other) => {
                return Err(Cause::Internal(format!("a {stage} function is no stage of a pipeline")));
            }
        };
        if let Some(workgroup) = self.program.lowered.threads.workgroup {
            self.emit_workgroup_size(main, workgroup);
        }
        self.emit_reconvergence_mode(main);
        self.emit_float_modes(main);
        self.w.entry_point(model, main, self.program.name)?;
        Ok(main)
    }

    /// `feature` is that of mesh shaders or of task shaders.
    pub(super) fn require_mesh_shading(&mut self, feature: Feature) {
        self.w.require(Capability::MeshShadingEXT, feature);
        self.w.extension("SPV_EXT_mesh_shader");
    }

    fn emit_tessellation_modes(&mut self, main: Id) -> Result<()> {
        let Some(tessellation) = &self.program.interface.tessellation else {
            return Err(Cause::Internal("an evaluation stage has no patch".into()));
        };
        let domain = match tessellation.patch_type {
            PatchType::Triangle => ExecutionMode::Triangles,
            PatchType::Quad => ExecutionMode::Quads,
        };
        let spacing = match tessellation.partition_mode {
            PartitionMode::Pow2 | PartitionMode::Integer => ExecutionMode::SpacingEqual,
            PartitionMode::FractionalOdd => ExecutionMode::SpacingFractionalOdd,
            PartitionMode::FractionalEven => ExecutionMode::SpacingFractionalEven,
        };
        // Metal looks at the domain with v pointing up, and Vulkan with v pointing down.
        let order = match tessellation.winding {
            Winding::Clockwise => ExecutionMode::VertexOrderCcw,
            Winding::CounterClockwise => ExecutionMode::VertexOrderCw,
        };
        self.w.require(Capability::Tessellation, Feature::Tessellation);
        for mode in [domain, spacing, order] {
            self.w.execution_mode(main, mode, &[]);
        }
        Ok(())
    }

    fn emit_fragment_modes(&mut self, main: Id) {
        let interface = &self.program.interface;
        self.w.execution_mode(main, ExecutionMode::OriginUpperLeft, &[]);
        if interface.early_fragment_tests {
            self.w.execution_mode(main, ExecutionMode::EarlyFragmentTests, &[]);
        }
        if interface.coverage == Some(Coverage::AfterDepthTest) {
            self.w.require(Capability::SampleMaskPostDepthCoverage, Feature::PostDepthCoverage);
            self.w.extension("SPV_KHR_post_depth_coverage");
            self.w.execution_mode(main, ExecutionMode::PostDepthCoverage, &[]);
        }
        if let Some(change) = interface.depth {
            self.w.execution_mode(main, ExecutionMode::DepthReplacing, &[]);
            match change {
                DepthChange::Any => {}
                DepthChange::Greater => self.w.execution_mode(main, ExecutionMode::DepthGreater, &[]),
                DepthChange::Less => self.w.execution_mode(main, ExecutionMode::DepthLess, &[]),
            }
        }
        let stencil = IoBinding::Builtin(Builtin::StencilReference);
        if self.body.ports.iter().any(|port| port.binding == stencil) {
            self.w.execution_mode(main, ExecutionMode::StencilRefReplacingEXT, &[]);
        }
        if interface.interlocked {
            self.w.require(Capability::FragmentShaderPixelInterlockEXT, Feature::PixelInterlock);
            self.w.extension("SPV_EXT_fragment_shader_interlock");
            self.w.execution_mode(main, ExecutionMode::PixelInterlockOrderedEXT, &[]);
        }
    }

    fn emit_mesh_modes(&mut self, main: Id) -> Result<()> {
        let Some(mesh) = self.program.interface.mesh else {
            return Err(Cause::Internal("a mesh function has no mesh".into()));
        };
        let topology = match mesh.topology {
            Topology::Point => ExecutionMode::OutputPoints,
            Topology::Line => ExecutionMode::OutputLinesEXT,
            Topology::Triangle => ExecutionMode::OutputTrianglesEXT,
        };
        self.require_mesh_shading(Feature::MeshShader);
        self.w.execution_mode(main, ExecutionMode::OutputVertices, &[mesh.max_vertices]);
        self.w.execution_mode(main, ExecutionMode::OutputPrimitivesEXT, &[mesh.max_primitives]);
        self.w.execution_mode(main, topology, &[]);
        Ok(())
    }

    /// Asks that lanes which part at a branch or a loop join again after it, as Metal's do.
    fn emit_reconvergence_mode(&mut self, main: Id) {
        if self.program.lowered.threads.subgroup_size.is_none() {
            return;
        }
        if self.target.features.contains(Feature::MaximalReconvergence) {
            self.w.require_feature(Feature::MaximalReconvergence);
            self.w.extension("SPV_KHR_maximal_reconvergence");
            self.w.execution_mode(main, ExecutionMode::MaximallyReconvergesKHR, &[]);
        } else if self.target.features.contains(Feature::UniformControlFlow) {
            self.w.require_feature(Feature::UniformControlFlow);
            self.w.extension("SPV_KHR_subgroup_uniform_control_flow");
            self.w.execution_mode(main, ExecutionMode::SubgroupUniformControlFlowKHR, &[]);
        }
    }

    fn emit_workgroup_size(&mut self, main: Id, workgroup: Workgroup) {
        let launch = &self.program.launch;
        let thread_count = launch.thread_count();
        let size = match (workgroup, thread_count) {
            (Workgroup::Flat { threads, invocations }, Some(count)) => [count.div_ceil(threads) * invocations, 1, 1],
            (Workgroup::Sliced(slices), _) => [slices.invocations, 1, 1],
            _ => launch.size.map(|extent| extent.unwrap_or(1)),
        };
        self.w.execution_mode(main, ExecutionMode::LocalSize, &size);
        if thread_count.is_none() {
            self.emit_specialized_workgroup_size(workgroup);
        }
    }

    /// Overrides `LocalSize` with a size that follows from the specialization constants.
    fn emit_specialized_workgroup_size(&mut self, workgroup: Workgroup) {
        let mut size = [0, 1, 2].map(|axis| self.threadgroup_extent(axis));
        if let Workgroup::Flat { threads, invocations } = workgroup {
            let plane = self.w.spec_binary(Opcode::IMul, size[0], size[1]);
            let mut count = self.w.spec_binary(Opcode::IMul, plane, size[2]);
            let one = self.w.u32(1);
            if workgroup.is_padded() {
                let groups = self.w.spec_div_ceil(count, threads);
                let invocations = self.w.u32(invocations);
                count = self.w.spec_binary(Opcode::IMul, groups, invocations);
            }
            size = [count, one, one];
        }
        let word = self.w.scalar_type(Type::I32);
        let ty = self.w.vector_type(word, size.len());
        let vector = self.w.spec_composite(ty, &size);
        self.w.decorate_builtin(vector, BuiltIn::WorkgroupSize);
    }

    fn threadgroup_extent(&mut self, axis: usize) -> Id {
        match self.program.launch.size[axis] {
            Some(extent) => self.w.u32(extent),
            None => self.w.spec_constant(THREADGROUP_SIZE + axis as u32, 1),
        }
    }
}
