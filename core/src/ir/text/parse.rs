//! Reads the text of a module, by recursive descent.

use std::fmt::Debug;
use std::str::FromStr;
use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::word;
use crate::data::{Element, MAX_ELEMENTS};
use crate::ir::*;
use crate::{Result, SourceFile, Span};

/// Deeper blocks are refused, since parsing recurses. No prepared module nests so deep.
const MAX_DEPTH: usize = 320;

/// Reads what `Display` prints. Each instruction gets the span of its first token.
///
/// The module is exactly as written, and may not be [valid](validate). The wording of each
/// [`Check`] is leaked, so this is for tests and tools.
pub fn parse(file: &SourceFile) -> Result<Module> {
    let (module, values, unbound) = Default::default();
    let mut parser = Parser { cursor: Cursor::new(file), module, values, unbound, depth: 0 };
    parser.module().map(|()| parser.module)
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    module: Module,
    values: FxHashMap<Name<'a>, Value>,
    /// The names that have been used but not yet defined, and where each was first used.
    unbound: FxHashMap<&'a str, Span>,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Ambient(Ambient),
    /// A word that starts with `%`.
    Bound(&'a str),
}

/// The place where a value is defined, such as `%1: i32 in [0, 9]`.
#[derive(Clone, Copy)]
struct Binder<'a> {
    name: &'a str,
    ty: Type,
    promised: Option<Bounds>,
}

/// Reads one part of the grammar.
type Production<'a, T> = fn(&mut Parser<'a>) -> Result<T>;

impl<'a> Parser<'a> {
    fn module(&mut self) -> Result<()> {
        while !self.cursor.eat("cell") {
            self.declaration()?;
        }
        self.cursor.expect("->")?;
        if self.cursor.token != "{" {
            self.module.outputs = self.list(|this| this.cursor.take("an output", output))?;
        }
        self.module.body = self.block(|_| Ok(()))?;
        self.cursor.take("the end", |it| it.is_empty().then_some(()))?;
        match self.unbound.iter().min_by_key(|(_, span)| span.start) {
            Some((name, &span)) => Err(self.cursor.error(span, format!("{name} is never defined"))),
            None => Ok(()),
        }
    }

    fn declaration(&mut self) -> Result<()> {
        let span = self.cursor.span();
        if self.cursor.eat("uses") {
            let extension = self.cursor.take("an extension", |it| variant(it, EXTENSIONS))?;
            self.module.extensions.push((extension, span));
        } else if self.cursor.eat("fast_math") {
            self.module.fast_math = true;
        } else if self.cursor.eat("assume") {
            let value = self.value()?;
            self.module.values[value.index()].promised = self.bounds()?;
        } else if self.declares("uniform", self.module.uniforms.len())? {
            let ty = self.ty()?;
            self.module.uniforms.push(ty);
        } else if self.declares("input", self.module.inputs.len())? {
            let element = self.cursor.take("an element type", |it| variant(it, ELEMENTS))?;
            let mut rank = 0u8;
            while self.cursor.eat("[") {
                self.cursor.expect("]")?;
                rank = rank.saturating_add(1);
            }
            let (max_elements, promised) = (self.limit()?, self.bounds()?);
            let max_elements = max_elements.unwrap_or(MAX_ELEMENTS as u32);
            self.module.inputs.push(Input { element, rank, max_elements, promised });
        } else if self.declares("table", self.module.tables.len())? {
            let ty = self.ty()?;
            ["[", "]", "="].into_iter().try_for_each(|it| self.cursor.expect(it))?;
            let elements =
                self.enclosed("(", ")", |this| this.cursor.take("a constant", scalar))?;
            self.module.tables.push(Table { ty, elements });
        } else if self.declares("local", self.module.locals.len())? {
            let (ty, [length]) = (self.ty()?, self.numbers()?);
            let bounds = self.bounds()?;
            self.module.locals.push(Local { ty, length, bounds });
        } else if self.declares("native", self.module.natives.len())? {
            let native = self.native()?;
            self.module.natives.push(native);
        } else {
            return Err(self.cursor.expected("the next declaration, or `cell`"));
        }
        Ok(())
    }

