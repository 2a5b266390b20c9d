//! A module's globals, functions, constants and metadata.

use super::attributes::Attributes;
use super::bitstream::{Block, Entry, Span, Stream};
use super::metadata::Metadata;
use super::pointees::known;
use super::{Constant, ConstantKind, Type, Types, ValueId, constants};
use crate::error::{Cause, Result};
use crate::limits;
use std::borrow::Cow;

const BLOCK_INFO: u64 = 0;
const MODULE: u64 = 8;
const ATTRIBUTE_LISTS: u64 = 9;
const ATTRIBUTE_GROUPS: u64 = 10;
pub(super) const CONSTANTS: u64 = 11;
const FUNCTION_BODY: u64 = 12;
const VALUE_NAMES: u64 = 14;
const METADATA: u64 = 15;
const TYPES: u64 = 17;
const STRING_TABLE: u64 = 23;

pub struct Global<'a> {
    pub name: Cow<'a, str>,
    /// Of its content.
    pub ty: Type,
    pub space: u32,
    pub initializer: Option<ValueId>,
    pub is_constant: bool,
}

pub struct Function<'a> {
    pub name: Cow<'a, str>,
    pub ty: Type,
    pub(super) type_id: u32,
    attributes: u64,
    pub(super) body: Option<Span<'a>>,
}

impl Function<'_> {
    pub fn is_defined(&self) -> bool {
        self.body.is_some()
    }
}

#[derive(Default)]
pub struct Module<'a> {
    pub types: Types,
    pub globals: Vec<Global<'a>>,
    pub functions: Vec<Function<'a>>,
    /// By [`ValueId`].
    pub constants: Vec<Constant>,
    pub metadata: Metadata<'a>,
    attributes: Attributes,
    pub(super) stream: Stream,
}

impl<'a> Module<'a> {
    pub fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut module = Module::default();
        let mut file = module.stream.enter(Span::top_level(unwrap(bytes)?))?;
        let (mut span, mut strings) = (None, None);
        while strings.is_none() {
            match file.next(&module.stream) {
                Ok(Some(Entry::Block(block))) if block.id == MODULE => span = span.or(Some(block)),
                Ok(Some(Entry::Block(block))) if block.id == STRING_TABLE => {
                    let mut table = module.stream.enter(block)?;
                    table.next_record(&module.stream)?;
                    strings = Some(table.blob);
                }
                Ok(Some(Entry::Block(_))) => {}
                Err(cause) if span.is_none() => return Err(cause),
                // Padding may follow the module. If a string table is lost with it, the first name will say so.
                _ => break,
            }
        }
        let block = module.stream.enter(span.ok_or_else(|| Cause::malformed("the bitcode holds no module"))?)?;
        module.types.has_matrices =
            strings.is_some_and(|names| memchr::memmem::find(names, b"air.simdgroup_matrix").is_some());
        module.read_block(block, strings)?;
        Ok(module)
    }

    fn read_block(&mut self, mut block: Block<'a>, strings: Option<&'a [u8]>) -> Result<()> {
        let (mut version, mut awaiting_body) = (0, std::collections::VecDeque::new());
        while let Some(entry) = block.next(&self.stream)? {
            match entry {
                Entry::Block(span) if span.id == FUNCTION_BODY => {
                    let index: usize = awaiting_body.pop_front().ok_or_else(|| Cause::malformed("a body is spare"))?;
                    self.functions[index].body = Some(span);
                }
                Entry::Block(span) => self.read_inner_block(span)?,
                Entry::Record(1) => version = block.operand(0)?,
                Entry::Record(code @ (7 | 8 | 9 | 14 | 15)) => {
                    let name = take_name(&mut block, version, strings)?;
                    match code {
                        7 => self.add_global(name, &block)?,
                        8 => {
                            if block.operand(2)? == 0 {
                                awaiting_body.push_back(self.functions.len());
                            }
                            self.add_function(name, &block)?;
                        }
                        _ => self.add_value(0, 0, ConstantKind::Unsupported("a symbol alias")),
                    }
                }
                Entry::Record(_) => {}
            }
        }
        if awaiting_body.is_empty() { Ok(()) } else { Err(Cause::malformed("a function's body is missing")) }
    }

    fn read_inner_block(&mut self, span: Span<'a>) -> Result<()> {
        let block = self.stream.enter(span)?;
        match span.id {
            BLOCK_INFO => self.stream.read_block_info(span),
            ATTRIBUTE_LISTS => self.attributes.read_lists(block, &self.stream),
            ATTRIBUTE_GROUPS => self.attributes.read_groups(block, &self.stream),
            TYPES => self.types.read(block, &self.stream),
            CONSTANTS => constants::read(block, &self.stream, &self.types, &mut self.constants),
            METADATA => self.metadata.read(block, &self.stream, &self.types),
            VALUE_NAMES => self.read_names(block),
            _ => Ok(()),
        }
    }

    fn add_value(&mut self, space: u32, pointee: u32, kind: ConstantKind) {
        self.constants.push(Constant { ty: Type::Pointer(space), kind, pointee: Some(pointee) });
    }

    fn add_global(&mut self, name: Cow<'a, str>, record: &Block) -> Result<()> {
        let (type_id, flags) = (record.operand(0)?, record.operand(1)?);
        let (content, space) = match self.types.get(type_id)? {
            _ if flags & 2 != 0 => (type_id as u32, (flags >> 2) as u32),
            Type::Pointer(space) => (known(self.types.parts.pointee(type_id as u32))?, space),
            _ => return Err(Cause::malformed("a global has no pointer type")),
        };
        let initializer = (record.operand(2)? as ValueId).checked_sub(1);
        let ty = self.types.get(content.into())?;
        self.add_value(space, content, ConstantKind::Global(self.globals.len() as u32));
        self.globals.push(Global { name, ty, space, initializer, is_constant: flags & 1 != 0 });
        Ok(())
    }

    fn add_function(&mut self, name: Cow<'a, str>, record: &Block) -> Result<()> {
        let stated = record.operand(0)? as u32;
        let type_id = self.types.parts.pointee(stated).unwrap_or(stated);
        let ty = self.types.get(type_id.into())?;
        self.add_value(0, type_id, ConstantKind::Function(self.functions.len() as u32));
        self.functions.push(Function { name, ty, type_id, attributes: record.operand(4)?, body: None });
        Ok(())
    }

    /// The names of modules from before the string table.
    fn read_names(&mut self, mut block: Block) -> Result<()> {
        while let Some(code) = block.next_record(&self.stream)? {
            let name = block.text(if code == 3 { 2 } else { 1 });
            match self.constants.get(block.operand(0)? as usize).map(|value| &value.kind) {
                _ if name.is_empty() => {}
                Some(&ConstantKind::Global(index)) => self.globals[index as usize].name = name.into(),
                Some(&ConstantKind::Function(index)) => self.functions[index as usize].name = name.into(),
                _ => {}
            }
        }
        Ok(())
    }

    /// The position and the pointee type of each parameter that callers of `function` copy.
    pub fn copied_parameters(&self, function: &Function) -> impl Iterator<Item = Result<(usize, Type)>> {
        self.attributes.list(function.attributes).filter(|group| group.by_value).map(|group| {
            let id = group.pointee.ok_or_else(|| Cause::unsupported("a byval parameter without a type"))?;
            Ok((group.parameter as usize, self.types.get(id)?))
        })
    }

    /// The alignment that a call's `attributes` promise for a pointer argument.
    pub fn argument_alignment(&self, attributes: u32, position: u64) -> u64 {
        let mut groups = self.attributes.list(attributes.into());
        groups.find(|group| group.parameter == position).map_or(1, |group| group.align)
    }

    /// What `id` is, once pointer casts are taken off.
    pub fn symbol(&self, mut id: ValueId) -> Option<&ConstantKind> {
        for _ in 0..limits::TYPE_NESTING.most {
            match &self.constants.get(id as usize)?.kind {
                ConstantKind::Expression(super::Opcode::Cast(_), operands) => id = operands[0],
                kind => return Some(kind),
            }
        }
        None
    }
}

