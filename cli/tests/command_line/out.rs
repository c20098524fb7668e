//! An `--out` that can't work, and one that is interrupted.

use std::fs;

use crate::Folder;

fn names(folder: &Folder) -> Vec<String> {
    let entries = fs::read_dir(folder.0.path()).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn what_cant_be_saved_is_refused_before_the_run() {
    // A run would fail with another message.
    let folder = Folder::with(
        "function pair(v) { return [v, v]; }
        export default function () { let i = this.thread.x; while (i >= 0) i = (i + 1) % 9; return pair(i)[0]; }",
    );
    let call = "run k.js --backend cpu --loop-limit 10";
    folder.says(&format!("{call} --output 2x2 --out fine.png"), 1, "loop");
    for name in ["folder.json", "out.pair.npy"] {
        fs::create_dir(folder.0.path().join(name)).unwrap();
    }
    let locked = folder.0.path().join("locked.json");
    folder.write("locked.json", "old");
    let mut permissions = fs::metadata(&locked).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(locked, permissions).unwrap();

    let long = format!("{}.json", "n".repeat(300));
    for (flags, cause) in [
        ("--output 2 --out absent/out.json", "there is no folder absent"),
        ("--output 2 --out folder.json", "folder.json: it is not a plain file"),
        ("--output 2 --out new.json/", "it names a folder"),
        ("--output 2 --out locked.json", "locked.json: it is read-only"),
        (&format!("--output 2 --out {long}"), &long),
        // Not even root can make a file there.
        #[cfg(target_os = "linux")]
        ("--output 2 --out /proc/out.json", "can't write /proc/out.json"),
        ("--output 2 --map pair --out out.npy", "out.pair.npy: it is not a plain file"),
        ("--output 2 --out out.png", "out.png: a result of shape [2] is no picture"),
        ("--output 2 --compare --out out.png", "out.png: a result of shape [2] is no picture"),
        (
            "--output 5x5 --region 1,1:3,2 --map pair --out out.png",
            "out.pair.png: a result of shape [2, 3, 2]",
        ),
    ] {
        folder.says(&format!("{call} {flags}"), 1, cause);
    }
    assert_eq!(names(&folder), ["folder.json", "k.js", "locked.json", "out.pair.npy"]);
}

#[cfg(unix)]
mod signals {
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::process::{Command, ExitStatus};
    use std::time::Duration;

    use super::*;

    /// Starts a run that treats `signal` as `action`, and sends it that once the result is being written.
    fn interrupt(folder: &Folder, signal: libc::c_int, action: libc::sighandler_t) -> ExitStatus {
        let mut command = Command::new(env!("CARGO_BIN_EXE_percell"));
        command.args("run k.js --backend simd --output 1500x1000 --out out.json".split(' '));
        // SAFETY: `signal` may be called between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                libc::signal(signal, action);
                Ok(())
            })
        };
        let mut child = command.current_dir(folder.0.path()).spawn().unwrap();
        let has_bytes =
            |name| fs::metadata(folder.0.path().join(name)).is_ok_and(|it| it.len() > 0);
        while !names(folder).into_iter().filter(|it| it.starts_with(".percell")).any(has_bytes) {
            assert!(child.try_wait().unwrap().is_none(), "it ended before it was seen to write");
            std::thread::sleep(Duration::from_millis(1));
        }
        // SAFETY: the id is the child's until it is waited for.
        assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
        child.wait().unwrap()
    }

    #[test]
    fn an_interrupted_write_leaves_only_the_old_file() {
        let folder = Folder::with("() => Math.random()");
        folder.write("out.json", "old");
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
            assert_eq!(interrupt(&folder, signal, libc::SIG_DFL).signal(), Some(signal));
            assert_eq!(names(&folder), ["k.js", "out.json"]);
            assert_eq!(folder.read("out.json"), b"old");
        }
    }

    #[test]
    fn a_signal_that_nohup_ignores_stays_ignored() {
        let folder = Folder::with("() => Math.random()");
        assert!(interrupt(&folder, libc::SIGHUP, libc::SIG_IGN).success());
        assert!(folder.read("out.json").ends_with(b"]]\n"));
    }
}
