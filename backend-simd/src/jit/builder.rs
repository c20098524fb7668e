//! Builds a [`Function`], sharing equal operations and placing each outside every loop that it
//! doesn't depend on. That is all it takes for a step's rows and vectors to share their loads.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::lir::*;

/// A test, and its inputs.
pub type Condition = (Test, [Var; 2]);

pub struct Builder {
    pub function: Function,
    pub lanes: usize,
    /// The open brackets, outermost first.
    frames: Vec<Frame>,
    /// The first output of each pure instruction in the open frames.
    known: FxHashMap<(Op, Vars), Var>,
    homes: FxHashMap<Location, Var>,
    constants: FxHashMap<SmallVec<[u32; 8]>, u32>,
    arguments: FxHashMap<Argument, u32>,
    /// For each variable, the frame that assigns it.
    depths: Vec<u32>,
    /// What each variable that is another's inverse inverts.
    inverses: FxHashMap<Var, Var>,
}

#[derive(Default)]
struct Frame {
    instructions: Vec<Instruction>,
    /// The positions of its own pure instructions.
    shared: Vec<usize>,
    is_loop: bool,
}

impl Builder {
    pub fn new(lanes: usize) -> Self {
        Self {
            function: Function::default(),
            lanes,
            frames: vec![Frame::default()],
            known: FxHashMap::default(),
            homes: FxHashMap::default(),
            constants: FxHashMap::default(),
            arguments: FxHashMap::default(),
            depths: Vec::new(),
            inverses: FxHashMap::default(),
        }
    }

    /// The function, without the instructions whose outputs are unused.
    pub fn finish(mut self) -> Function {
        self.effect(Op::Return, &[]);
        let mut used = vec![false; self.depths.len()];
        let is_needed = |it: &Instruction| {
            let has_effect = it.outputs.is_empty() || it.op.is_control();
            let is_needed = has_effect || it.outputs.iter().any(|it| used[it.index()]);
            it.inputs.iter().for_each(|it| used[it.index()] |= is_needed);
            is_needed
        };
        let mut instructions: Vec<_> = self.close().into_iter().rev().filter(is_needed).collect();
        instructions.reverse();
        Function { instructions, ..self.function }
    }

    pub fn slot_bytes(&self) -> i32 {
        4 * self.lanes as i32
    }

    pub fn depth_of(&self, var: Var) -> u32 {
        self.depths[var.index()]
    }

    fn define(&mut self, class: Class, home: Option<Location>, depth: usize) -> Var {
        self.function.variables.push(Variable { class, home });
        self.depths.push(depth as u32);
        Var(self.depths.len() as u32 - 1)
    }

    fn at_home(&mut self, class: Class, home: Location) -> Var {
        self.homes.get(&home).copied().unwrap_or_else(|| {
            let var = self.define(class, Some(home), 0);
            self.homes.insert(home, var);
            var
        })
    }

    pub fn immediate(&mut self, number: i32) -> Var {
        self.at_home(Class::Scalar, Location::Immediate(number))
    }

    /// A constant vector, from a function of the lane.
    pub fn constant(&mut self, word: impl Fn(u32) -> u32) -> Var {
        let all = &mut self.function.constants;
        let words = (0..self.lanes as u32).map(word).collect();
        let at = *self.constants.entry(words).or_insert_with_key(|words| {
            all.push(words.clone());
            all.len() as u32 - 1
        });
        self.at_home(Class::Vector, Location::Constant(at))
    }

    pub fn words(&mut self, word: u32) -> Var {
        self.constant(|_| word)
    }

    pub fn doubles(&mut self, bits: u64) -> Var {
        self.constant(|word| (bits >> (word % 2 * 32)) as u32)
    }

    pub fn argument(&mut self, class: Class, argument: Argument) -> Var {
        let all = &mut self.function.arguments;
        let at = *self.arguments.entry(argument).or_insert_with(|| {
            all.push(argument);
            all.len() as u32 - 1
        });
        self.at_home(class, Location::Slot(at))
    }

    /// The first output of a pure operation. Any others follow it in number.
    pub fn op(&mut self, op: Op, inputs: &[Var]) -> Var {
        if let Some(simpler) = self.simplify(op, inputs) {
            return simpler;
        }
        let key = (op, Vars::from_slice(inputs));
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let needs = inputs.iter().map(|&it| self.depth_of(it)).max().unwrap_or(0) as usize;
        let innermost = self.frames.len() - 1;
        let depth = (needs..innermost).find(|&it| self.frames[it + 1].is_loop).unwrap_or(innermost);
        let (class, count) = match op {
            Op::Scalar(_) | Op::Choose(_) | Op::Offset(_) | Op::FirstLane => (Class::Scalar, 1),
            Op::LoadTile { .. } => (Class::Vector, 4),
            _ => (Class::Vector, 1),
        };
        let outputs: Vars = (0..count).map(|_| self.define(class, None, depth)).collect();
        let (first, frame) = (outputs[0], &mut self.frames[depth]);
        frame.shared.push(frame.instructions.len());
        frame.instructions.push(Instruction { op, inputs: key.1.clone(), outputs });
        self.known.insert(key, first);
        first
    }

