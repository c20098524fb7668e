//! Removes whatever no output and no failure depends on.
//!
//! ```text
//! %0 = multiply cell.x, 3    =>    %1 = negate cell.y
//! %1 = negate cell.y               yield %1
//! yield %1
//! ```
//!
//! Until the loop limit is in place, a loop stays even if nothing uses it: it may have to fail the
//! run, and the front end's ranges and bounds count on that.

use crate::ir::*;

pub(super) fn run(module: Module) -> Module {
    sweep(module, false)
}

pub(super) fn keeping_loops(module: Module) -> Module {
    sweep(module, true)
}

fn sweep(mut module: Module, keep_loops: bool) -> Module {
    let live = Dependencies::of(&module, keep_loops).live();
    let mut body = std::mem::take(&mut module.body);
    Sweep { live, statements: module.values.len() + module.locals.len() }.block(&mut body);
    module.body = body;
    module
}

/// The graph of what needs what. Its nodes are the values, then the local arrays, then the
/// statements other than `Compute`, in the order of [`Block::walk`].
struct Dependencies<'a> {
    module: &'a Module,
    needs: Vec<smallvec::SmallVec<[u32; 4]>>,
    roots: Vec<usize>,
    keep_loops: bool,
}

impl<'a> Dependencies<'a> {
    fn of(module: &'a Module, keep_loops: bool) -> Self {
        let needs = vec![Default::default(); module.values.len() + module.locals.len()];
        let roots = module.body.yields.iter().map(|it| it.index()).collect();
        let mut graph = Self { module, needs, roots, keep_loops };
        graph.block(&module.body, None);
        graph
    }

    fn live(mut self) -> Vec<bool> {
        let mut live = vec![false; self.needs.len()];
        while let Some(node) = self.roots.pop() {
            if !std::mem::replace(&mut live[node], true) {
                self.roots.extend(self.needs[node].iter().map(|&it| it as usize));
            }
        }
        live
    }

    fn local(&self, local: LocalId) -> usize {
        self.module.values.len() + local.index()
    }

    fn need(&mut self, node: usize, values: impl IntoIterator<Item = Value>) {
        self.needs[node].extend(values.into_iter().map(|it| it.0));
    }

    fn link(&mut self, node: usize, needed: usize) {
        self.needs[node].push(needed as u32);
    }

    fn block(&mut self, block: &Block, parent: Option<usize>) {
        for Instruction { statement, .. } in &block.instructions {
            match statement {
                Statement::Compute(value) => {
                    self.need(value.index(), statement.operands(self.module));
                    if let Some(&Op::LoadLocal(local, _)) = self.module.op(*value) {
                        self.link(value.index(), self.local(local));
                    }
                }
                _ => self.statement(statement, parent),
            }
        }
    }

    fn statement(&mut self, statement: &Statement, parent: Option<usize>) {
        let node = self.needs.len();
        self.needs.push(parent.map(|it| it as u32).into_iter().collect());
        for (i, result) in statement.results().iter().enumerate() {
            self.link(result.index(), node);
            let yields = statement.blocks().filter_map(|block| block.yields.get(i));
            self.need(result.index(), yields.copied());
        }
        self.need(node, statement.operands(self.module));
        for it in statement.carried() {
            self.need(it.current.index(), [it.initial, it.next]);
        }
        match statement {
            Statement::Store { local, .. } | Statement::Fill { local, .. } => {
                self.link(self.local(*local), node);
            }
            Statement::For(it) => {
                for (result, carried) in it.results.iter().zip(&it.carried) {
                    self.need(result.index(), [carried.current]);
                }
            }
            _ => {}
        }
        if matches!(statement, Statement::Fail { .. }) || (self.keep_loops && statement.is_loop()) {
            self.roots.push(node);
        }
        statement.blocks().for_each(|block| self.block(block, Some(node)));
    }
}

struct Sweep {
    live: Vec<bool>,
    /// The node of the next statement.
    statements: usize,
}

impl Sweep {
    fn block(&mut self, block: &mut Block) {
        block.instructions.retain_mut(|it| self.statement(&mut it.statement));
    }

    /// Drops the entries of `list` whose value in `keys` is dead.
    fn thin<T>(&self, list: &mut Vec<T>, keys: &[Value]) {
        let mut keys = keys.iter();
        list.retain(|_| keys.next().is_some_and(|it| self.live[it.index()]));
    }

    fn statement(&mut self, statement: &mut Statement) -> bool {
        if let Statement::Compute(value) = statement {
            return self.live[value.index()];
        }
        let live = self.live[self.statements];
        self.statements += 1;
        let results = statement.results().to_vec();
        match statement {
            Statement::If(it) => {
                self.thin(&mut it.results, &results);
                for arm in [&mut it.then, &mut it.otherwise] {
                    self.thin(&mut arm.yields, &results);
                    self.block(arm);
                }
            }
            Statement::Loop(it) => {
                it.carried.retain(|it| self.live[it.current.index()]);
                self.thin(&mut it.results, &results);
                self.thin(&mut it.body.yields, &results);
                self.block(&mut it.body);
            }
            Statement::For(it) => {
                let current: Vec<_> = it.carried.iter().map(|it| it.current).collect();
                self.thin(&mut it.results, &current);
                self.thin(&mut it.carried, &current);
                self.block(&mut it.body);
            }
            _ => {}
        }
        live
    }
}
