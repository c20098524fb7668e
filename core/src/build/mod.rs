//! Builds modules, simplifying as it goes.

mod control;
mod fold;
mod shorthand;

use rustc_hash::FxHashMap;

use crate::Span;
use crate::data::Element;
use crate::ir::*;

pub use control::Iteration;

/// Builds a [`Module`], statement by statement.
///
/// It folds constants, applies exact identities and reuses an operation that is already visible, so
/// a method may return an earlier value in place of a new one.
///
/// # Panics
///
/// When an operation is given operands of the wrong type.
#[derive(Debug)]
pub struct Builder {
    module: Module,
    /// The open blocks, outermost first.
    frames: Vec<Frame>,
    /// Ambient values, and the pure operations in the open blocks.
    known: FxHashMap<Definition, Value>,
    /// For each value, the index of the frame from which on it is visible.
    depths: Vec<u32>,
    hoisting: bool,
    span: Span,
}

#[derive(Debug, Default)]
struct Frame {
    instructions: Vec<Instruction>,
    is_loop: bool,
}

impl Default for Builder {
    fn default() -> Self {
        Self {
            module: Module::default(),
            frames: vec![Frame::default()],
            known: FxHashMap::default(),
            depths: Vec::new(),
            hoisting: false,
            span: Span::default(),
        }
    }
}

impl Builder {
    /// An empty module that takes the same arguments as `source`.
    pub(crate) fn like(source: &Module) -> Self {
        let mut builder = Self::default();
        builder.module.uniforms.clone_from(&source.uniforms);
        builder.module.inputs.clone_from(&source.inputs);
        builder.module.natives.clone_from(&source.natives);
        builder.module.extensions.clone_from(&source.extensions);
        builder.module.fast_math = source.fast_math;
        builder
    }

    /// Declares the tables of `source` under the same names, before any other.
    pub(crate) fn declare_tables_of(&mut self, source: &Module) {
        self.module.tables.clone_from(&source.tables);
    }

    /// Places each later operation outside every loop that it doesn't depend on.
    pub(crate) fn hoist(&mut self) {
        self.hoisting = true;
    }

    /// The module so far, to look values up in.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// A value's type.
    pub fn ty(&self, value: Value) -> Type {
        self.module.ty(value)
    }

    /// Sets the span of the statements that follow.
    pub fn at(&mut self, span: Span) {
        self.span = span;
    }

    /// The span that the next statement will have.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Ends the module, which yields the components of `outputs`.
    pub fn finish(mut self, outputs: Vec<Output>, yields: Vec<Value>) -> Module {
        self.module.body = self.close(yields);
        self.module.outputs = outputs;
        self.module
    }

    /// Declares the next scalar argument, and returns its value.
    pub fn uniform(&mut self, ty: Type) -> Value {
        self.module.uniforms.push(ty);
        self.ambient(Ambient::Uniform(self.module.uniforms.len() as u32 - 1))
    }

    /// Declares the next array argument.
    pub fn input(&mut self, element: Element, rank: u8, max_elements: u32) -> InputId {
        self.module.inputs.push(Input { element, rank, max_elements, promised: None });
        InputId(self.module.inputs.len() as u32 - 1)
    }

    /// Sets [`Input::promised`].
    pub fn promise_elements(&mut self, input: InputId, bounds: Option<Bounds>) {
        self.module.inputs[input.index()].promised = bounds;
    }

    /// Declares a constant array, or finds an equal one.
    pub fn table(&mut self, ty: Type, elements: Vec<Scalar>) -> TableId {
        let (table, tables) = (Table { ty, elements }, &mut self.module.tables);
        let index = tables.iter().position(|it| *it == table).unwrap_or_else(|| {
            tables.push(table);
            tables.len() - 1
        });
        TableId(index as u32)
    }

