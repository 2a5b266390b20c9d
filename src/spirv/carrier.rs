//! Carries any bytes in a valid SPIR-V 1.0 module, and takes them out again.
//!
//! SPIR-V has no instruction for raw data, so the payload is Base64 in debug strings:
//!
//! ```text
//! header, with GENERATOR
//! OpCapability Shader
//! OpMemoryModel Logical GLSL450
//! OpEntryPoint GLCompute %1 "<needs the Airlift layer>"
//! OpExecutionMode %1 LocalSize 1 1 1
//! OpSource Unknown VERSION
//! OpSource Unknown PAYLOAD_LENGTH
//! OpSourceExtension "BASE64"      one for each 48,000 bytes
//! an empty function %1
//! ```
//!
//! The payload decides every other byte of the module, and [`read`] checks them all.

use crate::error::{Cause, Result};
use crate::limits;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rspirv::spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, MAGIC_NUMBER, MemoryModel, Op, SourceLanguage,
};

const WORD_SIZE: usize = size_of::<u32>();
const SPIRV_1_0: u32 = 0x0001_0000;
/// The header's word for the tool that wrote the module. It is far from the numbers that Khronos has registered.
const GENERATOR: u32 = 0xA1F7_0000;
/// No application asks for this name, so without the layer the module cannot run. It has its terminator and padding.
const ENTRY_NAME: &[u8; 28] = b"<needs the Airlift layer>\0\0\0";

// Where the module has its fields, in bytes.
const GENERATOR_OFFSET: usize = 8;
const ENTRY_NAME_OFFSET: usize = 52;
const VERSION_OFFSET: usize = 112;
const LENGTH_OFFSET: usize = 124;

/// The payload bytes in one string. They make 64,000 characters, and SPIR-V allows 65,535.
const CHUNK_SIZE: usize = 48_000;
/// Base64 fills whole words, so the terminator takes one of its own.
const TERMINATOR: [u8; WORD_SIZE] = [0; WORD_SIZE];

// The module's ids.
const MAIN: u32 = 1;
const VOID: u32 = 2;
const MAIN_TYPE: u32 = 3;
const LABEL: u32 = 4;
const ID_BOUND: u32 = 5;

/// Whether `bytes` have either mark of a carrier. With two, one that is damaged is still refused as such.
pub fn is_carrier(bytes: &[u8]) -> bool {
    word_at(bytes, GENERATOR_OFFSET) == Some(GENERATOR)
        || bytes.get(ENTRY_NAME_OFFSET..).is_some_and(|rest| rest.starts_with(ENTRY_NAME))
}

/// The version that the module was written with. Up to that word, all versions are the same.
pub fn version(module: &[u8]) -> Result<u32> {
    let version = word_at(module, VERSION_OFFSET).ok_or_else(ends_in_header)?;
    if module[..VERSION_OFFSET] != head(version, 0)[..VERSION_OFFSET] {
        return Err(altered());
    }
    Ok(version)
}

/// A module that carries `payload`.
pub fn write(version: u32, payload: &[u8]) -> Result<Vec<u8>> {
    limits::LIBRARY_SIZE.check(payload.len())?;
    let mut module = head(version, payload.len() as u32);
    let size = module_size(payload.len() as u32);
    limits::LIBRARY_SIZE.check(size)?;
    module.reserve_exact(size as usize - module.len());
    for chunk in payload.chunks(CHUNK_SIZE) {
        module.extend(string_opcode(chunk.len()));
        module.extend(BASE64.encode(chunk).as_bytes());
        module.extend(TERMINATOR);
    }
    module.extend(tail());
    Ok(module)
}

