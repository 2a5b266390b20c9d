//! Gives a `constexpr` sampler one object, and so one binding, for each role in which it is used.
//!
//! The first role keeps the sampler's own object. A sampler that the application binds cannot be copied, so one that
//! has two roles gets a warning.

use super::Warnings;
use super::sampling::{Kind, Sampling};
use crate::AddressMode;
use crate::error::Result;
use crate::ir::{Builder, ObjectId, ObjectKind, Op, Type};
use rustc_hash::FxHashMap;

/// The uses that one Vulkan sampler cannot share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Plain,
    Comparing,
    /// It may give the border of an integer texture.
    IntegerBorder,
}

impl Role {
    fn of(sampling: &Sampling) -> Self {
        let has_border = sampling.state.is_some_and(|state| state.address.contains(&AddressMode::ClampToBorder));
        if sampling.reference.is_some() {
            Self::Comparing
        } else if has_border && sampling.texel == Some(Type::I32) {
            Self::IntegerBorder
        } else {
            Self::Plain
        }
    }
}

#[derive(Default)]
pub struct Roles {
    first: FxHashMap<ObjectId, Role>,
    /// The copy of a sampler for each of its other roles.
    copies: FxHashMap<(ObjectId, Role), ObjectId>,
}

impl Roles {
    /// Makes `sampling` use the sampler for its role.
    pub fn assign(&mut self, b: &mut Builder, sampling: &mut Sampling, warnings: &mut Warnings) -> Result<()> {
        // The level is the same in every role.
        if sampling.kind == Kind::ChosenLevel {
            return Ok(());
        }
        let object = b.handle_object(sampling.sampler)?;
        let role = Role::of(sampling);
        if *self.first.entry(object).or_insert(role) == role {
            return Ok(());
        }
        if let Some(state) = sampling.state {
            let add_copy = || b.add_object("", ObjectKind::ConstexprSampler(state));
            let copy = *self.copies.entry((object, role)).or_insert_with(add_copy);
            let element = b.u32(0);
            sampling.sampler = b.append(Op::Handle(copy), Type::I32, &[element]);
        } else if b[object].kind.descriptor_count() == 1 {
            warnings.insert(format!(
                "it uses the sampler {:?} both to compare depths and to read texels, and a Vulkan sampler does only \
                 one of those; give the function a sampler for each",
                b[object].name
            ));
        }
        Ok(())
    }
}