    /// Declares a mutable array.
    pub fn local(&mut self, ty: Type, length: u32, bounds: Option<Bounds>) -> LocalId {
        self.module.locals.push(Local { ty, length, bounds });
        LocalId(self.module.locals.len() as u32 - 1)
    }

    /// Declares that the module uses an extension, before anything that needs it is built.
    pub fn require(&mut self, extension: Extension) {
        if !self.module.uses(extension) {
            self.module.extensions.push((extension, self.span));
        }
    }

    /// Declares a native function, or finds an equal one.
    pub fn native(&mut self, native: &Native) -> NativeId {
        self.require(Extension::Glsl);
        let natives = &mut self.module.natives;
        let index = natives.iter().position(|it| it == native).unwrap_or_else(|| {
            natives.push(native.clone());
            natives.len() - 1
        });
        NativeId(index as u32)
    }

    /// Records what [`Module::promised`] will say of an ambient or carried value.
    pub fn promise(&mut self, value: Value, bounds: Option<Bounds>) {
        self.module.values[value.index()].promised = bounds;
    }

    /// A value that is visible everywhere.
    pub fn ambient(&mut self, ambient: Ambient) -> Value {
        let definition = Definition::Ambient(ambient);
        if let Some(&value) = self.known.get(&definition) {
            return value;
        }
        let ty = self.module.ambient_type(ambient).expect("the module declares what it reads");
        let value = self.define(ty, definition.clone(), 0);
        self.known.insert(definition, value);
        value
    }

    /// The value of an operation.
    pub fn op(&mut self, op: Op) -> Value {
        let Some(ty) = self.module.result_type(&op) else {
            let types: Vec<_> = op.operands().iter().map(|&it| self.ty(it)).collect();
            panic!("{op:?} can't take {types:?}");
        };
        let op = self.canonical(op);
        if let Some(value) = self.fold(&op, ty) {
            return value;
        }
        let (pure, depth) = (op.is_pure(), self.home(&op));
        let definition = Definition::Op(op);
        if let Some(&value) = self.known.get(&definition) {
            return value;
        }
        let value = self.define(ty, definition.clone(), depth);
        if pure {
            self.known.insert(definition, value);
        }
        let instruction = Instruction { statement: Statement::Compute(value), span: self.span };
        self.frames[depth].instructions.push(instruction);
        value
    }

    /// Whether `value` is a pure operation that is visible here, so that [`Self::op`] would reuse it.
    pub(crate) fn is_shared(&self, value: Value) -> bool {
        self.known.get(self.module.definition(value)) == Some(&value)
    }

    /// [`Statement::Store`].
    pub fn store(&mut self, local: LocalId, index: Value, value: Value) {
        self.push(Statement::Store { local, index, value });
    }

    /// [`Statement::Fill`].
    pub fn fill(&mut self, local: LocalId, value: Value) {
        self.push(Statement::Fill { local, value });
    }

    /// [`Statement::Fail`].
    pub fn fail(&mut self, condition: Value, fault: Fault) {
        if self.module.constant(condition) != Some(false.into()) {
            self.push(Statement::Fail { condition, fault });
        }
    }

    fn depth(&self) -> usize {
        self.frames.len() - 1
    }

    /// The frame that a new operation belongs in.
    fn home(&self, op: &Op) -> usize {
        if !self.hoisting || !op.is_pure() {
            return self.depth();
        }
        let needs = op.operands().iter().map(|it| self.depths[it.index()]).max().unwrap_or(0);
        (needs as usize..self.depth())
            .find(|&depth| self.frames[depth + 1].is_loop)
            .unwrap_or(self.depth())
    }

    fn define(&mut self, ty: Type, definition: Definition, depth: usize) -> Value {
        self.module.values.push(ValueData { ty, definition, promised: None });
        self.depths.push(depth as u32);
        Value(self.depths.len() as u32 - 1)
    }

    fn push(&mut self, statement: Statement) {
        let depth = self.depth();
        self.frames[depth].instructions.push(Instruction { statement, span: self.span });
    }
}