/// The payload of a module of any version. Zero padding may follow the module.
pub fn read(module: &[u8]) -> Result<Vec<u8>> {
    let length = word_at(module, LENGTH_OFFSET).ok_or_else(ends_in_header)?;
    let mut rest = module.strip_prefix(&head(version(module)?, length)[..]).ok_or_else(altered)?;
    let size = module_size(length);
    if size > module.len() as u64 {
        return Err(Cause::malformed(format!("the wrapped file states {size} bytes, and there are {}", module.len())));
    }

    let mut payload = Vec::new();
    payload.try_reserve_exact(length as usize).map_err(|_| Cause::OutOfMemory)?;
    payload.resize(length as usize, 0);
    for chunk in payload.chunks_mut(CHUNK_SIZE) {
        rest = read_string(rest, chunk).ok_or_else(altered)?;
    }
    let padding = rest.strip_prefix(&tail()[..]).ok_or_else(altered)?;
    if padding.iter().any(|&byte| byte != 0) {
        return Err(altered());
    }
    Ok(payload)
}

/// Fills `chunk` from the instruction that starts `code`, and returns what follows that.
fn read_string<'a>(code: &'a [u8], chunk: &mut [u8]) -> Option<&'a [u8]> {
    let operands = code.strip_prefix(&string_opcode(chunk.len()))?;
    let (text, rest) = operands.split_at_checked(text_words(chunk.len()) * WORD_SIZE)?;
    if BASE64.decode_slice(text, chunk).ok()? != chunk.len() {
        return None;
    }
    rest.strip_prefix(&TERMINATOR)
}

fn head(version: u32, payload_length: u32) -> Vec<u8> {
    let mut entry_point = vec![ExecutionModel::GLCompute as u32, MAIN];
    entry_point.extend(ENTRY_NAME.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    [
        [MAGIC_NUMBER, SPIRV_1_0, GENERATOR, ID_BOUND, 0].map(u32::to_le_bytes).concat(),
        instruction(Op::Capability, &[Capability::Shader as u32]),
        instruction(Op::MemoryModel, &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]),
        instruction(Op::EntryPoint, &entry_point),
        instruction(Op::ExecutionMode, &[MAIN, ExecutionMode::LocalSize as u32, 1, 1, 1]),
        instruction(Op::Source, &[SourceLanguage::Unknown as u32, version]),
        instruction(Op::Source, &[SourceLanguage::Unknown as u32, payload_length]),
    ]
    .concat()
}

fn tail() -> Vec<u8> {
    [
        instruction(Op::TypeVoid, &[VOID]),
        instruction(Op::TypeFunction, &[MAIN_TYPE, VOID]),
        instruction(Op::Function, &[VOID, MAIN, 0, MAIN_TYPE]),
        instruction(Op::Label, &[LABEL]),
        instruction(Op::Return, &[]),
        instruction(Op::FunctionEnd, &[]),
    ]
    .concat()
}

fn module_size(payload_length: u32) -> u64 {
    let length = payload_length as usize;
    // Each string has an opcode and a terminator.
    let string_words = text_words(length) + 2 * length.div_ceil(CHUNK_SIZE);
    (LENGTH_OFFSET + WORD_SIZE + tail().len()) as u64 + string_words as u64 * WORD_SIZE as u64
}

/// Base64 makes a word of every three bytes.
fn text_words(bytes: usize) -> usize {
    bytes.div_ceil(3)
}

fn string_opcode(chunk_length: usize) -> [u8; WORD_SIZE] {
    opcode(Op::SourceExtension, text_words(chunk_length) + 1)
}

fn instruction(op: Op, operands: &[u32]) -> Vec<u8> {
    let mut bytes = opcode(op, operands.len()).to_vec();
    bytes.extend(operands.iter().flat_map(|operand| operand.to_le_bytes()));
    bytes
}

fn opcode(op: Op, operand_words: usize) -> [u8; WORD_SIZE] {
    ((operand_words as u32 + 1) << 16 | op as u32).to_le_bytes()
}

fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

fn ends_in_header() -> Cause {
    Cause::malformed("the wrapped file ends in its header")
}

/// The refusal of a module that is not as it was written.
pub fn altered() -> Cause {
    Cause::malformed("the wrapped file was changed after `airlift wrap` wrote it")
}
