//! Arrays of every element, and those that strain a device's limits.

use percell::{Argument, Array, Buffer};

use crate::*;

fn list(count: usize, item: impl Fn(usize) -> String, separator: &str) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(separator)
}

#[test]
fn every_element_is_read_from_the_host_and_from_an_upload() {
    let device = plain();
    let kernel = device
        .kernel("function (a) { const it = a[this.thread.x - 1]; return [it, it & 0xffff]; }");
    let kernel = kernel.output([9]).build().unwrap();
    macro_rules! check {
        ($($ty:ty),*) => {$({
            // Seven, so that the last word is partly filled.
            let elements = [-3e9, -70_000.0, -128.0, 0.0, 255.0, 40_000.0, 4e9].map(|it: f64| it as $ty);
            let number = |at: usize| at.checked_sub(1).and_then(|it| elements.get(it)).map_or(0.0, |&it| it as f64);
            let expected = |at: usize| match number(at / 2) {
                it if at.is_multiple_of(2) => it as f32,
                it => (it as i64 & 0xffff) as f32,
            };
            let upload = device.upload(&elements).unwrap();
            for result in [kernel.run((&elements,)), kernel.run((&upload,))] {
                assert_cells(&result.unwrap().to_vec().unwrap(), 18, expected);
            }
        })*};
    }
    check!(i8, u8, i16, u16, i32, u32, f32, f64);
}

#[test]
fn an_empty_array_reads_zeros() {
    assert_eq!(values(&plain(), &[2], IDENTITY, (&[0f32; 0],)).unwrap(), [0.0; 2]);
}

#[test]
fn there_can_be_more_arrays_than_bindings() {
    let device = plain();
    let count = 2 * detail::<usize>(&device, "bindings");
    let sum = list(count, |it| format!("a{it}[x] * {}", it + 1), " + ");
    let parameters = list(count, |it| format!("a{it}"), ", ");
    let source = format!(
        "function ({parameters}) {{ const {{ x }} = this.thread; return {sum} + [1, 5, 7][x]; }}"
    );
    // They differ in length, in element, and in where they are.
    let element = |array: usize, at: usize| if at < array % 7 { (3 * array + at) % 256 } else { 0 };
    let argument = |array: usize| {
        let elements = (0..array % 7).map(|at| element(array, at));
        let host: Argument<'_> = match array % 3 {
            0 => Array::from_vec(elements.map(|it| it as u8).collect(), [array % 7]).into(),
            1 => Array::from_vec(elements.map(|it| it as i16).collect(), [array % 7]).into(),
            _ => Array::from_vec(elements.map(|it| it as f32).collect(), [array % 7]).into(),
        };
        if array.is_multiple_of(2) { host } else { device.upload(host).unwrap().into() }
    };
    let got = values(&device, &[8], &source, (0..count).map(argument).collect::<Vec<_>>()).unwrap();
    assert_cells(&got, 8, |x| {
        let sum: usize = (0..count).map(|array| element(array, x) * (array + 1)).sum();
        (sum + [1, 5, 7].get(x).unwrap_or(&0)) as f32
    });
}

#[test]
fn there_can_be_more_results_than_bindings() {
    let device = plain();
    let count = detail::<usize>(&device, "bindings") + 5;
    let calls = list(count, |it| format!("f{it}(a[this.thread.x])"), " + ");
    let mut builder = device.kernel(format!("function (a) {{ return {calls}; }}"));
    for it in 0..count {
        builder = builder
            .function(format!("function f{it}(v) {{ return v + {it}; }}"))
            .map(format!("f{it}"));
    }
    let outputs = builder.build().unwrap().run_map((&[1.0f32, 2.0, 3.0],)).unwrap();
    for it in 0..count {
        assert_cells(&outputs.get(&format!("f{it}")).unwrap().to_vec().unwrap(), 3, |x| {
            (x + 1 + it) as f32
        });
    }
}

#[test]
fn an_array_can_be_larger_than_a_binding() {
    let device = plain();
    let page = detail::<usize>(&device, "binding size").min(1 << 27) / 4;
    let cells = page / 4 + 1000;
    let source = "function () { const v = this.thread.x & 0xfffff; return [v, -1 - v, 0.5, this.thread.x >> 20]; }";
    let large: Buffer = device.kernel(source).output([cells]).build().unwrap().run(()).unwrap();
    let expected = |at: usize| {
        let v = (at / 4 % (1 << 20)) as f32;
        [v, -1.0 - v, 0.5, (at >> 22) as f32][at % 4]
    };
    let on_host = large.to_vec().unwrap();
    assert_cells(&on_host, 4 * cells, expected);

    let (window, first) =
        ("function (a, first) { return a[first + this.thread.x][1]; }", cells - 2000);
    for array in [Argument::from(&large), Array::new(&on_host, [cells, 4]).into()] {
        let got = values(&device, &[2001], window, vec![array, first.into()]).unwrap();
        assert_cells(&got, 2001, |x| if x < 2000 { expected(4 * (first + x) + 1) } else { 0.0 });
    }
}

#[test]
fn an_array_that_no_buffer_can_hold_is_refused() {
    let kernel = plain().kernel("() => 1").output([i32::MAX as usize]).build().unwrap();
    refused(kernel.run(()), ErrorKind::Limit, "this GPU");
}

#[test]
fn a_grid_can_be_longer_than_a_dispatch_along_any_axis() {
    let source = "function () { return this.thread.x + this.thread.y + this.thread.z; }";
    let (device, long) = (open(Options::default().tiles(false)), 64 * 65_535 + 77);
    for size in [[long, 1, 1], [1, long, 1], [1, 1, long]] {
        assert_cells(&values(&device, &size, source, ()).unwrap(), long, |at| at as f32);
    }
}
