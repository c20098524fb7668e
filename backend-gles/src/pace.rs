//! Splits a run into draws that are short enough for a mobile driver's watchdog.
//!
//! A run that is small by an estimate from the IR is one draw, and nobody waits for it. A larger
//! one starts with a draw that even a slow phone finishes soon, and sizes each further draw by the
//! time that the last one took.

use std::time::Duration;

use percell_core::analysis::Stretch;
use percell_core::backend::Launch;
use percell_core::ir::*;

use crate::layout::Rect;
use crate::quads;

/// Pieces start at multiples of this, so that they hold whole work groups and whole blocks of an
/// inspection.
const ALIGNMENT: [usize; 2] = [32, 16];

/// Watchdogs allow from about half a second to several.
const DRAW_TIME: Duration = Duration::from_millis(50);
const FIRST_STEPS: f64 = (1 << 27) as f64;
const MOST_GROWTH: f64 = 4.0;

const STEPS_PER_LOAD: f64 = 16.0;
const STEPS_PER_INVOCATION: f64 = 16.0;
/// What is assumed of a loop whose length depends on the data.
const GUESSED_REPEATS: u32 = 1024;
/// Where the cost depends on the data, cheap cells say little about the next ones, so a draw grows
/// only to the larger of these.
const MOST_GUESSED_STEPS: f64 = 8.0 * FIRST_STEPS;
const MOST_GUESSED_TEXELS: f64 = 65536.0;

/// The work in one invocation.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    steps: f64,
    is_guess: bool,
}

impl Cost {
    pub fn of(module: &Module, launch: &Launch<'_>, stretches: &[Stretch]) -> Self {
        let ambient = |value| match *module.definition(value) {
            Definition::Ambient(ambient) => known(ambient, launch),
            _ => None,
        };
        let known = module.values().map(ambient).collect();
        let mut rides = vec![false; module.values().len()];
        for stretch in stretches {
            stretch.loads[..quads::saving(stretch)]
                .iter()
                .for_each(|it| rides[it.0.index()] = true);
        }
        let mut estimator = Estimator { module, known, rides, is_guess: false };
        let steps = STEPS_PER_INVOCATION + estimator.block(module.body());
        Self { steps, is_guess: estimator.is_guess }
    }

    pub fn in_all(self, invocations: usize) -> f64 {
        self.steps * invocations as f64
    }
}

/// An ambient value that is the same in every cell.
fn known(ambient: Ambient, launch: &Launch<'_>) -> Option<Scalar> {
    let of = |quantity| Some(launch.quantity(quantity, [0; 3]));
    match ambient {
        Ambient::Constant(scalar) => Some(scalar),
        Ambient::Undefined(_) | Ambient::Cell(_) | Ambient::Part(_, Quantity::Cell(_)) => None,
        Ambient::Size(axis) => of(Quantity::Size(axis)),
        Ambient::Uniform(index) => of(Quantity::Uniform(index)),
        Ambient::Length(input, dimension) => of(Quantity::Length(input, dimension)),
        Ambient::Part(part, quantity) => of(quantity).map(|it| part.of(it)),
    }
}

struct Estimator<'a> {
    module: &'a Module,
    /// The values that the launch alone decides.
    known: Vec<Option<Scalar>>,
    /// The loads that another's fetch serves.
    rides: Vec<bool>,
    is_guess: bool,
}

impl Estimator<'_> {
    fn block(&mut self, block: &Block) -> f64 {
        block.instructions.iter().map(|it| self.statement(&it.statement)).sum()
    }

    fn statement(&mut self, statement: &Statement) -> f64 {
        let inside: f64 = statement.blocks().map(|it| self.block(it)).sum();
        let repeats = match statement {
            Statement::Compute(value) => return self.compute(*value),
            Statement::Loop(it) => self.guess(it.max_repeats) + 1.0,
            Statement::For(it) => match self.known[it.count.index()] {
                Some(count) => count.to_f64().max(0.0),
                None => self.guess(it.max_repeats),
            },
            Statement::If(_) => {
                self.is_guess |= inside > f64::from(GUESSED_REPEATS);
                1.0
            }
            _ => 1.0,
        };
        repeats * (inside + 1.0)
    }

    fn guess(&mut self, max_repeats: Option<u32>) -> f64 {
        self.is_guess = true;
        max_repeats.unwrap_or(u32::MAX).min(GUESSED_REPEATS).into()
    }

    fn compute(&mut self, value: Value) -> f64 {
        let op = self.module.op(value);
        self.known[value.index()] = op.and_then(|op| self.evaluate(op));
        let loads = matches!(
            op,
            Some(Op::Load(..) | Op::LoadPart(..) | Op::LoadTable(..) | Op::LoadLocal(..))
        );
        if loads && !self.rides[value.index()] { STEPS_PER_LOAD } else { 1.0 }
    }

    fn evaluate(&self, op: &Op) -> Option<Scalar> {
        let known = |value: Value| self.known[value.index()];
        Some(match *op {
            Op::Unary(op, a) => eval::unary(op, known(a)?),
            Op::Binary(op, a, b) => eval::binary(op, known(a)?, known(b)?),
            Op::Compare(op, a, b) => eval::compare(op, known(a)?, known(b)?).into(),
            Op::Select(test, a, b) => known(if known(test)? == true.into() { a } else { b })?,
            Op::Convert(to, a) => eval::convert(to, known(a)?),
            Op::Bitcast(to, a) => eval::bitcast(to, known(a)?),
            _ => return None,
        })
    }
}

