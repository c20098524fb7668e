//! Prints a prepared module as GLSL ES 1.00, 3.00 or 3.10.
//!
//! Core has already rewritten whatever a dialect lacks, so each operation is one expression here.
//! What this module adds is how arrays are read, how results are stored, and what keeps a driver's
//! optimiser from changing an answer.

mod array;
mod expression;
mod frame;
mod hoist;
mod local;
mod native;
mod precision;
mod quad;
mod statement;
mod store;

use std::collections::HashMap;

use percell_core::analysis::CoalescedLoad;
use percell_core::analysis::ranges::Ranges;
use percell_core::gpu::{Form, Recipe, Schedule, Site};
use percell_core::ir::*;
use percell_core::{Error, ErrorKind, Result};

use crate::Tier;
use crate::kernel::Kernel;
use crate::layout::Format;
use crate::pass::{Pass, Writes};
use crate::placement::{Access, Placement};
use crate::uniform::{Opaque, Uniform};
use crate::verdict::{BLANK_CODE, BLOCK};
use crate::workarounds::Workarounds;

use expression::Expression;
pub use frame::WORK_GROUP;
pub use local::spells_out;
pub use native::blame;

/// All that a shader's text depends on, besides the kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    tier: Tier,
    computed_stores: bool,
    reads_uniforms_early: bool,
    workarounds: Workarounds,
    recipe: Recipe,
    /// How each array is read, and whether it is in quads.
    arrays: Vec<Option<(Access, bool)>>,
    /// Each sheet's format, and how many pages it has.
    sheets: Vec<(Format, usize)>,
    writes: Writes,
    /// The loads that need no bounds check, in order.
    inside: Vec<Value>,
    /// The loads that are served by whole quads.
    coalesced_loads: Vec<CoalescedLoad>,
}

impl Plan {
    /// For the kernel as it was given, with every bounds check.
    pub fn plain(kernel: &Kernel, placement: &Placement, pass: &Pass) -> Self {
        Self {
            tier: kernel.profile.tier,
            computed_stores: kernel.profile.computed_stores,
            reads_uniforms_early: kernel.profile.is_software && kernel.profile.tier.has_integers(),
            workarounds: kernel.profile.workarounds,
            recipe: kernel.plain.recipe.clone(),
            arrays: placement
                .arrays
                .iter()
                .map(|it| it.map(|it| (it.access, it.in_quads)))
                .collect(),
            sheets: placement.sheets.iter().map(|it| (it.format, it.grid.pages().len())).collect(),
            writes: pass.writes.clone(),
            inside: Vec::new(),
            coalesced_loads: Vec::new(),
        }
    }

    pub fn new(kernel: &Kernel, placement: &Placement, pass: &Pass, schedule: &Schedule) -> Self {
        let in_quads =
            |it: &&CoalescedLoad| placement.arrays[it.input.index()].is_some_and(|it| it.in_quads);
        Self {
            recipe: schedule.form.recipe.clone(),
            inside: schedule.inside.clone(),
            coalesced_loads: schedule.coalesced_loads.iter().filter(in_quads).cloned().collect(),
            ..Self::plain(kernel, placement, pass)
        }
    }
}

/// A shader.
pub struct Source {
    pub text: String,
    pub uniforms: Vec<Uniform>,
    /// What each fault code means, from 1.
    pub sites: Vec<Site>,
}

/// Whether a module's shaders have any [`Site`].
pub fn can_fail(module: &Module) -> bool {
    module.locals().iter().any(local::is_filled_by_a_loop)
        || module.body().any(&|it| it.is_loop() || matches!(it, Statement::Fail { .. }))
}

