//! Runs a kernel symbolically, and records what it does to numbers as a [`Graph`].
//!
//! Every call is inlined. A variable, an element or a property is a *slot* that holds a [`Value`],
//! and the [`State`] is the contents of all slots. Where paths meet, their states are merged
//! through phis. So a reference is just the identity of an [`Object`], and aliases behave as they
//! do in JavaScript.

mod access;
mod arrays;
mod assign;
mod calls;
mod carry;
mod cells;
mod checks;
mod classes;
mod columns;
mod expression;
mod findings;
mod flow;
mod functions;
mod growth;
mod lengths;
mod lists;
mod logs;
mod long;
mod loops;
mod methods;
mod modules;
mod natives;
mod object;
mod operators;
mod outside;
mod properties;
mod records;
mod reflection;
mod results;
mod scope;
mod scratch;
mod sort;
mod state;
mod statement;
mod strings;
mod value;
mod views;

use std::collections::BTreeMap;
use std::rc::Rc;

use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result, Span};
use percell_signature::{Observer, Returns};
use rustc_hash::FxHashMap;

use crate::graph::{self, Action, Graph, Label, Node, Op};
use crate::syntax::Program;
use crate::{Settings, builtins::Builtin, limits};
use findings::Findings;
use object::{Object, ObjectId};
use scope::Scope;
use state::{Slot, SlotSite, State};
use value::Value;

/// An evaluated kernel.
pub struct Kernel {
    pub graph: Graph,
    /// The label that a finished cell jumps to. Its phis are the outputs' components.
    pub end: Label,
    pub outputs: Vec<Output>,
    pub returns: Returns,
}

pub fn evaluate(
    program: &Program,
    settings: &Settings,
    observer: &mut Observer<'_>,
) -> Result<Kernel> {
    let (mut findings, mut work) = (Findings::default(), 0);
    loop {
        findings.are_new = false;
        let result = Evaluator::new(program, settings, observer, &mut findings, &mut work).kernel();
        if !findings.are_new {
            return result.map(list_stored_values).and_then(refuse_lost_kinds);
        }
    }
}

/// Refuses a kernel that could tell a `null` or a boolean in an array from the number that it became.
fn refuse_lost_kinds(kernel: Kernel) -> Result<Kernel> {
    let (graph, mut place) = (&kernel.graph, None);
    if graph.ops.iter().any(|it| matches!(it, Op::LostKind)) {
        let live = graph.live(&graph.phis[kernel.end.0]);
        graph::walk(&graph.instructions, &mut |instruction| match instruction.action {
            Action::Compute(it) if live[it.index()] && matches!(graph[it], Op::LostKind) => {
                place.get_or_insert(instruction.span);
            }
            _ => {}
        });
    }
    let Some(place) = place else { return Ok(kernel) };
    let message = "this array mixes numbers, booleans, `null` or `undefined`, and the kernel tests which an element is";
    Err(Error::new(ErrorKind::Argument, message)
        .at(place)
        .with_help("pass only numbers or only booleans; NaN can stand for a missing number"))
}

/// Gives each memory its inputs, now that no more instructions can be discarded.
fn list_stored_values(mut kernel: Kernel) -> Kernel {
    let instructions = std::mem::take(&mut kernel.graph.instructions);
    graph::walk(&instructions, &mut |instruction| match &instruction.action {
        Action::Fill { memory, values } => kernel.graph.inputs_mut(*memory).extend(values),
        Action::Write { memory, value, .. } => kernel.graph.inputs_mut(*memory).push(*value),
        _ => {}
    });
    kernel.graph.instructions = instructions;
    kernel
}

