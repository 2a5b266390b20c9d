//! Writes lowered IR as SPIR-V. Only this module knows SPIR-V's opcodes, and only through `rspirv`.

mod arithmetic;
mod control_flow;
mod entry;
mod images;
mod memory;
mod objects;
mod ports;
mod subgroups;
mod synchronization;
mod usage;
mod writer;

use crate::error::{Cause, Result};
use crate::intrinsics::Coherence;
use crate::ir::{Body, ObjectId, Op, Type, Value, Variable, for_each_inst};
use crate::passes::{Launch, Workgroup};
use crate::stage::Interface;
use crate::{Feature, Features, Options, Stage};
use rspirv::spirv::{Capability, Op as Code, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use writer::{Id, Writer};

pub use usage::Usage;

/// Everything about a stage that the emitter needs.
#[derive(Clone, Copy)]
pub struct Program<'a> {
    pub name: &'a str,
    pub stage: Stage,
    pub body: &'a Body,
    pub interface: &'a Interface,
    pub options: &'a Options,
    pub launch: &'a Launch,
    pub workgroup: Option<Workgroup>,
    pub coherence: Coherence,
    /// For a mesh function: the most vertices and primitives, and the vertices in a primitive.
    pub mesh_limits: [u32; 3],
    /// The length of a threadgroup argument that is left to be specialized and then is not.
    pub default_threadgroup_length: u32,
}

pub struct Emitted {
    pub words: Vec<u32>,
    /// Where the set and the binding number of each descriptor variable stand.
    pub descriptor_words: Vec<[usize; 2]>,
    pub features: Features,
    /// For each object.
    pub usages: Vec<Usage>,
    pub used_ports: Vec<bool>,
}

type Ids = SmallVec<[Id; 8]>;

struct Emitter<'a> {
    program: Program<'a>,
    body: &'a Body,
    w: Writer,
    /// For each value, variable and port; 0 until it is written.
    values: Vec<Id>,
    variables: Vec<Id>,
    ports: Vec<Id>,
    /// The variable that holds an object as elements of one type.
    arrays: FxHashMap<(ObjectId, Type), Id>,
    usages: Vec<Usage>,
    descriptor_words: Vec<[usize; 2]>,
    has_ended: bool,
    /// Whether the driver might run the present branch with no lane in it; see [`crate::Target::eager_branches`].
    is_eager: bool,
}

pub fn emit(program: Program) -> Result<Emitted> {
    let body = program.body;
    let version = match program.stage {
        _ if program.options.target.vulkan_minor >= 2 => writer::V1_5,
        Stage::Mesh | Stage::Object => writer::V1_4,
        _ => writer::V1_3,
    };
    let mut emitter = Emitter {
        program,
        body,
        w: Writer::new(version, body.insts.len()),
        values: vec![0; body.insts.len()],
        variables: vec![0; body.variables.len()],
        ports: vec![0; body.ports.len()],
        arrays: FxHashMap::default(),
        usages: vec![Usage::default(); body.objects.len()],
        descriptor_words: Vec::new(),
        has_ended: false,
        is_eager: false,
    };
    for_each_inst(&body.code, &mut |value| emitter.note_usage(value));
    emitter.code(&body.code)?;
    if !emitter.has_ended {
        emitter.w.code.put(Code::Return, &[]);
    }
    emitter.refuse_shared_places()?;
    let main = emitter.entry_point()?;

    let features = emitter.w.features;
    if let Some(missing) = features.iter().find(|&feature| !program.options.target.features.contains(feature)) {
        return Err(Cause::MissingFeature(missing));
    }
    let (words, decorations_at) = emitter.w.finish(main);
    crate::limits::SPIRV_IDS.check(words[3])?;
    let descriptor_words = emitter.descriptor_words.iter().map(|pair| pair.map(|at| decorations_at + at)).collect();
    let used_ports = emitter.ports.iter().map(|&id| id != 0).collect();
    Ok(Emitted { words, descriptor_words, features, usages: emitter.usages, used_ports })
}

