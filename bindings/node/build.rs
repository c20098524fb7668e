//! Sets the linker flags that a Node addon needs.

fn main() {
    // Windows needs none, as the addon looks Node's functions up when it loads. For MinGW, `setup`
    // would insist on a libnode.dll all the same.
    if std::env::var_os("CARGO_CFG_WINDOWS").is_none() {
        napi_build::setup();
    }
    println!("cargo::rerun-if-changed=build.rs");
}
