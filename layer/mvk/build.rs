fn main() {
    // An application that links the library then records its name, and not the path that it was found at.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libairlift_mvk.so");
    println!("cargo::rerun-if-changed=build.rs");
}
