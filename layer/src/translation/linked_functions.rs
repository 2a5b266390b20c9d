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
use ash::vk::{self, Handle};

/// `own` is the code of the stage that `info` is chained to.
pub fn read(
    context: &Context,
    own: &AirSource,
    info: &Valid<LinkedFunctionsCreateInfo>,
) -> Result<Vec<LinkedFunction>, Failure> {
    let infos = info.functions();
    limits::LINKED_FUNCTIONS.check(infos.len())?;
    match own {
        AirSource::Module(module) => read_all(context, &module.library, infos),
        AirSource::Inline(code) => read_all(context, &Library::open(code)?, infos),
        AirSource::Identifier => Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into()),
    }
}

fn read_all(
    context: &Context,
    own: &Library<impl AsRef<[u8]>>,
    infos: &[Valid<LinkedFunctionInfo>],
) -> Result<Vec<LinkedFunction>, Failure> {
    LinkedFunction::collect(infos.iter().map(|info| {
        let name = info.name().to_string_lossy();
        read_one(context, own, info, &name).map_err(|error| Failure::in_function(&name, info.module, error))
    }))
}

fn read_one(
    context: &Context,
    own: &Library<impl AsRef<[u8]>>,
    info: &Valid<LinkedFunctionInfo>,
    name: &str,
) -> Result<LinkedFunction, Error> {
    let mut function = if info.module.is_null() {
        own.function(name)?.to_linked()?
    } else {
        let module = context.modules.get(info.module);
        let module = module.ok_or(Cause::NotAir("linked from a shader module that holds no Metal functions"))?;
        module.library.function(name)?.to_linked()?
    };
    if !info.specialized_name().is_empty() {
        function.name = info.specialized_name().to_string_lossy().into();
    }
    function.constants = info.specialization_info().map(read_constants).transpose()?;
    Ok(function)
}
