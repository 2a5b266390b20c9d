//! Finds the libraries in folders, archives, executables and C sources.
//!
//! Paths go in, and a [`Visitor`] is shown each library, and each place that could not be searched. Everything is read
//! as a stream, so memory holds one library at a time. No name from an archive ever reaches the file system.

mod archive;
mod budget;
mod byte_arrays;
mod carve;
mod literal;
mod location;

pub use byte_arrays::is_source_name;
pub use location::Location;

use airlift::{ErrorKind, Format, Library, limits};
use archive::Archive;
use budget::Budget;
use byte_arrays::ByteArrays;
use carve::Carver;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// Archives within archives. A `.tar.gz` counts as two.
const MAX_NESTING: usize = 8;
/// Libraries and gaps in one search, each of which a visitor may keep.
const MAX_FINDINGS: usize = 100_000;
/// How much of a file tells its format.
const HEAD_SIZE: u64 = 512;

/// One copy of a library.
pub struct Sighting<'a> {
    pub location: &'a Location,
    pub library: &'a Library<&'a [u8]>,
    /// What it was opened on. That is more than [`Library::bytes`] if it is wrapped.
    pub file: &'a [u8],
}

/// Is told what a search finds. An error from it ends the search.
pub trait Visitor {
    /// A file, on disk or in an archive, is about to be read.
    fn enter(&mut self, _location: &Location) {}

    fn library(&mut self, sighting: &Sighting) -> anyhow::Result<()>;

    /// Something that may hold a library could not be read, in whole or in part.
    fn gap(&mut self, location: &Location, reason: &str);
}

/// Why a search leaves a file before its end.
enum Stop {
    /// The file is damaged or past a limit. The search goes on with the next.
    Unreadable(io::Error),
    /// The whole search is over.
    Fatal(anyhow::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

pub struct Search<'a> {
    visitor: &'a mut dyn Visitor,
    /// A folder that is passed over where it is met within another.
    excluded: Option<&'a Path>,
    findings: usize,
}

/// A file that is being read, on disk or in an archive.
#[derive(Clone, Copy)]
struct Scope<'a> {
    location: &'a Location,
    /// How many archives it is in.
    depth: usize,
    /// That of the file on disk.
    budget: &'a Budget,
}

impl<'a> Search<'a> {
    pub fn new(visitor: &'a mut dyn Visitor, excluded: Option<&'a Path>) -> Self {
        Self { visitor, excluded, findings: 0 }
    }

