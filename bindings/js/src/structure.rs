//! Reads a structure as `js/outside/parts.ts` writes it: words, each ended by a NUL.

use std::cell::RefCell;
use std::str::{FromStr, SplitTerminator};
use std::sync::Arc;

use percell::structure::{Identity, Object, Part, Rows, Structure};
use percell::{Argument, Error, ErrorKind, Result};

/// Most calls repeat the structures of earlier ones. Such a one is neither read nor compared again.
const MAX_KEPT: usize = 32;

thread_local! {
    static KEPT: RefCell<Vec<(String, Arc<Structure>)>> = const { RefCell::new(Vec::new()) };
}

/// A structure with its leaves.
pub fn structure(text: String, leaves: Vec<Argument<'_>>) -> Result<Argument<'_>> {
    let structure = KEPT.with_borrow_mut(|kept| {
        let at = kept.iter().rposition(|it| it.0 == text);
        let entry = match at {
            Some(at) => kept.remove(at),
            None => {
                let structure = Arc::new(Words(text.split_terminator('\0')).parts()?);
                kept.drain(..kept.len().saturating_sub(MAX_KEPT));
                (text, structure)
            }
        };
        Some(kept.push_mut(entry).1.clone())
    });
    let malformed = || Error::new(ErrorKind::Internal, "a structure's text is malformed");
    Ok(Argument::structure(structure.ok_or_else(malformed)?, leaves))
}

struct Words<'a>(SplitTerminator<'a, char>);

impl Words<'_> {
    fn next<T: FromStr>(&mut self) -> Option<T> {
        self.0.next()?.parse().ok()
    }

    /// A count, and then so many things.
    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.next::<usize>()?).map(|_| read(self)).collect()
    }

    fn rows(&mut self) -> Option<Rows> {
        Some(Rows { leaf: self.next()?, depth: self.next()? })
    }

    /// An optional number is an empty word if there is none.
    fn parts(mut self) -> Option<Structure> {
        let mut parts = Vec::new();
        while let Some(kind) = self.0.next() {
            parts.push(match kind {
                "leaf" => Part::Leaf(self.next()?),
                "undefined" => Part::Undefined,
                "absent" => Part::Absent,
                "null" => Part::Null,
                "string" => Part::String(self.next()?),
                "builtin" => Part::Builtin(self.next()?),
                "opaque" => Part::Opaque(self.next()?),
                "tuple" => Part::Tuple(self.list(Self::next)?),
                "array" => Part::Array { rows: self.rows()?, element: self.next()? },
                "choice" => {
                    Part::Choice { selector: self.next()?, options: self.list(Self::next)? }
                }
                "function" => Part::Function {
                    source: self.next()?,
                    variables: self.next()?,
                    properties: self.next()?,
                },
                "accessor" => Part::Accessor { get: self.next(), set: self.next() },
                "object" => Part::Object(Object {
                    rows: self.rows()?,
                    prototype: self.next(),
                    identity: match (self.next(), self.next()) {
                        (Some(number), _) => Identity::Fixed(number),
                        (_, Some(leaf)) => Identity::Column(leaf),
                        _ => Identity::Unique,
                    },
                    is_partial: self.next()?,
                    fields: self.list(|it| Some((it.next()?, it.next()?)))?,
                }),
                _ => return None,
            });
        }
        Some(Structure(parts))
    }
}
