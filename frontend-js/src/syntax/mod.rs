//! A kernel's source as a tree of only what a kernel may contain.
//!
//! Everything that can be refused without knowing the arguments is refused on the way here. Only an
//! [outer function](Outer) or an imported file is read leniently.

mod class;
mod expression;
mod imported;
mod link;
mod links;
mod literal;
mod misreadings;
pub mod modules;
mod names;
mod outer;
mod parser;
mod pattern;
mod program;
pub mod queries;
mod reader;
mod statement;
pub mod tools;
mod typescript;

use std::collections::BTreeSet;
use std::sync::Arc;

use percell_core::{Error, Span};
use rustc_hash::FxHashSet;

pub use imported::TopLevel;
pub use names::unknown_name;
pub use outer::{Mentions, Outer};
pub use program::{parse, parse_helper};

/// A kernel, and all that it uses.
#[derive(Debug)]
pub struct Program {
    pub helpers: Vec<Arc<Unit>>,
    /// The functions that its arguments and its outer scope may hold.
    pub outer: Vec<Arc<Outer>>,
    pub modules: modules::Modules,
    /// The source that the kernel is in.
    pub unit: Unit,
    pub kernel: Arc<Function>,
    /// The name that it is declared with at the top level.
    pub kernel_name: Option<String>,
    /// The functions whose results are further outputs.
    pub mapped: Vec<String>,
}

impl Program {
    /// Whether `this.color(…)` is written anywhere.
    pub fn mentions_color(&self) -> bool {
        let mut units =
            self.helpers.iter().map(|it| &**it).chain(self.outer.iter().map(|it| &it.unit));
        let imported = self.modules.each.iter().any(|it| it.unit.mentions_color);
        self.unit.mentions_color || imported || units.any(|it| it.mentions_color)
    }
}

/// The top level of one source.
#[derive(Debug, Default)]
pub struct Unit {
    pub body: Block,
    pub vars: Vec<Name>,
    /// The names that it uses and doesn't declare, in the order written.
    open_names: Vec<names::Use>,
    /// The names that it calls, whether or not it declares them.
    called: BTreeSet<String>,
    mentions_color: bool,
    /// Why nothing can use it.
    refusal: Option<Error>,
}

impl Unit {
    /// One that declares `name`, and can't be used.
    pub fn refused(name: String, error: Error) -> Self {
        let vars = vec![Name { text: name, span: Span::default() }];
        Self { vars, refusal: Some(error), ..Self::default() }
    }