impl Emitter<'_> {
    #[inline]
    fn id(&mut self, value: Value) -> Id {
        if self.values[value.index()] == 0 {
            let inst = &self.body[value];
            self.values[value.index()] = match inst.op {
                Op::SpecConstant { id, default } => self.w.specialized(id, default),
                Op::Const(bits) => self.w.constant(inst.ty, bits),
                _ => self.w.constant(inst.ty, 0),
            };
        }
        self.values[value.index()]
    }

    fn ids(&mut self, values: &[Value]) -> Ids {
        let mut ids = Ids::new();
        values.iter().for_each(|&value| ids.push(self.id(value)));
        ids
    }

    fn variable(&mut self, variable: Variable) -> Id {
        if self.variables[variable.index()] == 0 {
            let ty = self.body.variables[variable.index()].ty;
            // Inactive lanes read variables that they never set, and must not find `undef` there.
            let (type_id, zero) = (self.w.ty(ty), self.w.constant(ty, 0));
            self.variables[variable.index()] = self.w.variable(StorageClass::Function, type_id, Some(zero));
        }
        self.variables[variable.index()]
    }

    /// The id of the result, or 0.
    fn inst(&mut self, value: Value) -> Result<Id> {
        let inst = &self.body[value];
        let (ty, args) = (inst.ty, &inst.args[..]);
        match inst.op {
            op if op.is_arithmetic() => return self.arithmetic(inst),
            Op::Get(variable) => {
                let (variable, ty) = (self.variable(variable), self.w.ty(ty));
                return Ok(self.w.compute(Code::Load, ty, &[variable]));
            }
            Op::Set(variable) => {
                let operands = [self.variable(variable), self.id(args[0])];
                self.w.code.put(Code::Store, &operands);
            }
            Op::Extract(index) => return Ok(self.extract(args[0], index, ty)),
            Op::LoadElement(place) => return self.read(place, ty, args[0]),
            Op::StoreElement(place) => self.write(place, args[0], args[1])?,
            Op::AtomicElement(place, op) => return self.update(place, op, inst),
            // The image operation that uses it loads it.
            Op::Handle(_) => {}
            Op::Image(op) => return self.image(op, inst),
            Op::Input(port, component) => return Ok(self.input(port, component)),
            Op::Output(port) => self.output(port, args),
            Op::Barrier(scope, kinds) => self.barrier(scope, kinds),
            Op::Subgroup(op) => return self.subgroup(op, inst),
            Op::Derivative(axis) => {
                self.w.capability(Capability::DerivativeControl);
                let (ty, x) = (self.w.ty(ty), self.id(args[0]));
                return Ok(self.w.compute(if axis == 0 { Code::DPdxFine } else { Code::DPdyFine }, ty, &[x]));
            }
            Op::Demote => {
                self.w.require(Capability::DemoteToHelperInvocation, Feature::Demote);
                self.w.extension("SPV_EXT_demote_to_helper_invocation");
                self.w.code.put(Code::DemoteToHelperInvocation, &[]);
            }
            Op::BeginInterlock => self.w.code.put(Code::BeginInvocationInterlockEXT, &[]),
            Op::EndInterlock => self.w.code.put(Code::EndInvocationInterlockEXT, &[]),
            Op::SetMeshCounts => {
                let counts = self.ids(args);
                self.w.code.put(Code::SetMeshOutputsEXT, &counts);
            }
            Op::LaunchMeshes => {
                let (counts, payload) = (self.ids(args), self.payload()?);
                self.w.code.put_parts(Code::EmitMeshTasksEXT, &counts, payload.as_slice());
                self.has_ended = true;
            }
            Op::Residency => return Err(Cause::unsupported("sparse textures")),
            _ => return Err(Cause::Internal(format!("`{}` was not lowered", self.body.describe(value)))),
        }
        Ok(0)
    }

    fn extract(&mut self, tuple: Value, index: u8, ty: Type) -> Id {
        let (id, ty) = (self.id(tuple), self.w.ty(ty));
        match self.body[tuple].op {
            Op::Image(op) if op.result_types(Type::Tuple).len() == 1 => id,
            _ => self.w.compute(Code::CompositeExtract, ty, &[id, index.into()]),
        }
    }
}
