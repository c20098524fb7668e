//! Inlines calls.

use std::rc::Rc;

use percell_core::Span;
use percell_signature::ArrayKind;

use super::access::Selector;
use super::functions::arity;
use super::methods::Method;
use super::object::{Closure, Code};
use super::value::Reference;
use super::{Evaluator, Flow, Object, ObjectId, Stop, Value};
use crate::builtins::{self, Builtin, Namespace};
use crate::graph::Label;
use crate::syntax::{
    Access, Expression, ExpressionKind, Function, FunctionKind, Item, Mutability, tools,
};

/// A call in progress.
#[derive(Clone)]
pub struct Frame {
    /// The function, then the functions and objects from outside that were passed to it. A call is recursion only if all of
    /// these repeat, so `twice(x => twice(f, x), 1)` is allowed.
    identity: Vec<ObjectId>,
    end: Label,
}

impl<'a> Evaluator<'a, '_> {
    /// Runs the top level, and then the kernel.
    pub fn run(&mut self) -> Flow<()> {
        let program = self.program;
        self.load(&program.helpers)?;
        self.enter_source(self.outer_scope("variables"));
        self.enter_kernel_module()?;
        self.statements(&program.unit.body.statements)?;

        self.graph.span = program.kernel.span;
        if let Some((slot, _)) = program.kernel_name.as_ref().and_then(|it| self.scope.find(it)) {
            let declared = |it: &Reference| self.objects[it.object.0].runs(&program.kernel);
            if !self.state.get(slot).is_some_and(|it| it.references.iter().all(declared)) {
                return self.refuse(
                    "this kernel's name is given another function later",
                    "export that function itself",
                );
            }
        }
        let kernel = self.closure(&program.kernel);
        let arguments = self.observer.arguments().map(|it| self.passed(it)).collect::<Flow<_>>()?;
        if let Some(name) = program.kernel_name.as_ref().filter(|it| program.mapped.contains(it))
            && !self.shared.contains_key(name.as_str())
        {
            return self.refuse(
                format!("`{name}` is the kernel, so it can't be mapped"),
                "its result is the first output",
            );
        }
        self.begin(&program.mapped, program.kernel_name.as_ref())?;
        self.call(&kernel, None, arguments).map(drop)
    }

    pub fn this(&mut self) -> Flow {
        match self.scope.find("this") {
            Some((slot, _)) => Ok(self.contents(slot)),
            None => self.refuse(
                "the `this` of an arrow function from outside the kernel can't be seen",
                "make the function a method, or pass it the object",
            ),
        }
    }

    /// What a callee that is named like a build tool's helper means.
    pub fn tool_unless_own(&mut self, written: Option<&'a Expression>, helper: &str) -> Value {
        let found = written.and_then(|it| self.expression(it).ok());
        let is_tools = |it: &Object<'_>| match it {
            Object::Closure(Closure { code: Code::Function(function), .. }) => (self.program.outer)
                .iter()
                .any(|it| it.value.span == function.span && it.resembles.contains(&helper)),
            Object::Closure(_) => true,
            _ => false,
        };
        let own = found.filter(|it| !it.references.is_empty() && !self.may_be(it, is_tools));
        own.unwrap_or_else(|| self.tool(helper))
    }

    /// Our own version of a build tool's helper.
    fn tool(&mut self, name: &str) -> Value {
        let (function, all) = tools::helper(name);
        self.tools = all;
        self.allocate(Object::Closure(Closure {
            code: Code::Function(function),
            scope: Rc::default(),
            properties: None,
        }))
    }

    pub fn call_expression(&mut self, callee: &'a Expression, arguments: &'a [Item]) -> Flow {
        let (written, is_optional) = match &callee.kind {
            ExpressionKind::Optional(written) => (&**written, true),
            _ => (callee, false),
        };
        let function = match &written.kind {
            ExpressionKind::Access(access) => {
                return self.method_call(access, is_optional, arguments);
            }
            ExpressionKind::Super => {
                return self.items(arguments).and_then(|it| self.super_call(it));
            }
            _ if is_optional => self.expression(callee)?,
            _ => self.callee(callee)?,
        };
        let arguments = self.arguments(&function, arguments)?;
        // JavaScript has no such function to ignore the rest, so the kernel probably means another.
        if let (ExpressionKind::Name(name), Some((_, Object::Builtin(Builtin::Function(builtin))))) =
            (&written.kind, self.only_object(&function))
            && let Some(takes) = arity(builtin).filter(|&it| it != arguments.len())
            && Builtin::is_our_own(&name.text)
            && self.is_built_in(name)
        {
            let message = format!(
                "the built-in `{}` takes {takes} argument(s), and gets {}",
                name.text,
                arguments.len()
            );
            return self.refuse(
                message,
                "if you mean a function of your own, declare it or give it in `scope`",
            );
        }
        self.call(&function, None, arguments)
    }

    fn method_call(
        &mut self,
        access: &'a Access,
        is_optional: bool,
        arguments: &'a [Item],
    ) -> Flow {
        let (object, selector) = (self.expression(&access.object)?, self.selector(&access.key)?);
        if let Selector::Name(name, _) = &selector {
            if let Some(method) =
                Method::named(name).filter(|_| self.may_be(&object, Object::is_array))
            {
                if method == Method::Push {
                    return self
                        .pieces(arguments)
                        .and_then(|it| self.with_list(&object, |this, list| this.push(list, &it)));
                }
                return self.items(arguments).and_then(|it| self.array_method(&object, method, it));
            }
            if **name == *"hasOwnProperty" {
                let arguments = [vec![object], self.items(arguments)?].concat();
                return self.reflect(builtins::Reflection::HasOwn, &arguments);
            }
            if matches!(&**name, "call" | "apply" | "bind")
                && self.may_be(&object, Object::is_function)
            {
                return self
                    .items(arguments)
                    .and_then(|it| self.function_method(&object, name, it));
            }
        }
        let mut function = self.member(access, &object, &selector)?;
        if is_optional {
            function = self.unless_nullish(function)?;
        }
        if function == self.builtin(Builtin::Function(builtins::Function::Log)) {
            return self.log_call(arguments);
        }
        let arguments = self.arguments(&function, arguments)?;
        let has_methods =
            self.may_be(&object, |it| !it.is_array() && !matches!(it, Object::Builtin(_)));
        match selector {
            Selector::Name(name, _)
                if function.references.len() > 1 && object.references.len() > 1 =>
            {
                self.with_any(&function, |this, method| {
                    let (receiver, method) = (
                        this.owners(&object, &name, method.object)?,
                        this.reference(method.object, method.indices.clone()),
                    );
                    this.call(&method, Some(receiver), arguments.clone())
                })
            }
            _ => self.call(&function, has_methods.then_some(object), arguments),
        }
    }

    /// A value where it has this method. Without the objects of other classes, the method needn't suit them.
    fn owners(&mut self, value: &Value, name: &str, method: ObjectId) -> Flow {
        let mut references = Vec::new();
        for reference in &value.references {
            let found = self.lookup(reference, name)?;
            let may_be_it = |it: &Reference| {
                it.object == method || matches!(self.objects[it.object.0], Object::Accessor(_))
            };
            references.extend(
                found.filter(|it| it.references.iter().any(may_be_it)).map(|_| reference.clone()),
            );
        }
        Ok(match &references[..] {
            [only] => self.reference(only.object, only.indices.clone()),
            _ => Value { references, ..value.clone() },
        })
    }

    /// `call`, `apply` or `bind`.
    fn function_method(&mut self, function: &Value, name: &str, mut arguments: Vec<Value>) -> Flow {
        if name == "bind" {
            arguments.insert(0, function.clone());
            let bind = self.tool(name);
            return self.call(&bind, None, arguments);
        }
        let this = arguments.first().filter(|it| !it.references.is_empty()).cloned();
        let passed = match (name, arguments.get(1)) {
            ("apply", Some(array)) => self.spread_for(function, array)?,
            _ => arguments.into_iter().skip(1).collect(),
        };
        self.call(function, this, passed)
    }

    /// What a call means. A variable that can't be called doesn't hide a helper or a native function.
    fn callee(&mut self, callee: &'a Expression) -> Flow {
        if let ExpressionKind::Name(name) = &callee.kind
            && (self.shared.contains_key(name.text.as_str())
                || self.settings.natives.has(&name.text))
            && let Some((slot, _)) = self.scope.find(&name.text)
            && !self.state.get(slot).is_some_and(|it| self.may_be_called(it))
        {
            return self.scoped(|this| {
                this.scope = Default::default();
                this.variable(name)
            });
        }
        self.expression(callee)
    }

    /// Whether it may be a function, other than the kernel, whose call would be recursion.
    fn may_be_called(&self, value: &Value) -> bool {
        let is_kernel = |it: &Object<'_>| self.results.begun() && it.runs(&self.program.kernel);
        self.may_be(value, |it| it.is_function() && !is_kernel(it))
    }

    /// Calls a value. Without a `this` of its own, a function sees the kernel's.
    pub fn call(&mut self, callee: &Value, this: Option<Value>, arguments: Vec<Value>) -> Flow {
        let uncallable = |evaluator: &Self, what: &str| {
            evaluator.error(format!("{what} is called as a function"), "check what this name holds")
        };
        if callee.references.is_empty() {
            self.require_present(callee);
            let error = Some(uncallable(self, self.describe(callee)));
            let error = error.filter(|_| !self.may_be_from_empty_array(callee));
            return Ok(self.misuse(error));
        }
        self.with_any(callee, |evaluator, &Reference { object: id, .. }| {
            match evaluator.object(id) {
                Object::Closure(Closure { code: Code::Refused(error), .. }) => {
                    Err(error.clone().into())
                }
                Object::Closure(Closure { code: Code::Class(_), .. }) => {
                    evaluator.refuse("a class is called without `new`", "put `new` before it")
                }
                Object::Closure(Closure { code: Code::Function(function), scope, .. }) => evaluator
                    .scoped(|evaluator| {
                        evaluator.scope = scope;
                        let result =
                            evaluator.inline(id, function, this.clone(), arguments.clone())?;
                        evaluator.note_mapped(id, &result).map(|()| result)
                    }),
                Object::Builtin(Builtin::Function(function)) => {
                    evaluator.call_builtin(function, &arguments)
                }
                Object::Native(name) => evaluator.call_native(&name, &arguments),
                Object::Builtin(Builtin::Constructor(ArrayKind::Plain)) => {
                    evaluator.construct_array(ArrayKind::Plain, arguments.clone())
                }
                Object::Builtin(Builtin::Constructor(_)) => {
                    evaluator.refuse("a typed array is made without `new`", "put `new` before it")
                }
                Object::Builtin(Builtin::Expired) => evaluator.refuse(
                    "this function was made in an earlier iteration of a loop",
                    "define the function before the loop, and pass it what it needs",
                ),
                object => Err(uncallable(evaluator, object.description()).into()),
            }
        })
    }

    pub fn inline(
        &mut self,
        closure: ObjectId,
        function: &'a Function,
        this: Option<Value>,
        arguments: Vec<Value>,
    ) -> Flow {
        let passed =
            this.iter().chain(&arguments).flat_map(|it| &it.references).map(|it| it.object);
        let functions = passed
            .filter(|&it| matches!(self.objects[it.0], Object::Closure(_) | Object::Outside(_)));
        // A constructor that is called without `new` may call itself with it.
        let is_method = this.is_some().then_some(closure);
        let identity: Vec<_> = [closure].into_iter().chain(is_method).chain(functions).collect();
        if self.calls.iter().any(|it| it.identity == identity) {
            let name =
                function.name.as_ref().map_or("a function".into(), |it| format!("`{}`", it.text));
            let help = "use a loop, with a local array as a stack if it needs one";
            return self.refuse(format!("a kernel can't use recursion: {name} calls itself"), help);
        }

        if let (FunctionKind::Expression, Some(name)) = (function.kind, &function.name) {
            let itself = self.reference(closure, Default::default());
            self.bind_constant(&name.text, itself);
        }
        if function.kind != FunctionKind::Arrow {
            let this = this.unwrap_or_else(|| self.builtin(Builtin::Namespace(Namespace::This)));
            self.bind_constant("this", this);
        }
        self.join(None, |this, end| {
            this.calls.push(Frame { identity, end });
            let brace = Span { start: function.span.end - 1, ..function.span };
            let finished = this.function_body(function, arguments);
            let finished = finished.and_then(|()| this.nested(brace, |it| Ok(it.return_nothing())));
            this.calls.pop();
            finished
        })
    }

    fn function_body(&mut self, function: &'a Function, arguments: Vec<Value>) -> Flow<()> {
        if function.uses_arguments {
            let all = self.new_array(ArrayKind::Plain, arguments.clone())?;
            self.bind_constant("arguments", all);
        }
        self.bind(function.parameter_names.iter().map(|name| (name, Mutability::Variable)));
        self.bind_arguments(&function.parameters, arguments)?;
        self.declare(&function.body.declarations, &function.vars)?;
        self.statements(&function.body.statements)
    }

    /// Whether a function from outside the kernel is running.
    pub fn is_in_outer_function(&self) -> bool {
        self.calls.iter().any(|it| it.identity[0] < self.first_local)
    }

    /// Whether the innermost call is that of the kernel itself.
    fn is_in_kernel(&self) -> bool {
        self.calls.len() == 1 && self.results.begun()
    }

    fn return_nothing(&mut self) -> Value {
        let nothing = self.undefined();
        if self.is_in_kernel() && !self.results.may_draw() {
            self.check_result(&nothing);
        }
        nothing
    }

    pub fn return_from_call(&mut self, expression: Option<&'a Expression>) -> Stop {
        let value = match expression {
            None => Ok(self.return_nothing()),
            Some(it) if self.is_in_kernel() => self
                .expression(it)
                .and_then(|value| self.nested(it.span, |this| this.set_result(&value)))
                .map(|()| self.undefined()),
            Some(it) => self.expression(it),
        };
        self.leave_call(self.calls.len().saturating_sub(1), value)
    }

    /// Ends the call at this depth with a value.
    pub fn leave_call(&mut self, depth: usize, value: Flow) -> Stop {
        match self.calls.get(depth) {
            Some(&Frame { end, .. }) => self.leave(end, value),
            None => self.error("this is outside any function", "move it into the kernel").into(),
        }
    }
}
