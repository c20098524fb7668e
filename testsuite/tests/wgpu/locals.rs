//! Local arrays that are too long for a driver's own memory.

use crate::*;

#[test]
fn the_longest_array_is_each_cells_own_in_every_dispatch() {
    let source = "function () {
      const x = this.thread.x, a = new Int32Array(65536).fill(-x);
      for (let i = 0; i <= x % 50; i++) a[65535 - i * 1300] = i + x;
      return [a[65535 - (x % 50) * 1300], a[x], a[65535], a[65536 + x]];
    }";
    let got = values(&plain(), &[300], source, ()).unwrap();
    assert_cells(&got, 1200, |at| {
        let x = at as i32 / 4;
        [x % 50 + x, -x, x, 0][at % 4] as f32
    });
}

#[test]
fn long_and_short_arrays_of_every_type_are_kept_apart_on_any_grid() {
    let source = "function (n) {
      const id = (this.thread.z * this.output.y + this.thread.y) * this.output.x + this.thread.x;
      const short = new Float32Array(5), floats = new Float32Array(301);
      const words = new Uint32Array(129).fill(0x80000000);
      for (let i = 0; i < n; i++) {
        short[i % 5] += 1;
        floats[(id + i) % 303 - 1] += 0.5;
        words[(id + 2 * i) % 129] += id;
      }
      return [short[id % 5], floats[id % 301], words[(id + 2) % 129] & 0xfffff, words[(id + 1) % 129]];
    }";
    let device = plain();
    for size in [[33, 9, 3], [200, 130, 1]] {
        let got = values(&device, &size, source, (7,)).unwrap();
        assert_cells(&got, 4 * size.iter().product::<usize>(), |at| {
            let id = at / 4;
            let hits = (0..7).filter(|i| (id + i) % 303 == id % 301 + 1).count();
            let short = if id % 5 < 2 { 2.0 } else { 1.0 };
            [short, 0.5 * hits as f32, id as f32, 2f32.powi(31)][at % 4]
        });
    }
}

#[test]
fn a_kernel_that_would_take_minutes_to_compile_is_refused() {
    let source = |array: &str| {
        format!(
            "function () {{ const x = this.thread.x, a = {array}; a[x] += 1; return a[2 * x]; }}"
        )
    };
    let looped = source("Array.from({ length: 5000 }, (_, i) => i * x)");
    assert_eq!(values(&plain(), &[4], &looped, ()).unwrap(), [1.0, 2.0, 8.0, 18.0]);
    let elements: Vec<_> = (0..5000).map(|it| format!("{it} * x")).collect();
    let written_out = source(&format!("[{}]", elements.join(", ")));
    refused(values(&plain(), &[4], &written_out, ()), ErrorKind::Limit, "in a loop");
}

#[test]
fn new_arrays_count_towards_that_but_a_loop_over_one_is_not_unrolled() {
    let source = |calls: &str| {
        let helper =
            "const f = i => { const t = new Float32Array(100); t[x + i] = i; return t[2 * x]; };";
        format!("function () {{ const x = this.thread.x; {helper} let s = 0; {calls} return s; }}")
    };
    let looped = source("for (let i = 0; i < 16; i++) s += f(i);");
    assert_eq!(values(&plain(), &[4], &looped, ()).unwrap(), [0.0, 1.0, 2.0, 3.0]);
    let written_out = source(&"s += f(x + s);".repeat(16));
    refused(values(&plain(), &[4], &written_out, ()), ErrorKind::Limit, "reuse one array");
}