    fn simplify(&mut self, op: Op, inputs: &[Var]) -> Option<Var> {
        let home = |var: Var| self.function.variables[var.index()].home;
        let inverted = |var| self.inverses.get(&var).copied();
        Some(match (op, inputs) {
            (Op::Scalar(Integer::Add) | Op::Offset(_), &[a, b])
                if home(b) == Some(Location::Immediate(0)) =>
            {
                a
            }
            (Op::Blend, &[_, a, b]) if a == b => a,
            (Op::Blend, &[mask, a, b]) => self.op(op, &[inverted(mask)?, b, a]),
            (Op::Integer(Integer::And | Integer::Or), &[a, b]) if a == b => a,
            (Op::Integer(Integer::And), &[a, b]) => {
                let inputs = inverted(a).map(|it| [it, b]).or(inverted(b).map(|it| [it, a]))?;
                self.op(Op::AndNot, &inputs)
            }
            _ => return None,
        })
    }

    pub fn integer(&mut self, op: Integer, a: Var, b: Var) -> Var {
        self.op(Op::Integer(op), &[a, b])
    }

    pub fn not(&mut self, vector: Var) -> Var {
        self.inverses.get(&vector).copied().unwrap_or_else(|| {
            let ones = self.words(u32::MAX);
            let inverse = self.integer(Integer::Xor, vector, ones);
            self.inverses.insert(inverse, vector);
            inverse
        })
    }

    /// Reads memory that may change.
    pub fn read(&mut self, op: Op, inputs: &[Var]) -> Var {
        let output = self.define(Class::Vector, None, self.frames.len() - 1);
        self.push(op, inputs, &[output]);
        output
    }

    pub fn effect(&mut self, op: Op, inputs: &[Var]) {
        self.push(op, inputs, &[]);
    }

    fn push(&mut self, op: Op, inputs: &[Var], outputs: &[Var]) {
        let it = Instruction { op, inputs: inputs.into(), outputs: outputs.into() };
        self.frames.last_mut().expect("a frame is open").instructions.push(it);
    }

    fn like(&mut self, vars: &[Var]) -> Vec<Var> {
        let depth = self.frames.len() - 1;
        vars.iter()
            .map(|it| self.define(self.function.variables[it.index()].class, None, depth))
            .collect()
    }

    /// Ends the innermost frame, and returns its instructions.
    fn close(&mut self) -> Vec<Instruction> {
        let Frame { instructions, shared, .. } = self.frames.pop().expect("a frame is open");
        for Instruction { op, inputs, .. } in shared.into_iter().map(|at| &instructions[at]) {
            self.known.remove(&(*op, inputs.clone()));
        }
        instructions
    }

    fn append(&mut self, mut instructions: Vec<Instruction>) {
        self.frames.last_mut().expect("a frame is open").instructions.append(&mut instructions);
    }

    /// Starts instructions that run only if a condition holds.
    pub fn open_skip(&mut self) {
        self.frames.push(Frame::default());
    }

    /// Ends them, and returns `taken` if they ran and `skipped` if not.
    pub fn close_skip(&mut self, condition: Condition, taken: &[Var], skipped: &[Var]) -> Vec<Var> {
        let body = self.close();
        self.effect(Op::Skip(condition.0), &[&condition.1, skipped].concat());
        self.append(body);
        let results = self.like(taken);
        self.push(Op::Join, taken, &results);
        results
    }

    /// Starts a loop, and returns what it carries.
    pub fn open_loop(&mut self, initial: &[Var]) -> Vec<Var> {
        self.frames.push(Frame { is_loop: true, ..Frame::default() });
        let carried = self.like(initial);
        self.push(Op::Loop, initial, &carried);
        carried
    }

    /// Ends a loop that repeats while one or two conditions hold.
    pub fn close_loop(&mut self, conditions: &[Condition], next: &[Var]) {
        let op = Op::Repeat(conditions[0].0, conditions.get(1).map(|it| it.0));
        let tested = conditions.iter().flat_map(|it| it.1);
        self.effect(op, &tested.chain(next.iter().copied()).collect::<Vars>());
        let body = self.close();
        let depth = self.frames.len() as u32 - 1;
        body.iter().flat_map(|it| &it.outputs).for_each(|it| self.depths[it.index()] = depth);
        self.append(body);
    }
}
