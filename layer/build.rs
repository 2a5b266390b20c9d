fn main() {
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        // A thread that has run our code calls our thread-local destructors when it ends, even after `dlclose`.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
        // `libairlift_mvk.so` finds the loaded layer by this name.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libVkLayer_airlift.so");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
