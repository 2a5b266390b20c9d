//! Writes a lowered [`Program`] as SPIR-V, and says which device features that needs. Only this module knows SPIR-V's
//! opcodes, and only through `rspirv`.
//!
//! The emitter is thin. It walks the code once and writes a few instructions for each operation; types, constants and
//! variables are declared as they are first used, so what the code does not use needs no binding and no feature. It
//! decides nothing about the code, and treats IR that is not in [`Phase::Dominated`](crate::ir::Phase) as an internal
//! error.

mod arithmetic;
mod buffers;
pub mod carrier;
mod control_flow;
mod descriptors;
mod entry;
mod float_modes;
mod images;
mod memory;
mod memory_model;
mod missing_integers;
mod objects;
mod ports;
mod ray_queries;
mod subgroups;
mod synchronization;
mod tiles;
mod vectors;
mod writer;

pub use descriptors::DescriptorWords;

use crate::error::{Cause, Result};
use crate::ir::{Accumulator, Body, Inst, ObjectId, Op, Type, Value, Variable, VectorType};
use crate::program::Program;
use crate::{Feature, Features, Stage, Target, limits};
use rspirv::binary::Disassemble;
use rspirv::spirv::{Capability, Op as Opcode, StorageClass};
use rustc_hash::FxHashMap;
use writer::{Id, Ids, Version, Writer};

pub struct Emitted {
    pub words: Vec<u32>,
    pub descriptor_words: Vec<DescriptorWords>,
    pub features: Features,
    /// For each port, whether the module declares it.
    pub used_ports: Vec<bool>,
}

struct Emitter<'a> {
    program: &'a Program<'a>,
    body: &'a Body,
    target: &'a Target,
    w: Writer,
    /// The id of each IR value, variable and port that has been written so far.
    values: Vec<Option<Id>>,
    variables: Vec<Option<Id>>,
    ports: Vec<Option<Id>>,
    /// The variable that holds an object as elements of one type.
    views: FxHashMap<(ObjectId, VectorType), Id>,
    /// The variable of each texture, sampler, acceleration structure and ray query.
    handles: FxHashMap<ObjectId, Id>,
    accumulators: FxHashMap<Accumulator, Id>,
    /// The one block of all that the code reads of the push constants.
    push_constants: Option<Id>,
    /// Counted from the first decoration.
    descriptor_words: Vec<DescriptorWords>,
    /// Whether an instruction has ended the function, which then needs no return.
    has_terminated: bool,
    /// Whether the driver might run the present branch with no lane in it; see [`Target::eager_branches`].
    in_eager_branch: bool,
    /// Whether the module has Vulkan's memory model, and not GLSL's.
    has_vulkan_model: bool,
    /// Whether the code demotes anywhere, once that has been asked.
    has_demote: Option<bool>,
}

pub fn emit(program: &Program) -> Result<Emitted> {
    let mut emitter = Emitter::new(program);
    emitter.require_stores();
    emitter.require_memory_model();
    emitter.emit_code(&program.body.code)?;
    emitter.require_sample_rate();
    if !emitter.has_terminated {
        emitter.w.effect(Opcode::Return, &[]);
    }
    emitter.check_ports_are_distinct()?;
    let main = emitter.emit_entry_point()?;
    emitter.finish(main)
}

/// The module as text, in the notation of SPIR-V's assembler.
pub fn disassemble(words: &[u32]) -> Result<String> {
    match rspirv::dr::load_words(words) {
        Ok(module) => Ok(module.disassemble()),
        Err(error) => Err(Cause::Internal(format!("the SPIR-V cannot be read back: {error}"))),
    }
}

fn version_for(program: &Program) -> Version {
    if program.options.target.vulkan_minor >= 2 {
        Version::V1_5
    } else if matches!(program.stage, Stage::Mesh | Stage::Object) {
        Version::V1_4
    } else {
        Version::V1_3
    }
}

impl<'a> Emitter<'a> {
    fn new(program: &'a Program) -> Self {
        let body = &program.body;
        Self {
            program,
            body,
            target: &program.options.target,
            w: Writer::new(version_for(program), body.insts.len()),
            values: vec![None; body.insts.len()],
            variables: vec![None; body.variables.len()],
            ports: vec![None; body.ports.len()],
            views: FxHashMap::default(),
            handles: FxHashMap::default(),
            accumulators: FxHashMap::default(),
            push_constants: None,
            descriptor_words: Vec::new(),
            has_terminated: false,
            in_eager_branch: false,
            has_vulkan_model: memory_model::needs_vulkan_model(program),
            has_demote: None,
        }
    }

