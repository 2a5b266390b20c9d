//! The settings that the application chains to its instance's create-info, by `VK_EXT_layer_settings`, as text.

use super::Entry;
use crate::platform;
use crate::vulkan::{Valid, ffi};
use airlift::contract::LAYER_NAME;
use ash::vk;
use std::ffi::{OsString, c_char};

/// The layer's settings among those that the application has chained.
pub(super) fn read(info: &Valid<vk::InstanceCreateInfo>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for chained in info.find_all::<vk::LayerSettingsCreateInfoEXT>() {
        for setting in chained.settings() {
            if setting.layer_name().to_bytes() == LAYER_NAME.as_bytes()
                && let Ok(name) = setting.setting_name().to_str()
                && let Some(value) = first_value_as_text(setting)
            {
                entries.push(Entry { name: name.into(), value, origin: "VK_EXT_layer_settings".into() });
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
            return Some(platform::os_string(text));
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
