//! Walks the IR for one cell at a time.

use percell_core::Result;
use percell_core::backend::{Data, Launch};
use percell_core::data::Elements;
use percell_core::ir::unasked;
use percell_core::ir::*;
use smallvec::SmallVec;

pub struct Interpreter<'a> {
    module: &'a Module,
    launch: &'a Launch<'a>,
    cell: [u32; 3],
    /// The values that hold a coordinate of the cell, or a part of one.
    coordinates: Vec<(Value, Axis, Option<Part>)>,
    values: Vec<Scalar>,
    locals: Vec<Vec<Scalar>>,
    /// Where carried values wait while they are all replaced at once.
    in_transit: Vec<Scalar>,
}

fn zero(ty: Type) -> Scalar {
    Scalar::from_bits(ty, 0)
}

impl<'a> Interpreter<'a> {
    pub fn new(module: &'a Module, launch: &'a Launch<'a>) -> Self {
        let mut coordinates = Vec::new();
        let initial = |value| match *module.definition(value) {
            Definition::Ambient(Ambient::Constant(scalar) | Ambient::Opaque(scalar)) => scalar,
            Definition::Ambient(Ambient::Uniform(index)) => launch.uniforms[index as usize],
            Definition::Ambient(Ambient::Size(axis)) => (launch.size[axis as usize] as i32).into(),
            Definition::Ambient(Ambient::Length(input, dimension)) => {
                (launch.inputs[input.index()].shape[usize::from(dimension)] as i32).into()
            }
            Definition::Ambient(Ambient::Cell(axis)) => {
                coordinates.push((value, axis, None));
                zero(Type::I32)
            }
            Definition::Ambient(Ambient::Part(part, quantity)) => {
                if let Quantity::Cell(axis) = quantity {
                    coordinates.push((value, axis, Some(part)));
                }
                part.of(launch.quantity(quantity, [0; 3]))
            }
            _ => zero(module.ty(value)),
        };
        let values = module.values().map(initial).collect();
        let locals =
            module.locals().iter().map(|it| vec![zero(it.ty); it.length as usize]).collect();
        Self { module, launch, cell: [0; 3], coordinates, values, locals, in_transit: Vec::new() }
    }

    /// Computes a cell, and returns the components of its outputs.
    pub fn run(&mut self, cell: [u32; 3]) -> Result<impl Iterator<Item = f64>> {
        self.cell = cell;
        for &(value, axis, part) in &self.coordinates {
            let coordinate = Scalar::I32(cell[axis as usize] as i32);
            self.values[value.index()] = part.map_or(coordinate, |part| part.of(coordinate));
        }
        let body = self.module.body();
        self.block(body)?;
        Ok(body.yields.iter().map(|&it| self.get(it).to_f64()))
    }

    fn get(&self, value: Value) -> Scalar {
        self.values[value.index()]
    }

    fn holds(&self, condition: Value) -> bool {
        matches!(self.get(condition), Scalar::Bool(true))
    }

    fn assign(&mut self, to: &[Value], from: impl IntoIterator<Item = Value>) {
        for (to, from) in to.iter().zip(from) {
            self.values[to.index()] = self.get(from);
        }
    }

