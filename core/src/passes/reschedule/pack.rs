//! Copies what every row of cells reads in a loop to an array that suits vectors and the cache.
//!
//! ```text
//! for %i < 100 {               =>    yield b[cell.x, cell.y]                 ; the operand: 80 by 100 cells
//!   ... a[cell.y, %i] ...
//!   ... b[cell.x, %i] ...            for %i < 100 { ... a[cell.y, %i] ... packed[%i, cell.x] ... }
//! }
//! ```
//!
//! The copy is transposed and converted once, and not for each row. Its own rows are an odd number of
//! cache lines long, so that a column of it spreads over all of a cache's sets.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::{Element, MAX_ELEMENTS};
use crate::ir::*;
use crate::passes::rewrite::{Identity, Rewriter, Rule};
use crate::passes::{dead_code, run_pass};

/// The bytes in a line of the cache.
const LINE: usize = 64;
/// A stencil has more loads than this, which share their elements already.
const MAX_OPERANDS: usize = 4;
/// The most operations that make up a load's indices.
const MAX_INDEX_SIZE: usize = 32;

/// A module, and the arrays that must be computed before it runs.
pub struct Packed {
    /// It has a further input of two dimensions for each operand.
    pub module: Module,
    pub operands: Vec<Operand>,
}

pub struct Operand {
    /// It takes the original's arguments, and has one output of one component.
    pub module: Module,
    pub size: [u32; 3],
}

/// A load that depends on nothing but the cell's x, one loop's index, and the launch.
struct Shared {
    load: Value,
    index: Value,
    count: u32,
    /// The operations that it takes, in order, and with itself last.
    operations: Vec<Value>,
}

/// Packs the operands of a module whose grid is `width` wide, if it has any.
pub fn pack_operands(module: &Module, width: u32) -> Option<Packed> {
    let mut all = Vec::new();
    module.body.walk(&mut |it| {
        if let Statement::For(it) = &it.statement {
            all.extend(
                it.body
                    .instructions
                    .iter()
                    .filter_map(|inner| shared(module, it, &inner.statement)),
            );
        }
    });
    (1..=MAX_OPERANDS).contains(&all.len()).then_some(())?;
    let operands: Vec<_> =
        all.iter().map(|it| operand(module, it, width)).collect::<Option<_>>()?;

    let module = run_pass("pack-operands", || {
        let mut rewriter = Rewriter::new(module, ReadPacked(FxHashMap::default()));
        for (shared, Operand { module, size }) in all.iter().zip(&operands) {
            let input = rewriter.builder.input(module.outputs[0].element(), 2, size[0] * size[1]);
            if let Some(&Op::Load(original, _)) = rewriter.source.op(shared.load) {
                let stored = rewriter.source[original]
                    .element
                    .bounds()
                    .map(|(min, max)| Bounds { min, max });
                rewriter
                    .builder
                    .promise_elements(input, rewriter.source[original].promised.or(stored));
            }
            rewriter.rule.0.insert(shared.load, (input, shared.index));
        }
        dead_code::run(rewriter.finish())
    });
    Some(Packed { module, operands })
}

fn shared(module: &Module, it: &For, statement: &Statement) -> Option<Shared> {
    let &Statement::Compute(load) = statement else { return None };
    let count =
        module.constant(it.count).filter(|_| matches!(module.op(load), Some(Op::Load(..))))?;
    let (mut pending, mut seen) = (vec![load], FxHashSet::default());
    let mut reads_x = false;
    while let Some(value) = pending.pop() {
        match module.definition(value) {
            _ if !seen.insert(value) || value == it.index => {}
            Definition::Ambient(Ambient::Cell(Axis::X)) => reads_x = true,
            Definition::Ambient(Ambient::Cell(_)) | Definition::Bound => return None,
            Definition::Ambient(_) => {}
            Definition::Op(op) if op.is_pure() && seen.len() < MAX_INDEX_SIZE => {
                pending.extend(op.operands())
            }
            Definition::Op(_) => return None,
        }
    }
    // An operation is numbered after its operands.
    let mut operations: Vec<_> =
        seen.iter().copied().filter(|&it| module.op(it).is_some()).collect();
    operations.sort();
    let count = count.to_f64() as u32;
    (reads_x && seen.contains(&it.index) && count > 0).then_some(Shared {
        load,
        index: it.index,
        count,
        operations,
    })
}

fn operand(module: &Module, shared: &Shared, width: u32) -> Option<Operand> {
    let element = match module.ty(shared.load) {
        Type::I32 => Element::I32,
        Type::U32 => Element::U32,
        Type::F64 => Element::F64,
        _ => Element::F32,
    };
    let per_line = LINE / element.size();
    let pitch = ((width as usize).div_ceil(per_line) | 1) * per_line;
    (pitch.checked_mul(shared.count as usize)? <= MAX_ELEMENTS).then_some(())?;
    let mut rewriter = Rewriter::new(module, Identity);
    // The cells past the end of a row are never read, so the promise about x may fail for them.
    let row = rewriter.builder.ambient(Ambient::Cell(Axis::Y));
    rewriter.builder.promise(row, Some(Bounds { min: 0, max: i64::from(shared.count) - 1 }));
    rewriter.set(shared.index, row);
    shared.operations.iter().for_each(|&it| rewriter.copy(&Statement::Compute(it)));
    let yields = vec![rewriter.get(shared.load)];
    let module = rewriter.builder.finish(vec![Output::new(element, 1)], yields);
    Some(Operand { module, size: [pitch as u32, shared.count, 1] })
}

/// For each load that is packed, its input and its loop's index.
struct ReadPacked(FxHashMap<Value, (InputId, Value)>);

impl Rule for ReadPacked {
    fn compute(rewriter: &mut Rewriter<'_, Self>, value: Value, _: &Op) -> Option<Value> {
        let (input, index) = *rewriter.rule.0.get(&value)?;
        let indices = [rewriter.get(index), rewriter.builder.ambient(Ambient::Cell(Axis::X))];
        Some(rewriter.builder.op(Op::Load(input, indices.into())))
    }
}
