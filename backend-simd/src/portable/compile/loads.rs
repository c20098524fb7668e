//! Lowers reads of inputs, tables and local arrays.

use percell_core::data::Element;
use percell_core::ir::{Ambient, Binary, Extension, InputId, LocalId, TableId, Value};
use smallvec::smallvec;

use super::lowering::{Lowering, Words, word_count};
use crate::lanes::Kind;
use crate::portable::bytecode::*;
use crate::portable::execute::{LaneOp, ScalarOp};

/// More transpose caches than this would push each other out of the L1 cache.
const MAX_TRANSPOSE_CACHES: usize = 4;

impl Lowering<'_> {
    pub fn declare_arrays(&mut self) {
        let (module, bytecode) = (self.module, &mut self.bytecode);
        for table in module.tables() {
            let arrays = (0..word_count(table.ty)).map(|half| {
                let words = table.elements.iter().map(|it| (it.bits() >> (32 * half)) as u32);
                bytecode.tables.push(words.collect());
                (module.inputs().len() + bytecode.tables.len() - 1) as u32
            });
            self.tables.push(arrays.collect());
        }
        for (at, input) in module.inputs().iter().enumerate() {
            self.inputs.push(smallvec![at as u32]);
            if input.element == Element::F64 && module.uses(Extension::DoublePrecision) {
                let earlier =
                    module.inputs().len() + bytecode.tables.len() + bytecode.double_inputs.len();
                self.inputs[at].push(earlier as u32);
                bytecode.double_inputs.push(at);
            }
        }
        for local in module.locals() {
            let parts = (0..word_count(local.ty)).map(|_| {
                let start = bytecode.local_words;
                bytecode.local_words = start.saturating_add(local.length as usize);
                Local { start, length: local.length }
            });
            self.locals.push(parts.collect());
        }
    }

    /// Loads a scalar from the arrays that hold its words.
    pub fn load_scalar(&mut self, arrays: Words<u32>, indices: &[Value]) -> Slot {
        let load = |array| {
            let to = self.slot();
            self.emit(BlockInstruction::LoadScalar { to, array, indices: self.firsts(indices) });
            to
        };
        match arrays.into_iter().map(load).collect::<Words<_>>()[..] {
            [low, high] => self.scalar(ScalarOp::JOIN_HALVES, low, high),
            ref only => only[0],
        }
    }

    pub fn load(&mut self, input: InputId, indices: &[Value]) -> Words<Register> {
        let arrays = self.inputs[input.index()].clone().into_iter();
        if indices.iter().all(|&it| self.kind(it) != Kind::Varying) {
            return arrays.map(|it| self.load_strided(it, indices)).collect();
        }
        let varies = |index: &Value| self.kind(*index) != Kind::Uniform;
        let first = indices.iter().position(varies).expect("an index varies");
        let last = indices.iter().rposition(varies).expect("an index varies");

        let mut index = self.vector(indices[first]);
        let mut span = self.argument(Ambient::Length(input, first as u8));
        for (dimension, &next) in indices.iter().enumerate().take(last + 1).skip(first + 1) {
            let length = self.argument(Ambient::Length(input, dimension as u8));
            let [rows, columns] = [span, length].map(Operand::Scalar);
            let operands = [Operand::Vector(index), rows, self.word(next), columns];
            index = self.call(LaneOp::Flatten, &operands)[0];
            if dimension < last {
                span = self.integer(Binary::Multiply, span, length);
            }
        }
        arrays.map(|it| self.gather(it, &indices[..first], index, &indices[last + 1..])).collect()
    }

    pub fn load_table(&mut self, table: TableId, index: Value) -> Words<Register> {
        let arrays = self.tables[table.index()].clone();
        let load = |array| match self.kind(index) {
            Kind::Varying => self.gather(array, &[], self.vector(index), &[]),
            _ => self.load_strided(array, &[index]),
        };
        arrays.into_iter().map(load).collect()
    }

    pub fn load_local(&mut self, local: LocalId, index: Value) -> Words<Register> {
        let parts = self.locals[local.index()].clone();
        let load = |local| {
            let to = self.register();
            self.emit(BlockInstruction::LoadLocal { to, local, index: self.word(index) });
            to
        };
        parts.into_iter().map(load).collect()
    }

    fn load_strided(&mut self, array: u32, indices: &[Value]) -> Register {
        let to = self.register();
        let indices: Vec<Ramp> = indices.iter().map(|&it| self.ramp(it)).collect();
        let [flat, unit] = [0, 1].map(|it| self.constant(it));
        let (last, others) = indices.split_last().expect("an array has a dimension");
        if last.slope == unit && others.iter().all(|it| it.slope == flat) {
            self.emit(BlockInstruction::LoadRow {
                to,
                array,
                indices: indices.iter().map(|it| it.first).collect(),
            });
            return to;
        }
        let is_words = match self.module.inputs().get(array as usize) {
            Some(input) => input.element.size() == 4,
            None => (array as usize) < self.module.inputs().len() + self.bytecode.tables.len(),
        };
        let is_cached = self.loop_depth > 0
            && is_words
            && self.bytecode.transpose_caches < MAX_TRANSPOSE_CACHES;
        let transpose_cache = is_cached.then_some(self.bytecode.transpose_caches as u32);
        self.bytecode.transpose_caches += usize::from(is_cached);
        self.emit(BlockInstruction::LoadStrided(Box::new(Strided {
            to,
            array,
            indices,
            transpose_cache,
        })));
        to
    }

    fn gather(
        &mut self,
        array: u32,
        outer: &[Value],
        index: Register,
        inner: &[Value],
    ) -> Register {
        let (to, outer, inner) = (self.register(), self.firsts(outer), self.firsts(inner));
        let affine = self.find_affine_lanes(index);
        self.emit(BlockInstruction::Gather(Box::new(Gather {
            to,
            array,
            outer,
            index,
            affine,
            inner,
        })));
        to
    }

    fn find_affine_lanes(&mut self, index: Register) -> AffineLanes {
        self.affine_lanes.get(&index).copied().unwrap_or_else(|| {
            let [first, slope, start, end] = [(); 4].map(|()| self.slot());
            let affine = AffineLanes { ramp: Ramp { first, slope }, start, end };
            self.emit(BlockInstruction::FindAffineLanes { index, affine });
            self.searched.push(index);
            self.affine_lanes.insert(index, affine);
            affine
        })
    }

    /// Forgets all but the first `count` searches, since the block that made the rest has ended.
    pub fn forget_searches(&mut self, count: usize) {
        self.searched.drain(count..).for_each(|it| _ = self.affine_lanes.remove(&it));
    }

    fn firsts(&self, values: &[Value]) -> Indices {
        values.iter().map(|&it| self.first(it)).collect()
    }
}
