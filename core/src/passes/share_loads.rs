//! Stages what a loop loads in arrays that a work group can fill together.
//!
//! ```text
//! for %i < %n {             =>    for %i < %n {
//!   ... a[cell.y, %i] ...           if %i % 8 == 0 { for %t < 8 { local0[%t] = a[cell.y, min(%i + %t, %n - 1)] } }
//! }                                 ... local0[%i % 8] ...
//!                                 }
//! ```
//!
//! The result is still right for one cell alone. But eight neighbours along x would fill `local0` alike,
//! so they may have one copy in work-group memory, and each run one iteration of the loop that fills it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::{Rewriter, Rule};
use super::{dead_code, run_pass};
use crate::analysis::Uniformity;
use crate::ir::*;

/// The invocations of a work group along x and along y, and so the iterations in a stage.
pub const GROUP_SIDE: u32 = 8;
/// The most loads that are staged. With padding they take under 16 KB, which every GPU has.
const MAX_LOADS: usize = 48;

/// Which parts of a module a work group shares. Every invocation of the group must run the module.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sharing {
    /// For each local array, the axis along which neighbours share it. No index into one is out of bounds.
    pub arrays: Vec<Axis>,
    /// The indices of the loops that fill them. An invocation runs only the iteration that is its place in
    /// the group along that axis.
    loops: FxHashMap<Value, Axis>,
}

impl Sharing {
    /// The axis along which a loop's iterations are dealt out, if they are.
    pub fn axis_of(&self, it: &For) -> Option<Axis> {
        self.loops.get(&it.index).copied()
    }

    /// Whether a block fills shared arrays, and so needs a barrier at each end.
    pub fn is_stage(&self, block: &Block) -> bool {
        let fills = |it: &Instruction| matches!(&it.statement, Statement::For(it) if self.axis_of(it).is_some());
        block.instructions.iter().any(fills)
    }

    /// The elements from one copy of a shared array to the next. The padding puts the same element of each
    /// in other banks.
    pub fn pitch(local: &Local) -> u32 {
        local.length + 4
    }
}

/// Stages the loads of a module that has integers, if it has any that neighbours share.
///
/// All its loops must have the same count in every cell, so that a group reaches each barrier together.
pub fn share_loads(module: &Module) -> Option<(Module, Sharing)> {
    let uniformity = Uniformity::of(module);
    let diverges = |it: &Statement| match it {
        Statement::For(it) => !uniformity.is_uniform(it.count),
        _ => it.blocks().any(|it| it.any(&Statement::is_loop)) || it.is_loop(),
    };
    if !module.locals().is_empty() || module.body.any(&diverges) {
        return None;
    }
    let rule = Stage {
        uniformity,
        room: MAX_LOADS,
        staged: FxHashMap::default(),
        sharing: Sharing::default(),
    };
    let mut rewriter = Rewriter::new(module, rule);
    let yields = rewriter.inline(&module.body);
    let Rewriter { builder, rule: Stage { sharing, .. }, .. } = rewriter;
    let finish = || dead_code::run(builder.finish(module.outputs.clone(), yields));
    (!sharing.arrays.is_empty()).then(|| (run_pass("share-loads", finish), sharing))
}

struct Stage {
    uniformity: Uniformity,
    /// How many more loads may be staged.
    room: usize,
    /// For each load that is staged, its array and its index there in the present iteration.
    staged: FxHashMap<Value, (LocalId, Value)>,
    sharing: Sharing,
}

/// The loads of one type that neighbours along one axis share.
struct Group {
    axis: Axis,
    ty: Type,
    loads: Vec<Value>,
}

/// The operations of a loop's body that need nothing of the iteration but its index.
fn of_the_index(module: &Module, it: &For) -> Vec<Value> {
    let mut changing: FxHashSet<_> = it.carried.iter().map(|it| it.current).collect();
    let mut found = Vec::new();
    for Instruction { statement, .. } in &it.body.instructions {
        match *statement {
            Statement::Compute(value)
                if !statement.operands(module).iter().any(|it| changing.contains(it)) =>
            {
                found.push(value)
            }
            _ => changing.extend(statement.results()),
        }
    }
    found
}

