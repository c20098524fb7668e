//! `include/percell.h` must be what cbindgen makes of the source.

use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(root.join("src/lib.rs"));
    let mut made = Vec::new();
    builder.generate().unwrap().write(&mut made);

    let header = root.join("include/percell.h");
    if std::env::var_os("PERCELL_WRITE_HEADER").is_some() {
        std::fs::write(&header, &made).unwrap();
    }
    assert!(
        std::fs::read(header).unwrap() == made,
        "percell.h has drifted: run `PERCELL_WRITE_HEADER=1 cargo test -p percell-c`, and read the diff"
    );
}
