//! The result of a translation.

use crate::layout::Argument;
use crate::spirv::{self, DescriptorWords};
use crate::{Error, Reflection};

/// A SPIR-V module with one entry point, named as the Metal function is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shader {
    /// The module's words.
    pub spirv: Vec<u32>,
    /// What it needs from the application.
    pub reflection: Reflection,
    pub(crate) descriptor_words: Vec<DescriptorWords>,
}

impl Shader {
    /// A copy of the module in which each `(set, binding)` is replaced by what `place` returns for it.
    pub fn with_bindings(&self, place: impl Fn(u32, u32) -> (u32, u32)) -> Vec<u32> {
        let mut words = self.spirv.clone();
        for at in &self.descriptor_words {
            let (set, binding) = place(words[at.set], words[at.binding]);
            words[at.set] = set;
            words[at.binding] = binding;
        }
        words
    }

    /// A copy of the module in which each argument has moved to the set and the binding that `place` returns for it,
    /// if any. It keeps its element and its type of descriptor.
    pub fn with_moved_arguments(&self, place: impl Fn(Argument) -> Option<(u32, u32)>) -> Vec<u32> {
        let mut words = self.spirv.clone();
        for at in &self.descriptor_words {
            if let Some((set, binding)) = place(at.argument) {
                words[at.set] = set;
                words[at.binding] = binding;
            }
        }
        words
    }

    /// The module as text, in the notation of SPIR-V's assembler. It fails only if `spirv` has been altered.
    pub fn disassemble(&self) -> Result<String, Error> {
        Ok(spirv::disassemble(&self.spirv)?)
    }
}
