//! Whole numbers stay exact on their way in and out. Expected values are plain JavaScript's.

use crate::Folder;

const COPY: &str = "a => a[this.thread.x]";
const BACKENDS: [&str; 3] = ["cpu", "simd", "gles3"];

/// A `.npy` file as NumPy writes it.
fn npy(descr: &str, shape: &str, body: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), body].concat()
}

#[test]
fn whole_numbers_are_exact_in_every_container() {
    let folder = Folder::with("a => a[this.thread.x] % 1000");
    folder.write("constant.js", "() => this.constants.a[this.thread.x] % 1000");
    let numbers: [i64; 4] = [7, 20_240_101, 1_700_000_000_123, 1 << 53];
    folder.write("a.json", format!("{numbers:?}"));
    folder.write("i8.npy", npy("<i8", "4,", &numbers.map(i64::to_le_bytes).concat()));
    folder.write("u8.npy", npy(">u8", "4,", &numbers.map(i64::to_be_bytes).concat()));
    folder.write("f8.npy", npy("<f8", "4,", &numbers.map(|it| (it as f64).to_le_bytes()).concat()));
    let inline = format!("{numbers:?}").replace(' ', "");
    for backend in BACKENDS {
        for value in [&inline, "a.json", "i8.npy", "u8.npy", "f8.npy"] {
            for call in ["k.js --arg", "constant.js --output 4 --const"] {
                let words = format!("run {call} a={value} --backend {backend}");
                assert_eq!(folder.run(&words, 0), "[7, 101, 123, 992]\n", "{words}");
            }
        }
    }
}

#[test]
fn a_scalar_is_a_double() {
    let folder = Folder::with("t => t - this.constants.start");
    folder.write("t.json", "1700000060001\n");
    folder.write("t.npy", npy("<i8", "", &1_700_000_060_001i64.to_le_bytes()));
    for backend in BACKENDS {
        for value in ["1700000060001", "1.700000060001e12", "t.json", "t.npy"] {
            let words =
                format!("run k.js --arg t={value} --const start=1700000000000 --backend {backend}");
            assert_eq!(folder.run(&words, 0), "[60001]\n", "{words}");
        }
    }
}

#[test]
fn an_integer_that_no_double_holds_is_refused() {
    let folder = Folder::with(COPY);
    let numbers: [i64; 4] = [0, -(1 << 53), -(1 << 53) - 1, 0];
    folder.write("a.npy", npy("<i8", "2, 2", &numbers.map(i64::to_le_bytes).concat()));
    folder.says("run k.js --arg a=a.npy", 1, "element [1][0], -9007199254740993, is beyond 2^53");
    folder.write("a.npy", npy("<u8", "", &u64::MAX.to_le_bytes()));
    folder.says("run k.js --arg a=a.npy", 1, "the integer 18446744073709551615 is beyond 2^53");
}

#[test]
fn json_and_64_bit_integers_are_plain_arrays() {
    let folder = Folder::with("a => a[0].map(v => v / 2)[this.thread.x]");
    folder.write("plain.npy", npy("<i8", "1, 2", &[1i64, 3].map(i64::to_le_bytes).concat()));
    folder.write("typed.npy", npy("<i4", "1, 2", &[1i32, 3].map(i32::to_le_bytes).concat()));
    let run = |value| folder.run(&format!("run k.js --backend cpu --output 2 --arg a={value}"), 0);
    assert_eq!([run("[[1,3]]"), run("plain.npy")], ["[0.5, 1.5]\n"; 2]);
    assert_eq!(run("typed.npy"), "[0, 1]\n");
}

#[test]
fn booleans_and_null_give_javascripts_answer_or_an_error() {
    let folder = Folder::with("a => a[this.thread.x] === true ? 5 : 6");
    folder.write("sum.js", "a => a[this.thread.x] + 1");
    folder.write("lone.js", "a => a === true ? 5 : 6");
    folder.write("a.npy", npy("|b1", "2,", &[1, 0]));
    folder.write("lone.npy", npy("|b1", "", &[1]));
    for (call, printed) in [
        ("k.js --arg a=[true,false]", "[5, 6]\n"),
        ("k.js --arg a=a.npy", "[5, 6]\n"),
        ("k.js --arg a=[1,0]", "[6, 6]\n"),
        ("lone.js --arg a=lone.npy", "[5]\n"),
        ("sum.js --arg a=[true,null,false,20240101]", "[2, 1, 1, 20240102]\n"),
    ] {
        assert_eq!(folder.run(&format!("run {call} --backend cpu"), 0), printed, "{call}");
    }
    folder.says("run k.js --backend cpu --arg a=[true,1]", 1, "k.js:1:");
    folder.says("run k.js --backend cpu --arg a=[true,null]", 1, "k.js:1:");
    folder.says("run lone.js --backend cpu --arg a=null", 1, "`null` is not a number");
}

