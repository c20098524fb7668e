//! A whole backend, written against `percell-core` alone: it walks the IR, one cell at a time.
//!
//! It needs no JavaScript and no math library. Core has rewritten all that as a few operations.

use percell_core::Result;
use percell_core::backend::{Backend, Data, DeviceKind, Launch, Program, Report, Storage};
use percell_core::ir::*;

#[derive(Debug)]
pub(crate) struct Tiny(Report);

impl Default for Tiny {
    fn default() -> Self {
        Self(Report::new("tiny", "one thread", DeviceKind::Cpu))
    }
}

impl Backend for Tiny {
    fn report(&self) -> &Report {
        &self.0
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        Ok(Box::new(Walker(module)))
    }
}

struct Walker(Module);

impl Program for Walker {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        let module = &self.0;
        let mut outputs = vec![Vec::new(); module.outputs().len()];
        for index in 0..launch.cells() {
            launch.proceed()?;
            let mut yields = Cell::new(module, launch, index).block(module.body())?.into_iter();
            for (numbers, output) in outputs.iter_mut().zip(module.outputs()) {
                numbers
                    .extend(yields.by_ref().take(output.components()).map(|it| it.to_f64() as f32));
            }
            launch.advance(1);
        }
        let store = |(numbers, output): (Vec<f32>, _)| match output {
            &Output::Pixel => Storage::Bytes(numbers.iter().map(|&it| it as u8).collect()),
            _ => Storage::Floats(numbers),
        };
        Ok(outputs.into_iter().zip(module.outputs()).map(store).collect())
    }
}

struct Cell<'a> {
    module: &'a Module,
    launch: &'a Launch<'a>,
    place: [u32; 3],
    values: Vec<Scalar>,
    locals: Vec<Vec<Scalar>>,
}

impl<'a> Cell<'a> {
    fn new(module: &'a Module, launch: &'a Launch<'a>, index: usize) -> Self {
        let place = launch.cell(index);
        let given = |quantity| launch.quantity(quantity, place);
        let initial = |value| match *module.definition(value) {
            Definition::Ambient(Ambient::Constant(scalar)) => scalar,
            Definition::Ambient(Ambient::Cell(axis)) => given(Quantity::Cell(axis)),
            Definition::Ambient(Ambient::Size(axis)) => given(Quantity::Size(axis)),
            Definition::Ambient(Ambient::Uniform(index)) => given(Quantity::Uniform(index)),
            Definition::Ambient(Ambient::Length(of, axis)) => given(Quantity::Length(of, axis)),
            _ => Scalar::of(module.ty(value), 0.0),
        };
        let values = module.values().map(initial).collect();
        let zeros = |local: &Local| vec![Scalar::of(local.ty, 0.0); local.length as usize];
        Self { module, launch, place, values, locals: module.locals().iter().map(zeros).collect() }
    }

    fn get(&self, value: Value) -> Scalar {
        self.values[value.index()]
    }

    fn holds(&self, condition: Value) -> bool {
        self.get(condition) == Scalar::Bool(true)
    }

    fn gather(&self, carried: &[Carried], pick: fn(&Carried) -> Value) -> Vec<Scalar> {
        carried.iter().map(|it| self.get(pick(it))).collect()
    }

    /// Runs a loop's body from a state, and gives what it yields and the next state.
    fn iterate(
        &mut self,
        body: &Block,
        carried: &[Carried],
        state: &mut Vec<Scalar>,
    ) -> Result<Vec<Scalar>> {
        carried.iter().zip(&*state).for_each(|(it, &now)| self.values[it.current.index()] = now);
        self.block(body).inspect(|_| *state = self.gather(carried, |it| it.next))
    }

    /// Runs a block, and gives what it yields.
    fn block(&mut self, block: &Block) -> Result<Vec<Scalar>> {
        for Instruction { statement, span } in &block.instructions {
            let results = match statement {
                &Statement::Compute(value) => {
                    let zero = Scalar::of(self.module.ty(value), 0.0);
                    self.values[value.index()] = self.compute(value).unwrap_or(zero);
                    continue;
                }
                &Statement::Store { local, index, value } => {
                    let length = self.locals[local.index()].len();
                    if let Some(at) = eval::position(self.get(index), length) {
                        self.locals[local.index()][at] = self.get(value);
                    }
                    continue;
                }
                Statement::Fill { local, value } => {
                    self.locals[local.index()].fill(self.values[value.index()]);
                    continue;
                }
                Statement::Fail { condition, fault } if self.holds(*condition) => {
                    return Err(fault.error(*span, Some(self.place)));
                }
                Statement::Fail { .. } => continue,
                Statement::If(it) if self.holds(it.condition) => self.block(&it.then)?,
                Statement::If(it) => self.block(&it.otherwise)?,
                Statement::Loop(it) => {
                    let mut state = self.gather(&it.carried, |it| it.initial);
                    loop {
                        let yields = self.iterate(&it.body, &it.carried, &mut state)?;
                        if !self.holds(it.repeat) {
                            break yields;
                        }
                    }
                }
                Statement::For(it) => {
                    let mut state = self.gather(&it.carried, |it| it.initial);
                    for index in 0..self.get(it.count).to_f64() as i32 {
                        self.values[it.index.index()] = index.into();
                        self.iterate(&it.body, &it.carried, &mut state)?;
                    }
                    state
                }
                _ => unasked(),
            };
            for (value, result) in statement.results().iter().zip(results) {
                self.values[value.index()] = result;
            }
        }
        Ok(block.yields.iter().map(|&it| self.get(it)).collect())
    }

    /// Nothing, if it reads outside an array.
    fn compute(&self, value: Value) -> Option<Scalar> {
        let element = |of: &[Scalar], index| Some(of[eval::position(self.get(index), of.len())?]);
        Some(match *self.module.op(value)? {
            Op::Unary(op, a) => eval::unary(op, self.get(a)),
            Op::Binary(op, a, b) => eval::binary(op, self.get(a), self.get(b)),
            Op::Compare(op, a, b) => eval::compare(op, self.get(a), self.get(b)).into(),
            Op::Select(test, a, b) => self.get(if self.holds(test) { a } else { b }),
            Op::Convert(to, a) => eval::convert(to, self.get(a)),
            Op::Bitcast(to, a) => eval::bitcast(to, self.get(a)),
            Op::LoadTable(table, index) => element(&self.module[table].elements, index)?,
            Op::LoadLocal(local, index) => element(&self.locals[local.index()], index)?,
            Op::Load(input, ref indices) => {
                let array = self.launch.inputs[input.index()];
                let Data::Host(elements) = array.data else { unreachable!("it owns no buffer") };
                let mut offset = 0;
                for (&index, &length) in indices.iter().zip(array.shape.iter()) {
                    offset = offset * length + eval::position(self.get(index), length)?;
                }
                elements.load(offset)?
            }
            _ => unasked(),
        })
    }
}

fn main() {
    let device = percell::Device::with_backend(Tiny::default());
    percell_testsuite::conform(&device);
    println!("`tiny` passes all {} conformance cases.", percell_testsuite::cases().len());
}