    fn finish(self, main: Id) -> Result<Emitted> {
        let features = self.w.features();
        if let Some(missing) = features.iter().find(|&feature| !self.target.features.contains(feature)) {
            return Err(Cause::MissingFeature(missing));
        }
        let module = self.w.finish(main);
        limits::SPIRV_IDS.check(module.id_bound)?;

        let mut descriptor_words = self.descriptor_words;
        for words in &mut descriptor_words {
            words.set += module.decorations_start;
            words.binding += module.decorations_start;
        }
        let used_ports = self.ports.iter().map(Option::is_some).collect();
        Ok(Emitted { words: module.words, descriptor_words, features, used_ports })
    }

    /// Vertex and fragment functions need a feature to write memory.
    fn require_stores(&mut self) {
        if !self.program.usages.writes_shared_memory {
            return;
        }
        match self.program.stage {
            Stage::Vertex | Stage::TessellationEvaluation => self.w.require_feature(Feature::VertexStores),
            Stage::Fragment => self.w.require_feature(Feature::FragmentStores),
            _ => {}
        }
    }

    /// The id of `value`, which must be a constant or have been written.
    #[inline(always)]
    fn value(&mut self, value: Value) -> Result<Id> {
        match self.values[value.index()] {
            Some(id) => Ok(id),
            None => self.declare_constant(value),
        }
    }

    #[cold]
    fn declare_constant(&mut self, value: Value) -> Result<Id> {
        let inst = &self.body[value];
        let id = if let Op::Const(bits) = inst.op {
            self.w.constant(inst.ty, bits)
        } else if let Op::SpecConstant { id, default } = inst.op {
            self.w.spec_constant(id, default)
        } else if inst.op == Op::Poison {
            self.w.constant(inst.ty, 0)
        } else {
            return Err(self.internal_error(value, "is used, but has no definition"));
        };
        self.values[value.index()] = Some(id);
        Ok(id)
    }

    fn values(&mut self, values: &[Value]) -> Result<Ids> {
        let mut ids = Ids::new();
        for &value in values {
            ids.push(self.value(value)?);
        }
        Ok(ids)
    }

    fn variable(&mut self, variable: Variable) -> Id {
        if let Some(id) = self.variables[variable.index()] {
            return id;
        }
        let ty = self.body.variables[variable.index()].ty;
        let type_id = self.w.scalar_type(ty);
        // Inactive lanes read variables that they never set, and must not find `undef` there.
        let zero = self.w.constant(ty, 0);
        let id = self.w.variable(StorageClass::Function, type_id, Some(zero));
        self.variables[variable.index()] = Some(id);
        id
    }

    #[cold]
    fn internal_error(&self, value: Value, problem: &str) -> Cause {
        Cause::Internal(format!("`{}` {problem}", self.body.describe(value)))
    }

