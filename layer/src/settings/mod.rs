//! The user's settings, read once for each instance.
//!
//! They come from the environment, which wins over `vk_layer_settings.txt`, which wins over `VK_EXT_layer_settings`.
//! Each source gives text, so one parser serves all three. A bad value gets a warning, and never fails the application.

mod create_info;
mod environment;
mod file;

use crate::vulkan::Valid;
use airlift::layout::Convention;
use ash::vk;
use log::LevelFilter;
use std::ffi::OsString;
use std::path::PathBuf;

const MEBIBYTE: usize = 1 << 20;
const DEFAULT_CACHE_BUDGET: usize = 256 * MEBIBYTE;
const METAL_SIMD_WIDTH: u32 = 32;

/// Where the log goes.
pub enum LogTarget {
    Stderr,
    Stdout,
    File(PathBuf),
}

impl From<OsString> for LogTarget {
    fn from(name: OsString) -> Self {
        match name.to_str() {
            Some("stderr") => Self::Stderr,
            Some("stdout") => Self::Stdout,
            _ => Self::File(name.into()),
        }
    }
}

/// `docs/settings.md` describes each.
pub struct Settings {
    pub log_level: LevelFilter,
    pub log_file: LogTarget,
    /// `None` leaves it to the shader code and the engine's name.
    pub convention: Option<Convention>,
    /// `None` leaves it to the convention.
    pub flip_y: Option<bool>,
    /// In bytes.
    pub cache_budget: usize,
    pub dump_folder: Option<PathBuf>,
    /// For tests, and not in the manifest: see [`airlift::Target::simd_width`].
    pub simd_width: u32,
}

impl Settings {
    /// Reads the settings, and adds to `warnings` one for each file, name or value that was ignored.
    pub fn read(info: &Valid<vk::InstanceCreateInfo>, warnings: &mut Vec<String>) -> Self {
        let mut entries = environment::read_own_variables();
        entries.extend(file::read(warnings));
        entries.extend(create_info::read(info));
        let mut sources = Sources { entries, warnings };

        let log_level = sources.parse("log_level", "off, error, warn, info or debug", |text| text.parse().ok());
        let flip_y = sources.parse("flip_y", "true, false or auto", or_auto(parse_boolean));
        let convention =
            sources.parse("convention", "airlift, moltenvk, sdl, wgpu or auto", or_auto(|text| text.parse().ok()));
        let cache_budget = sources.parse("cache_budget", "a number of MiB", parse_mebibytes);
        let simd_width = sources.parse("simd_width", "4, 8, 16 or 32", parse_simd_width);
        let log_file = sources.take("log_file").map(|entry| entry.value.into());
        let dump_folder = sources.take("dump_folder").map(|entry| entry.value.into());
        sources.warn_of_the_rest();
        Self {
            log_level: log_level.unwrap_or(LevelFilter::Warn),
            log_file: log_file.unwrap_or(LogTarget::Stderr),
            convention: convention.flatten(),
            flip_y: flip_y.flatten(),
            cache_budget: cache_budget.unwrap_or(DEFAULT_CACHE_BUDGET),
            dump_folder,
            simd_width: simd_width.unwrap_or(METAL_SIMD_WIDTH),
        }
    }
}

/// A setting as one of the sources states it.
struct Entry {
    name: String,
    value: OsString,
    /// Where the user can find it.
    origin: String,
}

struct Sources<'a> {
    /// Those that have not been asked for. The first of a name counts.
    entries: Vec<Entry>,
    warnings: &'a mut Vec<String>,
}

impl Sources<'_> {
    /// Takes out every entry of a setting, and gives the one that counts. An empty value counts as none.
    fn take(&mut self, name: &str) -> Option<Entry> {
        let stated: Vec<_> = self.entries.extract_if(.., |entry| entry.name == name).collect();
        environment::find(name).or_else(|| stated.into_iter().find(|entry| !entry.value.is_empty()))
    }

    /// To be called once every setting has been taken.
    fn warn_of_the_rest(self) {
        for Entry { name, origin, .. } in self.entries {
            self.warnings.push(format!("{origin}: there is no setting {name:?}, so it is ignored"));
        }
    }

    /// The value of a setting. `expected` tells the user what `parse` accepts.
    fn parse<T>(&mut self, name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let Entry { value: text, origin, .. } = self.take(name)?;
        let value = text.to_str().and_then(|text| parse(&text.trim().to_lowercase()));
        if value.is_none() {
            self.warnings
                .push(format!("{origin}: the setting {name} is {text:?}, and is ignored; it takes {expected}"));
        }
        value
    }
}

/// Also takes `auto`, which gives `None`.
fn or_auto<T>(parse: impl Fn(&str) -> Option<T>) -> impl Fn(&str) -> Option<Option<T>> {
    move |text| if text == "auto" { Some(None) } else { parse(text).map(Some) }
}

fn parse_boolean(text: &str) -> Option<bool> {
    match text {
        "1" | "true" | "on" | "yes" => Some(true),
        "0" | "false" | "off" | "no" => Some(false),
        _ => None,
    }
}

/// Gives bytes. The number may have a fraction.
fn parse_mebibytes(text: &str) -> Option<usize> {
    match text.parse::<f64>() {
        Ok(count) if count >= 0.0 => Some((count * MEBIBYTE as f64) as usize),
        _ => None,
    }
}

fn parse_simd_width(text: &str) -> Option<u32> {
    text.parse().ok().filter(|width| matches!(width, 4 | 8 | 16 | 32))
}
