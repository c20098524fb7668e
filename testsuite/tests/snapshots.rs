//! The IR, the shader and the error messages of a few short kernels, to be read in review.

use percell::{Argument, Device, Kernel};

fn each_kernel(backend: &str, check: impl Fn(&str, Kernel, Vec<Argument<'_>>)) {
    let device = Device::open(backend).unwrap();
    for name in ["scale", "dot", "search", "hash", "halve"] {
        let path = format!("{}/tests/kernels/{name}.js", env!("CARGO_MANIFEST_DIR"));
        let kernel = device.kernel(std::fs::read_to_string(path).unwrap()).output([64, 64]);
        let kernel = kernel.build().unwrap();
        let arguments = kernel.parameters().map(|_| Argument::unknown()).collect();
        check(name, kernel, arguments);
    }
}

#[test]
fn ir() {
    each_kernel("cpu", |name, kernel, arguments| {
        insta::assert_snapshot!(format!("{name}.ir"), kernel.ir(arguments).unwrap());
    });
}

#[test]
fn glsl() {
    each_kernel("gles3", |name, kernel, arguments| {
        insta::assert_snapshot!(format!("{name}.glsl"), kernel.code(arguments).unwrap().unwrap());
    });
}

#[test]
fn errors() {
    let device = Device::open("cpu").unwrap();
    let bodies = [
        "return (a[0] + ;",
        "return a[0] * gain;",
        "return Math.sine(a[0]);",
        "return this.constants.size;",
        "return 'one';",
        "a[0] = 1;",
        "return a[0][1];",
        "const f = n => n ? f(n - 1) : 1;\n  return f(a[0]);",
        "if (a[0]) return [1, 2];\n  return 1;",
        "const größe = 1; größe++;",
        "while (a[0] > 0);",
    ];
    let error = |body: &str| {
        let kernel =
            device.kernel(format!("function (a) {{\n  {body}\n}}")).output([1]).loop_limit(1000);
        let error = kernel.build().and_then(|it| it.run((&[1.0],))).unwrap_err();
        format!("{:?}\n{error}\n", error.kind())
    };
    insta::assert_snapshot!(bodies.map(error).join("\n"));
}
