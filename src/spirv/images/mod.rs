//! Operations on textures.

mod handles;
mod sampling;
mod texels;

use super::Emitter;
use super::writer::{Id, ImageOperandList, TypeId};
use crate::error::{Cause, Result};
use crate::ir::{ImageAction, ImageOp, Inst, ObjectId, ObjectKind, TextureType, Type, Value};
use handles::Handle;
use rspirv::spirv::{Capability, Op as Opcode};
use sampling::{GatherForm, SampleForm};

/// One operation on one texture, while it is being written.
struct Access<'a> {
    op: ImageOp,
    object: ObjectId,
    texture: TextureType,
    handle: Handle,
    /// The operands after the texture that have not been taken yet.
    operands: &'a [Value],
    /// The type of the result in SPIR-V, where a texel has the image's own type and may be signed.
    result: TypeId,
}

impl<'a> Access<'a> {
    fn take(&mut self, count: usize) -> &'a [Value] {
        let (taken, rest) = self.operands.split_at(count);
        self.operands = rest;
        taken
    }
}

impl Emitter<'_> {
    pub(super) fn emit_image(&mut self, op: ImageOp, inst: &Inst) -> Result<Option<Id>> {
        let object = self.body.handle_object(inst.args[0])?;
        let ObjectKind::Texture { ty: texture, .. } = self.body[object].kind else {
            return Err(self.internal_error(inst.args[0], "is no texture"));
        };
        if texture.storage && self.needs_levels_or_samples(op, inst) {
            return Err(Cause::unsupported("mip levels or samples of a writable texture"));
        }
        let handle = self.handle(inst.args[0])?;

        let members = op.result_types(inst.ty);
        let member = self.w.scalar_type(members[0]);
        let ir_result = self.w.vector_type(member, members.len());
        let gives_texels = op.texel.is_some() && inst.ty != Type::Void;
        let spirv_member = if gives_texels { self.w.numeric_type(texture.texel) } else { member };
        let result = self.w.vector_type(spirv_member, members.len());

        let mut access = Access { op, object, texture, handle, operands: &inst.args[1..], result };
        let id = match op.action {
            ImageAction::Sample { compare, level, offset, clamp } => {
                self.emit_sample(&mut access, SampleForm { compare, level, offset, clamp })?
            }
            ImageAction::Gather { compare, offset } => self.emit_gather(&mut access, GatherForm { compare, offset })?,
            ImageAction::ChosenLevel => self.emit_level_query(&mut access)?,
            ImageAction::Read => self.emit_read(&mut access)?,
            ImageAction::Write => return self.emit_write(&mut access).map(super::no_result),
            ImageAction::Update(atomic) => match self.emit_texel_atomic(&mut access, atomic)? {
                Some(old) => old,
                None => return Ok(None),
            },
            ImageAction::Size if op.shape.has_levels() && !texture.storage => {
                self.emit_query(&access, Opcode::ImageQuerySizeLod, access.operands)?
            }
            ImageAction::Size => self.emit_query(&access, Opcode::ImageQuerySize, &[])?,
            ImageAction::LevelCount => self.emit_query(&access, Opcode::ImageQueryLevels, &[])?,
            ImageAction::SampleCount => self.emit_query(&access, Opcode::ImageQuerySamples, &[])?,
            ImageAction::IsStorage | ImageAction::IsBound => {
                return Err(Cause::Internal(format!("{:?} was not lowered", op.action)));
            }
        };
        Ok(Some(self.w.bitcast(id, result, ir_result)))
    }

    /// Whether `op` reaches beyond the one level and the one sample that a storage image has.
    fn needs_levels_or_samples(&self, op: ImageOp, inst: &Inst) -> bool {
        if op.action == ImageAction::LevelCount || op.shape.multisampled {
            return true;
        }
        let ends_with_level = matches!(op.action, ImageAction::Size | ImageAction::Read) && op.shape.has_levels();
        let last = inst.args[inst.args.len() - 1];
        ends_with_level && self.body.as_constant(last) != Some(0)
    }

    fn emit_query(&mut self, access: &Access, opcode: Opcode, args: &[Value]) -> Result<Id> {
        let image = self.load_handle(&access.handle);
        self.w.capability(Capability::ImageQuery);
        let mut operands = self.values(args)?;
        operands.insert(0, image);
        Ok(self.w.image_instruction(opcode, access.result, &operands, &ImageOperandList::default()))
    }

    /// The next `count` operands, as one vector.
    fn take_vector(&mut self, access: &mut Access, count: usize) -> Result<Id> {
        let parts = access.take(count);
        let element = self.w.scalar_type(self.body[parts[0]].ty);
        let parts = self.values(parts)?;
        Ok(self.w.vector(element, &parts))
    }

    fn take_scalar(&mut self, access: &mut Access) -> Result<Id> {
        self.take_vector(access, 1)
    }
}