    /// Takes the name of the declaration of some kind that has this index, if it is next.
    fn declares(&mut self, kind: &str, index: usize) -> Result<bool> {
        let is_next = self.cursor.eat(&format!("{kind}{index}"));
        if is_next { self.cursor.expect(":").map(|()| true) } else { Ok(false) }
    }

    fn native(&mut self) -> Result<Native> {
        let ty = |this: &mut Self| this.cursor.take("a GLSL type", native_type);
        let name = self.cursor.string()?;
        self.cursor.expect("as")?;
        let (symbol, parameters) = (self.cursor.string()?, self.enclosed("(", ")", ty)?);
        self.cursor.expect("->")?;
        let (result, mut sources) = (ty(self)?, Vec::new());
        while self.cursor.eat("source") {
            let (label, code) = (self.cursor.string()?, self.cursor.string()?);
            sources.push(Arc::new(NativeSource { label, code }));
        }
        Ok(Native { name, symbol, parameters, result, sources })
    }

    /// `end` reads what comes between the statements and the yields.
    fn block(&mut self, end: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        if self.depth == MAX_DEPTH {
            return Err(self.cursor.expected("blocks that nest less deep"));
        }
        self.cursor.expect("{")?;
        self.depth += 1;
        let mut block = Block::default();
        while !["repeat", "yield", "}"].contains(&self.cursor.token) {
            let span = self.cursor.span();
            block.instructions.push(Instruction { statement: self.statement()?, span });
        }
        end(self)?;
        if self.cursor.eat("yield") {
            block.yields = self.list(Self::value)?;
        }
        self.depth -= 1;
        self.cursor.expect("}").map(|()| block)
    }

    fn statement(&mut self) -> Result<Statement> {
        let mut results = Vec::new();
        if self.cursor.token.starts_with('%') {
            results = self.list(Self::binder)?;
            self.cursor.expect("=")?;
        }
        if self.cursor.eat("if") {
            let (condition, then) = (self.value()?, self.block(|_| Ok(()))?);
            let has_else = self.cursor.eat("else");
            let otherwise = if has_else { self.block(|_| Ok(()))? } else { Block::default() };
            let results = self.bind_all(&results);
            return Ok(Statement::If(Box::new(If { condition, then, otherwise, results })));
        }
        if self.cursor.eat("loop") {
            let (mut carried, max_repeats, mut repeat) = (self.carried()?, self.limit()?, Value(0));
            let body = self.block(|this| {
                this.next_values(&mut carried)?;
                this.cursor.expect("if")?;
                this.value().map(|it| repeat = it)
            })?;
            let results = self.bind_all(&results);
            let it = Loop { carried, body, repeat, results, max_repeats };
            return Ok(Statement::Loop(Box::new(it)));
        }
        if self.cursor.eat("for") {
            let index = self.binder()?;
            self.cursor.expect("<")?;
            let (count, mut carried, max_repeats) = (self.value()?, self.carried()?, self.limit()?);
            let index = self.bind(index, Definition::Bound);
            let body = self.block(|this| {
                if carried.is_empty() { Ok(()) } else { this.next_values(&mut carried) }
            })?;
            let results = self.bind_all(&results);
            let it = For { count, index, carried, body, results, max_repeats };
            return Ok(Statement::For(Box::new(it)));
        }
        match results[..] {
            [] => self.effect(),
            [result] => {
                let op = self.op(result.ty)?;
                Ok(Statement::Compute(self.bind(result, Definition::Op(op))))
            }
            _ => Err(self.cursor.expected("`if`, `loop` or `for`")),
        }
    }

    fn carried(&mut self) -> Result<Vec<Carried>> {
        self.enclosed("(", ")", |this| {
            let binder = this.binder()?;
            this.cursor.expect("=")?;
            let (initial, current) = (this.value()?, this.bind(binder, Definition::Bound));
            Ok(Carried { current, initial, next: current })
        })
    }

