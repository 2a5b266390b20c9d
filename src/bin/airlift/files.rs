//! Reading libraries within the size limit, naming output files safely, and writing them whole or not at all.

use crate::search;
use airlift::{ErrorKind, Library, Options, limits};
use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use tempfile::NamedTempFile;

/// The newest form of a file of options. Version 1 does not state its number, version 2 adds `layout`, and
/// version 3 `linked_functions`.
const MAX_OPTIONS_VERSION: u64 = 3;
const SEARCH_ADVICE: &str = "`airlift audit` finds the libraries in it, and `airlift extract` writes them out";
/// The bytes in a file's name that Linux's file systems allow.
const MAX_NAME_LENGTH: usize = 255;
/// The hexadecimal digits of the hash that ends a name which had to be cut.
const HASH_DIGITS: usize = 32;
/// What a function's name may not carry into a file's, besides bytes outside ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'/').add(b'\\').add(b'%');
/// There a colon would name another drive, or a hidden stream of another file.
const ESCAPED_ON_WINDOWS: &AsciiSet = &ESCAPED.add(b':').add(b'<').add(b'>').add(b'"').add(b'|').add(b'?').add(b'*');
/// With any extension, these name devices on Windows. So do the last two with a digit.
const WINDOWS_DEVICES: [&str; 8] = ["CON", "CONIN$", "CONOUT$", "PRN", "AUX", "NUL", "COM", "LPT"];

pub fn open_library(path: &Path) -> Result<Library<Vec<u8>>> {
    read_library(path).with_context(|| format!("{path:?}"))
}

fn read_library(path: &Path) -> Result<Library<Vec<u8>>> {
    ensure!(!path.is_dir(), "this is a directory; {SEARCH_ADVICE}");
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    limits::LIBRARY_SIZE.check(size)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize)?;
    // A pipe or a device states no size, so the reading is bounded too.
    file.take(limits::LIBRARY_SIZE.most + 1).read_to_end(&mut bytes)?;
    match Library::open(bytes) {
        Err(error) if error.kind() == ErrorKind::NotAir && search::is_source_name(&path.to_string_lossy()) => {
            bail!("this is C source text; {SEARCH_ADVICE}")
        }
        opened => Ok(opened?),
    }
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

/// Whether an output is `-`.
pub fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether `path` stands for something other than a file.
pub fn is_stream(path: &Path) -> bool {
    is_stdout(path) || path.metadata().is_ok_and(|existing| !existing.is_file())
}

/// Writes to a path that the user named, following links as a shell's `>` would.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_stdout(path) {
        let mut stdout = io::stdout().lock();
        let is_printable = !stdout.is_terminal() || !bytes.contains(&0);
        ensure!(is_printable, "SPIR-V is not written to a terminal; redirect it, or name a file");
        stdout.write_all(bytes)?;
        return Ok(stdout.flush()?);
    }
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
    write_temporary(path, bytes)?.persist(path)?;
    Ok(())
}

/// Makes `path` a file that holds `bytes`, in one step. It fails if anything is there.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_temporary(path, bytes)?.persist_noclobber(path)?;
    Ok(())
}

/// A file beside `path`, with the permissions of any new file. The crate's own would be private to its owner.
fn write_temporary(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    file.write_all(bytes)?;
    Ok(file)
}

/// The file for a function: one path component, which no other name maps to. `extension` starts with its dot.
pub fn file_name(function: &str, extension: &str) -> String {
    let max_stem_length = MAX_NAME_LENGTH - extension.len();
    let mut stem = utf8_percent_encode(function, if cfg!(windows) { ESCAPED_ON_WINDOWS } else { ESCAPED }).to_string();
    if cfg!(windows) && may_be_windows_device(&stem) {
        stem.replace_range(..1, &format!("%{:02X}", stem.as_bytes()[0]));
    }
    if stem.len() > max_stem_length {
        let hash = blake3::hash(function.as_bytes()).to_hex();
        // Escaping never writes `%~`, so a short name cannot imitate this.
        let suffix = format!("%~{}", &hash[..HASH_DIGITS]);
        stem.truncate(max_stem_length - suffix.len());
        stem.push_str(&suffix);
    }
    stem + extension
}

fn may_be_windows_device(stem: &str) -> bool {
    let base = stem.split('.').next().unwrap_or_default().trim_end_matches(' ');
    let base = base.strip_suffix(|last: char| last.is_ascii_digit()).unwrap_or(base);
    WINDOWS_DEVICES.iter().any(|device| base.eq_ignore_ascii_case(device))
}

/// A function's name as far as the file system tells it from others.
pub fn distinct_part(function: &str) -> String {
    if cfg!(windows) { function.to_ascii_lowercase() } else { function.to_owned() }
}
