//! Whatever is wrong with a call is a typed error that names the cause.

use percell::{Argument, Array, Buffer, Device, ErrorKind, Image, Kernel, Result};

fn kernel(source: &str) -> percell::KernelBuilder {
    Device::open("simd").unwrap().kernel(source)
}

fn first() -> Kernel {
    kernel("function (a) { return a[0]; }").build().unwrap()
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, kind: ErrorKind, mentions: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.message().contains(mentions), "{error:?}");
}

#[test]
fn missing_and_extra_arguments() {
    assert_fails(first().run(()), ErrorKind::Argument, "`a`");
    assert_fails(first().run((Argument::omitted(),)), ErrorKind::Argument, "`a`");
    assert_fails(first().run((&[1], 2)), ErrorKind::Argument, "takes 1, and is given 2");
    assert_fails(first().run((Argument::unknown(),)), ErrorKind::Argument, "unknown");
}

#[test]
fn malformed_arrays() {
    let ragged = vec![vec![vec![1, 2], vec![3, 4]], vec![vec![5, 6], vec![7]]];
    assert_fails(
        first().run((&ragged,)),
        ErrorKind::Argument,
        "`a` is ragged: row [1][1] has length 1",
    );
    assert_fails(
        kernel("() => 1").constant("c", &ragged).build(),
        ErrorKind::Argument,
        "`c` is ragged",
    );
    assert_fails(first().run((Array::new(&[1, 2, 3], [2, 2]),)), ErrorKind::Argument, "needs 4");
    assert_fails(
        first().run((Array::new(&[1], [usize::MAX, 2]),)),
        ErrorKind::Argument,
        "more than",
    );
    assert_fails(first().run((&[[[[[1; 5]]]]],)), ErrorKind::Argument, "dimensions");
    assert_fails(first().run((Image::new(&[0; 12], 2, 2),)), ErrorKind::Argument, "needs 16");
}

#[test]
fn empty_and_absurd_outputs() {
    let sized = |size: &[usize]| kernel("() => [1, 2, 3, 4]").output(size).build()?.run(());
    assert_fails(sized(&[]), ErrorKind::Output, "one to three");
    assert_fails(sized(&[1, 1, 1, 1]), ErrorKind::Output, "one to three");
    assert_fails(sized(&[4, 0]), ErrorKind::Output, "empty");
    assert_fails(sized(&[1_000_000, 1_000_000]), ErrorKind::Output, "more than");
    assert_fails(sized(&[usize::MAX; 3]), ErrorKind::Output, "more than");
    assert_fails(sized(&[1 << 30]), ErrorKind::Output, "more than");
    assert_fails(first().run((&[0f32; 0],)), ErrorKind::Output, "empty");
}

#[test]
fn reading_a_result_as_the_wrong_thing() {
    let numbers = first().run((&[1, 2],)).unwrap();
    assert_fails(numbers.to_pixels(), ErrorKind::Output, "not a picture");
    assert_fails(numbers.read_into(&mut [0.0; 3]), ErrorKind::Output, "length 3");
    assert_fails(first().run_into((&[1, 2],), &mut [0.0]), ErrorKind::Output, "length 1");
    let picture = kernel("() => this.color(0, 0, 0)").output([1, 1]).build().unwrap();
    assert_fails(picture.run(()).unwrap().to_vec(), ErrorKind::Output, "picture");
}

#[test]
fn sources_without_a_kernel() {
    assert_fails(kernel("").build(), ErrorKind::Kernel, "no function");
    assert_fails(kernel("() => 1 < #!6\u{2028}").build(), ErrorKind::Syntax, "syntax");
    assert_fails(kernel("export default 5").build(), ErrorKind::Kernel, "not a function");
    assert_fails(kernel("\0\u{1}}{").build(), ErrorKind::Syntax, "syntax");
}

#[test]
fn sources_past_the_limits() {
    let brackets = format!("() => {}1{}", "(".repeat(100_000), ")".repeat(100_000));
    assert_fails(kernel(&brackets).build(), ErrorKind::Limit, "nested");
    let run = |source: &str| kernel(source).build()?.run((0.5,));
    let doubling: String =
        (1..40).map(|n| format!("const f{n} = v => f{0}(f{0}(v));", n - 1)).collect();
    assert_fails(run(&format!("const f0 = v => v * v; {doubling}")), ErrorKind::Limit, "too large");
    assert_fails(run("a => new Float32Array(1e9)[a]"), ErrorKind::Limit, "at most");
}

#[test]
fn a_kernel_that_grows_too_large_for_a_backend() {
    let doubling: String =
        (1..16).map(|n| format!("const f{n} = v => f{0}(f{0}(v));", n - 1)).collect();
    let source = format!("const f0 = v => Math.imul(v, v) ^ v; {doubling} a => f15(a[0])");
    let on_floats = percell::gles::offline(percell::gles::Tier::Gles2).kernel(source);
    assert_fails(on_floats.build().unwrap().check((&[7],)), ErrorKind::Limit, "on this backend");
}

/// Each of these takes minutes unless all the work that it causes is counted, or isn't done.
#[test]
fn sources_that_invite_quadratic_work() {
    let each = |count, part: fn(usize) -> String| (0..count).map(part).collect::<String>();
    let run = |body: &str| kernel(&format!("a => {{ {body} }}")).build()?.run((0.5,))?.to_vec();
    assert_fails(run(&"/* ".repeat(40_000)), ErrorKind::Limit, "too long to parse");
    assert_fails(run(&"} ) if ] , = ".repeat(150_000)), ErrorKind::Syntax, "syntax");
    assert_fails(run(&" ".repeat(2 << 20)), ErrorKind::Limit, "longer than");

    let rows = each(3000, |n| format!("const t{n} = new Array(8); t{n}[0] = [a];"));
    assert_eq!(run(&format!("{rows} return t2999[0][0];")).unwrap(), [0.5]);
    let table = "const t = Array.from({ length: 60000 }, () => [0]);";
    assert_eq!(run(&format!("{table} t.fill([a]); return t[59999][0];")).unwrap(), [0.5]);
}

#[test]
fn unknown_backend() {
    assert_fails(Device::open("cuda"), ErrorKind::Unavailable, "`cuda`");
}

#[test]
fn handles_can_be_shared_between_threads() {
    fn shared<T: Send + Sync>(_: Option<T>) {}
    shared::<(Device, Kernel, Buffer, percell::Error, percell::Pipeline, percell::Task<Buffer>)>(
        None,
    );
}
