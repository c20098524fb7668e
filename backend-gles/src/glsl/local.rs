//! Local arrays and short tables.
//!
//! GLSL ES 1.00 indexes an array only by a constant or a loop's counter, so there a computed index
//! is searched for: among the elements one by one, or in a long array by a loop.

use std::ops::Range;

use percell_core::Span;
use percell_core::ir::*;

use super::expression::{Expression, literal};
use super::{Writer, type_name};
use crate::Tier;
use crate::verdict::Site;

/// Code for each element of a longer array would take a driver too long to compile.
const LONGEST_UNROLLED: u32 = 256;

/// Whether a table is written in the shader. Any other travels as an array.
pub fn spells_out(table: &Table, tier: Tier) -> bool {
    let longest = if tier.has_integers() { 64 } else { 16 };
    table.elements.len() <= longest && table.elements.iter().all(|&it| literal(it).is_some())
}

pub fn needs_loops(local: &Local) -> bool {
    local.length > LONGEST_UNROLLED
}

/// The element among `range` that `index` names, by bisection.
fn search(range: Range<usize>, element: &impl Fn(usize) -> String) -> String {
    if range.len() == 1 {
        return element(range.start);
    }
    let middle = range.start.midpoint(range.end);
    let [low, high] = [range.start..middle, middle..range.end].map(|it| search(it, element));
    format!("(index < {middle}.0 ? {low} : {high})")
}

impl Writer<'_> {
    /// The test that `index` is from 0 to below `length`.
    pub(super) fn within(&self, index: &str, length: &str) -> String {
        match self.integers {
            true => format!("uint({index}) < uint({length})"),
            false => format!("{index} >= 0.0 && {index} < {length}"),
        }
    }

    /// A function that gives `element`, or zero if `index` is outside the array.
    fn getter(&self, name: &str, ty: Type, length: usize, element: &str) -> String {
        let (within, zero) = (self.within("index", &self.whole(length)), Scalar::of(ty, 0.0));
        let (ty, whole) = (type_name(ty), self.whole_type());
        format!("{ty} {name}({whole} index) {{\n    return {within} ? {element} : {zero};\n}}\n")
    }

    pub(super) fn load_table(&mut self, id: TableId, index: Value) -> Expression {
        let table @ Table { ty, elements, .. } = &self.module[id];
        if !spells_out(table, self.plan.tier) {
            let name = self.table_reader(id);
            return self.call(&name, &[index]);
        }
        let name = format!("table{}", id.index());
        self.function(&name, |this| {
            let literals: Vec<_> = elements.iter().filter_map(|&it| literal(it)).collect();
            let element = if this.integers {
                let (ty, length, list) = (type_name(*ty), literals.len(), literals.join(", "));
                this.global(format!(
                    "const {ty} {name}Elements[{length}] = {ty}[{length}]({list});"
                ));
                format!("{name}Elements[index]")
            } else {
                search(0..literals.len(), &|at| literals[at].clone())
            };
            this.getter(&name, *ty, literals.len(), &element)
        });
        self.call(&name, &[index])
    }

    /// Declares a local array, and gives its name.
    fn local(&mut self, id: LocalId) -> (String, Local) {
        let (name, local) = (format!("local{}", id.index()), self.module[id]);
        self.global(format!("{} {name}[{}];", type_name(local.ty), local.length));
        (name, local)
    }

    /// The element that a constant index names, if any.
    fn position(&self, id: LocalId, index: Value) -> Option<usize> {
        eval::position(self.module.constant(index)?, self.module[id].length as usize)
    }

    pub(super) fn load_local(&mut self, id: LocalId, index: Value, span: Span) -> Expression {
        let (array, local) = self.local(id);
        if let Some(at) = self.position(id, index) {
            return Expression::atom(format!("{array}[{at}]"));
        }
        let (name, length) = (format!("get{}", id.index()), local.length as usize);
        if !self.integers && needs_loops(&local) {
            self.function(&name, |this| {
                let each = this.each(length, &format!("if (count == index) found = {array}[i];"));
                format!("float {name}(float index, float site) {{\n    float found = 0.0;\n{each}    return found;\n}}\n")
            });
            return self.call_at(&name, &[index], span);
        }
        self.function(&name, |this| {
            let element = match this.integers {
                true => format!("{array}[index]"),
                false => search(0..length, &|at| format!("{array}[{at}]")),
            };
            this.getter(&name, local.ty, length, &element)
        });
        self.call(&name, &[index])
    }

    pub(super) fn store(&mut self, id: LocalId, index: Value, value: Value, span: Span) {
        let (array, local) = self.local(id);
        if let Some(at) = self.position(id, index) {
            let value = self.value(value);
            return self.line(format!("{array}[{at}] = {value};"));
        }
        let (name, length) = (format!("set{}", id.index()), local.length as usize);
        let loops = !self.integers && needs_loops(&local);
        self.function(&name, |this| {
            let (site, body) = if this.integers {
                (
                    "",
                    format!(
                        "    if ({}) {array}[index] = value;\n",
                        this.within("index", &length.to_string())
                    ),
                )
            } else if loops {
                (
                    ", float site",
                    this.each(length, &format!("if (count == index) {array}[i] = value;")),
                )
            } else {
                (
                    "",
                    (0..length)
                        .map(|at| format!("    if (index == {at}.0) {array}[{at}] = value;\n"))
                        .collect(),
                )
            };
            let (whole, ty) = (this.whole_type(), type_name(local.ty));
            format!("void {name}({whole} index, {ty} value{site}) {{\n{body}}}\n")
        });
        let operands = [index, value];
        let call =
            if loops { self.call_at(&name, &operands, span) } else { self.call(&name, &operands) };
        self.line(format!("{call};"));
    }

    pub(super) fn fill(&mut self, id: LocalId, value: Value, span: Span) {
        let (array, local) = self.local(id);
        if local.length == 1 {
            let value = self.value(value);
            return self.line(format!("{array}[0] = {value};"));
        }
        let (name, length) = (format!("fill{}", id.index()), local.length as usize);
        let loops = needs_loops(&local);
        self.function(&name, |this| {
            let (site, body) = if loops {
                (
                    format!(", {} site", this.whole_type()),
                    this.each(length, &format!("{array}[i] = value;")),
                )
            } else {
                (
                    String::new(),
                    (0..length).map(|at| format!("    {array}[{at}] = value;\n")).collect(),
                )
            };
            format!("void {name}({} value{site}) {{\n{body}}}\n", type_name(local.ty))
        });
        let call =
            if loops { self.call_at(&name, &[value], span) } else { self.call(&name, &[value]) };
        self.line(format!("{call};"));
    }

    /// A loop over an array in a function that takes a `site`. Both `i` and `count` are the index.
    fn each(&mut self, length: usize, statement: &str) -> String {
        let short = self.fell_short("count", &self.whole(length));
        let check = self.fail_if(&short, "site");
        let (whole, zero) = (self.whole_type(), self.whole(0));
        format!(
            "    {whole} count = {zero};
    for (int i = 0; i < {length}; i++) {{
        {statement}
        count++;
    }}
    {check}
"
        )
    }

    /// Calls a function that has a loop.
    fn call_at(&mut self, function: &str, arguments: &[Value], span: Span) -> Expression {
        let mut arguments: Vec<_> =
            arguments.iter().map(|&it| self.value(it).to_string()).collect();
        arguments.push(self.site(Site::Loop(span)));
        Expression::atom(format!("{function}({})", arguments.join(", ")))
    }
}
