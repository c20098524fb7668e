//! `percell view`, judged by what an X server shows.

mod desktop;

use std::fs;

use desktop::{Desktop, Screenshot};

const WINDOW: [u32; 2] = [800, 600];

/// A different colour in each cell, and the output's width and height in its blue.
const PATTERN: &str = "function (shift = 0) {
  const { x, y } = this.thread;
  const blue = (x >> 8) + 4 * (y >> 8) + (this.output.x + 2 * this.output.y) % 200;
  this.color((x + shift) % 256 / 255, y % 256 / 255, blue / 255, 0.5);
}";

fn pattern([width, height]: [u32; 2], shift: u32) -> impl Fn(u32, u32) -> [u32; 3] {
    move |x, y| [(x + shift) % 256, y % 256, x / 256 + 4 * (y / 256) + (width + 2 * height) % 200]
}

#[test]
fn shows_every_cell_exactly_on_each_backend() {
    let mut desktop = Desktop::with(PATTERN);
    let only_es2 = [("MESA_GLES_VERSION_OVERRIDE", "2.0")];
    let ways = [
        ("", &[][..]),
        ("", &only_es2),
        ("--backend gles31", &[]),
        ("--backend gles3", &[]),
        ("--backend gles3 --packed", &[]),
        ("--backend gles2", &[]),
        ("--backend simd", &[]),
        ("--backend cpu", &[]),
        ("--precision double", &[]),
        ("--checked", &[]),
    ];
    for (shift, (flags, environment)) in (0..).zip(ways) {
        desktop.view(&format!("{flags} --output 401,301 --arg shift={shift}"), environment);
        desktop.shows("a pattern", |it| it.is([401, 301], pattern([401, 301], shift)));
        desktop.press("Escape");
        desktop.ends(0, "");
    }
}

#[test]
fn the_output_follows_the_window() {
    let mut desktop = Desktop::with(PATTERN);
    desktop.view("", &[]);
    desktop.shows("a full window", |it| it.is(WINDOW, pattern(WINDOW, 0)));
    for size in [[333, 222], [950, 1], [901, 677]] {
        desktop.resize(size);
        desktop.shows("a resized window", |it| it.is(size, pattern(size, 0)));
    }
}

#[test]
fn the_window_opens_at_the_size_of_a_picture_argument() {
    let mut desktop = Desktop::with(
        "function (photo) {
            const [r, g, b] = photo[this.thread.y][this.thread.x];
            this.color(r, g, b + this.constants.lift + this.output.x / 255);
        }",
    );
    let photo = image::RgbImage::from_fn(90, 70, |x, y| [x as u8, y as u8, 7].into());
    photo.save(desktop.path("photo.png")).unwrap();
    desktop.view("--arg photo=photo.png --const lift=0.2", &[]);
    desktop.shows("a photograph", |it| it.is([90, 70], |x, y| [x, 69 - y, 7 + 51 + 90]));
}

#[test]
fn the_pointer_is_in_cells_of_a_magnified_output() {
    let mut desktop = Desktop::with(
        "function (pointer) {
            const [x, y, pressed] = pointer;
            this.color(x === this.thread.x ? 1 : 0, y === this.thread.y ? 1 : 0, pressed ? 1 : 0.2);
        }",
    );
    // The picture has 20 pixels to a cell, and starts `left` pixels into the window.
    let cross = |left: u32, [column, row]: [u32; 2], blue| {
        let pixel = move |x: u32, y: u32| match x.checked_sub(left) {
            Some(x) => [255 * u32::from(x / 20 == column), 255 * u32::from(y / 20 == row), blue],
            None => [0; 3],
        };
        move |screen: &Screenshot| screen.is([left + 800, 600], pixel)
    };
    desktop.view("--output 40,30", &[]);
    desktop.shows("a blue window", |it| it.at(799, 599)[2] == 51);
    desktop.user("mousemove 119 40");
    desktop.shows("the pointer", cross(0, [5, 27], 51));
    desktop.user("mousedown 1 mousemove 120 39");
    desktop.shows("a pressed pointer", cross(0, [6, 28], 255));
    desktop.user("mousemove 990 690");
    desktop.shows("a pointer dragged outside", cross(0, [39, 0], 255));
    desktop.resize([1000, 600]);
    desktop.user("mouseup 1 mousemove 219 599");
    desktop.shows("a picture in the middle", cross(100, [5, 0], 51));
}

