//! Writes a module as a compute shader in naga's IR.

mod array;
mod code;
mod expression;
mod frame;
mod language;
mod local;
mod statement;

use naga::{AddressSpace, BinaryOperator};
use percell_core::Result;
use percell_core::analysis::ranges::Ranges;
use percell_core::gpu::{Form, Site};
use percell_core::ir::*;
use rustc_hash::FxHashMap;

use crate::plan::Plan;
use crate::spill::Spill;
use crate::word::Word;
use code::{Code, Expr};
pub use language::{Language, Translation, translate};

/// The uniform block of [`Word`]s.
pub const WORDS_BINDING: u32 = 0;
/// The run's [tally](crate::tally).
pub const TALLY_BINDING: u32 = 1;
/// The first of the arrays' pages.
pub const FIRST_PAGE_BINDING: u32 = 2;

pub struct Shader {
    pub module: naga::Module,
    /// The members of its uniform block.
    pub words: Vec<Word>,
    /// What its fault codes stand for, from 1.
    pub sites: Vec<Site>,
}

/// naga and drivers recurse as deep as a kernel nests, and the caller's stack may be small.
pub fn with_deep_stack<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    stacker::maybe_grow(32 << 20, 64 << 20, work)
}

pub fn write(form: &Form, plan: &Plan) -> Shader {
    let (module, mut code) = (&form.module, Code::default());
    // Its members are known only at the end.
    let unknown = code.scalar_type(Type::U32);
    let block = code.global("run".into(), AddressSpace::Uniform, WORDS_BINDING, unknown);
    let places = plan.coalesced_loads.iter().enumerate().flat_map(|(at, coalesced)| {
        coalesced.loads.iter().map(move |&(load, offset)| (load, (at, offset)))
    });
    let mut writer = Writer {
        module,
        plan,
        ranges: Ranges::of(module),
        code,
        values: vec![None; module.values().len()],
        block,
        words: Vec::new(),
        position: Vec::new(),
        pages: Vec::new(),
        locals: vec![None; module.locals().len()],
        spill: Spill::of(module),
        first_spilled: None,
        coalesced_at: places.collect(),
        quads: FxHashMap::default(),
        fault: None,
        failing: form.failing.iter(),
        sites: Vec::new(),
    };
    writer.frame();
    writer.finish()
}

struct Writer<'a> {
    module: &'a Module,
    plan: &'a Plan,
    ranges: Ranges,
    code: Code,
    values: Vec<Option<Expr>>,
    /// The uniform block, and what has been loaded from it.
    block: Expr,
    words: Vec<(Word, Expr)>,
    /// Which tile this invocation computes, as a `u32` for each axis.
    position: Vec<Expr>,
    pages: Vec<Expr>,
    locals: Vec<Option<Expr>>,
    spill: Spill,
    /// Where this invocation's spilled arrays start in their buffer.
    first_spilled: Option<Expr>,
    /// The coalesced load that a load is in, and its offset there.
    coalesced_at: FxHashMap<Value, (usize, i32)>,
    /// What has been fetched for a coalesced load at an offset.
    quads: FxHashMap<(usize, i32), Expr>,
    /// The variable that holds the code of the invocation's first fault.
    fault: Option<Expr>,
    /// The cell of the tile that each further `Fail` speaks for.
    failing: std::slice::Iter<'a, usize>,
    sites: Vec<Site>,
}

impl Writer<'_> {
    /// A word's contents, which are loaded once, at the top.
    fn word(&mut self, word: Word) -> Expr {
        if let Some(&(_, loaded)) = self.words.iter().find(|it| it.0 == word) {
            return loaded;
        }
        let (block, index, ty) = (self.block, self.words.len() as u32, word.ty(self.module));
        let loaded = self.code.at_top(|code| {
            let pointer = code.member(block, index);
            let mut loaded = code.load(pointer);
            if ty == Type::Bool {
                loaded = code.by(loaded, BinaryOperator::NotEqual, 0);
            }
            code.name(loaded, word.name())
        });
        self.words.push((word, loaded));
        loaded
    }

    /// A constant that the driver can't see.
    fn hidden(&mut self, constant: impl Into<Scalar>) -> Expr {
        self.word(Word::Hidden(constant.into()))
    }

    /// Notes a fault if `failed` holds and there has been none.
    fn check(&mut self, failed: Expr, site: Site) {
        let at = self.sites.iter().position(|it| *it == site).unwrap_or_else(|| {
            self.sites.push(site);
            self.sites.len() - 1
        });
        let code = &mut self.code;
        let fault = *self.fault.get_or_insert_with(|| code.variable("fault", Type::U32));
        let earlier = code.load(fault);
        let was_sound = code.by(earlier, BinaryOperator::Equal, 0);
        let is_first = code.binary(failed, BinaryOperator::LogicalAnd, was_sound);
        let own = code.literal(at as u32 + 1);
        let first = code.select(is_first, own, earlier);
        code.store(fault, first);
    }

    fn finish(mut self) -> Shader {
        let words: Vec<Word> = self.words.iter().map(|it| it.0).collect();
        let member = |word: &Word| {
            let ty = Some(word.ty(self.module)).filter(|&it| it != Type::Bool);
            (word.name(), self.code.scalar_type(ty.unwrap_or(Type::U32)))
        };
        let members = words.iter().map(member).collect();
        let ty = self.code.struct_type("Run", members);
        self.code.retype(self.block, ty);
        Shader { module: self.code.finish(self.plan.group), words, sites: self.sites }
    }
}
