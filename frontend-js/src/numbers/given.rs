//! The facts that come from the call: of arguments, lengths, coordinates and loads.
//!
//! Each question to the observer narrows the calls that the module serves, so this asks only those
//! whose answers change the code.

use percell_core::data::Element;
use percell_core::ir::NativeType;
use percell_signature::{
    ArrayType, ExpectedElements, Extent, Grain, Observer, Survey, Values, View,
};

use super::columns::Column;
use super::questions::{self, Uses};
use super::{Fact, Interval};
use crate::graph::{Graph, Leaf, Node, Op};

/// What the call says of the leaves and the loads.
pub struct Given {
    facts: Vec<Option<Fact>>,
    /// The arrays of whole numbers whose size matters. Their loads have no facts yet.
    pub integer_arrays: Vec<IntegerArray>,
}

/// An array of whole numbers.
#[derive(Clone, Copy)]
pub struct IntegerArray {
    pub position: usize,
    ty: ArrayType,
    /// A bound on the elements that was known without a scan, or else what a scan found.
    pub bound: Values,
}

impl IntegerArray {
    /// What the array at this position of a call holds, or `None` if its type alone is the bound.
    /// If the array had no bound, admitting the call has already scanned it.
    pub fn known(&self, survey: &dyn Survey) -> Option<Values> {
        let known = || survey.glance(self.position);
        let measured = || survey.measure(self.position, false);
        self.ty.bound().is_none().then(|| known().unwrap_or_else(measured))
    }

    /// The class of its bound, or `None` if its type alone is the bound.
    pub fn bound_class(&self, grain: Grain) -> Option<Values> {
        self.ty.bound().is_none().then(|| self.bound.class(grain))
    }
}

/// What is asked about next.
#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// The arrays that show a fraction at a glance.
    Glance,
    Scalars,
    /// The other arrays.
    Measure,
}

impl Given {
    pub fn new(
        graph: &Graph,
        live: &[bool],
        results: &[Node],
        observer: &mut Observer<'_>,
    ) -> Self {
        let facts = graph.nodes().map(|it| unasked(graph, it, live, observer)).collect();
        let mut given = Self { facts, integer_arrays: Vec::new() };
        let uses = |given: &Self| questions::uses(graph, live, results, &given.facts);
        // The cheapest questions come first, since each float that is found saves asking about the
        // values that meet it.
        let (mut used, mut asked, mut columns) = (uses(&given), Vec::new(), Vec::new());
        let survey = observer.survey();
        let is_plainly_float = |at| survey.glance(at).is_some_and(|it| it.fractions && !it.wide);
        for round in [Round::Glance, Round::Scalars, Round::Glance, Round::Measure] {
            let before = given.facts.iter().flatten().count();
            if round == Round::Scalars {
                given.ask_scalars(graph, &used, observer);
            }
            for (at, uses) in by_array(graph, &used, observer) {
                let is_quick = round == Round::Glance && !uses.widened && is_plainly_float(at);
                if (is_quick || round == Round::Measure) && !asked.contains(&at) {
                    if given.ask_array(graph, at, uses, observer) {
                        columns.extend(given.set_aside_columns(graph, at, &used, observer));
                    }
                    asked.push(at);
                }
            }
            if (round != Round::Measure || !columns.is_empty())
                && given.facts.iter().flatten().count() > before
            {
                used = uses(&given);
            }
        }

        for (column, otherwise) in columns {
            let fact = column.matters(&used).then(|| column.measure(observer)).flatten();
            column.loads.iter().for_each(|it| given.facts[it.index()] = fact.or(otherwise));
        }
        for node in graph.nodes() {
            given.facts[node.index()] = given.facts[node.index()].or(match graph[node] {
                Op::Load(array, _) => Some(element(observer.array(array).ty, graph.double)),
                Op::Leaf(_) => Some(Fact::FLOAT),
                _ => None,
            });
        }
        given
    }

    fn ask_scalars(&mut self, graph: &Graph, uses: &[Uses], observer: &mut Observer<'_>) {
        for node in graph.nodes() {
            let (uses, fact) = (uses[node.index()], &mut self.facts[node.index()]);
            if let (Op::Leaf(Leaf::Formula { id, is_rounded, .. }), None) = (&graph[node], *fact)
                && uses.read
            {
                *fact =
                    Some(Fact::scalar(observer.number_class(*id, *is_rounded && !uses.divisor)));
            }
        }
    }

    /// Takes out the facts of an array's columns that may be whole, and returns each column with
    /// its old fact.
    fn set_aside_columns(
        &mut self,
        graph: &Graph,
        position: usize,
        uses: &[Uses],
        observer: &mut Observer<'_>,
    ) -> Vec<(Column, Option<Fact>)> {
        let forget = |column: Column| {
            let known =
                column.loads.iter().map(|it| self.facts[it.index()].take()).reduce(Option::or);
            (column, known.flatten())
        };
        Column::undecided(graph, position, uses, observer).into_iter().map(forget).collect()
    }

