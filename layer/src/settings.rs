//! The user's settings, read once for each instance.
//!
//! They come from the environment, which wins over vkconfig's file, which wins over `VK_EXT_layer_settings`. Each
//! source gives text, so one parser serves all three. A bad value gets a warning, and never fails the application.

use crate::vulkan::{Valid, ffi};
use airlift::contract::LAYER_NAME;
use airlift::layout::Convention;
use ash::vk;
use log::LevelFilter;
use std::ffi::{OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{env, fs};

const MEBIBYTE: usize = 1 << 20;
const DEFAULT_CACHE_BUDGET: usize = 256 * MEBIBYTE;
const METAL_SIMD_WIDTH: u32 = 32;

const FILE_NAME: &str = "vk_layer_settings.txt";
/// What the layer's lines in the file start with.
const FILE_PREFIX: &str = "airlift_metal_air.";

/// `docs/settings.md` describes each.
pub struct Settings {
    pub log_level: LevelFilter,
    /// `None` for stderr.
    pub log_file: Option<PathBuf>,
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
    /// Reads the settings, and adds to `warnings` one for each value that was ignored.
    pub fn read(info: &Valid<vk::InstanceCreateInfo>, warnings: &mut Vec<String>) -> Self {
        let mut entries = read_file();
        entries.extend(read_create_info(info));
        let mut sources = Sources { entries, warnings };

        let log_level = sources.parse("log_level", "off, error, warn, info or debug", |text| text.parse().ok());
        let flip_y = sources.parse("flip_y", "true, false or auto", or_auto(parse_boolean));
        let convention =
            sources.parse("convention", "airlift, moltenvk, sdl, wgpu or auto", or_auto(|text| text.parse().ok()));
        let cache_budget = sources.parse("cache_budget", "a number of MiB", parse_mebibytes);
        let simd_width = sources.parse("simd_width", "4, 8, 16 or 32", parse_simd_width);
        Self {
            log_level: log_level.unwrap_or(LevelFilter::Warn),
            log_file: sources.get("log_file").map(PathBuf::from),
            convention: convention.flatten(),
            flip_y: flip_y.flatten(),
            cache_budget: cache_budget.unwrap_or(DEFAULT_CACHE_BUDGET),
            dump_folder: sources.get("dump_folder").map(PathBuf::from),
            simd_width: simd_width.unwrap_or(METAL_SIMD_WIDTH),
        }
    }
}

/// A setting as the file or the application states it.
struct Entry {
    name: String,
    value: OsString,
}

struct Sources<'a> {
    /// The first of a name counts.
    entries: Vec<Entry>,
    warnings: &'a mut Vec<String>,
}

impl Sources<'_> {
    /// The text of a setting. An empty value counts as none.
    fn get(&self, name: &str) -> Option<OsString> {
        if let Some(value) = env::var_os(format!("AIRLIFT_{}", name.to_uppercase()))
            && !value.is_empty()
        {
            return Some(value);
        }
        let entry = self.entries.iter().find(|entry| entry.name == name && !entry.value.is_empty())?;
        Some(entry.value.clone())
    }

    /// The value of a setting. `expected` tells the user what `parse` accepts.
    fn parse<T>(&mut self, name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = self.get(name)?;
        let value = text.to_str().and_then(|text| parse(&text.trim().to_lowercase()));
        if value.is_none() {
            self.warnings.push(format!("the setting {name} is {text:?}, and is ignored; it takes {expected}"));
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

/// Where the settings file may be, in the order of search.
fn file_paths() -> Vec<PathBuf> {
    let path_in = |variable| env::var_os(variable).map(PathBuf::from);
    let mut paths = Vec::new();
    if let Some(path) = path_in("VK_LAYER_SETTINGS_PATH") {
        paths.push(if path.is_dir() { path.join(FILE_NAME) } else { path });
    }
    let default_data_home = path_in("HOME").map(|home| home.join(".local/share"));
    if let Some(data_home) = path_in("XDG_DATA_HOME").or(default_data_home) {
        paths.push(data_home.join("vulkan/settings.d").join(FILE_NAME));
    }
    paths
}

/// The layer's lines of the first settings file that can be read.
fn read_file() -> Vec<Entry> {
    let text = file_paths().iter().find_map(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    text.lines().filter_map(parse_line).collect()
}

fn parse_line(line: &str) -> Option<Entry> {
    let (name, value) = line.trim().strip_prefix(FILE_PREFIX)?.split_once('=')?;
    Some(Entry { name: name.trim().into(), value: value.trim().into() })
}

/// The layer's settings among those that the application has chained.
fn read_create_info(info: &Valid<vk::InstanceCreateInfo>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for chained in info.find_all::<vk::LayerSettingsCreateInfoEXT>() {
        for setting in chained.settings() {
            if setting.layer_name().to_bytes() == LAYER_NAME.as_bytes()
                && let Ok(name) = setting.setting_name().to_str()
                && let Some(value) = first_value_as_text(setting)
            {
                entries.push(Entry { name: name.into(), value });
            }
        }
    }
    entries
}

fn first_value_as_text(setting: &Valid<vk::LayerSettingEXT>) -> Option<OsString> {
    use vk::LayerSettingTypeEXT as Type;

    /// Reads the first value, in the arm for its type.
    macro_rules! first {
        ($type:ty) => {
            // SAFETY: the setting has at least one value, and `ty` says that it is of this type.
            unsafe { setting.p_values.cast::<$type>().read() }
        };
    }

    if setting.value_count == 0 {
        return None;
    }
    let number = match setting.ty {
        Type::STRING => {
            let pointer = first!(*const c_char);
            // SAFETY: each value of a string setting is a terminated string.
            let text = unsafe { ffi::string(pointer) };
            return Some(OsStr::from_bytes(text.to_bytes()).into());
        }
        Type::BOOL32 | Type::UINT32 => first!(u32).to_string(),
        Type::INT32 => first!(i32).to_string(),
        Type::UINT64 => first!(u64).to_string(),
        Type::INT64 => first!(i64).to_string(),
        Type::FLOAT32 => first!(f32).to_string(),
        Type::FLOAT64 => first!(f64).to_string(),
        _ => return None,
    };
    Some(number.into())
}
