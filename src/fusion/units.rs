//! Inlines calls into their readers, wherever that computes nothing twice.
//!
//! A call joins a unit if only that unit reads it: at its own cell, or in a kernel that reads each element
//! once, as a reduction does. Long loops stay apart. They wait for arithmetic, so inlining would save
//! little, and could cost them a backend's own schedules or pass a GPU's limit on loops.

use std::sync::{Arc, OnceLock};

use percell_core::Result;
use percell_core::analysis::{CostModel, Locality};
use percell_core::backend::{Backend, DeviceKind, Program};
use percell_core::ir::{Module, Scalar};
use percell_core::passes::fuse::{self, Feed, Site, Step};
use percell_core::passes::{Options, prepare_rest};

use super::Fuser;
use super::batch::Calls;
use super::outline::{Input, Origin, Outline, Same};
use crate::javascript::with_deep_stack;
use crate::launch;

/// The most that a cell of an inlined call, or of its reader, may repeat its loops.
pub const MAX_REPEATS: u64 = 256;
/// The most instructions in a unit. Compiling one must stay quick.
const MAX_SIZE: usize = 4096;
/// The fewest textures that OpenGL ES 2.0 lets a shader read.
const MAX_GPU_INPUTS: usize = 8;

/// Calls that are one launch.
pub struct Unit {
    /// In order. Only the last has results that are stored.
    pub calls: Vec<usize>,
    /// Each of its inputs, with the first call that takes it and its position there.
    pub inputs: Vec<(Input, usize, usize)>,
    /// Its module before lowering, unless it can't be fused.
    pub module: Option<Same<Module>>,
    /// Present if it has several calls.
    linked: Option<Arc<Linked>>,
    /// The size of the grid of the calls before the last, if that computes them at each load.
    inner_size: Option<[u32; 3]>,
}

/// Modules as one.
pub struct Linked {
    steps: Vec<(Same<Module>, Vec<Feed>)>,
    site: Site,
    module: Arc<Module>,
    program: OnceLock<Result<Box<dyn Program>>>,
}

/// Compiles a module that fusion has made.
pub fn compile(backend: &dyn Backend, module: &Module) -> Result<Box<dyn Program>> {
    let prepare = || prepare_rest(module.clone(), &backend.capabilities(), Options::default());
    backend.compile(with_deep_stack(prepare)?)
}

impl Unit {
    pub fn last(&self) -> usize {
        self.calls[self.calls.len() - 1]
    }

    /// Its program, if that isn't its one call's own.
    pub fn program(&self, backend: &dyn Backend) -> Option<Result<&dyn Program>> {
        let linked = self.linked.as_ref()?;
        let program = linked.program.get_or_init(|| compile(backend, &linked.module));
        Some(program.as_deref().map_err(Clone::clone))
    }

    pub fn uniforms(&self, calls: &Calls<'_>) -> Vec<Scalar> {
        let own = self.calls.iter().flat_map(|&it| &calls[it].prepared.uniforms).copied();
        own.chain(self.inner_size.into_iter().flatten().map(|it| Scalar::I32(it as i32))).collect()
    }

    pub fn input<'c>(
        &self,
        calls: &'c Calls<'_>,
        backend: &dyn Backend,
        at: usize,
    ) -> Result<launch::Input<'c>> {
        let (_, call, position) = self.inputs[at];
        let source = calls[call].prepared.compiled.signature.inputs()[position];
        calls[call].kernel.input(&calls[call].arguments, source, backend)
    }
}

/// A batch's units, in an order in which they can run.
pub fn of(fuser: &Fuser, backend: &dyn Backend, calls: &Calls<'_>, outline: &Outline) -> Vec<Unit> {
    let module =
        |at: usize| outline.calls[at].compiled.early_module(&calls[at].kernel.code).cloned();
    let modules = (0..outline.calls.len()).map(|at| module(at).map(Same)).collect();
    let planner = Planner { backend, calls, outline, modules };
    // Each group's calls, from the last one back.
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for call in (0..outline.calls.len()).rev() {
        match groups.iter_mut().find(|it| planner.can_join(it, call)) {
            Some(group) => group.push(call),
            None => groups.push(vec![call]),
        }
    }
    let unit = |mut group: Vec<usize>| {
        group.reverse();
        planner.unit(fuser, group)
    };
    groups.into_iter().rev().map(unit).collect()
}

struct Planner<'p, 'a> {
    backend: &'p dyn Backend,
    calls: &'p Calls<'a>,
    outline: &'p Outline,
    modules: Vec<Option<Same<Module>>>,
}

impl Planner<'_, '_> {
    fn reads_once(&self, call: usize) -> bool {
        self.calls[call].kernel.code.interface().reads_once
    }

