//! Faults that real drivers are reported to have, played on top of this one.

use glow::MAX_COMPUTE_SHADER_STORAGE_BLOCKS;
use percell::gles::{Options, Tier};

use crate::app::App;
use crate::*;

const WITH_INTEGERS: [Tier; 2] = [Tier::Gles3, Tier::Gles31];

/// Shifts the sign into `uint(a) >> 16u`, unless `a` is itself such a cast.
fn shifts_a_cast_with_its_sign(shader: &str) -> String {
    let mut shader = shader.replace("uint(uint(", "twice(uint(");
    while let Some(end) = shader.find(") >> 16u") {
        let mut depth = 0;
        let open = shader[..=end].rfind(|it| {
            depth += i32::from(it == ')') - i32::from(it == '(');
            depth == 0
        });
        let is_cast = shader[..open.unwrap()].ends_with("uint");
        let shift = if is_cast { " >> 16)" } else { ") >> (16u)" };
        shader.replace_range(end..end + ") >> 16u".len(), shift);
    }
    shader.replace("twice(", "uint(")
}

/// Gives what 16 bits would for the shifts here whose left operand has no precision.
fn shifts_literals_in_16_bits(shader: &str) -> String {
    let shader = shader.replace("? 1 : 0) << 15", "? -1 : 0) << 15");
    shader.replace("(1 << ", "(0 << ").replace(" 1 << ", " 0 << ")
}

#[test]
fn hashes_and_masks_are_right_on_an_adreno() {
    let source = "function (a) {
        const v = a[this.thread.x];
        return [v >>> 16, ((v < 0 ? 1 : 0) << 15) | 1, 1 << (v & 15 | 16)];
    }";
    let input = [-1i32, 5, i32::MIN, -123_456_789, 0x7654_3210];
    let cell =
        |v: i32| [(v as u32 >> 16) as i32, if v < 0 { 32769 } else { 1 }, 1 << (v & 15 | 16)];
    let expected = input.map(|v| cell(v).map(|it| it as f32));
    for tier in WITH_INTEGERS {
        for misreads in [shifts_a_cast_with_its_sign, shifts_literals_in_16_bits] {
            let app = App::new();
            layer::with(|it| it.faults.misreads = Some(misreads));
            let device = app.adopt(&options(tier)).unwrap();
            assert_eq!(values!(device, [5], source, &input).unwrap(), expected.as_flattened());
        }
    }
}

#[test]
fn a_driver_that_still_shifts_wrongly_is_left_with_gles2() {
    type Fault = (fn(&str) -> String, &'static str);
    let faults: [Fault; 3] = [
        (|it| shifts_a_cast_with_its_sign(&it.replace("uint(uint(", "uint((")), "hash >>> 16"),
        (|it| it.replace(" << 15", " * -32768"), "(hash < 0 ? 1 : 0) << 15"),
        (|it| it.replace(" << (cell.x & 31)", " << (cell.x & 15)"), "1 << x"),
    ];
    for (misreads, shift) in faults {
        let app = App::new();
        layer::with(|it| it.faults.misreads = Some(misreads));
        let device = app.adopt(&Options::default()).unwrap();
        assert_eq!(device.report().backend, "gles2", "with a wrong `{shift}`");
        let reason = format!("self-test of shifts: `{shift}`");
        assert!(detail(&device, "passed over").contains(&reason), "{device:?}");
        let got = values!(device, [1], "a => a[0] >>> 16", &[-1i32]).unwrap();
        assert_eq!(got, [65535.0]);
    }
}

#[test]
fn fast_math_never_sees_the_extreme_floats() {
    let source = "function (a) {
        const v = a[this.thread.x];
        return [Math.sin(v), Math.log(v), Math.sqrt(v), v % 0.7];
    }";
    let input = [0.5f32, 3.0, 1000.25, f32::MAX, f32::INFINITY];
    for tier in TIERS {
        let run = |renderer| {
            let app = App::new();
            layer::with(|it| it.faults.renderer = renderer);
            let device = app.adopt(&options(tier)).unwrap();
            let got = values!(device, [5], source, &input).unwrap();
            let shaders = layer::with(|it| it.seen.shaders.concat());
            (got.into_iter().map(f32::to_bits).collect::<Vec<_>>(), shaders)
        };
        let (expected, usual) = run(None);
        let (got, on_metal) = run(Some(c"ANGLE (Apple, ANGLE Metal Renderer: Apple M1)"));
        assert!(usual.contains("-3.4028234e38"), "{usual}");
        assert!(!on_metal.contains("3.4028234e38"), "{on_metal}");
        assert_eq!(got, expected);
    }
}

