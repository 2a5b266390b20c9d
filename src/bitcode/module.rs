//! A module's globals, functions, constants and metadata.
//!
//! A file of bitcode goes into [`Module::read`], which reads everything but the bodies of functions. The [`Module`]
//! borrows names and bodies from the file, so reading it copies little.

use super::attributes::Attributes;
use super::bitstream::{Block, Entry, Span, Stream, to_text};
use super::codes::{BlockKind, GlobalFlags, ModuleCode, NameCode, Version};
use super::metadata::Metadata;
use super::pointees::{Pointee, expect_pointee};
use super::{Constant, ConstantKind, Expression, FunctionBody, Type, TypeId, Types, ValueId, constants, wrapper};
use crate::error::{Cause, Result};
use crate::ir::space;
use crate::limits;
use std::borrow::Cow;
use std::collections::VecDeque;

/// What the names of the matrix intrinsics start with.
const MATRIX_INTRINSIC_PREFIX: &[u8] = b"air.simdgroup_matrix";

/// How many constants a usual module has.
const USUAL_CONSTANTS: usize = 64;

/// A global variable.
pub struct Global<'a> {
    pub name: Cow<'a, str>,
    /// The type of its content.
    pub ty: Type,
    /// Its address space.
    pub space: u32,
    pub initializer: Option<ValueId>,
    pub is_constant: bool,
}

/// A function that the module defines, or an intrinsic that it declares.
pub struct Function<'a> {
    pub name: Cow<'a, str>,
    pub ty: Type,
    pub(super) type_id: TypeId,
    /// The id of its attribute list.
    attributes: u64,
    pub(super) body: Option<Span<'a>>,
}

impl Function<'_> {
    pub fn is_defined(&self) -> bool {
        self.body.is_some()
    }
}

/// A `byval` parameter: a pointer to a copy that the caller makes.
pub struct CopiedParameter {
    pub position: usize,
    /// The type of what is copied.
    pub ty: Type,
}

#[derive(Default)]
pub struct Module<'a> {
    pub types: Types,
    pub globals: Vec<Global<'a>>,
    pub functions: Vec<Function<'a>>,
    /// By [`ValueId`]. The addresses of globals and functions are among them.
    pub constants: Vec<Constant>,
    pub metadata: Metadata<'a>,
    attributes: Attributes,
    pub(super) stream: Stream,
}

/// Queries.
impl Module<'_> {
    /// The bytes that the bodies of all functions take.
    pub fn code_size(&self) -> usize {
        self.functions.iter().filter_map(|function| function.body).map(|span| span.size()).sum()
    }

    /// The position of `id` among the local values of its function, unless it belongs to the module.
    pub fn local_index(&self, id: ValueId) -> Option<usize> {
        (id as usize).checked_sub(self.constants.len())
    }

    /// The value `id`, if it is a constant of the module or of `body`.
    pub fn constant<'s>(&'s self, body: &'s FunctionBody, id: ValueId) -> Option<&'s Constant> {
        match self.local_index(id) {
            Some(local) => body.constant(local),
            None => self.constants.get(id as usize),
        }
    }

    /// What the module's constant `id` is, once pointer casts are taken off.
    pub fn symbol(&self, mut id: ValueId) -> Option<&ConstantKind> {
        for _ in 0..limits::TYPE_NESTING.most {
            match &self.constants.get(id as usize)?.kind {
                &ConstantKind::Expression(Expression::Cast { value, .. }) => id = value,
                kind => return Some(kind),
            }
        }
        None
    }

    /// The index of the function that the module's constant `id` points to.
    pub fn function_index(&self, id: ValueId) -> Option<usize> {
        match self.symbol(id)? {
            &ConstantKind::Function(index) => Some(index as usize),
            _ => None,
        }
    }

    pub fn copied_parameters(&self, function: &Function) -> impl Iterator<Item = Result<CopiedParameter>> {
        let groups = self.attributes.list(function.attributes).filter(|group| group.by_value);
        let parameters = self.types.parts.parameters(function.type_id);
        groups.map(|group| {
            let position = group.parameter as usize;
            let ty = match (group.pointee, parameters.get(position)) {
                (Some(stated), _) => self.types.get(stated)?,
                // Before LLVM 9 the attribute has no type, and the pointer has one.
                (None, Some(&pointer)) => self.types.pointee(pointer.into())?,
                (None, None) => return Err(Cause::malformed("an attribute describes a parameter that does not exist")),
            };
            Ok(CopiedParameter { position, ty })
        })
    }

    /// The alignment that a call's `attributes` promise for the pointer argument at `position`.
    pub fn argument_alignment(&self, attributes: u32, position: usize) -> u64 {
        match self.attributes.list(attributes.into()).find(|group| group.parameter == position as u64) {
            Some(group) => group.align,
            None => 1,
        }
    }
}

