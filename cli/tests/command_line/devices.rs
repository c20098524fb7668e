//! `percell devices`.

use serde_json::{Value, json};

use super::{Folder, outcome};

#[test]
fn lists_every_backend() {
    let folder = Folder::with("");
    folder.says("devices", 0, "simd-portable: ");
    let listed: Value = serde_json::from_str(&folder.run("devices --json", 0)).unwrap();
    let entry =
        |name: &str| listed.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(entry("gles3")["available"], true);
    assert_ne!(entry("auto")["kind"], "software GPU");
}

#[test]
fn no_driver_complains_outside_a_desktop() {
    let (status, _, errors) =
        outcome(Folder::with("").command("devices").env_remove("XDG_RUNTIME_DIR"));
    assert_eq!((status, &*errors), (0, ""));
}

#[test]
#[cfg(target_os = "linux")]
fn an_egl_that_lacks_its_extensions_functions_is_passed_over() {
    let folder = Folder::with("function () { return 7; }");
    folder.write("egl.c", include_str!("bare_egl.c"));
    let mut cc = std::process::Command::new("cc");
    cc.args(["-shared", "-fPIC", "egl.c", "-o", "libEGL.so.1"]).current_dir(folder.0.path());
    assert!(cc.status().unwrap().success());

    let run = |words| outcome(folder.command(words).env("LD_LIBRARY_PATH", folder.0.path()));
    assert_eq!(run("run k.js --output 1").1, "[7]\n");
    let (status, _, errors) = run("run k.js --output 1 --backend gles");
    assert!(status == 1 && errors.contains("EGL found no driver"), "{errors}");
}

#[test]
fn tests_each_device_once_and_passes_over_those_that_are_missing() {
    let (folder, count) = (Folder::with(""), percell_testsuite::cases().len());
    let no_drivers =
        ["__EGL_VENDOR_LIBRARY_FILENAMES", "VK_ICD_FILENAMES"].map(|it| (it, "none.json"));
    let (status, report, _) =
        outcome(folder.command("devices --test").envs(no_drivers).env("PATH", ""));
    assert_eq!(status, 0, "{report}");
    assert!(
        report.matches(&format!("  cases: {count} passed, 0 failed\n")).count() >= 3,
        "{report}"
    );
    assert!(
        report.contains("gles3: unavailable: ") && report.contains("No case fails."),
        "{report}"
    );

    let (status, report, errors) = outcome(folder.command("devices --test gles3").envs(no_drivers));
    assert!(status == 1 && errors.contains("the test fails on gles3"), "{report}{errors}");

    let report: Value =
        serde_json::from_str(&folder.run("devices --json --test cpu cpu", 0)).unwrap();
    let all_passed = json!({ "passed": count, "inapplicable": 0, "notRun": 0, "failed": [] });
    assert_eq!(
        (&report["devices"][0]["cases"], &report["devices"][1]["sameAs"]),
        (&all_passed, &json!("cpu"))
    );
    let (_, report, _) = outcome(folder.command("devices --test auto gles3").envs(no_drivers));
    assert!(report.find("\ngles3: ").unwrap() < report.find("\nauto: ").unwrap(), "{report}");
    folder.says("devices --test cuda", 2, "there is no device `cuda`; there are auto, cpu, ");
}