    /// A call's module, if its loops are short.
    fn short_module(&self, call: usize) -> Option<&Module> {
        self.modules[call].as_deref().filter(|it| fuse::max_repeats(it) <= MAX_REPEATS)
    }

    /// Whether a call can be inlined into a group, whose last call is first.
    fn can_join(&self, group: &[usize], call: usize) -> bool {
        let (outline, last, grid) = (self.outline, group[0], self.outline.calls[call].grid);
        let (Some(module), Some(last_module)) = (self.short_module(call), self.short_module(last))
        else {
            return false;
        };
        let is_read_once = |(reader, position, _): (usize, usize, _)| match &self.modules[reader] {
            _ if !group.contains(&reader) => false,
            _ if reader == last && self.reads_once(last) => position == 0,
            Some(module) if outline.calls[reader].grid == grid => {
                fuse::reads_own_cell(module, position, &grid.size[..grid.axes])
            }
            _ => false,
        };
        // Fast math would round one step's product and the next one's sum as one.
        let is_cpu = self.backend.report().kind == DeviceKind::Cpu;
        let [is_fast, last_is_fast] = [module, last_module].map(Module::allows_fast_math);
        let joined = [group, &[call]].concat();
        !outline.calls[call].is_held
            && !outline.feeds_tail(call)
            && !self.reads_once(call)
            && outline.is_plain(call)
            && outline.readers(call).next().is_some()
            && outline.readers(call).all(is_read_once)
            && (is_fast == last_is_fast && !(is_fast && is_cpu))
            && (is_cpu || self.inputs(&joined).len() <= MAX_GPU_INPUTS)
            && self.size(&joined) <= MAX_SIZE
    }

    fn size(&self, group: &[usize]) -> usize {
        let target = self.backend.capabilities();
        let modules = Vec::from_iter(group.iter().filter_map(|&it| self.modules[it].as_deref()));
        let size =
            |it: &&Module| CostModel::new(it, &target).block_size(it.body(), Locality::Adjacent);
        let copies = if self.reads_once(group[0]) { fuse::loads(modules[0], 0).len() } else { 1 };
        size(&modules[0]) + copies * modules[1..].iter().map(size).sum::<usize>()
    }

    /// [`Unit::inputs`].
    fn inputs(&self, group: &[usize]) -> Vec<(Input, usize, usize)> {
        let mut inputs: Vec<(Input, usize, usize)> = Vec::new();
        for &call in group {
            for (position, input) in self.outline.calls[call].inputs.iter().enumerate() {
                let is_inside = input.producer().is_some_and(|it| group.contains(&it));
                if group.len() == 1 || (!is_inside && inputs.iter().all(|it| it.0 != *input)) {
                    inputs.push((*input, call, position));
                }
            }
        }
        inputs
    }

    fn unit(&self, fuser: &Fuser, calls: Vec<usize>) -> Unit {
        let (inputs, last) = (self.inputs(&calls), calls[calls.len() - 1]);
        if calls.len() == 1 {
            let module = self.modules[last].clone();
            return Unit { calls, inputs, module, linked: None, inner_size: None };
        }
        let feed = |input: &Input| match input.origin {
            Origin::Pending(it)
                if let Some(step) = calls.iter().position(|&call| call == it.call) =>
            {
                Feed::Output { step, output: it.output }
            }
            _ => Feed::Input(inputs.iter().position(|it| it.0 == *input).expect("it is listed")),
        };
        let step = |&call: &usize| {
            let module = self.modules[call].clone().expect("it has joined a unit");
            (module, self.outline.calls[call].inputs.iter().map(feed).collect())
        };
        let site = if self.reads_once(last) { Site::Load } else { Site::Cell };
        let linked = link(fuser, calls.iter().map(step).collect(), site);
        let inner_size = (site == Site::Load).then(|| self.outline.calls[calls[0]].grid.size);
        Unit {
            calls,
            inputs,
            module: Some(Same(linked.module.clone())),
            linked: Some(linked),
            inner_size,
        }
    }
}

fn link(fuser: &Fuser, steps: Vec<(Same<Module>, Vec<Feed>)>, site: Site) -> Arc<Linked> {
    if let Some((known, ())) =
        fuser.linked.find(|it| (it.site == site && it.steps == steps).then_some(()))
    {
        return known;
    }
    let borrowed = Vec::from_iter(steps.iter().map(|(module, feeds)| Step { module, feeds }));
    let module = Arc::new(with_deep_stack(|| fuse::inline(&borrowed, site)));
    let linked = Arc::new(Linked { steps, site, module, program: OnceLock::new() });
    fuser.linked.insert(linked.clone());
    linked
}