    /// Writes one instruction, and returns the id of its result if it has one.
    #[inline(always)]
    fn emit_inst(&mut self, value: Value) -> Result<Option<Id>> {
        let inst = &self.body[value];
        let result = match inst.op {
            Op::Unary(op) => Some(self.emit_unary(op, inst)?),
            Op::Binary(op) => Some(self.emit_binary(op, inst)?),
            Op::Compare(op) => Some(self.emit_compare(op, inst)?),
            Op::Cast(_) | Op::Join if self.has_missing_integer(value) => Some(self.emit_with_missing_integer(value)?),
            Op::Cast(op) => Some(self.emit_cast(op, inst)?),
            Op::Select => Some(self.emit_select(inst)?),
            Op::Fma => Some(self.emit_fma(inst)?),
            Op::Join => Some(self.emit_join(inst)?),
            Op::Extract(index) => Some(self.emit_extract(index, inst)?),
            Op::Get(variable) => Some(self.emit_get(variable, inst)),
            Op::Set(variable) => self.emit_set(variable, inst).map(no_result)?,

            Op::LoadElement(_) | Op::StoreElement(_) | Op::AtomicElement(..) if self.is_out_of_bounds(inst) => {
                self.emit_out_of_bounds(inst)?
            }
            Op::LoadElement(memory) => Some(self.emit_load(memory, inst.ty.into(), inst)?),
            Op::StoreElement(memory) => {
                self.emit_store(memory, self.body.accessed_type(inst).into(), inst).map(no_result)?
            }
            Op::Vector(op) => self.emit_vector(op, inst)?,
            Op::Tile(op) => self.emit_tile(op, inst)?,
            Op::AtomicElement(memory, op) => self.emit_memory_atomic(memory, op, inst)?,
            Op::Barrier(scope, kinds) => {
                self.emit_barrier(scope, kinds);
                None
            }
            // The image operation that uses it loads it.
            Op::Handle(_) => None,
            Op::Image(op) => self.emit_image(op, inst)?,
            Op::RayQuery(query, action) => self.emit_ray_query(query, action, inst)?,
            Op::Residency => return Err(Cause::unsupported("sparse textures")),

            Op::Input(port, component) => Some(self.emit_input(port, component)),
            Op::Interpolate(port, component, site) => Some(self.emit_interpolate(port, component, site, inst)?),
            Op::Output(port) => self.emit_output(port, inst).map(no_result)?,
            Op::Subgroup(op) => Some(self.emit_subgroup(op, inst)?),
            Op::Derivative(axis) => Some(self.emit_derivative(axis, inst)?),
            Op::Demote => self.emit_demote(inst).map(no_result)?,
            Op::BeginInterlock => self.emit_effect(Opcode::BeginInvocationInterlockEXT, inst).map(no_result)?,
            Op::EndInterlock => self.emit_effect(Opcode::EndInvocationInterlockEXT, inst).map(no_result)?,
            Op::SetMeshCounts => self.emit_effect(Opcode::SetMeshOutputsEXT, inst).map(no_result)?,
            Op::LaunchMeshes => self.emit_launch_meshes(inst).map(no_result)?,

            Op::Const(_) | Op::Poison | Op::SpecConstant { .. } | Op::Address(_) => {
                return Err(self.internal_error(value, "is a constant, but stands in the code"));
            }
            Op::MakeTuple
            | Op::Offset { .. }
            | Op::InSpace(_)
            | Op::Load { .. }
            | Op::Store { .. }
            | Op::Atomic(_)
            | Op::BeginLifetime(_)
            | Op::Thread(..)
            | Op::Reactivate
            | Op::Simd(_) => return Err(self.internal_error(value, "was not lowered")),
        };
        Ok(result)
    }

    fn emit_get(&mut self, variable: Variable, inst: &Inst) -> Id {
        let pointer = self.variable(variable);
        let ty = self.w.scalar_type(inst.ty);
        self.w.load(ty, pointer)
    }

    fn emit_set(&mut self, variable: Variable, inst: &Inst) -> Result<()> {
        let pointer = self.variable(variable);
        let value = self.value(inst.args[0])?;
        self.w.store(pointer, value);
        Ok(())
    }

    fn emit_extract(&mut self, index: u8, inst: &Inst) -> Result<Id> {
        let tuple = self.value(inst.args[0])?;
        let ty = self.w.scalar_type(inst.ty);
        // SPIR-V has no vectors of one element.
        if let Op::Image(op) = self.body[inst.args[0]].op
            && op.result_types(Type::Tuple).len() == 1
        {
            return Ok(tuple);
        }
        Ok(self.w.composite_extract(ty, tuple, index.into()))
    }

    fn emit_effect(&mut self, opcode: Opcode, inst: &Inst) -> Result<()> {
        let operands = self.values(&inst.args)?;
        self.w.effect(opcode, &operands);
        Ok(())
    }

    fn emit_derivative(&mut self, axis: u8, inst: &Inst) -> Result<Id> {
        self.w.capability(Capability::DerivativeControl);
        let ty = self.w.scalar_type(inst.ty);
        let x = self.value(inst.args[0])?;
        let opcode = if axis == 0 { Opcode::DPdxFine } else { Opcode::DPdyFine };
        Ok(self.w.compute(opcode, ty, &[x]))
    }

    fn emit_demote(&mut self, inst: &Inst) -> Result<()> {
        if !self.target.features.contains(Feature::Demote) {
            // `defer_discard` has left nothing after it. What closes its branch goes in a block that nothing reaches.
            self.w.effect(Opcode::Kill, &[]);
            let unreachable = self.w.new_label();
            self.w.label(unreachable);
            return Ok(());
        }
        self.w.require(Capability::DemoteToHelperInvocation, Feature::Demote);
        self.w.extension("SPV_EXT_demote_to_helper_invocation");
        self.emit_effect(Opcode::DemoteToHelperInvocation, inst)
    }

    fn emit_launch_meshes(&mut self, inst: &Inst) -> Result<()> {
        let mut operands = self.values(&inst.args)?;
        operands.extend(self.payload()?);
        self.w.effect(Opcode::EmitMeshTasksEXT, &operands);
        self.has_terminated = true;
        Ok(())
    }
}

fn no_result((): ()) -> Option<Id> {
    None
}
