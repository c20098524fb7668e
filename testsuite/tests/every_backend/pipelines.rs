//! Recorded chains of calls.

use percell::{Device, ErrorKind, Kernel, Reduction};

use crate::refused;

fn elementwise(device: &Device, parameters: &str, cell: &str) -> Kernel {
    let source = format!("function ({parameters}) {{ const x = this.thread.x; return {cell}; }}");
    device.kernel(source).build().unwrap()
}

on_every_backend! {
    fn nested_loops_carry_state_and_a_pipeline_runs_again(device) {
        let add = elementwise(device, "a, b", "a[x] + b[x]");
        let offset = elementwise(device, "a, i, k", "a[x] + i * k");
        let mut plan = device.pipeline();
        let (a, b, ten) = (plan.parameter(), plan.parameter(), plan.value(10));
        let ends = plan.repeat(3, [a, b], |plan, state| {
            let [a, b] = plan.repeat(4, state, |plan, [a, b]| [b, plan.call(&add, [a, b])]);
            let round = plan.iteration();
            [plan.call(&offset, [a, round, ten]), b]
        });
        let pipeline = plan.build([ends[0], ends[1], a]).unwrap();

        for start in [[0, 1], [5, -2]] {
            let results = pipeline.run((&[start[0]], &[start[1]])).unwrap();
            let [mut a, mut b] = start;
            for round in 0..3 {
                (0..4).for_each(|_| (a, b) = (b, a + b));
                a += round * 10;
            }
            let results: Vec<_> = results.iter().map(|it| it.to_vec().unwrap()[0]).collect();
            assert_eq!(results, [a, b, start[0]].map(|it| it as f32));
        }
    }

    fn a_solver_stops_on_its_residual(device) {
        let source = "const change = (a, b) => Math.abs(a - b);
            function relax(u) {
                const x = this.thread.x;
                const next = x === 0 || x === u.length - 1 ? u[x] : (u[x - 1] + u[x + 1]) / 2;
                change(next, u[x]);
                return next;
            }";
        let relax = device.kernel(source).map("change").build().unwrap();
        let mut plan = device.pipeline();
        let (start, mut seen) = (plan.parameter(), Vec::new());
        let [u] = plan.repeat(10_000, [start], |plan, [u]| {
            let outputs = plan.call_map(&relax, [u]);
            let residual = plan.reduce(outputs[1], Reduction::Max);
            plan.stop_if(residual, |it| it < 0.01);
            seen = vec![residual, plan.iteration()];
            [outputs[0]]
        });
        let solve = plan.build([u, seen[0], seen[1]]).unwrap();

        let start = [0.0f32, 0.0, 0.0, 0.0, 0.0, 8.0];
        let (mut u, mut residual, mut last) = (start, 1.0, -1.0);
        while residual >= 0.01 {
            let next = std::array::from_fn(|x| if x % 5 == 0 { u[x] } else { (u[x - 1] + u[x + 1]) / 2.0 });
            residual = u.iter().zip(&next).map(|(a, b): (_, &f32)| (a - b).abs()).fold(0.0, f32::max);
            (u, last) = (next, last + 1.0);
        }
        for results in [solve.run((&start,)), solve.start((&start,)).wait()] {
            let results: Vec<_> = results.unwrap().iter().map(|it| it.to_vec().unwrap()).collect();
            assert_eq!(results, [u.to_vec(), vec![residual], vec![last]]);
        }
    }

    fn a_reduced_value_feeds_the_next_kernel(device) {
        let share = device.kernel("function (a, sums) { const { x, y } = this.thread; return a[y][x] / sums[y]; }");
        let mut plan = device.pipeline();
        let rows = plan.value(&[[1, 3], [6, 2]]);
        let sums = plan.reduce_rows(rows, Reduction::Sum);
        let shares = plan.call(&share.build().unwrap(), [rows, sums]);
        let [same] = plan.repeat(0, [shares], |_, _| [sums]);
        let results = plan.build([same]).unwrap().run(()).unwrap();
        assert_eq!(results[0].to_vec().unwrap(), [0.25, 0.75, 0.75, 0.25]);
    }

    fn a_fault_in_an_early_step_fails_the_results(device) {
        let spin = device.kernel("a => { let n = a[0]; while (n > 0) n++; return n; }").name("spin.js");
        let (spin, copy) = (spin.loop_limit(50).build().unwrap(), elementwise(device, "a", "a[x]"));
        let mut plan = device.pipeline();
        let start = plan.parameter();
        let spun = plan.call(&spin, [start]);
        let end = plan.repeat(50, [spun], |plan, [a]| [plan.call(&copy, [a])]);
        let result = plan.build(end).unwrap().run((&[1.0],)).and_then(|it| it[0].to_vec());
        refused(result, ErrorKind::LoopLimit, "spin.js:1");
    }

    fn mistakes_in_a_recording_are_named(device) {
        let copy = elementwise(device, "a", "a[x]");
        let record = |steps: &dyn Fn(&mut percell::pipeline::Plan, percell::pipeline::Handle)| {
            let mut plan = device.pipeline();
            let a = plan.parameter();
            steps(&mut plan, a);
            plan.build([a])
        };
        let mistake = |result, words| refused(result, ErrorKind::Argument, words);
        mistake(record(&|plan, a| _ = plan.call(&copy, [a, a])), "too many arguments");
        mistake(record(&|plan, a| plan.stop_if(a, |_| true)), "outside any `repeat`");
        mistake(record(&|plan, a| _ = plan.repeat(1, vec![a], |_, _| vec![a, a])), "takes 1 values and gives 2");
        mistake(record(&|plan, _| _ = plan.call(&copy, [device.pipeline().parameter()])), "another pipeline");

        let tests_array = record(&|plan, a| _ = plan.repeat(1, [], |plan, none| { plan.stop_if(a, |_| true); none })).unwrap();
        refused(tests_array.run((&[1, 2],)), ErrorKind::Argument, "reduce the array first");
        refused(tests_array.run(()), ErrorKind::Argument, "takes 1 arguments");
    }
}
