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

/// Each of our helpers, the names that tools give to it, and words of which their text has at least one.
/// A function of such a name without any of the words is the user's own.
const NAMES: &[[&str; 3]] = &[
    ["first", "__name _assertThisInitialized", "configurable ReferenceError"],
    ["first", "_slicedToArray _toArray __read", "terable Symbol.iterator"],
    ["copy", "_toConsumableArray", "terable"],
    ["nothing", "_classCallCheck _newArrowCheck _objectDestructuringEmpty", "TypeError"],
    ["assign", "_extends _objectSpread __assign", "arguments"],
    ["assign", "_objectSpreadProps __spreadValues __spreadProps", "getOwnProp"],
    ["without", "_objectWithoutProperties _objectWithoutPropertiesLoose", "indexOf includes"],
    ["without", "__rest __objRest", "getOwnProp"],
    ["define", "_defineProperty __publicField", "configurable __defNormalProp"],
    ["spreadArray", "__spreadArray", "prototype.slice"],
    ["power", "__pow", ""],
    ["typeOf", "_typeof _typeOf", "Symbol"],
    ["isInstance", "_instanceof", "Symbol"],
    ["iterator", "_createForOfIteratorHelper", "Symbol"],
    ["looseIterator", "_createForOfIteratorHelperLoose", "Symbol"],
    ["values", "__values", "Symbol"],
    ["createClass", "_createClass", "prototype"],
    ["inherit", "_inherits _inheritsLoose __extends", "Object.create"],
    ["callSuper", "_callSuper", "Reflect"],
    ["createSuper", "_createSuper", "Reflect"],
    ["superProperty", "_superPropGet", "prototype"],
    ["property", "", "Reflect"],
    ["prototypeOf", "_getPrototypeOf", "Object.getPrototypeOf"],
    ["constructed", "_possibleConstructorReturn", "nitialized"],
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
    // swc writes Babel's names in snake case.
    let is_it = |name: &str| {
        let snake = name.chars().flat_map(|it| {
            it.is_ascii_uppercase().then_some('_').into_iter().chain([it.to_ascii_lowercase()])
        });
        name == written || snake.eq(written.chars())
    };
    NAMES
        .iter()
        .filter(|_| written.starts_with('_'))
        .find(|it| it[1].split_whitespace().any(is_it))
        .map(|it| it[0])
}

/// Those of our helpers that a function with this text may be a tool's version of.
pub fn resembled(text: &str) -> Vec<&'static str> {
    let rows = NAMES.iter().filter(|it| it[2].split_whitespace().any(|word| text.contains(word)));
    rows.map(|it| it[0]).collect()
}

/// Whether a function of this name and text is a tool's helper.
pub fn is_helper(name: &str, text: &str) -> bool {
    helper_name(name).is_some_and(|it| resembled(text).contains(&it))
}

/// The advice for a name that a tool has probably put there.
pub fn advice(name: &str) -> Option<&'static str> {
    let guards = ["CP", "loopProtect", "_LP", "_loopIt", "__loopGuard", "__guard", "csb_global"];
    let helpers = ["regenerator", "asyncToGenerator", "classPrivate", "__private", "__decorate"];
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
        let guards = ["CP.shouldStopExecution", "loopProtect.protect", "protect.protect"];
        advice("CP").filter(|_| guards.iter().any(|it| text.ends_with(it)))
    }

    /// Likewise for a variable that is declared.
    pub fn loop_guard_variable(&self, name: Node<'_>) -> Option<&'static str> {
        let name = self.text(name);
        advice(name).filter(|_| name.starts_with("_LP") || name.starts_with("_loopIt"))
    }

    /// The array's `push`, and the list, of `array.push.apply(array, list)`, which is ES5 for a spread.
    pub fn applied_push<'t>(&self, call: Node<'t>) -> Option<[Node<'t>; 2]> {
        let callee = call.child_by_field_name("function")?;
        let push = callee.child_by_field_name("object")?;
        let array = self.unwrapped(push.child_by_field_name("object")?).ok()?;
        let name = array.child_by_field_name("left").unwrap_or(array);
        let [this, list] = children(call.child_by_field_name("arguments")?)[..] else {
            return None;
        };
        let is_it =
            self.text(callee).ends_with(".push.apply") && self.text(name) == self.text(this);
        is_it.then_some([push, list])
    }

    /// The function that a callee names, and our helper, if it has a tool's name. Each of `_x`,
    /// `(0, _x.default)` and `tslib.__x` may.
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
            None | Some("default" | "_") => self.text(root),
            Some(key) => Some(key).filter(|_| self.text(root).contains("tslib"))?,
        };
        // Lodash has a `_get` too. Babel's and swc's is for `super`.
        let arguments = callee.next_named_sibling().map_or("", |it| self.text(it));
        let is_super = name == "_get"
            && ["(_getPrototypeOf(", "(_get_prototype_of("]
                .iter()
                .any(|it| arguments.starts_with(it));
        Some((node, if is_super { "property" } else { helper_name(name)? }))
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
            || (text.starts_with("{_didIteratorError") && text.ends_with(&format!("={caught}")))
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