/// Why evaluation doesn't go on along this path.
enum Stop {
    /// The path has jumped.
    Left,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

type Flow<T = Value> = std::result::Result<T, Stop>;

struct Evaluator<'a, 'c> {
    program: &'a Program,
    settings: &'a Settings,
    observer: &'a mut Observer<'c>,
    graph: Graph,
    state: State,
    /// Where each slot was declared.
    sites: Vec<SlotSite>,
    /// The slot that was made last for each origin.
    latest: FxHashMap<SlotSite, Slot>,
    objects: Vec<Object<'a>>,
    /// Where each object was made.
    origins: Vec<Span>,
    builtins: FxHashMap<Builtin, ObjectId>,
    /// For each array or structure in the call, the object that stands for the whole of it.
    given: Vec<Option<ObjectId>>,
    /// The objects from this one on are the kernel's own.
    first_local: ObjectId,
    strings: strings::Strings,
    scope: Rc<Scope<'a>>,
    /// The helpers' top-level names, which lie outside every scope.
    shared: scope::Bindings<'a>,
    /// The labels that can be jumped to, outermost first.
    joins: Vec<flow::Join>,
    calls: Vec<calls::Frame>,
    /// The loops that are being evaluated, outermost first.
    loops: Vec<Span>,
    /// What each loop in the source changed when it was last evaluated.
    changed_by: FxHashMap<Span, Vec<SlotSite>>,
    findings: &'a mut Findings,
    growth: growth::Growth,
    rooms: lists::Rooms,
    scratch: scratch::Scratch,
    copies: columns::Copies,
    /// Errors that are dropped if the loop that they are in is evaluated again.
    pending_errors: Vec<Error>,
    /// The tags of the properties that no object has, each with the error for a use of it.
    lacking: BTreeMap<Node, Option<Error>>,
    results: results::Results,
    log: logs::Log,
    /// The source of the tools' helpers, once one is called. Errors don't point into it.
    tools: Span,
    depth: usize,
    /// What has counted toward [`limits::WORK`], in this evaluation and those that were given up.
    work: &'a mut usize,
}

impl<'a, 'c> Evaluator<'a, 'c> {
    fn new(
        program: &'a Program,
        settings: &'a Settings,
        observer: &'a mut Observer<'c>,
        findings: &'a mut Findings,
        work: &'a mut usize,
    ) -> Self {
        Self {
            program,
            settings,
            observer,
            graph: Graph::new(settings.double),
            state: State::default(),
            sites: Vec::new(),
            latest: FxHashMap::default(),
            objects: Vec::new(),
            origins: Vec::new(),
            builtins: FxHashMap::default(),
            given: Vec::new(),
            first_local: ObjectId(0),
            strings: strings::Strings::default(),
            scope: Rc::default(),
            shared: FxHashMap::default(),
            joins: Vec::new(),
            calls: Vec::new(),
            loops: Vec::new(),
            changed_by: FxHashMap::default(),
            findings,
            growth: growth::Growth::default(),
            rooms: lists::Rooms::default(),
            scratch: scratch::Scratch::default(),
            copies: columns::Copies::default(),
            pending_errors: Vec::new(),
            lacking: BTreeMap::new(),
            log: logs::Log::default(),
            tools: Span::default(),
            results: results::Results::default(),
            depth: 0,
            work,
        }
    }

    fn kernel(mut self) -> Result<Kernel> {
        self.declare_outside_objects();
        self.declare_results();
        self.declare_log();
        self.declare_scratch();
        let end = self.graph.label();
        let finished =
            self.run().and_then(|()| self.check_scratch()).and_then(|()| self.finish(end));
        if let Some(defer_error) = self.pending_errors.first() {
            return Err(defer_error.clone());
        }
        match finished {
            Ok((outputs, returns)) => Ok(Kernel { graph: self.graph, end, outputs, returns }),
            Err(Stop::Failed(error)) => Err(error),
            Err(Stop::Left) => {
                let (outputs, returns) = self.endless_outputs();
                Ok(Kernel { graph: self.graph, end, outputs, returns })
            }
        }
    }

    /// Evaluates something at `span`, within the limits.
    fn nested<T>(&mut self, span: Span, evaluate: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.graph.span;
        if !(self.tools.start..self.tools.end).contains(&span.start) {
            self.graph.span = span;
        }
        if self.depth == limits::INLINED_DEPTH {
            return Err(self.too_large("this nests too deeply once helpers are inlined"));
        }
        self.spend(1)?;
        self.depth += 1;
        let result = evaluate(self);
        self.depth -= 1;
        self.graph.span = outer;
        result
    }

    fn spend(&mut self, work: usize) -> Flow<()> {
        *self.work += work;
        if *self.work + self.graph.time() > limits::WORK
            || self.graph.ops.len() > limits::OPERATIONS
        {
            return Err(self.too_large("the kernel is too large once it is inlined and unrolled"));
        }
        Ok(())
    }

    fn too_large(&self, message: impl Into<String>) -> Stop {
        let error = Error::new(ErrorKind::Limit, message).at(self.graph.span);
        error
            .with_help(
                "use loops in place of repeated calls and array methods, or split the kernel",
            )
            .into()
    }

    /// An error at what is being evaluated.
    fn error(&self, message: impl Into<String>, help: impl Into<String>) -> Error {
        crate::refusal(self.graph.span, message).with_help(help)
    }

    fn refuse<T>(&self, message: impl Into<String>, help: impl Into<String>) -> Flow<T> {
        Err(self.error(message, help).into())
    }

    /// Notes an error that stands unless this pass over a loop is discarded, and gives `undefined`.
    fn defer_error(&mut self, error: Error) -> Value {
        self.pending_errors.push(error);
        self.undefined()
    }
}
