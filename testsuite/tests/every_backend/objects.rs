//! Objects, strings and long arrays, as arguments and as results.

use std::sync::{Arc, Mutex};

use percell::{
    Argument, Array, Canvas, Device, ErrorKind, Kernel, Object, Objects, Operation, Reduction,
    Strings,
};

use crate::{refused, run};

fn kernel(device: &Device, source: &str) -> Kernel {
    device.kernel(source).build().unwrap()
}

const STEP: &str = "function (balls) {
    const { at, speed, kind } = balls[this.thread.x];
    const bounces = at + speed < 0;
    return { at: Math.abs(at + speed), speed: bounces ? -speed : speed, kind: bounces ? 'hit' : kind };
}";

fn balls() -> Objects<'static> {
    let kinds = Strings::new(["new", "old", "new"]);
    Objects::new().field("at", &[1, 5, 20]).field("speed", &[2, -2, -3]).field("kind", kinds)
}

/// [`STEP`], so many times from [`balls`].
fn stepped(steps: usize) -> (Vec<f32>, Vec<&'static str>) {
    let mut balls = [(1_i32, 2, "new"), (5, -2, "old"), (20, -3, "new")];
    for _ in 0..steps {
        balls = balls.map(|(at, speed, kind)| match at + speed {
            ..0 => (-at - speed, -speed, "hit"),
            next => (next, speed, kind),
        });
    }
    balls.iter().map(|it| (it.0 as f32, it.2)).unzip()
}

