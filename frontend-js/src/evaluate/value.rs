//! What an expression evaluates to, and how several of those become one.

use std::collections::BTreeMap;

use percell_core::Span;
use rustc_hash::FxHashSet;

use super::findings::Finding;
use super::{Evaluator, Flow, Object, ObjectId};
use crate::graph::{Binary, Graph, Node, Nodes, Op, Unary};

/// A JavaScript value. Which alternative it is may differ from cell to cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Value {
    /// A [`Primitive`], or [`ObjectId::tag`]. Nearly always a constant.
    pub tag: Node,
    /// What it is as a number or a boolean, and 0 when it is neither. `None` if it never is either.
    pub number: Option<Node>,
    /// The objects that it may be, in order of identity.
    pub references: Vec<Reference>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub object: ObjectId,
    /// For a row of an argument or an object in one, the indices that lead to it.
    pub indices: Nodes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Primitive {
    Number,
    Undefined,
    Boolean,
    Null,
    /// The `undefined` of a property, a `?.` or a `find`. That of an element stands for 0, as GPU.js kernels
    /// expect, but this one is NaN as a number, and equals none.
    StrictUndefined,
}

impl ObjectId {
    pub const FIRST_TAG: u32 = Primitive::StrictUndefined as u32 + 1;

    pub fn tag(self) -> u32 {
        Self::FIRST_TAG + self.0 as u32
    }
}

impl Value {
    /// The nodes that make it up, each with what it stands for.
    pub fn parts(&self) -> impl Iterator<Item = (ValuePart, Node)> {
        let indices = self.references.iter().flat_map(|Reference { object, indices }| {
            indices
                .iter()
                .enumerate()
                .map(|(depth, &index)| (ValuePart::Index(*object, depth), index))
        });
        let number = self.number.map(|number| (ValuePart::Number, number));
        [(ValuePart::Tag, self.tag)].into_iter().chain(number).chain(indices)
    }

    /// One of its parts, or zero if it has no such part.
    pub fn part(&self, part: ValuePart, graph: &mut Graph) -> Node {
        let node = match part {
            ValuePart::Tag => Some(self.tag),
            ValuePart::Number => self.number,
            ValuePart::Index(object, depth) => {
                let at = self.references.binary_search_by_key(&object, |it| it.object);
                at.ok().map(|at| self.references[at].indices[depth])
            }
        };
        node.unwrap_or_else(|| graph.boolean(false))
    }

