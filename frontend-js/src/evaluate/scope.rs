//! Which slot a name means.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::outside::Outside;
use super::{Evaluator, Flow, Object, Slot, Value};
use crate::builtins::{Builtin, Namespace};
use crate::syntax::{self, Declarations, Mutability, Name, Unit};

pub type Bindings<'a> = FxHashMap<&'a str, (Slot, Mutability)>;

#[derive(Default)]
pub struct Scope<'a> {
    parent: Option<Rc<Scope<'a>>>,
    bindings: Bindings<'a>,
    /// The object of variables that the source sees outside itself.
    outer: Option<Outside<'a>>,
}

impl<'a> Scope<'a> {
    /// The scope around a source.
    pub fn outer(outer: Option<Outside<'a>>) -> Self {
        Self { outer, ..Self::default() }
    }

    pub fn find(&self, name: &str) -> Option<(Slot, Mutability)> {
        let mut scopes = std::iter::successors(Some(self), |it| it.parent.as_deref());
        scopes.find_map(|it| it.bindings.get(name)).copied()
    }
}

impl<'a> Evaluator<'a, '_> {
    pub fn find(&self, name: &str) -> Option<(Slot, Mutability)> {
        let is_outer = || self.scope.outer.is_some_and(|it| it.inner(name).is_some());
        self.scope.find(name).or_else(|| self.shared.get(name).copied().filter(|_| !is_outer()))
    }

    /// Runs the helpers' top levels, each in a scope of its own, and shares their names.
    pub fn load(&mut self, helpers: &'a [Arc<Unit>]) -> Flow<()> {
        let mut scopes = Vec::new();
        for helper in helpers {
            let scope = self.scoped(|this| {
                this.enter_source(
                    helper.names().find_map(|it| this.outer_scope("helpers")?.inner(it)),
                );
                this.declare(&helper.body.declarations, &helper.vars).map(|()| this.scope.clone())
            })?;
            self.shared.extend(&scope.bindings);
            scopes.push(scope);
        }
        helpers.iter().zip(scopes).try_for_each(|(helper, scope)| {
            self.scoped(|this| {
                this.scope = scope;
                this.statements(&helper.body.statements)
            })
        })
    }

    /// Enters the top level of the kernel's source or a helper's, where `this` is the kernel's.
    pub fn enter_source(&mut self, outer: Option<Outside<'a>>) {
        self.scope = Rc::new(Scope::outer(outer));
        let this = self.builtin(Builtin::Namespace(Namespace::This));
        self.bind_constant("this", this);
    }

    /// Evaluates something, and then goes back to the present scope.
    pub fn scoped<T>(&mut self, evaluate: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<T> {
        let outer = self.scope.clone();
        let result = evaluate(self);
        self.scope = outer;
        result
    }

    /// Enters a scope with these names, which have no values yet.
    pub fn bind(&mut self, names: impl IntoIterator<Item = (&'a Name, Mutability)>) {
        let bind = |(name, mutability): (&'a Name, _)| {
            (name.text.as_str(), (self.slot((name.span, 0)), mutability))
        };
        let bindings = names.into_iter().map(bind).collect();
        self.bind_slots(bindings);
    }

    /// Enters a scope with names for these slots.
    pub fn bind_slots(&mut self, bindings: Bindings<'a>) {
        if !bindings.is_empty() {
            self.scope = Rc::new(Scope {
                parent: Some(self.scope.clone()),
                bindings,
                outer: self.scope.outer,
            });
        }
    }

    /// Enters a scope with one constant.
    pub fn bind_constant(&mut self, name: &'a str, value: Value) {
        let bindings =
            [(name, (self.slots([value])[0], Mutability::Constant))].into_iter().collect();
        self.scope =
            Rc::new(Scope { parent: Some(self.scope.clone()), bindings, outer: self.scope.outer });
    }

    /// Enters a block's scope, in which a function body's `vars` live too.
    pub fn declare(&mut self, declarations: &'a Declarations, vars: &'a [Name]) -> Flow<()> {
        self.bind_declared(declarations, vars);
        self.hoist(declarations, vars)
    }

    /// Enters that scope, and gives nothing a value.
    pub fn bind_declared(&mut self, declarations: &'a Declarations, vars: &'a [Name]) {
        let hoisted = vars.iter().chain(declarations.functions.iter().flat_map(|it| &it.name));
        let lexical = declarations.variables.iter().map(|(name, mutability)| (name, *mutability));
        self.bind(hoisted.map(|name| (name, Mutability::Variable)).chain(lexical));
    }

    /// Gives the present scope's `vars` and functions their first values.
    pub fn hoist(&mut self, declarations: &'a Declarations, vars: &'a [Name]) -> Flow<()> {
        let functions =
            declarations.functions.iter().filter_map(|it| Some((it.name.as_ref()?, it)));
        for name in vars {
            let undefined = self.undefined();
            self.initialize(name, undefined)?;
        }
        for (name, function) in functions {
            let closure = self.closure(function);
            self.initialize(name, closure)?;
        }
        Ok(())
    }

    /// Makes this scope's `let`s and `const`s unusable until their declarations are reached again.
    pub fn uninitialize(&mut self, declarations: &Declarations) {
        for (name, _) in &declarations.variables {
            if let Some((slot, _)) = self.scope.find(&name.text) {
                self.state.unset(slot);
            }
        }
    }

    pub fn initialize(&mut self, name: &Name, value: Value) -> Flow<()> {
        let (slot, _) = self.scope.find(&name.text).ok_or_else(|| syntax::unknown_name(name))?;
        self.state.set(slot, value);
        Ok(())
    }

    pub fn variable(&mut self, name: &Name) -> Flow {
        let Some((slot, _)) = self.find(&name.text) else {
            if let Some(outer) = self.scope.outer
                && let Some(value) = self.outside_property(outer, &[], &name.text)?
            {
                return Ok(value);
            }
            if self.settings.natives.has(&name.text) {
                return Ok(self.allocate(Object::Native(name.text.as_str().into())));
            }
            let builtin = Builtin::global(&name.text).ok_or_else(|| syntax::unknown_name(name))?;
            return Ok(self.builtin(builtin));
        };
        let stored = self.state.get(slot).cloned().ok_or_else(|| {
            let message = format!("`{}` is used before its declaration", name.text);
            crate::refusal(name.span, message).with_help("move the declaration up")
        })?;
        self.unless_unreadable(stored)
    }

    /// Whether nothing declares a name.
    pub fn is_built_in(&self, name: &Name) -> bool {
        self.find(&name.text).is_none()
            && self.scope.outer.is_none_or(|it| it.inner(&name.text).is_none())
    }

    pub fn set_variable(&mut self, name: &Name, value: Value) -> Flow<()> {
        self.variable(name)?;
        let (what, help) = match self.find(&name.text) {
            Some((slot, Mutability::Variable)) => {
                self.state.set(slot, value);
                return Ok(());
            }
            Some(_) => ("a `const`", "declare it with `let`"),
            None if !self.is_built_in(name) => (
                "declared outside the kernel",
                "each cell is computed alone, and can only return a value; to combine cells, use `reduce`",
            ),
            None => ("built in", "declare a variable of that name with `let`"),
        };
        let message = format!("`{}` is {what}, and can't be assigned to", name.text);
        Err(crate::refusal(name.span, message).with_help(help).into())
    }
}
