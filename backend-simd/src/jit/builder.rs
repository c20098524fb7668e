//! Builds a [`Function`]. It shares equal operations, hoists each out of every loop that it doesn't
//! depend on, and drops those that are unused.
//!
//! ```text
//! %1 = Loop 0                        %2 = Splat n
//!   %2 = Splat n                     %1 = Loop 0
//!   %3 = Load p              ──▶       %3 = Load p
//!   %4 = Load p                        %5 = Add %3, %3
//!   %5 = Add %3, %4
//! ```
//!
//! Sharing is all that it takes for the rows and vectors of a step to share their loads.

use percell_core::ir::{Scalar, Type};
use rustc_hash::FxHashMap;

use super::function::*;

/// A test, and its inputs.
pub type Condition = (Test, Vars);

pub struct Builder<O> {
    function: Function<O>,
    /// The function's body, and then each open bracket.
    scopes: Vec<Scope<O>>,
    /// The first output of each pure instruction in the open scopes.
    known: FxHashMap<(O, Vars), Var>,
    homes: FxHashMap<(Class, Location), Var>,
    constants: FxHashMap<Words, u32>,
    arguments: FxHashMap<Argument, u32>,
    /// For each variable, the position in `scopes` of the one that assigns it.
    depths: Vec<u32>,
}

struct Scope<O> {
    instructions: Vec<Instruction<O>>,
    /// The positions in `instructions` of those that this scope added to [`Builder::known`].
    known: Vec<usize>,
    is_loop: bool,
}

impl<O: Operation> Builder<O> {
    pub fn new(lanes: usize) -> Self {
        let mut builder = Self {
            function: Function {
                lanes,
                instructions: Vec::new(),
                variables: Vec::new(),
                constants: Vec::new(),
                arguments: Vec::new(),
            },
            scopes: Vec::new(),
            known: FxHashMap::default(),
            homes: FxHashMap::default(),
            constants: FxHashMap::default(),
            arguments: FxHashMap::default(),
            depths: Vec::new(),
        };
        builder.open(false);
        builder
    }

    /// The function, without the instructions whose outputs are unused.
    pub fn finish(mut self) -> Function<O> {
        let mut used = vec![false; self.depths.len()];
        let is_needed = |it: &Instruction<O>| {
            let has_effect = it.outputs.is_empty() || !matches!(it.opcode, Opcode::Op(_));
            let is_needed = has_effect || it.outputs.iter().any(|it| used[it.index()]);
            it.inputs.iter().for_each(|it| used[it.index()] |= is_needed);
            is_needed
        };
        let body = self.scopes.swap_remove(0).instructions;
        let mut instructions: Vec<_> = body.into_iter().rev().filter(is_needed).collect();
        instructions.reverse();
        Function { instructions, ..self.function }
    }

    /// The size of a vector, and so of a slot.
    pub fn vector_bytes(&self) -> i32 {
        4 * self.function.lanes as i32
    }

    /// How many of the open brackets are around the instruction that assigns a variable.
    pub fn depth_of(&self, var: Var) -> u32 {
        self.depths[var.index()]
    }

    fn define(&mut self, class: Class, home: Option<Location>, depth: usize) -> Var {
        self.function.variables.push(Variable { class, home });
        self.depths.push(depth as u32);
        Var(self.depths.len() as u32 - 1)
    }

    fn at_home(&mut self, class: Class, home: Location) -> Var {
        self.homes.get(&(class, home)).copied().unwrap_or_else(|| {
            let var = self.define(class, Some(home), 0);
            self.homes.insert((class, home), var);
            var
        })
    }

    pub fn immediate(&mut self, number: i32) -> Var {
        self.at_home(Class::Scalar, Location::Immediate(number))
    }

    /// A constant whose [`Words`] are a function of their position.
    pub fn constant(&mut self, class: Class, word: impl Fn(u32) -> u32) -> Var {
        let all = &mut self.function.constants;
        let words = (0..self.function.lanes as u32).map(word).collect();
        let at = *self.constants.entry(words).or_insert_with_key(|words| {
            all.push(words.clone());
            all.len() as u32 - 1
        });
        self.at_home(class, Location::Constant(at))
    }

    /// A constant with the same value in every lane.
    pub fn splat(&mut self, class: Class, scalar: Scalar) -> Var {
        let bits = repeated_bits(scalar);
        self.constant(class, |word| (bits >> (word % 2 * 32)) as u32)
    }

    /// A constant vector with the same word in every lane.
    pub fn words(&mut self, word: u32) -> Var {
        self.constant(Class::Vector, |_| word)
    }

