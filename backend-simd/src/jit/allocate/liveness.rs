//! Where each variable is used, and how many registers each loop needs.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::jit::function::*;

pub struct Liveness {
    /// For each variable, the positions that use it, last first. One that a loop takes from outside
    /// is also used at that loop's end.
    uses: Vec<SmallVec<[u32; 4]>>,
    /// By the position of each `Skip` and `Loop`.
    pub brackets: FxHashMap<usize, Bracket>,
}

#[derive(Default)]
pub struct Bracket {
    /// The position of its `Join` or `Repeat`.
    pub end: usize,
    /// The variables that a loop takes from outside, most used first.
    pub invariants: Vec<Var>,
    /// The most registers of each class that a loop's own variables need, outside inner brackets.
    pub pressure: PerClass<usize>,
    /// Whether another bracket is inside it.
    pub has_inner: bool,
}

impl Liveness {
    /// `extra_registers` says how many an operation needs beside those of its live variables.
    pub fn of<O: Copy>(
        function: &Function<O>,
        extra_registers: impl Fn(O) -> PerClass<usize>,
    ) -> Self {
        let mut liveness = Self {
            uses: vec![SmallVec::new(); function.variables.len()],
            brackets: FxHashMap::default(),
        };
        liveness.find_uses(function);
        liveness.uses.iter_mut().for_each(|it| it.reverse());
        liveness.find_pressure(function, extra_registers);
        liveness
    }

    /// The next position after `position` that uses a variable. Positions must never fall.
    pub fn next_use(&mut self, var: Var, position: usize) -> Option<usize> {
        let uses = &mut self.uses[var.index()];
        while uses.last().is_some_and(|&it| it as usize <= position) {
            uses.pop();
        }
        uses.last().map(|&it| it as usize)
    }

    pub fn is_live_after(&self, var: Var, position: usize) -> bool {
        self.uses[var.index()].first().is_some_and(|&it| it as usize > position)
    }

    fn note_use(&mut self, var: Var, position: usize) {
        let uses = &mut self.uses[var.index()];
        if uses.last() != Some(&(position as u32)) {
            uses.push(position as u32);
        }
    }

    fn find_uses<O>(&mut self, function: &Function<O>) {
        // One more than the position that assigns each variable; 0 if none does.
        let mut births = vec![0; function.variables.len()];
        // Each open bracket's position, and how often it uses each variable from outside.
        let mut open: Vec<(usize, FxHashMap<Var, f32>)> = Vec::new();
        for (position, it) in function.instructions.iter().enumerate() {
            for &input in &it.inputs {
                self.note_use(input, position);
                if let Some((start, weights)) = open.last_mut()
                    && births[input.index()] <= *start
                {
                    *weights.entry(input).or_default() += 1.0;
                }
            }
            it.outputs.iter().for_each(|it| births[it.index()] = position + 1);
            if it.opcode.opens_bracket() {
                open.push((position, FxHashMap::default()));
            } else if it.opcode.closes_bracket() {
                let (start, weights) = open.pop().expect("brackets match");
                let mut weights: Vec<_> = weights.into_iter().collect();
                weights.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
                if let Some((outer_start, outer)) = open.last_mut() {
                    // These uses count for little outside: a skipped arm may be rare, and an inner
                    // loop loads its own invariants on entry.
                    let outside = weights.iter().filter(|it| births[it.0.index()] <= *outer_start);
                    outside.for_each(|&(var, _)| *outer.entry(var).or_default() += 0.125);
                }
                let is_loop = matches!(it.opcode, Opcode::Repeat(..));
                let invariants: Vec<_> =
                    weights.iter().map(|it| it.0).filter(|_| is_loop).collect();
                invariants.iter().for_each(|&it| self.note_use(it, position));
                self.brackets
                    .insert(start, Bracket { end: position, invariants, ..Bracket::default() });
            }
        }
    }

    fn find_pressure<O: Copy>(
        &mut self,
        function: &Function<O>,
        extra_registers: impl Fn(O) -> PerClass<usize>,
    ) {
        // How many variables of each class come to life at each position, less those that die.
        let mut changes = vec![PerClass::<isize>::default(); function.instructions.len()];
        for (position, it) in function.instructions.iter().enumerate() {
            for output in &it.outputs {
                let class = function.class(*output) as usize;
                changes[position][class] += 1;
                changes[self.uses[output.index()].first().map_or(position, |&it| it as usize)]
                    [class] -= 1;
            }
        }
        let mut live = PerClass::<isize>::default();
        // Each open bracket's position, and how many variables from outside are live at its start.
        let mut open: Vec<(usize, PerClass<isize>)> = Vec::new();
        for (position, it) in function.instructions.iter().enumerate() {
            live = std::array::from_fn(|class| live[class] + changes[position][class]);
            if let Some(&(start, outside)) = open.last() {
                let bracket = self.brackets.get_mut(&start).expect("it was found");
                bracket.has_inner |= it.opcode.opens_bracket();
                let extra = match it.opcode {
                    Opcode::Op(op) => extra_registers(op),
                    _ => PerClass::default(),
                };
                for (class, extra) in extra.into_iter().enumerate() {
                    let own = (live[class] - outside[class]).max(0) as usize + extra;
                    bracket.pressure[class] = bracket.pressure[class].max(own);
                }
            }
            if it.opcode.opens_bracket() {
                let mut outside = live;
                let carried = it.outputs.iter().filter(|&&it| self.is_live_after(it, position));
                carried.for_each(|&it| outside[function.class(it) as usize] -= 1);
                open.push((position, outside));
            } else if it.opcode.closes_bracket() {
                open.pop();
            }
        }
    }
}
