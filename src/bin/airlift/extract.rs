//! `extract`: each distinct library that a search finds, in a file of its own.
//!
//! The files lie side by side in one folder, under names that are made here, and none replaces what is there.

use crate::findings::Findings;
use crate::search::Sighting;
use crate::{WrongUsage, files};
use airlift::Format;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The characters that are kept of a name. At four bytes each, they fit every file system.
const MAX_STEM_LENGTH: usize = 50;

#[derive(clap::Args)]
pub struct ExtractArgs {
    /// Folders, bundles, zip and tar archives, executables, C sources or libraries
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write to
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub fn extract(args: &ExtractArgs) -> Result<()> {
    ensure!(!files::is_stdout(&args.output), WrongUsage("'extract' writes a folder, not '-o -'".into()));
    let mut folder = Folder { path: &args.output, last_number: 0 };
    let findings = Findings::gather(&args.paths, Some(&args.output), |sighting, _| folder.add(sighting))?;

    let mut out = io::stdout().lock();
    for found in &findings.libraries {
        writeln!(out, "{}\t{}", found.outcome.display(), found.locations[0])?;
    }
    findings.check_is_complete()
}

struct Folder<'a> {
    path: &'a Path,
    /// A number starts each name. So no two are alike, none is hidden, and none is that of a device on Windows.
    last_number: usize,
}

impl Folder<'_> {
    /// Writes a library under the next name that is free, unless an earlier run has. It gives the file's path.
    fn add(&mut self, sighting: &Sighting) -> Result<PathBuf> {
        let folder = self.path;
        fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {folder:?}"))?;
        let stem = safe_stem(sighting.location.file_name());
        let extension = extension(sighting.file);
        loop {
            self.last_number += 1;
            let path = folder.join(format!("{:03}-{stem}.{extension}", self.last_number));
            match path.symlink_metadata() {
                Ok(existing) if existing.is_file() && holds(&path, existing.len(), sighting.file) => return Ok(path),
                Ok(_) => {}
                Err(_) => {
                    files::create(&path, sighting.file).with_context(|| format!("cannot write {path:?}"))?;
                    return Ok(path);
                }
            }
        }
    }
}

/// Whether the file at `path`, which is `size` bytes long, holds `bytes`.
fn holds(path: &Path, size: u64, bytes: &[u8]) -> bool {
    let hash_of_file = || io::Result::Ok(blake3::Hasher::new().update_reader(fs::File::open(path)?)?.finalize());
    size == bytes.len() as u64 && hash_of_file().is_ok_and(|hash| hash == blake3::hash(bytes))
}

/// `name` without its extension, and with nothing that means something to a file system or a shell.
fn safe_stem(name: &str) -> String {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_safe = |character: char| character.is_alphanumeric() || matches!(character, '-' | '.');
    stem.chars().take(MAX_STEM_LENGTH).map(|character| if is_safe(character) { character } else { '_' }).collect()
}

fn extension(file: &[u8]) -> &'static str {
    match Format::of(file) {
        Format::Bitcode => "air",
        Format::Wrapped => "spv",
        _ => "metallib",
    }
}
