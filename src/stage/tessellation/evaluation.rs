//! The arguments that only a post-tessellation function has: where it is in which patch, and that patch's control
//! points.
//!
//! The control points are one argument, whose node lists a declared function and then the members of its result:
//!
//! ```text
//! !{i32 0, !"air.patch_control_point_input", !{!"air.patch_control_point_function", ptr @f}, !member, !member}
//! ```

use super::{Link, MAX_PATCH_VERTICES};
use crate::PatchType;
use crate::air::Slot;
use crate::bitcode::{Item, Type as LlvmType};
use crate::contract::{CONTROL_POINT_COUNT, CONTROL_POINT_INDEX_TYPE, PATCH_INDICES};
use crate::error::{Cause, Result};
use crate::intrinsics::fetch::{ControlPoints, IndexBuffer, Member};
use crate::ir::{Builtin, NumericType, Port, Type, Value, Values};
use crate::layout::ImplicitBuffer;
use crate::stage::Wrapper;
use crate::stage::descriptor::{Declared, Inputs, Step};

const FUNCTION_KEY: &str = "air.patch_control_point_function";
const CONTROL_POINT_INPUTS: Inputs = Inputs {
    buffer: ImplicitBuffer::StageIn,
    steps: &[Step::ControlPoint, Step::Constant, Step::Instance, Step::Patch],
};

impl Wrapper<'_, '_> {
    /// `None` if `kind` is not such an argument.
    pub(in crate::stage) fn patch_argument(&mut self, slot: &Slot, kind: &str, ty: LlvmType) -> Result<Option<Values>> {
        let number = match kind {
            "position_in_patch" => return self.read_port(slot, Port::builtin(Builtin::TessCoord), ty).map(Some),
            "patch_control_point_input" => {
                self.importer.context.control_points = Some(self.control_points(slot)?);
                // The calls are told apart by their callee, so the handle that they take need not mean anything.
                return self.zeros(ty).map(Some);
            }
            "patch_id" => self.patch_index()?,
            "instance_id" => self.linked(Link::Instance),
            "base_instance" => self.linked(Link::BaseInstance),
            _ => return Ok(None),
        };
        self.convert_input(slot, &[number], NumericType::Unsigned, ty).map(Some)
    }

    /// `[[patch_id]]`, which chooses the patch's attributes and control points.
    pub(in crate::stage) fn patch_index(&mut self) -> Result<Value> {
        let in_draw = self.linked(Link::Element);
        if !self.reserved_flag(PATCH_INDICES)? {
            return Ok(in_draw);
        }
        let pointer = self.implicit_buffer(ImplicitBuffer::PatchIndices);
        Ok(IndexBuffer { pointer, ty: Type::I32 }.load(&mut self.importer.b, in_draw))
    }

    /// The element of a buffer that steps once for every `rate` instances, from the base instance on.
    pub(in crate::stage) fn instance_element(&mut self, rate: u32) -> Value {
        let instance = self.linked(Link::Instance);
        if rate == 1 {
            return instance;
        }
        let base = self.linked(Link::BaseInstance);
        let b = &mut self.importer.b;
        let in_draw = b.sub(instance, base);
        let steps = b.udiv(in_draw, rate);
        b.add(base, steps)
    }

    /// The number that `[[patch]]` or else a constant gives, or 0.
    pub(super) fn control_point_count(&mut self, hint: &Slot) -> Result<u32> {
        let declared = match hint.after("air.patch_control_point", 0) {
            Some(item) => self.importer.metadata_number(item)?,
            None => 0,
        };
        let is_declared = (1..=MAX_PATCH_VERTICES).contains(&declared);
        let problem = match self.reserved(CONTROL_POINT_COUNT)? {
            None => return Ok(if is_declared { declared } else { 0 }),
            Some(given) if is_declared && given != declared => {
                format!("is {given}, and the function declares {declared} control points; leave it out")
            }
            Some(given) if given > MAX_PATCH_VERTICES => format!("is {given}; make it at most {MAX_PATCH_VERTICES}"),
            Some(given) => return Ok(given),
        };
        Err(Cause::BadConstant { id: CONTROL_POINT_COUNT, problem })
    }

    fn control_points(&mut self, slot: &Slot) -> Result<ControlPoints> {
        let module = self.importer.module;
        // A function constant's node may come ahead of the key.
        let nodes = slot.items().iter().skip_while(|&&item| item != Item::Text("air.patch_control_point_input"));
        let nodes: Vec<Slot> =
            nodes.filter(|item| matches!(item, Item::Node(_))).map(|&node| Slot::new(module, node)).collect();
        let malformed = || Cause::malformed("the control points do not match their function");
        let (function, member_slots) = nodes.split_first().ok_or_else(malformed)?;
        let Some(Item::Value(id)) = function.after(FUNCTION_KEY, 0) else { return Err(malformed()) };
        let function = &module.functions[module.function_index(id).ok_or_else(malformed)?];
        let result = module.types.signature(function.ty)?.result;

        let mut declared = Vec::new();
        for (slot, index) in member_slots.iter().zip(0..) {
            declared.push(Declared { slot, ty: self.result_part(result, index).ok_or_else(malformed)?.ty });
        }
        let members = self.control_point_members(&declared)?;
        let count = self.needed_control_point_count();
        let patch = self.patch_index()?;
        let first = self.importer.b.mul(patch, count);
        Ok(ControlPoints {
            function: function.name.to_string(),
            count,
            first,
            indices: self.control_point_indices()?,
            members,
        })
    }

    fn control_point_members(&mut self, declared: &[Declared]) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for (member, described) in declared.iter().zip(self.describe_attributes(declared, &CONTROL_POINT_INPUTS)?) {
            members.push(match described {
                None => Member::Shared(self.zeros(member.ty)?),
                Some(described) if described.step == Step::ControlPoint => Member::Fetched(described.fetch),
                Some(described) => Member::Shared(self.fetch_once(&described)?),
            });
        }
        Ok(members)
    }

    /// The number of control points. Where nothing has given it, there is one for each corner, with a warning.
    fn needed_control_point_count(&mut self) -> u32 {
        let Some(tessellation) = &mut self.interface.tessellation else { return 1 };
        if tessellation.control_points == 0 {
            let corners = if tessellation.patch_type == PatchType::Triangle { 3 } else { 4 };
            tessellation.control_points = corners;
            self.interface.general_warnings.push(format!(
                "it does not declare how many control points a patch has, and takes that to be {corners}; \
                 give the numberOfPatchControlPoints of the draws with specialization constant {CONTROL_POINT_COUNT:#x}"
            ));
        }
        tessellation.control_points
    }

    fn control_point_indices(&mut self) -> Result<Option<IndexBuffer>> {
        let types = [None, Some(Type::I16), Some(Type::I32)];
        let ty = self.reserved_choice(CONTROL_POINT_INDEX_TYPE, &types, "MTLTessellationControlPointIndexType")?;
        Ok(ty.map(|ty| IndexBuffer { pointer: self.implicit_buffer(ImplicitBuffer::ControlPointIndices), ty }))
    }
}
