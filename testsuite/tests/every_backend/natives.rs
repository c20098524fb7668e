//! Native GLSL functions: the OpenGL ES backends call them, and the others refuse.

use percell::{Device, Error, ErrorKind, KernelBuilder};

fn kernel(device: &Device, body: &str) -> KernelBuilder {
    device.kernel(format!("function (a) {{\nconst x = this.thread.x;\n{body}\n}}")).output([4])
}

fn run(kernel: KernelBuilder) -> Result<Vec<f32>, Error> {
    kernel.build()?.run((&[[1f32, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]],))?.to_vec()
}

fn has_glsl(device: &Device) -> bool {
    device.report().backend.starts_with("gles")
}

/// The kernel must give these values, or be refused on line 3 by a backend without GLSL.
#[track_caller]
fn assert_gives(device: &Device, kernel: KernelBuilder, expected: &[f32]) {
    if has_glsl(device) {
        return assert_eq!(run(kernel).unwrap(), expected);
    }
    let error = run(kernel).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    assert!(error.message().contains("native GLSL"), "{error}");
    assert_eq!(error.location().unwrap().line, 3);
}

#[track_caller]
fn assert_refused(kernel: KernelBuilder, words: &[&str]) {
    let error = run(kernel).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Kernel, "{error}");
    assert!(words.iter().all(|it| error.message().contains(it)), "{error}");
    assert_eq!(error.location().unwrap().line, 3, "{error}");
}

on_every_backend! {
    fn scalars(device) {
        let kernel = kernel(device, "return [blend(x, 10, x > 1), third(-7.9 - x * 3) * 2 & 15, odd(x) === true, two()];")
            .native_function("blend", "float blend(float a, float b, bool adds) { return adds ? a + b : a * b; }")
            .native_function("third", "int third(int n) { return (-n) / 3; }")
            .native_function("odd", "bool odd(int n) { return n / 2 * 2 != n; }")
            .native_function("two", "float two(void) { return 2.0; }");
        let cells = [[0, 4, 0, 2], [10, 6, 1, 2], [12, 8, 0, 2], [13, 10, 1, 2]];
        assert_gives(device, kernel, cells.map(|it| it.map(|it| it as f32)).as_flattened());
    }

    fn vectors(device) {
        let body = "const [p, q, r] = spread(a[x], 10); return flip([p, q, r, x]);";
        let kernel = kernel(device, body)
            .native_function("spread", "vec3 spread(vec2 v, float k) { return vec3(v * k, v.x + v.y); }")
            .native_function("flip", "vec4 flip(vec4 v) { return v.wzyx; }");
        let cells = [[0, 3, 20, 10], [1, 7, 40, 30], [2, 11, 60, 50], [3, 15, 80, 70]];
        assert_gives(device, kernel, cells.map(|it| it.map(|it| it as f32)).as_flattened());
    }

    fn calls_in_branches_loops_and_helpers(device) {
        let body = "let v = [0, 1]; const twice = (f, v) => f(f(v)); if (x == 3) return step(v).y;
            for (let i = 0; i < x; i++) v = twice(step, v);
            return x ? v[1] : step(v)[0] + 100;";
        let kernel = kernel(device, body)
            .native_function("step", "vec2 step(vec2 v) { return vec2(v.y, v.x + v.y); }");
        assert_gives(device, kernel, &[101.0, 2.0, 5.0, 1.0]);
    }

    fn headers_as_people_write_them(device) {
        let glsl = "// float f(vec4 wrong) { ünïcode
            /* vec2 f(int wrong)
               { */
            precision mediump float;
            #define SCALE(x) ((x) * gain)
            float gain = 2.0, x = 1.0;
            struct Pair { float x; float gain; };
            highp float helper(highp float);
            highp float
            f ( const in highp float a /* , float b */ ) { return helper(a); }
            highp float f(in highp vec2 v) { Pair p = Pair(v.x, v.y); return p.x - p.gain + x; }
            highp float f(bool b) { return 100.0; }
            highp float helper(highp float a) { return SCALE(a); }";
        let kernel = kernel(device, "return f(x) + f(a[x]) + f(x > 0) + 4097 * a[0][0];");
        assert_gives(device, kernel.native_function("f", glsl), &[4197.0, 4199.0, 4201.0, 4203.0]);
    }

    fn names_collide_with_nothing(device) {
        let own = |name: &str, k: i32| format!(
            "#define fault {k}.0\nconst float v1 = fault; float _cell(float x) {{ return x + v1; }}
             float main(float x) {{ return _cell(x); }} float {name}(float at) {{ return main(at); }}"
        );
        let body = "let s = cell(0); for (let i = 0; i < a[x][0]; i++) s = failIf(s); return word(s);";
        let kernel = [("cell", 1), ("failIf", 10), ("word", 100)].into_iter()
            .fold(kernel(device, body), |kernel, (name, k)| kernel.native_function(name, own(name, k)));
        assert_gives(device, kernel, &[111.0, 131.0, 151.0, 171.0]);
    }

    fn texts_are_shared_between_functions_and_from_the_device(device) {
        device.add_native_function("outer", "float outer(float x) { return inner(x) + OFFSET; }");
        device.add_native_function("inner", "float inner(float x) { return -1.0; }");
        device.add_native_source("#define OFFSET 0.5\nfloat square(float x) { return x * x; }");
        let kernel = kernel(device, "return outer(x) + inner(1);")
            .native_function("inner", "float inner(float x) { return square(x) * gain; }")
            .native_source("const float gain = 10.0;");
        assert_gives(device, kernel, &[10.5, 20.5, 50.5, 100.5]);
    }

    fn an_unused_one_is_no_obstacle(device) {
        let broken = |kernel: KernelBuilder| {
            kernel.native_function("broken", "mat2 broken( {").native_source("uniform nonsense /*")
        };
        let hidden = "const broken = () => 1; return broken() + x;";
        assert_eq!(run(broken(kernel(device, hidden))).unwrap(), [1.0, 2.0, 3.0, 4.0]);
        let other = broken(kernel(device, "return f(x);"))
            .native_function("f", "float f(float broken) { return broken * 2.0; }");
        assert_gives(device, other, &[0.0, 2.0, 4.0, 6.0]);
    }

    fn what_a_kernel_cannot_call_is_refused_at_the_call(device) {
        for (glsl, words) in [
            ("float g(float x) { return x; }", "not defined"),
            ("float f(float x, float y) { return x; }", "takes (float, float), and is given (a number)"),
            ("float f(vec2 x) { return x.x; }", "takes (vec2)"),
            ("float f(mat2 x) { return 1.0; }", "`mat2`"),
            ("float f(float x[2]) { return 1.0; }", "an array"),
            ("float f(inout float x) { return x; }", "`inout`"),
            ("void f(float x) {}", "returns `void`"),
            ("uniform float k; float f(float x) { return k; }", "`uniform`"),
            ("float seed; float f(float x) { return seed += x; }", "`seed`"),
            ("float f(float x) { discard; return x; }", "`discard`"),
            ("float f(float x) { return x; } /*", "never closed"),
            ("", "not defined"),
            ("} ) f ( ; { ] = ,", "not defined"),
        ] {
            assert_refused(kernel(device, "return f(x);").native_function("f", glsl), &["`f`", words]);
        }
    }
}

