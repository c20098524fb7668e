//! Long local arrays of objects, such as a stack of `{ node, distance }`.
//!
//! In slots, each place where an object could go would take code of its own. So a list keeps *copies*, with a
//! memory for each property, and reading an element makes another copy. No kernel can tell unless it changes or
//! compares one of those objects. That is a finding, and the list then has slots after all.

use std::rc::Rc;

use percell_core::Span;
use percell_signature::ArrayKind;
use rustc_hash::FxHashMap;

use super::findings::Finding;
use super::lengths::SHORT;
use super::object::{Elements, Memory};
use super::records::Shape;
use super::value::{Reference, ValuePart};
use super::{Evaluator, Object, ObjectId, Value};
use crate::builtins::Builtin;
use crate::graph::{Action, Binary, Node, Op};

/// How deep objects may lie in an element, and how many shapes those in one place may have.
const MAX_NESTING: usize = 4;
const MAX_SHAPES: usize = 8;

/// What the elements of a list may be, or one property of them.
#[derive(Clone, Default, PartialEq)]
pub struct Template {
    has_number: bool,
    /// The objects from outside that it may be, each with its count of indices.
    shared: Vec<(Shared, usize)>,
    /// The kinds of local object that it may be, and what each holds.
    locals: Vec<(Local, Vec<Template>)>,
}

impl Template {
    /// How many memories it takes.
    fn memories(&self) -> usize {
        let inner = self.locals.iter().flat_map(|it| &it.1).map(Self::memories);
        2 + self.shared.iter().map(|it| it.1).chain(inner).sum::<usize>()
    }

    fn position(&self, kind: &Local, values: &[Value]) -> Option<usize> {
        self.locals.iter().position(|it| it.0 == *kind && it.1.len() == values.len())
    }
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
    /// The objects that have been changed or compared, each with how many objects there were then.
    touched: FxHashMap<ObjectId, usize>,
    /// For each loop that is being evaluated, the first object of its iteration.
    pub iterations: Vec<usize>,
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
        let memories = initial
            .into_iter()
            .map(|it| self.graph.add(Op::Memory(memory.length as u32, vec![it])))
            .collect();
        memory.columns = Some(self.copies.columns.len());
        self.copies.columns.push(Rc::new(Columns { template, memories }));
    }

    /// A value for each memory. Its tag is the likeliest, so that a column of one kind needs no tags.
    fn initial_values(&mut self, template: &Template, all: &mut Vec<Node>) {
        let tag = match template.shared.first() {
            _ if !template.locals.is_empty() => self.local_tag(0),
            Some(&(shared, _)) => self.shared_id(shared).tag(),
            None => 0,
        };
        all.push(self.graph.number(tag));
        all.extend(vec![
            self.graph.number(0);
            1 + template.shared.iter().map(|it| it.1).sum::<usize>()
        ]);
        template.locals.iter().flat_map(|it| &it.1).for_each(|it| self.initial_values(it, all));
    }

    /// The tag that stands in memory for a local object of one of a template's kinds.
    fn local_tag(&self, kind: usize) -> u32 {
        ObjectId(self.first_local.0 + kind).tag()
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
            // One that a loop changes, and that outlives the iteration, may be changed again in the next.
            let outlived = self.copies.iterations.iter().find(|&&first| first > object.0);
            let is_safe = outlived
                .zip(self.copies.touched.get(object))
                .is_none_or(|(first, then)| then < first);
            let (kind, values) =
                self.contents_of(*object).filter(|_| is_safe && depth < MAX_NESTING)?;
            let at = template.position(&kind, &values).unwrap_or_else(|| {
                template.locals.push((kind, vec![Template::default(); values.len()]));
                template.locals.len() - 1
            });
            let inner = &mut template.locals[Some(at).filter(|&it| it < MAX_SHAPES)?].1;
            inner
                .iter_mut()
                .zip(&values)
                .try_for_each(|(template, value)| self.widen(template, value, depth + 1))?;
        }
        Some(())
    }

    /// Stores a copy in a list that holds objects, or has the next evaluation make room for one.
    pub fn write_columns(&mut self, memory: Memory, index: Node, value: &Value) {
        let columns = memory.columns.map(|it| self.copies.columns[it].clone());
        let mut template = columns.as_ref().map(|it| it.template.clone()).unwrap_or_default();
        match (self.widen(&mut template, value, 0), columns) {
            (Some(()), Some(columns)) if columns.template == template => {
                self.write_copy(&template, &mut columns.memories.iter(), index, value, memory.site);
            }
            // A void evaluation may have the objects wrong.
            _ if self.findings.are_new => {}
            (Some(()), _) => {
                self.findings.templates.insert(memory.site, template);
                self.findings.are_new = true;
            }
            (None, _) => self.give_up_copies(memory.site),
        }
    }

    fn write_copy(
        &mut self,
        template: &Template,
        memories: &mut Memories<'_>,
        index: Node,
        value: &Value,
        site: Span,
    ) {
        // For each kind, what an object of it holds. Where the value is none, nothing reads that.
        let (mut tag, mut contents) = (value.tag, vec![Vec::<Value>::new(); template.locals.len()]);
        for &Reference { object, .. } in &value.references {
            let Some((kind, own)) = self.contents_of(object) else { continue };
            let at = template.position(&kind, &own).expect("the template fits");
            let (chosen, local_tag) =
                (self.refers_to(value, object), self.graph.number(self.local_tag(at)));
            let both = own.iter().enumerate().map(|(field, it)| {
                contents[at].get(field).map_or(it.clone(), |other| self.choose(chosen, it, other))
            });
            contents[at] = both.collect();
            tag = self.graph.select(chosen, local_tag, tag);
            self.copies.copied.insert(object, site);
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
        for ((_, inner), values) in template.locals.iter().zip(contents) {
            if values.is_empty() {
                memories.by_ref().take(inner.iter().map(Template::memories).sum()).for_each(drop);
            }
            inner.iter().zip(&values).for_each(|(template, value)| {
                self.write_copy(template, memories, index, value, site)
            });
        }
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
        for (at, (kind, inner)) in template.locals.iter().enumerate() {
            let values =
                Vec::from_iter(inner.iter().map(|it| self.read_copy(it, memories, index, site)));
            let slots = self.slots(values);
            let copy = self.allocate(match kind {
                Local::Record(shape) => Object::Record(shape.clone(), slots),
                Local::Array(kind) => Object::Array(*kind, Elements::Slots(slots)),
            });
            self.copies.copied.insert(copy.references[0].object, site);
            let is_it = self.graph.with(tag, Binary::Equal, self.local_tag(at));
            value = self.choose(is_it, &copy, &value);
        }
        value
    }

    fn give_up_copies(&mut self, site: Span) {
        self.findings.add(Finding::Unrolled, site);
        self.count_growth(site);
    }

    /// Notes that an object is changed, or compared with another.
    pub fn touch(&mut self, object: ObjectId) {
        self.copies.touched.insert(object, self.objects.len());
        if let Some(&site) = self.copies.copied.get(&object) {
            self.give_up_copies(site);
        }
    }

    /// Notes that an object goes on as `carrier` in a loop's next iteration.
    pub fn carry_copy(&mut self, object: ObjectId, carrier: ObjectId) {
        if let Some(&site) = self.copies.copied.get(&object) {
            self.copies.copied.insert(carrier, site);
            if self.copies.touched.contains_key(&carrier) {
                self.give_up_copies(site);
            }
        }
    }
}
