//! Builds the words of a SPIR-V module that has one function. It knows SPIR-V's encoding and nothing of the IR's
//! operations.
//!
//! Each instruction has a constructor that takes typed ids, so that an id cannot be passed for a literal, nor a value
//! for a type or a label. Constructors write straight into the words of their section: `rspirv`'s own builder allocates
//! for every instruction, and searches all types for each one that it declares.

mod annotations;
mod constants;
mod instructions;
mod section;
mod types;

pub use instructions::{ImageOperandList, MemoryOperands};
pub use types::{ImageType, MatrixType};

use crate::ir::Type;
use crate::{Feature, Features};
use rspirv::spirv::{self, AddressingModel, Capability, FunctionControl, MemoryModel, Op, StorageClass, Word};
use rustc_hash::FxHashMap;
use section::{Section, string_words};
use smallvec::SmallVec;
use std::num::NonZeroU32;

/// The id of a value, a constant, a variable or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Id(NonZeroU32);

/// The id of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(Id);

/// The id of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(Id);

pub type Ids = SmallVec<[Id; 8]>;

impl Id {
    fn word(self) -> Word {
        self.0.get()
    }
}

impl TypeId {
    fn word(self) -> Word {
        self.0.word()
    }
}

impl Label {
    fn word(self) -> Word {
        self.0.word()
    }
}

fn words(ids: &[Id]) -> impl ExactSizeIterator<Item = Word> + Clone {
    ids.iter().map(|id| id.word())
}

/// A version of SPIR-V, with the word that stands for it in a module's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V1_3 = 0x0001_0300,
    V1_4 = 0x0001_0400,
    V1_5 = 0x0001_0500,
}

/// The one set of extended instructions, GLSL.std.450.
const GLSL: Id = Id(NonZeroU32::MIN);
/// The most words in one instruction.
const MAX_INSTRUCTION_WORDS: usize = u16::MAX as usize;
/// The most operands in an instruction that has two words besides them and its opcode.
pub const MAX_LISTED_OPERANDS: usize = MAX_INSTRUCTION_WORDS - 3;

/// An opcode with its operands, less the result's id.
type InternKey = (Op, SmallVec<[Word; 4]>);

pub struct Writer {
    version: Version,
    last_id: Id,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    /// What the module needs of the device so far.
    features: Features,
    entry_point: Section,
    execution_modes: Section,
    decorations: Section,
    /// Types, constants and global variables.
    globals: Section,
    locals: Section,
    code: Section,
    /// The variables that the entry point has to list.
    interface: Vec<Id>,
    /// Spares the hash of `interned` for the types that nearly every instruction asks for.
    scalar_types: [Option<TypeId>; Type::COUNT],
    /// Every access asks for one, so they have a simpler key.
    pointer_types: FxHashMap<(StorageClass, TypeId), TypeId>,
    interned: FxHashMap<InternKey, Id>,
}

/// A finished module.
pub struct Module {
    pub words: Vec<Word>,
    /// The index in `words` at which the decorations start.
    pub decorations_start: usize,
    /// One more than the largest id.
    pub id_bound: u32,
}

