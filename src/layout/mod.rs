//! Where a function's arguments are in a Vulkan pipeline layout.
//!
//! By default each [`Argument`] has the binding that [`contract`](crate::contract) gives it. An engine has a layout of
//! its own, so there are two ways to put arguments elsewhere:
//!
//! - a [`Convention`] counts them off the [`Layout`], as that engine's Metal back end does;
//! - a [`Place`] moves one argument, under any convention.
//!
//! Either way the layout says which type of descriptor an argument has, and a function that does not fit it is refused
//! with every misfit named.
//!
//! ```
//! use airlift::layout::{Argument, Convention, DescriptorType, Layout, LayoutBinding, Place};
//! use airlift::Options;
//!
//! # let function = airlift_test_support::libraries::function("mlx", "vv_Addfloat32");
//! let mut options = Options::default();
//! options.set_convention(Convention::Sdl);
//! options.set_place(Argument::Buffer(2), Place::descriptor(1, 7))?;
//! let bindings = [
//!     LayoutBinding::new(0, 0, DescriptorType::StorageBuffer, 1),
//!     LayoutBinding::new(1, 7, DescriptorType::StorageBuffer, 1),
//!     LayoutBinding::new(2, 0, DescriptorType::UniformBuffer, 1),
//! ];
//! options.layout = Layout::new(bindings, None);
//!
//! let reflection = function.translate(&options)?.reflection;
//! let places: Vec<_> = reflection.bindings.iter().map(|it| (&*it.name, it.set, it.binding)).collect();
//! assert_eq!(places, [("b", 0, 0), ("c", 1, 7), ("a", 2, 0)]);
//! # Ok::<(), airlift::Error>(())
//! ```

mod argument;
mod array;
pub(crate) mod convention;
pub(crate) mod descriptor;
pub(crate) mod fit;
mod implicit;
mod place;

pub use argument::Argument;
pub use array::ResourceArray;
pub use convention::Convention;
pub use descriptor::DescriptorType;
pub use implicit::ImplicitBuffer;
pub use place::Place;

use serde::{Deserialize, Serialize};
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// A pipeline layout, as one stage sees it. Cloning, hashing and comparing a clone take constant time.
///
/// The default one says nothing: whatever a function needs is taken to be there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Option<Description>", into = "Option<Description>")]
pub struct Layout {
    known: Option<Arc<Hashed>>,
}

#[derive(Debug, PartialEq, Eq)]
struct Hashed {
    hash: u64,
    description: Description,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Description {
    /// By rising set and binding.
    bindings: Vec<LayoutBinding>,
    push_constants: Option<Range<u32>>,
    /// Whether there is nothing but what is listed.
    is_complete: bool,
}

/// One binding of a descriptor set layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LayoutBinding {
    /// The descriptor set.
    pub set: u32,
    /// The binding in that set.
    pub binding: u32,
    /// `descriptorType`
    pub descriptor: DescriptorType,
    /// `descriptorCount`: the number of descriptors, or the bytes in an inline uniform block.
    pub count: u32,
    /// Whether its `stageFlags` have the stage.
    pub visible: bool,
}

impl LayoutBinding {
    /// A binding that is visible to the stage.
    pub fn new(set: u32, binding: u32, descriptor: DescriptorType, count: u32) -> Self {
        Self { set, binding, descriptor, count, visible: true }
    }

    /// How many arguments it can hold.
    fn elements(&self) -> u32 {
        if self.descriptor == DescriptorType::InlineUniformBlock { 1 } else { self.count }
    }
}

/// A word that names none of the things that it could.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is no {what}; give {expected}")]
pub struct ParseError {
    text: String,
    what: &'static str,
    expected: String,
}

impl Layout {
    /// A whole layout: its `bindings` in any order, and the bytes of push constants that the stage may read.
    pub fn new(bindings: impl IntoIterator<Item = LayoutBinding>, push_constants: Option<Range<u32>>) -> Self {
        Some(Description { bindings: bindings.into_iter().collect(), push_constants, is_complete: true }).into()
    }

    /// Part of a layout. Where it lists nothing, whatever a function needs is taken to be there.
    pub fn partial(bindings: impl IntoIterator<Item = LayoutBinding>, push_constants: Option<Range<u32>>) -> Self {
        Some(Description { bindings: bindings.into_iter().collect(), push_constants, is_complete: false }).into()
    }

    /// Whether this is the default layout, which says nothing.
    pub fn is_unknown(&self) -> bool {
        self.known.is_none()
    }

    /// The bindings that hold any descriptor, by rising set and binding.
    pub fn bindings(&self) -> &[LayoutBinding] {
        match &self.known {
            Some(known) => &known.description.bindings,
            None => &[],
        }
    }

    /// The bytes of push constants that the stage may read.
    pub fn push_constants(&self) -> Option<Range<u32>> {
        self.known.as_ref()?.description.push_constants.clone()
    }

    /// What there is at `binding` of `set`.
    pub fn binding(&self, set: u32, binding: u32) -> Option<&LayoutBinding> {
        let bindings = self.bindings();
        let position = bindings.binary_search_by_key(&(set, binding), |it| (it.set, it.binding)).ok()?;
        Some(&bindings[position])
    }

    /// What there is at `place`, if that is a descriptor.
    pub(crate) fn at(&self, place: Place) -> Option<&LayoutBinding> {
        match place {
            Place::Descriptor { set, binding, .. } => self.binding(set, binding),
            Place::PushConstants { .. } => None,
        }
    }

    /// Whether there is known to be no descriptor at `place`.
    pub(crate) fn lacks(&self, place: Place) -> bool {
        self.is_complete() && self.at(place).is_none()
    }

    /// Whether it is a whole layout, with nothing but what it lists.
    pub fn is_complete(&self) -> bool {
        self.known.as_ref().is_some_and(|known| known.description.is_complete)
    }
}

impl Hash for Layout {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if let Some(known) = &self.known {
            state.write_u64(known.hash);
        }
    }
}

impl From<Option<Description>> for Layout {
    fn from(description: Option<Description>) -> Self {
        let Some(mut description) = description else {
            return Self::default();
        };
        // Vulkan treats a binding without descriptors as absent.
        description.bindings.retain(|binding| binding.count > 0);
        description.bindings.sort_by_key(|binding| (binding.set, binding.binding));
        let hash = rustc_hash::FxBuildHasher.hash_one(&description);
        Self { known: Some(Arc::new(Hashed { hash, description })) }
    }
}

impl From<Layout> for Option<Description> {
    fn from(layout: Layout) -> Self {
        Some(layout.known?.description.clone())
    }
}