pub fn write(Form { module, scalars, failing, .. }: &Form, plan: &Plan) -> Result<Source> {
    check_prepared(module, plan.tier)?;
    if !plan.computed_stores {
        local::check_searchable(module)?;
    }
    let places = plan.coalesced_loads.iter().enumerate().flat_map(|(at, coalesced)| {
        coalesced.loads.iter().map(move |&(load, offset)| (load, (at, offset)))
    });
    let mut writer = Writer {
        coalesced_at: places.collect(),
        fetched: vec![quad::Fetched::default(); plan.coalesced_loads.len()],
        failing: failing.iter(),
        module,
        scalars: *scalars,
        plan,
        integers: plan.tier.has_integers(),
        ranges: Ranges::of(module),
        values: vec![None; module.values().len()],
        inlined: statement::used_once_nearby(module),
        natives: native::Calls::of(module),
        variables: 0,
        uniforms: Vec::new(),
        looped: Vec::new(),
        loops: 0,
        globals: Vec::new(),
        functions: Vec::new(),
        sites: Vec::new(),
        main: String::new(),
        depth: 1,
    };
    writer.cell();
    if writer.sites.len() >= BLANK_CODE {
        return Err(Error::new(ErrorKind::Limit, "the kernel has too many loops for a shader"));
    }
    Ok(Source { text: writer.text(), uniforms: writer.uniforms, sites: writer.sites })
}

/// The vertex shader of a tier's draws.
pub fn vertex(tier: Tier) -> String {
    format!("{}{}", version(tier), include_str!("vertex.glsl"))
}

/// The shader that summarises a target, from one texel in `stride` each way.
pub fn inspector(tier: Tier, format: Format, stride: usize) -> String {
    let format = match format {
        Format::Packed => "PACKED",
        Format::Words(_) => "WORDS",
        Format::Floats(_) => "FLOATS",
        Format::Bytes(_) => "PIXELS",
    };
    let defines = format!("#define {format}\n#define BLOCK {BLOCK}.0\n#define STRIDE {stride}.0\n");
    format!("{}{defines}{}", version(tier), include_str!("inspect.glsl"))
}

fn version(tier: Tier) -> &'static str {
    match tier {
        Tier::Gles2 => "#version 100\n",
        Tier::Gles3 => "#version 300 es\n",
        Tier::Gles31 => "#version 310 es\n",
    }
}

pub fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::I32 => "int",
        Type::U32 => "uint",
        Type::F32 | Type::F64 => "float",
    }
}

/// The type of four of these.
fn vector_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bvec4",
        Type::I32 => "ivec4",
        Type::U32 => "uvec4",
        Type::F32 | Type::F64 => "vec4",
    }
}

pub fn axis_name(axis: Axis) -> char {
    ['X', 'Y', 'Z'][axis as usize]
}

/// Refuses a module that still has what the tier's capabilities rule out.
fn check_prepared(module: &Module, tier: Tier) -> Result<()> {
    let lacks = |value: &Value| {
        let ty = module.ty(*value);
        ty == Type::F64
            || (ty.is_integer() && !tier.has_integers())
            || matches!(module.op(*value), Some(Op::Call(it, _)) if !matches!(it, Intrinsic::Native { .. }))
    };
    let mut unprepared = None;
    module.body().walk(&mut |it| {
        let operands = match it.statement {
            Statement::Compute(value) => module.op(value).map(Op::operands),
            _ => None,
        };
        let mut values = it.statement.results().iter().chain(operands.iter().flatten());
        unprepared = unprepared.or(values.any(lacks).then_some(it.span));
    });
    unprepared.map_or(Ok(()), |span| {
        let message = format!("this was not rewritten for `{}`", tier.name());
        Err(Error::new(ErrorKind::Internal, message).at(span))
    })
}

struct Writer<'a> {
    module: &'a Module,
    scalars: usize,
    plan: &'a Plan,
    integers: bool,
    ranges: Ranges,
    /// What stands for each value that has been computed.
    values: Vec<Option<Expression>>,
    /// Whether each value can be written where it is used, without a variable.
    inlined: Vec<bool>,
    natives: native::Calls,
    /// The coalesced load of each load that is in one, and its offset.
    coalesced_at: HashMap<Value, (usize, i32)>,
    fetched: Vec<quad::Fetched>,
    /// The cell of each `Fail` that is still to be written.
    failing: std::slice::Iter<'a, usize>,
    variables: usize,
    uniforms: Vec<Uniform>,
    /// Those that a loop reads.
    looped: Vec<Uniform>,
    /// How many loops are around what is being written.
    loops: usize,
    globals: Vec<String>,
    /// Names and texts, each after those that it calls.
    functions: Vec<(String, String)>,
    sites: Vec<Site>,
    main: String,
    depth: usize,
}