#[test]
fn a_result_is_floats_until_one_would_be_rounded() {
    let folder = Folder::with(COPY);
    let floats = [255.0, 4_278_190_080.0].map(f32::to_le_bytes).concat();
    let doubles = [255.0, 4_278_190_081.0].map(f64::to_le_bytes).concat();
    for (json, descr, body) in
        [("[255, 4278190080]", "<f4", floats), ("[255, 4278190081]", "<f8", doubles)]
    {
        folder.write("a.json", json);
        for backend in BACKENDS {
            let call = format!("run k.js --arg a=a.json --backend {backend}");
            assert_eq!(folder.run(&call, 0).trim_end(), json);
            folder.run(&format!("{call} --out out.json"), 0);
            assert_eq!(folder.read("out.json").trim_ascii_end(), json.as_bytes());
            folder.run(&format!("{call} --out out.npy"), 0);
            assert_eq!(folder.read("out.npy"), npy(descr, "2,", &body));
        }
    }
    // `Math.fround(3e30)`
    assert_eq!(folder.run("run k.js --arg a=[0.1,3e30]", 0), "[0.1, 2.999999894026671e30]\n");
}

#[test]
fn each_output_of_a_map_has_its_own_type() {
    let folder =
        Folder::with("const next = v => v + 1; export default a => next(a[this.thread.x]) % 10;");
    let call = "run k.js --map next --arg a=[16777216]";
    assert_eq!(folder.run(call, 0), "{\n  \"result\": [7],\n  \"next\": [16777217]\n}\n");
    folder.run(&format!("{call} --out o.npy"), 0);
    assert_eq!(folder.read("o.npy"), npy("<f4", "1,", &7f32.to_le_bytes()));
    assert_eq!(folder.read("o.next.npy"), npy("<f8", "1,", &16_777_217f64.to_le_bytes()));
}

#[test]
fn a_result_type_converts_as_its_typed_array_does() {
    let folder = Folder::with(COPY);
    macro_rules! case {
        ($name:literal, $descr:literal, $ty:ty, $values:expr) => {{
            let values: [$ty; 3] = $values;
            ($name, $descr, values.map(f64::from), values.map(<$ty>::to_le_bytes).concat())
        }};
    }
    for (name, descr, values, body) in [
        case!("i8", "|i1", i8, [-1, -56, 1]),
        case!("u8", "|u1", u8, [255, 200, 1]),
        case!("clamped-u8", "|u1", u8, [0, 201, 255]),
        case!("i16", "<i2", i16, [-1, 200, 1]),
        case!("u16", "<u2", u16, [65535, 200, 1]),
        case!("i32", "<i4", i32, [-1, 200, -16_777_215]),
        case!("u32", "<u4", u32, [4_294_967_295, 200, 4_278_190_081]),
        case!("f32", "<f4", f32, [-1.5, 200.75, 4_278_190_080.0]),
        case!("f64", "<f8", f64, [-1.5, 200.75, 4_278_190_081.0]),
    ] {
        for backend in BACKENDS {
            let call = format!(
                "run k.js --arg a=[-1.5,200.75,4278190081] --result-type {name} --backend {backend}"
            );
            assert_eq!(
                serde_json::from_str::<[f64; 3]>(&folder.run(&call, 0)).unwrap(),
                values,
                "{call}"
            );
            folder.run(&format!("{call} --out out.npy"), 0);
            assert_eq!(folder.read("out.npy"), npy(descr, "3,", &body), "{call}");
        }
    }
    folder.says("run k.js --result-type i64", 2, "clamped-u8");
}

#[test]
fn bytes_are_a_pictures_levels() {
    let folder = Folder::with("a => a[this.thread.y][this.thread.x]");
    folder.run("run k.js --arg a=[[0,1],[128,300]] --result-type clamped-u8 --out o.png", 0);
    let picture = image::load_from_memory(&folder.read("o.png")).unwrap();
    assert_eq!(picture.as_bytes(), [128, 255, 0, 1]);
}

/// The native function adds 1 on one backend, which a float of that size would hide.
#[test]
fn compare_and_bench_see_every_digit() {
    let folder = Folder::with("a => a[this.thread.x] + (skew(0) | 0)");
    folder.write("f.glsl", "float skew(float by) { return __VERSION__ == 310 ? by + 1.0 : by; }");
    let call = "k.js --native skew=f.glsl --arg a=[1000000000]";
    let (status, report, _) = folder.outcome(&format!("run {call} --compare"));
    assert_eq!(status, 1, "{report}");
    assert!(report.contains("is 1000000001, and 1000000000 on gles2"), "{report}");
    folder.says(&format!("bench {call}"), 0, "1 of 1 numbers differ from gles2's, by up to 1.0e0");
}

#[test]
fn bench_times_a_picture() {
    Folder::with("() => { this.color(1, 0, 0); }").says(
        "bench k.js --output 2,2 --backend simd",
        0,
        "simd ",
    );
}