#[test]
fn each_frame_sees_the_last_and_r_starts_again() {
    // Frame 0 checks that it starts from nothing. Each of the next 20 moves the picture up and to the
    // right, and adds its own number to the blue.
    let kernel = "function (previous, frame, pointer) {
        const { x, y } = this.thread;
        const [r, g, b, a] = previous[y][x];
        if (pointer[2]) this.color(1, 1, 1);
        else if (frame > 20) this.color(r, g, b);
        else if (frame === 0) this.color(x / 255, y / 255, r + g + b + a + (previous.length - 30));
        else {
            const [red, green] = previous[(y + 29) % 30][(x + 39) % 40];
            this.color(red, green, b + frame / 255);
        }
    }";
    let moved =
        |it: &Screenshot| it.is(WINDOW, |x, y| [(x / 20 + 20) % 40, (y / 20 + 10) % 30, 210]);
    let mut desktop = Desktop::with(kernel);
    for backend in ["gles31", "gles3", "gles2", "simd"] {
        desktop.view(&format!("--output 40,30 --backend {backend}"), &[]);
        desktop.shows("twenty frames of feedback", moved);
        desktop.user("mousemove 5 5 click 1");
        desktop.shows("a click", |it| it.is(WINDOW, |_, _| [255; 3]));
        desktop.press("r");
        desktop.shows("a new start", moved);
        desktop.press("Escape");
        desktop.ends(0, "");
    }
}

#[test]
fn time_is_in_seconds_and_changing_values_compile_nothing() {
    let mut desktop = Desktop::with(
        "function (time, frame, pointer, previous) {
            const [r] = previous[pointer[1]][pointer[0]];
            this.color(Math.floor(time) / 255, frame > 60 ? 1 : 0, r + 0.2);
        }",
    );
    // Mesa writes a file here for each program that it links.
    let shaders = desktop.path("shaders");
    fs::create_dir(&shaders).unwrap();
    let start = std::time::Instant::now();
    desktop.view("--output 40,30", &[("MESA_SHADER_CAPTURE_PATH", shaders.to_str().unwrap())]);
    desktop.shows("a first frame", |it| it.at(0, 0)[2] > 0);
    desktop.user("mousemove 300 200");
    let screen = desktop.shows("a later frame", |it| matches!(it.at(0, 0), [2..=255, 255, _]));
    assert!(u64::from(screen.at(0, 0)[0]) <= start.elapsed().as_secs());

    // The self-test, the window's own, the blank frame and the kernel, each with its helpers.
    let programs = fs::read_dir(shaders).unwrap().count();
    assert!((3..=12).contains(&programs), "{programs} programs for more than 60 frames");
}

/// The red that it is given, and a green that counts frames.
fn flat(red: u32) -> String {
    format!("function (frame) {{\n  this.color({red} / 255, frame % 256 / 255, 0.2);\n}}")
}

/// Waits for that kernel's picture and for a further frame of it, with an error above it or none.
#[track_caller]
fn runs(desktop: &mut Desktop, red: u8, error: Option<&str>) {
    let fits = |screen: &Screenshot| {
        let drawn = |x, y| screen.at(x, y)[0] == red && screen.at(x, y)[2] == 51;
        drawn(799, 599) && error.map_or(drawn(0, 0), |text| screen.reads(text))
    };
    let what = format!("kernel {red}{}", if error.is_some() { " and an error" } else { "" });
    let first = desktop.shows(&what, fits).at(799, 599);
    desktop.shows(&what, |it| fits(it) && it.at(799, 599) != first);
    assert!(desktop.terminal().contains(error.unwrap_or("")), "{}", desktop.terminal());
}

#[test]
fn reloads_however_the_file_is_saved() {
    let mut desktop = Desktop::with(&flat(110));
    let [file, draft, backup] = ["k.js", "draft", "k.js~"].map(|it| desktop.path(it));
    desktop.view("--output 40,30", &[]);
    runs(&mut desktop, 110, None);

    // In place, and with the same length and time.
    let time = fs::metadata(&file).unwrap().modified().unwrap();
    desktop.save(&flat(120));
    fs::File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
    runs(&mut desktop, 120, None);

    fs::write(&draft, flat(130)).unwrap();
    fs::rename(&draft, &file).unwrap();
    runs(&mut desktop, 130, None);

    fs::rename(&file, backup).unwrap();
    runs(&mut desktop, 130, Some("error: can't read k.js"));
    desktop.save(&flat(140));
    runs(&mut desktop, 140, None);

    desktop.save("");
    runs(&mut desktop, 140, Some("error: "));
    desktop.save(&flat(150));
    runs(&mut desktop, 150, None);
}