impl Writer<'_> {
    /// Adds lines to `main`.
    fn line(&mut self, text: impl AsRef<str>) {
        for line in text.as_ref().lines() {
            self.main.extend([&"    ".repeat(self.depth), line, "\n"]);
        }
    }

    /// Declares a uniform if it is new, and gives its name.
    fn uniform(&mut self, uniform: Uniform) -> String {
        if !self.uniforms.contains(&uniform) {
            self.uniforms.push(uniform);
        }
        if self.loops > 0 && !self.looped.contains(&uniform) {
            self.looped.push(uniform);
        }
        uniform.name()
    }

    fn opaque(&mut self, constant: Opaque) -> String {
        self.uniform(Uniform::Opaque(constant))
    }

    fn global(&mut self, declaration: String) {
        if !self.globals.contains(&declaration) {
            self.globals.push(declaration);
        }
    }

    /// Defines a function if it is new, and gives its name.
    fn function(&mut self, name: &str, text: impl FnOnce(&mut Self) -> String) -> String {
        if !self.functions.iter().any(|it| it.0 == name) {
            let text = text(self);
            self.functions.push((name.to_owned(), text));
        }
        name.to_owned()
    }

    /// The type of indices and counts.
    fn whole_type(&self) -> &'static str {
        if self.integers { "int" } else { "float" }
    }

    /// A literal of that type.
    fn whole(&self, number: usize) -> String {
        if self.integers { number.to_string() } else { format!("{number}.0") }
    }

    /// Records a fault at `site` if `failed` holds and it is the cell's first.
    fn check(&mut self, failed: &str, site: Site) {
        let at = self.sites.iter().position(|it| *it == site).unwrap_or_else(|| {
            self.sites.push(site);
            self.sites.len() - 1
        });
        let (ty, none) = (self.whole_type(), self.whole(0));
        self.global(format!("{ty} fault = {none};"));
        self.function("failIf", |_| {
            let body = format!("    if (failed && fault == {none}) fault = code;\n");
            format!("void failIf(bool failed, {ty} code) {{\n{body}}}\n")
        });
        self.line(format!("failIf({failed}, {});", self.whole(at + 1)));
    }

    fn text(&self) -> String {
        let mut header = format!("{}precision highp float;\n", version(self.plan.tier));
        if self.integers {
            header += "precision highp int;\n";
        }
        let declare = |uniform: &Uniform| {
            let prefix = match *uniform {
                Uniform::Page { sheet, .. }
                    if matches!(self.plan.sheets[sheet].0, Format::Words(_)) =>
                {
                    "highp u"
                }
                Uniform::Page { .. } => "highp ",
                _ => "",
            };
            let ty = uniform.ty(self.module, self.plan.tier);
            format!("uniform {prefix}{ty} {};\n", uniform.name())
        };
        let (hidden, others): (Vec<_>, Vec<_>) =
            self.uniforms.iter().partition(|it| matches!(it, Uniform::Opaque(_)));
        let mut sections = vec![
            header,
            native::declarations(self.module),
            others.into_iter().map(declare).collect(),
        ];
        if !hidden.is_empty() {
            let comment = "// Constants, hidden from the optimiser.\n".to_owned();
            sections.push(comment + &hidden.into_iter().map(declare).collect::<String>());
        }
        sections.push(self.globals.iter().map(|it| format!("{it}\n")).collect());
        sections.extend(self.functions.iter().map(|it| it.1.clone()));
        sections.push(format!("void main() {{\n{}}}\n", self.main));
        sections.retain(|it| !it.is_empty());
        sections.join("\n")
    }
}
