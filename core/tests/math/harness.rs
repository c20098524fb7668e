//! Runs a piece of IR over lists of operands.

use std::sync::LazyLock;

use percell_backend_cpu::Cpu;
use percell_backend_gles::{Gles, Tier};
use percell_core::Builder;
use percell_core::backend::{Array, Backend, Capabilities, Data, Launch, Target};
use percell_core::data::{Element, Elements, Shape};
use percell_core::ir::*;
use percell_core::passes::{Options, prepare};

use crate::careless::Careless;

/// The reference backend and [`gpus`].
pub fn devices() -> Vec<Box<dyn Backend>> {
    models().into_iter().chain(drivers()).collect()
}

/// The careless GPUs and the real driver.
pub fn gpus() -> Vec<Box<dyn Backend>> {
    devices().split_off(1)
}

/// What compiles in no time: the reference backend, and careless GPUs with and without integers.
pub fn models() -> Vec<Box<dyn Backend>> {
    let mut models: Vec<Box<dyn Backend>> = vec![Box::new(Cpu::default())];
    for capabilities in [Capabilities::shader(), Capabilities::floats_only()] {
        models.extend(
            [false, true].map(|fuses| Box::new(Careless::new(capabilities.clone(), fuses)) as _),
        );
    }
    models
}

/// This machine's OpenGL ES driver, with and without integers.
pub fn drivers() -> [Box<dyn Backend>; 2] {
    static OPEN: LazyLock<[Gles; 2]> = LazyLock::new(|| {
        let open = |tier| Gles::open(&percell_backend_gles::Options::default().tier(tier)).unwrap();
        [Tier::Gles3, Tier::Gles2].map(open)
    });
    OPEN.clone().map(|it| Box::new(it) as _)
}

pub fn name(device: &dyn Backend) -> String {
    format!("{} ({})", device.report().backend, device.report().device)
}