    fn carry(&mut self, carried: &[Carried], source: impl Fn(&Carried) -> Value) {
        self.in_transit.extend(carried.iter().map(|it| self.values[source(it).index()]));
        for (it, scalar) in carried.iter().zip(self.in_transit.drain(..)) {
            self.values[it.current.index()] = scalar;
        }
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        for Instruction { statement, span } in &block.instructions {
            match statement {
                Statement::Compute(value) => self.values[value.index()] = self.compute(*value),
                Statement::Store { local, index, value } => {
                    let (index, value) = (self.get(*index), self.get(*value));
                    let elements = &mut self.locals[local.index()];
                    if let Some(position) = eval::position(index, elements.len()) {
                        elements[position] = value;
                    }
                }
                Statement::Fill { local, value } => {
                    self.locals[local.index()].fill(self.values[value.index()]);
                }
                Statement::Fail { condition, fault } => {
                    if self.holds(*condition) {
                        let contents: Vec<_> =
                            fault.operands().iter().map(|&it| self.get(it)).collect();
                        return Err(fault.error_with(
                            *span,
                            Some(self.launch.in_whole(self.cell)),
                            &contents,
                        ));
                    }
                }
                Statement::If(it) => {
                    let arm = if self.holds(it.condition) { &it.then } else { &it.otherwise };
                    self.block(arm)?;
                    self.assign(&it.results, arm.yields.iter().copied());
                }
                Statement::Loop(it) => {
                    self.carry(&it.carried, |it| it.initial);
                    self.block(&it.body)?;
                    while self.holds(it.repeat) {
                        self.carry(&it.carried, |it| it.next);
                        self.block(&it.body)?;
                    }
                    self.assign(&it.results, it.body.yields.iter().copied());
                }
                Statement::For(it) => {
                    self.carry(&it.carried, |it| it.initial);
                    let count = self.get(it.count);
                    for index in 0..count.to_f64() as i32 {
                        self.values[it.index.index()] = Scalar::of(count.ty(), index.into());
                        self.block(&it.body)?;
                        self.carry(&it.carried, |it| it.next);
                    }
                    self.assign(&it.results, it.carried.iter().map(|it| it.current));
                }
                _ => unasked(),
            }
        }
        Ok(())
    }

    fn compute(&self, value: Value) -> Scalar {
        let element = |elements: &[Scalar], index| {
            eval::position(self.get(index), elements.len()).map(|position| elements[position])
        };
        let loaded = match *self.module.op(value).expect("the module is valid") {
            Op::Unary(op, a) => return eval::unary(op, self.get(a)),
            Op::Binary(op, a, b) => return eval::binary(op, self.get(a), self.get(b)),
            Op::Compare(op, a, b) => return eval::compare(op, self.get(a), self.get(b)).into(),
            Op::Select(test, a, b) => return self.get(if self.holds(test) { a } else { b }),
            Op::Convert(to, a) => return eval::convert(to, self.get(a)),
            Op::Bitcast(to, a) => return eval::bitcast(to, self.get(a)),
            Op::Load(input, ref indices) => self.load(input, indices, self.module.ty(value)),
            Op::LoadPart(part, input, ref indices) => {
                self.load(input, indices, Type::F32).map(|it| part.of(it))
            }
            Op::LoadTable(table, index) => element(&self.module[table].elements, index),
            Op::LoadLocal(local, index) => element(&self.locals[local.index()], index),
            // Core has expanded every call but those on doubles.
            Op::Call(function, ref operands) => {
                let numbers: SmallVec<[_; 4]> =
                    operands.iter().map(|&it| self.get(it).to_f64()).collect();
                return eval::call(function, &numbers);
            }
            _ => unasked(),
        };
        loaded.unwrap_or_else(|| zero(self.module.ty(value)))
    }

    fn load(&self, input: InputId, indices: &[Value], ty: Type) -> Option<Scalar> {
        let array = &self.launch.inputs[input.index()];
        let Data::Host(elements) = array.data else { unreachable!("this backend owns no buffer") };
        let mut offset = 0;
        let each = if indices.len() == array.shape.len() { 1 } else { 2 };
        for (parts, &length) in indices.chunks(each).zip(array.shape.iter()) {
            let index = match *parts {
                [high, low] => {
                    let index = self.get(high).to_f64() * 65536.0 + self.get(low).to_f64();
                    Scalar::of(Type::I32, index)
                }
                _ => self.get(parts[0]),
            };
            offset = offset * length + eval::position(index, length)?;
        }
        match elements {
            Elements::F64(doubles) if ty == Type::F64 => doubles.get(offset).map(|&it| it.into()),
            _ => elements.load(offset),
        }
    }
}
