//! Linker settings for the shared library.

fn main() {
    let system = std::env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    if system == "android" {
        // Android 15 may have pages of 16 KB, and refuses a library that is aligned for less.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,max-page-size=16384");
    }
    if system == "android" || system == "linux" {
        // Without a name, a program that links it records the path that it had then.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libpercell_c.so");
    }
    if system == "macos" {
        // Likewise. With `@rpath`, a program finds it wherever its own search paths lead.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-install_name,@rpath/libpercell_c.dylib");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
