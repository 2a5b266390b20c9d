//! Calls.
//!
//! A call goes in, and the scalars of its result come out. No call is left in the IR: a function that the module
//! defines or that is linked is inlined, and any other is an intrinsic, which is expanded or refused.

use super::bulk_memory::{self, BulkOperation, Source};
use super::coherent::CoherentAccess;
use super::intersect::Delivery;
use super::{Frame, Importer, mistyped};
use crate::bitcode::{Type as LlvmType, ValueId};
use crate::error::Result;
use crate::intrinsics::{self, Argument, Call};
use crate::ir::{Type, Value, Values};
use smallvec::{SmallVec, smallvec};

impl Importer<'_> {
    pub(super) fn call(
        &mut self,
        frame: &Frame,
        callee: ValueId,
        arguments: &[ValueId],
        attributes: u32,
        result_type: LlvmType,
    ) -> Result<Values> {
        let module = self.module;
        let Some(index) = module.function_index(callee) else {
            return self.call_indirect(frame, callee, arguments, result_type);
        };
        let function = &module.functions[index];
        if function.is_defined() {
            return self.call_defined(frame, index, arguments);
        }
        if let Some(link) = self.referenced_link(index)? {
            return self.call_link(frame, link, arguments, result_type);
        }
        if intrinsics::is_hint(&function.name) {
            if function.name.starts_with("llvm.lifetime.start")
                && let Some(&variable) = arguments.last()
            {
                let pointer = self.pointer_operand(frame, variable)?;
                self.begin_lifetime(pointer);
            }
            return Ok(Values::new());
        }
        if let Some(access) = CoherentAccess::from_name(&function.name) {
            return self.coherent_access(frame, access, arguments, result_type);
        }

        let results = self.scalars_of(result_type)?;
        let mut call = Call { name: &function.name, args: SmallVec::new(), results: &results };
        for &argument in arguments {
            // No intrinsic that Airlift knows takes an aggregate.
            let scalar = self.type_of(frame, argument)?.scalar().map_err(|_| intrinsics::refusal(&call))?;
            let values = self.operand(frame, argument)?;
            call.args.push(Argument { scalar, values });
        }
        if let Some(operation) = BulkOperation::from_name(call.name) {
            self.bulk_memory(operation, &call, attributes)?;
            return Ok(Values::new());
        }
        if let Some(delivery) = Delivery::from_name(call.name) {
            return self.intersect(&call, delivery, attributes);
        }
        intrinsics::expand(&mut self.b, &call, &mut self.context)
    }

    fn call_defined(&mut self, frame: &Frame, index: usize, arguments: &[ValueId]) -> Result<Values> {
        let module = self.module;
        let function = &module.functions[index];
        let parameters = &module.types.signature(function.ty)?.parameters;
        if parameters.len() != arguments.len() {
            return Err(mistyped());
        }
        let mut values = Vec::with_capacity(arguments.len());
        for (&argument, &ty) in arguments.iter().zip(parameters) {
            values.push(self.typed_operand(frame, argument, ty)?);
        }
        self.call_with_values(index, values)
    }

    /// Inlines function `index`, whose parameters have the types of `values`.
    pub(super) fn call_with_values(&mut self, index: usize, mut values: Vec<Values>) -> Result<Values> {
        let module = self.module;
        for parameter in module.copied_parameters(&module.functions[index]) {
            let parameter = parameter?;
            let original = match values.get(parameter.position).map(Values::as_slice) {
                Some(&[pointer]) if self.b.ty(pointer) == Type::Pointer => pointer,
                _ => return Err(mistyped()),
            };
            values[parameter.position] = smallvec![self.copy_to_new_variable(original, parameter.ty)?];
        }
        self.inline(index, &values)
    }

    /// Gives a pointer to a private copy of the `ty` at `original`.
    fn copy_to_new_variable(&mut self, original: Value, ty: LlvmType) -> Result<Value> {
        let size = self.module.types.size(ty);
        let align = bulk_memory::usable_alignment(self.module.types.align(ty));
        let copy = self.allocate(size)?;
        let length = self.b.constant(Type::I64, size);
        bulk_memory::copy(&mut self.b, copy, Source::Memory(original), length, align);
        Ok(copy)
    }
}
