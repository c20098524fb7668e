//! A model of the worst GPU that its capabilities allow.
//!
//! It divides and takes roots up to 3 ulp wrong, flushes denormals, may fuse, loses NaN in `Min` and
//! `Max`, and gives rubbish for what GLSL leaves undefined. It panics on what it said it lacks.

use percell_core::Result;
use percell_core::backend::*;
use percell_core::ir::unasked;
use percell_core::ir::*;

#[derive(Debug)]
pub struct Careless {
    report: Report,
    capabilities: Capabilities,
    fuses: bool,
}

impl Careless {
    pub fn new(capabilities: Capabilities, fuses: bool) -> Self {
        let name = if capabilities.integers { "careless" } else { "careless floats" };
        let report = Report::new(name, if fuses { "fused" } else { "unfused" }, DeviceKind::Gpu);
        Self { report, capabilities, fuses }
    }
}

impl Backend for Careless {
    fn report(&self) -> &Report {
        &self.report
    }

    fn capabilities(&self) -> Capabilities {
        self.capabilities.clone()
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        let integers = self.capabilities.integers;
        let has = |ty: Type| ty != Type::F64 && (integers || !ty.is_integer());
        assert!(module.locals().iter().all(|it| has(it.ty)), "{module}");
        assert!(module.tables().iter().all(|it| has(it.ty)), "{module}");
        for value in module.values() {
            let truncates = matches!(module.op(value), Some(Op::Unary(Unary::Trunc, _)));
            assert!(has(module.ty(value)) && (integers || !truncates), "{value:?} in {module}");
        }
        Ok(Box::new(Shader { module, fuses: self.fuses }))
    }
}

struct Shader {
    module: Module,
    fuses: bool,
}

impl Program for Shader {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        let module = &self.module;
        let rubbish = |ty| Scalar::of(ty, 12345.678);
        let mut cell = Cell {
            shader: self,
            launch,
            values: module
                .values()
                .map(|it| module.constant(it).unwrap_or(rubbish(module.ty(it))))
                .collect(),
            locals: module
                .locals()
                .iter()
                .map(|it| vec![rubbish(it.ty); it.length as usize])
                .collect(),
        };
        let supplied: Vec<_> =
            module.values().filter_map(|it| Some((it, supply(module, it)?))).collect();
        let mut results = vec![Vec::new(); module.outputs().len()];
        for index in 0..launch.cells() {
            for &(value, (quantity, part)) in &supplied {
                let whole = launch.quantity(quantity, launch.cell(index));
                cell.values[value.index()] = part.map_or(whole, |it| it.of(whole));
            }
            cell.block(module.body())?;
            let mut yields = module.body().yields.iter().map(|&it| cell.get(it).to_f64() as f32);
            for (result, output) in results.iter_mut().zip(module.outputs()) {
                result.extend(yields.by_ref().take(output.components()));
            }
        }
        Ok(results.into_iter().map(Storage::Floats).collect())
    }
}

fn supply(module: &Module, value: Value) -> Option<(Quantity, Option<Part>)> {
    let Definition::Ambient(ambient) = *module.definition(value) else { return None };
    Some(match ambient {
        Ambient::Constant(_) | Ambient::Undefined(_) => return None,
        Ambient::Cell(axis) => (Quantity::Cell(axis), None),
        Ambient::Size(axis) => (Quantity::Size(axis), None),
        Ambient::Uniform(index) => (Quantity::Uniform(index), None),
        Ambient::Length(input, dimension) => (Quantity::Length(input, dimension), None),
        Ambient::Part(part, quantity) => (quantity, Some(part)),
        _ => unasked(),
    })
}

struct Cell<'a> {
    shader: &'a Shader,
    launch: &'a Launch<'a>,
    values: Vec<Scalar>,
    locals: Vec<Vec<Scalar>>,
}

