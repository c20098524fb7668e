//! The parser, and the validator on the modules in `invalid/`.

use std::fs;

use percell_core::ir::{Module, parse, validate};
use percell_core::{ErrorKind, Result, SourceFile};

fn parsed(text: &str) -> Result<Module> {
    parse(&SourceFile::new("test.ir", text))
}

/// Each file has a line `; error: MESSAGE`.
#[test]
fn the_validator_rejects_each_invalid_module() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/invalid")).unwrap();
    let paths: Vec<_> = files.map(|it| it.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        let expected = text.lines().find_map(|it| it.strip_prefix("; error: ")).unwrap();
        let module = parsed(&text).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let found = validate(&module).map_err(|it| (it.kind(), it.message().to_owned()));
        assert_eq!(
            found,
            Err((ErrorKind::Internal, format!("invalid IR: {expected}"))),
            "{path:?}"
        );
    }
}

#[test]
fn bad_text_is_refused_with_its_place() {
    let body = |statement: &str| format!("cell -> f32x1 {{\n  {statement}\n}}");
    let nested = "if true {\n".repeat(100_000);
    for (text, line, column, message) in [
        (String::new(), 1, 1, "expected the next declaration, or `cell`, found the end"),
        (
            "uniform1: f32".into(),
            1,
            1,
            "expected the next declaration, or `cell`, found `uniform1`",
        ),
        ("; a note\nuniform0: f16".into(), 2, 11, "expected a type, found `f16`"),
        ("local0: f32[-1]".into(), 1, 13, "expected a number that fits, found `-1`"),
        ("native0: \"é".into(), 1, 10, "expected a string, found `\"é`"),
        (body("yield %0"), 2, 9, "%0 is never defined"),
        (body("yield 2147483648"), 2, 9, "expected a value, found `2147483648`"),
        (body("%0: f32 = plus 1.0"), 2, 13, "expected an operation, found `plus`"),
        (body("%0: f32 = add 1.0"), 2, 17, "expected a list of 2, found one of 1"),
        (
            body("loop (%0: i32 = 0) { repeat () if true }"),
            2,
            31,
            "expected a list of 1, found one of 0",
        ),
        (body("yield 0.0 }"), 3, 1, "expected the end, found `}`"),
        (body(&nested), 321, 9, "expected blocks that nest less deep, found `{`"),
    ] {
        let error = parsed(&text).unwrap_err();
        let place = error.location().unwrap();
        assert_eq!(
            (error.kind(), place.line, place.column, error.message()),
            (ErrorKind::Syntax, line, column, message)
        );
    }
}

/// A module with every construct, cut short at each character, and with each character left out.
#[test]
fn damaged_text_is_refused_or_round_trips() {
    let case = include_str!("passes/input.ir").split_once("test input no-run\n").unwrap().1;
    let text = case.split_once("=>").unwrap().0;
    let mut accepted = 0;
    for (at, letter) in text.char_indices() {
        for damaged in [&text[..at], &[&text[..at], &text[at + letter.len_utf8()..]].concat()] {
            match parsed(damaged) {
                Err(error) => assert!(error.location().is_some(), "{error}"),
                Ok(module) => {
                    let again = parsed(&module.to_string()).unwrap();
                    assert_eq!(again.to_string(), module.to_string());
                    assert_eq!(validate(&again).is_ok(), validate(&module).is_ok());
                    accepted += 1;
                }
            }
        }
    }
    assert!(accepted > 0);
}
