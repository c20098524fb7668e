//! Reorders a local array. Sorts are stable, as JavaScript's are.

use percell_signature::ArrayKind;

use super::lengths::Length;
use super::object::Elements;
use super::{Evaluator, Flow, Value};
use crate::graph::{Binary, Node, Unary};

/// More objects than this are sorted in a loop, since each exchange chooses among all of them.
const MAX_OBJECTS_IN_NETWORK: usize = 8;

impl Evaluator<'_, '_> {
    pub fn reverse(&mut self, array: &Value) -> Flow<()> {
        self.with_storage(array, |this, one, kind, elements| {
            let length = this.length_to_visit(one)?;
            let last = this.last_index(length);
            let pairs = match length {
                Length::Short(length) => Length::Short(length / 2),
                Length::AtMost(_, length) | Length::Long(length) => {
                    Length::Long(this.graph.with(length, Binary::ShiftRight, 1))
                }
            };
            this.each(0, pairs, |this, low| {
                let high = this.graph.binary(Binary::Subtract, last, low);
                let (a, b) =
                    (this.local_element(elements, low)?, this.local_element(elements, high)?);
                this.set_local_element(kind, elements, low, &b)?;
                this.set_local_element(kind, elements, high, &a)
            })
        })
    }

    pub fn sort(&mut self, array: &Value, compare: &Value) -> Flow<()> {
        self.with_storage(array, |this, one, kind, elements| {
            if compare.references.is_empty() && kind == ArrayKind::Plain {
                let help = "to sort numbers, write `sort((a, b) => a - b)`";
                return this.refuse(
                    "`sort` with no function compares a plain array's elements as strings",
                    help,
                );
            }
            let (most, length) = match this.length_to_visit(one)? {
                Length::Short(most) => (most, this.graph.number(most as u32)),
                Length::AtMost(most, length) => (most, length),
                Length::Long(length) => return this.insertion_sort(elements, length, compare),
            };
            let values = this.first_elements(elements, most);
            if most > MAX_OBJECTS_IN_NETWORK && values.iter().any(|it| !it.references.is_empty()) {
                return this.insertion_sort(elements, length, compare);
            }
            for (position, value) in this.network(values, length, compare)?.iter().enumerate() {
                let index = this.graph.number(position as u32);
                this.set_local_element(ArrayKind::Plain, elements, index, value)?;
            }
            Ok(())
        })
    }

    /// Whether `a` belongs after `b`. What is `undefined` goes last, and in a typed array so does NaN.
    fn is_after(&mut self, a: &Value, b: &Value, compare: &Value) -> Flow<Node> {
        let (is_after, [a_is_last, b_is_last]) = if compare.references.is_empty() {
            let (a, b) = (self.number_of(a)?, self.number_of(b)?);
            (
                self.graph.binary(Binary::Less, b, a),
                [a, b].map(|it| self.graph.unary(Unary::IsNan, it)),
            )
        } else {
            // Engines ask in this order, which shows if the function only gives `true` or `false`.
            let order = self
                .call(compare, None, vec![b.clone(), a.clone()])
                .and_then(|it| self.number_of(&it))?;
            (self.graph.with(order, Binary::Less, 0), [a, b].map(|it| self.is_undefined(it)))
        };
        let (is_after, can_be_after) =
            (self.graph.either(a_is_last, is_after), self.graph.not(b_is_last));
        Ok(self.graph.both(can_be_after, is_after))
    }

    /// Exchanges neighbours in a fixed order, with no branch and no computed index. Only the first `length` count.
    fn network(
        &mut self,
        mut values: Vec<Value>,
        length: Node,
        compare: &Value,
    ) -> Flow<Vec<Value>> {
        for round in 0..values.len() {
            for high in (1 + round % 2..values.len()).step_by(2) {
                let (index, no) = (self.graph.number(high as u32), self.graph.boolean(false));
                let (is_inside, no) =
                    (self.graph.binary(Binary::Less, index, length), self.boolean(no));
                let (a, b) = (&values[high - 1], &values[high]);
                let exchanges = self.only_if(is_inside, no, |this| {
                    this.is_after(a, b, compare).map(|it| this.boolean(it))
                })?;
                let exchanges = self.truthy(&exchanges);
                (values[high - 1], values[high]) =
                    (self.choose(exchanges, b, a), self.choose(exchanges, a, b));
            }
        }
        Ok(values)
    }

    fn insertion_sort(&mut self, elements: &Elements, length: Node, compare: &Value) -> Flow<()> {
        // The elements have their array's type already.
        let kind = ArrayKind::Plain;
        self.count(
            1,
            |_| Ok(length),
            None,
            |this, next| {
                let (value, start) = (this.local_element(elements, next)?, this.number(next));
                let hole = this.slot((this.graph.span, usize::MAX));
                this.state.set(hole, start);
                this.join_at(None, |this, exit| {
                    Err(this.repeat(|this| {
                        let at = this.contents(hole);
                        let at = this.number_of(&at)?;
                        let (before, is_first) = (
                            this.graph.with(at, Binary::Subtract, 1),
                            this.graph.with(at, Binary::Less, 1),
                        );
                        this.divert((is_first, true), exit, |this| Ok(this.undefined()))?;
                        let other = this.local_element(elements, before)?;
                        let moves = this.is_after(&other, &value, compare)?;
                        this.divert((moves, false), exit, |this| Ok(this.undefined()))?;
                        let before = this.number(before);
                        this.state.set(hole, before);
                        this.set_local_element(kind, elements, at, &other)
                    }))
                })?;
                let at = this.contents(hole);
                let at = this.number_of(&at)?;
                this.set_local_element(kind, elements, at, &value)
            },
        )
    }
}
