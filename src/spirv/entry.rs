//! The entry point and its execution modes.

use super::Emitter;
use super::writer::{Id, Section, V1_4, words_of};
use crate::contract::THREADGROUP_SIZE;
use crate::error::{Cause, Result};
use crate::ir::{Builtin, IoBinding, Type};
use crate::passes::Workgroup;
use crate::stage::DepthChange;
use crate::{Feature, Stage};
use rspirv::spirv::{BuiltIn, Capability, Decoration, ExecutionMode as Mode, ExecutionModel, Op as Code};

/// An instruction has at most 65,535 words, and the entry point lists every global variable.
const MOST_INTERFACE_WORDS: usize = 65_532;

struct Modes {
    main: Id,
    words: Section,
}

impl Modes {
    fn add(&mut self, mode: Mode, operands: &[u32]) {
        self.words.put_parts(Code::ExecutionMode, &[self.main, mode as u32], operands);
    }
}

impl Emitter<'_> {
    pub(super) fn require_meshes(&mut self, feature: Feature) {
        self.w.require(Capability::MeshShadingEXT, feature);
        self.w.extension("SPV_EXT_mesh_shader");
    }

    /// Returns the function's id.
    pub(super) fn entry_point(&mut self) -> Result<Id> {
        let mut modes = Modes { main: self.w.id(), words: Section::default() };
        let model = match self.program.stage {
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Fragment => {
                self.fragment_modes(&mut modes);
                ExecutionModel::Fragment
            }
            Stage::Mesh => {
                self.require_meshes(Feature::MeshShader);
                let [vertices, primitives, corners] = self.program.mesh_limits;
                modes.add(Mode::OutputVertices, &[vertices]);
                modes.add(Mode::OutputPrimitivesEXT, &[primitives]);
                modes.add(
                    [Mode::OutputPoints, Mode::OutputLinesEXT, Mode::OutputTrianglesEXT][corners as usize - 1],
                    &[],
                );
                ExecutionModel::MeshEXT
            }
            Stage::Object => {
                self.require_meshes(Feature::TaskShader);
                ExecutionModel::TaskEXT
            }
            _ => ExecutionModel::GLCompute,
        };
        if let Some(workgroup) = self.program.workgroup {
            self.workgroup_size(workgroup, &mut modes);
        }
        self.float_modes(&mut modes);

        let operands = [words_of(self.program.name), std::mem::take(&mut self.w.interface)].concat();
        if operands.len() > MOST_INTERFACE_WORDS {
            return Err(Cause::Limit { what: "the number of global variables", limit: MOST_INTERFACE_WORDS as u64 });
        }
        self.w.entry.put_parts(Code::EntryPoint, &[model as u32, modes.main], &operands);
        self.w.entry.0.append(&mut modes.words.0);
        Ok(modes.main)
    }

    fn fragment_modes(&mut self, modes: &mut Modes) {
        let interface = self.program.interface;
        modes.add(Mode::OriginUpperLeft, &[]);
        if interface.early_fragment_tests {
            modes.add(Mode::EarlyFragmentTests, &[]);
        }
        if let Some(change) = interface.depth {
            modes.add(Mode::DepthReplacing, &[]);
            match change {
                DepthChange::Any => {}
                DepthChange::Greater => modes.add(Mode::DepthGreater, &[]),
                DepthChange::Less => modes.add(Mode::DepthLess, &[]),
            }
        }
        if self.body.ports.iter().any(|port| port.link == IoBinding::Builtin(Builtin::StencilReference)) {
            modes.add(Mode::StencilRefReplacingEXT, &[]);
        }
        if interface.interlocked {
            self.w.require(Capability::FragmentShaderPixelInterlockEXT, Feature::PixelInterlock);
            self.w.extension("SPV_EXT_fragment_shader_interlock");
            modes.add(Mode::PixelInterlockOrderedEXT, &[]);
        }
    }

    fn workgroup_size(&mut self, workgroup: Workgroup, modes: &mut Modes) {
        let launch = self.program.launch;
        let size = match (workgroup, launch.thread_count()) {
            (Workgroup::Flat { threads, invocations }, Some(count)) => [count.div_ceil(threads) * invocations, 1, 1],
            _ => launch.size.map(|size| size.unwrap_or(1)),
        };
        modes.add(Mode::LocalSize, &size);
        if launch.thread_count().is_some() {
            return;
        }
        let w = &mut self.w;
        let mut size = [0, 1, 2].map(|axis| match launch.size[axis] {
            Some(size) => w.u32(size),
            None => w.specialized(THREADGROUP_SIZE + axis as u32, 1),
        });
        if let Workgroup::Flat { threads, invocations } = workgroup {
            let plane = w.specialized_op(Code::IMul, size[0], size[1]);
            size = [w.specialized_op(Code::IMul, plane, size[2]), w.u32(1), w.u32(1)];
            if workgroup.is_padded() {
                let (groups, invocations) = (w.specialized_quotient(size[0], threads), w.u32(invocations));
                size[0] = w.specialized_op(Code::IMul, groups, invocations);
            }
        }
        let word = w.ty(Type::I32);
        let ty = w.vector_type(word, 3);
        let vector = w.constant_of(Code::SpecConstantComposite, &[ty, size[0], size[1], size[2]]);
        w.decorate(vector, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize as u32]);
    }

    /// Asks for Apple's float behaviour, as far as the device offers it.
    fn float_modes(&mut self, modes: &mut Modes) {
        let preserve = (Mode::SignedZeroInfNanPreserve, Capability::SignedZeroInfNanPreserve);
        let wishes = [
            (Type::F16, Feature::PreserveSpecials16, preserve),
            (Type::F32, Feature::PreserveSpecials32, preserve),
            (Type::F64, Feature::PreserveSpecials64, preserve),
            (Type::F16, Feature::PreserveDenormals16, (Mode::DenormPreserve, Capability::DenormPreserve)),
            (Type::F32, Feature::FlushDenormals32, (Mode::DenormFlushToZero, Capability::DenormFlushToZero)),
            (Type::F16, Feature::RoundToEven16, (Mode::RoundingModeRTE, Capability::RoundingModeRTE)),
        ];
        for (ty, feature, (mode, capability)) in wishes {
            if self.w.uses(ty) && self.program.options.target.features.contains(feature) {
                self.w.require(capability, feature);
                self.w.extension_before(V1_4, "SPV_KHR_float_controls");
                modes.add(mode, &[ty.bits()]);
            }
        }
    }
}