/// The bitstream after its magic number, without Apple's wrapper.
fn unwrap(bytes: &[u8]) -> Result<&[u8]> {
    let word = |at: usize| bytes.get(at..)?.first_chunk().map(|&word| u32::from_le_bytes(word) as usize);
    let inner = match (word(0), word(8), word(12)) {
        (Some(0x0B17_C0DE), Some(offset), Some(size)) => {
            limits::FUNCTION_SIZE.check(size)?;
            bytes.get(offset..).and_then(|rest| rest.get(..size))
        }
        // Raw bitcode states no size, so only what is not padding counts.
        _ => {
            limits::FUNCTION_SIZE.check(bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0))?;
            Some(bytes)
        }
    };
    let inner = inner.ok_or_else(|| Cause::malformed("the bitcode is shorter than its wrapper says"))?;
    inner.strip_prefix(b"BC\xC0\xDE").ok_or_else(|| Cause::malformed("the function has no bitcode"))
}

/// Takes the two operands that locate a global's name off its record, in modules that have a string table.
fn take_name<'a>(record: &mut Block, version: u64, strings: Option<&'a [u8]>) -> Result<Cow<'a, str>> {
    match version {
        1 => Ok(Cow::Borrowed("")),
        2 => {
            let (offset, size) = (record.operand(0)? as usize, record.operand(1)? as usize);
            record.operands.drain(..2);
            let name = strings.and_then(|strings| strings.get(offset..)?.get(..size));
            let name = name.ok_or_else(|| Cause::malformed("the string table is missing or cut"))?;
            limits::NAME_LENGTH.check(size)?;
            // Repairing it would take a copy for each of the many records that may share it.
            str::from_utf8(name).map(Cow::Borrowed).map_err(|_| Cause::malformed("a name is not UTF-8"))
        }
        _ => Err(Cause::unsupported(format!("bitcode version {version}"))),
    }
}
