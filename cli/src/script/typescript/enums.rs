//! Enums, which become objects.
//!
//! ```text
//! enum E { A, B = A + 4 }
//!
//! const E = (() => { const E = {}; const A = E["A"] = 0; const B = E["B"] = A + 4; return E; })();
//! ```
//!
//! A member that is a number also gets its way back, as in `E[0] = "A"`.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use oxc_syntax::identifier::is_identifier_name;
use oxc_syntax::keyword::is_reserved_keyword_or_global_object;

use super::Translator;

impl<'a> Translator<'a> {
    pub(super) fn enumeration(&mut self, it: &TSEnumDeclaration<'a>) {
        let name = it.id.name;
        // The text between the values is replaced, so that errors in those keep their places.
        let (mut done, mut pending) =
            (it.span.start, format!("const {name} = (() => {{ const {name} = {{}};"));
        let mut next = "0".to_owned();
        for member in &it.body.members {
            let key = member.id.static_name();
            let quoted = serde_json::Value::from(key.as_str());
            let place = format!("{name}[{quoted}]");
            // Later values may use it by its bare name.
            if is_identifier_name(&key)
                && !is_reserved_keyword_or_global_object(&key)
                && key.as_str() != name.as_str()
            {
                pending += &format!("const {key} = ");
            }
            pending += &format!("{place} = ");
            match &member.initializer {
                Some(value) => {
                    self.edits.replace(done, value.span().start, pending);
                    self.visit_expression(value);
                    (done, pending) = (value.span().end, ";".into());
                }
                None => pending += &format!("{next};"),
            }
            pending += &format!("if (typeof {place} === 'number') {name}[{place}] = {quoted};");
            next = format!("{place} + 1");
        }
        self.edits.replace(done, it.span.end, format!("{pending} return {name}; }})();"));
    }
}
