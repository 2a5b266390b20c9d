//! Decodes the records of a function's body.

use super::bitstream::Entry;
use super::module::CONSTANTS;
use super::pointees::{Pointee, known};
use super::{Constant, ConstantKind, FunctionBody, Instruction, Module, Opcode, Type, ValueId, constants};
use crate::error::{Cause, Result};
use crate::ir::Scalar;
use crate::limits;

impl Module<'_> {
    /// Decodes the body of function `index`. Every block that it names exists.
    pub fn body(&self, index: usize) -> Result<FunctionBody> {
        let function = &self.functions[index];
        let span = function.body.ok_or_else(|| Cause::malformed("the function has no body"))?;
        let value_types = self.types.signature(function.ty)?.parameters.clone();
        limits::PARAMETERS.check(value_types.len())?;
        let mut body = FunctionBody { parameter_count: value_types.len(), value_types, ..Default::default() };
        let parts = &self.types.parts;
        body.pointees.extend(parts.of(function.type_id).iter().skip(1).map(|&id| parts.pointee(id)));
        let (mut block, mut block_count) = (self.stream.enter(span)?, 0);
        while let Some(entry) = block.next(&self.stream)? {
            match entry {
                Entry::Block(span) if span.id == CONSTANTS && body.instructions.is_empty() => {
                    let read = body.constants.len();
                    constants::read(self.stream.enter(span)?, &self.stream, &self.types, &mut body.constants)?;
                    body.pointees.extend(body.constants[read..].iter().map(|constant| constant.pointee));
                    body.value_types.extend(body.constants[read..].iter().map(|constant| constant.ty));
                }
                Entry::Record(1) if body.instructions.is_empty() => block_count = block.operand(0)?,
                // Debug locations and records, operand bundles and block addresses.
                Entry::Block(_) | Entry::Record(33 | 35 | 55 | 60..=65) => {}
                Entry::Record(code) => {
                    let fields = &block.operands;
                    Decoder { module: self, body: &mut body, fields, block_count, fast: false, pointee: None }
                        .add(code)?;
                }
            }
        }
        if block_count != body.block_count() as u64 || body.block_ends.last() != Some(&body.instructions.len()) {
            return Err(Cause::malformed("a function has the wrong number of blocks"));
        }
        Ok(body)
    }
}

/// Decodes one record into one instruction.
struct Decoder<'a> {
    module: &'a Module<'a>,
    body: &'a mut FunctionBody,
    fields: &'a [u64],
    block_count: u64,
    fast: bool,
    /// Of the operand or the type that was read last, and in the end of the result.
    pointee: Pointee,
}

