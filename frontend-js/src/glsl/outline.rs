//! What a GLSL text declares outside its functions.

use rustc_hash::FxHashMap;

use super::tokens::{Token, tokens};
use percell_core::ir::NativeType;

/// A function's parameters and result, or why a kernel can't call it.
pub type Header = Result<(Vec<NativeType>, NativeType), String>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Global {
    Function,
    /// A constant, a structure or a macro.
    Other,
}

#[derive(Debug, Default)]
pub struct Outline {
    pub globals: FxHashMap<String, Global>,
    /// The functions that it defines, in order.
    pub functions: Vec<(String, Header)>,
    /// Where the declarations of variables start that don't say `const`.
    pub variables: Vec<usize>,
    /// The first reason why no shader can hold it, as the end of a sentence about it.
    pub fault: Option<String>,
}

/// What is passed between a shader and its host, which a kernel's arguments have no way to be.
const INTERFACE: [&str; 8] =
    ["attribute", "buffer", "in", "layout", "out", "shared", "uniform", "varying"];

impl Outline {
    /// Reads a text that has no comments.
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let all = tokens(text);
        if let Some(it) = all.iter().find(|it| it.text == "discard" || it.text.starts_with("gl_")) {
            outline.refuse(format!("uses `{}`, but a cell is not a fragment", it.text));
        }
        for three in all.windows(3).filter(|it| [it[0].text, it[1].text] == ["#", "define"]) {
            outline.globals.insert(three[2].text.into(), Global::Other);
        }

        let code: Vec<_> = all.into_iter().filter(|it| !it.in_directive).collect();
        let (mut start, mut at) = (0, 0);
        while let Some(token) = code.get(at) {
            let so_far = &code[start..at];
            at = after(&code, at);
            match token.text {
                "{" if so_far.last().is_some_and(|it| it.text == ")") => outline.function(so_far),
                ";" => outline.declaration(&code[start..at]),
                _ => continue,
            }
            start = at;
        }
        outline
    }

    fn refuse(&mut self, why: String) {
        self.fault.get_or_insert(why);
    }

    /// `header` ends with the bracket after the parameters.
    fn function(&mut self, header: &[Token<'_>]) {
        let Some(open) = header.iter().rposition(|it| it.text == "(") else { return };
        let [.., result, name] = &header[..open] else { return };
        let parameters = match &header[open + 1..header.len() - 1] {
            [] | [Token { text: "void", .. }] => Ok(Vec::new()),
            list => list.split(|it| it.text == ",").map(parameter).collect(),
        };
        let result = native_type(result.text).ok_or_else(|| match result.text {
            "]" => "returns an array".to_owned(),
            other => format!("returns `{other}`"),
        });
        self.globals.insert(name.text.into(), Global::Function);
        self.functions.push((name.text.into(), parameters.and_then(|it| Ok((it, result?)))));
    }

    /// Anything that ends with `;`.
    fn declaration(&mut self, tokens: &[Token<'_>]) {
        let first = tokens[0];
        if INTERFACE.contains(&first.text) {
            return self.refuse(format!("declares a global `{}`", first.text));
        }
        let outermost = std::iter::successors(Some(0), |&at| Some(after(tokens, at)));
        let outermost = outermost.map_while(|at| tokens.get(at)).filter(|it| it.text != "[");
        let outermost: Vec<_> = outermost.collect();
        let mut in_initializer = first.text == "precision";
        for pair in outermost.windows(2) {
            let (word, next) = (pair[0], pair[1].text);
            if word.is_word() && !in_initializer && ["=", ",", ";", "{"].contains(&next) {
                match next {
                    "=" if first.text != "const" => self.variables.push(first.at),
                    "," | ";" => self.refuse(format!(
                        "has a global variable `{}`, but may depend only on its arguments",
                        word.text
                    )),
                    _ => {}
                }
                if word.text != "struct" {
                    self.globals.insert(word.text.into(), Global::Other);
                }
            }
            in_initializer = next == "=" || (in_initializer && next != ",");
        }
    }
}

/// The position after a token, and after all that it encloses if it opens a bracket.
fn after(tokens: &[Token<'_>], start: usize) -> usize {
    let mut depth = 0;
    let closes = tokens.iter().skip(start).position(|token| {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        depth <= 0
    });
    closes.map_or(tokens.len(), |it| start + it + 1)
}

fn parameter(tokens: &[Token<'_>]) -> Result<NativeType, String> {
    let qualifiers = ["const", "in", "highp", "mediump", "lowp"];
    let words: Vec<_> = tokens.iter().map(|it| it.text).collect();
    let ty = words.iter().find(|it| !qualifiers.contains(it)).unwrap_or(&"");
    match native_type(ty) {
        _ if words.contains(&"[") => Err("takes an array".into()),
        Some(ty) => Ok(ty),
        None if ["out", "inout"].contains(ty) => Err(format!("has an `{ty}` parameter")),
        None => Err(format!("takes a `{ty}`")),
    }
}

fn native_type(word: &str) -> Option<NativeType> {
    let floats = (1..=4).map(NativeType::Floats);
    floats.chain([NativeType::Int, NativeType::Bool]).find(|it| it.name() == word)
}
