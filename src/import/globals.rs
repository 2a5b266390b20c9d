//! Global variables.
//!
//! A global goes in when live code first uses it, and the address of a new object comes out. The object is a
//! threadgroup variable, a `constexpr` sampler, or a table of constant bytes. A function constant is a table too,
//! which holds what the application gave.

use super::Importer;
use crate::air;
use crate::bitcode::{Global, Type as LlvmType};
use crate::error::{Cause, Result};
use crate::ir::{ObjectId, ObjectKind, Scalar, Value, space};
use crate::limits;

/// What the names of `constexpr` samplers start with.
const SAMPLER_PREFIX: &str = "__air_sampler_state";
/// The size of Vulkan's `VkBool32`, which an application may give for Metal's one-byte `bool`.
const VULKAN_BOOL_SIZE: usize = 4;

impl Importer<'_> {
    /// The address of global `index`, which is named `depth` deep in a constant.
    pub(super) fn global_address(&mut self, index: usize, depth: u32) -> Result<Value> {
        let object = match self.units[self.unit].globals[index] {
            Some(object) => object,
            None => self.add_global(index, depth)?,
        };
        Ok(self.b.address(object))
    }

    fn add_global(&mut self, index: usize, depth: u32) -> Result<ObjectId> {
        let global = &self.module.globals[index];
        let size = self.module.types.size(global.ty);
        limits::VARIABLE_SIZE.check(size)?;
        // The object must exist before its content is read, which may point to it. Its kind is put right after that.
        let object = self.b.add_object("", ObjectKind::Threadgroup { size: size as u32 });
        self.units[self.unit].globals[index] = Some(object);
        if global.space == space::THREADGROUP {
            return Ok(object);
        }
        if global.space != space::CONSTANT && !global.is_constant {
            return Err(Cause::unsupported(format!("the writable global variable {:?}", global.name)));
        }

        let bytes = self.initial_bytes(global, object, depth)?;
        self.b.objects[object.index()].kind = if global.name.starts_with(SAMPLER_PREFIX) {
            ObjectKind::ConstexprSampler(air::sampler_of_global(&bytes)?)
        } else {
            // An initialiser may still write to a global that is not marked constant.
            ObjectKind::Table { bytes, ready: self.initialized || global.is_constant }
        };
        Ok(object)
    }

    /// What `global`, whose object is `object`, holds before any initialiser has run.
    fn initial_bytes(&mut self, global: &Global, object: ObjectId, depth: u32) -> Result<Vec<u8>> {
        let size = self.module.types.size(global.ty);
        self.table_bytes += size;
        limits::VARIABLE_SIZE.check(self.table_bytes)?;
        let mut bytes = vec![0; size as usize];
        if let Some(id) = function_constant_id(&global.name) {
            if let Some(given) = self.units[self.unit].constants.get(id) {
                write_function_constant(&mut bytes, global, id, given)?;
                self.context.defined_constants.push(object);
            }
        } else if let Some(initializer) = global.initializer {
            self.write_constant(&mut bytes, 0, initializer, depth)?;
        } else {
            return Err(Cause::unsupported(format!("the external variable {:?}", global.name)));
        }
        Ok(bytes)
    }
}

/// Reads the id from a name such as `_Z4flag.MTL_FC_INIT_3_b`, where it comes before the mangled type.
fn function_constant_id(name: &str) -> Option<u32> {
    let (_, id_and_type) = name.split_once("MTL_FC_INIT_")?;
    let id: u16 = id_and_type.split('_').next()?.parse().ok()?;
    Some(id.into())
}

/// Writes the bytes that the application has `given` for function constant `id` to its table.
fn write_function_constant(table: &mut [u8], global: &Global, id: u32, given: &[u8]) -> Result<()> {
    let scalar = global.ty.scalar()?;
    let element_size = scalar.bits().div_ceil(u8::BITS) as usize;
    let length = match global.ty {
        LlvmType::Vector(_, length) => length as usize,
        _ => 1,
    };
    // LLVM's type is that of a `char` too. The mangled type tells them apart.
    let is_bool = scalar == Scalar::Int(8) && global.name.ends_with('b');

    // A 3-vector may come with its padding.
    let has_elements_of = |size: usize| given.len() == size * length || (length == 3 && given.len() == size * 4);
    let given_element_size = if has_elements_of(element_size) {
        element_size
    } else if is_bool && has_elements_of(VULKAN_BOOL_SIZE) {
        VULKAN_BOOL_SIZE
    } else {
        let problem = format!("has {} bytes; this function constant takes {}", given.len(), element_size * length);
        return Err(Cause::BadConstant { id, problem });
    };

    for (element, given) in table.chunks_exact_mut(element_size).zip(given.chunks_exact(given_element_size)) {
        if is_bool {
            let is_true = given.iter().any(|&byte| byte != 0);
            element.fill(is_true.into());
        } else {
            element.copy_from_slice(given);
        }
    }
    Ok(())
}
