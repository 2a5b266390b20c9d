//! Writes a manifest for the layer that cargo builds with this program.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    let manifests = env::var_os("OUT_DIR").expect("cargo sets it");
    // The library's path is relative to the manifest, which lands in target/PROFILE/build/PACKAGE/out.
    let manifest = include_str!("../../manifest/VkLayer_airlift.json").replace("../../../lib/", "../../../deps/");
    println!("cargo::rerun-if-changed=build.rs");
    fs::write(Path::new(&manifests).join("VkLayer_airlift.json"), manifest)
}
