//! The `[[stage_in]]` of a kernel, and the attributes of whole patches: arguments that are fetched from buffers before
//! the function starts.

use super::builtins::along_each_axis;
use super::descriptor::{Declared, Described, Inputs, Step};
use super::resources::ResourceClass;
use super::{Wrapper, parameter_position};
use crate::Stage;
use crate::air::Slot;
use crate::bitcode::Type as LlvmType;
use crate::contract::{STAGE_IN_INDEX_BUFFER, STAGE_IN_INDEX_TYPE, STAGE_IN_REGION};
use crate::error::Result;
use crate::intrinsics::fetch::IndexBuffer;
use crate::ir::{Op, Thread, Type, Value, Values, space};
use crate::layout::ImplicitBuffer;

const THREAD_INPUTS: Inputs = Inputs {
    buffer: ImplicitBuffer::StageIn,
    steps: &[Step::GridX, Step::Constant, Step::GridY, Step::GridXIndexed, Step::GridYIndexed],
};
const PATCH_INPUTS: Inputs =
    Inputs { buffer: ImplicitBuffer::PatchData, steps: &[Step::Patch, Step::Constant, Step::Instance] };

/// The two halves of a stage-in region, each of three words.
#[derive(Clone, Copy)]
pub enum RegionPart {
    Origin,
    Size,
}

const AXES: u8 = 3;

impl Wrapper<'_, '_> {
    /// Puts each such argument that is on in `arguments`, at the position of its parameter.
    pub(super) fn fetch_arguments(
        &mut self,
        slots: &[Slot],
        parameters: &[LlvmType],
        arguments: &mut [Option<Values>],
    ) -> Result<()> {
        let (kind, inputs) = match self.stage {
            Stage::Kernel => ("air.stage_in", THREAD_INPUTS),
            Stage::TessellationEvaluation => ("air.patch_input", PATCH_INPUTS),
            _ => return Ok(()),
        };
        let mut positions = Vec::new();
        let mut members = Vec::new();
        for slot in slots.iter().filter(|slot| slot.kind() == kind) {
            let position = parameter_position(slot, parameters)?;
            positions.push(position);
            members.push(Declared { slot, ty: parameters[position] });
        }
        for (position, described) in positions.into_iter().zip(self.describe_attributes(&members, &inputs)?) {
            if let Some(described) = described {
                arguments[position] = Some(self.fetch_once(&described)?);
            }
        }
        Ok(())
    }

    /// The value of an attribute that does not step by control points.
    pub(super) fn fetch_once(&mut self, attribute: &Described) -> Result<Values> {
        let element = match attribute.step {
            Step::Constant | Step::Vertex | Step::ControlPoint => self.importer.b.u32(0),
            Step::Instance => self.instance_element(attribute.step_rate),
            Step::Patch => self.patch_index()?,
            Step::GridX => self.thread_element(0)?,
            Step::GridY => self.thread_element(1)?,
            Step::GridXIndexed => self.indexed_element(0)?,
            Step::GridYIndexed => self.indexed_element(1)?,
        };
        Ok(attribute.fetch.load(&mut self.importer.b, element))
    }

    /// The thread's position along `axis`, moved into the stage-in region.
    fn thread_element(&mut self, axis: u8) -> Result<Value> {
        let position = self.importer.b.append(Op::Thread(Thread::PositionInGrid, axis), Type::I32, &[]);
        if !self.reserved_flag(STAGE_IN_REGION)? {
            return Ok(position);
        }
        let origin = self.region(RegionPart::Origin)?[usize::from(axis)];
        let size = self.region(RegionPart::Size)?[usize::from(axis)];
        // The threads that round the grid up must not read past the buffer.
        let b = &mut self.importer.b;
        let is_inside = b.ult(position, size);
        let position = b.select(is_inside, position, 0);
        Ok(b.add(origin, position))
    }

    fn indexed_element(&mut self, axis: u8) -> Result<Value> {
        let position = self.thread_element(axis)?;
        let ty = self.reserved_choice(STAGE_IN_INDEX_TYPE, &[Type::I16, Type::I32], "MTLIndexType")?;
        let index = self.buffer_index(STAGE_IN_INDEX_BUFFER)?;
        let pointer = self.buffer_pointer("the stage-in indices", ResourceClass::Buffer, index, space::DEVICE)?;
        Ok(IndexBuffer { pointer, ty }.load(&mut self.importer.b, position))
    }

    /// `[[grid_origin]]` or `[[grid_size]]`. The region is the whole grid, unless a constant says that one is bound.
    pub(super) fn region(&mut self, part: RegionPart) -> Result<Values> {
        if !self.reserved_flag(STAGE_IN_REGION)? {
            let builtin = match part {
                RegionPart::Origin => Thread::GridOrigin,
                RegionPart::Size => Thread::ThreadsPerGrid,
            };
            return Ok(along_each_axis(&mut self.importer.b, builtin));
        }
        let region = self.implicit_buffer(ImplicitBuffer::StageInRegion);
        let b = &mut self.importer.b;
        let mut words = Values::new();
        for axis in 0..AXES {
            let index = u32::from(part as u8 * AXES + axis);
            let word = b.offset_by(region, (index * Type::I32.bytes()).into());
            words.push(b.load(Type::I32, word));
        }
        Ok(words)
    }
}
