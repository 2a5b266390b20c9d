fn main() {
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        // The name that it is installed under. The number changes only if old programs would break.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libairlift.so.0");
        // A thread that has run our code calls our thread-local destructors when it ends, even after `dlclose`.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
