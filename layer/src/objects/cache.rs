//! Translations and failures, remembered within a memory budget.
//!
//! Translation is a pure function of a [`Key`], so each key's [`Outcome`] is computed once, however many threads ask.
//! A hit takes one shared lock on one shard of the map. Past the budget, the least recently used entries go.

use super::module::ContentHash;
use crate::vulkan::Owned;
use airlift::{Error, ErrorKind, Options, Shader};
use airlift_vulkan::CacheStatistics;
use ash::vk;
use dashmap::DashMap;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

/// An eviction goes below the budget by one part in this many, so that its sorting is rare.
const HEADROOM_DIVISOR: usize = 4;

/// A generous allowance in bytes for one small record with its strings: a constant, a binding, a varying.
const RECORD_SIZE: usize = 128;

/// All that a translation depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub function: ContentHash,
    pub options: Options,
}

pub struct Translation {
    pub shader: Shader,
    /// The SPIR-V as a module. Drivers hash the code of each new module, which would be most of the cost of a hit.
    pub module: OnceCell<Arc<Owned<vk::ShaderModule>>>,
}

impl From<Shader> for Translation {
    fn from(shader: Shader) -> Self {
        Self { shader, module: OnceCell::new() }
    }
}

pub type Outcome = Result<Arc<Translation>, Error>;

/// A key's place in the map.
#[derive(Default)]
struct Slot {
    /// Empty during the translation. Threads that race for one key wait here, and not on the map.
    entry: OnceCell<Entry>,
    /// The cache's clock at the last hit.
    last_use: AtomicU64,
}

struct Entry {
    outcome: Outcome,
    size: usize,
}

/// What eviction needs to know of an entry. The order is from the least recently used.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Usage {
    last_use: u64,
    size: usize,
}

impl Slot {
    /// `None` during the translation.
    fn usage(&self) -> Option<Usage> {
        let size = self.entry.get()?.size;
        Some(Usage { last_use: self.last_use.load(Relaxed), size })
    }
}

#[derive(Default)]
pub struct Cache {
    slots: DashMap<Key, Arc<Slot>, FxBuildHasher>,
    /// The most that `bytes` may be.
    budget: usize,
    bytes: AtomicUsize,
    /// Ticks once for each use of an entry.
    clock: AtomicU64,
    hits: AtomicU64,
    misses: AtomicU64,
    evictions: AtomicU64,
    eviction_lock: Mutex<()>,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// The outcome, if it takes no translating or waiting.
    pub fn get(&self, key: &Key) -> Option<Outcome> {
        let slot = self.slots.get(key)?;
        let entry = slot.entry.get()?;
        self.touch(&slot);
        self.hits.fetch_add(1, Relaxed);
        Some(entry.outcome.clone())
    }

    /// The outcome, from `translate` if no thread has run that for this key. Waiting for another thread is a hit.
    pub fn get_or_translate(&self, key: &Key, translate: impl FnOnce() -> Outcome) -> Outcome {
        if let Some(outcome) = self.get(key) {
            return outcome;
        }
        let slot = self.slots.entry(key.clone()).or_default().clone();
        let mut is_miss = false;
        let entry = slot.entry.get_or_try_init(|| {
            is_miss = true;
            let outcome = match translate() {
                // Another try may succeed, so the slot stays empty.
                Err(error) if error.kind() == ErrorKind::OutOfMemory => return Err(error),
                outcome => outcome,
            };
            let size = estimate_size(key, &outcome);
            self.bytes.fetch_add(size, Relaxed);
            self.touch(&slot);
            Ok(Entry { outcome, size })
        })?;
        let counter = if is_miss { &self.misses } else { &self.hits };
        counter.fetch_add(1, Relaxed);
        drop(self.evict());
        entry.outcome.clone()
    }

    pub fn statistics(&self) -> CacheStatistics {
        CacheStatistics {
            hits: self.hits.load(Relaxed),
            misses: self.misses.load(Relaxed),
            evictions: self.evictions.load(Relaxed),
            entries: self.slots.len() as u64,
            bytes: self.bytes.load(Relaxed) as u64,
        }
    }

    fn touch(&self, slot: &Slot) {
        let now = self.clock.fetch_add(1, Relaxed);
        slot.last_use.store(now, Relaxed);
    }

