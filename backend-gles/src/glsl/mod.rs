//! Prints a prepared module as GLSL ES 1.00, 3.00 or 3.10.
//!
//! Passes have already rewritten whatever a dialect lacks or a driver would get wrong, so each operation
//! is one expression here. This module adds how arrays are read, and how results are stored.

mod array;
mod expression;
mod frame;
mod hoist;
mod local;
mod native;
mod precision;
mod quad;
mod shared;
mod statement;
mod store;

use std::collections::HashMap;

use percell_core::analysis::CoalescedLoad;
use percell_core::ir::*;
use percell_core::{Error, ErrorKind, Result};
use percell_gpu::{Schedule, Variant, quads};

use crate::Tier;
use crate::layout::Format;
use crate::pass::{Pass, Writes};
use crate::placement::{Access, Placement};
use crate::profile::Profile;
use crate::uniform::{Uniform, type_name};

use expression::Expression;
pub use frame::work_group;
pub use local::spells_out;
pub use native::blame;

/// The code of a texel that was never drawn. Those of faults count from 1.
pub const BLANK_CODE: usize = 0xffff;

/// An [inspector] writes a texel for each block of this many texels square.
pub const SUMMARY_BLOCK: usize = 16;

/// All that a shader's text depends on, besides its variant and the device's profile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShaderKey {
    /// How each array is read, and whether it is in quads.
    arrays: Vec<Option<(Access, bool)>>,
    /// Each atlas's format, and how many pages it has.
    atlases: Vec<(Format, usize)>,
    writes: Writes,
    /// The loads that need no bounds check, in order.
    inside: Vec<Value>,
    /// The loads that are served by whole quads.
    coalesced_loads: Vec<CoalescedLoad>,
}

impl ShaderKey {
    pub fn new(placement: &Placement, pass: &Pass, schedule: &Schedule) -> Self {
        let Placement { arrays, atlases } = placement;
        let in_quads = |it: &&CoalescedLoad| arrays[it.input.index()].is_some_and(|it| it.in_quads);
        Self {
            arrays: arrays.iter().map(|it| it.map(|it| (it.access, it.in_quads))).collect(),
            atlases: atlases.iter().map(|it| (it.format, it.grid.pages().len())).collect(),
            writes: pass.writes.clone(),
            inside: schedule.inside.clone(),
            coalesced_loads: schedule.coalesced_loads.iter().filter(in_quads).cloned().collect(),
        }
    }
}

/// A shader's text, and its uniforms.
pub fn write(
    variant: &Variant,
    key: &ShaderKey,
    profile: &Profile,
) -> Result<(String, Vec<Uniform>)> {
    let module = &variant.module;
    check_prepared(module, profile.tier)?;
    if !profile.has_computed_stores() && variant.sharing.is_none() {
        local::check_searchable(module)?;
    }
    if variant.codes.iter().any(|&it| it >= BLANK_CODE) {
        return Err(Error::new(ErrorKind::Limit, "the kernel has too many loops for a shader"));
    }
    let mut writer = Writer {
        coalesced_at: quads::positions(&key.coalesced_loads),
        fetched: HashMap::new(),
        codes: variant.codes.iter(),
        can_fail: variant.can_fail(),
        variant,
        module,
        key,
        profile,
        integers: profile.tier.has_integers(),
        values: vec![None; module.values().len()],
        inlined: statement::used_once_nearby(module),
        natives: native::Calls::of(module),
        variables: 0,
        uniforms: Vec::new(),
        looped: Vec::new(),
        loops: 0,
        globals: Vec::new(),
        functions: Vec::new(),
        main: String::new(),
        depth: 1,
    };
    writer.cell();
    Ok((writer.text(), writer.uniforms))
}

/// The shader that summarises a target, from one texel in `stride` each way.
pub fn inspector(tier: Tier, format: Format, stride: usize) -> String {
    let format = match format {
        Format::Packed => "PACKED",
        Format::Words(_) => "WORDS",
        Format::Floats(_) => "FLOATS",
        Format::Bytes(_) => "PIXELS",
    };
    let defines =
        format!("#define {format}\n#define BLOCK {SUMMARY_BLOCK}.0\n#define STRIDE {stride}.0\n");
    format!("{}{defines}{}", tier.glsl_version(), include_str!("inspect.glsl"))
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
        let operands = it.statement.operands(module);
        let mut values = it.statement.results().iter().chain(&operands);
        unprepared = unprepared.or(values.any(lacks).then_some(it.span));
    });
    unprepared.map_or(Ok(()), |span| {
        let message = format!("this was not rewritten for `{}`", tier.name());
        Err(Error::new(ErrorKind::Internal, message).at(span))
    })
}

struct Writer<'a> {
    variant: &'a Variant,
    module: &'a Module,
    key: &'a ShaderKey,
    profile: &'a Profile,
    integers: bool,
    can_fail: bool,
    /// What stands for each value that has been computed.
    values: Vec<Option<Expression>>,
    /// Whether each value can be written where it is used, without a variable.
    inlined: Vec<bool>,
    natives: native::Calls,
    /// The coalesced load of each load that is in one, and its offset.
    coalesced_at: HashMap<Value, (usize, i32)>,
    /// The variable that holds each quad or window that has been read.
    fetched: HashMap<quad::Fetch, String>,
    /// The code of each `Fail` that is still to be written.
    codes: std::slice::Iter<'a, usize>,
    variables: usize,
    uniforms: Vec<Uniform>,
    /// Those that a loop reads.
    looped: Vec<Uniform>,
    /// How many loops are around what is being written.
    loops: usize,
    globals: Vec<String>,
    /// Names and texts, each after those that it calls.
    functions: Vec<(String, String)>,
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

    fn opaque(&mut self, constant: impl Into<Scalar>) -> String {
        self.uniform(Uniform::Opaque(constant.into()))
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

    /// Records the next `Fail`'s fault if `failed` holds and it is the invocation's first.
    fn fail_if(&mut self, failed: &Expression) {
        let code = *self.codes.next().expect("each `Fail` has a code");
        let (ty, none) = (self.whole_type(), self.whole(0));
        self.global(format!("{ty} fault = {none};"));
        self.function("failIf", |_| {
            let body = format!("    if (failed && fault == {none}) fault = code;\n");
            format!("void failIf(bool failed, {ty} code) {{\n{body}}}\n")
        });
        self.line(format!("failIf({failed}, {});", self.whole(code)));
    }

    fn text(&self) -> String {
        let mut header = format!("{}precision highp float;\n", self.profile.tier.glsl_version());
        if self.integers {
            header += "precision highp int;\n";
        }
        let declare = |uniform: &Uniform| {
            let prefix = match *uniform {
                Uniform::Page(atlas, _) if let Format::Words(_) = self.key.atlases[atlas].0 => {
                    "highp u"
                }
                Uniform::Page(..) => "highp ",
                _ => "",
            };
            let ty = uniform.ty(self.module, self.profile.tier);
            format!("uniform {prefix}{ty} {};\n", uniform.name())
        };
        let (hidden, others): (Vec<_>, Vec<_>) =
            self.uniforms.iter().partition(|it| matches!(it, Uniform::Opaque(_)));
        let others = others.into_iter().map(declare).collect();
        let mut sections = vec![header, native::declarations(self.module), others];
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
