//! The doctor on the tests' own driver. `tests/install.sh` covers how it finds an installation.

use airlift_test_support::{Config, Instance, tools, vk};
use std::io;
use std::process::Command;

/// It must be called after an [`Instance`] has put the built layer in the loader's reach.
fn doctor() -> Command {
    Command::new(env!("CARGO_BIN_EXE_airlift-doctor"))
}

/// The layer enables these features only for an application that asks for extensions, so the doctor has to ask too.
#[test]
fn ray_tracing_and_meshes_run_just_where_the_driver_offers_them() {
    let instance = Instance::new(&Config::default());
    // SAFETY: the device is this instance's.
    let properties = unsafe { instance.get_physical_device_properties(instance.physical_device()) };
    let name = properties.device_name_as_c_str().unwrap().to_str().unwrap();

    let report = tools::run(&mut doctor());
    let verdicts = report.split("\ndevice: ").find(|section| section.starts_with(name)).unwrap();
    for (extension, part, feature) in [
        (vk::KHR_RAY_QUERY_NAME, "ray tracing", "rayQuery"),
        (vk::EXT_MESH_SHADER_NAME, "mesh and object functions", "meshShader"),
    ] {
        let expected = if instance.offers(extension) {
            format!("  will run: {part}\n")
        } else {
            format!("  will not run: {part} (no {feature}")
        };
        assert!(verdicts.contains(&expected), "{expected:?} is not in:\n{report}");
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let _instance = Instance::new(&Config::default());
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let output = doctor().stdout(writer).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
