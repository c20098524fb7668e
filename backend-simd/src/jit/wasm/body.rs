//! Encodes a function's locals and instructions. Brackets are already WebAssembly's structure.
//!
//! ```text
//! %1 = Loop a              local.get a, local.set %1, loop
//!   %2 = Add %1, b    ──▶    local.get %1, local.get b, i32.add, local.set %2
//! Repeat test, %2            test, if, local.get %2, local.set %1, br 1, end, end
//! ```

use super::VECTOR_BYTES;
use super::binary::{Body, I32, POLL, V128};
use super::inst::{Inst, Scalar, Simd};
use super::locals::{FRAME, FUEL, Locals};
use crate::jit::function::{Class, Function, Instruction, Location, Opcode, Test, Var};

const LOOP: u8 = 0x03;
const IF: u8 = 0x04;
const ELSE: u8 = 0x05;
const END: u8 = 0x0b;
const BR: u8 = 0x0c;
const RETURN: u8 = 0x0f;
const CALL: u8 = 0x10;
const DROP: u8 = 0x1a;
const LOCAL_GET: u8 = 0x20;
const LOCAL_SET: u8 = 0x21;
const LOCAL_TEE: u8 = 0x22;
const I32_LOAD: u8 = 0x28;
const I32_CONST: u8 = 0x41;
const SIMD_PREFIX: u8 = 0xfd;
/// The type of a block that takes and leaves nothing.
const EMPTY: u8 = 0x40;
/// The alignment that an access promises: one byte.
const UNALIGNED: u8 = 0;

/// The effort between two polls: some hundreds of microseconds.
const POLL_EFFORT: u32 = 1 << 20;

struct Encoder<'a> {
    function: &'a Function<Inst>,
    locals: &'a Locals,
    body: Body,
    /// The instruction that opened each open bracket.
    brackets: Vec<&'a Instruction<Inst>>,
}

pub fn encode(function: &Function<Inst>) -> Body {
    let locals = &Locals::of(function);
    let mut this = Encoder { function, locals, body: Body::default(), brackets: Vec::new() };
    this.prologue();
    function.instructions.iter().for_each(|it| this.instruction(it));
    this.raw(&[END]);
    this.body
}

impl<'a> Encoder<'a> {
    fn raw(&mut self, bytes: &[u8]) {
        self.body.code.raw(bytes);
    }

    /// An instruction whose immediate is a number.
    fn numbered(&mut self, opcode: u8, number: i64) {
        self.body.code.raw(&[opcode]).number(number);
    }

    fn simd(&mut self, op: Simd) {
        match op as u8 {
            short @ ..0x80 => self.raw(&[SIMD_PREFIX, short]),
            long => self.raw(&[SIMD_PREFIX, long, 1]),
        }
    }

    fn prologue(&mut self) {
        let declared = &self.locals.classes[FRAME as usize + 1..];
        self.body.code.number(declared.len() as i64);
        for &class in declared {
            self.raw(&[1, if class == Class::Scalar { I32 } else { V128 }]);
        }
        self.refuel();
        for (at, variable) in self.function.variables.iter().enumerate() {
            if let (Some(home), Some(local)) = (variable.home, self.locals.numbers[at]) {
                self.fetch(variable.class, home);
                self.numbered(LOCAL_SET, local.into());
            }
        }
    }

    /// Pushes a constant or an argument.
    fn fetch(&mut self, class: Class, home: Location) {
        match home {
            Location::Immediate(number) => self.numbered(I32_CONST, number.into()),
            Location::Constant(at) => {
                self.simd(Simd::Const);
                self.raw(bytemuck::cast_slice(&self.function.constants[at as usize]));
            }
            Location::Slot(at) => {
                self.numbered(LOCAL_GET, FRAME.into());
                if class == Class::Scalar {
                    self.raw(&[I32_LOAD])
                } else {
                    self.simd(Simd::Load)
                }
                self.numbered(UNALIGNED, (at * VECTOR_BYTES).into());
            }
            Location::Register(_) => unreachable!("no variable's home is a register"),
        }
    }