/// Prepares `module` for `device`, runs it over a row of cells and returns each output.
pub fn launch(
    device: &dyn Backend,
    module: Module,
    cells: usize,
    uniforms: &[Scalar],
    inputs: &[Elements<'_>],
) -> Vec<Vec<f32>> {
    launch_with(device, Options::default(), module, cells, uniforms, inputs)
}

pub fn launch_with(
    device: &dyn Backend,
    options: Options,
    module: Module,
    cells: usize,
    uniforms: &[Scalar],
    inputs: &[Elements<'_>],
) -> Vec<Vec<f32>> {
    let module = prepare(module, &device.capabilities(), options).unwrap();
    let mut results: Vec<_> =
        module.outputs().iter().map(|it| vec![0.0; cells * it.components()]).collect();
    let array = |&it: &_| Array::new(Shape::new(&[Elements::count(it)]).unwrap(), Data::Host(it));
    let inputs: Vec<_> = inputs.iter().map(array).collect();
    let mut targets: Vec<_> = results.iter_mut().map(|it| Target::new(it)).collect();
    let launch = Launch::new([cells as u32, 1, 1], uniforms, &inputs);
    device.compile(module).unwrap().run_into(&launch, &mut targets).unwrap();
    results
}

/// Declares an input of one dimension, and loads the cell's own element.
pub fn element(b: &mut Builder, element: Element) -> Value {
    let input = b.input(element, 1, MAX_EXACT);
    let cell = b.ambient(Ambient::Cell(Axis::X));
    b.promise(cell, Some(Bounds { min: 0, max: (MAX_EXACT - 1).into() }));
    b.op(Op::Load(input, [cell].into_iter().collect()))
}

/// What `build` makes of each list of floats.
pub fn map<const N: usize>(
    device: &dyn Backend,
    cases: &[[f32; N]],
    build: impl FnOnce(&mut Builder, [Value; N]) -> Value,
) -> Vec<f32> {
    let mut b = Builder::default();
    let operands = [(); N].map(|()| element(&mut b, Element::F32));
    let result = build(&mut b, operands);
    let module = b.finish(vec![Output::floats(1)], vec![result]);
    let columns: [Vec<_>; N] = std::array::from_fn(|i| cases.iter().map(|it| it[i]).collect());
    launch(device, module, cases.len(), &[], &columns.each_ref().map(|it| Elements::F32(it)))
        .remove(0)
}

/// What `build` makes of each list of 32-bit words: an integer or the bits of an `F32`.
pub fn map_words<const N: usize>(
    device: &dyn Backend,
    cases: &[[u32; N]],
    build: impl FnOnce(&mut Builder, [Value; N]) -> Value,
) -> Vec<u32> {
    let mut b = Builder::default();
    let operands = [(); N].map(|()| element(&mut b, Element::U32));
    let result = build(&mut b, operands);
    let halves = halves(&mut b, result);
    let module = b.finish(vec![Output::floats(2)], halves.to_vec());
    let columns: [Vec<_>; N] = std::array::from_fn(|i| cases.iter().map(|it| it[i]).collect());
    let inputs = columns.each_ref().map(|it| Elements::U32(it));
    let results = launch(device, module, cases.len(), &[], &inputs);
    results[0].chunks(2).map(|it| (it[0] as u32) << 16 | it[1] as u32).collect()
}

/// The high and low 16 bits of a value, as floats that an output can hold.
pub fn halves(b: &mut Builder, value: Value) -> [Value; 2] {
    let bits = b.bitcast(Type::U32, value);
    [b.shr(bits, 16u32), b.and(bits, 0xffffu32)].map(|half| b.convert(Type::F32, half))
}

/// How many instructions a module has once it is prepared.
pub fn prepared_size(b: Builder, result: Value, capabilities: &Capabilities) -> usize {
    let module = b.finish(vec![Output::floats(1)], vec![result]);
    prepare(module, capabilities, Options::default()).unwrap().body().size()
}

/// Whether two floats are the same, with every NaN alike.
pub fn same(a: f32, b: f32) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// Checks that `build` gives what `expected` does for each case, bit for bit. A device that flushes
/// denormals is spared the cases that have one.
#[track_caller]
pub fn assert_exact<const N: usize>(
    device: &dyn Backend,
    cases: &[[f32; N]],
    build: impl FnOnce(&mut Builder, [Value; N]) -> Value,
    expected: impl Fn([f32; N]) -> f32,
) {
    let flushes = !device.capabilities().strict_floats;
    for (&case, got) in cases.iter().zip(map(device, cases, build)) {
        let expected = expected(case);
        let spared = flushes && case.iter().chain([&expected]).any(|it| it.is_subnormal());
        assert!(
            spared || same(got, expected),
            "{}: {case:?} gave {got:?}, not {expected:?}",
            name(device)
        );
    }
}

/// Floats at which functions change their ways, with both signs.
pub fn landmarks() -> Vec<f32> {
    let magnitudes = [
        0.0,
        1e-45,
        1e-40,
        f32::MIN_POSITIVE,
        1e-30,
        1e-10,
        0.1,
        0.25,
        0.49999997,
        0.5,
        0.625,
        0.99999994,
        1.0,
        1.0000001,
        1.5,
        2.0,
        2.5,
        3.0,
        4.0,
        7.0,
        15.0,
        16.0,
        17.0,
        87.0,
        88.7,
        89.4,
        100.0,
        104.0,
        127.0,
        128.0,
        149.0,
        2048.0,
        32768.0,
        8388607.5,
        8388609.0,
        16777216.0,
        2147483520.0,
        2147483648.0,
        4294967296.0,
        1e19,
        1e30,
        8e37,
        f32::MAX,
        f32::INFINITY,
    ];
    magnitudes.into_iter().flat_map(|it| [it, -it]).chain([f32::NAN]).collect()
}

pub fn pairs<T: Copy>(items: &[T]) -> Vec<[T; 2]> {
    items.iter().flat_map(|&a| items.iter().map(move |&b| [a, b])).collect()
}

/// A repeatable source of test operands (SplitMix64).
pub struct Dice(pub u64);

impl Dice {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.bits() % limit
    }

    /// A number of up to `bits` bits, with every length as likely as another.
    pub fn up_to_bits(&mut self, bits: u64) -> u64 {
        self.bits() >> (63 - self.below(bits))
    }

    pub fn between(&mut self, low: f64, high: f64) -> f32 {
        (low + (high - low) * (self.bits() as f64 / u64::MAX as f64)) as f32
    }

    pub fn any_float(&mut self) -> f32 {
        f32::from_bits(self.bits() as u32)
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u64) as usize]
    }

    pub fn list<T>(&mut self, count: usize, mut item: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| item(self)).collect()
    }
}
