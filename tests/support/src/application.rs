//! Runs another program with the layer on, above the validation layer.

use crate::layer_folder;
use std::process::Command;

const VALIDATION: &str = "VK_LAYER_KHRONOS_validation";

/// What the program prints. It must succeed, with both layers loaded and no word from either.
#[track_caller]
pub fn run_with_layer(command: &mut Command) -> String {
    layer_folder();
    command.env("VK_INSTANCE_LAYERS", format!("{}:{VALIDATION}", airlift::contract::LAYER_NAME));
    // The loader goes on without a layer that it lacks, so it has to say which it took.
    command.env("VK_LOADER_DEBUG", "layer");
    command.env("AIRLIFT_LOG_LEVEL", "warn");
    let output = command.output().unwrap();

    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    let logged = String::from_utf8_lossy(&output.stderr);
    let lines = || printed.lines().chain(logged.lines());
    let is_complaint =
        |line: &&str| line.starts_with("airlift:") || line.contains("Validation ") || line.contains("VUID");
    let complaints: Vec<&str> = lines().filter(is_complaint).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
    assert!(output.status.success(), "{command:?}: {}\n{logged}{printed}", output.status);
    assert!(lines().any(|line| line.contains("Insert") && line.contains(VALIDATION)), "validation was off:\n{logged}");
    printed
}