on_every_backend! {
    fn an_object_holds_numbers_arrays_strings_and_objects(device) {
        let source = "function ({ gain, mode, table, inner }) {
            return mode === 'sum' && inner.on ? table[this.thread.x] * gain + inner.offset : -1;
        }";
        let settings = |mode| {
            let inner = Object::new().field("on", true).field("offset", 100);
            Object::new().field("gain", 2).field("mode", mode).field("table", &[1, 2, 3]).field("inner", inner)
        };
        assert_eq!(run(device, source, 3, (settings("sum"),)), [102.0, 104.0, 106.0]);
        assert_eq!(run(device, source, 3, (settings("off"),)), [-1.0; 3]);

        let constant = device.kernel("() => this.constants.all.table[this.thread.x]").output([2]);
        let constant = constant.constant("all", settings("sum")).build().unwrap();
        assert_eq!(constant.run(()).unwrap().to_vec().unwrap(), [1.0, 2.0]);
    }

    fn a_loop_goes_over_many_objects(device) {
        let source = "function (things) {
            let sum = 0;
            for (const { place, kind, size } of things) if (kind === 'b') sum += place.x * size[this.thread.x];
            return sum;
        }";
        let xs = Vec::from_iter(0..500);
        let sizes = Vec::from_iter(xs.iter().map(|it| [it % 7, 3]));
        let things = Objects::new()
            .field("place", Objects::new().field("x", &xs))
            .field("kind", Strings::new(xs.iter().map(|it| ["a", "b", "c"][*it as usize % 3])))
            .field("size", &sizes);
        let sum = |axis: usize| (1..500).step_by(3).map(|at| xs[at] * sizes[at][axis]).sum::<i32>() as f32;
        assert_eq!(run(device, source, 2, (things,)), [sum(0), sum(1)]);
    }

    fn strings_compare_in_any_order(device) {
        let same = kernel(device, "(a, b) => a[this.thread.x] === b[this.thread.x]");
        let result = same.run((Strings::new(["z", "a", "é", ""]), Strings::new(["z", "b", "e", ""])));
        assert_eq!(result.unwrap().to_vec().unwrap(), [1.0, 0.0, 0.0, 1.0]);
    }

    fn an_object_result_feeds_the_next_call(device) {
        let step = kernel(device, STEP);
        let mut state = step.run((balls(),)).unwrap();
        for _ in 1..5 {
            state = step.run((&state,)).unwrap();
        }
        assert_eq!(Vec::from_iter(state.field_names()), ["at", "speed", "kind"]);
        assert_eq!(state.field("at").unwrap().to_vec().unwrap(), stepped(5).0);
        assert_eq!(state.field("kind").unwrap().to_strings().unwrap(), stepped(5).1);
    }

    fn a_pipeline_carries_objects(device) {
        let (step, heights) = (kernel(device, STEP), kernel(device, "b => b[this.thread.x].at"));
        let mut plan = device.pipeline();
        let first = plan.parameter();
        let [last] = plan.repeat(7, [first], |plan, state| [plan.call(&step, state)]);
        let heights = plan.call(&heights, [last]);
        let results = plan.build([last, heights]).unwrap().run((balls(),)).unwrap();
        assert_eq!(results[0].field("kind").unwrap().to_strings().unwrap(), stepped(7).1);
        assert_eq!(results[1].to_vec().unwrap(), stepped(7).0);
    }

    fn a_field_is_a_buffer_like_any_other(device) {
        let source = "function () {
            const { x, y } = this.thread;
            return { id: 2 ** 40 + x, inner: { odd: x % 2 === 1, place: [x, y] } };
        }";
        let result = device.kernel(source).output([3, 2]).build().unwrap().run(()).unwrap();
        let ids = result.field("id").unwrap().to_vec_f64().unwrap();
        assert_eq!(ids, [0, 1, 2, 0, 1, 2].map(|x: i64| ((1 << 40) + x) as f64));
        let [odd, place] = ["odd", "place"].map(|it| result.field("inner").unwrap().field(it).unwrap());
        assert!(odd.holds_booleans());
        assert_eq!(odd.reduce(Reduction::Sum).unwrap(), 2.0);
        assert_eq!(place.shape(), [2, 3, 2]);
        assert_eq!(run(device, "p => p[1][this.thread.x][0] + p[1][0][1]", 3, (&place,)), [1.0, 2.0, 3.0]);
        refused(result.field("name"), ErrorKind::Output, "it has `id`, `inner`");
    }

    fn wide_results_fill_grids_of_any_axes(device) {
        for (size, width) in [(&[5][..], 5), (&[3, 2], 9), (&[2, 3, 2], 64), (&[3, 2, 2], 6)] {
            let source = format!("function () {{
                const {{ x, y, z }} = this.thread;
                return Array.from({{ length: {width} }}, (_, i) => i + 100 * (x + 10 * y + 100 * z));
            }}");
            let wide = device.kernel(source).output(size).build().unwrap();
            let result = wide.run(()).unwrap();
            assert_eq!(result.shape(), Vec::from_iter(size.iter().rev().copied().chain([width])));
            let [w, h, d] = [0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1));
            let cells = (0..w * h * d).map(|at| at % w + 10 * (at / w % h) + 100 * (at / w / h));
            let expected = Vec::from_iter(cells.flat_map(|cell| (0..width).map(move |i| (i + 100 * cell) as f32)));
            assert_eq!(result.to_vec().unwrap(), expected);

            // As the C, Kotlin and Swift bindings read it.
            let mut filled = vec![0.0; expected.len()];
            wide.run_into((), &mut filled).unwrap();
            assert_eq!(filled, expected);
            assert_eq!(result.reduce(Reduction::Max).unwrap(), f64::from(expected[expected.len() - 1]));
            assert_eq!(result.reduce(Reduction::ArgMax).unwrap(), (expected.len() - 1) as f64);

            let first_cell = format!("a => a{}[this.thread.x]", "[0]".repeat(size.len()));
            assert_eq!(run(device, &first_cell, width, (&result,)), expected[..width]);
        }
    }

    fn arrays_have_four_dimensions_and_a_vector(device) {
        let values = Vec::from_iter(0..2 * 3 * 4 * 5 * 3);
        let flat = Array::new(&values[..120], [2, 3, 4, 5]);
        assert_eq!(run(device, "a => a[1][2][this.thread.x][4]", 4, (flat,)), [104.0, 109.0, 114.0, 119.0]);
        let vectors = Array::new(&values, [2, 3, 4, 5, 3]);
        assert_eq!(run(device, "a => a[this.thread.x][0][1][2]", 2, (vectors,)), [21.0, 22.0, 23.0, 201.0, 202.0, 203.0]);
    }

    fn the_console_gets_each_line_with_its_cell(device) {
        let source = "function () {
            if (this.thread.x === 1) console.log('at', this.thread.y, this.thread.y + 0.5);
            return this.thread.x;
        }";
        let lines = Arc::new(Mutex::new(Vec::new()));
        let heard = lines.clone();
        let builder = device.kernel(source).output([2, 2]).console(move |it| heard.lock().unwrap().push(it.to_owned()));
        assert_eq!(builder.build().unwrap().run(()).unwrap().to_vec().unwrap(), [0.0, 1.0, 0.0, 1.0]);
        assert_eq!(*lines.lock().unwrap(), ["[1, 0] at 0 0.5", "[1, 1] at 1 1.5"]);
    }

    fn malformed_objects_are_refused(device) {
        let read = device.kernel("a => a[0].x").output([1]).build().unwrap();
        let ragged = vec![vec![1], vec![2, 3]];
        let cases: [(Argument<'_>, _); 5] = [
            (Objects::new().into(), "no properties"),
            (Objects::new().field("x", &[1, 2]).field("y", &[1]).into(), "`y`"),
            (Objects::new().field("x", 1).into(), "`x`"),
            (Object::new().field("x", &ragged).into(), "ragged"),
            (Object::new().field("x", u64::MAX).into(), "2^53"),
        ];
        for (argument, words) in cases {
            refused(read.run((argument,)), ErrorKind::Argument, words);
        }
        refused(read.run((Objects::new().field("y", &[1]),)), ErrorKind::Kernel, "no property `x`");
    }

    // The C, Kotlin and Swift bindings have no `field`, and reach these.
    fn objects_are_never_read_as_numbers(device) {
        let step = kernel(device, STEP);
        let result = step.run((balls(),)).unwrap();
        result.wait().unwrap();
        for error in [
            result.to_vec().unwrap_err(),
            result.to_vec_f64().unwrap_err(),
            result.read_into(&mut [0.0; 9]).unwrap_err(),
            result.exact_type().unwrap_err(),
            result.clone().into_vec().unwrap_err(),
            step.run_into((balls(),), &mut [0.0; 3]).unwrap_err(),
            step.run_into((balls(),), &mut [0.0; 9]).unwrap_err(),
            result.reduce(Reduction::Sum).unwrap_err(),
            result.reduce_rows(Reduction::Sum).unwrap_err(),
            device.apply(Operation::scan(), (&result,)).unwrap_err(),
            device.apply(Operation::sort(), (&result,)).unwrap_err(),
        ] {
            assert!(error.kind() != ErrorKind::Internal && error.message().contains("objects"), "{error}");
        }
        refused(result.to_pixels(), ErrorKind::Output, "picture");
        let drawn = step.draw_into((balls(),), Canvas::new(&mut [0; 12], 3, 1));
        refused(drawn, ErrorKind::Output, "picture");
    }
}