impl Decoder<'_> {
    fn add(mut self, code: u64) -> Result<()> {
        let (start, result) = (self.body.operands.len() as u32, self.next_value());
        let (opcode, ty) = self.decode(code)?;
        let body = self.body;
        let operands = start..body.operands.len() as u32;
        body.instructions.push(Instruction { opcode, ty, result, fast: self.fast, operands });
        if ty != Type::Void {
            body.value_types.push(ty);
            body.pointees.push(self.pointee);
        }
        if opcode.ends_block() {
            body.block_ends.push(body.instructions.len());
        }
        limits::INSTRUCTIONS.check(body.instructions.len())
    }

    fn decode(&mut self, code: u64) -> Result<(Opcode, Type)> {
        Ok(match code {
            2 => {
                let ty = self.typed_value()?;
                self.value()?;
                (Opcode::Binary(self.code_and_flags()?), ty)
            }
            56 => {
                let ty = self.typed_value()?;
                self.code_and_flags()?;
                (Opcode::Negate, ty)
            }
            3 => {
                self.typed_value()?;
                let ty = self.ty()?;
                (Opcode::Cast(self.field()? as u8), ty)
            }
            9 | 28 => {
                let ty = match self.typed_value()? {
                    Type::Vector(_, length) => Type::Vector(Scalar::Int(1), length),
                    _ => Type::Number(Scalar::Int(1)),
                };
                self.value()?;
                (Opcode::Compare(self.code_and_flags()?), ty)
            }
            29 => {
                let (ty, pointee) = (self.typed_value()?, self.pointee);
                self.value()?;
                self.typed_value()?;
                self.pointee = pointee;
                let start = self.body.operands.len() - 3;
                self.body.operands[start..].rotate_right(1);
                (Opcode::Select, ty)
            }
            58 => (Opcode::Freeze, self.typed_value()?),
            43 => {
                let (_flags, source, pointer) = (self.field()?, self.ty()?, self.typed_value()?);
                while !self.fields.is_empty() {
                    self.typed_value()?;
                }
                (Opcode::ElementPointer(source), pointer)
            }
            4 | 30 => self.implied_element_pointer()?,
            6 => {
                let (vector, _index) = (self.typed_value()?, self.typed_value()?);
                (Opcode::ExtractElement, vector.scalar().map_or(Type::Exotic, Type::Number))
            }
            7 => {
                let (vector, (), _index) = (self.typed_value()?, self.value()?, self.typed_value()?);
                (Opcode::InsertElement, vector)
            }
            8 => match (self.typed_value()?, self.value()?, self.typed_value()?) {
                (Type::Vector(scalar, _), (), Type::Vector(_, length)) => {
                    (Opcode::Shuffle, Type::Vector(scalar, length))
                }
                _ => (Opcode::Shuffle, Type::Exotic),
            },
            26 => {
                let whole = self.typed_value()?;
                (Opcode::ExtractValue, self.member_path(whole)?)
            }
            27 => {
                let (whole, _member) = (self.typed_value()?, self.typed_value()?);
                self.member_path(whole)?;
                (Opcode::InsertValue, whole)
            }
            16 => (Opcode::Phi, self.phi()?),
            19 => {
                let (content, _count_type, count) = (self.field()?, self.field()?, self.field()?);
                self.body.operands.push(count as u32);
                let states_content = self.field()? & 1 << 6 != 0;
                let types = &self.module.types;
                self.pointee = types.parts.pointee(content as u32);
                let content = if states_content { types.get(content) } else { types.pointee(content) }?;
                (Opcode::Alloca(content), Type::Pointer(0))
            }
            20 => {
                self.typed_value()?;
                let ty = if self.fields.len() > 2 { self.ty()? } else { self.named_type(known(self.pointee)?.into())? };
                (Opcode::Load { align: self.alignment(ty)?, volatile: self.field()? != 0 }, ty)
            }
            44 => {
                let (_pointer, ty) = (self.typed_value()?, self.typed_value()?);
                (Opcode::Store { align: self.alignment(ty)? }, Type::Void)
            }
            24 => {
                let (_pointer, ty) = (self.typed_value()?, self.named_type(known(self.pointee)?.into())?);
                self.value()?;
                (Opcode::Store { align: self.alignment(ty)? }, Type::Void)
            }
            34 => (Opcode::Call { attributes: self.field()? as u32 }, self.call()?),
            _ => (self.terminator(code)?, Type::Void),
        })
    }

    fn terminator(&mut self, code: u64) -> Result<Opcode> {
        match (code, self.fields.len()) {
            (10, 0) => Ok(Opcode::Return),
            (10, _) => self.typed_value().map(|_| Opcode::Return),
            (11, 1) => self.block().map(|()| Opcode::Jump),
            (11, _) => {
                self.block()?;
                self.block()?;
                self.value()?;
                let start = self.body.operands.len() - 3;
                self.body.operands[start..].rotate_right(1);
                Ok(Opcode::Branch)
            }
            (12, _) => {
                self.ty()?;
                self.value()?;
                self.block()?;
                while let Some(&case) = self.fields.split_off_first() {
                    self.body.operands.push(case as u32);
                    self.block()?;
                }
                Ok(Opcode::Switch)
            }
            (15, _) => Ok(Opcode::Unreachable),
            (36..=38 | 41 | 42 | 45 | 46 | 59, _) => {
                Err(Cause::unsupported("LLVM's atomic instructions in place of `air.atomic` calls"))
            }
            _ => Err(Cause::unsupported(format!("the LLVM instruction with record code {code}"))),
        }
    }

    fn implied_element_pointer(&mut self) -> Result<(Opcode, Type)> {
        let (pointer, source) = (self.typed_value()?, known(self.pointee)?);
        let mut reached = None;
        while !self.fields.is_empty() {
            self.typed_value()?;
            let id = self.body.operands[self.body.operands.len() - 1] as usize;
            let local = id.wrapping_sub(self.module.constants.len() + self.body.parameter_count);
            let index = match self.module.constants.get(id).or(self.body.constants.get(local)) {
                Some(&Constant { kind: ConstantKind::Bits(index), .. }) => index,
                _ => 0,
            };
            reached = Some(reached.map_or(Ok(source), |whole| known(self.module.types.parts.member(whole, index)))?);
        }
        self.pointee = reached.or(Some(source));
        Ok((Opcode::ElementPointer(self.module.types.get(source.into())?), pointer))
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        while self.fields.len() >= 2 {
            let distance = constants::signed(self.field()?);
            self.body.operands.push(self.next_value().wrapping_sub(distance as u32));
            self.block()?;
        }
        Ok(ty)
    }

    fn call(&mut self) -> Result<Type> {
        let convention = self.field()?;
        if convention & 1 << 17 != 0 {
            self.fast = allows_reordering(self.field()?);
        }
        let stated = (convention & 1 << 15 != 0).then(|| self.field()).transpose()?;
        self.typed_value()?;
        let (types, id) = (&self.module.types, known(stated.map(|id| id as u32).or(self.pointee))?);
        let signature = types.signature(types.get(id.into())?)?;
        self.pointee = types.parts.of(id).first().and_then(|&result| types.parts.pointee(result));
        for _ in &signature.parameters {
            self.value()?;
        }
        Ok(signature.result)
    }

    /// Reads the remaining fields as indices into `ty`, and gives the type that they reach.
    fn member_path(&mut self, mut ty: Type) -> Result<Type> {
        while let Some(&index) = self.fields.split_off_first() {
            self.body.operands.push(index as u32);
            ty = self.module.types.member(ty, index).ok_or_else(|| Cause::malformed("a member does not exist"))?.ty;
        }
        Ok(ty)
    }

    fn field(&mut self) -> Result<u64> {
        self.fields.split_off_first().copied().ok_or_else(|| Cause::malformed("an instruction has too few operands"))
    }

    fn ty(&mut self) -> Result<Type> {
        let id = self.field()?;
        self.named_type(id)
    }

    fn named_type(&mut self, id: u64) -> Result<Type> {
        self.pointee = self.module.types.parts.pointee(id as u32);
        self.module.types.get(id)
    }

    fn code_and_flags(&mut self) -> Result<u8> {
        let code = self.field()?;
        self.fast = self.fields.first().is_some_and(|&flags| allows_reordering(flags));
        Ok(code as u8)
    }

    fn alignment(&mut self, ty: Type) -> Result<u32> {
        Ok(match self.field()? {
            0 => self.module.types.align(ty).min(16) as u32,
            exponent => 1 << (exponent - 1).min(4),
        })
    }

    fn block(&mut self) -> Result<()> {
        match self.field()? {
            block if block < self.block_count => self.body.operands.push(block as u32),
            _ => return Err(Cause::malformed("a branch names a block that does not exist")),
        }
        Ok(())
    }

    fn next_value(&self) -> ValueId {
        (self.module.constants.len() + self.body.value_types.len()) as ValueId
    }

    /// An operand, given by its distance from this instruction.
    fn value(&mut self) -> Result<()> {
        let distance = self.field()? as u32;
        self.body.operands.push(self.next_value().wrapping_sub(distance));
        Ok(())
    }

    /// An operand, followed by its type if it is defined further on.
    fn typed_value(&mut self) -> Result<Type> {
        self.value()?;
        let id = self.body.operands[self.body.operands.len() - 1] as usize;
        let ty;
        (ty, self.pointee) = match id.checked_sub(self.module.constants.len()) {
            None => (self.module.constants[id].ty, self.module.constants[id].pointee),
            Some(local) if local < self.body.value_types.len() => {
                (self.body.value_types[local], self.body.pointees[local])
            }
            Some(_) => return self.ty(),
        };
        Ok(ty)
    }
}

/// The one flag of old modules, or `reassoc`.
fn allows_reordering(flags: u64) -> bool {
    flags & (1 | 1 << 7) != 0
}