impl Cell<'_> {
    fn get(&self, value: Value) -> Scalar {
        self.values[value.index()]
    }

    fn assign(&mut self, moves: impl Iterator<Item = (Value, Value)>) {
        let moves: Vec<_> = moves.map(|(to, from)| (to, self.get(from))).collect();
        moves.into_iter().for_each(|(to, scalar)| self.values[to.index()] = scalar);
    }

    fn block(&mut self, block: &Block) -> Result<()> {
        for Instruction { statement, span } in &block.instructions {
            let results = statement.results().iter().copied();
            match statement {
                Statement::Compute(value) => {
                    self.values[value.index()] = flush(self.compute(*value))
                }
                Statement::Store { local, index, value } => {
                    if let Some(at) =
                        eval::position(self.get(*index), self.locals[local.index()].len())
                    {
                        self.locals[local.index()][at] = self.get(*value);
                    }
                }
                Statement::Fill { local, value } => {
                    self.locals[local.index()].fill(self.values[value.index()])
                }
                Statement::Fail { condition, fault } if self.get(*condition) == true.into() => {
                    return Err(fault.error(*span, None));
                }
                Statement::Fail { .. } => {}
                Statement::If(it) => {
                    let arm = if self.get(it.condition) == true.into() {
                        &it.then
                    } else {
                        &it.otherwise
                    };
                    self.block(arm)?;
                    self.assign(results.zip(arm.yields.iter().copied()));
                }
                Statement::Loop(it) => {
                    self.assign(it.carried.iter().map(|it| (it.current, it.initial)));
                    for repeats in 0.. {
                        assert!(repeats <= it.max_repeats.unwrap(), "a loop passed its bound");
                        self.block(&it.body)?;
                        if self.get(it.repeat) == false.into() {
                            break;
                        }
                        self.assign(it.carried.iter().map(|it| (it.current, it.next)));
                    }
                    self.assign(results.zip(it.body.yields.iter().copied()));
                }
                Statement::For(it) => {
                    let count = self.get(it.count);
                    assert!(
                        count.to_f64() <= it.max_repeats.unwrap().into(),
                        "a count passed its bound"
                    );
                    self.assign(it.carried.iter().map(|it| (it.current, it.initial)));
                    for index in 0..count.to_f64() as i32 {
                        self.values[it.index.index()] = Scalar::of(count.ty(), index.into());
                        self.block(&it.body)?;
                        self.assign(it.carried.iter().map(|it| (it.current, it.next)));
                    }
                    self.assign(results.zip(it.carried.iter().map(|it| it.current)));
                }
                _ => unasked(),
            }
        }
        Ok(())
    }

    fn compute(&self, value: Value) -> Scalar {
        let module = &self.shader.module;
        let (ty, number) = (module.ty(value), |it| self.get(it).to_f64());
        let rubbish = Scalar::from_bits(ty, 0x5bad_beef);
        let element = |elements: &[Scalar], index| {
            eval::position(self.get(index), elements.len()).map(|at| elements[at])
        };
        let loaded = match *module.op(value).unwrap() {
            Op::Unary(Unary::Sqrt, a) => return perturb(number(a).sqrt(), self.get(a).bits()),
            Op::Unary(Unary::Abs, a) if self.get(a) == i32::MIN.into() => return rubbish,
            Op::Unary(op, a) => return eval::unary(op, self.get(a)),
            Op::Binary(op, a, b) if ty == Type::F32 => return self.float_binary(op, a, b),
            Op::Binary(op, a, b) => {
                let defined = match op {
                    Binary::Divide | Binary::Remainder => number(a) >= 0.0 && number(b) >= 1.0,
                    Binary::ShiftLeft | Binary::ShiftRight => (0.0..32.0).contains(&number(b)),
                    _ => true,
                };
                return if defined { eval::binary(op, self.get(a), self.get(b)) } else { rubbish };
            }
            Op::Compare(op, a, b) => return eval::compare(op, self.get(a), self.get(b)).into(),
            Op::Select(test, a, b) => return self.get(if number(test) == 1.0 { a } else { b }),
            Op::Convert(to, a) => {
                let result = eval::convert(to, self.get(a));
                let fits =
                    result.to_f64() == number(a).trunc() && (to != Type::U32 || number(a) >= 0.0);
                return if fits || to == Type::F32 { result } else { rubbish };
            }
            Op::Bitcast(to, a) => return eval::bitcast(to, self.get(a)),
            Op::Load(input, ref indices) => self.load(input, indices),
            Op::LoadPart(part, input, ref indices) => {
                self.load(input, indices).map(|it| part.of(it))
            }
            Op::LoadTable(table, index) => element(&module[table].elements, index),
            Op::LoadLocal(local, index) => element(&self.locals[local.index()], index),
            _ => unasked(),
        };
        loaded.unwrap_or(Scalar::of(ty, 0.0))
    }

    fn float_binary(&self, op: Binary, a: Value, b: Value) -> Scalar {
        let term = |value| match self.shader.module.op(value) {
            Some(&Op::Binary(Binary::Multiply, x, y)) if self.shader.fuses => {
                self.get(x).to_f64() * self.get(y).to_f64()
            }
            _ => self.get(value).to_f64(),
        };
        let (x, y) = (self.get(a), self.get(b));
        let unordered = x.to_f64().partial_cmp(&y.to_f64()).is_none_or(|it| it.is_eq());
        match op {
            Binary::Add => Scalar::of(Type::F32, term(a) + term(b)),
            Binary::Subtract => Scalar::of(Type::F32, term(a) - term(b)),
            Binary::Divide => perturb(x.to_f64() / y.to_f64(), x.bits() << 32 | y.bits()),
            Binary::Min | Binary::Max if unordered => {
                if x.to_f64().is_nan() {
                    y
                } else {
                    x
                }
            }
            _ => eval::binary(op, x, y),
        }
    }

    /// Reads an input of one dimension.
    fn load(&self, input: InputId, parts: &[Value]) -> Option<Scalar> {
        let Data::Host(elements) = self.launch.inputs[input.index()].data else { unreachable!() };
        let index = parts.iter().fold(0.0, |high, &low| high * 65536.0 + self.get(low).to_f64());
        assert_eq!(index.fract(), 0.0, "an index is whole and finite");
        elements.load(usize::try_from(index as i64).ok()?)
    }
}

fn flush(scalar: Scalar) -> Scalar {
    match scalar {
        Scalar::F32(it) if it.is_subnormal() => 0f32.copysign(it).into(),
        _ => scalar,
    }
}

/// Any float within 3 ulp of `exact`, by a hash of the operands.
fn perturb(exact: f64, operands: u64) -> Scalar {
    let nearest = exact as f32;
    let reach = if f64::from(nearest) == exact { 3 } else { 2 };
    let steps =
        (operands.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as i32 % (2 * reach + 1) - reach;
    let moved = f32::from_bits(nearest.to_bits().wrapping_add_signed(steps));
    if nearest.is_normal() && moved.is_normal() { moved } else { nearest }.into()
}
