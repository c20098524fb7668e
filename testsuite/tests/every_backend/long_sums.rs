//! Sums that are written out, as generated code has them. All the arithmetic is exact.

use percell::{Device, DeviceKind, ErrorKind};

use crate::{refused, run};

const WIDTH: usize = 5;

/// Small whole numbers in no order.
fn elements() -> Vec<f32> {
    (0..6000u32).map(|it| (it * it % 23) as f32).collect()
}

/// Checks a body that has `a`, `x` and `s` against a function of the first two.
#[track_caller]
fn check(device: &Device, body: &str, cell: impl Fn(&[f32], usize) -> f32) {
    let source = format!("a => {{ const x = this.thread.x; let s = 0; {body} return s; }}");
    let a = elements();
    let expected = Vec::from_iter((0..WIDTH).map(|x| cell(&a, x)));
    assert_eq!(run(device, &source, WIDTH, (&a,)), expected);
}

fn written(count: usize, each: impl Fn(usize) -> String) -> String {
    (0..count).map(each).collect()
}

fn sum(count: usize, term: impl Fn(usize) -> f32) -> f32 {
    (0..count).map(term).sum()
}

on_every_backend! {
    fn five_thousand_terms_are_not_nesting(device) {
        let terms = ["v", "h", "x", "v"].repeat(1250).join(" + ");
        let body = format!("const v = a[x], h = v / 2; s = {terms};");
        check(device, &body, |a, x| 1250.0 * (a[x] * 2.5 + x as f32));
    }

    fn each_term_has_its_own_index_weight_and_sign(device) {
        let weight = |i: usize| (i % 11) as f32 / 4.0;
        let sign = |i: usize| if i * i % 7 < 2 { ('-', -1.0) } else { ('+', 1.0) };
        let terms = written(5000, |i| format!("{} a[x + {i}] * {}", sign(i).0, weight(i)));
        check(device, &format!("s = 0.5 {terms};"), |a, x| {
            0.5 + sum(5000, |i| sign(i).1 * a[x + i] * weight(i))
        });
    }

    fn terms_may_read_out_of_range_and_share_values(device) {
        let terms = written(1500, |i| match i % 3 {
            0 => format!("+ a[x * 2 + {}] * gain", i * 5),
            1 => format!("+ (a[{i} - x] > gain ? {} : x)", i % 9),
            _ => format!("- Math.min(a[x + {i}], a[{i}])"),
        });
        check(device, &format!("const gain = a[x + 1]; s = 0 {terms};"), |a, x| {
            let at = |index: Option<usize>| index.and_then(|it| a.get(it)).map_or(0.0, |it| *it);
            sum(1500, |i| match i % 3 {
                0 => at(Some(x * 2 + i * 5)) * a[x + 1],
                1 => (if at(i.checked_sub(x)) > a[x + 1] { i % 9 } else { x }) as f32,
                _ => -a[x + i].min(a[i]),
            })
        });
    }

    fn a_partial_sum_is_read_on_the_way(device) {
        let half = |from: usize| written(600, |i| format!("s += a[x + {}];", from + i));
        let body = format!("{} const early = s; {} s -= early * 2;", half(0), half(600));
        check(device, &body, |a, x| sum(600, |i| a[x + 600 + i] - a[x + i]));
    }

    fn the_steps_keep_their_order(device) {
        let steps = written(1000, |i| format!("s = (s * 3 + (a[x + {i}] | {})) & 4095;", i % 64));
        check(device, &steps, |a, x| {
            (0..1000).fold(0, |s, i| (s * 3 + (a[x + i] as usize | (i % 64))) & 4095) as f32
        });
    }

    fn they_see_a_local_array_as_it_then_was(device) {
        let step = |i: usize| format!("s += t[(x + {i}) & 7] * a[x + {i}];");
        let steps = written(600, |i| step(i) + if i % 200 == 99 { "t[x] += 1;" } else { "" });
        check(device, &format!("const t = [1, 2, 3, 4, 5, 6, 7, 8]; {steps}"), |a, x| {
            let raised = |i: usize| if i.is_multiple_of(8) { (i + 100) / 200 } else { 0 };
            sum(600, |i| ((x + i) % 8 + 1 + raised(i)) as f32 * a[x + i])
        });
    }

    fn terms_may_be_in_brackets(device) {
        let term = |i: usize| format!("+ a[x + {i}] * {}", 2 + i % 13);
        let groups = written(500, |row| format!("+ (0 {})", written(10, |i| term(row * 10 + i))));
        check(device, &format!("s = 0 {groups};"), |a, x| sum(5000, |i| a[x + i] * (2 + i % 13) as f32));
    }

    fn terms_may_read_a_local_array(device) {
        let terms = written(5000, |i| format!("+ t[{}] * a[x + {i}]", i * i % 97));
        let fill = "const t = new Float32Array(100); for (let i = 0; i < 100; i++) t[i] = a[x + i];";
        check(device, &format!("{fill} s = 0 {terms};"), |a, x| sum(5000, |i| a[x + i * i % 97] * a[x + i]));
    }

    fn a_term_keeps_what_it_read_before_a_later_write(device) {
        let fill = "const t = new Float32Array(100); for (let i = 0; i < 100; i++) t[i] = a[x + i];";
        let early = written(40, |i| format!("const v{i} = t[{i}];"));
        let terms = written(700, |i| if i % 16 == 0 && i < 640 { format!("+ v{}", i / 16) } else { format!("+ t[{}]", i % 40) });
        let body = format!("{fill} {early} for (let k = 0; k < x; k++) {{ s += 0 {terms}; t[k] += 100; }}");
        check(device, &body, |a, x| {
            let now = |k: usize, i: usize| a[x + i] + if i < k { 100.0 } else { 0.0 };
            sum(x, |k| sum(700, |i| if i % 16 == 0 && i < 640 { a[x + i / 16] } else { now(k, i % 40) }))
        });
    }

    fn a_software_driver_is_spared_what_is_no_sum(device) {
        let steps = written(3000, |i| format!("{{ const u = Math.max(s, t) - a[x + {i}]; t = s + 9; s = u; }}"));
        let body = format!("let t = 0; {steps}");
        if device.report().kind == DeviceKind::SoftwareGpu {
            let source = format!("a => {{ const x = this.thread.x; let s = 0; {body} return s; }}");
            let kernel = device.kernel(source).output([WIDTH]).build().unwrap();
            return refused(kernel.run((&elements(),)), ErrorKind::Limit, "3000 reads of arrays");
        }
        check(device, &body, |a, x| a[x..][..3000].iter().fold((0f32, 0.0), |(s, t), it| (s.max(t) - it, s + 9.0)).0);
    }

    fn they_are_no_loop_to_the_loop_limit(device) {
        let terms = written(600, |i| format!("+ a[k + {i}]"));
        let source = format!("a => {{
            let s = 0;
            for (let k = 0; k < this.thread.x; k++) s += 0 {terms};
            return s;
        }}");
        let kernel = device.kernel(source).output([WIDTH]).loop_limit(WIDTH as u32).build().unwrap();
        let a = elements();
        let expected = Vec::from_iter((0..WIDTH).map(|x| sum(x, |k| sum(600, |i| a[k + i]))));
        assert_eq!(kernel.run((&a,)).unwrap().to_vec().unwrap(), expected);
    }
}