    /// Asks what an array holds. Returns whether it is read as `f32`s that have fractions.
    fn ask_array(
        &mut self,
        graph: &Graph,
        position: usize,
        uses: Uses,
        observer: &mut Observer<'_>,
    ) -> bool {
        let (ty, survey) = (observer.array(position).ty, observer.survey());
        let known = ty.bound().or_else(|| survey.glance(position));
        let values = known.unwrap_or_else(|| survey.measure(position, false));
        if !values.fractions {
            self.integer_arrays.push(IntegerArray { position, ty, bound: values });
            return false;
        }
        let (expected, fact) = if uses.widened && !values.wide {
            let class = survey.measure(position, true).class(Grain::FINEST);
            (ExpectedElements::Like(class, Grain::FINEST), Fact::element(class))
        } else {
            let fact = if values.wide { Fact::element(values) } else { Fact::FLOAT };
            (ExpectedElements::Fractions { wide: values.wide }, fact)
        };
        observer.expect(position, expected);
        for node in
            graph.nodes().filter(|&it| matches!(graph[it], Op::Load(array, _) if array == position))
        {
            self.facts[node.index()] = Some(fact);
        }
        !values.wide
    }

    /// Every fact, with a class for each of [`Self::integer_arrays`]; `None` stands for its type's range.
    pub fn with(&self, graph: &Graph, classes: &[Option<Values>]) -> Vec<Option<Fact>> {
        let fact = |(op, &fact): (&Op, _)| {
            let &Op::Load(array, _) = op else { return fact };
            match self.integer_arrays.iter().zip(classes).find(|(it, _)| it.position == array) {
                Some((array, &Some(class))) => Some(within_type(array.ty, Fact::element(class))),
                _ => fact,
            }
        };
        graph.ops.iter().zip(&self.facts).map(fact).collect()
    }
}

/// The arrays whose elements matter, each with what becomes of them.
fn by_array(graph: &Graph, uses: &[Uses], observer: &Observer<'_>) -> Vec<(usize, Uses)> {
    let mut arrays = vec![Uses::default(); observer.count()];
    for (op, &uses) in graph.ops.iter().zip(uses).filter(|_| !graph.double) {
        if let &Op::Load(array, _) = op {
            arrays[array] = arrays[array].or(uses);
        }
    }
    let matters = |&(array, uses): &(usize, Uses)| {
        uses.read && {
            let ty = observer.array(array).ty;
            (uses.kept || ty.is_wide()) && !matches!(ty.view, View::Image { .. } | View::Booleans)
        }
    };
    arrays.into_iter().enumerate().filter(matters).collect()
}

/// A leaf's or a native call's fact, if it needs no question about a value.
fn unasked(graph: &Graph, node: Node, live: &[bool], observer: &mut Observer<'_>) -> Option<Fact> {
    let leaf = match graph[node] {
        Op::Leaf(leaf) => leaf,
        Op::Native(ref native, ..) => {
            return Some(match native.result {
                NativeType::Bool => Fact::BOOLEAN,
                NativeType::Int => Fact::integer(Interval::I32),
                NativeType::Floats(_) => Fact::FLOAT,
            });
        }
        _ => return None,
    };
    let mut extent_class = |extent| {
        let (min, max) = observer.extent_class(extent).into_inner();
        Interval::new(min as f64, max as f64)
    };
    Some(match leaf {
        Leaf::Number(bits) => Fact::constant(f64::from_bits(bits)),
        Leaf::Boolean(truth) => Fact { boolean: true, ..Fact::constant(u8::from(truth).into()) },
        _ if !live[node.index()] => Fact::FLOAT,
        Leaf::Cell(axis) => {
            Fact::integer(Interval::new(0.0, extent_class(Extent::Size(axis)).max - 1.0))
        }
        Leaf::Size(axis) => Fact::integer(extent_class(Extent::Size(axis))),
        Leaf::Length(array, dimension) => {
            Fact::integer(extent_class(Extent::Length(array, dimension)))
        }
        Leaf::Formula { boolean, .. } => return boolean.then_some(Fact::BOOLEAN),
        Leaf::Scalar(_) => unreachable!("a formula has taken its place"),
    })
}

/// The fact of an element of an array that wasn't scanned. In double precision all the terms of its
/// expansion are read.
fn element(ty: ArrayType, double: bool) -> Fact {
    let anything = Values { wide: true, ..Values::FLOATS };
    ty.bound().or((double && ty.is_wide()).then_some(anything)).map_or(Fact::FLOAT, Fact::element)
}

fn within_type(ty: ArrayType, fact: Fact) -> Fact {
    let limits = ty.bound().map_or(Interval::ALL, Values::range);
    let is_single = ty.element == Element::F32 && !ty.is_expansion;
    Fact {
        range: fact.range.map(|it| it.clamp(limits)),
        wide: fact.wide.filter(|_| !is_single),
        ..fact
    }
}
