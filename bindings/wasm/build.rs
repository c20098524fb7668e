//! Gives the module a stack for nested kernels, and lets JavaScript put that back after a trap.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|it| it == "wasm32") {
        println!("cargo::rustc-link-arg=-zstack-size={}", 4 << 20);
        println!("cargo::rustc-link-arg=--export=__stack_pointer");
    }
}
