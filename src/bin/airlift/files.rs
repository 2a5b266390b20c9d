//! Reading libraries within the size limit, naming output files safely, and writing them whole or not at all.

use airlift::{Library, Options, limits};
use anyhow::{Context, Result, ensure};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// The newest form of a file of options. Version 1 does not state its number, version 2 adds `layout`, and
/// version 3 `linked_functions`.
const MAX_OPTIONS_VERSION: u64 = 3;
/// What a shell's `>` asks for, before the umask. A temporary file would be private to its owner.
const NEW_FILE_MODE: u32 = 0o666;
/// The bytes in a file's name that Linux's file systems allow.
const MAX_NAME_LENGTH: usize = 255;
/// The hexadecimal digits of the hash that ends a name which had to be cut.
const HASH_DIGITS: usize = 32;
/// What a function's name may not carry into a file's, besides bytes outside ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b'%');

pub fn open_library(path: &Path) -> Result<Library<Vec<u8>>> {
    read_library(path).with_context(|| format!("{path:?}"))
}

fn read_library(path: &Path) -> Result<Library<Vec<u8>>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    limits::LIBRARY_SIZE.check(size)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    // A pipe or a device states no size, so the reading is bounded too.
    file.take(limits::LIBRARY_SIZE.most + 1).read_to_end(&mut bytes)?;
    Ok(Library::open(bytes)?)
}

pub fn read_options(path: &Path) -> Result<Options> {
    let json: serde_json::Value = serde_json::from_reader(io::BufReader::new(File::open(path)?))?;
    if let Some(version) = json.get("version") {
        ensure!(
            version.as_u64().is_some_and(|number| (1..=MAX_OPTIONS_VERSION).contains(&number)),
            "they have version {version}, and this command reads versions 1 to {MAX_OPTIONS_VERSION}; \
             use the Airlift that wrote them"
        );
    }
    Ok(serde_json::from_value(json)?)
}

/// Whether something other than a file is at `path`.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|existing| !existing.is_file())
}

/// Writes to a path that the user named, following links as a shell's `>` would.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_stream(path) {
        // A device or a pipe must not be replaced.
        return fs::write(path, bytes).with_context(|| format!("cannot write {path:?}"));
    }
    // Only a path that exists has a canonical form.
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    replace(&target, bytes)
}

/// Makes `path` a file that holds `bytes`, in one step. A link there is replaced, not followed.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    write_and_rename(path, bytes).with_context(|| format!("cannot write {path:?}"))
}

fn write_and_rename(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(NEW_FILE_MODE)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// The file for a function: one path component, which no other name maps to. `extension` starts with its dot.
pub fn file_name(function: &str, extension: &str) -> String {
    let max_stem_length = MAX_NAME_LENGTH - extension.len();
    let mut stem = utf8_percent_encode(function, ESCAPED).to_string();
    if stem.len() > max_stem_length {
        let hash = blake3::hash(function.as_bytes()).to_hex();
        // Escaping never writes `%~`, so a short name cannot imitate this.
        let suffix = format!("%~{}", &hash[..HASH_DIGITS]);
        stem.truncate(max_stem_length - suffix.len());
        stem.push_str(&suffix);
    }
    stem + extension
}