/// The blocks at the top level of a file.
struct TopLevel<'a> {
    module: Span<'a>,
    string_table: Option<&'a [u8]>,
}

impl<'a> TopLevel<'a> {
    fn read(bitstream: &'a [u8], stream: &Stream) -> Result<Self> {
        let mut file = stream.enter(Span::top_level(bitstream))?;
        let mut module = None;
        let mut string_table = None;
        while string_table.is_none() {
            let span = match file.next(stream) {
                Ok(Some(Entry::Block(span))) => span,
                Err(cause) if module.is_none() => return Err(cause),
                // Padding may follow the module. If a string table is lost with it, the first name will say so.
                _ => break,
            };
            match span.kind() {
                Some(BlockKind::Module) if module.is_none() => module = Some(span),
                Some(BlockKind::StringTable) => {
                    let mut block = stream.enter(span)?;
                    block.next_record(stream)?;
                    string_table = Some(block.blob);
                }
                _ => {}
            }
        }
        let module = module.ok_or_else(|| Cause::malformed("the bitcode holds no module"))?;
        Ok(Self { module, string_table })
    }
}

/// Reading.
impl<'a> Module<'a> {
    /// Reads a file of bitcode, wrapped or raw.
    pub fn read(file: &'a [u8]) -> Result<Self> {
        let mut module = Module { constants: Vec::with_capacity(USUAL_CONSTANTS), ..Module::default() };
        let top_level = TopLevel::read(wrapper::find_bitstream(file)?, &module.stream)?;
        if let Some(names) = top_level.string_table {
            module.types.has_matrices = memchr::memmem::find(names, MATRIX_INTRINSIC_PREFIX).is_some();
        }
        module.read_module_block(top_level)?;
        Ok(module)
    }

    fn read_module_block(&mut self, top_level: TopLevel<'a>) -> Result<()> {
        let mut block = self.stream.enter(top_level.module)?;
        let mut names = NameSource { version: 0, string_table: top_level.string_table };
        // Bodies come in the order in which their functions were declared.
        let mut awaiting_body = VecDeque::new();
        while let Some(entry) = block.next(&self.stream)? {
            match entry {
                Entry::Block(span) => self.read_inner_block(span, &mut awaiting_body)?,
                Entry::Record(code) => match ModuleCode::from_code(code) {
                    Some(ModuleCode::Version) => [names.version] = block.fields()?,
                    Some(ModuleCode::Global) => {
                        let name = names.take_name(&mut block)?;
                        self.add_global(name, &block)?;
                    }
                    Some(ModuleCode::Function) => {
                        let name = names.take_name(&mut block)?;
                        self.add_function(name, &block, &mut awaiting_body)?;
                    }
                    Some(ModuleCode::Alias) => {
                        names.take_name(&mut block)?;
                        self.add_address(ConstantKind::Unsupported("a symbol alias"), space::THREAD, None);
                    }
                    None => {}
                },
            }
        }
        if !awaiting_body.is_empty() {
            return Err(Cause::malformed("a function's body is missing"));
        }
        Ok(())
    }

    fn read_inner_block(&mut self, span: Span<'a>, awaiting_body: &mut VecDeque<usize>) -> Result<()> {
        let stream = &self.stream;
        match span.kind() {
            Some(BlockKind::BlockInfo) => self.stream.read_block_info(span),
            Some(BlockKind::AttributeLists) => self.attributes.read_lists(stream.enter(span)?, stream),
            Some(BlockKind::AttributeGroups) => self.attributes.read_groups(stream.enter(span)?, stream),
            Some(BlockKind::Types) => self.types.read(stream.enter(span)?, stream),
            Some(BlockKind::Constants) => {
                constants::read(stream.enter(span)?, stream, &self.types, &mut self.constants)
            }
            Some(BlockKind::Metadata) => self.metadata.read(stream.enter(span)?, stream, &self.types),
            Some(BlockKind::ValueNames) => self.read_value_names(span),
            Some(BlockKind::FunctionBody) => {
                let index = awaiting_body.pop_front().ok_or_else(|| Cause::malformed("a body is spare"))?;
                self.functions[index].body = Some(span);
                Ok(())
            }
            Some(BlockKind::Module | BlockKind::StringTable) | None => Ok(()),
        }
    }

