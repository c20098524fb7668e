//! What build tools put into a function: helpers, coverage counters and loop guards.
//!
//! A tool's helper is written for all of JavaScript, with iterators and symbols. So a call of one is
//! a call of ours of that name, from `tools.js`, which does the same for a kernel's values.

use std::sync::{Arc, LazyLock};

use percell_core::{SourceFile, Span};
use tree_sitter::Node;

use super::reader::{Reader, children};
use super::{Function, Unit, program};

const SOURCE: &str = include_str!("tools.js");

/// The names that tools give to helpers, each line with ours first.
const NAMES: &[&[&str]] = &[
    &[
        "first",
        "__name",
        "_assertThisInitialized",
        "_slicedToArray",
        "_toConsumableArray",
        "_toArray",
        "__read",
    ],
    &["nothing", "_classCallCheck", "_newArrowCheck", "_objectDestructuringEmpty"],
    &["assign", "_extends", "_objectSpread", "__assign", "__spreadValues", "__spreadProps"],
    &["define", "_defineProperty", "__publicField"],
    &["spreadArray", "__spreadArray"],
    &["power", "__pow"],
    &["typeOf", "_typeof"],
    &["isInstance", "_instanceof"],
    &["iterator", "_createForOfIteratorHelper"],
    &["looseIterator", "_createForOfIteratorHelperLoose"],
    &["values", "__values"],
    &["createClass", "_createClass"],
    &["inherit", "_inherits", "_inheritsLoose", "__extends"],
    &["callSuper", "_callSuper"],
    &["createSuper", "_createSuper"],
    &["superProperty", "_superPropGet"],
    &["prototypeOf", "_getPrototypeOf"],
    &["constructed", "_possibleConstructorReturn"],
];

static HELPERS: LazyLock<(Span, Unit)> = LazyLock::new(|| {
    let file = SourceFile::new("tools.js", SOURCE);
    (file.span(0..SOURCE.len()), program::parse_helper(&file).expect("tools.js is a helper"))
});

/// Our helper of this name, and the span of all of them.
pub fn helper(name: &str) -> (&'static Arc<Function>, Span) {
    let mut functions = HELPERS.1.body.declarations.functions.iter();
    let found = functions.find(|it| it.name.as_ref().is_some_and(|it| it.text == name));
    (found.expect("tools.js has each helper"), HELPERS.0)
}

/// Our name for a tool's helper. A bundler may have numbered it, or named its module after it.
fn helper_name(written: &str) -> Option<&'static str> {
    let written = match written.split_once("_helpers_") {
        Some((_, path)) => &format!("_{}", path.trim_start_matches("esm_").split('_').next()?),
        None => written.trim_end_matches(|it: char| it.is_ascii_digit() || it == '$'),
    };
    NAMES.iter().find(|it| it[1..].contains(&written)).map(|it| it[0])
}

/// The advice for a name that a tool has probably put there.
pub fn advice(name: &str) -> Option<&'static str> {
    let guards = ["CP", "loopProtect", "_LP", "_loopIt", "__loopGuard", "__guard", "csb_global"];
    let helpers = [
        "regenerator",
        "asyncToGenerator",
        "objectWithout",
        "classPrivate",
        "__rest",
        "__private",
        "__decorate",
    ];
    if guards.iter().any(|it| name.trim_end_matches(|it: char| it.is_ascii_digit()) == *it) {
        Some(
            "a playground such as CodePen, CodeSandbox, JS Bin or p5's editor has probably added a loop guard: turn its loop protection off, or give the kernel as a string",
        )
    } else if helpers.iter().any(|it| name.starts_with('_') && name.contains(it)) {
        Some(
            "a transpiler such as Babel, TypeScript or esbuild has probably added this helper: give it a newer target, or use percell's bundler plugin",
        )
    } else {
        None
    }
}

impl<'a> Reader<'a> {
    /// The variable that a chain of accesses and calls starts with.
    pub fn root_name(&self, mut node: Node<'_>) -> &'a str {
        while let Some(inner) =
            node.child_by_field_name("object").or(node.child_by_field_name("function"))
        {
            node = inner;
        }
        if node.kind().contains("identifier") { self.text(node) } else { "" }
    }

    /// Whether an operand of `++` is one of Istanbul's counters, such as `cov_1a2b().s[0]`.
    pub fn is_coverage_counter(&self, node: Node<'_>) -> bool {
        let group = std::iter::successors(Some(node), |it| it.child_by_field_name("object"))
            .find_map(|it| it.child_by_field_name("property"));
        self.root_name(node).trim_start_matches('_').starts_with("cov_")
            && node.kind() == "subscript_expression"
            && group.is_some_and(|it| matches!(self.text(it), "s" | "f" | "b"))
    }

    /// The advice for a callee that is a playground's loop guard, such as `window.CP.shouldStopExecution`.
    pub fn loop_guard(&self, callee: Node<'_>) -> Option<&'static str> {
        let text = self.text(callee);
        let is_guard =
            text.ends_with("CP.shouldStopExecution") || text.ends_with("loopProtect.protect");
        advice("CP").filter(|_| is_guard)
    }

    /// The variable that a callee starts with, and our helper, if it is a tool's. Each of `_x`,
    /// `(0, _x.default)` and `tslib.__x` may be.
    pub fn tool<'t>(&self, callee: Node<'t>) -> Option<(Node<'t>, &'static str)> {
        let mut node = self.unwrapped(callee).ok()?;
        if let ("sequence_expression", &[zero, last]) = (node.kind(), &children(node)[..]) {
            node = Some(last).filter(|_| self.text(zero) == "0")?;
        }
        let key = node.child_by_field_name("property").or(node.child_by_field_name("index"));
        let key = key.map(|it| self.text(it).trim_matches(['"', '\'']));
        let root = node.child_by_field_name("object").unwrap_or(node);
        let name = match key {
            _ if root.kind() != "identifier" => return None,
            None | Some("default") => self.text(root),
            Some(key) => Some(key).filter(|_| self.text(root).contains("tslib"))?,
        };
        Some((root, helper_name(name)?))
    }

    /// The body of a `try` that Babel or TypeScript has put around a `for…of`. The rest only closes an
    /// iterator, and throws again.
    pub fn iteration_in_try<'t>(&self, node: Node<'t>) -> Option<Node<'t>> {
        let handler = node.child_by_field_name("handler")?;
        let caught = self.text(handler.child_by_field_name("parameter")?);
        let text: String =
            self.text(handler.child_by_field_name("body")?).split_whitespace().collect();
        let text = text.trim_end_matches([';', '}']);
        let is_theirs = text.ends_with(&format!(".e({caught})"))
            || text.ends_with(&format!("={{error:{caught}"));
        let body = node
            .child_by_field_name("body")
            .filter(|_| node.child_by_field_name("finalizer").is_some());
        body.filter(|&it| {
            is_theirs
                && children(it)
                    .last()
                    .is_some_and(|it| matches!(it.kind(), "for_statement" | "labeled_statement"))
        })
    }
}