#[test]
fn reloads_when_an_imported_file_is_saved() {
    let kernel = flat(110).replacen("110", "red", 1);
    let mut desktop = Desktop::with(&format!("import {{ red }} from './red';\n{kernel}"));
    fs::write(desktop.path("red.ts"), "export const red: number = 110;").unwrap();
    desktop.view("--output 40,30", &[]);
    runs(&mut desktop, 110, None);
    fs::write(desktop.path("red.ts"), "export { red } from './later.js';").unwrap();
    runs(&mut desktop, 110, Some("error: there is no file"));
    fs::write(desktop.path("later.js"), "export const red = 120;").unwrap();
    runs(&mut desktop, 120, None);
}

#[test]
fn a_broken_save_shows_its_error_over_the_last_good_kernel() {
    let mut desktop = Desktop::with(&flat(10));
    desktop.view("--output 40,30 --loop-limit 100", &[]);
    runs(&mut desktop, 10, None);

    let broken = [
        ("function () {\n  this.color(1, 0, blue);\n}", "2 |   this.color(1, 0, blue);"),
        ("function () { this.color(1, 0 0); }", " --> k.js:1:"),
        ("function (time) { this.color(time[0], 0, 0); }", "1 | function (time) {"),
        ("function (gain) { this.color(gain, 0, 0); }", "error: no argument is given for `gain`"),
        ("function () { return 1; }", "error: the kernel in k.js gives numbers"),
        (
            "function (time) { while (time >= 0) time += 1; this.color(time, 0, 0); }",
            "  = help: check that this loop ends",
        ),
    ];
    for (red, (kernel, error)) in (10..).zip(broken) {
        desktop.save(kernel);
        runs(&mut desktop, red, Some(error));
        desktop.save(&flat(u32::from(red) + 1));
        runs(&mut desktop, red + 1, None);
    }
    assert_eq!(desktop.terminal().matches("error: ").count(), broken.len());
}

#[test]
fn a_kernel_that_fails_later_gives_way_to_the_one_before() {
    let fails_when_pressed = "function (pointer, frame) {
        let spin = pointer[2];
        while (spin > 0) spin += 1;
        this.color(0.4 + spin, frame % 256 / 255, 0.2);
    }";
    let error = "  = help: check that this loop ends";
    let mut desktop = Desktop::with(fails_when_pressed);
    desktop.view("--output 40,30 --loop-limit 100", &[]);
    runs(&mut desktop, 102, None);
    desktop.user("mousemove 5 5 click 1");
    desktop.shows("the last frame", |it| it.reads(error) && it.at(799, 599)[0] == 102);

    desktop.save(&flat(20));
    runs(&mut desktop, 20, None);
    desktop.save(fails_when_pressed);
    runs(&mut desktop, 102, None);
    desktop.user("click 1");
    runs(&mut desktop, 20, Some(error));
}

#[test]
fn what_cannot_start_says_why() {
    let mut desktop = Desktop::with(PATTERN);
    let no_driver = [("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json")];
    for (flags, environment, status, mentions) in [
        ("", &[("DISPLAY", "")][..], 1, "there is no display to open a window on"),
        ("", &no_driver, 1, "the display has no OpenGL ES"),
        ("--backend gles3", &[("MESA_GLES_VERSION_OVERRIDE", "2.0")], 1, "can't be used"),
        ("--arg gain=1", &[], 1, "no parameter `gain`"),
        ("--output 64", &[], 2, "a width and a height"),
        ("--output 64,0", &[], 2, "a width and a height"),
        ("--gpu 0", &[], 2, "takes no --gpu"),
    ] {
        desktop.view(flags, environment);
        desktop.ends(status, mentions);
    }
    for (kernel, mentions) in [("() => 1", "draws nothing"), ("() => blue", "k.js:1:7")] {
        desktop.save(kernel);
        desktop.view("", &[]);
        desktop.ends(1, mentions);
    }
    fs::remove_file(desktop.path("k.js")).unwrap();
    desktop.view("", &[]);
    desktop.ends(1, "can't read k.js");
}
