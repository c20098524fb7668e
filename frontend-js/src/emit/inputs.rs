//! Reads of array arguments.

use percell_core::data::Element;
use percell_core::expansion::{MAX_TERMS, terms_for};
use percell_core::ir::{self, InputId, Type, Value};
use percell_signature::{InputSource, Outline, View};
use smallvec::SmallVec;

use super::Emitter;
use crate::graph::{Node, Op};
use crate::numbers::Fact;

/// An array's input, or one for each term of its expansion that the kernel reads.
pub type Terms = SmallVec<[InputId; MAX_TERMS]>;

impl Emitter<'_, '_> {
    /// How many terms a load reads, unless it reads the array as it is stored.
    fn terms(&self, load: Node, array: usize) -> Option<usize> {
        let (ty, fact) = (self.observer.array(array).ty, self.known.fact(load));
        let is_exact = self.ty(load) != Type::F32;
        match (ty.is_expansion, ty.element == Element::F64 && !self.graph.double) {
            (false, false) => None,
            (is_expansion, _) if !is_exact || fact.wide().is_none() => is_expansion.then_some(1),
            _ => Some(if fact.integer { terms_for(fact.magnitude()) } else { MAX_TERMS }),
        }
    }

    pub fn declare_inputs(&mut self) -> Vec<InputSource> {
        // For each array, the most terms that a load reads, and what is read.
        let mut reads = vec![(None, None); self.observer.count()];
        for node in self.graph.nodes().filter(|&it| self.is_needed(it)) {
            if let Op::Load(array, _) = self.graph[node] {
                let ((terms, element), fact) = (reads[array], self.known.fact(node));
                let element = element.map_or(fact, |it| fact.join(it));
                reads[array] = (terms.max(self.terms(node, array)), Some(element));
            }
        }
        let mut sources = Vec::new();
        for (position, (terms, element)) in reads.into_iter().enumerate() {
            self.inputs.push(Terms::new());
            let Outline::Array(array) = self.observer.outline(position) else { continue };
            let terms = terms.or(array.ty.is_expansion.then_some(1));
            for term in 0..terms.unwrap_or(1) {
                let stored = if terms.is_some() { Element::F32 } else { array.ty.element };
                let input = self.b.input(stored, array.rank, array.max_elements());
                let source = InputSource { position, term: terms.map(|_| term) };
                let whole = element.and_then(Fact::certain);
                let bounds = whole.map(|it| source.bounds(it, stored.loaded()));
                self.b.promise_elements(input, bounds);
                self.inputs[position].push(input);
                sources.push(source);
            }
        }
        sources
    }

    /// An element's index in each dimension.
    fn indices(&mut self, array: usize, indices: &[Node]) -> ir::Operands {
        let outline = self.observer.array(array);
        let mut indices: ir::Operands =
            indices.iter().map(|&it| self.index(it, outline.max_elements())).collect();
        // A flat index is divided up among the inner dimensions. If it is out of range, so is one
        // of the indices.
        for dimension in (indices.len() as u8..outline.rank).rev() {
            let length = self.length(array, dimension);
            indices.insert(1, self.b.rem(indices[0], length));
            indices[0] = self.b.div(indices[0], length);
        }
        if outline.ty.view == (View::Image { top_first: true }) {
            let row = outline.rank - 3;
            let (height, row) = (self.length(array, row), usize::from(row));
            let top = self.b.sub(height, 1);
            indices[row] = self.b.sub(top, indices[row]);
        }
        indices
    }

    pub fn load(&mut self, node: Node, array: usize, indices: &[Node]) -> Value {
        let (count, indices) = (self.terms(node, array).unwrap_or(1), self.indices(array, indices));
        let inputs = self.inputs[array][..count].iter();
        let terms: Vec<_> =
            inputs.map(|&it| self.b.op(ir::Op::Load(it, indices.clone()))).collect();
        if count > 1 { self.b.contract(self.ty(node), &terms) } else { terms[0] }
    }

    /// Whether an array has no element at these indices.
    pub fn missing(&mut self, array: usize, indices: &[Node]) -> Value {
        let mut missing = self.b.constant(false);
        for (dimension, &index) in (0..).zip(self.indices(array, indices).iter()) {
            let length = self.length(array, dimension);
            let (before, beyond) = (self.b.lt(index, 0), self.b.ge(index, length));
            let outside = self.b.or(before, beyond);
            missing = self.b.or(missing, outside);
        }
        missing
    }
}
