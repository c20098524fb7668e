//! The frame of a pass that replaces each value of some types with several of other types.

use crate::Iteration;
use crate::analysis::ranges::{Range, Ranges};
use crate::ir::*;
use crate::library::expr::{Code, Expr};
use crate::passes::is_too_large;

/// How the missing types are emulated.
pub trait Emulation<'a>: Copy {
    fn replaces(ty: Type) -> bool;

    fn constant(code: &'a Code<'a>, scalar: Scalar) -> Self;

    /// A number that the launch supplies.
    fn supplied(code: &'a Code<'a>, quantity: Quantity, domain: Domain) -> Self;

    /// The values that stand for it in a branch's results, a loop's state or an array. Their number
    /// and types depend only on `domain`, and for zero they are zeros.
    fn pieces(self, domain: Domain) -> Vec<Expr<'a>>;

    fn from_pieces(pieces: &[Expr<'a>], domain: Domain) -> Self;

    /// An index or a count, if integers are what it replaces.
    fn index(self) -> Expr<'a>;

    /// The result of an operation, or `None` to have it copied.
    fn op(split: &Split<'a, Self>, op: &Op, result: Domain) -> Option<Lowered<'a, Self>>;
}

/// The type of a value or an element in the old module, and what it can be.
#[derive(Clone, Copy)]
pub struct Domain {
    pub ty: Type,
    pub range: Range,
}

/// What an old value has become.
#[derive(Clone, Copy)]
pub enum Lowered<'a, E> {
    Plain(Expr<'a>),
    Emulated(E),
}

pub struct Split<'a, E> {
    pub source: &'a Module,
    pub code: &'a Code<'a>,
    ranges: Ranges,
    values: Vec<Option<Lowered<'a, E>>>,
    /// One array for each piece.
    locals: Vec<Vec<LocalId>>,
    tables: Vec<(Domain, Vec<TableId>)>,
}

impl<'a, E: Emulation<'a>> Split<'a, E> {
    /// Copies `source` into `code`.
    pub fn run(source: &'a Module, code: &'a Code<'a>) -> Module {
        let (ranges, values) = (Ranges::of(source), vec![None; source.values.len()]);
        let mut split =
            Self { source, code, ranges, values, locals: Vec::new(), tables: Vec::new() };
        split.locals =
            (0..source.locals.len() as u32).map(|it| split.declare_local(LocalId(it))).collect();
        split.tables = source.tables.iter().map(|it| split.declare_table(it)).collect();
        split.block(&source.body);
        let yields = source.body.yields.iter().map(|&it| split.plain(it).value).collect();
        std::mem::take(&mut *code.builder()).finish(source.outputs.clone(), yields)
    }

    pub fn domain(&self, old: Value) -> Domain {
        let range = self.ranges.get(old);
        let range = if range.is_empty() { range.union(Range::whole(0.0, 0.0)) } else { range };
        Domain { ty: self.source.ty(old), range }
    }

    /// The new form of a value whose type stays.
    pub fn plain(&self, old: Value) -> Expr<'a> {
        match self.get(old) {
            Lowered::Plain(new) => new,
            Lowered::Emulated(_) => unreachable!("{old:?} is emulated"),
        }
    }

    /// The new form of a value whose type goes.
    pub fn emulated(&self, old: Value) -> E {
        match self.get(old) {
            Lowered::Emulated(new) => new,
            Lowered::Plain(_) => unreachable!("{old:?} isn't emulated"),
        }
    }

    fn get(&self, old: Value) -> Lowered<'a, E> {
        let Definition::Ambient(ambient) = *self.source.definition(old) else {
            return self.values[old.index()].expect("a value is defined before it is used");
        };
        let (code, domain) = (self.code, self.domain(old));
        if !E::replaces(domain.ty) {
            let new = code.builder().ambient(ambient);
            code.builder().promise(new, self.source.promised(old));
            return Lowered::Plain(code.expr(new));
        }
        // The result isn't cached, since the code that this adds is visible only in the present
        // block.
        Lowered::Emulated(match ambient {
            Ambient::Constant(scalar) | Ambient::Opaque(scalar) => E::constant(code, scalar),
            Ambient::Undefined(ty) => E::constant(code, Scalar::of(ty, 0.0)),
            _ => E::supplied(code, ambient.quantity().expect("a launch supplies it").0, domain),
        })
    }

    fn index(&self, old: Value) -> Value {
        match self.get(old) {
            Lowered::Plain(new) => new.value,
            Lowered::Emulated(new) => new.index().value,
        }
    }

    fn pieces(new: Lowered<'a, E>, domain: Domain) -> Vec<Value> {
        match new {
            Lowered::Plain(new) => vec![new.value],
            Lowered::Emulated(new) => new.pieces(domain).iter().map(|it| it.value).collect(),
        }
    }

    fn constant(&self, scalar: Scalar) -> Lowered<'a, E> {
        match E::replaces(scalar.ty()) {
            true => Lowered::Emulated(E::constant(self.code, scalar)),
            false => Lowered::Plain(self.code.expr(self.code.builder().constant(scalar))),
        }
    }

    fn piece_types(&self, domain: Domain) -> Vec<Type> {
        let pieces = Self::pieces(self.constant(Scalar::of(domain.ty, 0.0)), domain);
        pieces.into_iter().map(|it| self.code.builder().ty(it)).collect()
    }

    fn assemble(&self, pieces: impl Iterator<Item = Value>, domain: Domain) -> Lowered<'a, E> {
        let pieces: Vec<_> = pieces.map(|it| self.code.expr(it)).collect();
        match E::replaces(domain.ty) {
            true => Lowered::Emulated(E::from_pieces(&pieces, domain)),
            false => Lowered::Plain(pieces[0]),
        }
    }

    /// The pieces of each of `values`, as the matching receiver holds them.
    fn send(&self, values: impl IntoIterator<Item = Value>, receivers: &[Value]) -> Vec<Value> {
        let send = |(value, &receiver)| {
            let domain = self.domain(receiver);
            if !self.source.is_undefined(value) {
                return Self::pieces(self.get(value), domain);
            }
            let types = self.piece_types(domain);
            types.into_iter().map(|ty| self.code.builder().undefined(ty)).collect()
        };
        values.into_iter().zip(receivers).flat_map(send).collect()
    }

    /// Defines each of `receivers` from its share of `pieces`.
    fn receive(&mut self, receivers: &[Value], pieces: impl IntoIterator<Item = Value>) {
        let mut pieces = pieces.into_iter();
        for &old in receivers {
            let domain = self.domain(old);
            let new = self.assemble(pieces.by_ref().take(self.piece_types(domain).len()), domain);
            if let (Lowered::Plain(new), Some(bounds)) = (new, self.source.promised(old)) {
                self.code.builder().promise(new.value, Some(bounds));
            }
            self.values[old.index()] = Some(new);
        }
    }

    fn local_domain(&self, local: LocalId) -> Domain {
        Domain { ty: self.source[local].ty, range: self.ranges.local(local) }
    }

    fn declare_local(&self, local: LocalId) -> Vec<LocalId> {
        let Local { ty, length, bounds } = self.source[local];
        let bounds = bounds.filter(|_| !E::replaces(ty));
        let types = self.piece_types(self.local_domain(local));
        types.into_iter().map(|ty| self.code.builder().local(ty, length, bounds)).collect()
    }

    fn declare_table(&self, Table { ty, elements }: &Table) -> (Domain, Vec<TableId>) {
        let range = elements.iter().fold(Range::whole(0.0, 0.0), |all, &it| all.union(it.into()));
        let domain = Domain { ty: *ty, range };
        let rows =
            Vec::from_iter(elements.iter().map(|&it| Self::pieces(self.constant(it), domain)));
        let declare = |(i, ty)| {
            let mut builder = self.code.builder();
            let piece = |row: &Vec<_>| builder.module().constant(row[i]).expect("constants fold");
            let column = rows.iter().map(piece).collect();
            builder.table(ty, column)
        };
        (domain, self.piece_types(domain).into_iter().enumerate().map(declare).collect())
    }

    fn block(&mut self, block: &Block) {
        let outer = self.code.builder().span();
        for Instruction { statement, span } in &block.instructions {
            self.code.builder().at(*span);
            self.statement(statement);
        }
        self.code.builder().at(outer);
    }

    fn statement(&mut self, statement: &Statement) {
        let code = self.code;
        match statement {
            Statement::Compute(value) => self.values[value.index()] = Some(self.compute(*value)),
            Statement::Store { local, index, value } => self.store(*local, Some(*index), *value),
            Statement::Fill { local, value } => self.store(*local, None, *value),
            Statement::Fail { condition, fault } => {
                let condition = self.plain(*condition).value;
                code.builder().fail(condition, *fault);
            }
            Statement::If(it) => {
                let condition = self.plain(it.condition).value;
                let [then, otherwise] = [&it.then, &it.otherwise].map(|arm| {
                    code.builder().open();
                    self.block(arm);
                    let yields = self.send(arm.yields.iter().copied(), &it.results);
                    code.builder().close(yields)
                });
                let results = code.builder().branch(condition, then, otherwise);
                self.receive(&it.results, results);
            }
            Statement::Loop(it) => {
                let current: Vec<_> = it.carried.iter().map(|it| it.current).collect();
                let initial = self.send(it.carried.iter().map(|it| it.initial), &current);
                let carried = code.builder().open_loop(&initial);
                self.receive(&current, carried.iter().map(|it| it.current));
                self.block(&it.body);
                let iteration = Iteration {
                    repeat: self.plain(it.repeat).value,
                    next: self.send(it.carried.iter().map(|it| it.next), &current),
                    results: self.send(it.body.yields.iter().copied(), &it.results),
                };
                let results = code.builder().close_loop(carried, iteration, it.max_repeats);
                self.receive(&it.results, results);
            }
            Statement::For(it) => self.count(it),
        }
    }

    fn count(&mut self, it: &For) {
        let (code, count) = (self.code, self.index(it.count));
        let current: Vec<_> = it.carried.iter().map(|it| it.current).collect();
        // The same pieces hold the state in the loop and after it.
        for (&current, &result) in current.iter().zip(&it.results) {
            self.ranges.unite(current, result);
        }
        let initial = self.send(it.carried.iter().map(|it| it.initial), &current);
        let counter = code.expr(count).ty();
        let (index, carried) = code.builder().open_for_by(counter, &initial);
        self.receive(&[it.index], [index]);
        self.receive(&current, carried.iter().map(|it| it.current));
        self.block(&it.body);
        let next = self.send(it.carried.iter().map(|it| it.next), &current);
        let max = self.domain(it.count).range.max as u32;
        let max = it.max_repeats.map_or(max, |it| it.min(max));
        let results = code.builder().close_for(count, (index, carried), next, Some(max));
        self.receive(&it.results, results);
    }

    fn store(&self, local: LocalId, index: Option<Value>, value: Value) {
        let index = index.map(|it| self.index(it));
        let pieces = Self::pieces(self.get(value), self.local_domain(local));
        for (&local, piece) in self.locals[local.index()].iter().zip(pieces) {
            match index {
                Some(index) => self.code.builder().store(local, index, piece),
                None => self.code.builder().fill(local, piece),
            }
        }
    }

    fn compute(&self, value: Value) -> Lowered<'a, E> {
        let code = self.code;
        if is_too_large(code.builder().module()) {
            // The module will be refused, so anything of the right type will do.
            return self.constant(Scalar::of(self.source.ty(value), 0.0));
        }
        match *self.source.op(value).expect("the module is valid") {
            Op::LoadLocal(local, index) => {
                let index = self.index(index);
                let load = |&it| code.op(Op::LoadLocal(it, index)).value;
                self.assemble(self.locals[local.index()].iter().map(load), self.local_domain(local))
            }
            Op::LoadTable(table, index) => {
                let ((domain, tables), index) = (&self.tables[table.index()], self.index(index));
                let load = |&it| code.op(Op::LoadTable(it, index)).value;
                self.assemble(tables.iter().map(load), *domain)
            }
            ref op => E::op(self, op, self.domain(value))
                .unwrap_or_else(|| Lowered::Plain(code.op(op.map(|it| self.plain(it).value)))),
        }
    }
}
