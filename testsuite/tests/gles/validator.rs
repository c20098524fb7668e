//! Khronos's reference compiler, held to the least that GLSL ES 1.00 promises.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

const INSTALL: &str = "install glslangValidator (on Debian: apt install glslang-tools)";

/// The validator's settings, without what Appendix A makes optional.
fn strict_limits() -> String {
    let defaults = Command::new("glslangValidator").arg("-c").output().expect(INSTALL).stdout;
    let tighten = |line: &str| match line.split_once(' ') {
        Some((name, _)) if name.ends_with("Loops") || name.starts_with("general") => {
            format!("{name} 0\n")
        }
        _ => format!("{line}\n"),
    };
    String::from_utf8(defaults).unwrap().lines().map(tighten).collect()
}

/// A literal that Firefox would read as 0 or as infinite.
fn misread_literal(shader: &str) -> Option<f64> {
    let words = shader.split(|it: char| !it.is_ascii_alphanumeric() && !".-".contains(it));
    let numbers = words.filter(|it| it.contains('.')).filter_map(|it| it.parse().ok());
    numbers.map(f64::abs).find(|&it| it > f32::MAX.into() || (it > 0.0 && it < 1e-37))
}

/// The validator's complaints about some shaders, if it has any.
pub fn check(shaders: impl IntoIterator<Item = String>) -> Result<(), String> {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    let call = format!("shaders-{}-{}", std::process::id(), CALLS.fetch_add(1, Ordering::Relaxed));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(call);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("strict.conf"), strict_limits()).unwrap();

    let (mut strict, mut others) = (vec!["strict.conf".to_owned()], Vec::new());
    for (at, shader) in shaders.into_iter().collect::<BTreeSet<_>>().into_iter().enumerate() {
        let stage = match () {
            _ if shader.contains("gl_Position") => "vert",
            _ if shader.contains("local_size_x") => "comp",
            _ => "frag",
        };
        let name = format!("{at}.{stage}");
        fs::write(folder.join(&name), &shader).unwrap();
        assert!(!shader.contains("#extension"), "{name} in {folder:?} needs an extension");
        assert_eq!(misread_literal(&shader), None, "in {name} of {folder:?}");
        if shader.starts_with("#version 100") { strict.push(name) } else { others.push(name) }
    }
    assert!(strict.len() + others.len() > 1, "there was no shader to check");
    for files in
        [strict, others].into_iter().filter(|it| it.iter().any(|it| !it.ends_with(".conf")))
    {
        let output = Command::new("glslangValidator")
            .args(files)
            .current_dir(&folder)
            .output()
            .expect(INSTALL);
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stdout);
            let complaints: Vec<_> = log.lines().filter(|it| it.contains(':')).collect();
            return Err(format!("in {folder:?}:\n{}", complaints.join("\n")));
        }
    }
    fs::remove_dir_all(folder).unwrap();
    Ok(())
}

#[test]
fn the_limits_are_strict() {
    let shader = |body: &str| {
        let head = "#version 100\nprecision highp float;\nuniform int n;\n";
        [format!("{head}void main() {{ float a[2]; {body} gl_FragColor = vec4(a[0]); }}")]
    };
    check(shader("for (int i = 0; i < 2; i++) a[i] = 1.0;")).unwrap();
    for body in ["a[n] = 1.0;", "while (a[0] < 1.0) a[0]++;", "for (int i = 0; i < n; i++) a[0]++;"]
    {
        assert!(check(shader(body)).is_err(), "{body}");
    }
}
