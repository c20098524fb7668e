//! The loop limit.

use percell::{Device, DeviceKind, ErrorKind, Result};

fn limited(device: &Device, body: &str, n: i32, optimize: bool) -> Result<Vec<f32>> {
    let kernel = device.kernel(format!("function (n) {{\n let s = 0;\n {body}\n return s;\n}}"));
    kernel.output([5]).loop_limit(100).optimize(optimize).build()?.run((n,))?.to_vec()
}

on_every_backend! {
    fn forty_loops_in_a_row(device) {
        let each = |k| format!("for (let i = 0; i < (x + {k}) % 5; i++) s += a[i]; while (s > 50) s -= {k} + 7;");
        let loops: String = (0..20).map(each).collect();
        let source = format!("a => {{ const x = this.thread.x; let s = 0; {loops} return s; }}");
        let a = [9, 20, 31, 4];
        let step = |x: usize, s: i32, k: usize| {
            let mut s = s + a[..(x + k) % 5].iter().sum::<i32>();
            while s > 50 {
                s -= k as i32 + 7;
            }
            s
        };
        let expected = [0, 1, 2, 3, 4].map(|x| (0..20).fold(0, |s, k| step(x, s, k)) as f32);
        assert_eq!(crate::run(device, &source, 5, (&a,)), expected);
    }

    fn a_short_loop_may_hash_a_great_deal(device) {
        let round = "h = Math.imul(h ^ (h >>> 15), 0x2c1b3c6d) + i | 0;".repeat(12);
        let source = format!("() => {{ let h = this.thread.x; for (let i = 0; i < 16; i++) {{ {round} }} return h >>> 8; }}");
        let round = |h: u32, step: u32| (h ^ (h >> 15)).wrapping_mul(0x2c1b_3c6d).wrapping_add(step / 12);
        let expected = [0, 1, 2].map(|x| ((0..16 * 12).fold(x, round) >> 8) as f32);
        assert_eq!(crate::run(device, &source, 3, ()), expected);
    }

    fn a_software_driver_is_spared_loops_thirty_deep(device) {
        let head = |k| format!("for (let i = 0; i < a[{k}]; i++) ");
        let heads: String = (0..30).map(head).collect();
        let source = format!("a => {{ let s = 0; {heads} s++; return s; }}");
        let counts = Vec::from_iter((0..30).map(|k| if k % 10 == 0 { 3 } else { 1 }));
        let result = device.kernel(source).output([1]).build().unwrap().run((&counts,));
        if device.report().kind == DeviceKind::SoftwareGpu {
            return crate::refused(result, ErrorKind::Limit, "30 loops inside one another");
        }
        assert_eq!(result.unwrap().to_vec().unwrap(), [27.0]);
    }

    fn a_fault_in_a_region_names_its_cell_in_the_whole_output(device) {
        let source = "function () { while (this.thread.x == 6 && this.thread.y == 3); return 0; }";
        let kernel = device.kernel(source).output([8, 8]).loop_limit(100).build().unwrap();
        let error = kernel.region([5, 2], [2, 4]).run(()).and_then(|it| it.to_vec()).unwrap_err();
        assert!(error.message().starts_with("cell (6, 3, 0) "), "{error}");
    }

    fn the_limit_is_exact_and_names_the_loop(device) {
        let loops = [
            "for (let i = 0; i < n; i++) s++;",
            "while (s * s < n * n) s++;",
            "for (let i = 0; i < 1e9; i++) { if (i === n) break; s++; }",
            "for (let i = 0; i < 10; i++) for (let j = 0; j < 9; j++) s++; for (s += 10; s < n; s++);",
        ];
        for (body, optimize) in loops.into_iter().flat_map(|it| [(it, true), (it, false)]) {
            assert_eq!(limited(device, body, 100, optimize).unwrap(), [100.0; 5], "{body}");
            let error = limited(device, body, 101, optimize).unwrap_err();
            assert_eq!((error.kind(), error.location().map(|it| it.line)), (ErrorKind::LoopLimit, Some(3)));
        }
    }

    fn a_runaway_loop_fails_even_if_nothing_needs_it(device) {
        for body in [
            "for (let i = 0; i < 3; i++) for (let j = 0; j < 3; i++) s++;",
            "for (let i = 0; ; i++);",
            "while (true) if (++s < 0) return 4;",
            "for (let i = 0; i < 20; i++) for (let j = 0; j < 20; j++);",
        ] {
            assert_eq!(limited(device, body, 0, true).unwrap_err().kind(), ErrorKind::LoopLimit, "{body}");
        }
    }

    fn one_runaway_cell_fails_the_run(device) {
        let error = limited(device, "while (this.thread.x === 3);", 0, true).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::LoopLimit);
    }

    fn a_fault_fails_what_is_computed_from_it_and_keeps_its_place(device) {
        let endless = device.kernel("function () {\n  for (;;);\n}").name("endless.js").loop_limit(50);
        let copy = device.kernel("function (a) { return a[0]; }").build().unwrap();
        let chain = endless.build().unwrap().run(()).and_then(|it| copy.run((&it,))?.to_vec());
        assert!(chain.unwrap_err().to_string().contains("endless.js:2:3"));
    }
}
