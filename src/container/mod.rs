//! Libraries, and the functions in them.
//!
//! The bytes of a `.metallib` or of one AIR module go in, and a [`Library`] comes out: the name, the stage and the
//! bitcode of each [`Function`]. No function is decoded, since an application uses few of the thousands that a library
//! may hold.

mod bare_module;
mod format;
mod metallib;

pub use format::Format;

use crate::error::{Cause, Error, Result};
use crate::{Stage, limits};
use std::ops::Range;

/// One function in a library's table.
struct Entry {
    name: Box<str>,
    stage: Stage,
    /// Where its module lies in the library's bytes.
    bitcode: Range<usize>,
}

/// A `.metallib` or an AIR module, over borrowed or owned bytes.
pub struct Library<B> {
    bytes: B,
    entries: Vec<Entry>,
    /// Indices into `entries`, sorted by name.
    by_name: Vec<u32>,
}

impl<B: AsRef<[u8]>> Library<B> {
    /// Reads the table of functions. Zero padding after the library is ignored.
    pub fn open(bytes: B) -> Result<Self, Error> {
        let entries = read_entries(bytes.as_ref())?;
        let mut by_name: Vec<u32> = (0..entries.len() as u32).collect();
        by_name.sort_by_key(|&index| &entries[index as usize].name);
        Ok(Self { bytes, entries, by_name })
    }

    /// The bytes that the library was opened on.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// Every function, in the library's order.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> {
        self.entries.iter().map(|entry| self.function_of(entry))
    }

    /// The first function called `name`.
    pub fn function(&self, name: &str) -> Result<Function<'_>, Error> {
        let entry_at = |&index: &u32| &self.entries[index as usize];
        let position = self.by_name.partition_point(|index| *entry_at(index).name < *name);
        match self.by_name.get(position).map(entry_at) {
            Some(entry) if *entry.name == *name => Ok(self.function_of(entry)),
            _ => Err(Error::in_function(name, Cause::NoSuchFunction)),
        }
    }

    fn function_of<'a>(&'a self, entry: &'a Entry) -> Function<'a> {
        Function { name: &entry.name, stage: entry.stage, bitcode: &self.bytes()[entry.bitcode.clone()] }
    }
}

fn read_entries(bytes: &[u8]) -> Result<Vec<Entry>> {
    limits::LIBRARY_SIZE.check(bytes.len())?;
    match Format::of(bytes) {
        Format::Metallib => metallib::read_entries(bytes),
        Format::Bitcode => bare_module::read_entries(bytes),
        Format::MetalSource => Err(Cause::SourceText),
        Format::Spirv => Err(Cause::NotAir("SPIR-V already")),
        Format::Other => Err(Cause::NotAir(format::describe_other(bytes))),
    }
}

/// One function of a [`Library`], not yet decoded.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    name: &'a str,
    stage: Stage,
    bitcode: &'a [u8],
}

impl<'a> Function<'a> {
    /// The name that Metal applications know it by.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Its kind.
    pub fn stage(&self) -> Stage {
        self.stage
    }

    /// Its module, which is a library by itself.
    pub fn bitcode(&self) -> &'a [u8] {
        self.bitcode
    }

    /// A BLAKE3 hash of the name and the module. The hash that the library states is not trusted.
    pub fn content_hash(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        hasher.update(self.bitcode);
        hasher.update(self.name.as_bytes());
        // The length tells where the module ends and the name starts.
        hasher.update(&(self.name.len() as u64).to_le_bytes());
        hasher.update(&[self.stage as u8]);
        hasher.finalize().into()
    }

    /// A library of this function alone, which owns a copy of its module.
    pub fn to_library(&self) -> Library<Vec<u8>> {
        let entry = Entry { name: self.name.into(), stage: self.stage, bitcode: 0..self.bitcode.len() };
        Library { bytes: self.bitcode.to_vec(), entries: vec![entry], by_name: vec![0] }
    }

    /// Refuses a function of any stage but `wanted`.
    pub fn expect_stage(self, wanted: Stage) -> Result<Self, Error> {
        if self.stage != wanted {
            return Err(Error::in_function(self.name, Cause::WrongStage { found: self.stage, wanted }));
        }
        Ok(self)
    }
}
