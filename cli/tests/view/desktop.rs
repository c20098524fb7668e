//! An X server of the test's own, with `percell view` on it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);

/// Ends with the test, however that ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desktop {
    viewer: Option<Process>,
    server: Process,
    display: String,
    folder: TempDir,
}

/// What is on the screen. With no window manager, the window is in its top left corner.
pub struct Screenshot(RgbImage);

impl Desktop {
    /// A black screen, and a folder with `k.js` in it.
    pub fn with(kernel: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb")
            .args("-displayfd 1 -screen 0 1000x700x24 -nolisten tcp -nocursor -noreset".split(' '))
            .arg("-fbdir")
            .arg(folder.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map(Process)
            .expect("install Xvfb, which Debian calls xvfb");
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        let desktop = Self { viewer: None, server, display: format!(":{}", number.trim()), folder };
        desktop.save(kernel);
        desktop
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn save(&self, kernel: &str) {
        fs::write(self.path("k.js"), kernel).unwrap();
    }

    /// Starts `percell view k.js`.
    pub fn view(&mut self, flags: &str, environment: &[(&str, &str)]) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_percell"));
        command.args(["view", "k.js"]).args(flags.split_whitespace());
        command.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command.env("DISPLAY", &self.display).env("WINIT_X11_SCALE_FACTOR", "1");
        command.envs(environment.iter().copied()).current_dir(self.folder.path());
        command.stderr(File::create(self.path("terminal")).unwrap());
        self.viewer = Some(Process(command.spawn().unwrap()));
    }

    pub fn terminal(&self) -> String {
        fs::read_to_string(self.path("terminal")).unwrap()
    }

    /// Moves the mouse or presses keys, in the words of xdotool.
    pub fn user(&self, words: &str) {
        let mut command = Command::new("xdotool");
        let output = command.args(words.split(' ')).env("DISPLAY", &self.display).output();
        assert!(output.expect("install xdotool").status.success(), "xdotool {words}");
    }

    pub fn resize(&self, [width, height]: [u32; 2]) {
        self.user(&format!("search --name percell windowsize {width} {height}"));
    }

    pub fn press(&self, key: &str) {
        self.user("search --name percell windowfocus --sync");
        self.user(&format!("key {key}"));
    }

    /// The server keeps its screen in a file, in the format of `xwd`.
    pub fn screenshot(&self) -> Screenshot {
        let file = fs::read(self.path("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]);
        let (start, stride) = (field(0) + 12 * field(19), field(12));
        Screenshot(RgbImage::from_fn(field(4), field(5), |x, y| {
            let at = (start + y * stride + x * 4) as usize;
            Rgb([file[at + 2], file[at + 1], file[at]])
        }))
    }

    fn ended(&mut self) -> Option<i32> {
        let status = self.viewer.as_mut().unwrap().0.try_wait().unwrap();
        status.map(|it| it.code().expect("a signal ended the viewer"))
    }

    /// Waits until the screen passes a test. The last screenshot is kept in `target/tmp`.
    #[track_caller]
    pub fn shows(&mut self, what: &str, test: impl Fn(&Screenshot) -> bool) -> Screenshot {
        let start = Instant::now();
        loop {
            let screen = self.screenshot();
            let passed = test(&screen);
            if passed || self.ended().is_some() || start.elapsed() > PATIENCE {
                let path = format!("{}/{what}.png", env!("CARGO_TARGET_TMPDIR"));
                screen.0.save(&path).unwrap();
                assert!(passed, "{path} doesn't show {what}\n{}", self.terminal());
                return screen;
            }
            sleep(Duration::from_millis(50));
        }
    }

    /// Waits for the viewer to end, and checks its status and its last words.
    #[track_caller]
    pub fn ends(&mut self, status: i32, mentions: &str) {
        let start = Instant::now();
        while self.ended().is_none() && start.elapsed() < PATIENCE {
            sleep(Duration::from_millis(20));
        }
        let said = self.terminal();
        assert_eq!(self.ended(), Some(status), "{said}");
        assert!(said.contains(mentions), "{said}");
    }
}

impl Drop for Desktop {
    /// Asked politely, the server removes its socket.
    fn drop(&mut self) {
        self.viewer = None;
        let asked =
            Command::new("sh").arg("-c").arg(format!("kill {}", self.server.0.id())).status();
        if asked.is_ok_and(|it| it.success()) {
            let _ = self.server.0.wait();
        }
    }
}

impl Screenshot {
    pub fn at(&self, x: u32, y: u32) -> [u8; 3] {
        self.0[(x, y)].0
    }

    /// Whether the screen has just these pixels, with y counted upward, and is otherwise black.
    pub fn is(&self, [width, height]: [u32; 2], pixel: impl Fn(u32, u32) -> [u32; 3]) -> bool {
        self.0.enumerate_pixels().all(|(x, y, found)| {
            let expected = if x < width && y < height { pixel(x, height - 1 - y) } else { [0; 3] };
            found.0.map(u32::from) == expected
        })
    }

    /// Whether this text starts a line somewhere, in light letters on a dark ground.
    pub fn reads(&self, text: &str) -> bool {
        let raster = |it| get_raster(it, FontWeight::Regular, RasterHeight::Size16).unwrap();
        let mut expected = Vec::new();
        for (column, glyph) in text.chars().map(raster).enumerate() {
            for (y, row) in glyph.rows().enumerate() {
                let place = |x| ((column * glyph.width() + x) as u32, y as u32);
                expected.extend(row.iter().enumerate().map(|(x, &level)| (place(x), level)));
            }
        }
        (0..200).flat_map(|top| (0..40).map(move |left| (left, top))).any(|(left, top)| {
            expected
                .iter()
                .all(|&((x, y), level)| self.at(left + x, top + y)[1].abs_diff(level) < 24)
        })
    }
}
