//! What a device allocates and copies, as its `trace` log tells.

use std::process::Command;
use std::sync::Mutex;

use crate::*;

struct Log(Mutex<Vec<String>>);

static LOG: Log = Log(Mutex::new(Vec::new()));

impl log::Log for Log {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.target().starts_with("percell_backend_wgpu")
    }

    fn log(&self, record: &log::Record<'_>) {
        if self.enabled(record.metadata()) {
            self.0.lock().unwrap().push(record.args().to_string());
        }
    }

    fn flush(&self) {}
}

fn logged(verb: &str) -> usize {
    LOG.0.lock().unwrap().iter().filter(|it| it.starts_with(verb)).count()
}

/// One of this process's sizes, in bytes.
fn size(name: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|it| it.strip_prefix(name)).unwrap();
    line.trim_matches(|it: char| !it.is_ascii_digit()).parse::<usize>().unwrap() << 10
}

#[test]
fn a_feedback_loop_stays_on_the_device_in_flat_memory() {
    in_own_process(&[], || {
        let device = plain();
        log::set_logger(&LOG).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
        let step = device
            .kernel("function (a) { return a[(this.thread.x + 1) % 4096] + 1; }")
            .build()
            .unwrap();
        let ramp: Vec<f32> = (0..4096).map(|it| it as f32).collect();
        let (mut state, mut early) = (device.upload(&ramp).unwrap(), 0);
        for steps in 0..10_000 {
            state = step.run((&state,)).unwrap();
            if steps == 2000 {
                early = size("VmRSS");
            }
        }
        let grown = size("VmRSS").saturating_sub(early);
        assert_cells(&state.to_vec().unwrap(), 4096, |at| ((at + 10_000) % 4096 + 10_000) as f32);
        assert_eq!(
            [logged("uploading"), logged("reading"), logged("allocating 16384 ")],
            [1, 1, 2]
        );
        // The 8000 results in between are 128 MB.
        assert!(grown < 8 << 20, "it grew by {grown} bytes");
    });
}

#[test]
fn running_out_of_memory_is_an_error_and_the_device_lives_on() {
    in_own_process(&[], || {
        let device = plain();
        let fill = |cells| {
            device.kernel("function () { return this.thread.x; }").output([cells]).build()?.run(())
        };
        fill(3).unwrap().wait().unwrap();
        // lavapipe's memory is this process's own.
        let limit = format!("--as={}", size("VmSize") + (512 << 20));
        let pid = format!("--pid={}", std::process::id());
        assert!(
            Command::new("prlimit")
                .args([limit, pid])
                .status()
                .expect("install `util-linux`")
                .success()
        );
        refused(fill(200 << 20), ErrorKind::OutOfMemory, "bytes");
        assert_eq!(fill(3).unwrap().to_vec().unwrap(), [0.0, 1.0, 2.0]);
    });
}