impl Stage {
    fn groups(&self, module: &Module, operations: &[Value]) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        for &load in operations.iter().filter(|&&it| matches!(module.op(it), Some(Op::Load(..)))) {
            // What the whole group loads alike is one fetch already.
            let axis = match [Axis::X, Axis::Y].map(|it| self.uniformity.is_uniform_along(load, it))
            {
                [true, false] => Axis::X,
                [false, true] => Axis::Y,
                _ => continue,
            };
            let ty = module.ty(load);
            match groups.iter_mut().find(|it| (it.axis, it.ty) == (axis, ty)) {
                Some(group) => group.loads.push(load),
                None => groups.push(Group { axis, ty, loads: vec![load] }),
            }
        }
        groups
    }
}

impl Rule for Stage {
    fn compute(rewriter: &mut Rewriter<'_, Self>, value: Value, _: &Op) -> Option<Value> {
        let &(array, index) = rewriter.rule.staged.get(&value)?;
        Some(rewriter.builder.op(Op::LoadLocal(array, index)))
    }

    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let Statement::For(it) = statement else { return None };
        if it.body.any(&Statement::is_loop) || it.max_repeats.is_some_and(|it| it < GROUP_SIDE) {
            return None;
        }
        let operations = of_the_index(rewriter.source, it);
        let groups = rewriter.rule.groups(rewriter.source, &operations);
        let loads = Some(groups.iter().map(|it| it.loads.len()).sum()).filter(|&it| it > 0)?;
        rewriter.rule.room = rewriter.rule.room.checked_sub(loads)?;

        let (count, initial) = (rewriter.get(it.count), rewriter.initial(&it.carried));
        let b = &mut rewriter.builder;
        let last = b.sub(count, 1);
        let (index, carried) = b.open_for(&initial);
        let turn = b.and(index, GROUP_SIDE as i32 - 1);
        let begins = b.eq(turn, 0);
        b.open();
        let fill = |group| rewriter.fill(it, &operations, group, [index, last]);
        let arrays: Vec<_> = groups.iter().map(fill).collect();
        let b = &mut rewriter.builder;
        let stage = b.close(Vec::new());
        b.branch(begins, stage, Block::default());

        for (Group { loads, .. }, array) in groups.iter().zip(arrays) {
            let first = b.mul(turn, loads.len() as i32);
            let places = loads.iter().zip(0..).map(|(&it, at)| (it, (array, b.add(first, at))));
            rewriter.rule.staged.extend(places);
        }
        rewriter.carry(&it.carried, &carried);
        let next = rewriter.for_body(it, index);
        Some(rewriter.builder.close_for(count, (index, carried), next, it.max_repeats))
    }
}

impl Rewriter<'_, Stage> {
    /// Fills a new array with a group's loads in the iterations from `first` on, and gives it.
    fn fill(
        &mut self,
        it: &For,
        operations: &[Value],
        group: &Group,
        [first, last]: [Value; 2],
    ) -> LocalId {
        let (b, width) = (&mut self.builder, group.loads.len() as i32);
        let array = b.local(group.ty, GROUP_SIDE * width as u32, None);
        let (turn, carried) = b.open_for(&[]);
        let index = b.add(first, turn);
        let (index, start) = (b.min(index, last), b.mul(turn, width));
        self.set(it.index, index);
        operations.iter().for_each(|&it| self.copy(&Statement::Compute(it)));
        for (&load, at) in group.loads.iter().zip(0..) {
            let (value, place) = (self.get(load), self.builder.add(start, at));
            self.builder.store(array, place, value);
        }
        let count = self.builder.constant(GROUP_SIDE as i32);
        self.builder.close_for(count, (turn, carried), Vec::new(), None);
        self.rule.sharing.arrays.push(group.axis);
        self.rule.sharing.loops.insert(turn, group.axis);
        array
    }
}
