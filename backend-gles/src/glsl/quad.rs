//! Reading an array that is kept in [quads](percell_gpu::quads).

use percell_core::analysis::CoalescedLoad;
use percell_core::ir::*;
use percell_gpu::quads;

use super::array::Array;
use super::expression::Expression;
use super::{Writer, type_name, vector_name};
use crate::layout::QUAD;

/// A quad or a window: the index of its coalesced load, and its number in that.
#[derive(PartialEq, Eq, Hash)]
pub enum Fetch {
    Quad(usize, usize),
    Window(usize, usize),
}

impl Writer<'_> {
    pub(super) fn load_lane(
        &mut self,
        value: Value,
        array: Array,
        indices: &[Value],
    ) -> Expression {
        let Some(&(at, offset)) = self.coalesced_at.get(&value) else {
            let name = self.lane_reader(array);
            return self.call(&name, indices);
        };
        let coalesced = &self.key.coalesced_loads[at];
        let place = offset.abs_diff(quads::start(coalesced)) as usize;
        let vector = match coalesced.is_aligned {
            true => self.quad(array, at, place / QUAD),
            false => self.window(array, at, place / QUAD),
        };
        Expression::atom(format!("{vector}.{}", ["x", "y", "z", "w"][place % QUAD]))
    }

    /// The function that reads one element, wherever in its quad it is.
    fn lane_reader(&mut self, array: Array) -> String {
        let quad = self.reader("quad", array);
        let name = array.reader_name("input");
        self.function(&name, |_| {
            let (ty, last) = (array.element.loaded(), array.rank - 1);
            let (scalar, vector) = (type_name(ty), vector_name(ty));
            let list = |prefix: &str| {
                (0..array.rank).map(|at| format!("{prefix}i{at}")).collect::<Vec<_>>().join(", ")
            };
            let (parameters, indices) = (list("int "), list(""));
            format!(
                "{scalar} {name}({parameters}) {{
    {vector} quad = {quad}({indices} >> 2);
    quad.xy = (i{last} & 2) == 0 ? quad.xy : quad.zw;
    return (i{last} & 1) == 0 ? quad.x : quad.y;
}}
"
            )
        })
    }

    /// The index of the element that is `quads` further than a coalesced load's start.
    fn index_in(&mut self, coalesced: &CoalescedLoad, quads: usize) -> String {
        let offset = quads::start(coalesced).wrapping_add((QUAD * quads) as i32);
        let literal = Expression::constant(offset.into()).operand();
        match coalesced.base.map(|it| self.value(it).operand()) {
            Some(base) if offset != 0 => format!("({base} + {literal})"),
            base => base.unwrap_or(literal),
        }
    }

    /// The variable that holds one of a coalesced load's quads.
    fn quad(&mut self, array: Array, at: usize, number: usize) -> String {
        if let Some(name) = self.fetched.get(&Fetch::Quad(at, number)) {
            return name.clone();
        }
        let coalesced = &self.key.coalesced_loads[at];
        // A quad is inside if any of its elements is. The last of a window's may hold none.
        let is_inside = |&(load, offset): &(Value, i32)| {
            offset.abs_diff(quads::start(coalesced)) as usize / QUAD == number
                && self.key.inside.binary_search(&load).is_ok()
        };
        let is_checked = !(coalesced.is_aligned && coalesced.loads.iter().any(is_inside));
        let reader = self.reader("quad", Array { is_checked, ..array });
        let row: String = coalesced.row.iter().map(|&it| format!("{}, ", self.value(it))).collect();
        let call = format!("{reader}({row}{} >> 2)", self.index_in(coalesced, number));
        let name = self.variable("q", vector_name(array.element.loaded()), &call);
        self.fetched.entry(Fetch::Quad(at, number)).or_insert(name).clone()
    }

    /// The variable that holds one of a coalesced load's windows.
    fn window(&mut self, array: Array, at: usize, number: usize) -> String {
        if let Some(name) = self.fetched.get(&Fetch::Window(at, number)) {
            return name.clone();
        }
        let (coalesced, ty) = (&self.key.coalesced_loads[at], array.element.loaded());
        let last =
            quads::fetches(coalesced).expect("a key's coalesced loads are read from quads") - 1;
        let [low, high] = [number, last.min(number + 1)].map(|it| self.quad(array, at, it));
        let (scalar, vector) = (type_name(ty), vector_name(ty));
        self.function(&format!("window of {scalar}"), |_| {
            format!(
                "// The four elements from `index` on, which is in `low`.
{vector} window({vector} low, {vector} high, int index) {{
    bool isLate = (index & 2) != 0;
    {vector} even = isLate ? {vector}(low.zw, high.xy) : low;
    {scalar} fifth = isLate ? high.z : high.x;
    return (index & 1) != 0 ? {vector}(even.yzw, fifth) : even;
}}
"
            )
        });
        let call = format!("window({low}, {high}, {})", self.index_in(coalesced, 0));
        let name = self.variable("w", vector, &call);
        self.fetched.entry(Fetch::Window(at, number)).or_insert(name).clone()
    }
}
