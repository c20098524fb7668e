//! Writes a module as a compute shader in naga's IR.

mod array;
mod code;
mod expression;
mod frame;
mod key;
mod language;
mod local;
mod shared;
mod statement;

use std::collections::HashMap;

use naga::{AddressSpace, BinaryOperator};
use percell_core::Result;
use percell_core::analysis::ranges::Ranges;
use percell_core::ir::*;
use percell_core::passes::{Sharing, Tile};
use percell_gpu::{Variant, quads};

use crate::spill::Spill;
use crate::uniform::Uniform;
use code::{Code, Expr};
pub use key::ShaderKey;
pub use language::{Language, translate};

/// The uniform block of [`Uniform`]s.
pub const UNIFORMS_BINDING: u32 = 0;
/// The run's [status record](crate::status).
pub const STATUS_BINDING: u32 = 1;
/// The first of the arrays' pages.
pub const FIRST_PAGE_BINDING: u32 = 2;

/// naga and drivers recurse as deep as a kernel nests, and the caller's stack may be small.
pub fn with_deep_stack<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    percell_core::host::with_stack(32 << 20, work)
}

/// A shader, and the members of its uniform block.
pub fn write(variant: &Variant, key: &ShaderKey) -> (naga::Module, Vec<Uniform>) {
    let (module, mut code) = (&variant.module, Code::default());
    // The uniform block's members are known only at the end, so it starts with any type.
    let unknown = code.scalar_type(Type::U32);
    let block = code.global("run".into(), AddressSpace::Uniform, UNIFORMS_BINDING, unknown);
    let mut writer = Writer {
        module,
        key,
        tile: variant.tile(),
        ranges: (!module.locals().is_empty()).then(|| Ranges::proven(module)),
        code,
        values: vec![None; module.values().len()],
        block,
        uniforms: Vec::new(),
        position: Vec::new(),
        pages: Vec::new(),
        locals: vec![None; module.locals().len()],
        spill: Spill::of_variant(variant),
        sharing: variant.sharing.as_ref(),
        place: Vec::new(),
        first_spilled: None,
        coalesced_at: quads::positions(&key.coalesced_loads),
        quads: HashMap::default(),
        fault: None,
        codes: variant.codes.iter(),
    };
    writer.frame();
    writer.finish()
}

struct Writer<'a> {
    module: &'a Module,
    key: &'a ShaderKey,
    tile: Tile,
    /// The module's ranges, which show which indices of local arrays need no check.
    ranges: Option<Ranges>,
    code: Code,
    values: Vec<Option<Expr>>,
    /// The uniform block, and what has been loaded from it.
    block: Expr,
    uniforms: Vec<(Uniform, Expr)>,
    /// Which tile this invocation computes, as a `u32` for each axis.
    position: Vec<Expr>,
    pages: Vec<Expr>,
    locals: Vec<Option<Expr>>,
    spill: Spill,
    sharing: Option<&'a Sharing>,
    /// With that, the invocation's place in its group along x and y.
    place: Vec<Expr>,
    /// Where this invocation's spilled arrays start in their buffer.
    first_spilled: Option<Expr>,
    /// The coalesced load that a load is in, and its offset there.
    coalesced_at: HashMap<Value, (usize, i32)>,
    /// What has been fetched for a coalesced load at an offset.
    quads: HashMap<(usize, i32), Expr>,
    /// The variable that holds the code of the invocation's first fault.
    fault: Option<Expr>,
    /// The code of each `Fail` that is still to be written.
    codes: std::slice::Iter<'a, usize>,
}

impl Writer<'_> {
    /// A uniform's contents, which are loaded once, at the top.
    fn uniform(&mut self, uniform: Uniform) -> Expr {
        if let Some(&(_, loaded)) = self.uniforms.iter().find(|it| it.0 == uniform) {
            return loaded;
        }
        let (block, index, ty) = (self.block, self.uniforms.len() as u32, uniform.ty(self.module));
        let loaded = self.code.at_top(|code| {
            let pointer = code.member(block, index);
            let mut loaded = code.load(pointer);
            if ty == Type::Bool {
                loaded = code.by(loaded, BinaryOperator::NotEqual, 0);
            }
            code.name(loaded, uniform.name())
        });
        self.uniforms.push((uniform, loaded));
        loaded
    }

    /// Notes the next `Fail`'s fault if `failed` holds and there has been none.
    fn fail_if(&mut self, failed: Expr) {
        let own = *self.codes.next().expect("each `Fail` has a code") as u32;
        let code = &mut self.code;
        let fault = *self.fault.get_or_insert_with(|| code.variable("fault", Type::U32));
        let earlier = code.load(fault);
        let was_sound = code.by(earlier, BinaryOperator::Equal, 0);
        let is_first = code.binary(failed, BinaryOperator::LogicalAnd, was_sound);
        let own = code.literal(own);
        let first = code.select(is_first, own, earlier);
        code.store(fault, first);
    }

    fn finish(mut self) -> (naga::Module, Vec<Uniform>) {
        let uniforms: Vec<Uniform> = self.uniforms.iter().map(|it| it.0).collect();
        let member = |uniform: &Uniform| {
            let ty = Some(uniform.ty(self.module)).filter(|&it| it != Type::Bool);
            (uniform.name(), self.code.scalar_type(ty.unwrap_or(Type::U32)))
        };
        let members = uniforms.iter().map(member).collect();
        let ty = self.code.struct_type("Run", members);
        self.code.retype(self.block, ty);
        (self.code.finish(self.key.group), uniforms)
    }
}
