//! Constants and constant expressions.
//!
//! A block of constants goes in, from the module or from a function, and one [`Constant`] comes out for each value that
//! it defines. Constants refer to one another by number, forward too, so nothing is evaluated or checked here: the
//! importer does that for the few that live code uses.

use super::bitstream::{Block, Stream, too_few_operands};
use super::codes::{ConstantCode, decode_signed};
use super::pointees::Pointee;
use super::{BinaryOp, CastOp, Predicate, Type, TypeId, Types, ValueId};
use crate::error::Result;
use crate::ir::Scalar;

#[derive(Clone, Debug)]
pub struct Constant {
    pub ty: Type,
    pub kind: ConstantKind,
    pub(super) pointee: Pointee,
}

#[derive(Clone, Debug)]
pub enum ConstantKind {
    /// The address of a variable, by its index in the module.
    Global(u32),
    /// The address of a function, by its index in the module.
    Function(u32),
    Zero,
    Undefined,
    Poison,
    /// An integer, sign-extended, or the bits of a float.
    Bits(u64),
    /// The members of a struct, an array or a vector.
    Aggregate(Box<[ValueId]>),
    /// The bits of each element of an array or a vector of numbers.
    Data(Box<[u64]>),
    Expression(Expression),
    /// What to call it in the refusal, if live code uses it.
    Unsupported(&'static str),
}

/// An [`Operation`](super::Operation) whose operands are constants.
#[derive(Clone, Debug)]
pub enum Expression {
    Binary { op: BinaryOp, left: ValueId, right: ValueId },
    Cast { op: CastOp, value: ValueId },
    Compare { predicate: Predicate, left: ValueId, right: ValueId },
    Select { condition: ValueId, if_true: ValueId, if_false: ValueId },
    ExtractElement { vector: ValueId, index: ValueId },
    InsertElement { vector: ValueId, element: ValueId, index: ValueId },
    Shuffle { first: ValueId, second: ValueId, mask: ValueId },
    ElementPointer { source: Type, base: ValueId, indices: Box<[ValueId]> },
}

/// Appends the constants of `block` to `constants`.
pub(super) fn read(mut block: Block, stream: &Stream, types: &Types, constants: &mut Vec<Constant>) -> Result<()> {
    let mut ty = Type::Number(Scalar::Int(32));
    let mut pointee = None;
    while let Some(code) = block.next_record(stream)? {
        let kind = match ConstantCode::from_code(code) {
            Some(ConstantCode::SetType) => {
                let [id] = block.fields()?;
                ty = types.get(id)?;
                pointee = types.parts.pointee(id as TypeId);
                continue;
            }
            Some(ConstantCode::Null) => ConstantKind::Zero,
            Some(ConstantCode::Undefined) => ConstantKind::Undefined,
            Some(ConstantCode::Poison) => ConstantKind::Poison,
            Some(ConstantCode::Integer) => {
                let [value] = block.fields()?;
                ConstantKind::Bits(decode_signed(value))
            }
            Some(ConstantCode::Float) => {
                let [bits] = block.fields()?;
                ConstantKind::Bits(bits)
            }
            Some(ConstantCode::Aggregate) => {
                ConstantKind::Aggregate(block.operands.iter().map(|&id| id as ValueId).collect())
            }
            Some(ConstantCode::Data) => ConstantKind::Data(block.operands[..].into()),
            Some(ConstantCode::CString) => ConstantKind::Data(block.operands.iter().copied().chain([0]).collect()),
            Some(ConstantCode::Binary) => ConstantKind::Expression(read_binary(&block)?),
            Some(ConstantCode::Cast) => ConstantKind::Expression(read_cast(&block)?),
            Some(ConstantCode::Compare) => ConstantKind::Expression(read_compare(&block)?),
            Some(ConstantCode::Select) => ConstantKind::Expression(read_select(&block)?),
            Some(ConstantCode::ExtractElement) => {
                let [_vector_type, vector, _index_type, index] = block.fields()?.map(|id| id as ValueId);
                ConstantKind::Expression(Expression::ExtractElement { vector, index })
            }
            Some(ConstantCode::InsertElement) => {
                let [vector, element, _index_type, index] = block.fields()?.map(|id| id as ValueId);
                ConstantKind::Expression(Expression::InsertElement { vector, element, index })
            }
            Some(ConstantCode::Shuffle) => {
                let [first, second, mask] = block.fields()?.map(|id| id as ValueId);
                ConstantKind::Expression(Expression::Shuffle { first, second, mask })
            }
            Some(ConstantCode::ResizingShuffle) => {
                let [_operand_type, first, second, mask] = block.fields()?.map(|id| id as ValueId);
                ConstantKind::Expression(Expression::Shuffle { first, second, mask })
            }
            Some(
                code @ (ConstantCode::ElementPointer
                | ConstantCode::ElementPointerWithFlags
                | ConstantCode::ElementPointerWithRange),
            ) => ConstantKind::Expression(read_element_pointer(&block, code, types)?),
            None => ConstantKind::Unsupported("a rare kind of constant expression"),
        };
        constants.push(Constant { ty, kind, pointee });
    }
    Ok(())
}

fn read_binary(record: &Block) -> Result<Expression> {
    let [op, left, right] = record.fields()?;
    Ok(Expression::Binary { op: BinaryOp::decode(op)?, left: left as ValueId, right: right as ValueId })
}

fn read_cast(record: &Block) -> Result<Expression> {
    let [op, _value_type, value] = record.fields()?;
    Ok(Expression::Cast { op: CastOp::decode(op)?, value: value as ValueId })
}

fn read_compare(record: &Block) -> Result<Expression> {
    let [_operand_type, left, right, predicate] = record.fields()?;
    let predicate = Predicate::decode(predicate)?;
    Ok(Expression::Compare { predicate, left: left as ValueId, right: right as ValueId })
}

fn read_select(record: &Block) -> Result<Expression> {
    let [condition, if_true, if_false] = record.fields()?.map(|id| id as ValueId);
    Ok(Expression::Select { condition, if_true, if_false })
}

/// The record ends in pairs of a type and a value, so its length tells what comes before them.
fn read_element_pointer(record: &Block, code: ConstantCode, types: &Types) -> Result<Expression> {
    let (source, pairs) = if code == ConstantCode::ElementPointerWithRange {
        let ([source, _flags, _offset_bits, _least, _greatest], pairs) = record.fields_and_rest()?;
        (types.get(source)?, pairs)
    } else if record.operands.len() % 2 == 1 {
        let ([source], pairs) = record.fields_and_rest()?;
        (types.get(source)?, pairs)
    } else if code == ConstantCode::ElementPointerWithFlags {
        let ([source, _flags], pairs) = record.fields_and_rest()?;
        (types.get(source)?, pairs)
    } else {
        let [base_type] = record.fields()?;
        (types.pointee(base_type)?, &record.operands[..])
    };
    let (pairs, _) = pairs.as_chunks();
    let mut values = pairs.iter().map(|&[_type, value]| value as ValueId);
    let base = values.next().ok_or_else(too_few_operands)?;
    Ok(Expression::ElementPointer { source, base, indices: values.collect() })
}
