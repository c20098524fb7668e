//! Functions that the user writes in GLSL ES, for kernels to call.
//!
//! A front end needs their types, and a backend needs texts that it can paste into a shader. So
//! this reads each text's declarations, finds the other texts that it uses, and gives its global
//! names a prefix of their own. The rest of the language is left to the driver.

mod outline;
mod tokens;

use std::sync::Arc;

use outline::{Global, Outline};
use percell_core::ir::{Native, NativeSource};
use percell_core::{Error, ErrorKind, Result};
use tokens::{tokens, without_comments};

/// Native functions, and the texts that they share. A fault in one shows only when it is used.
#[derive(Clone, Debug, Default)]
pub struct Natives {
    texts: Vec<Arc<Text>>,
}

#[derive(Debug)]
struct Text {
    /// The function that it was given for, unless it is shared.
    function: Option<String>,
    code: String,
    outline: Outline,
}

impl Natives {
    /// Adds a text that defines the function `name`, in place of any earlier one.
    pub fn add_function(&mut self, name: String, glsl: &str) {
        self.texts.retain(|it| it.function.as_ref() != Some(&name));
        self.add(Some(name), glsl);
    }

    /// Adds a text whose functions, constants, structures and macros the others can use.
    pub fn add_shared(&mut self, glsl: &str) {
        self.add(None, glsl);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    fn add(&mut self, function: Option<String>, glsl: &str) {
        let code = without_comments(glsl);
        let mut outline = Outline::of(code.as_deref().unwrap_or(glsl));
        if code.is_none() {
            outline.fault = Some("has a `/*` that is never closed".into());
        }
        self.texts.push(Arc::new(Text { function, code: code.unwrap_or_default(), outline }));
    }

    /// Whether there is a function of this name.
    pub fn has(&self, name: &str) -> bool {
        self.position(name).is_some()
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.texts.iter().position(|it| it.function.as_deref() == Some(name))
    }

    /// The overloads of a function that a kernel can call; at least one.
    pub fn overloads(&self, name: &str) -> Result<Vec<Native>> {
        let refusal = |why: &str| {
            Error::new(ErrorKind::Kernel, format!("the native function `{name}` {why}"))
        };
        let at = self.position(name).ok_or_else(|| refusal("was never added"))?;
        let (mut seen, mut sources) = (vec![false; self.texts.len()], Vec::new());
        self.link(at, &mut seen, &mut sources)?;

        let functions = &self.texts[at].outline.functions;
        let headers = || functions.iter().filter(|it| it.0 == name).map(|it| &it.1);
        let native = |(parameters, result): &(Vec<_>, _)| {
            let names = [name.to_owned(), NativeSource::symbol(at, name)];
            Native::new(names, parameters.clone(), *result, sources.clone())
        };
        let callable: Vec<_> = headers().flatten().map(native).collect();
        match headers().next() {
            Some(Err(why)) if callable.is_empty() => Err(refusal(why).with_help(
                "a kernel can pass and get back `float`, `int`, `bool`, `vec2`, `vec3` and `vec4`",
            )),
            Some(_) => Ok(callable),
            None => {
                let names: Vec<_> = functions.iter().map(|it| format!("`{}`", it.0)).collect();
                let found = if names.is_empty() { "no function".into() } else { names.join(", ") };
                Err(refusal("is not defined by its GLSL")
                    .with_help(format!("the text defines {found}")))
            }
        }
    }

    /// Adds a text to `sources`, after those that it uses.
    fn link(
        &self,
        at: usize,
        seen: &mut [bool],
        sources: &mut Vec<Arc<NativeSource>>,
    ) -> Result<()> {
        if std::mem::replace(&mut seen[at], true) {
            return Ok(());
        }
        let label = self.label(at);
        if let Some(why) = &self.texts[at].outline.fault {
            return Err(Error::new(ErrorKind::Kernel, format!("{label} {why}")));
        }
        let (code, used) = self.renamed(at);
        used.into_iter().try_for_each(|it| self.link(it, seen, sources))?;
        sources.push(Arc::new(NativeSource::new(label, code)));
        Ok(())
    }

    fn label(&self, at: usize) -> String {
        match &self.texts[at].function {
            Some(name) => format!("the native function `{name}`"),
            None => {
                let shared = self.texts[..=at].iter().filter(|it| it.function.is_none());
                format!("the shared GLSL text {}", shared.count())
            }
        }
    }

    /// The text whose global a name in text `user` means: its own, or else the last that offers it.
    fn owner(&self, user: usize, name: &str, may_call: bool) -> Option<usize> {
        let offers = |&at: &usize| match self.texts[at].outline.globals.get(name) {
            Some(Global::Function) => may_call,
            Some(Global::Other) => at == user || self.texts[at].function.is_none(),
            None => false,
        };
        let others = self.position(name).into_iter().chain((0..self.texts.len()).rev());
        [user].into_iter().chain(others).find(offers)
    }

    /// A text with its global names replaced and its variables made constant, and the texts that
    /// those names belong to.
    fn renamed(&self, at: usize) -> (String, Vec<usize>) {
        let Text { code, outline, .. } = &*self.texts[at];
        let tokens = tokens(code);
        let (mut renamed, mut used) = (String::new(), Vec::new());
        let (mut copied, mut previous, mut in_struct) = (0, "", false);
        for (position, token) in tokens.iter().enumerate() {
            renamed += &code[copied..token.at];
            copied = token.at + token.text.len();
            if outline.variables.binary_search(&token.at).is_ok() {
                renamed += "const ";
            }
            let next = tokens.get(position + 1).map_or("", |it| it.text);
            let is_member = previous == "." || (in_struct && [";", ",", "["].contains(&next));
            let owner = (token.is_word() && !is_member)
                .then(|| self.owner(at, token.text, next == "(" || token.in_directive));
            match owner.flatten() {
                Some(owner) => {
                    renamed += &NativeSource::symbol(owner, token.text);
                    used.push(owner);
                }
                None => renamed += token.text,
            }
            in_struct = token.text == "struct" || (in_struct && token.text != "}");
            previous = token.text;
        }
        used.sort_unstable();
        used.dedup();
        (renamed, used)
    }
}
