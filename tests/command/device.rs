//! Output for another device than the default one.

use crate::{Sandbox, storing};
use airlift::{Device, DeviceList, Feature, Library, Options, StageTargets, Target};
use airlift_test_support::{Air, tools};
use std::process::Command;

const PROBES: &[u8] = include_bytes!("../../layer/doctor/probes/probes.air");

/// Its kernels have subgroups of `lanes`, and its fragment functions have no subgroup arithmetic.
fn device(name: &str, lanes: u32) -> Device {
    let mut kernel = Target::default();
    kernel.subgroup_size = lanes;
    kernel.features.insert(Feature::UniformControlFlow);
    let mut fragment = Target::default();
    fragment.features.remove(Feature::SubgroupArithmetic);
    let [vertex, mesh, object] = Default::default();
    Device { name: name.into(), targets: StageTargets { kernel, vertex, fragment, mesh, object } }
}

fn list(version: u32, devices: &[Device]) -> Vec<u8> {
    serde_json::to_vec(&DeviceList { version, devices: devices.to_vec() }).unwrap()
}

#[test]
fn output_for_vulkan_1_1_is_valid_there() {
    let sandbox = Sandbox::with(&[("probes.air", PROBES)]);
    sandbox.succeed("translate probes.air --all --vulkan 1.1 -o out");
    for name in sandbox.names_in("out") {
        let path = sandbox.path().join("out").join(name);
        tools::run(Command::new("spirv-val").args(["--target-env", "vulkan1.1"]).arg(path));
    }
    sandbox.assert_fails("reflect probes.air --entry simd --vulkan 1.0", 2, "1.1");
}

#[test]
fn each_stage_gets_its_own_target_on_the_chosen_device() {
    let one = list(1, &[device("narrow", 8)]);
    let two = list(1, &[device("narrow", 8), device("wide", 64)]);
    let sandbox = Sandbox::with(&[("probes.air", PROBES), ("one.json", &one), ("two.json", &two)]);
    assert_eq!(sandbox.reflect("probes.air --entry simd --device one.json")["subgroup_size"], 8);
    assert_eq!(sandbox.reflect("probes.air --entry simd --device two.json --device-index 1")["subgroup_size"], 64);
    sandbox.assert_fails("reflect probes.air --entry fragment_simd --device one.json", 1, "ARITHMETIC");
    for index in ["", "--device-index 2"] {
        let line = format!("reflect probes.air --entry simd --device two.json {index}");
        sandbox.assert_fails(&line, 1, r#"--device-index: 0 for "narrow", 1 for "wide""#);
    }
}

#[test]
fn reconvergence_is_asked_for_only_by_simd_code_on_a_device_that_has_it() {
    let sandbox = Sandbox::with(&[("probes.air", PROBES), ("one.json", &list(1, &[device("one", 32)]))]);
    for (flags, asks) in [("simd --device one.json", true), ("long --device one.json", false), ("simd", false)] {
        sandbox.succeed(&format!("translate probes.air -o out.spv --entry {flags}"));
        assert_eq!(sandbox.spirv("out.spv").contains("SubgroupUniformControlFlowKHR"), asks, "{flags}");
    }
}

#[test]
fn a_device_file_may_be_as_powershell_writes_it() {
    let marked = format!("\u{FEFF}{}\r\n", String::from_utf8(list(1, &[device("narrow", 8)])).unwrap());
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for json in [marked.as_bytes(), &utf16] {
        let sandbox = Sandbox::with(&[("probes.air", PROBES), ("one.json", json)]);
        assert_eq!(sandbox.reflect("probes.air --entry simd --device one.json")["subgroup_size"], 8);
    }
}

#[test]
fn a_wrong_device_file_is_refused() {
    let code = storing("main", "add i32 1, 2").assemble();
    let options = serde_json::to_vec(&Options::default()).unwrap();
    let cases: [(&[u8], &str); 5] = [
        (b"device: llvmpipe", "airlift doctor --json"),
        (&options, "airlift doctor --json"),
        (br#"{"version": 1, "devices": [{"name": "bare"}]}"#, "missing field `targets`"),
        (&list(2, &[device("new", 32)]), "it has version 2"),
        (&list(1, &[]), "no device"),
    ];
    for (json, words) in cases {
        let sandbox = Sandbox::with(&[("main.air", &code), ("device.json", json)]);
        sandbox.assert_fails("reflect main.air --entry main --device device.json", 1, words);
    }
}

#[test]
fn a_buffer_by_address_is_coherent_where_a_barrier_orders_it() {
    let plain = Air::kernel("barrier").buffer(0, "data").body("store i32 1, ptr addrspace(1) %data\nret void");
    let sandbox = Sandbox::with(&[("ordered.air", PROBES), ("plain.air", &plain.assemble())]);
    for (file, is_coherent) in [("ordered.air", true), ("plain.air", false)] {
        sandbox.succeed(&format!("translate {file} --entry barrier --constant 0x10004=1 -o out.spv"));
        let text = sandbox.spirv("out.spv");
        let has_coherent_member = text.lines().any(|it| it.contains("OpMemberDecorate") && it.ends_with("Coherent"));
        assert_eq!(has_coherent_member, is_coherent, "{text}");
    }
}

#[test]
fn the_doctors_probes_are_what_their_text_says() {
    let translate = |code: &[u8]| -> Vec<Vec<u32>> {
        let library = Library::open(code).unwrap();
        library.functions().map(|function| function.translate(&Options::default()).unwrap().spirv).collect()
    };
    let assembled = tools::assemble(include_str!("../../layer/doctor/probes/probes.ll"));
    assert!(translate(PROBES) == translate(&assembled), "probes.air is out of date");
}
