//! Arguments that each fit their place, but cannot both be there.

use super::Placement;
use super::locator::Locator;
use crate::contract::RESERVED_PUSH_CONSTANT_SIZE;
use crate::ir::Body;
use crate::layout::{Argument, DescriptorType, Place};

/// A message for each conflict among `placements`, which are sorted by place.
pub fn find(body: &Body, placements: &[Placement], locator: Locator) -> Vec<String> {
    let mut messages = Vec::new();
    let bound: Vec<&Placement> = placements.iter().filter(|placement| !placement.supplied).collect();
    for (first, second) in bound.iter().zip(bound.iter().skip(1)) {
        // Where the layout is known, one of the two has been found not to fit it.
        if locator.layout().at(first.place).is_none() && need_different_types(first, second) {
            let title = second.resource.title(body);
            let other = first.resource.title(body);
            messages.push(format!("{title} at {}: {other} is there too, with another type; move one", second.place));
        }
    }

    let grid = placements.iter().find(|placement| placement.resource.argument == Argument::Grid);
    if grid.is_some_and(|grid| grid.place == Argument::Grid.default_place(locator.stage)) {
        for placement in placements {
            if placement.resource.argument != Argument::Grid
                && let Some(bytes) = placement.pushed_bytes()
                && bytes.start < RESERVED_PUSH_CONSTANT_SIZE
            {
                let title = placement.resource.title(body);
                messages.push(format!(
                    "{title} at {}: bytes 0 to 15 belong to the grid of dispatchThreads; move one of the two",
                    placement.place
                ));
            }
        }
    }
    messages
}

/// Whether the two are in one binding, and no descriptor type serves both.
fn need_different_types(first: &Placement, second: &Placement) -> bool {
    let binding_of = |placement: &Placement| match placement.place {
        Place::Descriptor { set, binding, .. } => Some((set, binding)),
        Place::PushConstants { .. } => None,
    };
    if binding_of(first).is_none() || binding_of(first) != binding_of(second) {
        return false;
    }
    let can_be_combined = |descriptor| matches!(descriptor, DescriptorType::SampledImage | DescriptorType::Sampler);
    let first = first.resource.descriptor;
    let second = second.resource.descriptor;
    first != second && !(can_be_combined(first) && can_be_combined(second))
}
