//! Many threads on one device and one kernel.

use std::sync::Barrier;

use percell::{Argument, ErrorKind, Reduction};

const THREADS: usize = 8;
const CALLS: usize = 24;

/// Calls `work(thread, call)` from threads that start together, so that they race to compile too.
fn race(work: impl Fn(usize, usize) + Sync) {
    let start = Barrier::new(THREADS);
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            let (start, work) = (&start, &work);
            scope.spawn(move || {
                start.wait();
                (0..CALLS).for_each(|call| work(thread, call));
            });
        }
    });
}

const SMEAR: &str = "function (a, reach) {
    let sum = 0;
    for (let i = 0; i <= reach; i++) sum += a[this.thread.x + i];
    return sum;
}";

fn smeared(a: &[f32], reach: usize) -> Vec<f32> {
    (0..a.len()).map(|x| a[x..].iter().take(reach + 1).sum()).collect()
}

on_every_backend! {
    fn each_gets_its_own_answer_whatever_its_types_and_sizes(device) {
        let kernel = device.kernel(SMEAR).build().unwrap();
        race(|thread, call| {
            let (length, reach) = ([5, 300, 20_000][(thread + call) % 3] + thread, 1 + call % 3);
            let bytes: Vec<u8> = (0..length).map(|it| (it * 7 + thread * 31 + call) as u8).collect();
            let floats: Vec<f32> = bytes.iter().map(|&it| it.into()).collect();
            let array: Argument = if thread % 2 == 0 { (&bytes).into() } else { (&floats).into() };
            let mut got = vec![0.0; length];
            match call % 4 {
                0 => kernel.run_into((array, reach), &mut got).unwrap(),
                1 => got = kernel.start((array, reach)).wait().unwrap().into_vec().unwrap(),
                _ => kernel.run((array, reach)).unwrap().read_into(&mut got).unwrap(),
            }
            assert!(got == smeared(&floats, reach), "thread {thread}, call {call}");
        });
    }

    fn they_share_a_buffer_and_a_pipeline(device) {
        let values: Vec<f32> = (0..3000).map(|it| (it % 13) as f32).collect();
        let shared = device.upload(&values).unwrap();
        let kernel = device.kernel(SMEAR).build().unwrap();
        let mut plan = device.pipeline();
        let [array, reach] = [plan.parameter(), plan.parameter()];
        let once = plan.call(&kernel, [array, reach]);
        let twice = plan.call(&kernel, [once, reach]);
        let pipeline = plan.build([twice]).unwrap();
        race(|thread, call| {
            let reach = 1 + (thread + call) % 3;
            let expected = smeared(&smeared(&values, reach), reach);
            let result = pipeline.run((&shared, reach)).unwrap().remove(0);
            assert_eq!(result.reduce(Reduction::Sum).unwrap(), f64::from(expected.iter().sum::<f32>()));
            assert!(result.to_vec().unwrap() == expected, "thread {thread}, call {call}");
        });
        assert!(shared.to_vec().unwrap() == values);
    }

    fn a_failure_belongs_to_the_call_that_caused_it(device) {
        let kernel = device.kernel(SMEAR).loop_limit(100).build().unwrap();
        let values = [1.0; 64];
        race(|thread, call| {
            let reach = if (thread + call) % 3 == 0 { 200 } else { 70 };
            let outcome = kernel.run((&values, reach)).and_then(|it| it.to_vec());
            let expected = if reach > 100 { Err(ErrorKind::LoopLimit) } else { Ok(smeared(&values, reach)) };
            assert_eq!(outcome.map_err(|it| it.kind()), expected);
        });
    }

    fn no_two_calls_draw_the_same_random_numbers(device) {
        let build = || device.kernel("() => Math.random()").output([4]).seed(7).build().unwrap();
        let draw = |kernel: &percell::Kernel| kernel.run(()).unwrap().to_vec().unwrap();
        let (alone, shared, drawn) = (build(), build(), std::sync::Mutex::new(Vec::new()));
        race(|_, _| {
            let values = draw(&shared);
            drawn.lock().unwrap().push(values);
        });
        let mut both = [drawn.into_inner().unwrap(), (0..THREADS * CALLS).map(|_| draw(&alone)).collect()];
        both.iter_mut().for_each(|it| it.sort_by(|a, b| a.partial_cmp(b).unwrap()));
        assert_eq!(both[0], both[1]);
    }
}
