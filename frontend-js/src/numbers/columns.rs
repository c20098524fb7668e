//! The columns of an array that has fractions, such as the quantities in rows of `[quantity, price]`.
//!
//! A column that a kernel picks by a fixed index may be all whole, and then counts as integers.

use std::collections::BTreeMap;

use percell_signature::{ExpectedElements, Observer, Values};

use super::Fact;
use super::questions::Uses;
use crate::graph::{Graph, Node, Op};

/// Each call has to scan these columns, so any further ones count as floats.
const MAX_COLUMNS: usize = 16;
/// How many rows are sampled first. A fraction among them saves scanning the whole column.
const SAMPLED_ROWS: usize = 4;

pub struct Column {
    position: usize,
    index: usize,
    pub loads: Vec<Node>,
}

impl Column {
    /// The columns of an array that the kernel adds or multiplies, and that start with whole numbers.
    pub fn undecided(
        graph: &Graph,
        position: usize,
        uses: &[Uses],
        observer: &mut Observer<'_>,
    ) -> Vec<Self> {
        let rank = usize::from(observer.array(position).rank);
        let mut columns = BTreeMap::<usize, Vec<Node>>::new();
        for node in graph.nodes() {
            if let Op::Load(array, ref indices) = graph[node]
                && (array, indices.len()) == (position, rank)
                && let Some(index) = graph.constant(indices[rank - 1]).filter(|&it| it >= 0.0)
            {
                columns.entry(index as usize).or_default().push(node);
            }
        }
        let columns = columns.into_iter().map(|(index, loads)| Self { position, index, loads });
        let mut columns: Vec<_> = columns.filter(|it| it.matters(uses)).take(MAX_COLUMNS).collect();
        columns.retain(|it| {
            let has_fractions =
                observer.survey().column(position, it.index, SAMPLED_ROWS).fractions;
            if has_fractions {
                observer.expect(position, ExpectedElements::Column(it.index, Values::FLOATS));
            }
            !has_fractions
        });
        columns
    }

    pub fn matters(&self, uses: &[Uses]) -> bool {
        self.loads.iter().any(|it| uses[it.index()].mixed)
    }

    /// The fact of its elements, if they are all whole.
    pub fn measure(&self, observer: &mut Observer<'_>) -> Option<Fact> {
        let class = observer.survey().column(self.position, self.index, usize::MAX).column_class();
        observer.expect(self.position, ExpectedElements::Column(self.index, class));
        // The column has no whole number that an `f32` would round, or its array would be marked wide.
        (!class.fractions).then(|| Fact { wide: None, ..Fact::element(class) })
    }
}
