//! Settings, from each of their sources.

use crate::refusals::assert_refused;
use crate::shaders::{UNKNOWN, assert_works};
use airlift_test_support::{Config, Function, Gpu, Grid, layer_folder, tools};
use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn the_log_file_gets_what_its_level_allows() {
    let folder = tempfile::tempdir().unwrap();
    for (level, kinds) in [("off", &[][..]), ("error", &["error"]), ("info", &["info", "info", "error", "info"])] {
        let path = folder.path().join(level);
        let gpu = Gpu::with(&Config::default().setting("log_level", level).setting("log_file", path.display()));
        assert_works(&gpu, 1);
        assert_refused(gpu.try_dispatch(&Function::new(&UNKNOWN, "unknown"), Grid::ONE), &[]);
        drop(gpu);
        let log = fs::read_to_string(path).unwrap();
        assert_eq!(log.lines().map(|line| line.split(": ").nth(1).unwrap()).collect::<Vec<_>>(), kinds, "{log}");
    }
}

const FILE: &str = "vk_layer_settings.txt";
const INFO_LINE: &str = "airlift_metal_air.log_level = info\n";

/// What the layer logs in an application that runs in `folder`, which is also its home: on stdout, and on stderr.
fn logs_in(folder: &Path, variables: &[(&str, &str)]) -> [String; 2] {
    layer_folder();
    let mut command = Command::new("vulkaninfo");
    command.arg("--summary").current_dir(folder).env("HOME", folder).env("XDG_DATA_HOME", "");
    command.env("VK_INSTANCE_LAYERS", "VK_LAYER_AIRLIFT_metal_air").envs(variables.iter().copied());
    let output = command.output().unwrap();
    [output.stdout, output.stderr].map(|bytes| {
        let text = String::from_utf8(bytes).unwrap();
        text.lines().filter_map(|line| Some(line.split_once("airlift: ")?.1)).collect::<Vec<_>>().join("\n")
    })
}

/// The log on stderr, with `content` as the settings file of the working directory.
fn log_with_file(content: impl AsRef<[u8]>, variables: &[(&str, &str)]) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(FILE), content).unwrap();
    let [_, stderr] = logs_in(folder.path(), variables);
    stderr
}

#[test]
fn each_name_of_a_variable_wins_over_the_file_and_over_the_names_after_it() {
    let names = ["AIRLIFT_FLIP_Y", "VK_AIRLIFT_METAL_AIR_FLIP_Y", "VK_METAL_AIR_FLIP_Y", "VK_FLIP_Y"];
    let mut variables = names.map(|name| (name, "sideways"));
    let file = "airlift_metal_air.flip_y = upwards";
    for (index, name) in names.iter().enumerate() {
        let log = log_with_file(file, &variables);
        assert!(log.contains(&format!("warn: {name}: the setting flip_y is \"sideways\"")), "{log}");
        variables[index].1 = "";
    }
    assert!(log_with_file(file, &variables).contains("txt:1: the setting flip_y is \"upwards\""));
}

#[test]
fn the_first_file_that_is_found_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let variables = [("VK_LAYER_SETTINGS_PATH", "named")];
    for place in [".", ".local/share/vulkan/settings.d", "named"] {
        fs::create_dir_all(folder.path().join(place)).unwrap();
        fs::write(folder.path().join(place).join(FILE), format!("airlift_metal_air.flip_y = {place}")).unwrap();
        let [_, log] = logs_in(folder.path(), &variables);
        assert!(log.contains(&format!("flip_y is {place:?}")), "{log}");
        assert_eq!(log.contains("cannot read the settings file \"named\""), place != "named", "{log}");
    }
}

#[test]
fn the_file_is_read_as_people_write_it() {
    let utf16 = format!("\u{FEFF}{INFO_LINE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [Vec<u8>; 6] = [
        "airlift_metal_air.log_level = info # not = off\nother_layer.log_level = off".into(),
        format!("airlift_metal_air.log_level = off\r\n{INFO_LINE}").into(),
        format!("\u{FEFF}{INFO_LINE}").into(),
        [b"# caf\xE9\n", INFO_LINE.as_bytes()].concat(),
        "# old\r\tAirlift_Metal_Air.LOG_LEVEL=INFO\r".into(),
        utf16,
    ];
    for file in files {
        let log = log_with_file(&file, &[]);
        assert!(log.contains("info: ") && !log.contains("warn: "), "{file:?}: {log}");
    }
}

#[test]
fn what_is_ignored_is_named() {
    let file = b"airlift_metal_air.flipy = on\nairlift_metal_air.flip_y on\nairlift_metal_air.log_file = caf\xE9";
    let log = log_with_file(file, &[("VK_AIRLIFT_METAL_AIR_LOGLEVEL", "info")]);
    for words in [":1: there is no setting \"flipy\"", ":2: the line has no", ":3: the value is not", "\"loglevel\""] {
        assert!(log.contains(words), "{log}");
    }

    let gpu = Gpu::with(&Config::default().setting("flipy", true));
    assert_works(&gpu, 1);
    assert!(gpu.instance.take_warnings().concat().contains("there is no setting \"flipy\""));
}

#[test]
fn the_log_file_may_be_stdout() {
    let folder = tempfile::tempdir().unwrap();
    let [stdout, stderr] = logs_in(folder.path(), &[("AIRLIFT_LOG_FILE", "stdout"), ("AIRLIFT_LOG_LEVEL", "info")]);
    assert!(stdout.contains("info: ") && stderr.is_empty(), "{stdout}{stderr}");
    assert!(!folder.path().join("stdout").exists());
}

#[test]
fn the_docs_list_each_setting_of_the_manifest() {
    let read = |path| fs::read_to_string(tools::root().join(path)).unwrap();
    let manifest: serde_json::Value = serde_json::from_str(&read("manifest/VkLayer_airlift.json")).unwrap();
    for setting in manifest["layer"]["features"]["settings"].as_array().unwrap() {
        let [key, variable] = ["key", "env"].map(|field| setting[field].as_str().unwrap());
        assert_eq!(variable, format!("AIRLIFT_{}", key.to_uppercase()));
        assert!(read("docs/settings.md").contains(&format!("| `{key}` | `{variable}` |")), "{key}");
    }
}

#[test]
fn tests_can_narrow_the_simd_group() {
    let width = |config| Gpu::with(&config).target(crate::shaders::COMPUTE).simd_width;
    assert_eq!([Config::default(), Config::default().setting("simd_width", 4)].map(width), [32, 4]);
}
