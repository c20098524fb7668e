//! Long local arrays of objects, such as a stack of `{ node, distance }`.
//!
//! In slots, each place where an object could go would take code of its own. So a list keeps *copies*, with a
//! memory for each property, and reading an element makes another copy. No kernel can tell unless it changes or
//! compares one of those objects. That is a finding, and the list then has slots after all.

use std::rc::Rc;

use percell_core::Span;
use percell_signature::ArrayKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::findings::Finding;
use super::lengths::SHORT;
use super::object::{Elements, Memory};
use super::records::Shape;
use super::value::{Reference, ValuePart};
use super::{Evaluator, Flow, Object, ObjectId, Value};
use crate::builtins::Builtin;
use crate::graph::{Action, Node, Op};

const MAX_NESTING: usize = 4;

/// What the elements of a list may be, or one property of them.
#[derive(Clone, Default, PartialEq)]
pub struct Template {
    has_number: bool,
    /// The objects from outside that it may be, each with its count of indices.
    shared: Vec<(Shared, usize)>,
    /// The one kind of local object that it may be, and what that holds.
    local: Option<(Local, Vec<Template>)>,
}

/// An object that every evaluation has.
#[derive(Clone, Copy, PartialEq)]
enum Shared {
    Builtin(Builtin),
    Given(ObjectId),
}

#[derive(Clone, PartialEq)]
enum Local {
    Record(Rc<Shape>),
    Array(ArrayKind),
}

/// A list's memories: for each template in turn, one of tags, one of numbers and one for each index.
pub struct Columns {
    template: Template,
    memories: Vec<Node>,
}

#[derive(Default)]
pub struct Copies {
    pub columns: Vec<Rc<Columns>>,
    /// The objects that have been copied or are copies, each with its list's site.
    copied: FxHashMap<ObjectId, Span>,
    /// The objects that have been changed or compared.
    touched: FxHashSet<ObjectId>,
    /// The first object of the innermost loop's iteration.
    pub first_fresh: usize,
}

impl Copies {
    /// Forgets an earlier object that had this identity.
    pub fn renew(&mut self, object: ObjectId) {
        self.copied.remove(&object);
        self.touched.remove(&object);
    }
}

type Memories<'m> = std::slice::Iter<'m, Node>;

impl Evaluator<'_, '_> {
    /// Gives a new list's memory its columns, if it was found to hold objects.
    pub fn add_columns(&mut self, memory: &mut Memory) {
        let Some(template) = self.findings.templates.get(&memory.site).cloned() else { return };
        let mut initial = Vec::new();
        self.initial_values(&template, &mut initial);
        let (index, mut memories) = (self.graph.number(0), Vec::new());
        for value in initial {
            let memory =
                *memories.push_mut(self.graph.add(Op::Memory(memory.length as u32, Vec::new())));
            self.graph.push(Action::Write { memory, index, value });
        }
        memory.columns = Some(self.copies.columns.len());
        self.copies.columns.push(Rc::new(Columns { template, memories }));
    }

    /// A value for each memory. Its tag is the likeliest, so that a column of one kind needs no tags.
    fn initial_values(&mut self, template: &Template, all: &mut Vec<Node>) {
        let tag = match (&template.local, template.shared.first()) {
            (Some(_), _) => self.local_tag(),
            (_, Some(&(shared, _))) => self.shared_id(shared).tag(),
            _ => 0,
        };
        all.push(self.graph.number(tag));
        all.extend(vec![
            self.graph.number(0);
            1 + template.shared.iter().map(|it| it.1).sum::<usize>()
        ]);
        template.local.iter().flat_map(|it| &it.1).for_each(|it| self.initial_values(it, all));
    }

    /// The tag that stands in memory for whichever local object was there.
    fn local_tag(&mut self) -> u32 {
        self.builtin_id(Builtin::Identity).tag()
    }

    fn shared_id(&mut self, shared: Shared) -> ObjectId {
        match shared {
            Shared::Builtin(builtin) => self.builtin_id(builtin),
            Shared::Given(id) => id,
        }
    }

    /// What a local object is, and what it holds, if it can be copied.
    fn contents_of(&mut self, object: ObjectId) -> Option<(Local, Vec<Value>)> {
        match self.object(object) {
            Object::Record(shape, slots) => {
                Some((Local::Record(shape), slots.iter().map(|&it| self.contents(it)).collect()))
            }
            Object::Array(kind, elements) if elements.length() <= SHORT => {
                Some((Local::Array(kind), self.first_elements(&elements, SHORT)))
            }
            _ => None,
        }
    }

    /// Makes a template fit a value too, unless none can.
    fn widen(&mut self, template: &mut Template, value: &Value, depth: usize) -> Option<()> {
        template.has_number |= value.number.is_some();
        for Reference { object, indices } in &value.references {
            if *object < self.first_local {
                let shared = if let Object::Builtin(it) = self.objects[object.0] {
                    Shared::Builtin(it)
                } else {
                    Shared::Given(*object)
                };
                if template.shared.iter().all(|it| it.0 != shared) {
                    template.shared.push((shared, indices.len()));
                }
                continue;
            }
            // One that outlives this iteration may be changed again in the next.
            let is_safe =
                object.0 >= self.copies.first_fresh || !self.copies.touched.contains(object);
            let (kind, values) =
                self.contents_of(*object).filter(|_| is_safe && depth < MAX_NESTING)?;
            let (known, inner) = template
                .local
                .get_or_insert_with(|| (kind.clone(), vec![Template::default(); values.len()]));
            (*known == kind && inner.len() == values.len()).then_some(())?;
            inner
                .iter_mut()
                .zip(&values)
                .try_for_each(|(template, value)| self.widen(template, value, depth + 1))?;
        }
        Some(())
    }