    fn push(&mut self, vars: &[Var]) {
        for var in vars {
            let variable = self.function.variables[var.index()];
            match self.locals.numbers[var.index()] {
                Some(local) => self.numbered(LOCAL_GET, local.into()),
                None => self.fetch(variable.class, variable.home.expect("it has no local")),
            }
        }
    }

    fn pop(&mut self, vars: &[Var]) {
        for var in vars.iter().rev() {
            let local = self.locals.numbers[var.index()].expect("each output has a local");
            self.numbered(LOCAL_SET, local.into());
        }
    }

    /// Assigns all at once, by way of the stack.
    fn assign(&mut self, to: &[Var], from: &[Var]) {
        self.push(from);
        self.pop(to);
    }

    /// Opens an `if` for each of an instruction's tests, and returns how many that is.
    fn open_tests(&mut self, it: &Instruction<Inst>) -> u8 {
        let mut count = 0;
        for (test, inputs) in it.conditions() {
            self.push(inputs);
            match test {
                Test::Compare(relation) => self.raw(&[Scalar::from(relation) as u8]),
                Test::Any => self.simd(Simd::AnyTrue),
            }
            self.raw(&[IF, EMPTY]);
            count += 1;
        }
        count
    }

    fn instruction(&mut self, it: &'a Instruction<Inst>) {
        match it.opcode {
            Opcode::Op(inst) => {
                self.push(&it.inputs);
                self.operation(inst);
                self.pop(&it.outputs);
            }
            Opcode::Skip(_) => {
                self.open_tests(it);
                self.brackets.push(it);
            }
            Opcode::Join => {
                let skip = self.brackets.pop().expect("brackets match");
                self.assign(&it.outputs, &it.inputs);
                self.raw(&[ELSE]);
                self.assign(&it.outputs, skip.passed());
                self.raw(&[END]);
            }
            Opcode::Loop => {
                self.assign(&it.outputs, &it.inputs);
                self.raw(&[LOOP, EMPTY]);
                self.brackets.push(it);
            }
            Opcode::Repeat(..) => {
                let (start, depth) =
                    (self.brackets.pop().expect("brackets match"), self.open_tests(it));
                self.assign(&start.outputs, it.passed());
                self.raw(&[BR, depth]);
                (0..=depth).for_each(|_| self.raw(&[END]));
            }
        }
    }

    fn operation(&mut self, inst: Inst) {
        match inst {
            Inst::Scalar(op) => self.raw(&[op as u8]),
            Inst::Simd(op) => self.simd(op),
            Inst::Lane(op, lane) => {
                self.simd(op);
                self.raw(&[lane]);
            }
            Inst::Shuffle(words) => {
                self.simd(Simd::Shuffle);
                self.raw(&std::array::from_fn::<_, 16, _>(|at| 4 * words[at / 4] + at as u8 % 4));
            }
            Inst::Memory { op, offset, lane } => {
                self.simd(op);
                self.numbered(UNALIGNED, offset.into());
                self.raw(lane.as_slice());
            }
            Inst::Poll(effort) => self.poll(effort),
            Inst::Call => self.raw(&[CALL, POLL, DROP]),
            Inst::Return => self.raw(&[RETURN]),
        }
    }

    fn poll(&mut self, effort: u32) {
        self.numbered(LOCAL_GET, FUEL.into());
        self.numbered(I32_CONST, effort.clamp(1, POLL_EFFORT).into());
        self.raw(&[Scalar::Sub as u8, LOCAL_TEE, FUEL as u8, I32_CONST, 0, Scalar::LtS as u8]);
        self.body.unlikely.push(self.body.code.0.len() as u32);
        self.raw(&[IF, EMPTY, CALL, POLL, IF, EMPTY, RETURN, END]);
        self.refuel();
        self.raw(&[END]);
    }

    fn refuel(&mut self) {
        self.numbered(I32_CONST, POLL_EFFORT.into());
        self.numbered(LOCAL_SET, FUEL.into());
    }
}
