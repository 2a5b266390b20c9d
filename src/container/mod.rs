//! Libraries, and the functions in them.
//!
//! The bytes of a `.metallib` or of one AIR module go in, and a [`Library`] comes out: the name, the stage and the
//! bitcode of each [`Function`]. No function is decoded, since an application uses few of the thousands that a library
//! may hold.
//!
//! The library may be a slice of a fat one, stand behind MoltenVK's word, or be wrapped in SPIR-V. Its [`Envelope`]
//! says what that adds.

mod bare_module;
mod fat;
mod format;
mod metallib;
mod near_names;
pub(crate) mod wrapped;

pub use format::Format;
pub use wrapped::{Alias, Wrapping, wrap};

use crate::error::{Cause, Error, ErrorKind, Result};
use crate::stack::with_large_stack;
use crate::{Constants, LinkedFunction, Stage, limits};
use std::ops::Range;

/// One function in a library's table.
struct Entry {
    name: Box<str>,
    stage: Stage,
    /// Where its module lies in the plain library.
    bitcode: Range<usize>,
}

/// How a library came, and what came with it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Envelope {
    /// What was around it.
    pub origin: Origin,
    /// A wrapped file's constants, with its threadgroup size and its convention among the reserved ones.
    /// [`Function::translate`] does not apply them: put them under your own in the [`Options`](crate::Options).
    pub constants: Constants,
    /// A wrapped file's other name for a function.
    pub alias: Option<Alias>,
}

/// What was around a library. It decides the default [`Convention`](crate::layout::Convention).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// Nothing, or only the other slices of a fat library.
    #[default]
    Bare,
    /// MoltenVK's word 0x19981215.
    MoltenVk,
    /// The SPIR-V module that [`wrap`] writes.
    Wrapped,
}

enum Storage<B> {
    Given(B),
    /// The library from a wrapped file. The file itself is not kept.
    Unwrapped(Vec<u8>),
}

impl<B: AsRef<[u8]>> Storage<B> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Given(bytes) => bytes.as_ref(),
            Self::Unwrapped(bytes) => bytes,
        }
    }
}

/// A `.metallib` or an AIR module, over borrowed or owned bytes.
pub struct Library<B> {
    storage: Storage<B>,
    /// Where the storage has the plain library: a `.metallib` or an AIR module with nothing around it.
    plain: Range<usize>,
    envelope: Envelope,
    entries: Vec<Entry>,
    /// Indices into `entries`, sorted by name.
    by_name: Vec<u32>,
}

impl<B: AsRef<[u8]>> Library<B> {
    /// Reads the table of functions, from any [`Format`] that holds AIR. Zero padding after the library is ignored.
    pub fn open(bytes: B) -> Result<Self, Error> {
        limits::LIBRARY_SIZE.check(bytes.as_ref().len())?;
        let (storage, envelope) = match Format::of(bytes.as_ref()) {
            Format::Wrapped => {
                let (library, Wrapping { constants, alias }) = wrapped::unwrap(bytes.as_ref())?;
                drop(bytes);
                (Storage::Unwrapped(library), Envelope { origin: Origin::Wrapped, constants, alias })
            }
            Format::MoltenVk => (Storage::Given(bytes), Envelope { origin: Origin::MoltenVk, ..Envelope::default() }),
            _ => (Storage::Given(bytes), Envelope::default()),
        };
        let plain = find_plain_library(storage.bytes(), envelope.origin)?;
        let entries = read_entries(&storage.bytes()[plain.clone()])?;
        let mut by_name: Vec<u32> = (0..entries.len() as u32).collect();
        by_name.sort_by_key(|&index| &entries[index as usize].name);
        Ok(Self { storage, plain, envelope, entries, by_name })
    }

    /// The bytes that the library was opened on. Of a wrapped file, they are the library that it carried.
    pub fn bytes(&self) -> &[u8] {
        self.storage.bytes()
    }

    /// How the library came, and what came with it.
    pub fn envelope(&self) -> &Envelope {
        &self.envelope
    }

