//! The words of a SPIR-V module, section by section, with types and constants written once each.

use crate::ir::{NumericType, Type};
use crate::{Feature, Features};
use rspirv::spirv::{self, Capability, Decoration, Op, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub type Id = u32;
/// The major and the minor version, a byte each.
pub type Version = u32;
pub const V1_3: Version = 0x0103;
pub const V1_4: Version = 0x0104;
pub const V1_5: Version = 0x0105;

/// The one set of extended instructions.
pub const GLSL: Id = 1;

#[derive(Default)]
pub struct Section(pub Vec<u32>);

impl Section {
    pub fn put(&mut self, op: Op, operands: &[u32]) {
        self.put_parts(op, operands, &[]);
    }

    #[inline]
    pub fn put_parts(&mut self, op: Op, first: &[u32], rest: &[u32]) {
        let length = 1 + first.len() + rest.len();
        self.0.reserve(length);
        self.0.push((length as u32) << 16 | op as u32);
        // Word by word, since a call to copy so few costs more.
        first.iter().chain(rest).for_each(|&word| self.0.push(word));
    }
}

/// `text` as a literal string.
pub fn words_of(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

#[derive(Default)]
pub struct Writer {
    pub version: Version,
    last_id: Id,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    /// What the module needs of the device so far.
    pub features: Features,
    /// The entry point and its execution modes.
    pub entry: Section,
    pub decorations: Section,
    /// Types, constants and global variables.
    pub globals: Section,
    /// The variables that the entry point has to list.
    pub interface: Vec<Id>,
    pub locals: Section,
    pub code: Section,
    scalar_types: [Id; Type::Tuple as usize + 1],
    interned: FxHashMap<(Op, SmallVec<[u32; 4]>), Id>,
}

impl Writer {
    /// With room for about as many `instructions`.
    pub fn new(version: Version, instructions: usize) -> Self {
        let mut writer = Self { version, last_id: GLSL, capabilities: vec![Capability::Shader], ..Self::default() };
        writer.code.0.reserve(3 * instructions);
        writer.globals.0.reserve(512);
        writer.interned.reserve(100);
        writer
    }

    pub fn id(&mut self) -> Id {
        self.last_id += 1;
        self.last_id
    }

    pub fn capability(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// Declares `capability`, which the device has through `feature`.
    pub fn require(&mut self, capability: Capability, feature: Feature) {
        self.capability(capability);
        self.features.insert(feature);
    }

    pub fn extension(&mut self, name: &'static str) {
        if !self.extensions.contains(&name) {
            self.extensions.push(name);
        }
    }

    /// Declares an extension, unless this module's version has taken it in.
    pub fn extension_before(&mut self, version: Version, name: &'static str) {
        if self.version < version {
            self.extension(name);
        }
    }

    pub fn decorate(&mut self, target: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations.put_parts(Op::Decorate, &[target, decoration as u32], operands);
    }

    /// The type that `op` declares with `operands`, and whether it is new.
    pub fn declare(&mut self, op: Op, operands: &[u32]) -> (Id, bool) {
        self.intern(op, operands, 0)
    }

    pub fn declared(&mut self, op: Op, operands: &[u32]) -> Id {
        self.declare(op, operands).0
    }

    /// The constant that `op` makes of `operands`, the first of which is its type.
    pub fn constant_of(&mut self, op: Op, operands: &[u32]) -> Id {
        self.intern(op, operands, 1).0
    }

    /// `id_at`: how many of the operands come ahead of the result's id.
    fn intern(&mut self, op: Op, operands: &[u32], id_at: usize) -> (Id, bool) {
        let fresh = self.last_id + 1;
        let id = *self.interned.entry((op, SmallVec::from_slice(operands))).or_insert(fresh);
        if id == fresh {
            self.last_id = fresh;
            let head = [operands.first().copied().unwrap_or(0), id];
            self.globals.put_parts(op, &head[1 - id_at..], &operands[id_at..]);
        }
        (id, id == fresh)
    }

    pub fn ty(&mut self, ty: Type) -> Id {
        if self.scalar_types[ty as usize] == 0 {
            match ty {
                Type::I8 => self.require(Capability::Int8, Feature::Int8),
                Type::I16 => self.require(Capability::Int16, Feature::Int16),
                Type::I64 | Type::Pointer => self.require(Capability::Int64, Feature::Int64),
                Type::F16 => self.require(Capability::Float16, Feature::Float16),
                Type::F64 => self.require(Capability::Float64, Feature::Float64),
                _ => {}
            }
            self.scalar_types[ty as usize] = match ty {
                Type::Void | Type::Tuple => self.declared(Op::TypeVoid, &[]),
                Type::Bool => self.declared(Op::TypeBool, &[]),
                _ if ty.is_float() => self.declared(Op::TypeFloat, &[ty.bits()]),
                _ => self.declared(Op::TypeInt, &[ty.bits(), 0]),
            };
        }
        self.scalar_types[ty as usize]
    }

    pub fn uses(&self, ty: Type) -> bool {
        self.scalar_types[ty as usize] != 0
    }

    /// The type of `number`. Only here is an integer ever signed.
    pub fn number_type(&mut self, number: NumericType) -> Id {
        if number == NumericType::Signed { self.declared(Op::TypeInt, &[32, 1]) } else { self.ty(number.ty()) }
    }

    /// A vector, or for a `length` of 1 the element itself.
    pub fn vector_type(&mut self, element: Id, length: usize) -> Id {
        if length == 1 { element } else { self.declared(Op::TypeVector, &[element, length as u32]) }
    }

    pub fn array_type(&mut self, element: Id, length: u32) -> Id {
        let length = self.u32(length);
        self.declared(Op::TypeArray, &[element, length])
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.declared(Op::TypePointer, &[class as u32, pointee])
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Id {
        let type_id = self.ty(ty);
        match ty.bits() {
            1 => self.constant_of(if bits == 0 { Op::ConstantFalse } else { Op::ConstantTrue }, &[type_id]),
            64 => self.constant_of(Op::Constant, &[type_id, bits as u32, (bits >> 32) as u32]),
            _ => self.constant_of(Op::Constant, &[type_id, bits as u32]),
        }
    }

    pub fn u32(&mut self, number: u32) -> Id {
        self.constant(Type::I32, number.into())
    }

    /// The `u32` specialization constant `id`.
    pub fn specialized(&mut self, id: u32, default: u32) -> Id {
        let key = (Op::SpecConstant, SmallVec::from_slice(&[id]));
        if let Some(&known) = self.interned.get(&key) {
            return known;
        }
        let (ty, result) = (self.ty(Type::I32), self.id());
        self.globals.put(Op::SpecConstant, &[ty, result, default]);
        self.decorate(result, Decoration::SpecId, &[id]);
        self.interned.insert(key, result);
        result
    }

    /// `op` on two `u32` constants, computed when they are specialized.
    pub fn specialized_op(&mut self, op: Op, x: Id, y: Id) -> Id {
        let ty = self.ty(Type::I32);
        self.constant_of(Op::SpecConstantOp, &[ty, op as u32, x, y])
    }

    /// The specialization constant `x`, divided by `divisor` and rounded up.
    pub fn specialized_quotient(&mut self, x: Id, divisor: u32) -> Id {
        let (almost, divisor) = (self.u32(divisor - 1), self.u32(divisor));
        let rounded_up = self.specialized_op(Op::IAdd, x, almost);
        self.specialized_op(Op::UDiv, rounded_up, divisor)
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Id, initializer: Option<Id>) -> Id {
        let (pointer, id) = (self.pointer_type(class, pointee), self.id());
        let section = if class == StorageClass::Function { &mut self.locals } else { &mut self.globals };
        section.put_parts(Op::Variable, &[pointer, id, class as u32], initializer.as_slice());
        let is_port = matches!(class, StorageClass::Input | StorageClass::Output);
        if is_port || self.version >= V1_4 && class != StorageClass::Function {
            self.interface.push(id);
        }
        id
    }

    /// Appends an instruction that has a result.
    #[inline]
    pub fn compute(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        self.code.put_parts(op, &[ty, id], operands);
        id
    }

    /// A pointer to the `pointee` that `path`, a variable and indices, leads to.
    pub fn chain(&mut self, class: StorageClass, pointee: Id, path: &[Id]) -> Id {
        let pointer = self.pointer_type(class, pointee);
        self.compute(Op::AccessChain, pointer, path)
    }

    /// A vector of `parts`, or the one part itself.
    pub fn vector(&mut self, element: Id, parts: &[Id]) -> Id {
        let ty = self.vector_type(element, parts.len());
        if let &[only] = parts { only } else { self.compute(Op::CompositeConstruct, ty, parts) }
    }

    /// The module, and where its decorations start. Its one function is `main`.
    pub fn finish(mut self, main: Id) -> (Vec<u32>, usize) {
        let void = self.ty(Type::Void);
        let (signature, first_block) = (self.declared(Op::TypeFunction, &[void]), self.id());
        let size =
            [&self.entry, &self.decorations, &self.globals, &self.locals, &self.code].map(|section| section.0.len());
        let mut module = Section(Vec::with_capacity(size.iter().sum::<usize>() + 256));
        module.0.extend([spirv::MAGIC_NUMBER, self.version << 8, 0, self.last_id + 1, 0]);
        self.capabilities.iter().for_each(|&capability| module.put(Op::Capability, &[capability as u32]));
        self.extensions.iter().for_each(|name| module.put(Op::Extension, &words_of(name)));
        module.put_parts(Op::ExtInstImport, &[GLSL], &words_of("GLSL.std.450"));
        let has_addresses = self.capabilities.contains(&Capability::PhysicalStorageBufferAddresses);
        let addressing = if has_addresses {
            spirv::AddressingModel::PhysicalStorageBuffer64
        } else {
            spirv::AddressingModel::Logical
        };
        module.put(Op::MemoryModel, &[addressing as u32, spirv::MemoryModel::GLSL450 as u32]);
        module.0.append(&mut self.entry.0);
        let decorations_at = module.0.len();
        module.0.append(&mut self.decorations.0);
        module.0.append(&mut self.globals.0);
        module.put(Op::Function, &[void, main, 0, signature]);
        module.put(Op::Label, &[first_block]);
        module.0.append(&mut self.locals.0);
        module.0.append(&mut self.code.0);
        module.put(Op::FunctionEnd, &[]);
        (module.0, decorations_at)
    }
}
