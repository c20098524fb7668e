//! What the operations' kernels share: reading lines, finding a result's cell, and searching.

use std::ops::Range;

use percell_core::ir::{Axis, Binary, Op, Type, Value};
use percell_signature::{Forecast, Translation, Values};

use crate::builtin::{ArrayInput, KernelWriter, widened};
use crate::operations::operand::Lines;

/// An array argument. A bound of `None` allows all that its type can hold.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub lines: Lines,
    pub bound: Option<Values>,
}

/// A [`Source`] that a module has declared.
pub struct Reader {
    pub array: ArrayInput,
    lines: Lines,
}

/// The grid that computes a result.
#[derive(Clone, Copy, Debug)]
pub struct Cells {
    pub axes: u8,
    pub components: Components,
}

/// How a result gets its last dimension, if that is one of components.
#[derive(Clone, Copy, Debug)]
pub enum Components {
    None,
    /// From the grid's x.
    Axis,
    /// Each cell gives a vector of this length.
    Vector(u8),
}

impl Source {
    pub fn declare(self, w: &mut KernelWriter<'_>, position: usize) -> Reader {
        Reader { array: w.bounded_array(position, self.bound), lines: self.lines }
    }
}

impl Reader {
    /// An element of a line, or 0 past its end.
    pub fn load(&self, w: &mut KernelWriter<'_>, line: Value, index: Value) -> Value {
        let Lines { outer, along, has_components } = self.lines;
        let (row, component) = match has_components {
            false => (line, None),
            true if outer == 0 => (line, Some(line)),
            true => {
                let components = w.length(&self.array, outer + along);
                (w.b.div(line, components), Some(w.b.rem(line, components)))
            }
        };
        let mut indices = self.unflatten(w, row, 0..outer);
        indices.extend(self.unflatten(w, index, outer..outer + along));
        indices.extend(component);
        w.load(&self.array, &indices)
    }

    /// An element of the first line.
    pub fn at(&self, w: &mut KernelWriter<'_>, index: Value) -> Value {
        let line = w.b.constant(0);
        self.load(w, line, index)
    }

    /// Likewise, as an `I32`.
    pub fn integer_at(&self, w: &mut KernelWriter<'_>, index: Value) -> Value {
        let element = self.at(w, index);
        w.b.convert(Type::I32, element)
    }

    /// The length of lines that run along one dimension, and the most that it can be.
    pub fn length(&self, w: &mut KernelWriter<'_>) -> (Value, usize) {
        (w.length(&self.array, self.lines.outer), w.max_length(&self.array, self.lines.outer))
    }

    /// The type in which to combine its elements into numbers with a bound.
    pub fn combined_type(&self, op: Binary, bound: Option<Values>) -> Type {
        match op {
            Binary::Add => bound.map_or(Type::F64, |it| widened(self.array.ty, it)),
            _ => self.array.ty,
        }
    }

    /// The indices in some dimensions of the element at a position among them.
    fn unflatten(
        &self,
        w: &mut KernelWriter<'_>,
        mut position: Value,
        dimensions: Range<u8>,
    ) -> Vec<Value> {
        let mut indices = Vec::new();
        for dimension in dimensions.clone().skip(1).rev() {
            let length = w.length(&self.array, dimension);
            indices.insert(0, w.b.rem(position, length));
            position = w.b.div(position, length);
        }
        dimensions.take(1).map(|_| position).chain(indices).collect()
    }
}

impl Cells {
    /// The cell's indices in the result, outermost first, and then each component that it computes.
    pub fn indices(self, w: &mut KernelWriter<'_>) -> (Vec<Value>, Vec<Value>) {
        let mut indices =
            Vec::from_iter(Axis::ALL[..self.axes.into()].iter().rev().map(|&it| w.cell(it)));
        let components = match self.components {
            Components::None => vec![w.b.constant(0)],
            Components::Axis => indices.split_off(indices.len() - 1),
            Components::Vector(count) => {
                (0..count.into()).map(|it: i32| w.b.constant(it)).collect()
            }
        };
        (indices, components)
    }

    /// The line of a component in the row that has these outermost indices.
    pub fn line(self, w: &mut KernelWriter<'_>, row: &[Value], component: Value) -> Value {
        let mut line = w.b.constant(0);
        for (&index, &axis) in row.iter().zip(Axis::ALL[..self.axes.into()].iter().rev()) {
            let size = w.size(axis);
            line = multiply_add(w, line, size, index);
        }
        let components = match self.components {
            Components::None => w.b.constant(1),
            Components::Axis => w.size(Axis::X),
            Components::Vector(count) => w.b.constant(i32::from(count)),
        };
        multiply_add(w, line, components, component)
    }
}

pub fn multiply_add(w: &mut KernelWriter<'_>, a: Value, b: Value, c: Value) -> Value {
    let product = w.b.mul(a, b);
    w.b.add(product, c)
}

pub fn combine(w: &mut KernelWriter<'_>, op: Binary, a: Value, b: Value) -> Value {
    w.b.op(Op::Binary(op, a, b))
}

/// How many halvings a search among so many elements takes.
pub fn halvings(count: usize) -> usize {
    (usize::BITS - count.leading_zeros()) as usize
}

/// The first index from `low` up to `high` for which `is_before` is false, as it is for all later ones.
///
/// No index is above `max`. Every cell takes the same number of `steps`, so a GPU's lanes stay together.
pub fn partition_point(
    w: &mut KernelWriter<'_>,
    [low, high]: [Value; 2],
    (steps, max): (Value, usize),
    is_before: impl FnOnce(&mut KernelWriter<'_>, Value) -> Value,
) -> Value {
    let (index, carried) = w.b.open_for(&[low, high]);
    let [low, high] = [carried[0].current, carried[1].current];
    [low, high].into_iter().for_each(|it| w.promise(it, 0..=max));
    let gap = w.b.sub(high, low);
    let half = w.b.shr(gap, 1);
    let middle = w.b.add(low, half);
    let (is_open, is_before) = (w.b.lt(low, high), is_before(w, middle));
    let (goes_up, above) = (w.b.and(is_open, is_before), w.b.add(middle, 1));
    let next = vec![w.b.select(goes_up, above, low), w.b.select(goes_up, high, middle)];
    let known = w.b.module().constant(steps).map(|it| it.bits() as u32);
    w.b.close_for(steps, (index, carried), next, known.or(Some(halvings(max) as u32)))[0]
}

/// Ends a module with the components and the bound of each result.
pub fn finish(w: KernelWriter<'_>, results: &[(&[Value], Option<Values>)]) -> Translation {
    let outputs = Vec::from_iter(results.iter().map(|it| (it.0, it.1.is_none_or(|it| it.wide))));
    w.finish(&outputs, Forecast::new(results.iter().map(|it| it.1).collect()))
}
