//! Instruction selection: copies a function of the low-level IR into one of a processor's
//! operations.
//!
//! ```text
//! %1 = Loop ...                                  %2 = Vpxor n, 0x80000000
//!   %2 = Compare(Less, U32) %1, n       ──▶      %1 = Loop ...
//!                                                  %3 = Vpxor %1, 0x80000000
//!                                                  %4 = Vpcmpgtd %2, %3
//! ```
//!
//! The copy goes through a [`Builder`], so when one operation takes several instructions, each of
//! them is shared and hoisted by itself. This file copies the control flow, and splits each
//! variable of class `Doubles` in two. A [`Selector`] does the rest.

use smallvec::SmallVec;

use super::builder::{Builder, Condition};
use super::function::*;
use super::lir;

/// What stands for one variable of the low-level IR. For `Doubles` it is a vector for the first
/// half of the lanes and one for the second. For any other class it is the same variable twice.
pub type Pair = [Var; 2];

/// Chooses one processor's instructions.
pub trait Selector {
    type Op: Operation;

    /// Where the instructions go.
    fn builder(&mut self) -> &mut Builder<Self::Op>;

    /// `Mask` if the processor has registers for masks. Otherwise `Vector`, and true is all ones.
    fn mask_class(&self) -> Class;

    /// Builds an operation, and returns a variable for each output, or two for `Doubles`.
    fn operation(&mut self, op: lir::Op, inputs: &[Pair]) -> Vars;
}

/// Copies `function` into the selector's builder.
pub fn select(function: &lir::Function, selector: &mut impl Selector) {
    let homes = function.variables.iter().map(|&it| copy_home(function, it, selector));
    let mut map = VarMap { function, pairs: homes.map(|it| Some([it?; 2])).collect() };
    // The builder takes a skip's condition and inputs only when the skip ends.
    let mut skips = Vec::new();
    for it in &function.instructions {
        let b = selector.builder();
        match it.opcode {
            Opcode::Op(op) => {
                let inputs: SmallVec<[_; 6]> = it.inputs.iter().map(|&it| map.get(it)).collect();
                map.set(&it.outputs, &selector.operation(op, &inputs));
            }
            Opcode::Skip(_) => {
                skips.push((map.conditions(it).remove(0), map.flatten(it.passed())));
                b.open_skip();
            }
            Opcode::Join => {
                let (condition, skipped) = skips.pop().expect("brackets match");
                map.set(&it.outputs, &b.close_skip(condition, &map.flatten(&it.inputs), &skipped));
            }
            Opcode::Loop => map.set(&it.outputs, &b.open_loop(&map.flatten(&it.inputs))),
            Opcode::Repeat(..) => b.close_loop(&map.conditions(it), &map.flatten(it.passed())),
        }
    }
}

/// The copy of a variable, if it is a constant or an argument.
fn copy_home(function: &lir::Function, it: Variable, selector: &mut impl Selector) -> Option<Var> {
    let class = match it.class {
        Class::Mask => selector.mask_class(),
        Class::Doubles => Class::Vector,
        class => class,
    };
    let b = selector.builder();
    Some(match it.home? {
        Location::Immediate(number) => b.immediate(number),
        Location::Slot(at) => b.argument(class, function.arguments[at as usize]),
        Location::Constant(at) => {
            b.constant(class, |word| function.constants[at as usize][word as usize])
        }
        Location::Register(_) => unreachable!("no variable's home is a register"),
    })
}

/// The copy of each variable that has been assigned so far.
struct VarMap<'a> {
    function: &'a lir::Function,
    pairs: Vec<Option<Pair>>,
}

impl VarMap<'_> {
    /// How many variables stand for one.
    fn width(&self, var: Var) -> usize {
        if self.function.class(var) == Class::Doubles { 2 } else { 1 }
    }

    fn get(&self, var: Var) -> Pair {
        self.pairs[var.index()].expect("a variable is assigned before it is used")
    }

    fn flatten(&self, vars: &[Var]) -> Vars {
        vars.iter().flat_map(|&it| self.get(it).into_iter().take(self.width(it))).collect()
    }

    /// Records the copies of `vars`, which are laid out as [`Self::flatten`] would give them.
    fn set(&mut self, vars: &[Var], mut copies: &[Var]) {
        for &var in vars {
            let own = copies.split_off(..self.width(var)).expect("each variable has its copy");
            self.pairs[var.index()] = Some([own[0], own[own.len() - 1]]);
        }
    }

    fn conditions(&self, it: &Instruction<lir::Op>) -> Vec<Condition> {
        it.conditions().map(|(test, inputs)| (test, self.flatten(inputs))).collect()
    }
}
