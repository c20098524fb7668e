//! Local arrays.

use percell_core::ir::{self, LocalId, Scalar, TableId, Value};
use rustc_hash::FxHashMap;

use super::Emitter;
use crate::graph::{self, Action, Node, Op};

#[derive(Clone, Copy)]
pub enum Memory {
    /// It is filled with constants and never changed.
    Table(TableId),
    Local(LocalId),
}

impl Emitter<'_, '_> {
    pub fn declare_memories(&mut self) {
        // What each is filled with, if that is the only thing that sets it.
        let mut fills: FxHashMap<Node, Option<&[Node]>> = FxHashMap::default();
        graph::walk(&self.graph.instructions, &mut |instruction| match &instruction.action {
            Action::Fill { memory, values } => {
                fills.entry(*memory).and_modify(|it| *it = None).or_insert(Some(values));
            }
            Action::Write { memory, .. } => drop(fills.insert(*memory, None)),
            _ => {}
        });
        for node in self.graph.nodes() {
            let (&Op::Memory(length, _), true) = (&self.graph[node], self.is_needed(node)) else {
                continue;
            };
            let ty = self.ty(node);
            let values =
                fills.get(&node).copied().flatten().filter(|it| it.len() == length as usize);
            let constant = |&it| self.constant(it).map(|it| Scalar::of(ty, it));
            let memory = match values.and_then(|it| it.iter().map(constant).collect()) {
                Some(elements) => Memory::Table(self.b.table(ty, elements)),
                None => Memory::Local(self.b.local(ty, length, self.bounds(node))),
            };
            self.memories.insert(node, memory);
        }
    }

    pub fn fill(&mut self, memory: Node, values: &[Node]) {
        let Some(&Memory::Local(local)) = self.memories.get(&memory) else { return };
        for (position, &node) in values.iter().enumerate() {
            let (index, value) =
                (self.b.constant(position as i32), self.get(node, self.ty(memory)));
            if values.len() == 1 {
                self.b.fill(local, value)
            } else {
                self.b.store(local, index, value)
            }
        }
    }

    pub fn write(&mut self, memory: Node, index: Node, value: Node) {
        let Some(&Memory::Local(local)) = self.memories.get(&memory) else { return };
        let index = self.index(index, self.b.module()[local].length);
        let value = self.get(value, self.ty(memory));
        self.b.store(local, index, value);
    }

    pub fn read(&mut self, memory: Node, index: Node) -> Value {
        let index = self.index(index, crate::limits::ARRAY_LENGTH as u32);
        match self.memories[&memory] {
            Memory::Table(table) => self.b.op(ir::Op::LoadTable(table, index)),
            Memory::Local(local) => self.b.op(ir::Op::LoadLocal(local, index)),
        }
    }
}