    /// The names that it declares.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let Declarations { variables, functions } = &self.body.declarations;
        let functions = functions.iter().filter_map(|it| it.name.as_ref());
        let variables = variables.iter().map(|(name, _)| name).chain(&self.vars);
        functions.chain(variables).map(|it| it.text.as_str())
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug)]
pub struct Function {
    pub name: Option<Name>,
    pub kind: FunctionKind,
    pub parameters: Elements,
    /// The names that the parameters bind.
    pub parameter_names: Vec<Name>,
    /// The names of its `var`s, other than those of its parameters.
    pub vars: Vec<Name>,
    /// The parameters that it never mentions.
    pub unused: FxHashSet<String>,
    pub uses_arguments: bool,
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FunctionKind {
    Declaration,
    /// Its name is visible inside it only.
    Expression,
    Arrow,
    Method,
}

#[derive(Debug)]
pub struct Class {
    pub name: Option<Name>,
    pub parent: Option<Expression>,
    pub constructor: Option<Arc<Function>>,
    /// What its prototype has.
    pub methods: Vec<Property>,
    /// What each instance is given. A private method is one of these.
    pub fields: Vec<Property>,
    pub statics: Vec<Static>,
    pub span: Span,
}

#[derive(Debug)]
pub enum Static {
    Property(Property),
    Block(Statement),
}

/// What a pair of braces declares.
#[derive(Debug, Default)]
pub struct Declarations {
    pub variables: Vec<(Name, Mutability)>,
    pub functions: Vec<Arc<Function>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mutability {
    Variable,
    Constant,
}

#[derive(Debug, Default)]
pub struct Block {
    pub declarations: Declarations,
    pub statements: Vec<Statement>,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum StatementKind {
    Empty,
    Expression(Expression),
    /// Gives declared names their first values.
    Initialize(Vec<(Pattern, Expression)>),
    Block(Block),
    /// `if`, each `else if`, and `else`.
    If(Vec<(Expression, Statement)>, Option<Box<Statement>>),
    Loop(Box<Loop>),
    ForOf(Box<ForOf>),
    Switch(Box<Switch>),
    Labelled(JumpTarget, Box<Statement>),
    /// `break` or `continue`.
    Jump(JumpTarget),
    Return(Option<Expression>),
    /// Fails the cell. Nothing can catch it, so what is thrown doesn't matter.
    Throw,
}

/// The end of a statement, or of a loop's body. Unique within a source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JumpTarget(pub u32);

impl JumpTarget {
    /// The end of the innermost optional chain. No statement has this number.
    pub const CHAIN: Self = Self(0);
}

/// Where `break` and `continue` go.
#[derive(Clone, Copy, Debug)]
pub struct LoopTargets {
    pub exit: JumpTarget,
    pub next: JumpTarget,
}

/// `while`, `do…while`, or a `for` after its first clause.
#[derive(Debug)]
pub struct Loop {
    pub targets: LoopTargets,
    pub test_before: Option<Expression>,
    pub body: Statement,
    pub update: Option<Expression>,
    pub test_after: Option<Expression>,
}

#[derive(Debug)]
pub struct ForOf {
    pub targets: LoopTargets,
    pub declarations: Declarations,
    pub element: Pattern,
    /// For a `for…in`, the object whose keys it goes through.
    pub array: Expression,
    pub is_over_keys: bool,
    pub body: Statement,
}

#[derive(Debug)]
pub struct Switch {
    pub exit: JumpTarget,
    pub subject: Expression,
    pub declarations: Declarations,
    /// Each `case`, or `default`, with its statements.
    pub cases: Vec<(Option<Expression>, Vec<Statement>)>,
}

#[derive(Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExpressionKind {
    Number(f64),
    Boolean(bool),
    Undefined,
    Null,
    This,
    String(Arc<str>),
    /// A template literal that has substitutions, as its pieces.
    Template(Vec<Expression>),
    Name(Name),
    /// A [helper of a build tool](tools), unless what is written there turns out to be the user's own.
    Tool(Option<Box<Expression>>, &'static str),
    /// What a kernel can't use, in a function that may never reach it.
    Refused(Error),
    /// `(0, module.name)`, as bundlers call an import. Without such a module it is just `name`.
    Imported(Name, Name),
    Array(Vec<Item>),
    Object(Vec<Property>),
    Function(Arc<Function>),
    Class(Arc<Class>),
    /// `super`, which is the callee of a call or the object of an access.
    Super,
    Access(Box<Access>),
    /// Accesses and calls that end with `undefined` at the first `Optional` that has nothing.
    OptionalChain(Box<Expression>),
    /// What stands before a `?.`.
    Optional(Box<Expression>),
    Call(Box<Expression>, Vec<Item>),
    New(Box<Expression>, Vec<Item>),
    Unary(Prefix, Box<Expression>),
    /// Operators applied from left to right. A long sum is one of these, and not deep.
    Chain(Box<Expression>, Vec<(Infix, Expression)>),
    /// `a ? b : c ? d : e`
    Conditional(Vec<(Expression, Expression)>, Box<Expression>),
    Assign(Box<Pattern>, Box<Expression>),
    /// `place op= operand`
    Compound(Box<LValue>, Infix, Box<Expression>),
    /// `++` or `--`.
    Update {
        place: Box<LValue>,
        by: f64,
        gives_old: bool,
    },
}

/// An element of an array literal, or an argument.
#[derive(Debug)]
pub enum Item {
    One(Expression),
    Spread(Expression),
}

#[derive(Debug)]
pub enum Property {
    One(Key, Expression),
    Getter(Key, Arc<Function>),
    Setter(Key, Arc<Function>),
    Spread(Expression),
}

/// `object.name` or `object[index]`.
#[derive(Debug)]
pub struct Access {
    pub object: Expression,
    pub key: Key,
    pub span: Span,
}

impl Access {
    /// Whether it is `name[name.length]`.
    pub fn is_at_length(&self) -> bool {
        let name = |it: &Expression| {
            if let ExpressionKind::Name(it) = &it.kind { Some(it.text.clone()) } else { None }
        };
        matches!(&self.key, Key::Index(Expression { kind: ExpressionKind::Access(inner), .. })
            if matches!(&inner.key, Key::Name(it) if it.text == "length") && name(&inner.object).is_some_and(|it| Some(it) == name(&self.object)))
    }
}

#[derive(Debug)]
pub enum Key {
    Name(Name),
    Index(Expression),
}

#[derive(Clone, Copy, Debug)]
pub enum Prefix {
    Plus,
    Minus,
    Not,
    Complement,
    Void,
    TypeOf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Infix {
    /// An operator on two numbers.
    Numeric(crate::graph::Binary),
    Power,
    Greater,
    GreaterOrEqual,
    Equal {
        strict: bool,
        negated: bool,
    },
    And,
    Or,
    Coalesce,
    In,
    InstanceOf,
    Comma,
}

/// What can be assigned to.
#[derive(Debug)]
pub enum LValue {
    Variable(Name),
    Access(Access),
}

#[derive(Debug)]
pub enum Pattern {
    /// A `let`, a `const` or a parameter, getting its first value.
    Binding(Name),
    LValue(LValue),
    Array(Box<Elements>),
    /// Its properties, and what takes the rest.
    Object(Vec<(Name, Defaulted)>, Option<Box<Pattern>>),
}

#[derive(Debug)]
pub struct Defaulted {
    pub pattern: Pattern,
    pub default: Option<Expression>,
    pub span: Span,
}

/// The parts of an array pattern, or a function's parameters.
#[derive(Debug, Default)]
pub struct Elements {
    /// `None` for a hole.
    pub each: Vec<Option<Defaulted>>,
    pub rest: Option<Pattern>,
    pub span: Span,
}
