//! Drops the imports that only types use, as TypeScript does. They may name packages, or nothing that runs.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Translator;

impl<'a> Translator<'a> {
    pub(super) fn drop_unused_imports(&mut self, program: &Program<'a>) {
        for statement in &program.body {
            let Statement::ImportDeclaration(import) = statement else { continue };
            let Some(specifiers) =
                import.specifiers.as_ref().filter(|_| import.import_kind.is_value())
            else {
                continue;
            };
            let is_type = |it: &ImportDeclarationSpecifier<'_>| matches!(it, ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type());
            if specifiers
                .iter()
                .all(|it| is_type(it) || !self.used.contains(it.local().name.as_str()))
            {
                self.remove_statement(import.span);
            } else {
                specifiers
                    .iter()
                    .filter(|it| is_type(it))
                    .for_each(|it| self.remove_listed(it.span()));
            }
        }
    }
}