    /// Numbers the address of a symbol.
    fn add_address(&mut self, kind: ConstantKind, space: u32, pointee: Pointee) {
        self.constants.push(Constant { ty: Type::Pointer(space), kind, pointee });
    }

    fn add_global(&mut self, name: Cow<'a, str>, record: &Block) -> Result<()> {
        let [stated_id, flags, initializer] = record.fields()?;
        let flags = GlobalFlags(flags);
        let stated_type = self.types.get(stated_id)?;
        let (content_id, space) = if flags.states_content_type() {
            (stated_id as TypeId, flags.address_space())
        } else if let Type::Pointer(space) = stated_type {
            (expect_pointee(self.types.parts.pointee(stated_id as TypeId))?, space)
        } else {
            return Err(Cause::malformed("a global has no pointer type"));
        };
        self.add_address(ConstantKind::Global(self.globals.len() as u32), space, Some(content_id));
        self.globals.push(Global {
            name,
            ty: self.types.get(content_id.into())?,
            space,
            initializer: (initializer as ValueId).checked_sub(1),
            is_constant: flags.is_constant(),
        });
        Ok(())
    }

    fn add_function(&mut self, name: Cow<'a, str>, record: &Block, awaiting_body: &mut VecDeque<usize>) -> Result<()> {
        let [stated_id, _convention, is_declaration, _linkage, attributes] = record.fields()?;
        // Old modules state the type of a pointer to the function.
        let stated_id = stated_id as TypeId;
        let type_id = self.types.parts.pointee(stated_id).unwrap_or(stated_id);
        let ty = self.types.get(type_id.into())?;
        let index = self.functions.len();
        if is_declaration == 0 {
            awaiting_body.push_back(index);
        }
        self.add_address(ConstantKind::Function(index as u32), space::THREAD, Some(type_id));
        self.functions.push(Function { name, ty, type_id, attributes, body: None });
        Ok(())
    }

    /// Reads the names of a module that has no string table.
    fn read_value_names(&mut self, span: Span) -> Result<()> {
        let mut block = self.stream.enter(span)?;
        while let Some(code) = block.next_record(&self.stream)? {
            let (id, characters) = match (NameCode::from_code(code), &block.operands[..]) {
                (Some(NameCode::Value), [id, characters @ ..]) => (*id, characters),
                (Some(NameCode::Function), [id, _body_offset, characters @ ..]) => (*id, characters),
                _ => continue,
            };
            // A module with a string table may have this block too, without the names.
            if characters.is_empty() {
                continue;
            }
            let name = match self.constants.get(id as usize).map(|constant| &constant.kind) {
                Some(&ConstantKind::Global(index)) => &mut self.globals[index as usize].name,
                Some(&ConstantKind::Function(index)) => &mut self.functions[index as usize].name,
                _ => continue,
            };
            *name = to_text(characters).into();
        }
        Ok(())
    }
}

/// Where the records of a module's symbols have their names.
struct NameSource<'a> {
    /// The code of a [`Version`].
    version: u64,
    string_table: Option<&'a [u8]>,
}

impl<'a> NameSource<'a> {
    /// Takes the name off a symbol's record, which leaves the record the same in all versions. The name is empty if a
    /// later block gives it.
    fn take_name(&self, record: &mut Block) -> Result<Cow<'a, str>> {
        match Version::from_code(self.version) {
            Some(Version::NamesInBlock) => Ok(Cow::Borrowed("")),
            Some(Version::NamesInStringTable) => {
                let location @ [offset, size] = record.fields()?;
                record.operands.drain(..location.len());
                self.look_up(offset as usize, size as usize).map(Cow::Borrowed)
            }
            None => Err(Cause::unsupported(format!("bitcode version {}", self.version))),
        }
    }

    fn look_up(&self, offset: usize, size: usize) -> Result<&'a str> {
        let name = self.string_table.and_then(|table| table.get(offset..offset.checked_add(size)?));
        let name = name.ok_or_else(|| Cause::malformed("the string table is missing or cut"))?;
        limits::NAME_LENGTH.check(size)?;
        // Repairing it would take a copy for each of the many records that may share it.
        str::from_utf8(name).map_err(|_| Cause::malformed("a name is not UTF-8"))
    }
}
