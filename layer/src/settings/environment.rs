//! Settings in environment variables: Airlift's short names, and those that Khronos's layers derive from their own.

use super::Entry;
use std::env;

/// The one prefix under which every variable must be a setting of this layer.
const FULL_PREFIX: &str = "VK_AIRLIFT_METAL_AIR_";
/// In the order of search. The last two leave out the vendor, and then the whole layer.
const PREFIXES: [&str; 4] = ["AIRLIFT_", FULL_PREFIX, "VK_METAL_AIR_", "VK_"];

/// The first variable of the setting `name` that is not empty.
pub(super) fn find(name: &str) -> Option<Entry> {
    for prefix in PREFIXES {
        let variable = format!("{prefix}{}", name.to_uppercase());
        if let Some(value) = env::var_os(&variable)
            && !value.is_empty()
        {
            return Some(Entry { name: name.into(), value, origin: variable });
        }
    }
    None
}

/// Every variable that has the layer's full name, so that a misspelt one gets a warning.
pub(super) fn read_own_variables() -> Vec<Entry> {
    let mut entries = Vec::new();
    for (variable, value) in env::vars_os() {
        if let Some(variable) = variable.to_str()
            && let Some(name) = variable.strip_prefix(FULL_PREFIX)
        {
            entries.push(Entry { name: name.to_lowercase(), value, origin: variable.into() });
        }
    }
    entries
}
