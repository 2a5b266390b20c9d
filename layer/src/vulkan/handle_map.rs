//! A concurrent map from the handles of a device's objects to what the layer knows about them.
//!
//! A driver may give equal objects one handle, which is then destroyed as often as it was created. So a handle has a
//! stack of values, one for each creation.

use dashmap::{DashMap, Entry};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::hash::Hash;
use std::sync::Arc;

pub struct HandleMap<H, T> {
    stacks: DashMap<H, SmallVec<[Arc<T>; 1]>, FxBuildHasher>,
}

impl<H: Hash + Eq, T> Default for HandleMap<H, T> {
    fn default() -> Self {
        Self { stacks: DashMap::default() }
    }
}

impl<H: Hash + Eq, T> HandleMap<H, T> {
    pub fn insert(&self, handle: H, value: impl Into<Arc<T>>) {
        self.stacks.entry(handle).or_default().push(value.into());
    }

    pub fn get(&self, handle: H) -> Option<Arc<T>> {
        self.stacks.get(&handle)?.last().cloned()
    }

    /// The value is returned, so that whatever it owns is destroyed with no lock held.
    pub fn remove(&self, handle: H) -> Option<Arc<T>> {
        let Entry::Occupied(mut stack) = self.stacks.entry(handle) else { return None };
        let value = stack.get_mut().pop();
        if stack.get().is_empty() {
            stack.remove();
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::HandleMap;

    #[test]
    fn a_handle_created_twice_lasts_until_it_is_destroyed_twice() {
        let map = HandleMap::<u64, &str>::default();
        map.insert(7, "layout");
        map.insert(7, "layout");

        assert!(map.remove(7).is_some());
        assert!(map.get(7).is_some());
        assert!(map.remove(7).is_some());
        assert!(map.get(7).is_none());
    }
}
