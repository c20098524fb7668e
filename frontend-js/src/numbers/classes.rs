//! Chooses how much a program assumes about the size of the whole numbers in its arrays.
//!
//! Smaller numbers give a faster program, and a wider class serves more calls. So this takes the
//! widest class that costs no more. It scans an array whose bound is known only if a tighter bound
//! could save doubles.

use percell_core::ir::Type;
use percell_signature::{ExpectedElements, Grain, Observer, Values};

use super::{Analysis, Known, Numbers};

/// What a class of large numbers costs a program. Fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ClassCost {
    /// How many nodes are doubles, or are rounded more often than they would be for smaller numbers.
    doubles: usize,
    /// How many nodes an `f32` can't hold.
    wide: usize,
}

struct Candidate {
    grain: Grain,
    classes: Vec<Option<Values>>,
    numbers: Numbers,
    cost: ClassCost,
    /// Whether a program for another class might give a fraction other last bits.
    is_inexact: bool,
}

impl Analysis {
    fn candidate(
        &self,
        grain: Grain,
        classes: Vec<Option<Values>>,
        observer: &Observer<'_>,
    ) -> Candidate {
        let (graph, numbers) = (&self.kernel.graph, self.numbers(&classes, observer));
        let known = Known { graph, facts: &numbers.facts, cyclic: &numbers.cyclic };
        let (mut cost, mut is_inexact) = (ClassCost { doubles: 0, wide: 0 }, false);
        for node in
            graph.nodes().filter(|&it| self.live[it.index()] && graph.constant(it).is_none())
        {
            let (ty, fact) = (numbers.types[node.index()], known.fact(node));
            let is_rounded_twice = ty == Type::F32
                && numbers.demands[node.index()].is_of_value()
                && known.is_rounded_twice(node);
            cost.doubles += usize::from(ty == Type::F64 || is_rounded_twice);
            cost.wide += usize::from(fact.wide().is_some());
            is_inexact |= is_rounded_twice || (ty == Type::F64 && fact.fractions);
        }
        Candidate { grain, classes, numbers, cost, is_inexact }
    }

    /// The candidate of the coarsest grain that costs no more than the finest.
    fn widest(
        &self,
        of: impl Fn(Grain) -> Vec<Option<Values>>,
        observer: &Observer<'_>,
    ) -> Candidate {
        let coarsest = self.candidate(Grain::COARSEST, of(Grain::COARSEST), observer);
        if coarsest.cost.wide == 0 || coarsest.classes == of(Grain::FINEST) {
            return coarsest;
        }
        let finer = Grain::ALL[1..].iter().map(|&grain| self.candidate(grain, of(grain), observer));
        finer.fold(coarsest, |best, it| if it.cost < best.cost { it } else { best })
    }
}

pub fn choose(analysis: &Analysis, observer: &mut Observer<'_>) -> Numbers {
    let (arrays, survey) = (&analysis.given.integer_arrays, observer.survey());
    let mut best =
        analysis.widest(|grain| arrays.iter().map(|it| it.bound_class(grain)).collect(), observer);
    let mut is_exact_class = false;
    if best.cost.doubles > 0 && !arrays.is_empty() {
        let smallest = vec![Some(Values::whole(0.0, 1.0)); arrays.len()];
        let min = analysis.candidate(Grain::FINEST, smallest, observer).cost.doubles;
        if best.cost.doubles > min {
            let measured: Vec<_> =
                arrays.iter().map(|it| survey.measure(it.position, false)).collect();
            let classes = |grain| measured.iter().map(|it| Some(it.class(grain))).collect();
            best = analysis.widest(classes, observer);
            is_exact_class = best.cost.doubles > min;
            if is_exact_class && best.is_inexact && best.grain != Grain::FINEST {
                best = analysis.candidate(Grain::FINEST, classes(Grain::FINEST), observer);
            }
        }
    }
    for (array, class) in arrays.iter().zip(best.classes) {
        let expected = |class| match is_exact_class {
            true => ExpectedElements::Like(class, best.grain),
            false => ExpectedElements::Within(class),
        };
        class.into_iter().for_each(|it| observer.expect(array.position, expected(it)));
    }
    best.numbers
}