    /// Every function, in the library's order.
    pub fn functions(&self) -> impl ExactSizeIterator<Item = Function<'_>> {
        self.entries.iter().map(|entry| self.function_of(entry))
    }

    /// The first function called `name`, or the one that a wrapped file gives this other name.
    pub fn function(&self, name: &str) -> Result<Function<'_>, Error> {
        let own_name = match &self.envelope.alias {
            Some(alias) if alias.name == name => &alias.function,
            _ => name,
        };
        let entry_at = |&index: &u32| &self.entries[index as usize];
        let position = self.by_name.partition_point(|index| *entry_at(index).name < *own_name);
        match self.by_name.get(position).map(entry_at) {
            Some(entry) if *entry.name == *own_name => Ok(self.function_of(entry)),
            _ => Err(self.no_such_function(name)),
        }
    }

    #[cold]
    fn no_such_function(&self, name: &str) -> Error {
        let alias = self.envelope.alias.iter().map(|alias| &*alias.name);
        let names = self.entries.iter().map(|entry| &*entry.name).chain(alias);
        Error::in_function(name, Cause::NoSuchFunction).with_hint(near_names::hint(name, names.collect()))
    }

    fn plain_bytes(&self) -> &[u8] {
        &self.bytes()[self.plain.clone()]
    }

    fn function_of<'a>(&'a self, entry: &'a Entry) -> Function<'a> {
        Function { name: &entry.name, stage: entry.stage, bitcode: &self.plain_bytes()[entry.bitcode.clone()] }
    }
}

fn find_plain_library(bytes: &[u8], origin: Origin) -> Result<Range<usize>> {
    let start = if origin == Origin::MoltenVk { format::MOLTENVK_LIBRARY_MAGIC.len() } else { 0 };
    if !bytes[start..].starts_with(fat::MAGIC) {
        return Ok(start..bytes.len());
    }
    let slice = fat::find_air(&bytes[start..])?;
    Ok(start + slice.start..start + slice.end)
}

fn read_entries(plain: &[u8]) -> Result<Vec<Entry>> {
    match Format::of(plain) {
        Format::Metallib => metallib::read_entries(plain),
        Format::Bitcode => with_large_stack(|| bare_module::read_entries(plain)),
        Format::MetalSource => Err(Cause::SourceText),
        Format::Spirv | Format::Other => Err(Cause::NotAir(Format::describe(plain))),
        Format::FatMetallib | Format::MoltenVk | Format::Wrapped => {
            Err(Cause::NotAir("one container of a library inside another"))
        }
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
        self.library_over(self.bitcode.to_vec())
    }

    /// [`Self::to_library`], with an error in place of an abort if there is no memory for the copy.
    pub fn try_to_library(&self) -> Result<Library<Vec<u8>>, Error> {
        Ok(self.library_over(self.copy_bitcode()?))
    }

    /// A copy of this visible or intersection function, for [`Options::linked_functions`](crate::Options).
    pub fn to_linked(&self) -> Result<LinkedFunction, Error> {
        if !self.stage.is_linkable() {
            let message = format!("{} functions cannot be linked; name a visible or intersection one", self.stage);
            return Err(Error::mismatch(ErrorKind::StageMismatch, message).with_function(self.name));
        }
        Ok(LinkedFunction::new(self.name, self.stage, self.copy_bitcode()?))
    }

    fn copy_bitcode(&self) -> Result<Vec<u8>, Error> {
        let mut copy = Vec::new();
        copy.try_reserve_exact(self.bitcode.len()).map_err(|_| Error::in_function(self.name, Cause::OutOfMemory))?;
        copy.extend_from_slice(self.bitcode);
        Ok(copy)
    }

    fn library_over(&self, bitcode: Vec<u8>) -> Library<Vec<u8>> {
        let entry = Entry { name: self.name.into(), stage: self.stage, bitcode: 0..self.bitcode.len() };
        Library {
            storage: Storage::Given(bitcode),
            plain: 0..self.bitcode.len(),
            envelope: Envelope::default(),
            entries: vec![entry],
            by_name: vec![0],
        }
    }

    /// Refuses a function of any stage but `wanted`.
    pub fn expect_stage(self, wanted: Stage) -> Result<Self, Error> {
        if self.stage != wanted {
            return Err(Error::in_function(self.name, Cause::WrongStage { found: self.stage, wanted }));
        }
        Ok(self)
    }
}
