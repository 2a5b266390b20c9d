//! Settings in `vk_layer_settings.txt`, which vkconfig and people write, and all layers share.
//!
//! As for Khronos's layers, one file is read, `#` starts a comment anywhere, and the last line of a setting counts.

use super::Entry;
use crate::platform;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "vk_layer_settings.txt";
/// What the layer's keys start with.
const KEY_PREFIX: &str = "airlift_metal_air.";
const MAX_FILE_SIZE: u64 = 4 << 20;

/// The layer's settings in the first file that can be read.
pub(super) fn read(warnings: &mut Vec<String>) -> Vec<Entry> {
    for path in find_files() {
        match read_text(&path) {
            Ok(text) => return parse(&text, &path, warnings),
            Err(error) => warnings.push(format!("cannot read the settings file {path:?}, so it is ignored: {error}")),
        }
    }
    Vec::new()
}

/// In the order of search: the file that the user has named, and those in the usual places that exist.
fn find_files() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(path) = platform::path_in("VK_LAYER_SETTINGS_PATH") {
        paths.push(if path.is_dir() { path.join(FILE_NAME) } else { path });
    }
    let of_vkconfig = platform::vkconfig_files(FILE_NAME);
    let in_working_directory = PathBuf::from(FILE_NAME);
    paths.extend(of_vkconfig.into_iter().chain([in_working_directory]).filter(|path| path.is_file()));
    paths
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_SIZE {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

/// One entry for each setting that `text` has.
fn parse(text: &str, path: &Path, warnings: &mut Vec<String>) -> Vec<Entry> {
    let mut entries = BTreeMap::new();
    for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\n', '\r'])) {
        let statement = line.split('#').next().unwrap_or_default().trim();
        if !statement.to_lowercase().starts_with(KEY_PREFIX) {
            continue;
        }
        let origin = format!("{}:{number}", path.display());
        let Some((key, value)) = statement.split_once('=') else {
            warnings.push(format!("{origin}: the line has no `=`, so it is ignored"));
            continue;
        };
        // A path with other bytes in place of these would name another file.
        if value.contains(char::REPLACEMENT_CHARACTER) {
            warnings.push(format!("{origin}: the value is not UTF-8, so it is ignored"));
            continue;
        }
        let name = key.trim().to_lowercase().split_off(KEY_PREFIX.len());
        entries.insert(name.clone(), Entry { name, value: value.trim().into(), origin });
    }
    entries.into_values().collect()
}
