//! Conventions: how engines number Metal's arguments after their Vulkan layout.
//!
//! A stage has a counter for buffers, one for textures and one for samplers. Each binding that the stage can see takes
//! as many indices from the counter of its kind as it has descriptors. Under `moltenvk`:
//!
//! ```text
//! push constants                           buffer(0)
//! set 0, binding 0: uniform buffer         buffer(1)
//! set 0, binding 3: 2 combined samplers    texture(0), texture(1), sampler(0), sampler(1)
//! set 1, binding 0: storage buffer         buffer(2)
//! ```

use super::{Argument, DescriptorType, Layout, LayoutBinding, ParseError, Place};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// How arguments find their places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Convention {
    /// Each argument has its default binding.
    #[default]
    Airlift,
    /// MoltenVK's, with argument buffers off: the push constants are the first buffer, and the layout follows.
    MoltenVk,
    /// That of SDL's GPU API: uniform buffers come ahead of storage buffers.
    Sdl,
    /// wgpu's, which counts as MoltenVK does.
    Wgpu,
}

impl Convention {
    /// Every convention, in the order of their numbers.
    pub const ALL: &[Convention] = &[Self::Airlift, Self::MoltenVk, Self::Sdl, Self::Wgpu];

    /// The name that settings and the command use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Airlift => "airlift",
            Self::MoltenVk => "moltenvk",
            Self::Sdl => "sdl",
            Self::Wgpu => "wgpu",
        }
    }

    /// Its value in the constant [`CONVENTION`](crate::contract::CONVENTION).
    pub fn number(self) -> u32 {
        self as u32
    }

    /// Undoes [`Self::number`].
    pub fn from_number(number: u32) -> Option<Self> {
        Self::ALL.get(number as usize).copied()
    }

    /// The convention of the engine that calls itself `name` in `VkApplicationInfo`.
    pub fn of_engine(name: &str) -> Option<Self> {
        match name {
            "SDLGPU" => Some(Self::Sdl),
            "wgpu-hal" => Some(Self::Wgpu),
            _ => None,
        }
    }

    /// Whether the shader must negate y. SDL and wgpu turn the picture over themselves, with a negative viewport.
    pub fn flips_y(self) -> bool {
        match self {
            Self::Airlift | Self::MoltenVk => true,
            Self::Sdl | Self::Wgpu => false,
        }
    }

    /// Whether it counts arguments off the layout.
    pub fn is_counting(self) -> bool {
        self != Self::Airlift
    }

    /// What the counter of `table` goes through, in order.
    pub(crate) fn counted(self, layout: &Layout, table: Table) -> Vec<Run> {
        let visible = layout.bindings().iter().filter(|binding| binding.visible);
        let mut bindings: Vec<&LayoutBinding> = visible.filter(|binding| table.counts(binding.descriptor)).collect();
        let mut runs = Vec::new();
        if table == Table::Buffers {
            if self == Self::Sdl {
                bindings.sort_by_key(|binding| !binding.descriptor.is_uniform_block());
            } else if layout.push_constants().is_some() {
                runs.push(Run { start: Place::PushConstants { offset: 0 }, length: 1 });
            }
        }
        for binding in bindings {
            runs.push(Run { start: Place::descriptor(binding.set, binding.binding), length: binding.elements() });
        }
        runs
    }
}

/// One of a stage's counters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Table {
    Buffers,
    Textures,
    Samplers,
    Attachments,
}

impl Table {
    /// The counter that finds `argument`, and its index there. The others need a place constant.
    pub fn of(argument: Argument) -> Option<(Self, u32)> {
        match argument {
            Argument::Buffer(index) => Some((Self::Buffers, index)),
            Argument::Texture(index) => Some((Self::Textures, index)),
            Argument::Sampler(index) => Some((Self::Samplers, index)),
            Argument::Color(index) => Some((Self::Attachments, index)),
            Argument::AddressTable
            | Argument::ConstexprSampler(_)
            | Argument::Grid
            | Argument::Array(_)
            | Argument::Implicit(_) => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Buffers => "buffers",
            Self::Textures => "textures",
            Self::Samplers => "samplers",
            Self::Attachments => "input attachments",
        }
    }

    fn counts(self, descriptor: DescriptorType) -> bool {
        use DescriptorType::*;
        match descriptor {
            StorageBuffer | UniformBuffer | InlineUniformBlock | AccelerationStructure => self == Self::Buffers,
            SampledImage | StorageImage | UniformTexelBuffer | StorageTexelBuffer => self == Self::Textures,
            Sampler => self == Self::Samplers,
            CombinedImageSampler => self == Self::Textures || self == Self::Samplers,
            InputAttachment => self == Self::Textures || self == Self::Attachments,
            Mutable | Other => false,
        }
    }
}

/// Places that follow one another within one binding.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub start: Place,
    pub length: u32,
}

impl Run {
    /// What is left of the run that holds place number `index` of all `runs`, from that place on.
    pub fn find(runs: &[Run], mut index: u32) -> Option<Run> {
        for run in runs {
            if index >= run.length {
                index -= run.length;
                continue;
            }
            let start = match run.start {
                Place::Descriptor { set, binding, .. } => Place::Descriptor { set, binding, element: index },
                push_constants @ Place::PushConstants { .. } => push_constants,
            };
            return Some(Run { start, length: run.length - index });
        }
        None
    }
}

impl fmt::Display for Convention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Takes a name in either case.
impl FromStr for Convention {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match Self::ALL.iter().find(|it| it.name().eq_ignore_ascii_case(text.trim())) {
            Some(&found) => Ok(found),
            None => {
                let expected = "airlift, moltenvk, sdl or wgpu".into();
                Err(ParseError { text: text.into(), what: "convention", expected })
            }
        }
    }
}
