//! Reads what a file imports and exports.

use percell_core::Result;
use tree_sitter::Node;

use super::reader::{Reader, children, has_token};
use super::{ExpressionKind, Name};

/// What the variable of an `export default` that has no name is called. No source can spell it.
pub const DEFAULT: &str = "default";

#[derive(Debug, Default)]
pub struct Links {
    /// The specifiers of the modules that it needs, in the order written.
    pub requests: Vec<Name>,
    /// Each local name, and what it stands for.
    pub imports: Vec<(Name, Import)>,
    pub exports: Vec<(String, Export)>,
    /// The requests of its `export * from`.
    pub stars: Vec<usize>,
    /// Whether it has an `import` or an `export`, and so is no CommonJS.
    pub is_standard: bool,
}

#[derive(Debug)]
pub struct Import {
    pub request: usize,
    /// The export's name, or `None` for the whole module.
    pub name: Option<Name>,
}

#[derive(Debug)]
pub enum Export {
    Local(String),
    From(Import),
}

impl Reader<'_> {
    fn links_mut(&mut self) -> &mut Links {
        self.links.get_or_insert_default()
    }

    fn request(&mut self, specifier: Node<'_>) -> Result<usize> {
        let name = Name { text: self.string(specifier)?, span: self.span(specifier) };
        let requests = &mut self.links_mut().requests;
        requests.push(name);
        Ok(requests.len() - 1)
    }

    /// Notes a top-level statement's imports and exports, and says whether it is nothing else.
    pub fn module_item(&mut self, node: Node<'_>) -> Result<bool> {
        let is_import = node.kind() == "import_statement";
        if self.links.is_none() || !(is_import || node.kind() == "export_statement") {
            return Ok(false);
        }
        self.links_mut().is_standard = true;
        let request = node.child_by_field_name("source").map(|it| self.request(it)).transpose()?;
        match request {
            Some(request) if is_import => self.import(node, request)?,
            _ => self.export(node, request)?,
        }
        Ok(request.is_some())
    }

    fn import(&mut self, node: Node<'_>, request: usize) -> Result<()> {
        let clause = children(node).into_iter().find(|it| it.kind() == "import_clause");
        for part in clause.map(children).unwrap_or_default() {
            let names = match part.kind() {
                "namespace_import" => vec![(self.inner(part)?, None)],
                "named_imports" => {
                    let pair = |it| self.renaming(it).map(|(name, local)| (local, Some(name)));
                    children(part).into_iter().map(pair).collect::<Result<_>>()?
                }
                _ => vec![(part, Some(Name { text: DEFAULT.into(), span: self.span(part) }))],
            };
            for (local, name) in names {
                let local = self.identifier(local)?;
                self.links_mut().imports.push((local, Import { request, name }));
            }
        }
        Ok(())
    }

    /// The two sides of `name as other`, which are one without the `as`.
    fn renaming<'t>(&mut self, specifier: Node<'t>) -> Result<(Name, Node<'t>)> {
        let name = self.field(specifier, "name")?;
        Ok((self.key(name)?, specifier.child_by_field_name("alias").unwrap_or(name)))
    }

    fn export(&mut self, node: Node<'_>, request: Option<usize>) -> Result<()> {
        let declared = node.child_by_field_name("declaration").map(|it| self.declared_names(it));
        let (mut declared, mut exports) = (declared.into_iter().flatten(), Vec::new());
        if has_token(node, "default") {
            let local = declared.next().map_or(DEFAULT.into(), |it| it.text);
            exports.push((DEFAULT.into(), Export::Local(local)));
        }
        exports.extend(declared.map(|it| (it.text.clone(), Export::Local(it.text))));
        for part in children(node) {
            if let ("namespace_export", Some(request)) = (part.kind(), request) {
                let name = self.key(part.child(part.child_count() - 1).unwrap_or(part))?;
                exports.push((name.text, Export::From(Import { request, name: None })));
            }
            for specifier in children(part).into_iter().filter(|it| it.kind() == "export_specifier")
            {
                let (name, exported) = self.renaming(specifier)?;
                let export = match request {
                    Some(request) => Export::From(Import { request, name: Some(name) }),
                    None => Export::Local(name.text),
                };
                exports.push((self.key(exported)?.text, export));
            }
        }
        let links = self.links_mut();
        links.stars.extend(request.filter(|_| has_token(node, "*")));
        links.exports.append(&mut exports);
        Ok(())
    }

    /// The names that a declaration binds.
    pub fn declared_names(&self, declaration: Node<'_>) -> Vec<Name> {
        let (mut names, mut pending) = (Vec::new(), vec![declaration]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "identifier" | "shorthand_property_identifier_pattern" => {
                    names.push(Name { text: self.text(node).into(), span: self.span(node) });
                }
                "pair_pattern" => pending.extend(node.child_by_field_name("value")),
                _ => match node.child_by_field_name("name").or(node.child_by_field_name("left")) {
                    Some(bound) => pending.push(bound),
                    None => pending.extend(children(node)),
                },
            }
        }
        names
    }

    /// `require('./file')` is an import of the whole module, under a name that no source can spell.
    pub fn required(&mut self, call: Node<'_>) -> Result<Option<ExpressionKind>> {
        if self.links.is_none() || self.text(self.field(call, "function")?) != "require" {
            return Ok(None);
        }
        let specifier = match children(self.field(call, "arguments")?)[..] {
            [only] if only.kind() == "string" => only,
            _ => return Err(self.refuse(call, "a computed `require`", "give it one string")),
        };
        let (request, span) = (self.request(specifier)?, self.span(call));
        let name = Name { text: format!("require #{request}"), span };
        self.names.require(&name, None);
        self.links_mut().imports.push((name.clone(), Import { request, name: None }));
        Ok(Some(ExpressionKind::Name(name)))
    }
}
