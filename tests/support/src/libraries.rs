//! Apple-compiled libraries, by their names in `tests/libraries.toml`. Each package is fetched on first use.

use crate::{pack, tools};
use airlift::Library;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

/// Of a larger library, a pack gets only the functions that are asked for. In bytes.
const MAX_PACKED_LIBRARY: usize = 2 << 20;

fn fetch(packages: &[&str]) -> Vec<PathBuf> {
    let mut command = Command::new("python3");
    tools::run(command.arg(tools::root().join("scripts/fetch-libraries.py")).args(packages))
        .lines()
        .map(Into::into)
        .collect()
}

fn find(package: &str) -> Vec<PathBuf> {
    static KNOWN: Mutex<BTreeMap<String, Vec<PathBuf>>> = Mutex::new(BTreeMap::new());
    let list = || match pack::filled() {
        Some(pack) => {
            let files = std::fs::read_dir(folder_in(&pack, package)).expect("the pack lacks this package");
            let mut paths: Vec<PathBuf> = files.map(|file| file.unwrap().path()).collect();
            paths.sort();
            paths
        }
        None => fetch(&[package]),
    };
    KNOWN.lock().unwrap().entry(package.into()).or_insert_with(list).clone()
}

fn folder_in(pack: &Path, package: &str) -> PathBuf {
    pack.join("libraries").join(package)
}

fn keep_whole(pack: &Path, package: &str, library: &Path) {
    pack::keep(&folder_in(pack, package).join(library.file_name().unwrap()), open(library).bytes());
}

/// The libraries of one package, such as `mlx`, `ggml`, `flutter`, `gpui`, `sdl3` or `metal-rs`.
pub fn paths(package: &str) -> Vec<PathBuf> {
    let paths = find(package);
    if let Some(pack) = pack::to_fill() {
        paths.iter().for_each(|path| keep_whole(&pack, package, path));
    }
    paths
}

/// The libraries of every package.
pub fn all_paths() -> Vec<PathBuf> {
    fetch(&[])
}

/// The library at `path`, read once for the whole process.
pub fn open(path: &Path) -> &'static Library<Vec<u8>> {
    static OPEN: Mutex<BTreeMap<PathBuf, &Library<Vec<u8>>>> = Mutex::new(BTreeMap::new());
    let read = || &*Box::leak(Box::new(Library::open(std::fs::read(path).unwrap()).unwrap()));
    OPEN.lock().unwrap().entry(path.into()).or_insert_with(read)
}

/// The path of the package's first library that has `function`.
pub fn path_with(package: &str, function: &str) -> PathBuf {
    let found = find(package).into_iter().find(|path| open(path).function(function).is_ok());
    let path = found.unwrap_or_else(|| panic!("{package} has no function {function}"));
    if let Some(pack) = pack::to_fill() {
        let library = open(&path);
        if library.bytes().len() <= MAX_PACKED_LIBRARY {
            keep_whole(&pack, package, &path);
        } else {
            let bitcode = library.function(function).unwrap().bitcode();
            pack::keep(&folder_in(&pack, package).join(pack::bitcode_name(function)), bitcode);
        }
    }
    path
}

/// The whole of that library.
pub fn library_with(package: &str, function: &str) -> &'static [u8] {
    open(&path_with(package, function)).bytes()
}

/// The function alone, which is quicker to pass than a large library.
pub fn function(package: &str, name: &str) -> airlift::Function<'static> {
    open(&path_with(package, name)).function(name).unwrap()
}
