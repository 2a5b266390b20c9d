//! Translations and failures, remembered within a memory budget.

use crate::owned::Owned;
use airlift::{Error, Options, Shader};
use ash::vk;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// All that a translation depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub function: [u8; 32],
    pub options: Options,
}

pub struct Translation {
    shader: Shader,
    /// Drivers hash the code of each new module, which would be most of the cost of a hit.
    pub module: OnceCell<Arc<Owned<vk::ShaderModule>>>,
}

impl From<Shader> for Translation {
    fn from(shader: Shader) -> Self {
        Self { shader, module: OnceCell::new() }
    }
}

impl Deref for Translation {
    type Target = Shader;

    fn deref(&self) -> &Shader {
        &self.shader
    }
}

pub type Outcome = Result<Arc<Translation>, Error>;

#[derive(Default)]
struct Slot {
    /// The outcome and its size. Threads that race for one key wait here, and not on the map.
    filled: OnceCell<(Outcome, usize)>,
    last_use: AtomicU64,
}

/// `VkCacheStatisticsAIRLIFT`
#[repr(C)]
#[derive(Debug, PartialEq)]
pub struct Statistics {
    pub hits: u64,
    pub misses: u64,
    pub evictions: u64,
    pub entries: u64,
    pub bytes: u64,
}

#[derive(Default)]
pub struct Cache {
    slots: DashMap<Key, Arc<Slot>, FxBuildHasher>,
    budget: usize,
    bytes: AtomicUsize,
    clock: AtomicU64,
    hits: AtomicU64,
    misses: AtomicU64,
    evictions: AtomicU64,
    evicting: Mutex<()>,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// The outcome, if it takes no translating or waiting.
    pub fn get(&self, key: &Key) -> Option<Outcome> {
        let slot = self.slots.get(key)?;
        let (outcome, _) = slot.filled.get()?;
        self.touch(&slot);
        self.hits.fetch_add(1, Relaxed);
        Some(outcome.clone())
    }

    pub fn get_or_translate(&self, key: &Key, translate: impl FnOnce() -> Outcome) -> Outcome {
        if let Some(outcome) = self.get(key) {
            return outcome;
        }
        let slot = self.slots.entry(key.clone()).or_default().clone();
        let mut counter = &self.hits;
        let (outcome, _) = slot.filled.get_or_init(|| {
            counter = &self.misses;
            let outcome = translate();
            let size = size_of_entry(key, &outcome);
            self.bytes.fetch_add(size, Relaxed);
            self.touch(&slot);
            (outcome, size)
        });
        counter.fetch_add(1, Relaxed);
        self.evict();
        outcome.clone()
    }

    pub fn statistics(&self) -> Statistics {
        Statistics {
            hits: self.hits.load(Relaxed),
            misses: self.misses.load(Relaxed),
            evictions: self.evictions.load(Relaxed),
            entries: self.slots.len() as u64,
            bytes: self.bytes.load(Relaxed) as u64,
        }
    }

    fn touch(&self, slot: &Slot) {
        slot.last_use.store(self.clock.fetch_add(1, Relaxed), Relaxed);
    }

    /// Drops the least recently used entries. It frees a quarter of the budget, so that the sorting is rare.
    fn evict(&self) {
        // Declared first, so that their modules are destroyed after all locks are released.
        let mut evicted = Vec::new();
        let _alone = self.evicting.lock();
        let Some(excess @ 1..) = self.bytes.load(Relaxed).checked_sub(self.budget) else { return };
        let age_and_size = |slot: &Slot| Some((slot.last_use.load(Relaxed), slot.filled.get()?.1));
        let mut entries: Vec<_> = self.slots.iter().filter_map(|slot| age_and_size(&slot)).collect();
        entries.sort_unstable();
        let (mut freed, mut oldest_kept) = (0, 0);
        for (last_use, size) in entries {
            if freed < excess + self.budget / 4 {
                (freed, oldest_kept) = (freed + size, last_use + 1);
            }
        }
        self.slots.retain(|_, slot| match age_and_size(slot) {
            Some((last_use, size)) if last_use < oldest_kept => {
                self.bytes.fetch_sub(size, Relaxed);
                self.evictions.fetch_add(1, Relaxed);
                evicted.push(slot.clone());
                false
            }
            _ => true,
        });
    }
}

fn size_of_entry(key: &Key, outcome: &Outcome) -> usize {
    /// A generous allowance for one small record with its strings: a constant, a binding, a varying.
    const ITEM: usize = 128;
    let constants: usize = key.options.constants.iter().map(|(_, bytes)| ITEM + bytes.len()).sum();
    let content = match outcome {
        Ok(shader) => {
            let reflection = &shader.reflection;
            let buffers: usize = reflection.buffers.iter().map(|buffer| 1 + buffer.members.len()).sum();
            let items =
                reflection.bindings.len() + reflection.constants.len() + 2 * reflection.varyings.len() + buffers;
            // The driver's module is a second copy of the words.
            size_of::<Translation>() + (shader.spirv.capacity() + shader.spirv.len()) * 4 + items * ITEM
        }
        Err(error) => error.to_string().len(),
    };
    size_of::<(Key, Slot)>() + ITEM + constants + content
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;

    fn key(number: u8) -> Key {
        Key { function: [number; 32], options: Options::default() }
    }

    fn failure() -> Outcome {
        Err(airlift::Cause::NoSuchFunction.into())
    }

    #[test]
    fn the_entry_in_use_outlasts_the_others() {
        let budget = 8 * size_of_entry(&key(0), &failure());
        let cache = Cache::new(budget);
        for number in 1..=100 {
            assert!(cache.get_or_translate(&key(0), failure).is_err());
            assert!(cache.get_or_translate(&key(number), failure).is_err());
            assert!(cache.statistics().bytes <= budget as u64);
        }
        let statistics = cache.statistics();
        assert_eq!((statistics.hits, statistics.misses), (99, 101));
        assert_eq!(statistics.entries + statistics.evictions, 101);
    }

    #[test]
    fn translations_of_different_keys_overlap() {
        // Each waits for all the others, so this ends only if no map lock is held meanwhile.
        let (cache, all_inside) = (&Cache::new(usize::MAX), &Barrier::new(64));
        std::thread::scope(|scope| {
            for number in 0..64 {
                scope.spawn(move || cache.get_or_translate(&key(number), || (all_inside.wait(), failure()).1));
            }
        });
        assert_eq!(cache.statistics().misses, 64);
    }
}