    /// Stores a copy in a list that holds objects, or has the next evaluation make room for one.
    pub fn write_columns(&mut self, memory: Memory, index: Node, value: &Value) -> Flow<()> {
        let columns = memory.columns.map(|it| self.copies.columns[it].clone());
        let mut template = columns.as_ref().map(|it| it.template.clone()).unwrap_or_default();
        match (self.widen(&mut template, value, 0), columns) {
            (Some(()), Some(columns)) if columns.template == template => {
                return self.write_copy(
                    &template,
                    &mut columns.memories.iter(),
                    index,
                    value,
                    memory.site,
                );
            }
            // A void evaluation may have the objects wrong.
            _ if self.findings.are_new => {}
            (Some(()), _) => {
                self.findings.templates.insert(memory.site, template);
                self.findings.are_new = true;
            }
            (None, _) => self.give_up_copies(memory.site),
        }
        Ok(())
    }

    fn write_copy(
        &mut self,
        template: &Template,
        memories: &mut Memories<'_>,
        index: Node,
        value: &Value,
        site: Span,
    ) -> Flow<()> {
        let locals = Vec::from_iter(
            value.references.iter().filter(|it| it.object >= self.first_local).cloned(),
        );
        let (mut tag, local_tag) = (value.tag, self.local_tag());
        for Reference { object, .. } in &locals {
            self.copies.copied.insert(*object, site);
            let (chosen, local_tag) =
                (self.refers_to(value, *object), self.graph.number(local_tag));
            tag = self.graph.select(chosen, local_tag, tag);
        }
        let mut nodes = vec![tag, value.part(ValuePart::Number, &mut self.graph)];
        for &(shared, count) in &template.shared {
            let object = self.shared_id(shared);
            nodes.extend(
                (0..count).map(|it| value.part(ValuePart::Index(object, it), &mut self.graph)),
            );
        }
        nodes
            .into_iter()
            .zip(memories.by_ref())
            .for_each(|(value, &memory)| self.graph.push(Action::Write { memory, index, value }));
        for (at, template) in template.local.iter().flat_map(|it| it.1.iter().enumerate()) {
            // Where the value is no local object, nothing reads what is written here.
            let mut inner = None;
            for Reference { object, .. } in &locals {
                let (chosen, contents) =
                    (self.refers_to(value, *object), self.contents_of(*object));
                let own = contents.map_or_else(|| self.undefined(), |mut it| it.1.swap_remove(at));
                inner = Some(inner.map_or(own.clone(), |it| self.choose(chosen, &own, &it)));
            }
            let inner = inner.unwrap_or_else(|| self.undefined());
            self.write_copy(template, memories, index, &inner, site)?;
        }
        Ok(())
    }

    pub fn read_columns(&mut self, columns: usize, index: Node, site: Span) -> Value {
        let columns = self.copies.columns[columns].clone();
        self.read_copy(&columns.template, &mut columns.memories.iter(), index, site)
    }

    fn read_copy(
        &mut self,
        template: &Template,
        memories: &mut Memories<'_>,
        index: Node,
        site: Span,
    ) -> Value {
        let mut read = |this: &mut Self| {
            this.graph.compute(Op::Read {
                memory: *memories.next().expect("a template has its memories"),
                index,
            })
        };
        let (tag, number) = (read(self), Some(read(self)).filter(|_| template.has_number));
        let shared = |&(shared, count): &(Shared, usize)| Reference {
            object: self.shared_id(shared),
            indices: (0..count).map(|_| read(self)).collect(),
        };
        let mut value =
            Value { tag, number, references: template.shared.iter().map(shared).collect() };
        value.references.sort_by_key(|it| it.object);
        let Some((kind, inner)) = &template.local else { return value };
        let values =
            Vec::from_iter(inner.iter().map(|it| self.read_copy(it, memories, index, site)));
        let slots = self.slots(values);
        let copy = self.allocate(match kind {
            Local::Record(shape) => Object::Record(shape.clone(), slots),
            Local::Array(kind) => Object::Array(*kind, Elements::Slots(slots)),
        });
        self.copies.copied.insert(copy.references[0].object, site);
        let local = self.builtin_id(Builtin::Identity);
        let is_local = self.refers_to(&value, local);
        self.choose(is_local, &copy, &value)
    }

    fn give_up_copies(&mut self, site: Span) {
        self.findings.add(Finding::Unrolled, site);
        self.count_growth(site);
    }

    /// Notes that an object is changed, or compared with another.
    pub fn touch(&mut self, object: ObjectId) {
        self.copies.touched.insert(object);
        if let Some(&site) = self.copies.copied.get(&object) {
            self.give_up_copies(site);
        }
    }

    /// Notes that an object goes on as `carrier` in a loop's next iteration.
    pub fn carry_copy(&mut self, object: ObjectId, carrier: ObjectId) {
        if let Some(&site) = self.copies.copied.get(&object) {
            self.copies.copied.insert(carrier, site);
            if self.copies.touched.contains(&carrier) {
                self.give_up_copies(site);
            }
        }
    }
}
