//! Builds a module and its signature together.

use std::ops::RangeInclusive;

use percell_core::Builder;
use percell_core::data::Element;
use percell_core::expansion::{MAX_TERMS, terms_for};
use percell_core::ir::{Ambient, Axis, Bounds, InputId, Op, Output, Type, Value};
use percell_signature::{
    ExpectedElements, Extent, Forecast, Formula, Grain, InputSource, Observer, Translation,
    UniformSource, Values,
};

use super::types::{loaded, needs_doubles, sum_bound};

/// A `Builder` that also reads the call's grid and arrays, and narrows the signature as it does.
pub struct KernelWriter<'a> {
    pub b: Builder,
    pub observer: Observer<'a>,
    uniforms: Vec<UniformSource>,
    inputs: Vec<InputSource>,
}

/// An array argument that a module has declared.
pub struct ArrayInput {
    pub position: usize,
    pub rank: u8,
    /// The type that a load gives.
    pub ty: Type,
    /// What it holds, in every call that the signature admits.
    pub values: Values,
    /// Its one input, or an input for each term of its expansion that is read.
    terms: Vec<InputId>,
}

impl<'a> KernelWriter<'a> {
    pub fn new(observer: Observer<'a>) -> Self {
        Self { b: Builder::default(), observer, uniforms: Vec::new(), inputs: Vec::new() }
    }

    /// The cell's coordinate.
    pub fn cell(&mut self, axis: Axis) -> Value {
        let size = self.observer.extent_class(Extent::Size(axis));
        self.bounded(Ambient::Cell(axis), 0..=size.end() - 1)
    }

    /// The output's size.
    pub fn size(&mut self, axis: Axis) -> Value {
        let size = self.observer.extent_class(Extent::Size(axis));
        self.bounded(Ambient::Size(axis), size)
    }

    pub fn length(&mut self, array: &ArrayInput, dimension: u8) -> Value {
        let length = self.observer.extent_class(Extent::Length(array.position, dimension));
        self.bounded(Ambient::Length(array.terms[0], dimension), length)
    }

    /// The most that a length can be.
    pub fn max_length(&mut self, array: &ArrayInput, dimension: u8) -> usize {
        *self.observer.extent_class(Extent::Length(array.position, dimension)).end()
    }

    /// The number at `position`, as this type.
    pub fn number(&mut self, position: usize, ty: Type) -> Value {
        let formula = self.observer.formula(Formula::Scalar(position));
        self.uniforms.push(UniformSource::Formula(formula, ty));
        self.b.uniform(ty)
    }

    /// The number at `position` as an `I32`. The caller vouches for its range.
    pub fn integer(&mut self, position: usize, range: RangeInclusive<usize>) -> Value {
        let value = self.number(position, Type::I32);
        self.promise(value, range);
        value
    }

    pub fn promise(&mut self, value: Value, range: RangeInclusive<usize>) {
        self.b
            .promise(value, Some(Bounds { min: *range.start() as i64, max: *range.end() as i64 }));
    }

    /// An `I32` with a promised range, which lets a backend without integers keep it in one float.
    fn bounded(&mut self, ambient: Ambient, range: RangeInclusive<usize>) -> Value {
        let (min, max) = range.into_inner();
        if min == max {
            return self.b.constant(min as i32);
        }
        let value = self.b.ambient(ambient);
        self.promise(value, min..=max);
        value
    }

    /// Declares the array at `position`, of which a cell adds up at most `summed` elements.
    pub fn array(&mut self, position: usize, summed: usize) -> ArrayInput {
        let values = self.classify(position, summed);
        self.bounded_array(position, Some(values))
    }

    /// Declares an array without looking at it. The caller vouches for the bound on its elements.
    pub fn bounded_array(&mut self, position: usize, bound: Option<Values>) -> ArrayInput {
        let outline = self.observer.array(position);
        let anything = Values { wide: outline.ty.is_wide(), ..Values::FLOATS };
        let values = bound.or(outline.ty.bound()).unwrap_or(anything);
        let ty = loaded(outline.ty, values);
        let count = match ty {
            _ if !outline.ty.is_wide() => None,
            Type::F32 => Some(1),
            _ if values.fractions => Some(MAX_TERMS),
            _ => Some(terms_for(values.range().magnitude())),
        };
        let element = if count.is_some() { Element::F32 } else { outline.ty.element };
        let declare = |term| {
            let source = InputSource { position, term: count.and(Some(term)) };
            let input = self.b.input(element, outline.rank, outline.max_elements());
            let bounds = values.certain().map(|it| source.bounds(it, element.loaded()));
            self.b.promise_elements(input, bounds);
            self.inputs.push(source);
            input
        };
        let terms = (0..count.unwrap_or(1)).map(declare).collect();
        ArrayInput { position, rank: outline.rank, ty, values, terms }
    }

    /// Chooses the class of elements that the module serves.
    ///
    /// Measuring an array takes a pass over it, and a read if it is on a GPU. So that is done only if
    /// nothing bounds its elements, or if their bound would cost doubles.
    fn classify(&mut self, position: usize, summed: usize) -> Values {
        let (ty, survey) = (self.observer.array(position).ty, self.observer.survey());
        let is_cheap = |values| !needs_doubles(ty, values, summed);
        if let Some(bound) = ty.bound().filter(|&it| is_cheap(it)) {
            return bound;
        }
        let bound = survey.glance(position);
        let bound = bound.filter(|it| it.fractions || is_cheap(it.class(Grain::FINEST)));
        let values = bound.unwrap_or_else(|| survey.measure(position, false));
        if values.fractions {
            self.observer.expect(position, ExpectedElements::Fractions { wide: values.wide });
            return Values { wide: values.wide, ..Values::FLOATS };
        }
        // A wider class serves more calls, and costs nothing while `f32`s hold its sums.
        let mut classes = Grain::ALL.into_iter().map(|grain| values.class(grain));
        let class = classes.find(|&it| !sum_bound(it, summed).wide);
        let class = class.unwrap_or(values.class(Grain::FINEST));
        let expected = match is_cheap(class) {
            true => ExpectedElements::Within(class),
            false => ExpectedElements::Like(class, Grain::FINEST),
        };
        self.observer.expect(position, expected);
        class
    }

    /// An element, or 0 if the array has none there. The indices are outermost first.
    pub fn load(&mut self, array: &ArrayInput, indices: &[Value]) -> Value {
        let load = |&input: &InputId| self.b.op(Op::Load(input, indices.into()));
        match array.terms.iter().map(load).collect::<Vec<_>>()[..] {
            [element] => element,
            ref terms => self.b.contract(array.ty, terms),
        }
    }

    /// Ends the module with the components of each output, and whether they may be too wide for `f32`s.
    pub fn finish(mut self, results: &[(&[Value], bool)], forecast: Forecast) -> Translation {
        let (mut outputs, mut yields) = (Vec::new(), Vec::new());
        for &(components, is_wide) in results {
            let element = match self.b.ty(components[0]) {
                Type::I32 if is_wide => Element::I32,
                Type::U32 if is_wide => Element::U32,
                Type::F64 if is_wide => Element::F64,
                _ => Element::F32,
            };
            let output = Output::new(element, components.len() as u8);
            yields.extend(components.iter().map(|&it| self.b.convert(output.ty(), it)));
            outputs.push(output);
        }
        let (signature, scalars) = self.observer.finish(self.uniforms, self.inputs);
        Translation {
            module: self.b.finish(outputs, yields),
            signature,
            scalars,
            forecast,
            returns: Default::default(),
        }
    }
}
