//! Several outputs from one pass.

use percell::{ErrorKind, Outputs};

use crate::refused;

fn mapped(outputs: &Outputs, name: &str) -> Vec<f32> {
    outputs.get(name).unwrap().to_vec().unwrap()
}

on_every_backend! {
    fn each_mapped_function_gives_an_output(device) {
        let source = "function polar(x, y) { return [x * x + y * y, x - y]; }
            function kernel(a, b) { const i = this.thread.x; return add(...polar(a[i], b[i])) * 2; }";
        let kernel = device.kernel(source).function("const add = (a, b) => a + b;");
        let kernel = kernel.map("add").map("polar").build().unwrap();
        let outputs = kernel.run_map((&[1, 3], &[2, 1])).unwrap();
        assert_eq!(outputs.result().to_vec().unwrap(), [8.0, 24.0]);
        assert_eq!(mapped(&outputs, "add"), [4.0, 12.0]);
        assert_eq!(mapped(&outputs, "polar"), [5.0, -1.0, 10.0, 2.0]);
        assert_eq!(outputs.get("polar").unwrap().shape(), [2, 2]);
        assert_eq!(outputs.mapped().map(|it| it.0).collect::<Vec<_>>(), ["add", "polar"]);

        let mut alone = [0.0; 2];
        kernel.run_into((outputs.get("add").unwrap(), &[0, 0]), &mut alone).unwrap();
        assert_eq!(alone, [40.0, 312.0]);
    }

    fn the_last_call_counts_and_none_leaves_zero(device) {
        let source = "function keep(v) { if (v !== 13) return v; }
            function never() { return 1; }
            function kernel() { for (let i = 0; i < this.thread.x; i++) keep(10 + i); return 7; }";
        let kernel = device.kernel(source).map("keep").map("never").output([6]).build().unwrap();
        let outputs = kernel.run_map(()).unwrap();
        assert_eq!(mapped(&outputs, "keep"), [0.0, 10.0, 11.0, 12.0, 0.0, 14.0]);
        assert_eq!(mapped(&outputs, "never"), [0.0; 6]);
    }

    fn there_can_be_more_outputs_than_a_gpu_draws_at_once(device) {
        let names: Vec<_> = (0..12).map(|it| format!("f{it}")).collect();
        let calls: Vec<_> = names.iter().map(|it| format!("{it}(this.thread.x)")).collect();
        let mut kernel = device.kernel(format!("function () {{ {}; this.color(1, 0, 0); }}", calls.join("; ")));
        for (number, name) in names.iter().enumerate() {
            kernel = kernel.function(format!("const {name} = x => x + {number};")).map(name);
        }
        let outputs = kernel.output([2, 1]).build().unwrap().start_map(()).wait().unwrap();
        assert_eq!(outputs.result().to_pixels().unwrap(), [255, 0, 0, 255, 255, 0, 0, 255]);
        for (number, name) in names.iter().enumerate() {
            assert_eq!(mapped(&outputs, name), [number as f32, number as f32 + 1.0]);
        }
    }

    fn what_cannot_be_an_output_is_refused(device) {
        refused(device.kernel("() => 1").map("f").build(), ErrorKind::Kernel, "no function `f`");
        let run = |source| device.kernel(source).map("f").build().unwrap().run_map(());
        refused(run("function f() { return 1; }"), ErrorKind::Kernel, "`f` is the kernel");
        refused(run("const f = 1; () => f"), ErrorKind::Kernel, "`f` is mapped, but");
        refused(run("const f = x => x; () => f(1) + f([1, 2])[0]"), ErrorKind::Kernel, "`f` returns both");
    }
}
