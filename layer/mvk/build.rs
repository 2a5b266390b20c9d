fn main() {
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        // An application that links the library then records its name, and not the path that it was found at.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libairlift_mvk.so");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
