//! The columns of an array that has fractions, such as the quantities in rows of `[quantity, price]`.
//!
//! A column that a kernel picks by a constant or a scalar may be all whole, and then counts as integers.

use std::collections::BTreeMap;

use percell_signature::{ColumnIndex, ExpectedElements, Extent, Observer, Values};

use super::Fact;
use super::questions::Uses;
use crate::graph::{Graph, Leaf, Node, Op};

/// Each call has to scan these columns, so any further ones count as floats.
const MAX_COLUMNS: usize = 16;
/// How many rows are sampled first. A fraction among them saves scanning the whole column.
const SAMPLED_ROWS: usize = 4;

pub struct Column {
    position: usize,
    index: ColumnIndex,
    pub loads: Vec<Node>,
}

fn column_index(graph: &Graph, index: Node) -> Option<ColumnIndex> {
    match graph[graph.root(index)] {
        Op::Leaf(Leaf::Formula { id, .. }) => Some(ColumnIndex::Formula(id)),
        _ => {
            graph.constant(index).filter(|&it| it >= 0.0).map(|it| ColumnIndex::Fixed(it as usize))
        }
    }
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
        let mut columns = BTreeMap::<ColumnIndex, Vec<Node>>::new();
        for node in graph.nodes() {
            if let Op::Load(array, ref indices) = graph[node]
                && (array, indices.len()) == (position, rank)
                && let Some(index) = column_index(graph, indices[rank - 1])
            {
                columns.entry(index).or_default().push(node);
            }
        }
        let columns = columns.into_iter().map(|(index, loads)| Self { position, index, loads });
        let mut columns: Vec<_> = columns.filter(|it| it.matters(uses)).take(MAX_COLUMNS).collect();
        // A scalar may pick another column at each call, and a wide matrix is too costly to go through.
        let width = Extent::Length(position, rank as u8 - 1);
        columns.retain(|it| {
            matches!(it.index, ColumnIndex::Fixed(_))
                || (rank > 1 && !observer.exceeds(width, MAX_COLUMNS))
        });
        columns.retain(|it| {
            let has_fractions = observer.column(position, it.index, SAMPLED_ROWS).fractions;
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
        let class = observer.column(self.position, self.index, usize::MAX).column_class();
        observer.expect(self.position, ExpectedElements::Column(self.index, class));
        // The column has no whole number that an `f32` would round, or its array would be marked wide.
        (!class.fractions).then(|| Fact { wide: None, ..Fact::element(class) })
    }
}