/// Takes each `v1 < 0` to be implied by an unsigned bound on `v1`, and so drops it.
fn merges_signed_and_unsigned_bounds(shader: &str) -> String {
    let is_bounded = |name: &String| shader.contains(&format!("uint(uint({name}))"));
    let bounded = (0..100).map(|it| format!("v{it}")).filter(is_bounded);
    bounded.fold(shader.into(), |shader, name| shader.replace(&format!("({name} < 0)"), "false"))
}

#[test]
fn direct3d_keeps_a_signed_comparison_beside_an_unsigned_one() {
    let source = "function (signed, unsigned) {
        return signed[this.thread.x] < unsigned[this.thread.x] ? 1 : 0;
    }";
    let (signed, unsigned) = ([-1i32, -5, 7, 7], [u32::MAX, 3, 1 << 31, 7]);
    let run = |renderer| {
        let app = App::new();
        layer::with(|it| it.faults.renderer = renderer);
        let device = app.adopt(&options(Tier::Gles3)).unwrap();
        layer::with(|it| it.faults.misreads = Some(merges_signed_and_unsigned_bounds));
        values!(device, [4], source, &signed, &unsigned).unwrap()
    };
    let expected = [1.0, 1.0, 1.0, 0.0];
    assert_ne!(run(None), expected, "the fault isn't played");
    assert_eq!(run(Some(c"ANGLE (Intel, Iris Xe Direct3D11 vs_5_0 ps_5_0, D3D11)")), expected);
}

#[test]
fn a_mali_that_rejects_readonly_runs_compute_shaders() {
    let app = App::new();
    layer::with(|it| {
        it.faults.renderer = Some(c"Mali-G71");
        it.faults.misreads = Some(|it| it.replace("readonly", "rejected"));
    });
    let device = app.adopt(&options(Tier::Gles31)).unwrap();
    assert_eq!(values!(device, [9], IDENTITY, &ramp(9)).unwrap(), ramp(9));
}

#[test]
fn a_powervr_never_fills_a_whole_texture_from_a_buffer() {
    let app = App::new();
    layer::with(|it| {
        it.faults.renderer = Some(c"PowerVR Rogue GE8320");
        it.faults.whole_buffer_uploads_vanish = true;
        it.faults.limits = vec![(MAX_COMPUTE_SHADER_STORAGE_BLOCKS, 2)];
    });
    let device = app.adopt(&options(Tier::Gles31)).unwrap();
    // Too few blocks are left for the arguments, so their buffers move to textures.
    let sum = "function (a, b) { const { x, y } = this.thread; return a[y][x] + 2 * b[y][x]; }";
    let count = "function () { return 1 + this.thread.x + 100 * this.thread.y; }";
    for [width, height] in [[1, 1], [7, 1], [1, 7], [5, 3], [64, 64]] {
        let [a, b] = [(); 2].map(|()| run!(device, [width, height], count).unwrap());
        let before = layer::with(|it| it.seen.buffer_uploads);
        let got = values!(device, [width, height], sum, &a, &b).unwrap();
        let expected = |at| (3 * (1 + at % width + 100 * (at / width))) as f32;
        assert_cells(&device, &got, width * height, expected);
        assert!(layer::with(|it| it.seen.buffer_uploads) > before);
    }
    // A large result is read by way of a texture every second time, at first.
    let large = run!(device, [1 << 20], "function () { return this.thread.x; }").unwrap();
    for _ in 0..2 {
        assert_cells(&device, &large.to_vec().unwrap(), 1 << 20, |at| at as f32);
    }
}
