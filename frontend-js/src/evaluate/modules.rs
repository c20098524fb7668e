//! Runs the modules that a kernel imports, each in a scope of its own.
//!
//! An import shares the slot of the variable that it names, so it is live, and cycles need no care.

use std::rc::Rc;

use percell_core::{Error, ErrorKind};

use super::access::Selector;
use super::object::{Closure, Code};
use super::scope::Bindings;
use super::{Evaluator, Flow, Object, Scope, Slot, Stop, Value};
use crate::graph::Nodes;
use crate::syntax::modules::{ENTRY, Module, Target};
use crate::syntax::{Mutability, Name, TopLevel, Unit};

/// A module, as one evaluation has it.
struct Instance<'a> {
    scope: Rc<Scope<'a>>,
    /// The slot of its object of exports.
    whole: Slot,
    /// Whether anything imports that.
    is_wanted: bool,
    /// The slots that get properties of its `module.exports`.
    properties: Vec<(Slot, &'a Name)>,
}

impl<'a> Evaluator<'a, '_> {
    /// Enters the top level of the kernel's source, once all that it imports has run.
    pub fn enter_kernel_module(&mut self) -> Flow<()> {
        let (program, modules) = (self.program, &self.program.modules.each);
        if modules.is_empty() {
            return self.declare(&program.unit.body.declarations, &program.unit.vars);
        }
        let unit = |at: usize| if at == ENTRY { &program.unit } else { &modules[at].unit };
        let mut instances = Vec::new();
        for (at, module) in modules.iter().enumerate() {
            if at != ENTRY {
                self.enter_source(None);
            }
            instances.push(self.instantiate(module, unit(at)));
        }
        for (at, module) in modules.iter().enumerate() {
            let mut imports = Bindings::default();
            for (name, target) in &module.imports {
                imports.insert(
                    &name.text,
                    (self.target(target, &mut instances), Mutability::Constant),
                );
            }
            self.scope = instances[at].scope.clone();
            self.bind_slots(imports);
            self.hoist(&unit(at).body.declarations, &unit(at).vars)?;
            instances[at].scope = self.scope.clone();
        }
        // One object of exports may hold another.
        let mut pending = Vec::from_iter((0..modules.len()).filter(|&at| !modules[at].is_common));
        while let Some(next) = pending.iter().position(|&at| instances[at].is_wanted) {
            let at = pending.remove(next);
            let exports = modules[at].exports.iter();
            let exports =
                exports.map(|(name, it)| (name.as_str(), self.target(it, &mut instances)));
            let exports = exports.collect();
            let object = self.record_of_slots(exports);
            self.state.set(instances[at].whole, object);
        }
        for &at in &program.modules.order {
            self.scope = instances[at].scope.clone();
            modules[at].statements.iter().try_for_each(|it| self.top_level(it))?;
            for &(slot, name) in &instances[at].properties {
                let exports = self.contents(instances[at].whole);
                let value =
                    self.get(&exports, &Selector::Name(name.text.as_str().into(), name.span))?;
                self.state.set(slot, value);
            }
        }
        self.scope = instances[ENTRY].scope.clone();
        Ok(())
    }

    /// Makes a module's slots, inside the present scope.
    fn instantiate(&mut self, module: &Module, unit: &'a Unit) -> Instance<'a> {
        let undefined = self.undefined();
        let whole = self.slots([undefined])[0];
        if module.is_common {
            // Its place gives each module's exports a family of their own.
            let place = module.statements.first().map(|it| it.statement.span);
            let exports = self.new_record(place, Vec::new());
            let exports = self.reference(exports, Nodes::new());
            self.state.set(whole, exports.clone());
            let object = self.record_of_slots(vec![("exports", whole)]);
            self.bind_constant("module", object);
            let exports = self.slots([exports])[0];
            self.bind_slots([("exports", (exports, Mutability::Variable))].into_iter().collect());
        }
        self.bind_declared(&unit.body.declarations, &unit.vars);
        Instance { scope: self.scope.clone(), whole, is_wanted: false, properties: Vec::new() }
    }

    fn target(&mut self, target: &'a Target, instances: &mut [Instance<'a>]) -> Slot {
        match target {
            Target::Variable(at, name) => {
                instances[*at].scope.find(name).expect("the module declares the name").0
            }
            Target::Whole(at) => {
                instances[*at].is_wanted = true;
                instances[*at].whole
            }
            Target::Property(at, name) => {
                let slot = self.slot((name.span, instances[*at].properties.len()));
                instances[*at].properties.push((slot, name));
                slot
            }
            Target::Refused(error) => {
                let unreadable = self.unreadable(error);
                self.slots([unreadable])[0]
            }
        }
    }

    /// An object whose properties are these very slots.
    fn record_of_slots(&mut self, fields: Vec<(&str, Slot)>) -> Value {
        let blanks = fields.iter().map(|it| (it.0.into(), self.undefined())).collect();
        let record = self.new_record(None, blanks);
        if let Object::Record(_, slots) = &mut self.objects[record.0] {
            *slots =
                fields.iter().map(|it| it.1).chain(slots[fields.len()..].iter().copied()).collect();
        }
        self.reference(record, Nodes::new())
    }

    /// A getter that fails.
    fn unreadable(&mut self, error: &'a Error) -> Value {
        let getter = Closure { code: Code::Refused(error), scope: Rc::default(), properties: None };
        let getter = self.add_object(Object::Closure(getter));
        self.allocate(Object::Accessor([Some(getter), None]))
    }

    /// What reading a variable gives, which fails for one that a module couldn't declare.
    pub fn unless_unreadable(&mut self, stored: Value) -> Flow {
        if self.program.modules.each.is_empty() {
            return Ok(stored);
        }
        let nothing = self.undefined();
        self.through_getter(stored, &nothing)
    }

    fn top_level(&mut self, it: &'a TopLevel) -> Flow<()> {
        if let Some(fault) = it.fault.get() {
            let unreadable = self.unreadable(fault);
            let mut names = it.declares.iter().flatten();
            return names.try_for_each(|name| self.initialize(name, unreadable.clone()));
        }
        let earlier = self.pending_errors.len();
        let outcome = self.statements(std::slice::from_ref(&it.statement));
        let fault = match &outcome {
            Err(Stop::Failed(error)) => Some(self.pending_errors.get(earlier).unwrap_or(error)),
            _ => self.pending_errors.get(earlier),
        };
        // The next evaluation does without the declaration. A void one may have failed for no reason.
        if let Some(fault) = fault.filter(|it| it.kind() != ErrorKind::Limit)
            && it.declares.is_some()
            && !self.findings.are_new
        {
            self.findings.are_new = true;
            return Err(it.fault.get_or_init(|| fault.clone()).clone().into());
        }
        outcome
    }
}
