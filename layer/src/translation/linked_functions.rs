//! The visible and intersection functions that an application links to a stage.
//!
//! The structures of `include/airlift.h` go in. What comes out owns a copy of each function, so their modules may be
//! destroyed once the call returns.

use super::air_stage::read_constants;
use super::source::AirSource;
use crate::context::Context;
use crate::failure::Failure;
use crate::vulkan::Valid;
use crate::vulkan::linking::{LinkedFunctionInfo, LinkedFunctionsCreateInfo};
use airlift::{Cause, Error, Library, LinkedFunction, limits};
use ash::vk::Handle;

/// `own` is the code of the stage that `info` is chained to.
pub fn read(
    context: &Context,
    own: &AirSource,
    info: &Valid<LinkedFunctionsCreateInfo>,
) -> Result<Vec<LinkedFunction>, Failure> {
    limits::LINKED_FUNCTIONS.check(info.functions().len())?;
    let mut functions = Vec::new();
    for info in info.functions() {
        let name = info.name().to_string_lossy();
        let function = read_one(context, own, info, &name);
        functions.push(function.map_err(|error| Failure::in_function(&name, info.module, error))?);
    }
    Ok(functions)
}

fn read_one(
    context: &Context,
    own: &AirSource,
    info: &Valid<LinkedFunctionInfo>,
    name: &str,
) -> Result<LinkedFunction, Error> {
    let mut function = match own {
        AirSource::Module(module) if info.module.is_null() => module.library.function(name)?.to_linked()?,
        AirSource::Inline(code) if info.module.is_null() => Library::open(code)?.function(name)?.to_linked()?,
        _ => {
            let module = context.modules.get(info.module);
            let module = module.ok_or(Cause::NotAir("linked from a shader module that holds no Metal functions"))?;
            module.library.function(name)?.to_linked()?
        }
    };
    if !info.specialized_name().is_empty() {
        function.name = info.specialized_name().to_string_lossy().into();
    }
    function.constants = info.specialization_info().map(read_constants).transpose()?;
    Ok(function)
}
