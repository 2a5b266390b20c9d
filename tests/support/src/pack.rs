//! Lets the tests run from a pack: the folder that `scripts/pack.sh` makes for a machine with no checkout and no tools.
//!
//! That script runs the tests once to *fill* the pack. What they get from LLVM and from the pinned packages is then
//! kept there, and later runs take it from there alone.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The pack that the tests run from, if any.
pub fn folder() -> Option<PathBuf> {
    env::var_os("AIRLIFT_TEST_PACK").map(Into::into)
}

/// The same, while it is being filled.
pub fn to_fill() -> Option<PathBuf> {
    folder().filter(|_| env::var_os("AIRLIFT_TEST_FILL_PACK").is_some())
}

/// The same, once it has been filled.
pub fn filled() -> Option<PathBuf> {
    folder().filter(|_| to_fill().is_none())
}

/// A file name for the bitcode that comes from `source`.
pub fn bitcode_name(source: impl Hash) -> String {
    format!("{:016x}.air", BuildHasherDefault::<DefaultHasher>::new().hash_one(source))
}

/// Tests on other threads may keep the same file, with the same content.
pub fn keep(path: &Path, content: &[u8]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
