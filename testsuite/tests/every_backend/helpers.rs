//! Functions that a device or a kernel shares.

use percell::ErrorKind;

use crate::{refused, run};

on_every_backend! {
    fn helpers_call_each_other_and_see_this(device) {
        device.add_function("function norm(a, b) { return Math.sqrt(square(a) + square(b)); }").unwrap();
        device.add_function("const square = x => x * x;").unwrap();
        device.add_function("here() { return this.thread.x + 1; }").unwrap();
        assert_eq!(run(device, "() => norm(3 * here(), (0, m.here)() * 4)", 2, ()), [5.0, 10.0]);
    }

    fn the_nearest_declaration_counts(device) {
        device.add_function("function f() { return 1; } function clamp() { return 10; }").unwrap();
        let early = device.kernel("() => f() + clamp(0, 0, 0)").build().unwrap();
        device.add_function("function f() { return 2; }").unwrap();
        let value = |kernel: percell::KernelBuilder| kernel.build().unwrap().run(()).unwrap().to_vec().unwrap();
        assert_eq!(early.run(()).unwrap().to_vec().unwrap(), [11.0]);
        assert_eq!(value(device.kernel("() => f() + clamp()")), [12.0]);
        assert_eq!(value(device.kernel("() => f()").function("function f() { return 3; }")), [3.0]);
        assert_eq!(value(device.kernel("const f = () => 4; export default () => f()")), [4.0]);
    }

    fn each_helper_keeps_its_own_top_level(device) {
        device.add_function("const K = 2; let calls = 0; function double(x) { calls++; return K * x; }").unwrap();
        device.add_function("const K = 3; function triple(x) { return K * x; }").unwrap();
        let source = "function () { return double(double(triple(this.thread.x))) + calls * 100; }";
        assert_eq!(run(device, source, 2, ()), [200.0, 212.0]);
    }

    fn a_helper_at_fault_is_named_only_if_it_is_used(device) {
        device.add_function("function broken() {\n  return missing;\n}").unwrap();
        assert_eq!(run(device, "() => 1", 1, ()), [1.0]);
        refused(device.kernel("() => broken()").build(), ErrorKind::Kernel, "helper.js:2:10");
        refused(device.add_function("function (x) { return x; }"), ErrorKind::Kernel, "needs a name");
        refused(device.add_function("function f( {"), ErrorKind::Syntax, "helper.js");

        let endless = device.kernel("n => spin(n)").loop_limit(100);
        let endless = endless.function("function spin(n) {\n  while (n > 0) n++;\n  return n;\n}");
        let result = endless.build().unwrap().run((1,)).and_then(|it| it.to_vec());
        refused(result, ErrorKind::LoopLimit, "helper.js:2:3");
    }
}