/// How much a program may do in one draw, from what its draws have taken so far.
#[derive(Debug)]
pub struct Pace {
    steps: f64,
}

impl Default for Pace {
    fn default() -> Self {
        Self { steps: FIRST_STEPS }
    }
}

impl Pace {
    pub fn texels(&self, cost: Cost) -> usize {
        let most = (MOST_GUESSED_STEPS / cost.steps).max(MOST_GUESSED_TEXELS);
        (self.steps / cost.steps).min(if cost.is_guess { most } else { f64::INFINITY }) as usize
    }

    pub fn learn(&mut self, piece: Rect, cost: Cost, took: Duration) {
        let done = (piece.width * piece.height) as f64 * cost.steps;
        let affordable = done * DRAW_TIME.div_duration_f64(took);
        self.steps = affordable.min(self.steps.max(done * MOST_GROWTH));
    }
}

/// What is left to draw of a page.
pub struct Pieces {
    size: [usize; 2],
    next: [usize; 2],
}

impl Pieces {
    pub fn new(width: usize, height: usize) -> Self {
        Self { size: [width, height], next: [0, 0] }
    }

    /// The next piece of about this many texels: whole rows, or a part of the fewest rows.
    pub fn take(&mut self, texels: usize) -> Option<Rect> {
        let ([x, y], [across, down]) = (self.next, ALIGNMENT);
        let (width, height) = (self.size[0] - x, self.size[1].checked_sub(y).filter(|&it| it > 0)?);
        let piece = match texels / width {
            rows if x == 0 && rows >= height => Rect { x, y, width, height },
            rows if x == 0 && rows >= down => Rect { x, y, width, height: rows - rows % down },
            _ => {
                let columns = (texels / down / across).max(1) * across;
                Rect { x, y, width: width.min(columns), height: height.min(down) }
            }
        };
        self.next = if piece.width == width { [0, y + piece.height] } else { [x + piece.width, y] };
        Some(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_a_page_once_at_any_pace() {
        for (width, height) in [(1, 1), (33, 17), (257, 100), (5, 300)] {
            for first in [0, 1, 600, 5000, 1 << 20] {
                let mut drawn = vec![0; width * height];
                let mut pieces = Pieces::new(width, height);
                let mut paces = [first, 700, 40_000].into_iter().cycle();
                while let Some(it) = pieces.take(paces.next().unwrap()) {
                    assert_eq!((it.x % ALIGNMENT[0], it.y % ALIGNMENT[1]), (0, 0));
                    for y in it.y..it.y + it.height {
                        drawn[y * width..][it.x..it.x + it.width].iter_mut().for_each(|n| *n += 1);
                    }
                }
                assert!(drawn.iter().all(|&n| n == 1), "{width} x {height} from {first}");
            }
        }
    }

    #[test]
    fn a_slow_draw_shrinks_the_next_and_a_quick_one_grows_it() {
        let cost = Cost { steps: 1024.0, is_guess: false };
        let mut pace = Pace::default();
        let first = pace.texels(cost);
        let piece = |texels| Rect { x: 0, y: 0, width: texels, height: 1 };
        pace.learn(piece(first), cost, DRAW_TIME * 8);
        assert_eq!(pace.texels(cost), first / 8);
        pace.learn(piece(first / 8), cost, Duration::ZERO);
        assert_eq!(pace.texels(cost), first / 2);
    }
}
