//! The functions of `Object`, and the operator `in`.

use percell_signature::ArrayKind;

use super::access::Selector;
use super::records::{Fields, MORE, PROTOTYPE};
use super::value::Reference;
use super::{Evaluator, Flow, Object, Value};
use crate::builtins::{Builtin, Reflection};
use crate::graph::{Node, Nodes};

impl Evaluator<'_, '_> {
    pub fn reflect(&mut self, function: Reflection, arguments: &[Value]) -> Flow {
        let argument = |this: &mut Self, at: usize| {
            arguments.get(at).cloned().unwrap_or_else(|| this.undefined())
        };
        let (object, second) = (argument(self, 0), argument(self, 1));
        match function {
            Reflection::Freeze => {}
            Reflection::HasOwn => return self.has_own(&object, &second).map(|it| self.boolean(it)),
            Reflection::Assign => {
                for source in &arguments[1..] {
                    for (key, value) in self.entries(source)? {
                        let name = Selector::Name(key, self.graph.span);
                        let value = self.unless_absent(&value, |this| this.get(&object, &name))?;
                        self.set(&object, &name, &value)?;
                    }
                }
            }
            Reflection::Create => {
                let record =
                    self.new_record(Some(self.graph.span), vec![(PROTOTYPE.into(), object)]);
                return Ok(self.reference(record, Nodes::new()));
            }
            Reflection::GetPrototypeOf => {
                return match self.read_any(&object, |this, it| this.prototype_of(it.object))? {
                    Some(prototype) => Ok(prototype),
                    None => self
                        .refuse("this has no prototype that a kernel can use", "give it a class"),
                };
            }
            Reflection::SetPrototypeOf => self.define_on_any(&object, PROTOTYPE, &second)?,
            Reflection::DefineProperty => {
                let key = self.selector_of(&second).and_then(|it| self.known_name(&it))?;
                let descriptor = argument(self, 2);
                // esbuild names each function so.
                if *key != *"name" || !self.may_be(&object, Object::is_function) {
                    let stored = self.described(&descriptor)?;
                    self.define_on_any(&object, &key, &stored)?;
                }
            }
            Reflection::Keys | Reflection::Values | Reflection::Entries => {
                let mut list = Vec::new();
                for (key, value) in self.fixed_entries(&object)? {
                    let key = self.string(&key);
                    list.push(match function {
                        Reflection::Keys => key,
                        Reflection::Values => value,
                        _ => self.new_array(ArrayKind::Plain, vec![key, value])?,
                    });
                }
                return self.new_array(ArrayKind::Plain, list);
            }
        }
        Ok(object)
    }

    /// All of a value's own properties.
    fn whole_entries(&mut self, value: &Value) -> Flow<Fields> {
        let entries = self.entries(value)?;
        if entries.iter().any(|it| *it.0 == *MORE) {
            let help = "name each property that the kernel needs";
            return self.refuse(
                "this object has functions or large properties, so it can't be taken whole",
                help,
            );
        }
        Ok(entries)
    }

    /// Likewise, and it must have each in every cell.
    pub fn fixed_entries(&mut self, value: &Value) -> Flow<Fields> {
        let entries = self.whole_entries(value)?;
        match entries.iter().find(|it| self.may_be_absent(&it.1)) {
            Some((key, _)) => self.refuse(
                format!("this object has `{key}` in only some cells"),
                "give it every property from the start",
            ),
            None => Ok(entries),
        }
    }

    fn define_on_any(&mut self, object: &Value, key: &str, value: &Value) -> Flow<()> {
        let define = |this: &mut Self, it: &Reference| {
            this.define_on(it.object, key, value).map(|()| this.undefined())
        };
        self.with_any(object, define).map(drop)
    }

    /// What a property descriptor stores.
    fn described(&mut self, descriptor: &Value) -> Flow {
        let mut function = |key| {
            Ok(self.field(descriptor, key)?.and_then(|it| self.only_object(&it)).map(|it| it.0))
        };
        let pair: Flow<_> = function("get").and_then(|get| Ok([get, function("set")?]));
        match pair? {
            [None, None] => {
                Ok(self.field(descriptor, "value")?.unwrap_or_else(|| self.undefined()))
            }
            pair => Ok(self.allocate(Object::Accessor(pair))),
        }
    }

    /// Runs `body` with the name of each of an object's properties.
    pub fn for_in(
        &mut self,
        object: &Value,
        body: impl Fn(&mut Self, Value) -> Flow<()>,
    ) -> Flow<()> {
        let inherits = self.read_any(object, |this, it| this.prototype_of(it.object))?.is_some();
        if inherits || self.may_be(object, Object::is_array) {
            return self.refuse(
                "a kernel's `for…in` only goes through a plain object",
                "use `for…of`, over an array or over `Object.keys`",
            );
        }
        for (key, value) in self.whole_entries(object)? {
            let (is_present, key, undefined) =
                (self.is_present(&value), self.string(&key), self.undefined());
            self.only_if(is_present, undefined.clone(), |this| {
                body(this, key).map(|()| undefined)
            })?;
        }
        Ok(())
    }

    fn is_present(&mut self, stored: &Value) -> Node {
        let is_absent = self.is_any(stored, |it| matches!(it, Object::Builtin(Builtin::Absent)));
        self.graph.not(is_absent)
    }

    fn has_own(&mut self, value: &Value, key: &Value) -> Flow<Node> {
        let key = self.selector_of(key).and_then(|it| self.known_name(&it))?;
        if !self.may_lack(value, &key) && !self.may_be(value, |it| matches!(it, Object::Closure(_)))
        {
            return self.refuse(
                "a kernel can only look for a property of an object",
                "compare the element with `undefined`",
            );
        }
        // JavaScript throws for what is no object, so objects that all have it decide the test.
        let mut is_common = !value.references.is_empty() && value.number.is_none();
        let own = self.read_any(value, |this, it| {
            let is_present = this.own_property(it, &key)?.map(|it| this.is_present(&it));
            is_common &= is_present.is_some_and(|it| this.graph.constant(it) == Some(1.0));
            Ok(is_present.map(|it| this.boolean(it)))
        })?;
        Ok(match own {
            Some(own) if !is_common => self.truthy(&own),
            _ => self.graph.boolean(is_common),
        })
    }

    /// `key in value`
    pub fn has_property(&mut self, key: &Value, value: &Value) -> Flow<Node> {
        let (mut has, mut link) = (self.graph.boolean(false), Some(value.clone()));
        while let Some(object) = link {
            self.spend(32)?;
            has = self.has_own(&object, key).map(|it| self.graph.either(it, has))?;
            link = self.read_any(&object, |this, it| this.prototype_of(it.object))?;
        }
        Ok(has)
    }
}