    fn next_values(&mut self, carried: &mut [Carried]) -> Result<()> {
        self.cursor.expect("repeat")?;
        let next = self.exactly(carried.len(), |this| this.enclosed("(", ")", Self::value))?;
        carried.iter_mut().zip(next).for_each(|(it, next)| it.next = next);
        Ok(())
    }

    fn effect(&mut self) -> Result<Statement> {
        if self.cursor.eat("fail") {
            let fault = self.fault()?;
            self.cursor.expect("if")?;
            return Ok(Statement::Fail { condition: self.value()?, fault });
        }
        let local = LocalId(self.cursor.take("a statement", |it| numbered(it, "local"))?);
        self.cursor.expect("[")?;
        let index = if self.cursor.eat("..") { None } else { Some(self.value()?) };
        ["]", "="].into_iter().try_for_each(|it| self.cursor.expect(it))?;
        let value = self.value()?;
        Ok(match index {
            Some(index) => Statement::Store { local, index, value },
            None => Statement::Fill { local, value },
        })
    }

    fn fault(&mut self) -> Result<Fault> {
        if self.cursor.eat("loop_limit") {
            let limit = self.exactly(1, |this| this.enclosed("(", ")", |it| it.cursor.number()))?;
            Ok(Fault::LoopLimit(limit[0]))
        } else if self.cursor.eat("loop_cut") {
            Ok(Fault::LoopCut)
        } else if self.cursor.eat("refused") {
            self.check().map(Fault::Refused)
        } else if self.cursor.eat("check") {
            let check = self.check()?;
            let numbers = self.exactly(2, |this| this.enclosed("(", ")", Self::value))?;
            Ok(Fault::Check(check, [numbers[0], numbers[1]]))
        } else {
            Err(self.cursor.expected("a fault"))
        }
    }

