//! Makes functions and classes, and their instances.

use std::rc::Rc;
use std::sync::Arc;

use percell_core::Span;

use super::findings::Finding;
use super::object::{Closure, Code};
use super::records::{Fields, PROTOTYPE};
use super::value::Reference;
use super::{Evaluator, Flow, Object, ObjectId, Scope, Value};
use crate::builtins::Builtin;
use crate::graph::{Node, Nodes};
use crate::syntax::{Class, Function, Mutability, Name, Static};

/// What a method's scope calls the object that the method belongs to, and a constructor's its class.
const HOME: &str = "[[HomeObject]]";
const CLASS: &str = "[[Class]]";

impl<'a> Evaluator<'a, '_> {
    pub fn closure(&mut self, function: &'a Arc<Function>) -> Value {
        let properties = self.findings.has(Finding::HasProperties, function.span).then(|| {
            let prototype = self.new_record(Some(function.span), Fields::new());
            let prototype = self.reference(prototype, Nodes::new());
            self.new_record(Some(function.span), vec![("prototype".into(), prototype)])
        });
        let scope = self.scope.clone();
        self.allocate(Object::Closure(Closure {
            code: Code::Function(function),
            scope,
            properties,
        }))
    }

    pub fn class(&mut self, class: &'a Class) -> Flow {
        self.scoped(|this| {
            this.bind(class.name.iter().map(|it| (it, Mutability::Constant)));
            let parent = class.parent.as_ref().map(|it| this.expression(it)).transpose()?;
            let mut methods = Fields::new();
            if let Some(parent) = &parent {
                methods.push((PROTOTYPE.into(), this.class_prototype(parent)?));
            }
            let prototype = this.with_home(|this| {
                class.methods.iter().try_for_each(|it| this.add_property(&mut methods, it))?;
                let prototype = this.new_record(Some(class.span), methods);
                Ok(this.reference(prototype, Nodes::new()))
            })?;
            let fields = [("prototype".into(), prototype.clone())].into_iter();
            let fields = fields.chain(parent.map(|it| (PROTOTYPE.into(), it))).collect();
            let properties = this.new_record(Some(class.span), fields);
            let (code, scope) = (Code::Class(class), this.scope.clone());
            let made = this.allocate(Object::Closure(Closure {
                code,
                scope,
                properties: Some(properties),
            }));
            this.define(prototype.references[0].object, "constructor", &made)?;
            class.name.iter().try_for_each(|it| this.initialize(it, made.clone()))?;

            this.bind_constant("this", made.clone());
            this.bind_constant(HOME, made.clone());
            let mut statics = Fields::new();
            for member in &class.statics {
                match member {
                    Static::Property(it) => this.add_property(&mut statics, it)?,
                    Static::Block(it) => this.statements(std::slice::from_ref(it))?,
                }
                this.define_last(properties, &statics)?;
            }
            Ok(made)
        })
    }

    /// Makes an object whose methods can find it, for `super`.
    fn with_home(&mut self, make: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.scoped(|this| {
            let undefined = this.undefined();
            this.bind_constant(HOME, undefined);
            let (slot, _) = this.scope.find(HOME).expect("it was just bound");
            make(this).inspect(|it| this.state.set(slot, it.clone()))
        })
    }

    /// Gives a record the fields that have been evaluated so far, if it lacks them.
    fn define_last(&mut self, record: ObjectId, fields: &Fields) -> Flow<()> {
        let is_accessor =
            |this: &Self, it: &Value| this.may_be(it, |it| matches!(it, Object::Accessor(_)));
        for (at, (key, value)) in fields.iter().enumerate() {
            if at + 1 == fields.len() || is_accessor(self, value) {
                self.define(record, key, value)?;
            }
        }
        Ok(())
    }

    fn class_prototype(&mut self, class: &Value) -> Flow {
        match self.field(class, "prototype")? {
            Some(prototype) if !prototype.references.is_empty() => Ok(prototype),
            _ => self.refuse(
                format!("{} is used as a class", self.describe(class)),
                "a kernel can use classes that are written in JavaScript",
            ),
        }
    }

    /// `new constructor(…)`
    pub fn construct(&mut self, constructor: &Value, arguments: Vec<Value>) -> Flow {
        if constructor.references.is_empty() {
            return self.class_prototype(constructor);
        }
        self.with_any(constructor, |this, reference| {
            let class = this.reference(reference.object, Nodes::new());
            let maker = match this.object(reference.object) {
                Object::Builtin(Builtin::Constructor(kind)) => {
                    return this.construct_array(kind, arguments.clone());
                }
                Object::Closure(Closure { code: Code::Function(it), .. }) => it.span,
                Object::Closure(Closure { code: Code::Class(it), .. }) => it.span,
                _ => Span::default(),
            };
            let prototype = this.class_prototype(&class)?;
            let instance = this.new_record(Some(maker), vec![(PROTOTYPE.into(), prototype)]);
            let instance = this.reference(instance, Nodes::new());
            let returned = this.initialize_instance(&class, &instance, arguments.clone())?;
            Ok(if returned.references.is_empty() {
                instance
            } else {
                let is_object = this.is_reference(&returned);
                this.choose(is_object, &returned, &instance)
            })
        })
    }

    /// Runs a constructor, and gives what that returns.
    fn initialize_instance(
        &mut self,
        class: &Value,
        instance: &Value,
        arguments: Vec<Value>,
    ) -> Flow {
        let Some((id, Object::Closure(Closure { code: Code::Class(code), scope, .. }))) =
            self.only_object(class)
        else {
            return self.call(class, Some(instance.clone()), arguments);
        };
        let (parent, home) = (self.prototype_of(id)?, self.class_prototype(class)?);
        self.scoped(|this| {
            this.enter_class(scope, code, class);
            for (name, value) in [("this", instance), (HOME, &home), (CLASS, class)] {
                this.bind_constant(name, value.clone());
            }
            match (&code.constructor, parent) {
                (None, Some(_)) => this.nested(code.span, |this| this.super_call(arguments)),
                (None, None) => this.add_fields().map(|()| this.undefined()),
                (Some(constructor), parent) => {
                    parent.is_none().then(|| this.add_fields()).transpose()?;
                    this.inline(id, constructor, Some(instance.clone()), arguments)
                }
            }
        })
    }

    /// Enters a class's scope. That of one from outside the kernel lacks its own name.
    fn enter_class(&mut self, scope: Rc<Scope<'a>>, code: &'a Class, class: &Value) {
        self.scope = scope;
        if let Some(name) = &code.name {
            self.bind_constant(&name.text, class.clone());
        }
    }

    /// The value of a name that the evaluator has bound for `super`.
    fn hidden(&mut self, name: &str) -> Flow {
        let name = Name { text: name.into(), span: self.graph.span };
        self.variable(&name)
            .or_else(|_| self.refuse("`super` is outside a class", "name the object"))
    }

    /// Gives `this` the fields of the class whose constructor is running.
    fn add_fields(&mut self) -> Flow<()> {
        let (class, instance) = (self.hidden(CLASS)?, self.this()?);
        let (
            Some((_, Object::Closure(Closure { code: Code::Class(code), scope, .. }))),
            Some((record, _)),
        ) = (self.only_object(&class), self.only_object(&instance))
        else {
            return Ok(());
        };
        let (home, mut fields) = (self.hidden(HOME)?, Fields::new());
        self.scoped(|this| {
            this.enter_class(scope, code, &class);
            this.bind_constant("this", instance);
            this.bind_constant(HOME, home);
            code.fields.iter().try_for_each(|it| {
                this.add_property(&mut fields, it)?;
                this.define_last(record, &fields)
            })
        })
    }

    /// `super(…)`
    pub fn super_call(&mut self, arguments: Vec<Value>) -> Flow {
        let (class, instance) = (self.hidden(CLASS)?, self.this()?);
        let parent = self.read_any(&class, |this, it| this.prototype_of(it.object))?;
        let parent = parent.unwrap_or_else(|| self.undefined());
        let returned = self.initialize_instance(&parent, &instance, arguments)?;
        if !returned.references.is_empty() && returned != instance {
            return self.refuse(
                "the parent's constructor returns another object",
                "let it initialise `this`",
            );
        }
        self.add_fields().map(|()| instance)
    }

    /// `super.key`
    pub fn super_property(&mut self, key: &str) -> Flow {
        let (home, receiver) = (self.hidden(HOME)?, self.this()?);
        let parent = self.read_any(&home, |this, it| this.prototype_of(it.object))?;
        let parent = parent.unwrap_or_else(|| self.undefined());
        match self.read_any(&parent, |this, it| this.lookup(it, key))? {
            Some(stored) => self.through_getter(stored, &receiver),
            None => Err(self.no_property(&parent, key, self.graph.span).into()),
        }
    }

    pub fn instance_of(&mut self, value: &Value, class: &Value) -> Flow<Node> {
        if let Some((_, Object::Builtin(Builtin::Constructor(kind)))) = self.only_object(class) {
            let mut holds = self.graph.boolean(false);
            for Reference { object, .. } in &value.references {
                if self.objects[object.0].is_array() && self.array_kind(*object) == kind {
                    let chosen = self.refers_to(value, *object);
                    holds = self.graph.either(chosen, holds);
                }
            }
            return Ok(self.unless_missing(holds, value));
        }
        let (prototype, mut link) = (self.class_prototype(class)?, value.clone());
        let mut holds = self.graph.boolean(false);
        while let Some(next) = self.read_any(&link, |this, it| this.prototype_of(it.object))? {
            // A chain of prototypes may be a ring.
            self.spend(32)?;
            let same = self.same(&next, &prototype, true)?;
            (holds, link) = (self.graph.either(same, holds), next);
        }
        Ok(self.unless_missing(holds, value))
    }
}
