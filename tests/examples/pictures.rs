//! The kernels that draw, against the same files run by Node.

use std::io::Write;
use std::process::{Command, Stdio};

use percell::{Argument, Buffer, Image};
use serde_json::{Value, json};

use super::{FOLDER, devices};

const SIZE: [usize; 2] = [48, 32];

pub fn source(name: &str) -> String {
    std::fs::read_to_string(format!("{}/{FOLDER}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn drawn_by_node(source: &str, size: [usize; 2], args: &[Value]) -> Vec<u8> {
    let mut node = Command::new("node")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/examples/oracle.js"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("install Node, which Debian calls nodejs");
    let request = json!({ "source": source, "size": size, "args": args }).to_string();
    node.stdin.take().unwrap().write_all(request.as_bytes()).unwrap();
    let output = node.wait_with_output().unwrap();
    assert!(output.status.success());
    let colours: std::collections::HashSet<_> = output.stdout.chunks(4).collect();
    assert!(colours.len() > 20, "the picture is too plain to prove anything");
    output.stdout
}

/// Rounding may move a byte by one. Only `strays` pixels may differ by more.
#[track_caller]
pub fn assert_looks_like(picture: &Buffer, expected: &[u8], strays: usize, what: &str) {
    let found = picture.to_pixels().unwrap();
    assert_eq!(found.len(), expected.len(), "{what}");
    let differs = |(a, b): &(&[u8], &[u8])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 1);
    let different: Vec<_> = found.chunks(4).zip(expected.chunks(4)).filter(differs).collect();
    assert!(different.len() <= strays, "{what}: {} pixels: {different:?}", different.len());
}

/// An argument, for percell and for Node.
type Given = (Argument<'static>, Value);

fn number(value: f64) -> Given {
    (value.into(), json!(value))
}

fn pointer(pointer: [f32; 3]) -> Given {
    (percell::Array::from_vec(pointer.to_vec(), [3]).into(), json!(pointer))
}

fn picture(rgba: Vec<u8>) -> Given {
    let levels: Vec<f64> = rgba.iter().map(|&it| f64::from(it) / 255.0).collect();
    let rows: Vec<_> = levels.as_chunks::<4>().0.chunks(SIZE[0]).rev().collect();
    (Image::from_vec(rgba, SIZE[0], SIZE[1]).into(), json!(rows))
}

/// The edge of the cat's eye.
fn photo() -> Given {
    let cat = image::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/chelsea.png")).unwrap();
    picture(cat.crop_imm(150, 90, SIZE[0] as u32, SIZE[1] as u32).into_rgba8().into_raw())
}

#[track_caller]
fn check<const N: usize>(name: &str, given: [Given; N], strays: usize) {
    let (arguments, args): (Vec<_>, Vec<_>) = given.into_iter().unzip();
    let expected = drawn_by_node(&source(name), SIZE, &args);
    for (backend, device) in devices() {
        let kernel = device.kernel(source(name)).name(name).output(SIZE).build().unwrap();
        assert_looks_like(&kernel.run(&arguments).unwrap(), &expected, strays, backend);
    }
}

#[test]
fn ink() {
    check("ink.js", [photo()], 0);
}

#[test]
fn oil() {
    check("oil.js", [photo()], 0);
}

#[test]
fn ripple() {
    check("ripple.js", [photo(), number(1.25), pointer([20.0, 11.0, 1.0])], 0);
}

/// On the edge of a fractal or of a shadow, an `f32` may fall on the other side than a double does.
const EDGE_PIXELS: usize = SIZE[0] * SIZE[1] / 100;

#[test]
fn mandelbrot() {
    check("mandelbrot.js", [number(7.5)], EDGE_PIXELS);
}

#[test]
fn raymarch() {
    check("raymarch.js", [number(0.5)], EDGE_PIXELS);
}

#[test]
fn life() {
    let [width, height] = SIZE;
    let living = |picture: &Buffer| -> Vec<bool> {
        picture.to_pixels().unwrap().chunks(4).map(|pixel| pixel[0] == 255).collect()
    };
    let next = |cells: &[bool], at: usize| {
        let (x, y) = (at % width + width - 1, at / width + height - 1);
        let near = |i: usize| cells[(y + i / 3) % height * width + (x + i % 3) % width];
        matches!(((0..9).filter(|&i| near(i)).count(), cells[at]), (3, _) | (4, true))
    };
    for (backend, device) in devices() {
        let life = device.kernel(source("life.js")).output(SIZE).seed(1).build().unwrap();
        let mut frame = life.run(()).unwrap();
        let mut cells = living(&frame);
        let sown = cells.iter().filter(|&&it| it).count() as f64 / cells.len() as f64;
        assert!((0.25..0.35).contains(&sown), "{backend} sows {sown}");
        for _ in 0..12 {
            frame = life.run((&frame,)).unwrap();
            cells = (0..cells.len()).map(|at| next(&cells, at)).collect();
        }
        assert_eq!(living(&frame), cells, "{backend}");

        let dark = [0, 0, 0, 255].repeat(width * height);
        let dragged = life.run((Image::new(&dark, width, height), &[10, 8, 1])).unwrap();
        let sown: Vec<_> = living(&dragged).into_iter().zip(0..).filter(|it| it.0).collect();
        let near =
            |at: usize| (at % width).abs_diff(10) < 6 && (height - 1 - at / width).abs_diff(8) < 6;
        assert!(sown.len() > 10 && sown.iter().all(|&(_, at)| near(at)), "{backend}");
    }
}