    fn check(&mut self) -> Result<&'static Check> {
        let (message, help) = (self.cursor.string()?, self.cursor.string()?);
        Ok(Box::leak(Box::new(Check::new(message.leak(), help.leak()))))
    }

    /// An operation whose result is declared to be a `ty`.
    fn op(&mut self, ty: Type) -> Result<Op> {
        if let Some(input) = self.cursor.accept(|it| numbered(it, "input")).map(InputId) {
            let indices = self.enclosed("[", "]", Self::value)?[..].into();
            return Ok(match self.cursor.accept(|it| part(it.strip_prefix('.')?)) {
                Some(part) => Op::LoadPart(part, input, indices),
                None => Op::Load(input, indices),
            });
        }
        let index = |this: &mut Self| this.exactly(1, |it| it.enclosed("[", "]", Self::value));
        if let Some(table) = self.cursor.accept(|it| numbered(it, "table")) {
            return Ok(Op::LoadTable(TableId(table), index(self)?[0]));
        }
        if let Some(local) = self.cursor.accept(|it| numbered(it, "local")) {
            return Ok(Op::LoadLocal(LocalId(local), index(self)?[0]));
        }
        if let Some(function) = self.cursor.accept(|it| numbered(it, "native")).map(NativeId) {
            let (operands, [component]) = (self.enclosed("(", ")", Self::value)?, self.numbers()?);
            let callee = Intrinsic::Native { function, component, ty };
            return Ok(Op::Call(callee, operands[..].into()));
        }
        let blank = match self.cursor.take("an operation", |it| OPERATIONS.get(it))? {
            Op::Call(function, _) => {
                return Ok(Op::Call(*function, self.enclosed("(", ")", Self::value)?[..].into()));
            }
            &Op::Convert(_, blank) => &Op::Convert(ty, blank),
            &Op::Bitcast(_, blank) => &Op::Bitcast(ty, blank),
            blank => blank,
        };
        let mut operands = self.exactly(blank.operands().len(), |it| it.list(Self::value))?;
        Ok(blank.map(|_| operands.remove(0)))
    }

    fn value(&mut self) -> Result<Value> {
        let span = self.cursor.span();
        let name = self.cursor.take("a value", |it| match it.starts_with('%') {
            true => Some(Name::Bound(it)),
            false => ambient(it).map(Name::Ambient),
        })?;
        if let Name::Bound(word) = name
            && !self.values.contains_key(&name)
        {
            self.unbound.insert(word, span);
        }
        Ok(self.named(name))
    }

    /// The value with a name, which its first mention makes. `bind` gives a bound one its type.
    fn named(&mut self, name: Name<'a>) -> Value {
        *self.values.entry(name).or_insert_with(|| {
            let (ty, definition) = match name {
                Name::Ambient(it) => (self.module.ambient_type(it), Definition::Ambient(it)),
                Name::Bound(_) => (None, Definition::Bound),
            };
            let ty = ty.unwrap_or(Type::I32);
            self.module.values.push(ValueData { ty, definition, promised: None });
            Value(self.module.values.len() as u32 - 1)
        })
    }

    fn binder(&mut self) -> Result<Binder<'a>> {
        let name = self.cursor.take("a name", |it| it.starts_with('%').then_some(it))?;
        self.cursor.expect(":")?;
        Ok(Binder { name, ty: self.ty()?, promised: self.bounds()? })
    }

    fn bind(&mut self, Binder { name, ty, promised }: Binder<'a>, definition: Definition) -> Value {
        let value = self.named(Name::Bound(name));
        self.unbound.remove(name);
        self.module.values[value.index()] = ValueData { ty, definition, promised };
        value
    }

    fn bind_all(&mut self, binders: &[Binder<'a>]) -> Vec<Value> {
        binders.iter().map(|&it| self.bind(it, Definition::Bound)).collect()
    }

    fn ty(&mut self) -> Result<Type> {
        self.cursor.take("a type", |it| variant(it, TYPES))
    }

    fn limit(&mut self) -> Result<Option<u32>> {
        self.cursor.eat("max").then(|| self.cursor.number()).transpose()
    }

    fn bounds(&mut self) -> Result<Option<Bounds>> {
        let ends = self.cursor.eat("in").then(|| self.numbers()).transpose()?;
        Ok(ends.map(|[min, max]| Bounds { min, max }))
    }

    /// `N` numbers in square brackets.
    fn numbers<T: FromStr + Copy, const N: usize>(&mut self) -> Result<[T; N]> {
        let numbers = self.exactly(N, |this| this.enclosed("[", "]", |it| it.cursor.number()))?;
        Ok(std::array::from_fn(|at| numbers[at]))
    }

    /// One or more items, with commas between them.
    fn list<T>(&mut self, item: Production<'a, T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in brackets, which may be empty.
    fn enclosed<T>(&mut self, open: &str, close: &str, item: Production<'a, T>) -> Result<Vec<T>> {
        self.cursor.expect(open)?;
        let items = if self.cursor.token == close { Vec::new() } else { self.list(item)? };
        self.cursor.expect(close).map(|()| items)
    }

    fn exactly<T>(&mut self, count: usize, list: Production<'a, Vec<T>>) -> Result<Vec<T>> {
        let span = self.cursor.span();
        match list(self)? {
            items if items.len() == count => Ok(items),
            items => {
                let message = format!("expected a list of {count}, found one of {}", items.len());
                Err(self.cursor.error(span, message))
            }
        }
    }
}

const TYPES: &[Type] = &[Type::Bool, Type::I32, Type::U32, Type::F32, Type::F64];

const ELEMENTS: &[Element] = {
    use Element::*;
    &[I8, U8, I16, U16, I32, U32, F32, F64]
};

const EXTENSIONS: &[Extension] = &[Extension::DoublePrecision, Extension::Checks, Extension::Glsl];

/// Each operation that has a name, with blanks for its operands.
static OPERATIONS: LazyLock<FxHashMap<String, Op>> = LazyLock::new(|| {
    use {Binary::*, Comparison::*, Intrinsic::*, Unary::*};
    let unary = [Negate, Abs, Not, Floor, Ceil, Trunc, Sqrt, IsNan];
    #[rustfmt::skip]
    let binary = [
        Add, Subtract, Multiply, Divide, Remainder, Min, Max, And, Or, Xor, ShiftLeft, ShiftRight,
    ];
    #[rustfmt::skip]
    let intrinsics = [
        Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Exp, Expm1,
        Log, Log1p, Log2, Log10, Cbrt, Pow, Hypot, Round, Sign, Fmod, SumError, Wrap, LeadingZeros,
        Random,
    ];
    let x = Value(0);
    let mut all = FxHashMap::from_iter([
        ("select".into(), Op::Select(x, x, x)),
        ("convert".into(), Op::Convert(Type::F32, x)),
        ("bitcast".into(), Op::Bitcast(Type::F32, x)),
    ]);
    all.extend(unary.map(|it| (word(it), Op::Unary(it, x))));
    all.extend(binary.map(|it| (word(it), Op::Binary(it, x, x))));
    all.extend([Equal, NotEqual, Less, LessOrEqual].map(|it| (word(it), Op::Compare(it, x, x))));
    all.extend(intrinsics.map(|it| (word(it), Op::Call(it, Operands::default()))));
    all
});

fn variant<T: Debug + Copy>(token: &str, all: &[T]) -> Option<T> {
    all.iter().copied().find(|it| word(it) == token)
}

/// The number in a word such as `input2`.
fn numbered<T: FromStr>(token: &str, prefix: &str) -> Option<T> {
    token.strip_prefix(prefix)?.parse().ok()
}

fn output(token: &str) -> Option<Output> {
    let (element, components) = token.split_once('x')?;
    Some(Output::new(variant(element, ELEMENTS)?, components.parse().ok()?))
}

fn native_type(token: &str) -> Option<NativeType> {
    let mut all =
        [NativeType::Bool, NativeType::Int].into_iter().chain((1..=4).map(NativeType::Floats));
    all.find(|it| it.name() == token)
}

fn scalar(token: &str) -> Option<Scalar> {
    if let Some(digits) = token.strip_suffix('u') {
        digits.parse().ok().map(Scalar::U32)
    } else if let Some(digits) = token.strip_suffix('d') {
        digits.parse().ok().map(Scalar::F64)
    } else if token.bytes().all(|it| it == b'-' || it.is_ascii_digit()) {
        token.parse().ok().map(Scalar::I32)
    } else {
        token.parse().map(Scalar::Bool).or(token.parse().map(Scalar::F32)).ok()
    }
}

fn part(token: &str) -> Option<Part> {
    variant(token, &[Part::Whole, Part::High, Part::Low])
        .or(numbered(token, "word").map(Part::Word))
        .or(numbered(token, "quarter").map(Part::Quarter))
}

fn quantity(token: &str) -> Option<Quantity> {
    Some(match token.split_once('.') {
        None => Quantity::Uniform(numbered(token, "uniform")?),
        Some(("cell", axis)) => Quantity::Cell(variant(axis, &Axis::ALL)?),
        Some(("size", axis)) => Quantity::Size(variant(axis, &Axis::ALL)?),
        Some((input, length)) => {
            Quantity::Length(InputId(numbered(input, "input")?), numbered(length, "length")?)
        }
    })
}

fn ambient(token: &str) -> Option<Ambient> {
    let whole = scalar(token).map(Ambient::Constant).or(quantity(token).map(Into::into));
    let opaque = token.strip_prefix("opaque.").and_then(scalar).map(Ambient::Opaque);
    whole.or(opaque).or_else(|| match token.rsplit_once('.')? {
        ("undefined", ty) => variant(ty, TYPES).map(Ambient::Undefined),
        (of, suffix) => Some(Ambient::Part(part(suffix)?, quantity(of)?)),
    })
}