    /// A value that may be any of `values`, with each part from `merge`.
    pub fn union(values: &[&Value], mut merge: impl FnMut(ValuePart) -> Node) -> Value {
        let all = values.iter().flat_map(|it| &it.references);
        let depths: BTreeMap<_, _> = all.map(|it| (it.object, it.indices.len())).collect();
        Value {
            tag: merge(ValuePart::Tag),
            number: values.iter().any(|it| it.number.is_some()).then(|| merge(ValuePart::Number)),
            references: (depths.into_iter())
                .map(|(object, depth)| Reference {
                    object,
                    indices: (0..depth)
                        .map(|depth| merge(ValuePart::Index(object, depth)))
                        .collect(),
                })
                .collect(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ValuePart {
    Tag,
    Number,
    Index(ObjectId, usize),
}

impl<'a> Evaluator<'a, '_> {
    fn primitive(&mut self, kind: Primitive, number: Option<Node>) -> Value {
        Value { tag: self.graph.number(kind as u32), number, references: Vec::new() }
    }

    pub fn number(&mut self, node: Node) -> Value {
        self.primitive(Primitive::Number, Some(node))
    }

    pub fn constant(&mut self, number: impl Into<f64>) -> Value {
        let node = self.graph.number(number);
        self.number(node)
    }

    pub fn boolean(&mut self, node: Node) -> Value {
        self.primitive(Primitive::Boolean, Some(node))
    }

    pub fn undefined(&mut self) -> Value {
        self.primitive(Primitive::Undefined, None)
    }

    pub fn strict_undefined(&mut self) -> Value {
        self.findings.add(Finding::StrictUndefined, Span::default());
        self.primitive(Primitive::StrictUndefined, None)
    }

    /// Whether a value is a strict `undefined`. That is plainly false in a kernel that makes none.
    pub fn is_strict_undefined(&mut self, value: &Value) -> Node {
        let has_any = self.findings.has(Finding::StrictUndefined, Span::default());
        let tag = self.graph.number(Primitive::StrictUndefined as u32);
        match has_any && self.graph.may_equal(value.tag, tag) {
            true => self.graph.binary(Binary::Equal, value.tag, tag),
            false => self.graph.boolean(false),
        }
    }

    /// A value in the cells where it is known not to be `undefined`.
    pub fn present_or_null(&mut self, value: Value) -> Value {
        let null = self.graph.number(Primitive::Null as u32);
        if self.graph.may_equal(value.tag, null) { value } else { self.present(value) }
    }

    /// Likewise, nor `null`. A number then needs no test for NaN's sake, and can stay an integer.
    pub fn present(&mut self, value: Value) -> Value {
        let (boolean, strict) =
            (self.graph.number(Primitive::Boolean as u32), self.is_strict_undefined(&value));
        let is_number = value.references.is_empty() && !self.graph.may_equal(value.tag, boolean);
        match value.number {
            Some(number) if is_number && self.graph.constant(strict).is_none() => {
                self.number(number)
            }
            _ => value,
        }
    }

    /// What a primitive is as a number.
    pub fn primitive_number(&mut self, value: &Value) -> Node {
        let number = value.part(ValuePart::Number, &mut self.graph);
        let (is_nan, nan) = (self.is_strict_undefined(value), self.graph.number(f64::NAN));
        self.graph.select(is_nan, nan, number)
    }

    pub fn null(&mut self) -> Value {
        self.primitive(Primitive::Null, None)
    }

    pub fn reference(&mut self, object: ObjectId, indices: Nodes) -> Value {
        let references = vec![Reference { object, indices }];
        Value { tag: self.graph.number(object.tag()), number: None, references }
    }

    pub fn is(&mut self, value: &Value, kind: Primitive) -> Node {
        let is_it = self.graph.with(value.tag, Binary::Equal, kind as u32);
        if kind != Primitive::Undefined {
            return is_it;
        }
        let is_strict = self.is_strict_undefined(value);
        self.graph.either(is_strict, is_it)
    }

    pub fn refers_to(&mut self, value: &Value, object: ObjectId) -> Node {
        self.graph.with(value.tag, Binary::Equal, object.tag())
    }

    pub fn is_reference(&mut self, value: &Value) -> Node {
        if value.references.is_empty() {
            return self.graph.boolean(false);
        }
        let primitive = self.graph.with(value.tag, Binary::Less, ObjectId::FIRST_TAG);
        self.graph.not(primitive)
    }

    /// Whether any path so far can have made a value this primitive. One from memory counts as a number.
    pub fn may_be_kind(&self, value: &Value, kind: Primitive) -> bool {
        let (mut pending, mut seen) = (vec![value.tag], FxHashSet::default());
        while let Some(tag) = pending.pop() {
            let is_it = match (&self.graph[tag], self.graph.constant(tag)) {
                _ if !seen.insert(tag) => false,
                (_, Some(known)) => known == f64::from(kind as u32),
                (Op::Select(_, a, b), _) => {
                    pending.extend([a, b]);
                    false
                }
                (Op::Phi(inputs), _) => {
                    pending.extend(inputs);
                    false
                }
                _ => matches!(kind, Primitive::Number | Primitive::Undefined),
            };
            if is_it {
                return true;
            }
        }
        false
    }

    /// Whether a value is an object that passes a test.
    pub fn is_any(&mut self, value: &Value, test: impl Fn(&Object<'a>) -> bool) -> Node {
        let mut any = self.graph.boolean(false);
        for Reference { object, .. } in &value.references {
            if test(&self.objects[object.0]) {
                let chosen = self.refers_to(value, *object);
                any = self.graph.either(chosen, any);
            }
        }
        any
    }

    /// The value that `index` is the position of, or else `otherwise`.
    pub fn pick(&mut self, index: Node, values: &[Value], mut otherwise: Value) -> Flow {
        let index = self.graph.unary(Unary::Trunc, index);
        for (position, value) in values.iter().enumerate() {
            let chosen = self.graph.with(index, Binary::Equal, position as u32);
            otherwise = self.choose(chosen, value, &otherwise);
            self.spend(otherwise.references.len() / 8)?;
        }
        Ok(otherwise)
    }

    /// `a` where `condition` holds and `b` elsewhere. It keeps the alternatives of both even when
    /// the condition is constant, so that a row which is out of range can still be indexed.
    pub fn choose(&mut self, condition: Node, a: &Value, b: &Value) -> Value {
        let graph = &mut self.graph;
        Value::union(&[a, b], |part| {
            let (a, b) = (a.part(part, graph), b.part(part, graph));
            graph.select(condition, a, b)
        })
    }
}
