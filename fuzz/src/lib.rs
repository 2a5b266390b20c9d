//! What the fuzz targets share. `scripts/fuzz.sh` runs them.
//!
//! Bitcode is not byte-aligned and its blocks state their lengths, so libFuzzer's own mutations seldom get past the
//! reader. [`mutate`] edits a module's records instead, and writes it anew.

mod choices;
mod mutation;
mod options;
mod records;
mod target;
mod writer;

pub use mutation::{cross_over, mutate};
pub use options::options;
pub use records::{File, modules};
pub use target::RICH_DEVICE;
