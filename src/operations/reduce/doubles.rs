//! Reduces doubles on the host. They are already there, and a kernel would need slow emulation to keep them.

use percell_core::ir::{Binary, eval};

use super::{FAN_IN, Reduction};
use crate::operations::operand::Operand;

/// The answer for each of an operand's lines.
pub fn lines(doubles: &[f64], operand: &Operand<'_>, reduction: Reduction) -> Vec<f64> {
    let (length, components) = (operand.length(), operand.components());
    let mut answers = if operand.lines.has_components {
        let line = |(row, at): (&[f64], usize)| {
            row[at..].iter().copied().step_by(components).collect::<Vec<_>>()
        };
        let lines = doubles
            .chunks_exact(length * components)
            .flat_map(|row| (0..components).map(move |at| (row, at)));
        lines.flat_map(|it| rows(&line(it), length, reduction)).collect()
    } else if matches!(reduction, Reduction::Sum | Reduction::Mean) {
        // The stages add up one dimension after another.
        let (&last, outer) = operand.along().split_last().expect("a line has a dimension");
        outer.iter().rfold(rows(doubles, last, reduction), |sums, &it| rows(&sums, it, reduction))
    } else {
        rows(doubles, length, reduction)
    };
    if reduction == Reduction::Mean {
        answers.iter_mut().for_each(|it| *it /= length as f64);
    }
    answers
}

/// The answer for each run of `length` elements. That of a mean is still the sum.
fn rows(doubles: &[f64], length: usize, reduction: Reduction) -> Vec<f64> {
    let extreme = |op, row: &[f64]| {
        row.iter()
            .copied()
            .reduce(|a, b| eval::binary(op, a.into(), b.into()).to_f64())
            .unwrap_or_default()
    };
    let place = |op, row: &[f64]| {
        let sought = extreme(op, row);
        row.iter().take_while(|&&it| it != sought && !it.is_nan()).count() as f64
    };
    let answer = |row| match reduction {
        Reduction::Sum | Reduction::Mean => sum(row),
        Reduction::Min => extreme(Binary::Min, row),
        Reduction::Max => extreme(Binary::Max, row),
        Reduction::ArgMin => place(Binary::Min, row),
        Reduction::ArgMax => place(Binary::Max, row),
    };
    doubles.chunks_exact(length).map(answer).collect()
}

/// Adds in the same order as the [stages](super::stage) do.
fn sum(row: &[f64]) -> f64 {
    let width = row.len().div_ceil(FAN_IN);
    let cell = |x| {
        let mut terms: [f64; FAN_IN] =
            std::array::from_fn(|k| row.get(x + k * width).copied().unwrap_or(0.0));
        for count in std::iter::successors(Some(FAN_IN / 2), |&it| (it > 1).then_some(it / 2)) {
            (0..count).for_each(|at| terms[at] = terms[2 * at] + terms[2 * at + 1]);
        }
        terms[0]
    };
    if width == 1 { cell(0) } else { sum(&(0..width).map(cell).collect::<Vec<_>>()) }
}