#[test]
fn a_compile_error_has_the_drivers_words_and_the_functions_name() {
    for backend in ["gles2", "gles3", "gles31"] {
        let device = Device::open(backend).unwrap();
        let call = |glsl: &str| {
            kernel(&device, "return fine(x) + f(x);")
                .native_function("fine", "float fine(float x) { return x; }")
                .native_function("f", glsl)
        };
        let typo = call("float f(float x) {\n  return x * missing;\n}");
        assert_refused(typo, &["`f` doesn't compile", "missing", "0:2"]);
        assert_refused(call("float f(float x) { return cell.x; }"), &["`f`", "cell"]);
        assert_refused(call("float f(float x) { return f(x); }"), &["`f`", "recursion"]);
        assert_refused(call("float n = 0.0; float f(float x) { return n += x; }"), &["`f`", "'n'"]);
        let shared = call("float f(float x) { return g(x); }")
            .native_source("float g(float x) { return x +; }");
        assert_refused(shared, &["shared GLSL text 1, which `f` needs", "syntax error"]);
    }
}

#[test]
fn integers_keep_all_their_bits_where_glsl_has_them() {
    for backend in ["gles3", "gles31"] {
        let kernel =
            kernel(&Device::open(backend).unwrap(), "return mix32(0xfffffff0 + x) & 0xffff;")
                .native_function("mix32", "int mix32(int n) { return n * 1103515245 + 12345; }");
        let expected = [-16i32, -15, -14, -13]
            .map(|n| (n.wrapping_mul(1103515245).wrapping_add(12345) & 0xffff) as f32);
        assert_eq!(run(kernel).unwrap(), expected);
    }
}

/// A pass that moved the call, or shared it among a tile's cells, would make it with 0, and it would
/// never end.
#[test]
fn a_call_is_made_only_by_the_cells_that_reach_it() {
    use percell::gles::{GlesDevice, Options, Tier};
    let halvings =
        "float halvings(float n) { float k = 0.0; while (n != 1.0) { n *= 0.5; k++; } return k; }";
    let body = "let s = 0; for (let i = 0; i < a[0][1]; i++) if (x > 0) s += halvings(1 << x & 14); return s;";
    for tier in [Tier::Gles2, Tier::Gles3, Tier::Gles31] {
        let device = GlesDevice::open(&Options::default().tier(tier).tiles(true)).unwrap().into();
        let kernel = kernel(&device, body).native_function("halvings", halvings);
        assert_eq!(run(kernel).unwrap(), [0.0, 2.0, 4.0, 6.0]);
    }
}