    /// What every lane of a variable holds, as a `ty`, if it is such a constant.
    pub fn as_splat(&self, var: Var, ty: Type) -> Option<Scalar> {
        let Some(Location::Constant(at)) = self.function.variables[var.index()].home else {
            return None;
        };
        let words = &self.function.constants[at as usize];
        let (first, rest) = words.split_at(if ty == Type::F64 { 2 } else { 1 });
        let bits = first.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word));
        rest.chunks(first.len()).all(|it| it == first).then(|| Scalar::from_bits(ty, bits))
    }

    pub fn argument(&mut self, class: Class, argument: Argument) -> Var {
        let all = &mut self.function.arguments;
        let at = *self.arguments.entry(argument).or_insert_with(|| {
            all.push(argument);
            all.len() as u32 - 1
        });
        self.at_home(class, Location::Slot(at))
    }

    /// The first output of a pure operation. Any others have the numbers after it.
    pub fn op(&mut self, op: O, inputs: &[Var]) -> Var {
        if let Some(input) = op.identity(inputs, &self.function.variables) {
            return input;
        }
        let key = (op, Vars::from_slice(inputs));
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        // It goes just ahead of the outermost loop that assigns none of its inputs.
        let deepest = inputs.iter().map(|&it| self.depth_of(it)).max().unwrap_or(0) as usize;
        let innermost = self.scopes.len() - 1;
        let depth =
            (deepest..innermost).find(|&it| self.scopes[it + 1].is_loop).unwrap_or(innermost);
        let outputs: Vars =
            op.outputs().into_iter().map(|it| self.define(it, None, depth)).collect();
        let (first, scope) = (outputs[0], &mut self.scopes[depth]);
        scope.known.push(scope.instructions.len());
        let (opcode, inputs) = (Opcode::Op(op), key.1.clone());
        scope.instructions.push(Instruction { opcode, inputs, outputs });
        self.known.insert(key, first);
        first
    }

    /// The output of a load from memory that may change, which is neither shared nor hoisted.
    pub fn read(&mut self, op: O, inputs: &[Var]) -> Var {
        let output = self.define(op.outputs()[0], None, self.scopes.len() - 1);
        self.push(Opcode::Op(op), inputs, &[output]);
        output
    }

    /// Adds an operation that has no output.
    pub fn effect(&mut self, op: O, inputs: &[Var]) {
        self.push(Opcode::Op(op), inputs, &[]);
    }

    /// Starts instructions that run only if a condition holds.
    pub fn open_skip(&mut self) {
        self.open(false);
    }

    /// Ends a skip, and returns variables that equal `taken` if its body ran and `skipped` if not.
    pub fn close_skip(&mut self, condition: Condition, taken: &[Var], skipped: &[Var]) -> Vec<Var> {
        let ((test, tested), body) = (condition, self.close());
        self.push(Opcode::Skip(test), &[&tested, skipped].concat(), &[]);
        self.innermost().extend(body);
        let results = self.define_like(taken);
        self.push(Opcode::Join, taken, &results);
        results
    }

    /// Starts a loop, and returns the variables that it carries.
    pub fn open_loop(&mut self, initial: &[Var]) -> Vec<Var> {
        self.open(true);
        let carried = self.define_like(initial);
        self.push(Opcode::Loop, initial, &carried);
        carried
    }

    /// Ends a loop that repeats while one or two conditions hold.
    pub fn close_loop(&mut self, conditions: &[Condition], next: &[Var]) {
        let opcode = Opcode::Repeat(conditions[0].0, conditions.get(1).map(|it| it.0));
        let tested = conditions.iter().flat_map(|it| &it.1);
        self.push(opcode, &tested.chain(next).copied().collect::<Vars>(), &[]);
        let body = self.close();
        // The last iteration's variables now belong to the scope around the loop.
        let depth = self.scopes.len() as u32 - 1;
        body.iter().flat_map(|it| &it.outputs).for_each(|it| self.depths[it.index()] = depth);
        self.innermost().extend(body);
    }

    fn open(&mut self, is_loop: bool) {
        self.scopes.push(Scope { instructions: Vec::new(), known: Vec::new(), is_loop });
    }

    /// Ends the innermost scope, and returns its instructions.
    fn close(&mut self) -> Vec<Instruction<O>> {
        let Scope { instructions, known, .. } = self.scopes.pop().expect("a scope is open");
        for Instruction { opcode, inputs, .. } in known.into_iter().map(|at| &instructions[at]) {
            if let Opcode::Op(op) = *opcode {
                self.known.remove(&(op, inputs.clone()));
            }
        }
        instructions
    }

    fn innermost(&mut self) -> &mut Vec<Instruction<O>> {
        &mut self.scopes.last_mut().expect("a scope is open").instructions
    }

    fn push(&mut self, opcode: Opcode<O>, inputs: &[Var], outputs: &[Var]) {
        let it = Instruction { opcode, inputs: inputs.into(), outputs: outputs.into() };
        self.innermost().push(it);
    }

    /// A new variable in the innermost scope for each of `vars`, of the same class.
    fn define_like(&mut self, vars: &[Var]) -> Vec<Var> {
        let depth = self.scopes.len() - 1;
        vars.iter().map(|&it| self.define(self.function.class(it), None, depth)).collect()
    }
}
