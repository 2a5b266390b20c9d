//! The dump folder, from which a failure can be repeated without the application.
//!
//! A failed translation goes in. A folder comes out, with the function, the options, the error and a script.

use airlift::{Error, Function, Options};
use serde::Serialize;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

const SCRIPT_NAME: &str = "repeat.sh";
/// How many hexadecimal digits name a failure's folder.
const NAME_LENGTH: usize = 16;
/// Of `options.json`. Version 1 has no number and no layout.
const VERSION: u32 = 2;
/// Of one that has linked functions, which an older command would leave out.
const LINKED_VERSION: u32 = 3;

#[derive(Serialize)]
struct StoredOptions<'a> {
    version: u32,
    #[serde(flatten)]
    options: &'a Options,
}

/// Returns the script's path. Its folder is named by a hash, since a function's name is not safe in a path.
pub fn write(dump_folder: &Path, function: Function, options: &Options, error: &Error) -> io::Result<PathBuf> {
    let version = if options.linked_functions.is_empty() { VERSION } else { LINKED_VERSION };
    let options = serde_json::to_vec_pretty(&StoredOptions { version, options })?;
    let hash = blake3::keyed_hash(&function.content_hash(), &options);
    let folder = dump_folder.join(&hash.to_hex()[..NAME_LENGTH]);
    if !folder.exists() {
        let script = script(function)?;
        fs::create_dir_all(dump_folder)?;
        // The folder gets its name last, so that nobody sees it half written.
        let partial = tempfile::tempdir_in(dump_folder)?;
        fs::write(partial.path().join("function.air"), function.bitcode())?;
        fs::write(partial.path().join("options.json"), options)?;
        fs::write(partial.path().join("error.txt"), format!("{error}\n"))?;
        write_executable(&partial.path().join(SCRIPT_NAME), &script)?;
        fs::rename(partial.path(), &folder)?;
    }
    Ok(folder.join(SCRIPT_NAME))
}

fn write_executable(path: &Path, text: &str) -> io::Result<()> {
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    // The umask takes from this, as for a linker's output.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    options.open(path)?.write_all(text.as_bytes())
}

fn script(function: Function) -> io::Result<String> {
    let entry = shlex::try_quote(function.name()).map_err(io::Error::other)?;
    let command = format!("airlift translate function.air --entry={entry} --options options.json -o function.spv");
    Ok(format!("#!/bin/sh\ncd \"$(dirname \"$0\")\" && {command}\n"))
}
