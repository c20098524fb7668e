//! Scopes and labels while the source is read: what is declared where, and what is never declared.

use std::sync::Arc;

use percell_core::{Error, ErrorKind, Result, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Declarations, Function, JumpTarget, LoopTargets, Mutability, Name, tools};

/// How a name comes to be bound.
#[derive(Clone, Copy, PartialEq)]
pub enum Declarer {
    Parameter,
    Var,
    Lexical(Mutability),
}

#[derive(Default)]
pub struct Names {
    scopes: Vec<Scope>,
    functions: Vec<FunctionNames>,
    targets: u32,
}

#[derive(Default)]
struct Scope {
    declarations: Declarations,
    lexical: FxHashSet<String>,
    /// Functions, parameters, and the `var`s that are declared in it or pass through it.
    hoisted: FxHashSet<String>,
    uses: Vec<Use>,
}

/// A name that something must declare, or else declare `fallback`.
#[derive(Debug)]
pub struct Use {
    pub name: Name,
    pub fallback: Option<Name>,
    /// Whether it means something else if nothing does.
    pub is_optional: bool,
}

#[derive(Default)]
pub struct FunctionNames {
    pub parameters: Vec<Name>,
    pub vars: Vec<Name>,
    /// A `var` that has a parameter's name.
    pub redeclared: Option<Name>,
    first_scope: usize,
    /// How each parameter and `var` was first declared.
    seen: FxHashMap<String, Declarer>,
    enclosing: Vec<Enclosing>,
}

/// A statement that `break` or `continue` can name.
pub enum Enclosing {
    Label(String, JumpTarget),
    Loop(LoopTargets),
    Switch(JumpTarget),
    /// Any other statement. It comes between a label and the loops inside it.
    Other,
}

fn syntax(span: Span, message: String) -> Error {
    Error::new(ErrorKind::Syntax, message).at(span)
}

pub fn declared_twice(name: &Name) -> Error {
    syntax(name.span, format!("`{}` is already declared", name.text))
        .with_help("rename one of them")
}

