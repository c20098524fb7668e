//! Inlines calls.

use percell_core::Span;
use percell_signature::ArrayKind;

use super::access::Selector;
use super::methods::Method;
use super::value::Reference;
use super::{Evaluator, Flow, Object, ObjectId, Stop, Value};
use crate::builtins::{Builtin, Namespace};
use crate::graph::Label;
use crate::syntax::{
    Expression, ExpressionKind, Function, FunctionKind, Item, Mutability, Program,
};

/// A call in progress.
pub struct Frame {
    /// The function, then the functions that were passed to it. A call is recursion only if all of
    /// these repeat, so `twice(x => twice(f, x), 1)` is allowed.
    identity: Vec<ObjectId>,
    end: Label,
}

impl<'a> Evaluator<'a, '_> {
    /// Runs the top level, and then the kernel.
    pub fn run(&mut self, program: &'a Program) -> Flow<()> {
        let this = self.builtin(Builtin::Namespace(Namespace::This));
        self.bind_constant("this", this);
        self.load(&program.helpers)?;
        self.declare(&program.unit.body.declarations, &program.unit.vars)?;
        self.statements(&program.unit.body.statements)?;

        self.graph.span = program.kernel.span;
        if let Some((slot, _)) = program.kernel_name.as_ref().and_then(|it| self.scope.find(it)) {
            let declared = |it: &Reference| matches!(self.objects[it.object.0], Object::Closure(it, _) if std::ptr::eq(it, &*program.kernel));
            if !self.state.get(slot).is_some_and(|it| it.references.iter().all(declared)) {
                return self.refuse(
                    "this kernel's name is given another function later",
                    "export that function itself",
                );
            }
        }
        let kernel = self.allocate(Object::Closure(&program.kernel, self.scope.clone()));
        let positions = self.observer.constants().len()..self.observer.count();
        let arguments = positions.map(|it| self.passed(it)).collect();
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

    pub fn this(&mut self) -> Value {
        let (slot, _) = self.scope.find("this").expect("the top level binds it");
        self.contents(slot)
    }

    pub fn call_expression(&mut self, callee: &'a Expression, arguments: &'a [Item]) -> Flow {
        let ExpressionKind::Access(access) = &callee.kind else {
            let function = self.callee(callee)?;
            return self
                .arguments(&function, arguments)
                .and_then(|it| self.call(&function, None, it));
        };
        let object = self.expression(&access.object)?;
        let selector = self.selector(&access.key)?;
        let receiver = object.references.first().map(|it| self.object(it.object));
        match (&receiver, selector) {
            (Some(Object::Array(..) | Object::Row { .. }), Selector::Name(name))
                if let Some(method) = Method::named(&name.text) =>
            {
                return self.items(arguments).and_then(|it| self.array_method(&object, method, it));
            }
            // Transpilers pass `this` on with `f.call(this, …)`.
            (Some(Object::Closure(..)), Selector::Name(name)) if name.text == "call" => {
                let mut arguments = self.items(arguments)?.into_iter();
                let this = arguments.next().filter(|it| !it.references.is_empty());
                return self.call(&object, this, arguments.collect());
            }
            _ => {}
        }
        let function = self.get(&object, selector)?;
        let this = matches!(receiver, Some(Object::Record(..))).then_some(object);
        self.arguments(&function, arguments).and_then(|it| self.call(&function, this, it))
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
        let outermost = self.calls.first().filter(|_| self.results.begun());
        let kernel = outermost.map(|it| &self.objects[it.identity[0].0]);
        value.references.iter().any(|it| match (&self.objects[it.object.0], kernel) {
            (Object::Closure(it, _), Some(Object::Closure(kernel, _))) => {
                !std::ptr::eq(*it, *kernel)
            }
            (Object::Array(..) | Object::Record(..) | Object::Row { .. }, _) => false,
            _ => true,
        })
    }

    /// Calls a value. Without a `this` of its own, a function sees the kernel's.
    pub fn call(&mut self, callee: &Value, this: Option<Value>, arguments: Vec<Value>) -> Flow {
        let uncallable = |evaluator: &Self, what: &str| {
            evaluator.error(format!("{what} is called as a function"), "check what this name holds")
        };
        if callee.references.is_empty() {
            return Ok(self.defer_error(uncallable(self, self.describe(callee))));
        }
        self.with_any(callee, |evaluator, id| match evaluator.object(id) {
            Object::Closure(function, scope) => evaluator.scoped(|evaluator| {
                evaluator.scope = scope;
                let result = evaluator.inline(id, function, this.clone(), arguments.clone())?;
                evaluator.note_mapped(id, &result).map(|()| result)
            }),
            Object::Builtin(Builtin::Function(function)) => {
                evaluator.call_builtin(function, &arguments)
            }
            Object::Native(name) => evaluator.call_native(&name, &arguments),
            Object::Builtin(Builtin::Constructor(ArrayKind::Plain)) => {
                evaluator.construct(callee, arguments.clone())
            }
            Object::Builtin(Builtin::Constructor(_)) => {
                evaluator.refuse("a typed array is made without `new`", "put `new` before it")
            }
            Object::Builtin(Builtin::Expired) => evaluator.refuse(
                "this function was made in an earlier iteration of a loop",
                "define the function before the loop, and pass it what it needs",
            ),
            object => Err(uncallable(evaluator, object.description()).into()),
        })
    }

    fn inline(
        &mut self,
        closure: ObjectId,
        function: &'a Function,
        this: Option<Value>,
        arguments: Vec<Value>,
    ) -> Flow {
        let passed = arguments.iter().flat_map(|it| &it.references).map(|it| it.object);
        let functions = passed.filter(|&it| matches!(self.objects[it.0], Object::Closure(..)));
        let identity: Vec<_> = [closure].into_iter().chain(functions).collect();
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
        let Some(&Frame { end, .. }) = self.calls.last() else {
            return self.error("`return` is outside any function", "remove it").into();
        };
        let value = match expression {
            None => Ok(self.return_nothing()),
            Some(it) if self.is_in_kernel() => self
                .expression(it)
                .and_then(|value| self.nested(it.span, |this| this.set_result(&value)))
                .map(|()| self.undefined()),
            Some(it) => self.expression(it),
        };
        self.leave(end, value)
    }
}
