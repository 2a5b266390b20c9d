//! An open library, and its list of functions as C reads it.

use crate::arena::Arena;
use crate::failure::Failure;
use airlift::Cause;
use airlift_vulkan::stages;
use ash::vk;
use std::ffi::c_char;
use std::sync::OnceLock;

/// `AirliftLibrary`
pub struct Library {
    pub source: airlift::Library<Vec<u8>>,
    /// Made when it is first asked for, since it takes reading each vertex function.
    list: OnceLock<List>,
}

/// `AirliftFunction`
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Function {
    name: *const c_char,
    stage: vk::ShaderStageFlags,
}

pub struct List {
    pub first: *const *const Function,
    pub count: usize,
    _arena: Arena,
}

impl Library {
    pub fn open(code: &[u8]) -> Result<Self, Failure> {
        let mut copy = Vec::new();
        copy.try_reserve_exact(code.len()).map_err(|_| Cause::OutOfMemory)?;
        copy.extend_from_slice(code);
        Ok(Self { source: airlift::Library::open(copy)?, list: OnceLock::new() })
    }

    pub fn list(&self) -> &List {
        self.list.get_or_init(|| {
            let arena = Arena::default();
            let functions = self.source.functions();
            let count = functions.len();
            let functions = functions.map(|it| Function { name: arena.string(it.name()), stage: stages::of(it) });
            let first = arena.list(functions.map(|function| arena.value(function)));
            List { first, count, _arena: arena }
        })
    }
}