impl Names {
    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("a scope is open")
    }

    fn function(&mut self) -> &mut FunctionNames {
        self.functions.last_mut().expect("a function is open")
    }

    pub fn is_at_top_level(&self) -> bool {
        self.functions.len() <= 1
    }

    /// How many scopes, functions and enclosing statements are open.
    pub fn depths(&mut self) -> [usize; 3] {
        [self.scopes.len(), self.functions.len(), self.function().enclosing.len()]
    }

    /// Drops those that an error has left open.
    pub fn unwind(&mut self, [scopes, functions, enclosing]: [usize; 3]) {
        self.scopes.truncate(scopes);
        self.functions.truncate(functions);
        self.function().enclosing.truncate(enclosing);
    }

    pub fn open_scope(&mut self) {
        self.scopes.push(Scope::default());
    }

    pub fn close_scope(&mut self) -> Declarations {
        // A function at the top level may be the kernel, or be called from another source.
        if !self.is_at_top_level() {
            self.scope().forget_unreachable();
        }
        let Scope { declarations, lexical, hoisted, mut uses } =
            self.scopes.pop().expect("a scope is open");
        let declares = |name: &Name| lexical.contains(&name.text) || hoisted.contains(&name.text);
        uses.retain(|it| !declares(&it.name) && !it.fallback.as_ref().is_some_and(declares));
        self.scope().uses.append(&mut uses);
        declarations
    }

    /// Opens a function, and a scope for its parameters and body.
    pub fn open_function(&mut self) {
        self.functions.push(FunctionNames { first_scope: self.scopes.len(), ..Default::default() });
        self.open_scope();
    }

    /// Gives the open function its `arguments`, and says whether it uses them.
    pub fn claim_arguments(&mut self) -> bool {
        let scope = self.scope();
        scope.uses.iter().any(|it| it.name.text == "arguments")
            && scope.hoisted.insert("arguments".into())
    }

    /// The open function's parameters that nothing has used so far.
    pub fn unused_parameters(&mut self) -> FxHashSet<String> {
        let mut unused: FxHashSet<_> =
            self.function().parameters.iter().map(|it| it.text.clone()).collect();
        for name in
            self.scope().uses.iter().flat_map(|it| [&it.name].into_iter().chain(&it.fallback))
        {
            unused.remove(&name.text);
        }
        unused
    }

    /// `own_name` is that of a function expression, which only its inside can see.
    pub fn close_function(&mut self, own_name: Option<&Name>) -> (FunctionNames, Declarations) {
        self.scope().hoisted.extend(own_name.map(|it| it.text.clone()));
        let declarations = self.close_scope();
        (self.functions.pop().expect("a function is open"), declarations)
    }

    pub fn declare(&mut self, name: &Name, declarer: Declarer) -> Result<()> {
        if name.text == "undefined" {
            return Err(crate::refusal(name.span, "a kernel can't declare `undefined`")
                .with_help("rename it"));
        }
        if let Declarer::Lexical(mutability) = declarer {
            let scope = self.scope();
            if scope.hoisted.contains(&name.text) || !scope.lexical.insert(name.text.clone()) {
                return Err(declared_twice(name));
            }
            scope.declarations.variables.push((name.clone(), mutability));
            return Ok(());
        }
        let function = self.function();
        match (declarer, function.seen.get(&name.text)) {
            (Declarer::Parameter, Some(_)) => return Err(declared_twice(name)),
            (Declarer::Parameter, None) => function.parameters.push(name.clone()),
            (_, None) => function.vars.push(name.clone()),
            (_, Some(Declarer::Parameter)) => function.redeclared = Some(name.clone()),
            (_, Some(_)) => {}
        }
        function.seen.entry(name.text.clone()).or_insert(declarer);
        let first = function.first_scope;
        self.scopes[first..].iter_mut().try_for_each(|scope| scope.hoist(name))
    }

    pub fn declare_function(&mut self, name: &Name, function: Arc<Function>) -> Result<()> {
        let scope = self.scope();
        scope.declarations.functions.push(function);
        scope.hoist(name)
    }

    pub fn require(&mut self, name: &Name, fallback: Option<&Name>) {
        self.scope().uses.push(Use {
            name: name.clone(),
            fallback: fallback.cloned(),
            is_optional: false,
        });
    }

    /// Lets the name that was last used be one that nothing declares.
    pub fn make_optional(&mut self) {
        self.scope().uses.last_mut().into_iter().for_each(|it| it.is_optional = true);
    }

    /// The uses that are left in the outermost scope, in the order written.
    pub fn open_names(&mut self) -> Vec<Use> {
        let mut uses = std::mem::take(&mut self.scope().uses);
        uses.sort_by_key(|it| it.name.span.start);
        uses
    }

    pub fn target(&mut self) -> JumpTarget {
        self.targets += 1;
        JumpTarget(self.targets)
    }

    pub fn enter(&mut self, statement: Enclosing) {
        self.function().enclosing.push(statement);
    }

    pub fn leave(&mut self) {
        self.function().enclosing.pop();
    }

    pub fn require_new_label(&mut self, label: &Name) -> Result<()> {
        let is_it = |it: &Enclosing| matches!(it, Enclosing::Label(name, _) if *name == label.text);
        if self.function().enclosing.iter().any(is_it) {
            Err(declared_twice(label))
        } else {
            Ok(())
        }
    }

    pub fn break_target(&mut self, label: Option<&Name>, span: Span) -> Result<JumpTarget> {
        let found = self.function().enclosing.iter().rev().find_map(|it| match (it, label) {
            (Enclosing::Label(name, exit), Some(label)) if *name == label.text => Some(*exit),
            (Enclosing::Loop(LoopTargets { exit, .. }) | Enclosing::Switch(exit), None) => {
                Some(*exit)
            }
            _ => None,
        });
        found.ok_or_else(|| match label {
            Some(label) => syntax(span, format!("no label `{}` encloses this", label.text)),
            None => syntax(span, "`break` is outside any loop or `switch`".into()),
        })
    }

    pub fn continue_target(&mut self, label: Option<&Name>, span: Span) -> Result<JumpTarget> {
        let enclosing = &self.function().enclosing;
        let found = match label {
            None => enclosing.iter().rfind(|it| matches!(it, Enclosing::Loop(_))),
            Some(label) => enclosing
                .iter()
                .rposition(|it| matches!(it, Enclosing::Label(name, _) if *name == label.text))
                .and_then(|at| {
                    enclosing[at..].iter().find(|it| !matches!(it, Enclosing::Label(..)))
                }),
        };
        match (found, label) {
            (Some(Enclosing::Loop(targets)), _) => Ok(targets.next),
            (_, Some(label)) => {
                Err(syntax(span, format!("no loop labelled `{}` encloses this", label.text)))
            }
            (_, None) => Err(syntax(span, "`continue` is outside any loop".into())),
        }
    }
}

impl Scope {
    /// Drops the uses inside its functions that nothing can call.
    fn forget_unreachable(&mut self) {
        let functions = &self.declarations.functions;
        if functions.is_empty() {
            return;
        }
        let owner = |it: &Use| {
            let at = functions.partition_point(|function| function.span.end <= it.name.span.start);
            let function = functions.get(at).filter(|f| f.span.start <= it.name.span.start)?;
            function.name.as_ref().map(|name| name.text.as_str())
        };
        let (mut reached, mut waiting) = (Vec::new(), FxHashMap::<_, Vec<Use>>::default());
        for it in self.uses.drain(..) {
            owner(&it).map_or(&mut reached, |name| waiting.entry(name).or_default()).push(it);
        }
        while let Some(it) = reached.pop() {
            for name in [&it.name].into_iter().chain(&it.fallback) {
                reached.extend(waiting.remove(name.text.as_str()).unwrap_or_default());
            }
            self.uses.push(it);
        }
    }

    fn hoist(&mut self, name: &Name) -> Result<()> {
        self.hoisted.insert(name.text.clone());
        if self.lexical.contains(&name.text) { Err(declared_twice(name)) } else { Ok(()) }
    }
}

pub fn unknown_name(name: &Name) -> Error {
    let help = match name.text.as_str() {
        "arguments" => "an arrow has none: collect them with `...rest`",
        text if let Some(advice) = tools::advice(text) => advice,
        _ => {
            "declare it, or pass it as an argument or a constant; in JavaScript, the setting `scope: { name: value }` gives a name that the kernel can't see by itself"
        }
    };
    crate::refusal(name.span, format!("unknown name `{}`", name.text)).with_help(help)
}
