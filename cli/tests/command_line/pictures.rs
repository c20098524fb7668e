//! Pictures that are deeper or less tidy than most.

use image::{ImageBuffer, Rgba};

use crate::Folder;

#[test]
fn a_16_bit_png_keeps_its_low_byte() {
    let folder =
        Folder::with("a => a[this.thread.y][this.thread.x].map(v => Math.round(v * 65535))");
    // Each level once.
    let level = |x: u32, y: u32, channel: u32| (512 * y + 4 * x + channel) as u16;
    let picture = ImageBuffer::from_fn(128, 128, |x, y| Rgba([0, 1, 2, 3].map(|c| level(x, y, c))));
    picture.save(folder.0.path().join("deep.png")).unwrap();

    let printed = folder.run("run k.js --backend cpu --output 128x128 --arg a=deep.png", 0);
    let rows: Vec<Vec<[u16; 4]>> = serde_json::from_str(&printed).unwrap();
    let bottom_first = picture.rows().rev().map(|row| row.map(|it| it.0).collect::<Vec<_>>());
    assert!(rows.into_iter().eq(bottom_first));
}

#[test]
fn padding_between_a_jpegs_headers_changes_nothing() {
    let folder = Folder::with("a => a[this.thread.y][this.thread.x]");
    let call = "run k.js --backend cpu --arg a=a.jpg";
    let baseline = &include_bytes!("../files/same-photo.jpg")[..];
    let progressive = include_bytes!("../files/same-photo.progressive.JPEG");
    for jpeg in [baseline, progressive] {
        folder.write("a.jpg", jpeg);
        let expected = folder.run(call, 0);
        // The markers of tables, frames and scans, and the end's.
        let markers = [0xdb, 0xc0, 0xc2, 0xc4, 0xda, 0xd9];
        let is_marker = |&at: &usize| jpeg[at] == 0xff && markers.contains(&jpeg[at + 1]);
        let places: Vec<_> = (0..jpeg.len() - 1).filter(is_marker).collect();
        assert!(places.len() >= 9);
        for padding in [&[0; 9][..], &[0xff; 9], b"padding"] {
            for &at in &places {
                println!("{padding:?} before marker {:x} at {at}", jpeg[at + 1]);
                folder.write("a.jpg", [&jpeg[..at], padding, &jpeg[at..]].concat());
                assert_eq!(folder.run(call, 0), expected);
            }
        }
        let at = places[0];
        folder.write("a.jpg", [&jpeg[..at], &[0; 9], &jpeg[at..jpeg.len() - 40]].concat());
        folder.says(call, 1, "cut short");
    }
}