    /// Brings the cache within its budget. It returns the slots, so that their modules are destroyed with no lock held.
    fn evict(&self) -> Vec<Arc<Slot>> {
        let _lock = self.eviction_lock.lock();
        let excess = self.bytes.load(Relaxed).saturating_sub(self.budget);
        if excess == 0 {
            return Vec::new();
        }
        let cutoff = self.find_cutoff(excess + self.budget / HEADROOM_DIVISOR);

        let mut evicted = Vec::new();
        self.slots.retain(|_, slot| match slot.usage() {
            Some(usage) if usage.last_use < cutoff => {
                self.bytes.fetch_sub(usage.size, Relaxed);
                self.evictions.fetch_add(1, Relaxed);
                evicted.push(slot.clone());
                false
            }
            _ => true,
        });
        evicted
    }

    /// The earliest time such that the entries last used before it hold `bytes_to_free`.
    fn find_cutoff(&self, bytes_to_free: usize) -> u64 {
        let mut usages: Vec<_> = self.slots.iter().filter_map(|slot| slot.usage()).collect();
        usages.sort_unstable();
        let mut freed = 0;
        let mut cutoff = 0;
        for usage in usages {
            if freed >= bytes_to_free {
                break;
            }
            freed += usage.size;
            cutoff = usage.last_use + 1;
        }
        cutoff
    }
}

/// The bytes that an entry holds.
fn estimate_size(key: &Key, outcome: &Outcome) -> usize {
    let constants: usize = key.options.constants.iter().map(|(_, bytes)| RECORD_SIZE + bytes.len()).sum();
    let linked: usize = key.options.linked_functions.iter().map(|it| RECORD_SIZE + it.bitcode().len()).sum();
    let content = match outcome {
        Ok(translation) => size_of::<Translation>() + estimate_shader_size(&translation.shader),
        Err(error) => error.to_string().len(),
    };
    size_of::<(Key, Slot)>() + RECORD_SIZE + constants + linked + content
}

fn estimate_shader_size(shader: &Shader) -> usize {
    let reflection = &shader.reflection;
    let buffers: usize = reflection.buffers.iter().map(|buffer| 1 + buffer.members.len()).sum();
    let records = reflection.bindings.len() + reflection.constants.len() + 2 * reflection.varyings.len() + buffers;
    // The driver's module is a second copy of the words.
    let words = shader.spirv.capacity() + shader.spirv.len();
    words * size_of::<u32>() + records * RECORD_SIZE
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
        let budget = 8 * estimate_size(&key(0), &failure());
        let cache = Cache::new(budget);
        for number in 1..=100 {
            assert!(cache.get_or_translate(&key(0), failure).is_err());
            assert!(cache.get_or_translate(&key(number), failure).is_err());
            assert!(cache.statistics().bytes <= budget as u64);
        }
        let statistics = cache.statistics();
        assert_eq!(statistics.hits, 99);
        assert_eq!(statistics.misses, 101);
        assert_eq!(statistics.entries + statistics.evictions, 101);
    }

    #[test]
    fn a_lack_of_memory_is_not_remembered() {
        let cache = Cache::new(usize::MAX);
        let kind_of = |outcome: Outcome| outcome.err().unwrap().kind();
        let no_memory = || Err(airlift::Cause::OutOfMemory.into());
        assert_eq!(kind_of(cache.get_or_translate(&key(0), no_memory)), ErrorKind::OutOfMemory);
        assert_eq!(kind_of(cache.get_or_translate(&key(0), failure)), ErrorKind::NoSuchFunction);
    }

    #[test]
    fn translations_of_different_keys_overlap() {
        const THREAD_COUNT: u8 = 64;
        let cache = &Cache::new(usize::MAX);
        // Each waits for all the others, so this ends only if no map lock is held meanwhile.
        let all_inside = Barrier::new(THREAD_COUNT.into());
        let translate = || {
            all_inside.wait();
            failure()
        };
        std::thread::scope(|scope| {
            for number in 0..THREAD_COUNT {
                scope.spawn(move || cache.get_or_translate(&key(number), translate));
            }
        });
        assert_eq!(cache.statistics().misses, u64::from(THREAD_COUNT));
    }
}