impl Writer {
    /// With room for the code of about as many IR `instructions`.
    pub fn new(version: Version, instructions: usize) -> Self {
        const WORDS_PER_INSTRUCTION: usize = 3;
        const USUAL_GLOBAL_WORDS: usize = 512;
        const USUAL_POINTER_TYPES: usize = 20;
        const USUAL_GLOBALS: usize = 100;
        Self {
            version,
            last_id: GLSL,
            capabilities: vec![Capability::Shader],
            extensions: Vec::new(),
            features: Features::default(),
            entry_point: Section::default(),
            execution_modes: Section::default(),
            decorations: Section::with_capacity(USUAL_GLOBAL_WORDS),
            globals: Section::with_capacity(USUAL_GLOBAL_WORDS),
            locals: Section::with_capacity(USUAL_GLOBAL_WORDS),
            code: Section::with_capacity(WORDS_PER_INSTRUCTION * instructions),
            interface: Vec::new(),
            scalar_types: [None; Type::COUNT],
            pointer_types: FxHashMap::with_capacity_and_hasher(USUAL_POINTER_TYPES, Default::default()),
            interned: FxHashMap::with_capacity_and_hasher(USUAL_GLOBALS, Default::default()),
        }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    pub fn features(&self) -> Features {
        self.features
    }

    pub fn new_id(&mut self) -> Id {
        self.last_id = Id(self.last_id.0.saturating_add(1));
        self.last_id
    }

    pub fn new_label(&mut self) -> Label {
        Label(self.new_id())
    }

    /// Declares a capability that every device has.
    pub fn capability(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// Declares `capability`, which the device has through `feature`.
    pub fn require(&mut self, capability: Capability, feature: Feature) {
        self.capability(capability);
        self.require_feature(feature);
    }

    /// Notes a feature that has no capability of its own.
    pub fn require_feature(&mut self, feature: Feature) {
        self.features.insert(feature);
    }

    pub fn extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    /// Declares an extension, unless the module's version has taken it in, as `version` did.
    pub fn extension_before(&mut self, version: Version, name: &'static str) {
        if self.version < version {
            self.extension(name);
        }
    }

    /// Declares a variable that holds a `pointee`.
    pub fn variable(&mut self, class: StorageClass, pointee: TypeId, initializer: Option<Id>) -> Id {
        let pointer = self.pointer_type(class, pointee);
        let id = self.new_id();
        let is_local = class == StorageClass::Function;
        let section = if is_local { &mut self.locals } else { &mut self.globals };
        section.push_list(Op::Variable, &[pointer.word(), id.word(), class as Word], words(initializer.as_slice()));

        let is_port = matches!(class, StorageClass::Input | StorageClass::Output);
        if is_port || !is_local && self.version >= Version::V1_4 {
            self.interface.push(id);
        }
        id
    }

    /// The id that `op` with `operands` was given, and whether it was given just now and has yet to be declared.
    fn intern(&mut self, op: Op, operands: SmallVec<[Word; 4]>) -> Interned {
        let next = Id(self.last_id.0.saturating_add(1));
        let id = *self.interned.entry((op, operands)).or_insert(next);
        let is_new = id == next;
        if is_new {
            self.last_id = next;
        }
        Interned { id, is_new }
    }

    /// Puts the sections together, with all the code as the function `main`.
    pub fn finish(mut self, main: Id) -> Module {
        const GENERATOR: Word = 0;
        const SCHEMA: Word = 0;
        const ROOM_FOR_PREAMBLE: usize = 256;

        let void = self.scalar_type(Type::Void);
        let signature = self.function_type(void);
        let first_block = self.new_label();
        let id_bound = self.last_id.word() + 1;

        let sections = [&self.entry_point, &self.decorations, &self.globals, &self.locals, &self.code];
        let length: usize = sections.iter().map(|section| section.len()).sum();
        let mut module = Section::with_capacity(length + ROOM_FOR_PREAMBLE);
        module.push_words(&[spirv::MAGIC_NUMBER, self.version as Word, GENERATOR, id_bound, SCHEMA]);
        self.write_preamble(&mut module);
        module.append(&self.entry_point);
        module.append(&self.execution_modes);
        let decorations_start = module.len();
        module.append(&self.decorations);
        module.append(&self.globals);

        module.push(Op::Function, &[void.word(), main.word(), FunctionControl::NONE.bits(), signature.word()]);
        module.push(Op::Label, &[first_block.word()]);
        module.append(&self.locals);
        module.append(&self.code);
        module.push(Op::FunctionEnd, &[]);
        Module { words: module.into_words(), decorations_start, id_bound }
    }

    fn write_preamble(&self, module: &mut Section) {
        for &capability in &self.capabilities {
            module.push(Op::Capability, &[capability as Word]);
        }
        for name in &self.extensions {
            module.push(Op::Extension, &string_words(name));
        }
        module.push_list(Op::ExtInstImport, &[GLSL.word()], string_words("GLSL.std.450"));
        let has_addresses = self.capabilities.contains(&Capability::PhysicalStorageBufferAddresses);
        let addressing =
            if has_addresses { AddressingModel::PhysicalStorageBuffer64 } else { AddressingModel::Logical };
        let has_vulkan_model = self.capabilities.contains(&Capability::VulkanMemoryModel);
        let model = if has_vulkan_model { MemoryModel::Vulkan } else { MemoryModel::GLSL450 };
        module.push(Op::MemoryModel, &[addressing as Word, model as Word]);
    }
}

struct Interned {
    id: Id,
    is_new: bool,
}