    /// Searches a file, or a folder in the order of its names. `root` may be a link; links within it are not followed.
    pub fn path(&mut self, root: &Path) -> anyhow::Result<()> {
        let excluded = self.excluded.and_then(|folder| folder.canonicalize().ok());
        let is_wanted = |entry: &DirEntry| {
            let may_be_excluded = excluded.is_some() && entry.depth() > 0 && entry.file_type().is_dir();
            !may_be_excluded || entry.path().canonicalize().ok() != excluded
        };
        for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            let (location, outcome) = match entry {
                Ok(entry) => {
                    let location = Location::of_file(entry.path());
                    let outcome = self.folder_entry(&entry, &location, root);
                    (location, outcome)
                }
                Err(error) => {
                    let location = Location::of_file(error.path().unwrap_or(root));
                    let cause = error.into_io_error().unwrap_or_else(|| io::Error::other("it is a loop of links"));
                    (location, Err(cause.into()))
                }
            };
            if let Err(Stop::Fatal(error)) = self.go_past(&location, outcome) {
                return Err(error);
            }
        }
        Ok(())
    }

    fn folder_entry(&mut self, entry: &DirEntry, location: &Location, root: &Path) -> Result<(), Stop> {
        let is_root = entry.depth() == 0;
        if entry.path_is_symlink() && !is_root {
            // What a link reaches within the folder is searched where it lies.
            let folder = root.canonicalize()?;
            if entry.path().canonicalize().is_ok_and(|target| !target.starts_with(folder)) {
                self.gap(location, "it is a link that leads out of the folder; give it as a path of its own")?;
            }
            return Ok(());
        }
        let metadata = entry.path().metadata()?;
        if metadata.is_file() {
            self.file(File::open(entry.path())?, location, &Budget::for_file(metadata.len()))?;
        } else if is_root && !metadata.is_dir() {
            self.gap(location, "it is neither a file nor a folder; save it to a file first")?;
        }
        Ok(())
    }

    fn file(&mut self, mut file: File, location: &Location, budget: &Budget) -> Result<(), Stop> {
        self.visitor.enter(location);
        let scope = Scope { location, depth: 0, budget };
        let head = read_head(&mut file)?;
        file.rewind()?;
        match Archive::of(&head) {
            // Unlike one in a stream, it needs no copy.
            Some(Archive::Zip) => self.zip(file, scope),
            _ => self.stream(&mut file, scope),
        }
    }

    fn stream(&mut self, reader: &mut dyn Read, scope: Scope) -> Result<(), Stop> {
        let head = read_head(reader)?;
        let reader = &mut head.as_slice().chain(reader);
        let location = scope.location;
        if let Some(archive) = Archive::of(&head) {
            return self.archive(archive, reader, scope);
        }
        match Format::of(&head) {
            Format::Bitcode | Format::FatMetallib | Format::MoltenVk | Format::Wrapped => self.whole(reader, location),
            Format::Metallib if location.is_named_as_library() => self.whole(reader, location),
            _ if location.is_named_as_disk_image() => self.gap(location, "it is a disk image; unpack it first"),
            _ if is_source_name(location.file_name()) => self.carve(ByteArrays::new(BufReader::new(reader)), scope),
            _ => {
                let findings = self.findings;
                self.carve(reader, scope)?;
                let is_missing = self.findings == findings && location.is_named_as_library();
                // The refusal names what the file is instead, such as a Git LFS pointer.
                if is_missing { self.whole(&mut head.as_slice(), location) } else { Ok(()) }
            }
        }
    }

    /// Takes a file for one library, as the other commands would.
    fn whole(&mut self, reader: &mut dyn Read, location: &Location) -> Result<(), Stop> {
        let mut bytes = Vec::new();
        reader.take(limits::LIBRARY_SIZE.most + 1).read_to_end(&mut bytes)?;
        // Compilers for processors write bitcode too, in versions that the reader need not know.
        let may_be_foreign = Format::of(&bytes) == Format::Bitcode && !location.is_named_as_library();
        match Library::open(bytes.as_slice()) {
            Ok(library) => self.library(&Sighting { location, library: &library, file: &bytes }),
            Err(error) if may_be_foreign && error.kind() != ErrorKind::OutOfMemory => Ok(()),
            Err(error) => self.gap(location, error),
        }
    }

    /// Finds the libraries that lie anywhere among other bytes.
    fn carve(&mut self, reader: impl Read, scope: Scope) -> Result<(), Stop> {
        let mut carver = Carver::new(reader);
        while let Some(header) = carver.next_header()? {
            let location = scope.location.at(header.offset);
            if let Err(cause) = limits::LIBRARY_SIZE.check(header.size) {
                self.gap(&location, cause)?;
                continue;
            }
            let bytes = carver.library(&header)?;
            match Library::open(bytes) {
                Ok(library) => {
                    self.library(&Sighting { location: &location, library: &library, file: bytes })?;
                    carver.skip(&header);
                }
                Err(error) => {
                    self.gap(&location, error)?;
                    // A sound library may start within this one, so these bytes are searched again.
                    scope.budget.spend(bytes.len() as u64)?;
                }
            }
        }
        Ok(())
    }

    /// Makes a gap of a file that was unreadable.
    fn go_past(&mut self, location: &Location, outcome: Result<(), Stop>) -> Result<(), Stop> {
        match outcome {
            Err(Stop::Unreadable(error)) => self.gap(location, error),
            other => other,
        }
    }

    fn library(&mut self, sighting: &Sighting) -> Result<(), Stop> {
        self.count_finding()?;
        self.visitor.library(sighting).map_err(Stop::Fatal)
    }

    fn gap(&mut self, location: &Location, reason: impl Display) -> Result<(), Stop> {
        self.count_finding()?;
        self.visitor.gap(location, &reason.to_string());
        Ok(())
    }

    fn count_finding(&mut self) -> Result<(), Stop> {
        self.findings += 1;
        if self.findings > MAX_FINDINGS {
            let message = format!("the number of libraries is past the limit of {MAX_FINDINGS}; search less at once");
            return Err(Stop::Fatal(anyhow::Error::msg(message)));
        }
        Ok(())
    }
}

fn read_head(reader: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_SIZE as usize);
    reader.take(HEAD_SIZE).read_to_end(&mut head)?;
    Ok(head)
}
