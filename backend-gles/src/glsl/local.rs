//! Local arrays and short tables.
//!
//! GLSL ES 1.00 has no computed index, so there the element is searched for. A loop's counter would
//! be allowed, but some drivers store through it wrongly, and it would use up their iterations.
//!
//! Each element is then a variable of its own. A browser clears an array by a loop, after which a driver
//! keeps that array in memory, and can take a minute to compile the searches.

use std::fmt::Display;

use percell_core::ir::*;
use percell_core::{Error, ErrorKind, Result};

use super::expression::{Expression, literal};
use super::{Writer, type_name};
use crate::Tier;

/// Code for each element of a longer array would take a driver too long to compile.
const MAX_SEARCHED_LENGTH: u32 = 1024;

/// Whether a table is written in the shader. Any other becomes an input.
pub fn spells_out(table: &Table, tier: Tier) -> bool {
    let max_length = if tier.has_integers() { 64 } else { 16 };
    table.elements.len() <= max_length && table.elements.iter().all(|&it| literal(it).is_some())
}

/// Refuses a module whose local arrays can't be written without computed indices.
pub fn check_searchable(module: &Module) -> Result<()> {
    let length = module.locals().iter().map(|it| it.length).find(|&it| it > MAX_SEARCHED_LENGTH);
    let Some(length) = length else { return Ok(()) };
    let message =
        format!("a local array has {length} elements, and this GPU allows {MAX_SEARCHED_LENGTH}");
    Err(Error::new(ErrorKind::Limit, message).with_help("use a shorter one, or another backend"))
}

/// A function that gives the element that `index` names, or zero, without a branch.
fn searcher(name: &str, elements: impl Iterator<Item = String>) -> String {
    let step = |(at, element)| format!("    found = index == {at}.0 ? {element} : found;\n");
    let steps: String = elements.enumerate().map(step).collect();
    format!("float {name}(float index) {{\n    float found = 0.0;\n{steps}    return found;\n}}\n")
}

/// What the shader calls a local array's elements.
#[derive(Clone, Copy)]
struct ArrayName {
    id: LocalId,
    is_array: bool,
}

impl ArrayName {
    fn at(self, index: impl Display) -> String {
        let number = self.id.index();
        if self.is_array {
            format!("local{number}[{index}]")
        } else {
            format!("local{number}_{index}")
        }
    }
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
        let Table { ty, elements, .. } = &self.module[id];
        let name = format!("table{}", id.index());
        self.function(&name, |this| {
            let literals: Vec<_> = elements.iter().filter_map(|&it| literal(it)).collect();
            if !this.integers {
                return searcher(&name, literals.into_iter());
            }
            let (of, length, list) = (type_name(*ty), literals.len(), literals.join(", "));
            this.global(format!("const {of} {name}Elements[{length}] = {of}[{length}]({list});"));
            this.getter(&name, *ty, length, &format!("{name}Elements[index]"))
        });
        self.call(&name, &[index])
    }

    /// Declares a local array.
    fn local(&mut self, id: LocalId) -> (ArrayName, Local) {
        let (array, local) = (ArrayName { id, is_array: self.integers }, self.module[id]);
        let variables: Vec<_> = match array.is_array {
            true => vec![array.at(local.length)],
            false => (0..local.length).map(|it| array.at(it)).collect(),
        };
        self.global(format!("{} {};", type_name(local.ty), variables.join(", ")));
        (array, local)
    }

    /// The element that a constant index names, if any.
    fn element_at(&self, id: LocalId, index: Value) -> Option<usize> {
        eval::position(self.module.any_constant(index)?, self.module[id].length as usize)
    }

    pub(super) fn load_local(&mut self, id: LocalId, index: Value) -> Expression {
        if let Some(element) = self.shared_element(id, index) {
            return Expression::atom(element);
        }
        let (array, local) = self.local(id);
        if let Some(at) = self.element_at(id, index) {
            return Expression::atom(array.at(at));
        }
        let (name, length) = (format!("get{}", id.index()), local.length as usize);
        self.function(&name, |this| match this.integers {
            true => this.getter(&name, local.ty, length, &array.at("index")),
            false => searcher(&name, (0..length).map(|at| array.at(at))),
        });
        self.call(&name, &[index])
    }

    pub(super) fn store(&mut self, id: LocalId, index: Value, value: Value) {
        if let Some(element) = self.shared_element(id, index) {
            let value = self.value(value);
            return self.line(format!("{element} = {value};"));
        }
        let (array, local) = self.local(id);
        if let Some(at) = self.element_at(id, index) {
            let value = self.value(value);
            return self.line(format!("{} = {value};", array.at(at)));
        }
        let (name, length) = (format!("set{}", id.index()), local.length as usize);
        self.function(&name, |this| {
            let set = |at| {
                let (index, element) = (this.whole(at), array.at(at));
                format!("    {element} = index == {index} ? value : {element};\n")
            };
            let body = if this.profile.has_computed_stores() {
                let within = this.within("index", &length.to_string());
                format!("    if ({within}) {} = value;\n", array.at("index"))
            } else {
                (0..length).map(set).collect()
            };
            let (whole, ty) = (this.whole_type(), type_name(local.ty));
            format!("void {name}({whole} index, {ty} value) {{\n{body}}}\n")
        });
        let call = self.call(&name, &[index, value]);
        self.line(format!("{call};"));
    }

    pub(super) fn fill(&mut self, id: LocalId, value: Value) {
        let ((array, local), value) = (self.local(id), self.value(value));
        let (name, length) = (format!("fill{}", id.index()), local.length as usize);
        if length == 1 {
            return self.line(format!("{} = {value};", array.at(0)));
        }
        self.function(&name, |_| {
            let body: String =
                (0..length).map(|at| format!("    {} = value;\n", array.at(at))).collect();
            format!("void {name}({} value) {{\n{body}}}\n", type_name(local.ty))
        });
        self.line(format!("{name}({value});"));
    }
}
